"""Steering a bot through a 3D level that it never reads."""

import math
import reprlib
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from navgym.errors import NavgymError, require_choice, require_positive
from navgym.geometry import unit
from navgym_agents.loading import load_controller
from navgym_agents.pilot.arguments import as_numbers
from navgym_agents.pilot.disc_bots import DiscSettings
from navgym_agents.pilot.lone_bot import LoneBot, Sighting
from navgym_agents.pilot.trace.ground import Ground, Stature
from navgym_agents.pilot.trace.queries import GENERATION, Engine, Queries
from navgym_agents.pilot.trace.survey import LEDGE_ROOM, Survey
from navgym_agents.pilot.trace.tracing import Tracer

STEP_HEIGHT, SAFE_DROP = 0.35 / 1.8, 1.5 / 1.8  # of the height
MAX_SLOPE, STEEPEST = math.radians(45), 1.5
SPACING, LEASH = 0.5, 0.75  # metres at the controller's scale: of the lattice, and that it goes during one survey
LEAST_BUDGET, CHECK_BUDGET = 12, 16  # queries: for a call, and the most of them that are kept for checking the step
SURPRISES, SURPRISE_CALLS = 8, 30  # places that only the check of a step found, and for how long they are kept
STIRRED = 0.05  # of the radius, by which a bot or its goal moves before it wakes

Point = tuple[complex, float]


class Ray(NamedTuple):
    start: tuple[float, float, float]  # at the feet
    direction: tuple[float, float, float]  # level, and of length 1
    distance: float  # that the bot could walk


