"""What robots know of their surroundings: points on obstacles, and the discs of movers and people."""

from typing import NamedTuple

import numpy as np

MOVER = np.dtype([("centre", "c16"), ("velocity", "c16"), ("radius", "f8"), ("unseen_for", "f8")])
MOST_MOVERS = 24
STILL = 0.2  # metres a second below which a mover stands, and its points count as fixed


class Surroundings(NamedTuple):
    """For (W, n) robots, in the world's frame."""

    points: np.ndarray  # (W, n, room) complex
    is_fixed: np.ndarray  # (W, n, room) bool
    point_count: np.ndarray  # (W, n)
    movers: np.ndarray  # (W, n, MOST_MOVERS) MOVER
    mover_count: np.ndarray  # (W, n)
