"""Following a path by heading for the furthest of its points that is in sight. The constants are in radii."""

import numpy as np

from navgym.compiled import lean_kernel
from navgym.geometry import length
from navgym.planning.obstacles import Obstacles, is_clear, room_at
from navgym.planning.segments import away_from

LEAST_LOOKAHEAD, LOOKAHEAD = 1.0, 16.0
SIGHT_CLEARANCE = 1.5  # that the line to a waypoint keeps, unless the bot or the path has less
SIGHT_SLACK = 0.06
OFF_PATH = 5.0

# The fields that a bot's record needs.
FOLLOWER = [
    ("path_points", "i8"),  # 0 without a path
    ("passed", "i8"),  # the start of the path's leg that is nearest to the bot
    ("target", "i8"),  # the point that is its waypoint
]


@lean_kernel
def begin_path(follower: np.record, points: int) -> None:
    follower.path_points = points
    follower.passed = follower.target = 0


@lean_kernel
def keep_up(obstacles: Obstacles, follower: np.record, path: np.ndarray, place: complex, radius: float) -> bool:
    """Find the bot's place along the path. False if it is far off the path, or behind an obstacle."""
    aside, last = complex(np.inf, 0.0), follower.path_points - 1
    for index in range(follower.passed, follower.target + 1):
        start = path[index].place
        offset = away_from(start, path[min(index + 1, last)].place - start, place)
        if length(offset) < length(aside):
            follower.passed = index
            aside = offset
    if length(aside) <= radius:
        return True
    return length(aside) <= OFF_PATH * radius and is_clear(obstacles, place, place - aside, radius / 2)


@lean_kernel
def choose_target(obstacles: Obstacles, follower: np.record, path: np.ndarray, place: complex, radius: float) -> None:
    last = follower.path_points - 1
    nearest = min(follower.passed + 1, last)
    while nearest < last and length(path[nearest].place - place) < LEAST_LOOKAHEAD * radius:
        nearest += 1
    # A bot that has less room than a line needs must only get no nearer.
    own = room_at(obstacles, place) - 1e-3 * radius
    target = max(follower.target, nearest)
    while target < last and path[follower.passed].left - path[target + 1].left <= LOOKAHEAD * radius:
        needed = _needed(path[follower.passed : target + 2], radius, SIGHT_SLACK)
        if not is_clear(obstacles, place, path[target + 1].place, min(needed, own)):
            break
        target += 1
    while nearest < target <= follower.target:  # it is kept with less room, so that it does not flicker
        needed = _needed(path[follower.passed : target + 1], radius, 2 * SIGHT_SLACK)
        if is_clear(obstacles, place, path[target].place, min(needed, own)):
            break
        target -= 1
    follower.target = target


@lean_kernel
def _needed(stretch: np.ndarray, radius: float, slack: float) -> float:
    """The clearance of a line that stands for this stretch of the path."""
    needed = SIGHT_CLEARANCE * radius
    for point in stretch:
        needed = min(needed, point.clearance)
    return max(needed - slack * radius, radius)
