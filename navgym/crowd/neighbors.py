"""A uniform grid that finds each body's nearest neighbours, in many worlds at once."""

import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel

ONE_CELL_UP_TO = 40  # bodies; among so few it is quicker to look at them all
MAX_CELLS_ACROSS = 1e15  # keeps cell numbers within int64

# A world's cells are squares from (x, y), `columns` by `rows` of them. Where that is too many to store, because a few
# bodies are far from the rest, distant cells share a bin: column c is kept in bin column c % bin_columns.
LAYOUT = np.dtype(
    [("x", "f8"), ("y", "f8"), ("cell", "f8")]
    + [(name, "i8") for name in ("columns", "rows", "bin_columns", "bin_rows")]
)
MEMBER = np.dtype([("x", "f8"), ("y", "f8"), ("body", "i8")])
FOUND = np.dtype([("distance_squared", "f8"), ("body", "i8")])


class NeighborGrid(NamedTuple):
    """The bodies of W worlds, sorted by place. Visiting them in this order keeps neighbours in the cache."""

    layout: np.ndarray  # (W,) LAYOUT
    members: np.ndarray  # (W, B) MEMBER: the visible bodies bin by bin, and then the others
    starts: np.ndarray  # (W, bins + 1): where each bin begins in `members`
    reach: float


@kernel
def build_grid(position: np.ndarray, visible: np.ndarray, reach: float, wanted: int) -> NeighborGrid:
    """A grid over (W, B, 2) positions, sized for finding about `wanted` visible bodies within `reach`."""
    worlds, bodies = visible.shape
    bins = 1 if bodies <= ONE_CELL_UP_TO else 4 * bodies
    layout = np.empty(worlds, LAYOUT)
    members = np.empty((worlds, bodies), MEMBER)
    starts = np.empty((worlds, bins + 2), np.int32)
    bin_of = np.empty(bodies, np.int32)
    grid = NeighborGrid(layout, members, starts, reach)
    for world in range(worlds):
        _lay_out(layout[world], position[world], visible[world], reach, max(wanted / 3, 1.0), bins)
        _sort_into_bins(grid, world, position[world], visible[world], bin_of)
    return grid


