"""Reynolds' point-mass vehicle, many at once."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from navgym.body import Body
from navgym.controllers import Team
from navgym.crowd.avoid import Agents
from navgym.crowd.checks import as_amounts, as_vectors
from navgym.errors import require_positive
from navgym.geometry import directions, lengths, truncated
from navgym.level.barriers import Barriers
from navgym.level.level import Level
from navgym.world.compiled_level import compiled_level_of

AT_REST = 1e-9  # m/s


class VehicleWorlds(NamedTuple):
    """All that vehicles can meet, in W worlds of B bodies."""

    agents: Agents
    barriers: Barriers
    deciding: np.ndarray  # (W, B) bool
    members: slice  # of each world's bodies, those that are the vehicles

    def rows(self, per_body: np.ndarray) -> np.ndarray:
        return per_body[:, self.members].reshape(-1, 2)

    def spread(self, rows: np.ndarray) -> np.ndarray:
        """One vector per vehicle as a (W, B, 2) array."""
        per_body = np.zeros(self.agents.position.shape)
        per_body[:, self.members] = rows.reshape(len(per_body), -1, 2)
        return per_body


class Vehicles:
    """Point masses moved by forward Euler. Each limit is one number or one per vehicle.

    Nothing but steering keeps them out of each other and the level's walls.
    """

    def __init__(
        self,
        positions: ArrayLike,
        velocities: ArrayLike = (0, 0),
        *,
        mass: ArrayLike = 1.0,
        max_force: ArrayLike = 6.0,
        max_speed: ArrayLike = 1.0,
        radius: ArrayLike = 0.3,
        dt: float = 0.1,
        level: Level | None = None,
    ) -> None:
        require_positive("dt", dt)
        self.position = as_vectors("positions", positions)
        count = len(self.position)
        self.velocity = as_vectors("velocities", velocities, count)
        self.mass = as_amounts("mass", mass, count, or_zero=False)
        self.max_force = as_amounts("max_force", max_force, count, or_zero=True)
        self.max_speed = as_amounts("max_speed", max_speed, count, or_zero=True)
        self.radius = as_amounts("radius", radius, count, or_zero=True)
        self.dt = np.full(count, float(dt))
        self._barriers = compiled_level_of(level, Body()).barriers
        self._team_scene: VehicleWorlds | None = None
        self._face(np.tile([1.0, 0.0], (count, 1)))

    @classmethod
    def of(cls, team: Team, mass: float, max_force: float) -> Self:
        """A team's bots as they are at this step, within their bodies' own limits."""
        bodies, vehicles = team.bodies, cls.__new__(cls)
        agents, deciding = team.as_agents()
        vehicles._team_scene = VehicleWorlds(agents, team.barriers, deciding, team.members)
        vehicles.position, vehicles.velocity, vehicles.radius = team.position, team.velocity, team.radius
        vehicles.mass, vehicles.max_speed = np.full(len(team), mass), team.rows(agents.max_speed)
        vehicles.max_force = np.minimum(max_force, mass * team.rows(bodies.max_acceleration))
        vehicles.dt = np.repeat(bodies.dt, team.count)
        vehicles._face(np.stack([np.cos(team.heading), np.sin(team.heading)], axis=1))
        return vehicles

    def __len__(self) -> int:
        return len(self.position)

    @property
    def side(self) -> np.ndarray:
        """A quarter turn to the right of `forward`."""
        return self.forward[:, ::-1] * (1.0, -1.0)

    @property
    def scene(self) -> VehicleWorlds:
        if self._team_scene is not None:
            return self._team_scene
        everyone = np.ones((1, len(self)), bool)
        own = (self.position, self.velocity, self.radius, self.max_speed, np.ones(len(self)))
        per_body = [np.ascontiguousarray(values, dtype=float)[None] for values in own]
        agents = Agents._make([*per_body, everyone, np.zeros(1, np.int64), np.resize(self.dt, 1)])
        return VehicleWorlds(agents, self._barriers, everyone, slice(None))

    def velocity_after(self, force: np.ndarray) -> np.ndarray:
        """What one step under this force would make of the velocities."""
        change = truncated(force, self.max_force) * (self.dt / self.mass)[:, None]
        return truncated(self.velocity + change, self.max_speed)

    def step(self, force: ArrayLike) -> None:
        """Advance by `dt`. Positions and velocities become new arrays."""
        self.velocity = self.velocity_after(as_vectors("force", force, len(self)))
        self.position = self.position + self.velocity * self.dt[:, None]
        self._face(self.forward)

    def _face(self, at_rest: np.ndarray) -> None:
        self.forward = np.where(lengths(self.velocity)[:, None] > AT_REST, directions(self.velocity), at_rest)
