"""Any controller on plain arrays, without a scenario."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from navgym.body import Body
from navgym.controllers import Controller, Team, make_controller
from navgym.controllers.observation import Aims, face_waypoints
from navgym.crowd.checks import as_amounts, as_indices, as_vectors, require_walkable
from navgym.errors import NavgymError, require_positive
from navgym.level.level import Level
from navgym.navmesh import Guide, NavMesh
from navgym.world.bodies import drive, resting_bodies
from navgym.world.fan import Fan
from navgym.world.ground import ground_of
from navgym.world.pace import set_pace
from navgym.world.physics import BatchedWorld, Grounds

PATH_MARGIN = 0.1  # metres


class Bots:
    """Holonomic discs that one controller drives to their goals, along the navmesh if there is a level.

    `controller` is any controller or its name. `max_speed` is one number or one per bot.
    """

    def __init__(
        self,
        positions: ArrayLike,
        goals: ArrayLike | None = None,
        controller: Any = "behaviour",
        *,
        level: Level | None = None,
        radius: float = 0.3,
        max_speed: ArrayLike = 1.34,
        dt: float = 0.1,
    ) -> None:
        require_positive("dt", dt)
        require_positive("radius", radius)
        if not isinstance(level, Level | None):
            raise NavgymError(f"level must be a Level, such as navgym.load_level(path) gives, not {level!r:.80}.")
        points, body = as_vectors("positions", positions), Body(radius=radius)
        require_walkable("positions", points, level)
        count = len(points)
        if not count:
            raise NavgymError("positions is empty; give at least one [x, y].")
        self.controller: Controller = make_controller(controller)
        bodies = self._bodies = resting_bodies(1, count)
        bodies.position[0], bodies.radius[0], bodies.dt[0] = points, radius, dt
        bodies.max_speed[0] = as_amounts("max_speed", max_speed, count, or_zero=False)
        bodies.present[:] = bodies.active[:] = True
        self._level, self._world = level, BatchedWorld(bodies, Grounds([ground_of(level, body)]))
        self._team = Team(
            bodies=bodies,
            aims=Aims(np.zeros((1, count, 2)), np.zeros((1, count))),
            barriers=self._world.grounds.barriers,
            sweep=self._world.sweep,
            first=0,
            count=count,
            fan=getattr(getattr(self.controller, "local", self.controller), "fan", Fan()),
            moment=np.zeros(1, np.uint64),
            breaks_symmetry=count > 1,
        )
        self._guide = None if level is None else Guide([_meshes(level, body)], count)
        self._goals, self.time = points.copy(), 0.0
        self.set_goals(points if goals is None else goals)
        self.controller.reset(np.ones(count, bool))

    def __len__(self) -> int:
        return len(self._goals)

    @property
    def positions(self) -> np.ndarray:
        return self._bodies.position[0].copy()

    @property
    def velocities(self) -> np.ndarray:
        return self._bodies.velocity[0].copy()

    def set_goals(self, goals: ArrayLike, rows: Any = slice(None)) -> None:
        indices = as_indices(rows, len(self))
        points = as_vectors("goals", goals, len(indices))
        require_walkable("goals", points, self._level)
        self._goals[indices] = points
        if self._guide is not None:
            self._guide.assign(indices, np.zeros(len(indices), int), self._bodies.position[0, indices], points)

    def retire(self, rows: Any) -> None:
        """These bots stop, and the others no longer see them. They keep their rows."""
        indices = as_indices(rows, len(self))
        self._bodies.present[0, indices] = self._bodies.active[0, indices] = False

    def step(self) -> None:
        bodies, team = self._bodies, self._team
        if self._guide is None:
            team.aims.waypoint[0], team.aims.remaining[0] = self._goals, np.hypot(*(self._goals - bodies.position[0]).T)
        else:
            team.aims.waypoint[0], team.aims.remaining[0] = self._guide.update(bodies.position[0], bodies.active[0])
        if len(self._world.grounds.slow_zones.faces):
            set_pace(0, 1, bodies, self._world.grounds.slow_zones)
        face_waypoints(bodies, team.aims, 0)
        team.forget_observation()
        drive(bodies, 0, team.checked(self.controller.act(team)), False)
        self._world.move(np.zeros(bodies.active.shape, np.int64))
        team.moment = np.add(team.moment, 1)  # type: ignore[arg-type]
        self.time += float(bodies.dt[0])


def _meshes(level: Level, body: Body) -> list[NavMesh]:
    def mesh(radius: float) -> NavMesh:
        return level.derived(("mesh", radius, body), lambda: NavMesh(level, radius, body=body))

    return [mesh(body.radius + PATH_MARGIN), mesh(body.radius)]