@lean_kernel
def _lay_out(
    layout: np.record, position: np.ndarray, visible: np.ndarray, reach: float, per_cell: float, bins: int
) -> None:
    left = bottom = np.inf
    right = top = -np.inf
    count = 0
    for body in range(len(visible) if bins > 1 else 0):
        if visible[body]:
            left, right = min(left, position[body, 0]), max(right, position[body, 0])
            bottom, top = min(bottom, position[body, 1]), max(top, position[body, 1])
            count += 1
    width, height = right - left, top - bottom
    if not 0 < width + height < np.inf:
        left, bottom, width, height, count = 0.0, 0.0, 0.0, 0.0, 1
    by_density = max(math.sqrt(width * height * per_cell / count), max(width, height) * per_cell / count)
    layout.x, layout.y = left, bottom
    layout.cell = max(min(by_density, reach), max(width + height, 1.0) / MAX_CELLS_ACROSS)
    layout.columns = layout.bin_columns = int(width / layout.cell) + 1
    layout.rows = layout.bin_rows = int(height / layout.cell) + 1
    if float(layout.columns) * layout.rows > bins:  # then a cell is `reach` wide, so no search meets a bin twice
        layout.bin_columns = min(layout.columns, max(int(math.sqrt(bins)), bins // layout.rows))
        layout.bin_rows = min(layout.rows, bins // layout.bin_columns)


@lean_kernel
def _cell_of(layout: np.record, x: float, y: float) -> tuple[int, int]:
    """The nearest cell's column and row."""
    column, row = (x - layout.x) / layout.cell, (y - layout.y) / layout.cell
    return (
        int(min(column, layout.columns - 1.0)) if column > 0 else 0,
        int(min(row, layout.rows - 1.0)) if row > 0 else 0,
    )


@lean_kernel
def _wrapped(index: int, size: int) -> int:
    return index if index < size else index % size


@lean_kernel
def _sort_into_bins(
    grid: NeighborGrid, world: int, position: np.ndarray, visible: np.ndarray, bin_of: np.ndarray
) -> None:
    """A counting sort; the unseen bodies go in one more bin at the end."""
    layout, starts = grid.layout[world], grid.starts[world]
    unseen = layout.bin_columns * layout.bin_rows
    for index in range(unseen + 1):
        starts[index] = 0
    for body in range(len(visible)):
        column, row = _cell_of(layout, position[body, 0], position[body, 1])
        index = _wrapped(row, layout.bin_rows) * layout.bin_columns + _wrapped(column, layout.bin_columns)
        bin_of[body] = index if visible[body] else unseen
        starts[bin_of[body]] += 1
    for index in range(unseen):
        starts[index + 1] += starts[index]
    for body in range(len(visible) - 1, -1, -1):
        starts[bin_of[body]] -= 1
        member = grid.members[world, starts[bin_of[body]]]
        member.x, member.y, member.body = position[body, 0], position[body, 1], body


@lean_kernel
def nearest(grid: NeighborGrid, world: int, x: float, y: float, skip: int, found: np.ndarray) -> int:
    """Fill `found` (of dtype FOUND) with the nearest visible bodies within reach, nearest first, and count them.

    The body numbered `skip` is left out. The search spreads in square rings of cells until none can hold a nearer one.
    """
    layout = grid.layout[world]
    column, row = _cell_of(layout, x, y)
    count, ring = 0, 1
    limit = grid.reach * grid.reach if len(found) else 0.0
    while True:
        for at_row in range(max(row - ring, 0), min(row + ring + 1, layout.rows)):
            row_start = _wrapped(at_row, layout.bin_rows) * layout.bin_columns
            whole_row = ring == 1 or abs(at_row - row) == ring
            at, end = max(column - ring, 0), min(column + ring + 1, layout.columns)
            while at < end:
                if not whole_row and abs(at - column) < ring:
                    at = column + ring
                    continue
                first = _wrapped(at, layout.bin_columns)
                run = min(end - at, layout.bin_columns - first) if whole_row else 1
                at += run
                for slot in range(grid.starts[world, row_start + first], grid.starts[world, row_start + first + run]):
                    member = grid.members[world, slot]
                    squared = (member.x - x) * (member.x - x) + (member.y - y) * (member.y - y)
                    if squared < limit and member.body != skip:
                        count = _insert(found, count, squared, member.body)
                        if count == len(found):
                            limit = found[count - 1].distance_squared
        beyond = _distance_beyond(layout, x, y, column, row, ring)
        if not beyond * beyond < limit:
            return count
        ring += 1


@lean_kernel
def _insert(found: np.ndarray, count: int, distance_squared: float, body: int) -> int:
    """Add a body in order of distance, dropping the farthest if there is no room."""
    slot = min(count, len(found) - 1)
    while slot > 0 and found[slot - 1].distance_squared > distance_squared:
        found[slot].distance_squared, found[slot].body = found[slot - 1].distance_squared, found[slot - 1].body
        slot -= 1
    found[slot].distance_squared, found[slot].body = distance_squared, body
    return min(count + 1, len(found))


@lean_kernel
def _distance_beyond(layout: np.record, x: float, y: float, column: int, row: int, ring: int) -> float:
    """How far it is at least from (x, y) to any cell outside the ring."""
    x, y = x - layout.x, y - layout.y
    left = x - (column - ring) * layout.cell if column > ring else np.inf
    below = y - (row - ring) * layout.cell if row > ring else np.inf
    right = (column + ring + 1) * layout.cell - x if column + ring + 1 < layout.columns else np.inf
    above = (row + ring + 1) * layout.cell - y if row + ring + 1 < layout.rows else np.inf
    return min(min(left, right), min(below, above))