class TracePilot:
    """Steers an upright cylinder by asking a game engine how far it could walk. The units are your own.

    sweep(start, end, radius, height): the share of the way, 0 to 1, that a cylinder with its base at `start` can go.
    floor(point, depth): the distance down to the floor, or None if there is none within `depth`.
    hazard(point): whether that point, which is just above the floor, must not be walked on.
    up: "z" or "y".
    step_height, safe_drop: the most that it climbs and drops in one step; by default 0.19 and 0.83 of `height`.
    max_slope: in radians.
    budget: the most queries in one call. With few, the bot goes slower.
    The other arguments are those of `Pilot`.
    """

    def __init__(
        self,
        controller: Any = "general",
        *,
        sweep: Callable[..., Any],
        floor: Callable[..., Any],
        hazard: Callable[..., Any] | None = None,
        radius: float,
        height: float,
        max_speed: float,
        up: str = "z",
        step_height: float | None = None,
        safe_drop: float | None = None,
        max_slope: float = MAX_SLOPE,
        budget: float = math.inf,
        dt: float = 0.1,
        max_acceleration: float = math.inf,
        margin: float | None = None,
        tolerance: float | None = None,
    ) -> None:
        require_choice("up", up, ("y", "z"))
        if not (callable(sweep) and callable(floor) and (hazard is None or callable(hazard))):
            raise NavgymError("sweep, floor and hazard must be functions.")
        require_positive("budget", budget, or_infinite=True)
        if budget < LEAST_BUDGET:
            raise NavgymError(f"budget must be at least {LEAST_BUDGET} queries a call, not {budget!r}.")
        limits = {"max_speed": max_speed, "max_acceleration": max_acceleration}
        settings = DiscSettings(radius=radius, **limits, margin=margin, tolerance=tolerance, dt=dt, drive="holonomic")
        self._bot = LoneBot(load_controller(controller), settings)
        fan, scale = self._bot.bots.team.fan, self._bot.bots.scale
        if not fan.kind.sweeps_body:
            raise NavgymError(f"TracePilot measures walks, so it cannot run a policy with sensor={fan.sensor}.")
        self._settings, self._reach, self._leash = settings, fan.range * scale, LEASH * scale
        self._budget = budget if math.isinf(budget) else int(budget)
        self._stature = _stature(radius, height, step_height, safe_drop, max_slope, SPACING * scale)
        self._queries = Queries(Engine(sweep, floor, hazard, up))
        self._tracer = Tracer(self._queries, self._stature)
        self.reset()

    def reset(self) -> None:
        """Forget the past, as after a teleport, or after the floor has changed."""
        self._bot.reset()
        self._queries.forget()
        self._tracer.ground = Ground(self._queries, self._stature)
        self._status, self._command, self._posts = "moving", 0j, np.empty(0, complex)
        self._survey: Survey | None = None
        self._next_survey: Survey | None = None
        self._surprises: deque[tuple[complex, int]] = deque(maxlen=SURPRISES)
        self._rested_at: tuple[Point, Point] | None = None

    def steer(
        self,
        position: Any,
        velocity: Any = None,
        goal: Any = None,
        waypoint: Any = None,
        discs: Any = (),
        remaining: float | None = None,
    ) -> tuple[float, float, float]:
        """The velocity along the ground. Points are (x, y, z), and `position` is at the feet.

        velocity: by default the last result.
        goal: where to stop, or None to stand.
        waypoint, remaining: the next corner of your pathfinder's path, and that path's length.
        discs: other bodies, as rows of (x, y, z, radius), (x, y, z, radius, height), or that and (vx, vy, vz).
        """
        feet = self._point("position", position)
        moving = self._command if velocity is None else self._point("velocity", velocity)[0]
        end = None if goal is None else self._point("goal", goal)
        corner = None if waypoint is None else self._point("waypoint", waypoint)[0]
        if remaining is not None:
            require_positive("remaining", remaining, or_zero=True)
        bodies = self._discs_beside(feet, discs)
        self._queries.count, self._command = 0, 0j
        if end is None:
            self._status, self._next_survey = "arrived", None
            self._grow_older()
        else:
            corner = end[0] if corner is None else corner
            length = abs(corner - feet[0]) + abs(end[0] - corner)
            if abs(end[0] - corner) > self._stature.radius:  # else a navmesh's height would keep it from arriving
                length = max(length, remaining or 0.0)
            self._decide(feet, end, Sighting(feet[0], moving, end[0], corner, length, self._posts, bodies))
        return self._queries.engine.point(self._command, 0.0)

    @property
    def status(self) -> str:
        """moving, arrived, blocked, or waiting while a small budget is spent on its first look round."""
        return self._status

    @property
    def queries(self) -> int:
        """How many the last call made."""
        return self._queries.count

    @property
    def range(self) -> float:
        """The furthest that it traces."""
        return self._reach

    @property
    def fan(self) -> list[Ray]:
        """Its last 32 traces, of which the first is towards the waypoint. They do not include the discs."""
        survey, point = self._survey, self._queries.engine.point
        if survey is None:
            return []
        start = point(survey.place, survey.height)
        return [Ray(start, point(trace.way, 0.0), trace.distance) for trace in survey.traces]

    def _point(self, name: str, value: Any) -> Point:
        numbers = as_numbers(value)
        if numbers.shape != (3,) or not np.isfinite(numbers).all():
            raise NavgymError(f"{name} must be a finite (x, y, z), not {reprlib.repr(value)}.")
        return self._queries.engine.split(*numbers.tolist())

    def _discs_beside(self, feet: Point, discs: Any) -> np.ndarray:
        """Those whose heights overlap its own. One that stands exactly where it does is the bot itself."""
        rows, split = [], self._queries.engine.split
        for disc in () if discs is None else discs:
            numbers = as_numbers(disc)
            if numbers.shape not in ((4,), (5,), (8,)) or not np.isfinite(numbers).all():
                raise NavgymError(
                    "A disc must be a finite (x, y, z, radius), (x, y, z, radius, height), or that and (vx, vy, vz), "
                    f"not {reprlib.repr(disc)}."
                )
            x, y, z, radius, *others = numbers.tolist()
            (centre, base), height = split(x, y, z), others[0] if others else self._stature.height
            if -height < base - feet[1] < self._stature.height and centre != feet[0]:
                rows.append((centre, split(*others[1:] or (0, 0, 0))[0], max(radius, 0.0)))
        return np.array(rows, complex).reshape(-1, 3)

    def _rests(self, feet: Point, goal: Point) -> bool:
        if self._rested_at is None:
            return False
        pairs = zip((*feet, *goal), (*self._rested_at[0], *self._rested_at[1]), strict=True)
        return all(abs(now - then) <= STIRRED * self._stature.radius for now, then in pairs)

    def _grow_older(self) -> None:
        self._queries.grow_older()
        if self._queries.age % GENERATION == 0:
            self._tracer.ground = Ground(self._queries, self._stature)

    def _decide(self, feet: Point, goal: Point, sighting: Sighting) -> None:
        if self._rests(feet, goal):
            self._next_survey = None
            self._grow_older()
        else:
            self._rested_at = None
            self._look_round(feet, unit(sighting.waypoint - sighting.position))
        survey = self._survey
        if survey is None or abs(sighting.position - survey.place) > 3 * self._leash:
            self._status = "waiting"
            return
        self._surprises = deque(((post, left - 1) for post, left in self._surprises if left), SURPRISES)
        posts = np.concatenate([self._posts, [post for post, _ in self._surprises]])
        wanted, self._status = self._bot.steer(sighting._replace(posts=posts))
        if self._status == "arrived" and abs(goal[1] - feet[1]) > self._stature.height:
            self._status = "blocked"  # its goal is on another floor
        if wanted:
            self._command, self._rested_at = self._checked(feet, wanted, survey), None
        elif self._status == "arrived":
            self._rested_at = self._rested_at or (feet, goal)

    def _look_round(self, feet: Point, way: complex) -> None:
        if self._next_survey is None:
            self._grow_older()
            self._next_survey = Survey(*feet, way)
        self._queries.allow(self._budget - min(2 * CHECK_BUDGET, self._budget) // 2, is_fresh=False)
        if self._next_survey.go_on(self._tracer, self._reach):
            self._survey, self._next_survey = self._next_survey, None
            self._posts = self._survey.posts(self._stature.radius)

    def _checked(self, feet: Point, wanted: complex, survey: Survey) -> complex:
        """The fan has gaps, and may be old. So the step itself is traced, with the braking after it."""
        settings, radius, way = self._settings, self._stature.radius, unit(wanted)
        speed = min(abs(wanted), self._leash / (survey.calls * settings.dt))
        needed = speed * (settings.dt + speed / (2 * settings.max_acceleration))
        self._queries.allow(self._budget, is_fresh=True)
        stance = survey.stance if (survey.place, survey.height) == feet else None
        trace = self._tracer.trace(stance or self._tracer.stance(*feet, way), way, needed)
        if trace.is_blocked and not self._queries.is_starved:
            beyond = radius * (1 - LEDGE_ROOM * trace.is_drop)
            self._surprises.append((feet[0] + way * max(trace.distance + beyond, radius), SURPRISE_CALLS))
        return way * speed * trace.distance / needed


def _stature(
    radius: float, height: float, step_height: float | None, safe_drop: float | None, max_slope: float, spacing: float
) -> Stature:
    require_positive("height", height)
    step_height = STEP_HEIGHT * height if step_height is None else step_height
    safe_drop = SAFE_DROP * height if safe_drop is None else safe_drop
    for name, value in (("step_height", step_height), ("safe_drop", safe_drop), ("max_slope", max_slope)):
        require_positive(name, value)
    if step_height >= height:
        raise NavgymError(f"step_height must be less than height, not {step_height!r}.")
    if max_slope > STEEPEST:
        raise NavgymError(f"max_slope must be in radians, and at most {STEEPEST}, not {max_slope!r}.")
    return Stature(float(radius), float(height), float(step_height), float(safe_drop), math.tan(max_slope), spacing)
