"""One episode's starting point, and the random draw that it is made from."""

import contextlib
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from navgym.errors import NavgymError
from navgym.level.level import Level
from navgym.sim.options import ScenarioOptions

SPLITS = ("train", "validation", "test")


@dataclass(kw_only=True)
class Walkers:
    """People who are not scored. Each goes round its tour of goals for ever; a tour of one goal ends there."""

    starts: Any  # (n, 2)
    tours: Any  # (n, goals, 2)
    # Each of these is one for all, or one for each.
    speeds: Any = 1.0
    radius: Any = 0.3
    controller: Any = None  # a name, as in `navgym eval`; by default the scenario's walker_controller
    sees_robot: Any = None  # by default the scenario's walkers_see_robot

    def __post_init__(self) -> None:
        starts = _numbers(self.starts, "Walkers' starts")
        self.starts = starts.reshape(-1, 2) if starts.size == 0 or starts.shape == (2,) else starts
        if self.starts.shape[1:] != (2,):
            raise NavgymError(f"Walkers' starts must be rows of [x, y], not of the shape {starts.shape}.")
        count, self.tours = len(self.starts), _numbers(self.tours, "Walkers' tours")
        if not count and self.tours.ndim != 3:
            self.tours = np.empty((0, 1, 2))
        shape = self.tours.shape
        if len(shape) != 3 or shape[0] not in (1, count) or shape[1] < 1 or shape[2] != 2:
            raise NavgymError(
                f"Walkers' tours must be a list of [x, y] goals for each: ({count}, goals, 2), not {shape}."
            )
        _require_one_each(self.speeds, count, "Walkers' speeds")
        _require_one_each(self.radius, count, "Walkers' radius")
        self.controller = _one_each(self.controller, count, str, "Walkers' controller must be a name")
        self.sees_robot = _one_each(self.sees_robot, count, bool, "Walkers' sees_robot must be true or false")


@dataclass(kw_only=True)
class Case:
    """Where the robots start and are to go: one [x, y] each, or a row per robot."""

    starts: Any
    goals: Any
    level: Level | None = None  # None is the open plane
    headings: Any = None  # radians; by default each faces its goal
    walkers: Walkers | None = None
    radii: Any = None  # each robot's; by default the scenario's
    speeds: Any = None  # likewise
    shortest: Any = None  # each robot's path length; found on the navmesh if not given
    extras: dict[str, Any] = field(default_factory=dict)  # for the scenario's Task
    scenario: ScenarioOptions = field(init=False, repr=False)  # with the values that `vary` drew
    noise_seed: int = field(init=False, default=0)

    def __post_init__(self) -> None:
        self.starts, self.goals = (
            np.atleast_2d(_numbers(points, "A case's starts and goals")) for points in (self.starts, self.goals)
        )
        if self.starts.shape != self.goals.shape or self.starts.shape[1:] != (2,) or not len(self.starts):
            raise NavgymError(
                f"A case needs one [x, y] goal per start, not {self.starts.shape} and {self.goals.shape}."
            )
        for name, kind in (("level", Level), ("walkers", Walkers)):
            if not isinstance(value := getattr(self, name), kind | None):
                hint = " navgym.load_level reads one from a file." if kind is Level else ""
                raise NavgymError(f"A case's {name} must be a navgym.{kind.__name__}, not {reprlib.repr(value)}.{hint}")
        if not isinstance(self.extras, Mapping):
            raise NavgymError(f"A case's extras must be a dictionary, not {reprlib.repr(self.extras)}.")
        for name in ("shortest", "radii", "speeds"):
            if (value := getattr(self, name)) is not None:
                _require_one_each(value, len(self.starts), f"A case's {name}")
        if self.speeds is not None and not np.all(self.speeds):
            raise NavgymError("A case's speeds must be more than 0.")
        if self.headings is None:
            self.headings = np.arctan2(*(self.goals - self.starts).T[::-1])
        else:
            _require_one_each(self.headings, len(self.starts), "A case's headings", may_be_negative=True)

    @property
    def time_limit(self) -> float:
        usual = 10 + 3 * float(np.max(self.shortest)) / self.scenario.speed
        return self.scenario.time_limit or usual * (2 if self.scenario.guide == "memory" else 1)  # for exploring


def _numbers(value: Any, what: str) -> np.ndarray:
    with contextlib.suppress(TypeError, ValueError):
        numbers = np.array(value, float)
        if np.isfinite(numbers).all():
            return numbers
    raise NavgymError(f"{what} must be finite numbers, in rows of one length, not {reprlib.repr(value)}.")


def _require_one_each(value: Any, count: int, what: str, may_be_negative: bool = False) -> None:
    numbers = _numbers(value, what)
    if numbers.size not in (1, count) or numbers.shape[:-1] not in ((), (1,)):
        raise NavgymError(f"{what} must be one number, or one for each of the {count}, not {reprlib.repr(value)}.")
    if not may_be_negative and (numbers < 0).any():
        raise NavgymError(f"{what} must be 0 or more, not {numbers.min():g}.")


def _one_each(value: Any, count: int, kind: type, rule: str) -> list[Any] | None:
    if value is None:
        return None
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    values = list(value) if isinstance(value, list | tuple) else [value] * count
    values = [each.item() if isinstance(each, np.generic) else each for each in values]
    if len(values) != count or not all(isinstance(each, kind | None) for each in values):
        raise NavgymError(f"{rule}, for all or for each of the {count}, not {reprlib.repr(value)}.")
    return values


class Draw:
    """The randomness for case `index` of a split. Splits and seeds never share a stream."""

    def __init__(self, split: str, index: int, seed: int, level_index: int, levels: dict[int, Level]) -> None:
        self.split, self.index = split, index
        self.rng = np.random.default_rng([SPLITS.index(split), 0, index, seed])
        self.level_rng = np.random.default_rng([SPLITS.index(split), 1, level_index, seed])
        self.level_index, self._levels = level_index, levels

    def level(self, generate: Callable[[np.random.Generator], Level]) -> Level:
        """A generated level. Several training cases share one, since it costs far more than a start and a goal."""
        if self.level_index not in self._levels:
            self._levels[self.level_index] = generate(self.level_rng)
        return self._levels[self.level_index]
