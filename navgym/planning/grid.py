"""The grid that is searched. Each cell has one node, which need not lie at its centre."""

from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.geometry import scaled

STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1))
PLACED, LINKED = 1, 2  # flags that last until the obstacles change
REACHED, CLOSED, FLOODED = 4, 8, 16  # and flags that last for one search

NODE = np.dtype(
    [
        ("point", "c16"),
        ("room", "f4"),  # its distance from the nearest obstacle
        ("rate", "f4"),  # the cost of a unit of length there
        ("cost", "f4"),  # from the search's source, in cells
        ("parent", "i4"),
    ]
)


class Layout(NamedTuple):
    origin: complex
    cell: float  # the side of one
    columns: int
    rows: int
    clearance: float  # the least room that the bot needs


class Grid(NamedTuple):
    """Nodes and links are worked out when first met. They hold anything until their flags are set."""

    layout: Layout
    nodes: np.ndarray
    links: np.ndarray  # a bit for each of STEPS that the search may take
    flags: np.ndarray


@kernel
def blank_grid(layout: Layout) -> Grid:
    cells = layout.columns * layout.rows
    return Grid(layout, np.empty(cells, NODE), np.empty(cells, np.uint8), np.zeros(cells, np.uint8))


@lean_kernel
def in_cells(layout: Layout, point: complex) -> complex:
    """A point's column and row, as fractions that are whole at the centre of a cell."""
    return scaled(point - layout.origin, 1 / layout.cell) - (0.5 + 0.5j)


@lean_kernel
def cell_at(layout: Layout, point: complex) -> tuple[int, int]:
    """The nearest cell's column and row."""
    x = (point.real - layout.origin.real) / layout.cell
    y = (point.imag - layout.origin.imag) / layout.cell
    return int(min(max(x, 0.0), layout.columns - 1.0)), int(min(max(y, 0.0), layout.rows - 1.0))


@lean_kernel
def index_at(layout: Layout, point: complex) -> int:
    column, row = cell_at(layout, point)
    return row * layout.columns + column


@lean_kernel
def centre_of(layout: Layout, column: float, row: float) -> complex:
    return layout.origin + scaled(complex(column + 0.5, row + 0.5), layout.cell)


@lean_kernel
def neighbour(layout: Layout, index: int, step: int) -> int:
    """The cell that one of STEPS leads to, or -1."""
    column = index % layout.columns + STEPS[step][0]
    row = index // layout.columns + STEPS[step][1]
    return row * layout.columns + column if 0 <= column < layout.columns and 0 <= row < layout.rows else -1


@lean_kernel
def faces_outside(layout: Layout, column: int, row: int, outside: complex) -> bool:
    """Whether a cell is on a side of the grid beyond which this place, in cells, lies. Nothing stands between them."""
    across = (column == 0 and outside.real < 0) or (column == layout.columns - 1 and outside.real > column)
    return across or (row == 0 and outside.imag < 0) or (row == layout.rows - 1 and outside.imag > row)
