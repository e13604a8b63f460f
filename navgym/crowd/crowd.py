"""A crowd of discs that avoid each other and a level's walls."""

import dataclasses
import functools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from navgym.body import Body
from navgym.compiled import lean_kernel, run_on_cores
from navgym.crowd.avoid import Agents, Avoidance, avoid
from navgym.crowd.checks import as_amounts, as_indices, as_vectors, require_walkable
from navgym.crowd.defaults import parts_of_step, settings_for
from navgym.crowd.seeking import Seekers
from navgym.errors import NavgymError, require_choice, require_positive
from navgym.geometry import as_complex, as_pairs
from navgym.level.barriers import Barriers, compile_level
from navgym.level.level import Level
from navgym.world.motion import slide
from navgym.world.raycast.sweep import room_in_level, sweep_level

GRAZING = 0.9999  # of its clearance, which an agent keeps in a move that counts as free


class Crowd:
    """Agents that each step take the velocity nearest their preferred one that avoids the others and the walls.

    `radius`, `max_speed` and `priority` are one number or one per agent; of two agents, the one with more priority
    gives way less. `body` says which steps, drops and ceilings of the level count as walls. `seed` drives goal-seeking
    alone. Other keywords are those of `Avoidance`. Unless `wall_horizon` is among them, walls count `horizon` seconds
    ahead for given velocities, and one second ahead for goal-seeking, whose paths already avoid them. The defaults
    of lengths and horizons suit people in metres, and are scaled for larger or faster agents.
    """

    def __init__(
        self,
        positions: ArrayLike,
        radius: ArrayLike = 0.3,
        max_speed: ArrayLike = 1.0,
        dt: float = 0.25,
        method: str = "orca",
        level: Level | None = None,
        velocities: ArrayLike | None = None,
        neighbor_distance: float | None = None,
        max_neighbors: int = 10,
        horizon: float | None = None,
        *,
        priority: ArrayLike = 1.0,
        goals: ArrayLike | None = None,
        body: Body | None = None,
        seed: int | None = 0,
        **avoidance: Any,
    ) -> None:
        require_positive("dt", dt)
        if not isinstance(level, Level | None):
            raise NavgymError(f"level must be a Level, such as navgym.load_level(path) gives, not {level!r:.80}.")
        for name in avoidance:
            require_choice("Crowd option", name, (field.name for field in dataclasses.fields(Avoidance)))
        self._given: dict[str, Any] = avoidance | {"method": method, "max_neighbors": max_neighbors}
        if neighbor_distance is not None:
            self._given["neighbor_distance"] = neighbor_distance
        if horizon is not None:
            self._given["horizon"] = horizon
        Avoidance(**self._given)
        self._dt, self._level, self._steps, self._next_id = float(dt), level, 0, 0
        self._barriers = compile_level(level, body or Body())
        self._seekers = Seekers(level, body or Body(), self._barriers, np.random.default_rng(seed))
        self._position, self._velocity = np.empty((0, 2)), np.empty((0, 2))
        self._radius, self._max_speed, self._priority = np.empty(0), np.empty(0), np.empty(0)
        self._ids = np.empty(0, np.int64)
        self.add(positions, radius, max_speed, velocities, priority=priority, goals=goals)

    def __len__(self) -> int:
        return len(self._ids)

    @property
    def positions(self) -> np.ndarray:
        """(agents, 2). Each step makes a new array, so earlier ones can be kept."""
        return self._position

    @positions.setter
    def positions(self, positions: ArrayLike) -> None:
        points = as_vectors("positions", positions, len(self))
        require_walkable("positions", points, self._level)
        self._position = points

    @property
    def velocities(self) -> np.ndarray:
        """(agents, 2), as moved in the last step."""
        return self._velocity

    @velocities.setter
    def velocities(self, velocities: ArrayLike) -> None:
        self._velocity = as_vectors("velocities", velocities, len(self))

    @property
    def radii(self) -> np.ndarray:
        return self._radius.copy()

    @property
    def goals(self) -> np.ndarray:
        """(agents, 2), NaN for an agent without one. Change them with `set_goals`."""
        return as_pairs(self._seekers.goals)

    @property
    def status(self) -> list[str]:
        """Each agent's state in seeking its goal: "moving", "arrived", "waiting" or "blocked"."""
        return self._seekers.statuses

    @property
    def ids(self) -> np.ndarray:
        """A number per agent that is never used again, whereas rows close up when agents are removed."""
        return self._ids.copy()

    @property
    def time(self) -> float:
        return self._steps * self._dt

    def add(
        self,
        positions: ArrayLike,
        radius: ArrayLike = 0.3,
        max_speed: ArrayLike = 1.0,
        velocities: ArrayLike | None = None,
        *,
        priority: ArrayLike = 1.0,
        goals: ArrayLike | None = None,
    ) -> np.ndarray:
        """Append agents, and return their ids."""
        points = as_vectors("positions", positions)
        require_walkable("positions", points, self._level)
        count, before = len(points), len(self)
        moving = as_vectors("velocities", (0, 0) if velocities is None else velocities, count)
        radii = as_amounts("radius", radius, count, or_zero=True)
        speeds = as_amounts("max_speed", max_speed, count, or_zero=True)
        priorities = as_amounts("priority", priority, count, or_zero=False)
        targets = self._as_goals(goals, count)
        ids = self._next_id + np.arange(count)

        self._position, self._velocity = np.vstack([self._position, points]), np.vstack([self._velocity, moving])
        self._radius, self._max_speed = np.append(self._radius, radii), np.append(self._max_speed, speeds)
        self._priority, self._ids = np.append(self._priority, priorities), np.append(self._ids, ids)
        self._next_id += count
        self._fit_settings()
        self._seekers.add(radii, speeds, priorities, self._dt / self._parts)
        self._seekers.set_goals(before + np.arange(count), targets)
        return ids

    def remove(self, rows: Any) -> None:
        """Take out the agents at a row, at rows, or where a mask is True. The others keep their order."""
        kept = np.ones(len(self), bool)
        kept[as_indices(rows, len(self))] = False
        self._position, self._velocity, self._ids = self._position[kept], self._velocity[kept], self._ids[kept]
        self._radius, self._max_speed, self._priority = self._radius[kept], self._max_speed[kept], self._priority[kept]
        self._seekers.keep(kept)
        self._fit_settings()

    def _fit_settings(self) -> None:
        agents = (self._radius, self._max_speed)
        self._parts = parts_of_step(*agents, self._dt)
        self._for_goals = settings_for(self._given, *agents, self._dt / self._parts, seeks_goals=True)
        self._for_velocities = settings_for(self._given, *agents, self._dt, seeks_goals=False)

    def set_goals(self, goals: ArrayLike | None, rows: Any = slice(None)) -> None:
        """Give goals to all agents or to `rows`. None, or a row of NaN, leaves an agent to stand and make way."""
        indices = as_indices(rows, len(self))
        self._seekers.set_goals(indices, self._as_goals(goals, len(indices)))

    def _as_goals(self, goals: ArrayLike | None, count: int) -> np.ndarray:
        points = as_vectors("goals", (np.nan, np.nan) if goals is None else goals, count, or_none=True)
        require_walkable("goals", points, self._level)
        return as_complex(points)

    def step(self, preferred_velocities: ArrayLike | None = None) -> None:
        """Advance by `dt`. Given velocities are used as they are, without noise; with none, agents seek their goals."""
        position, velocity = as_vectors("positions", self._position), as_vectors("velocities", self._velocity)
        if preferred_velocities is not None:
            preferred = as_vectors("preferred_velocities", preferred_velocities, len(self))
            velocity = self._avoid(position, velocity, self._for_velocities, self._dt, preferred)
            self._advance(position, velocity, self._dt)
        elif len(self):
            dt = self._dt / self._parts
            for _ in range(self._parts):
                avoiding = functools.partial(self._avoid, position, velocity, self._for_goals, dt)
                velocity = self._seekers.velocities(position, velocity, dt, avoiding)
                self._advance(position, velocity, dt)
            velocity = velocity if self._parts == 1 else (position - self._position) / self._dt
        self._position, self._velocity = position, velocity
        self._steps += 1

    def _avoid(
        self, position: np.ndarray, velocity: np.ndarray, settings: Avoidance, dt: float, preferred: np.ndarray
    ) -> np.ndarray:
        everyone = np.ones((1, len(self)), bool)
        per_agent = (values[None] for values in (position, velocity, self._radius, self._max_speed, self._priority))
        agents = Agents._make([*per_agent, everyone, np.zeros(1, np.int64), np.full(1, dt)])
        return avoid(agents, preferred[None], everyone, self._barriers, settings)[0]

    def _advance(self, position: np.ndarray, velocity: np.ndarray, dt: float) -> None:
        """Move `position` in place. A wall in the way changes `velocity` too."""
        if self._level is None:
            position += velocity * dt
        else:
            run_on_cores(_move, len(self), self._barriers, position, velocity, self._radius, dt, grain=1024)


@lean_kernel
def _move(
    first: int, end: int, walls: Barriers, position: np.ndarray, velocity: np.ndarray, radius: np.ndarray, dt: float
) -> None:
    """Slide along any wall in the way, so that no solver can put an agent through one."""
    for row in range(first, end):
        x, y, dx, dy = position[row, 0], position[row, 1], velocity[row, 0] * dt, velocity[row, 1] * dt
        to_x, to_y, touched = slide(walls, 0, x, y, dx, dy, radius[row])
        if touched and _goes_deeper(walls, x, y, dx, dy, radius[row]):
            velocity[row, 0], velocity[row, 1] = (to_x - x) / dt, (to_y - y) / dt
        else:
            to_x, to_y = x + dx, y + dy
        position[row, 0], position[row, 1] = to_x, to_y


@lean_kernel
def _goes_deeper(walls: Barriers, x: float, y: float, dx: float, dy: float, radius: float) -> bool:
    """False for a move that only grazes a wall, or rounds a corner that the agent already overlaps."""
    clearance, length = room_in_level(walls, 0, x, y, 0.0, radius), math.sqrt(dx * dx + dy * dy)
    return sweep_level(walls, 0, x, y, dx / length, dy / length, length, clearance * GRAZING)[1] != 0
