"""The points round a robot: those of each lidar's newest scan, and the fixed ones near by that no scan covers now."""

import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel
from navgym.geometry import dot, length
from navgym.perception.sweep import Returns, spread_of
from navgym.perception.views import INVALID, range_towards

MOST_HIDDEN, SLOTS = 768, 2048
NEAR, REACH = 0.5, 2.5  # metres beyond the robot. What is near is never forgotten unseen
LIFETIME = 40.0  # seconds for which the rest is kept
NEAR_SPACING, FAR_SPACING = 0.004, 0.02  # metres; returns closer together count as one
NEAR_CELL, FAR_CELL = 0.012, 0.04  # metres; one hidden point is kept in each
SHADOW = 0.02  # metres behind a nearer surface from which a point is out of sight
THINNEST = 0.01  # metres; a leg this thin is remembered while beams may be passing on both sides of it
THIN_MISSES = 2.0  # the hits that it should have had before it is forgotten
THIN_JUMP = 0.15  # metres to the returns two beams away
HIDDEN, SUPPOSED = -1, -2  # in place of a lidar's number

NOTE = np.dtype([("lidar", "i4"), ("misses_left", "f4"), ("time", "f8")])


class MapPoints(NamedTuple):
    """One robot's, of which the first `used` are in use."""

    places: np.ndarray
    is_fixed: np.ndarray
    notes: np.ndarray
    used: int
    size: float  # metres from the sensor to the far side of the robot


@lean_kernel
def keep_hidden(points: MapPoints, returns: Returns, slots: np.ndarray) -> int:
    """Drop what this scan replaces, and count the rest. `slots` is int64 scratch."""
    view, hidden = returns.newest[0], 0
    for slot in range(SLOTS):
        slots[slot] = 1 << 62
    for index in range(points.used - 1, -1, -1):  # so that the newest of a cell stays
        note, place = points.notes[index], points.places[index]
        if note.lidar >= 0 and note.lidar != returns.sweep.lidar:
            continue
        distance = length(place - view.origin)
        is_kept = points.is_fixed[index] and distance < points.size + REACH and hidden < MOST_HIDDEN
        is_kept = is_kept and _is_uncovered(place, distance, note, points.size, returns)
        if is_kept and note.lidar != SUPPOSED:
            side = NEAR_CELL if distance < points.size + NEAR else FAR_CELL
            cell = math.floor(place.real / side) * 1_000_003 + math.floor(place.imag / side)
            is_kept, slots[cell % SLOTS] = slots[cell % SLOTS] != cell, cell
            note.lidar = HIDDEN
        hidden += is_kept
        if not is_kept:
            note.misses_left = -1.0
    kept = 0
    for index in range(points.used):
        if points.notes[index].misses_left >= 0:
            points.places[kept], points.is_fixed[kept] = points.places[index], points.is_fixed[index]
            points.notes[kept] = points.notes[index]
            kept += 1
    return kept


@lean_kernel
def _is_uncovered(place: complex, distance: float, note: np.record, size: float, returns: Returns) -> bool:
    sweep, view = returns.sweep, returns.newest[0]
    is_near = distance < size + NEAR
    is_too_near = distance < sweep.range_min + 4 * sweep.noise  # some drivers report that as no return
    if is_near or is_too_near:
        note.time = view.time
    reading = range_towards(view, place)
    if reading >= INVALID or is_too_near or (is_near and reading < distance - SHADOW - 4 * sweep.noise):
        return view.time - note.time < LIFETIME
    if note.misses_left == 0:
        return False
    note.misses_left -= THINNEST / max(distance * spread_of(sweep), THINNEST)
    return note.misses_left > 0


@lean_kernel
def add_returns(points: MapPoints, returns: Returns, is_moving: np.ndarray, reach: float) -> int:
    """Add those within `reach` of the sensor, and count all."""
    count, last, ranges = points.used, complex(np.inf, np.inf), returns.ranges
    for beam in range(len(ranges)):
        if not ranges[beam] < reach or count == len(points.places):
            continue
        place, spacing = returns.places[beam], NEAR_SPACING if ranges[beam] < points.size + NEAR else FAR_SPACING
        if dot(place - last, place - last) < spacing**2:
            continue
        note = points.notes[count]
        note.lidar, note.time, note.misses_left = returns.sweep.lidar, returns.newest[0].time, 0.0
        if _is_thin(ranges, beam):
            note.misses_left = THIN_MISSES
        points.places[count], points.is_fixed[count], last = place, not is_moving[beam], place
        count += 1
    return count


@lean_kernel
def _is_thin(ranges: np.ndarray, beam: int) -> bool:
    behind = ranges[beam] + THIN_JUMP
    return not (ranges[max(beam - 2, 0)] < behind or ranges[min(beam + 2, len(ranges) - 1)] < behind)
