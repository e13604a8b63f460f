"""One turn of a lidar, and where its returns really were. Places are complex numbers in a frame fixed to the floor."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel
from navgym.geometry import cross, dot, scaled

REACH = 10.0  # metres within which things are followed
SMOOTHED_BEAMS = 3  # on either side


class Sweep(NamedTuple):
    """The sensor's pose is that at `time`, and each beam is taken a little before or after."""

    lidar: int  # which of the robot's
    time: float
    origin: complex
    facing: complex  # the unit vector of the frame that `directions` are in
    velocity: complex
    turn_rate: float
    first_delay: float  # seconds from `time` to the first beam
    last_delay: float  # and to the last
    directions: np.ndarray  # (beams,) complex unit vectors, counter-clockwise
    ranges: np.ndarray  # infinite where nothing is in range, and NaN where nothing is known
    range_min: float
    range_max: float
    noise: float  # the standard deviation of a range
    yaw_doubt: float  # radians by which the beams may point elsewhere


class Returns(NamedTuple):
    """A straightened scan."""

    sweep: Sweep
    ranges: np.ndarray
    places: np.ndarray
    newest: np.ndarray  # its one VIEW
    earlier: np.ndarray  # the lidar's kept views


@lean_kernel
def middle_delay(sweep: Sweep) -> float:
    return (sweep.first_delay + sweep.last_delay) / 2


@lean_kernel
def middle_origin(sweep: Sweep) -> complex:
    return sweep.origin + scaled(sweep.velocity, middle_delay(sweep))


@lean_kernel
def beam_delay(sweep: Sweep, beam: float) -> float:
    return sweep.first_delay + (sweep.last_delay - sweep.first_delay) * beam / max(len(sweep.ranges) - 1, 1)


@lean_kernel
def spread_of(sweep: Sweep) -> float:
    """The angle between neighbouring beams."""
    middle = len(sweep.directions) // 2
    one, other = sweep.directions[middle - 1], sweep.directions[middle]
    return abs(math.atan2(cross(one, other), dot(one, other)))


@lean_kernel
def straighten(sweep: Sweep, ranges: np.ndarray, places: np.ndarray) -> None:
    """Smooth the ranges, and put each beam's end where it was at its own moment. One without a return ends 10 m out."""
    tick = (sweep.last_delay - sweep.first_delay) / max(len(sweep.ranges) - 1, 1)
    origin = sweep.origin + scaled(sweep.velocity, sweep.first_delay)
    facing = sweep.facing * cmath.rect(1.0, sweep.turn_rate * sweep.first_delay)
    turn, shift = cmath.rect(1.0, sweep.turn_rate * tick), scaled(sweep.velocity, tick)
    for beam in range(len(sweep.ranges)):
        ranges[beam] = _smoothed(sweep.ranges, beam, sweep.noise)
        places[beam] = origin + scaled(sweep.directions[beam] * facing, ranges[beam] if ranges[beam] < np.inf else 10.0)
        origin += shift
        facing *= turn


@lean_kernel
def _smoothed(ranges: np.ndarray, beam: int, noise: float) -> float:
    """The mean with those beside it that noise could account for, as many on one side as on the other."""
    total, count = ranges[beam], 1
    for step in range(1, min(SMOOTHED_BEAMS, beam, len(ranges) - 1 - beam) + 1):
        left, right = ranges[beam - step], ranges[beam + step]
        if not (abs(left - ranges[beam]) < 4 * noise and abs(right - ranges[beam]) < 4 * noise):
            break
        total += left + right
        count += 2
    return total / count
