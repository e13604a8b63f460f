"""What a scan showed along each bearing, and what it says of a place. Recent views tell what has moved."""

import math

import numpy as np

from navgym.compiled import lean_kernel
from navgym.geometry import length, rough_bearing
from navgym.perception.sweep import Sweep, middle_delay, middle_origin, spread_of

BEARINGS = 512
# In place of a range. Where beams share a bearing, the least counts.
NO_RETURN, INVALID, OUT_OF_VIEW = 1e6, 2e6, 3e6
WIDEST_GAP = math.radians(8)  # between beams that are taken to cover what lies between them

KEPT_VIEWS, VIEW_PERIOD = 8, 0.19  # of each lidar, and the seconds between them
YOUNGEST, OLD, OLDEST = 0.15, 0.55, 4.0  # ages of views. What an old one hit has not moved

# A place is compared with the beams within this many radians and metres to the side, and this many metres and this
# share of its distance before and behind it. That covers drifting odometry and the error of a cheap lidar.
SIDE_ANGLE, SIDE_ROOM = 0.03, 0.08
DEPTH, DEPTH_SHARE = 0.08, 0.02
SURELY_IN_RANGE = 0.9  # of range_max

# What a view says of a place. Dark and shiny things give no return, so EMPTY proves less than SEEN_THROUGH.
HIT, NO_WORD, EMPTY, SEEN_THROUGH = -1, 0, 1, 2

VIEW = np.dtype(
    [
        ("time", "f8"),
        ("origin", "c16"),
        ("inverse", "c16"),  # turns a direction into the frame of `ranges`
        ("range_max", "f8"),
        ("yaw_doubt", "f8"),
        ("ranges", "f4", BEARINGS),
    ],
    align=True,
)


@lean_kernel
def fill_view(view: np.record, sweep: Sweep, ranges: np.ndarray, places: np.ndarray) -> None:
    """From a straightened scan. Between two beams, the shorter counts."""
    view.time, view.origin, view.inverse = sweep.time + middle_delay(sweep), middle_origin(sweep), 1.0
    view.range_max, view.yaw_doubt = sweep.range_max, sweep.yaw_doubt
    along = view.ranges
    for index in range(BEARINGS):
        along[index] = OUT_OF_VIEW
    widest = max(WIDEST_GAP, 1.5 * spread_of(sweep)) * BEARINGS / math.tau + 1
    last_index, last_range = (
        _index(places[len(ranges) - 1] - view.origin),
        _reading(view, ranges, places, len(ranges) - 1),
    )
    for beam in range(len(ranges)):
        index, reading = _index(places[beam] - view.origin), _reading(view, ranges, places, beam)
        along[index] = min(along[index], reading)
        span = (index - last_index) % BEARINGS
        for step in range(1, span if span <= widest else 0):
            between = (last_index + step) % BEARINGS
            along[between] = min(along[between], reading, last_range)
        last_index, last_range = index, reading


@lean_kernel
def _reading(view: np.record, ranges: np.ndarray, places: np.ndarray, beam: int) -> float:
    if ranges[beam] < np.inf:
        return length(places[beam] - view.origin)
    return INVALID if math.isnan(ranges[beam]) else NO_RETURN


@lean_kernel
def _index(offset: complex) -> int:
    return int(rough_bearing(offset) * (BEARINGS / math.tau) + BEARINGS) % BEARINGS


@lean_kernel
def range_towards(view: np.record, place: complex) -> float:
    return view.ranges[_index((place - view.origin) * view.inverse)]


@lean_kernel
def word_on(view: np.record, place: complex, yaw_doubt: float, side_room: float) -> int:
    """HIT, NO_WORD, EMPTY or SEEN_THROUGH."""
    offset = (place - view.origin) * view.inverse
    distance, middle = max(length(offset), 0.05), _index(offset)
    if distance > SURELY_IN_RANGE * view.range_max:
        return NO_WORD
    depth = DEPTH + DEPTH_SHARE * distance
    for step in range(-1, 2):
        if abs(view.ranges[(middle + step) % BEARINGS] - distance) < depth:
            return HIT
    side = int(min(SIDE_ANGLE + view.yaw_doubt + yaw_doubt + side_room / distance, 1.0) * (BEARINGS / math.tau)) + 1
    behind = 0
    for step in range(-side, side + 1):
        reading = view.ranges[(middle + step) % BEARINGS]
        if reading < distance + depth or reading == OUT_OF_VIEW:
            return NO_WORD
        behind += reading < NO_RETURN
    return SEEN_THROUGH if behind > side else EMPTY


@lean_kernel
def past_of(views: np.ndarray, now: np.record, place: complex) -> int:
    """What the kept views together say of a return. It takes two to show that its place was free."""
    free = seen_through = 0
    for view in views:
        age = now.time - view.time
        if YOUNGEST < age < OLDEST:
            word = word_on(view, place, now.yaw_doubt, SIDE_ROOM)
            if word == HIT and age > OLD:
                return HIT
            free += word >= EMPTY
            seen_through += word == SEEN_THROUGH
    return SEEN_THROUGH if seen_through >= 2 else EMPTY if free >= 2 else NO_WORD


@lean_kernel
def keep_view(views: np.ndarray, now: np.record) -> None:
    """In place of the oldest, unless the newest is very young."""
    oldest = 0
    for index in range(len(views)):
        if now.time - views[index].time < VIEW_PERIOD:
            return
        if views[index].time < views[oldest].time:
            oldest = index
    views[oldest] = now
