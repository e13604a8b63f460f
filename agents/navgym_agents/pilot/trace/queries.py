"""The engine's three queries: checked, counted against a budget, and remembered.

A place is a complex number on the ground, and its height is given beside it. All is in the user's units.
"""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

from navgym.errors import NavgymError

GENERATION = 40  # surveys. A lasting answer is kept for one or two of these
ROUNDING = 1e-4  # by which an answer may lie outside its bounds


class Engine(NamedTuple):
    sweep: Callable[..., Any]
    floor: Callable[..., Any]
    hazard: Callable[..., Any] | None
    up: str

    def point(self, place: complex, height: float) -> tuple[float, float, float]:
        return (place.real, place.imag, height) if self.up == "z" else (place.real, height, place.imag)

    def split(self, x: float, y: float, z: float) -> tuple[complex, float]:
        return (complex(x, y), z) if self.up == "z" else (complex(x, z), y)


class Queries:
    """Once the budget is spent, every answer is the worst, and `is_starved` says that none of them is true."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self.has_hazards = engine, engine.hazard is not None
        self.count, self.limit, self.is_starved = 0, math.inf, False
        self.is_fresh = False  # whether to ask anew what it has asked before
        self.forget()

    def forget(self) -> None:
        self.age = 0
        self._brief: dict[tuple[Any, ...], Any] = {}
        self._lasting: dict[tuple[Any, ...], Any] = {}
        self._older: dict[tuple[Any, ...], Any] = {}

    def allow(self, limit: float, is_fresh: bool) -> None:
        self.limit, self.is_fresh, self.is_starved = limit, is_fresh, False

    def grow_older(self) -> None:
        """Before each survey. Within one, all answers stand, so that it can go on in the next call."""
        self.age += 1
        self._brief = {}
        if self.age % GENERATION == 0:
            self._older, self._lasting = self._lasting, {}

    def sweep(self, start: complex, end: complex, base: float, radius: float, height: float) -> float:
        return self._answer(self._sweep, (start, end, base, radius, height), False, 0.0)

    def floor(self, place: complex, top: float, depth: float, lasts: bool = False) -> float:
        """Its height, or NaN if there is none."""
        return self._answer(self._floor, (place, top, depth), lasts, math.nan)

    def hazard(self, place: complex, height: float, lasts: bool = False) -> bool:
        return self.has_hazards and self._answer(self._hazard, (place, height), lasts, True)

    def _answer(self, ask: Callable[..., Any], question: tuple[Any, ...], lasts: bool, worst: Any) -> Any:
        known = self._lasting if lasts else self._brief
        if not self.is_fresh and (answer := known.get(question, self._older.get(question))) is not None:
            return answer
        if self.count >= self.limit:
            self.is_starved = True
            return worst
        self.count += 1
        known[question] = answer = ask(*question)
        return answer

    def _sweep(self, start: complex, end: complex, base: float, radius: float, height: float) -> float:
        share = self.engine.sweep(self.engine.point(start, base), self.engine.point(end, base), radius, height)
        if not _is_share(share, 1.0):
            raise NavgymError(f"sweep must return the share of the way that is free, from 0 to 1, not {share!r}.")
        return min(max(float(share), 0.0), 1.0)

    def _floor(self, place: complex, top: float, depth: float) -> float:
        distance = self.engine.floor(self.engine.point(place, top), depth)
        if distance is not None and not _is_share(distance, math.inf):
            raise NavgymError(f"floor must return the distance down to the floor, or None, not {distance!r}.")
        return math.nan if distance is None or distance > depth else top - float(distance)

    def _hazard(self, place: complex, height: float) -> bool:
        assert self.engine.hazard is not None
        answer = self.engine.hazard(self.engine.point(place, height))
        if answer not in (True, False):
            raise NavgymError(f"hazard must return True or False, not {answer!r}.")
        return bool(answer)


def _is_share(value: Any, most: float) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and -ROUNDING <= float(value) <= most + ROUNDING
