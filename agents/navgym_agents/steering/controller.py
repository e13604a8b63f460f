"""The steering behaviours as a controller."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from navgym.controllers import Controller, Team, register_controller
from navgym.controllers.baselines import SYMMETRY_BREAKING
from navgym.crowd import Avoidance
from navgym.errors import require_choice, require_positive
from navgym.level.barriers import Barriers
from navgym_agents.steering.behaviours import RVO, avoid_nearest, avoid_obstacles, avoid_rvo, separate
from navgym_agents.steering.combine import by_priority, by_weights
from navgym_agents.steering.kernels import Nodes
from navgym_agents.steering.nodes import corner_nodes
from navgym_agents.steering.vehicle import Vehicles


@dataclass(frozen=True)
class Steering(Controller):
    """Avoids collisions, avoids obstacles, keeps apart and follows its path, in that order (Reynolds 1999)."""

    avoid: str = "rvo"  # or "nearest", the first predicted collision alone; or "none"
    combine: str = "priority"  # or "weights"
    mass: float = 1.0
    max_force: float = 8.0  # the body's own limit on acceleration holds as well
    response: float = 0.2  # seconds in which a behaviour of weight 1 would reach the velocity that it wants
    arrival_time: float = 0.5  # seconds before the goal at which slowing begins
    safe_distance: float = 1.5  # the length of the rectangle that is kept free of obstacles
    horizon: float = RVO.horizon  # seconds ahead that collisions with others count
    wall_horizon: float = RVO.wall_horizon  # rvo: the same for walls
    margin: float = RVO.margin  # added to every radius, against others
    wall_margin: float = 0.03  # rvo: the same against walls
    share: float = 0.5  # rvo: own part of the avoiding
    samples: int = RVO.samples  # rvo: velocities tried
    separation_gap: float = 0.1  # metres between bodies of the largest size at which separation begins
    field_of_view: float = 180.0  # degrees, for separation
    avoid_weight: float = 50.0
    obstacle_weight: float = 10.0
    separation_weight: float = 0.0  # metres squared a second; 0 turns separation off
    path_weight: float = 1.0

    def __post_init__(self) -> None:
        require_choice("avoid", self.avoid, ("rvo", "nearest", "none"))
        require_choice("combine", self.combine, ("priority", "weights"))
        for name in ("mass", "max_force", "response", "field_of_view", "path_weight"):
            require_positive(name, getattr(self, name))
        weights = ("avoid_weight", "obstacle_weight", "separation_weight")
        for name in ("arrival_time", "safe_distance", "separation_gap", *weights):
            require_positive(name, getattr(self, name), or_zero=True)
        _ = self._rvo

    def act(self, team: Team) -> np.ndarray:
        vehicles, preferred = Vehicles.of(team, self.mass, self.max_force), team.preferred_velocity(self.arrival_time)
        if team.breaks_symmetry:
            preferred += SYMMETRY_BREAKING * vehicles.max_speed[:, None] * team.random_normal(2)
        parts = [(self.path_weight, preferred - vehicles.velocity)]
        if self.separation_weight:
            distance = 2 * vehicles.radius.max() + self.separation_gap
            parts.insert(0, (self.separation_weight, separate(vehicles, distance, self.field_of_view)))
        if self.obstacle_weight and len(team.barriers.barriers):
            around = avoid_obstacles(vehicles, team.waypoint, self.safe_distance, self._nodes(team.barriers))
            parts.insert(0, (self.obstacle_weight, around))
        if self.avoid == "rvo":
            parts.insert(0, (self.avoid_weight, avoid_rvo(vehicles, self._rvo, self._velocity(vehicles, parts))))
        elif self.avoid == "nearest":
            parts.insert(0, (self.avoid_weight, avoid_nearest(vehicles, self.horizon, self.margin)))
        return team.actions_for(self._velocity(vehicles, parts))

    def _velocity(self, vehicles: Vehicles, parts: list[tuple[float, np.ndarray]]) -> np.ndarray:
        """A step under the combined force, at most what reaches the wanted velocity at once: more would overshoot."""
        rates = [(weight / self.response, steering) for weight, steering in parts]
        if self.combine == "priority":
            force = by_priority(*((self.mass * np.minimum(rate, 1 / vehicles.dt), part) for rate, part in rates))
        else:
            excess = np.maximum(sum(rate * part.any(axis=1) for rate, part in rates) * vehicles.dt, 1)
            force = by_weights(*((self.mass * rate / excess, part) for rate, part in rates))
        return vehicles.velocity_after(force)

    @cached_property
    def _rvo(self) -> Avoidance:
        names = ("horizon", "wall_horizon", "margin", "wall_margin", "share", "samples")
        return Avoidance("rvo", **{name: getattr(self, name) for name in names})

    @cached_property
    def _last_nodes(self) -> list[tuple[Barriers, Nodes]]:
        return []

    def _nodes(self, barriers: Barriers) -> Nodes:
        if not self._last_nodes or self._last_nodes[0][0] is not barriers:
            self._last_nodes[:] = [(barriers, corner_nodes(barriers))]
        return self._last_nodes[0][1]


register_controller("steering", Steering)
