"""A scan together with the place that it was taken from. Places are complex numbers, in a frame fixed to the floor."""

import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.geometry import dot, length

WIDEST_GAP = math.radians(8)  # between beams that are taken to cover what lies between them


class PosedScan(NamedTuple):
    sensor: complex
    heading: float  # the robot's
    angles: np.ndarray  # rising, in the robot's frame
    ranges: np.ndarray  # infinite where nothing is in range, NaN where nothing is known

    def points(self, beams: np.ndarray) -> np.ndarray:
        return self.sensor + self.ranges[beams] * np.exp(1j * (self.heading + self.angles[beams]))


@lean_kernel
def beam_spread(angles: np.ndarray) -> float:
    """The mean angle between neighbouring beams."""
    return (angles[-1] - angles[0]) / max(len(angles) - 1, 1)


@lean_kernel
def widest_gap(angles: np.ndarray) -> float:
    """A sensor with few beams is trusted between them."""
    return max(WIDEST_GAP, 1.5 * beam_spread(angles))


@lean_kernel
def ranges_towards(view: PosedScan, place: complex) -> tuple[float, float]:
    """The shorter and the longer range of the two beams beside a place; NaN unless both know something."""
    angles, offset = view.angles, place - view.sensor
    bearing = angles[0] + (math.atan2(offset.imag, offset.real) - view.heading - angles[0]) % math.tau
    right = np.searchsorted(angles, bearing, side="right") - 1
    left = (right + 1) % len(angles)
    first, second = view.ranges[right], view.ranges[left]
    gap = angles[left] - angles[right] + (0.0 if left else math.tau)
    if gap > widest_gap(angles) or math.isnan(first) or math.isnan(second):
        return math.nan, math.nan
    return min(first, second), max(first, second)


@kernel
def near_any(places: np.ndarray, others: np.ndarray, within: np.ndarray) -> np.ndarray:
    """Which places have one of the others `within` their own distance."""
    near = np.zeros(len(places), np.bool_)
    for index, place in enumerate(places):
        for other in others:
            if dot(other - place, other - place) < within[index] ** 2:
                near[index] = True
                break
    return near


@kernel
def room_behind(view: PosedScan, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By how much the shorter and the longer beam beside each place pass it."""
    least, most = np.empty(len(places)), np.empty(len(places))
    for index, place in enumerate(places):
        shorter, longer = ranges_towards(view, place)
        least[index], most[index] = shorter - length(place - view.sensor), longer - length(place - view.sensor)
    return least, most
