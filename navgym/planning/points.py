"""Obstacles as points that a lidar has hit. Lengths are in the bot's radii.

Points can be wrong, so they make a costmap in which a wall costs more than any detour, but a route always exists.
"""

import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel, vector_kernel
from navgym.geometry import dot, length, scaled
from navgym.planning.grid import LINKED, PLACED, STEPS, Grid, Layout, centre_of, in_cells

CELL = 0.5
COMFORT = 2.0  # the clearance beyond which more is no better
TIGHT = 1.2  # below this, a gap is worth a long detour
STAMP = 8  # the cells across a point's circle of comfort
AVOIDED_RADIUS, AVOIDED_COST = 2.0, 6.0  # the cost is per unit of length


class Points(NamedTuple):
    """float32 coordinates. They answer exactly, and suit a few questions."""

    x: np.ndarray
    y: np.ndarray


class Costmap(NamedTuple):
    """Points drawn into a grid, for a search."""

    layout: Layout
    squared: np.ndarray  # each cell's squared distance to the nearest point, up to COMFORT's
    avoided: np.ndarray  # complex: places that cost more


@kernel
def costmap_of(layout: Layout, points: Points, avoided: np.ndarray) -> Costmap:
    costmap = Costmap(layout, np.empty(layout.columns * layout.rows, np.float32), avoided)
    _draw(costmap, points.x, points.y)
    return costmap


@vector_kernel
def _draw(costmap: Costmap, x: np.ndarray, y: np.ndarray) -> None:
    layout, squared, cell = costmap.layout, costmap.squared, np.float32(CELL)
    corner = centre_of(layout, 0.0, 0.0)
    squared[:] = COMFORT**2
    for point in range(len(x)):
        px, py = x[point] - np.float32(corner.real), y[point] - np.float32(corner.imag)
        left, bottom = int(px / cell) - STAMP // 2 + 1, int(py / cell) - STAMP // 2 + 1
        if not (0 <= left <= layout.columns - STAMP and 0 <= bottom <= layout.rows - STAMP):
            continue
        dx = np.float32(left) * cell - px
        for row in range(bottom, bottom + STAMP):
            dy, first = np.float32(row) * cell - py, np.uint64(row * layout.columns + left)
            for step in range(STAMP):
                across, index = dx + np.float32(step) * cell, first + np.uint64(step)
                squared[index] = min(squared[index], across * across + dy * dy)


@lean_kernel
def cost_at(clearance: float) -> float:
    """Of a unit of length."""
    if clearance < 1:
        return 500 + 5000 * (1 - clearance)
    return 1 + 2 * max(COMFORT - clearance, 0.0) ** 2 + 100 * (max(TIGHT - clearance, 0.0) / (TIGHT - 1)) ** 2


@lean_kernel
def place_node(costmap: Costmap, grid: Grid, column: int, row: int) -> None:
    """Put a cell's node where it has the most room.

    The middle of a gap is a ridge of clearance. Three cells across it give its place and height, so that whether a
    gap fits does not depend on how it lies on the grid.
    """
    layout, squared = costmap.layout, costmap.squared
    index = row * layout.columns + column
    own = math.sqrt(squared[index])
    best, shift = own, 0j
    for stride, axis in ((1, CELL + 0j), (layout.columns, CELL * 1j)):
        low, high = squared[index - stride], squared[index + stride]
        if own < COMFORT and max(low, high) <= squared[index]:
            below, above = math.sqrt(low), math.sqrt(high)
            if own + abs(above - below) / 2 > best:
                best = own + abs(above - below) / 2
                shift = axis * ((above - below) / (2 * (own - min(below, above))))
    node = grid.nodes[index]
    node.point = centre_of(layout, float(column), float(row)) + shift
    node.room = min(best, COMFORT)
    node.rate = cost_at(min(best, COMFORT)) + _surcharge(costmap, node.point)
    grid.flags[index] |= PLACED


@lean_kernel
def link_node(costmap: Costmap, grid: Grid, index: int) -> int:
    """Place a node's neighbours, and link all but those on the grid's edge. Returns the work done."""
    layout = costmap.layout
    row = index // layout.columns
    column = index - row * layout.columns
    links = 0
    for step in range(len(STEPS)):
        x, y = column + STEPS[step][0], row + STEPS[step][1]
        if 0 < x < layout.columns - 1 and 0 < y < layout.rows - 1:
            links |= 1 << step
            if not grid.flags[y * layout.columns + x] & PLACED:
                place_node(costmap, grid, x, y)
    grid.links[index] = links
    grid.flags[index] |= LINKED
    return 0


@lean_kernel
def _surcharge(costmap: Costmap, place: complex) -> float:
    total = 0.0
    for avoided in costmap.avoided:
        if dot(place - avoided, place - avoided) <= AVOIDED_RADIUS**2:
            total += AVOIDED_COST
    return total


@lean_kernel
def room_in_costmap(costmap: Costmap, place: complex) -> float:
    """Interpolated between the four cells around."""
    cells, columns, squared = in_cells(costmap.layout, place), costmap.layout.columns, costmap.squared
    index = int(cells.imag) * columns + int(cells.real)
    right, up = cells.real - int(cells.real), cells.imag - int(cells.imag)
    lower = squared[index] * (1 - right) + squared[index + 1] * right
    upper = squared[index + columns] * (1 - right) + squared[index + columns + 1] * right
    return math.sqrt(lower * (1 - up) + upper * up)


@lean_kernel
def is_clear_in_costmap(costmap: Costmap, start: complex, end: complex, clearance: float) -> bool:
    """No line is clear through a tight place, where the cells are too coarse to tell, or through an avoided one."""
    steps = int(length(end - start) / CELL) + 1
    for step in range(1, steps):
        place = start + scaled(end - start, step / steps)
        if room_in_costmap(costmap, place) < max(clearance, TIGHT) or _surcharge(costmap, place) > 0:
            return False
    return True


@lean_kernel
def room_among_points(points: Points, place: complex) -> float:
    return clearance_of(points.x, points.y, place, place)


@lean_kernel
def is_clear_of_points(points: Points, start: complex, end: complex, clearance: float) -> bool:
    return clearance_of(points.x, points.y, start, end) >= clearance


@vector_kernel
def clearance_of(x: np.ndarray, y: np.ndarray, start: complex, end: complex) -> float:
    """The distance from a segment to the nearest of the points."""
    x0, y0 = np.float32(start.real), np.float32(start.imag)
    dx, dy = np.float32(end.real - start.real), np.float32(end.imag - start.imag)
    inverse, least = np.float32(1 / max(float(dx * dx + dy * dy), 1e-9)), np.float32(1e9)
    for point in range(len(x)):
        px, py = x[point] - x0, y[point] - y0
        along = min(max((px * dx + py * dy) * inverse, np.float32(0)), np.float32(1))
        px, py = px - along * dx, py - along * dy
        least = min(least, px * px + py * py)
    return math.sqrt(least)
