"""From a search's nodes to a path."""

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.geometry import length, scaled
from navgym.planning.grid import Grid
from navgym.planning.obstacles import Obstacles, is_clear, room_at

ROOMY = 1.7  # radii of clearance that straightening may leave
ROUNDING = 0.02  # radii

# `left` is the length from this point to the goal.
PATH_POINT = np.dtype([("place", "c16"), ("left", "f8"), ("clearance", "f8")])


@kernel
def trace(grid: Grid, index: int, spare: int) -> np.ndarray:
    """The PATH_POINTs from a node back to the search's source, with `spare` blank ones at both ends."""
    count, node = 0, index
    while node >= 0:
        count += 1
        node = grid.nodes[node].parent
    path = np.zeros(count + 2 * spare, PATH_POINT)
    for point in path[spare : spare + count]:
        point.place = grid.nodes[index].point
        point.clearance = grid.nodes[index].room
        index = grid.nodes[index].parent
    return path


@lean_kernel
def straighten(obstacles: Obstacles, path: np.ndarray, radius: float) -> None:
    """Move the points of the grid's zigzags onto straight lines, where those are no tighter."""
    first = 0
    while first < len(path) - 2:
        end = _furthest_in_line(obstacles, path, first, radius)
        start, span = path[first].place, path[end].place - path[first].place
        for index in range(first + 1, end):
            path[index].place = start + scaled(span, (index - first) / (end - first))
            path[index].clearance = room_at(obstacles, path[index].place)
        first = end


@lean_kernel
def _furthest_in_line(obstacles: Obstacles, path: np.ndarray, first: int, radius: float) -> int:
    end, tried, needed = first + 1, first, ROOMY * radius
    while end < len(path) - 1:
        further = min(end + 1 + (end - first) // 4, len(path) - 1)
        for index in range(tried, further + 1):
            needed = min(needed, path[index].clearance)
        tried = further
        if not is_clear(obstacles, path[first].place, path[further].place, needed - ROUNDING * radius):
            break
        end = further
    return end


@lean_kernel
def measure(path: np.ndarray, goal: complex) -> None:
    left, after = 0.0, goal
    for index in range(len(path) - 1, -1, -1):
        left += length(after - path[index].place)
        path[index].left = left
        after = path[index].place
