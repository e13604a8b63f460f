"""The settings that a crowd is not given follow the size, speed and step of its agents."""

import math
from typing import Any

import numpy as np

from navgym.crowd.avoid import Avoidance
from navgym.crowd.teams.state import USUAL_RADIUS

PERSON = 0.6  # metres; up to this radius the usual lengths serve
LONGEST_STRIDE, MOST_PARTS = 0.5, 32  # a goal-seeking step of more metres than this is taken in parts


def size_of(radius: np.ndarray) -> float:
    """How many times larger than people the agents are."""
    largest = float(radius.max(initial=0.0))
    return largest / USUAL_RADIUS if largest > PERSON else 1.0


def parts_of_step(radius: np.ndarray, max_speed: np.ndarray, dt: float) -> int:
    """A stride that is long beside the agents would carry them past every corner of their paths."""
    return min(max(math.ceil(max_speed.max(initial=0.0) * dt / (LONGEST_STRIDE * size_of(radius))), 1), MOST_PARTS)


def settings_for(
    given: dict[str, Any], radius: np.ndarray, max_speed: np.ndarray, dt: float, seeks_goals: bool
) -> Avoidance:
    """`given` are keywords of Avoidance."""
    largest, fastest, size = float(radius.max(initial=0.0)), float(max_speed.max(initial=0.0)), size_of(radius)
    tempo = size / fastest if size > 1 and fastest else 1.0  # a person's second
    fitted = dict(given)
    fitted.setdefault("neighbor_distance", max(Avoidance.neighbor_distance, 4 * largest + fastest * max(1.0, 4 * dt)))
    fitted.setdefault("horizon", max(Avoidance.horizon * tempo, 2 * dt))
    fitted.setdefault("wall_horizon", Avoidance.wall_horizon * tempo if seeks_goals else fitted["horizon"])
    fitted.setdefault("penalty_weight", Avoidance.penalty_weight * size)
    return Avoidance(**fitted)
