"""Checking what a pilot is given, and the command that it returns."""

import math
from typing import Any, NamedTuple

import numpy as np

from navgym.errors import NavgymError, require_positive
from navgym.geometry import as_complex


class Twist(NamedTuple):
    """The command for a wheeled robot."""

    speed: float  # forwards; negative only for a Robot that can reverse
    turn_rate: float  # radians a second, positive from +x towards +y


def as_numbers(value: Any) -> np.ndarray:
    try:
        return np.array(value, dtype=float)
    except (TypeError, ValueError):
        return np.empty(0)


def as_goals(value: Any, count: int) -> np.ndarray:
    """(count,) complex points, from one goal or from one per bot. None, or a point with a NaN, is no goal: NaN."""
    if isinstance(value, list | tuple) and len(value) == count and any(goal is None for goal in value):
        value = [(math.nan, math.nan) if goal is None else goal for goal in value]
    points = as_numbers(value)
    if points.shape == () and math.isnan(points):
        return np.full(count, complex(math.nan, math.nan))
    if points.shape not in ((2,), (count, 2)) or np.isinf(points).any():
        each = f", or one for each of the {count} bodies" if count > 1 else ""
        raise NavgymError(f"goal must be a finite (x, y) or None{each}, not {value!r}.")
    goals = as_complex(points.reshape(-1, 2))
    return goals if len(goals) == count else goals.repeat(count)


def per_bot(name: str, value: Any, count: int) -> list[Any]:
    values = list(value) if np.iterable(value) and not isinstance(value, str) else [value] * count
    if len(values) != count:
        one = "value" if name in ("hold", "team") else "number"
        raise NavgymError(f"{name} must be one {one}, or one for each of the {count} bodies, not {len(values)}.")
    return values


def amounts(name: str, value: Any, count: int, default: Any = None, **allowed: bool) -> np.ndarray:
    given = zip(per_bot(name, value, count), per_bot(name, default, count), strict=True)
    values = [usual if own is None else own for own, usual in given]
    for number in values:
        require_positive(name, number, **allowed)
    return np.array(values, dtype=float)
