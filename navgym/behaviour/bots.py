"""Any controller on plain arrays, without a scenario."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from navgym.body import Body
from navgym.body.state import Aims, resting_bodies
from navgym.controllers import Controller, Team
from navgym.crowd.checks import as_amounts, as_indices, as_vectors, require_walkable
from navgym.errors import NavgymError, require_positive
from navgym.geometry import as_complex, as_pairs
from navgym.level.level import Level
from navgym.loading import make_controller
from navgym.navmesh.fallback import fallback_meshes
from navgym.navmesh.navigator import Navigator
from navgym.pipeline import Filtered, Pipeline
from navgym.world.compiled_level import compiled_level_of
from navgym.world.fan import Fan
from navgym.world.pace import set_pace
from navgym.world.physics import BatchedWorld, LevelPool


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
        self._level, self._world = level, BatchedWorld(bodies, LevelPool([compiled_level_of(level, body)]))
        self._team = Team(
            bodies=bodies,
            aims=Aims(np.zeros((1, count, 2)), np.zeros((1, count))),
            barriers=self._world.levels.barriers,
            sweep=self._world.sweep,
            first=0,
            count=count,
            fan=getattr(getattr(self.controller, "local", self.controller), "fan", Fan()),
            rng_counter=np.zeros(1, np.uint64),
            breaks_symmetry=count > 1,
        )
        self._navigator = None if level is None else Navigator(fallback_meshes(level, body), count)
        self._goals, self.time = points.copy(), 0.0
        self.set_goals(points if goals is None else goals)
        self._team.goals = self._goals[None]
        filtered = Filtered(self.controller)
        filtered.reset(np.ones(count, bool))
        self._pipeline = Pipeline(self._team, self._perceive, self._route, self._team.move, filtered)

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

    def retire(self, rows: Any) -> None:
        """These bots stop, and the others no longer see them. They keep their rows."""
        indices = as_indices(rows, len(self))
        self._bodies.present[0, indices] = self._bodies.active[0, indices] = False

    def step(self) -> None:
        self._pipeline.step()
        self._world.move(np.zeros(self._bodies.active.shape, np.int64))
        self._team.rng_counter = np.add(self._team.rng_counter, 1)  # type: ignore[arg-type]
        self.time += float(self._bodies.dt[0])

    def _perceive(self, moved: np.ndarray) -> None:
        if len(self._world.levels.slow_zones.faces):
            set_pace(0, 1, self._bodies, self._world.levels.slow_zones)

    def _route(self, moved: np.ndarray) -> None:
        positions, goals = as_complex(self._bodies.position[0]), as_complex(self._goals)
        waypoints, remaining = goals, np.abs(goals - positions)
        if self._navigator is not None:
            waypoints, remaining = self._navigator.aim(positions, goals, moved[0])
        self._team.aims.waypoint[0] = as_pairs(waypoints)
        self._team.aims.remaining[0] = remaining
