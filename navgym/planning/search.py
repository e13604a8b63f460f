"""A* on a grid. It can stop when its budget is spent and go on later, also towards another target."""

import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.geometry import dot
from navgym.planning.grid import CLOSED, LINKED, PLACED, REACHED, STEPS, Grid, faces_outside
from navgym.planning.obstacles import Obstacles, link_node

GREED = 1.15  # the heuristic's weight
SEARCHING, EXHAUSTED = -1, -2
INDEX_BITS = 25  # of a key in a heap; the rest is its priority
PRIORITY_STEPS = 64  # in a cell
DIAGONAL = math.sqrt(2)

# Places and lengths are in cells.
FRONTIER = np.dtype(
    [
        ("target", "c16"),
        ("size", "i8"),  # of the heap
        ("budget", "i8"),  # the work that is left, where taking a node from the heap is 1
        # A search from the bot can make it pay for turning round.
        ("source", "c16"),
        ("direction", "c16"),  # the way that it is going
        ("turn_cost", "f8"),
        ("turn_reach", "f8"),  # the distance over which it pays, which is too far to go round
    ]
)


class Search(NamedTuple):
    grid: Grid
    heap: np.ndarray
    frontier: np.ndarray  # one FRONTIER


@kernel
def new_search(grid: Grid) -> Search:
    return Search(grid, np.empty(2 * len(grid.nodes), np.int64), np.zeros(1, FRONTIER))


@lean_kernel
def clear(search: Search) -> None:
    """Forget all but the nodes and their links."""
    flags = search.grid.flags
    for index in range(len(flags)):
        flags[index] &= PLACED | LINKED
    search.frontier[0].size = 0


@lean_kernel
def reach(search: Search, index: int, cost: float, parent: int) -> None:
    """Note a way to a placed node. A source has the parent -1."""
    grid, frontier = search.grid, search.frontier[0]
    if frontier.size == len(search.heap):
        return
    grid.nodes[index].cost = cost
    grid.nodes[index].parent = parent
    grid.flags[index] |= REACHED
    push(search.heap, frontier.size, _key(search, index))
    frontier.size += 1


@lean_kernel
def aim(search: Search, target: complex) -> None:
    """Order the heap for another target."""
    frontier = search.frontier[0]
    frontier.target = target
    frontier.budget -= frontier.size // 8
    for slot in range(frontier.size):
        push(search.heap, slot, _key(search, index_in(search.heap[slot])))


@lean_kernel
def advance(obstacles: Obstacles, search: Search, target: complex, within: float) -> int:
    """The next node to be closed that is `within` the target's cell or faces it, or else SEARCHING or EXHAUSTED."""
    grid, frontier, columns = search.grid, search.frontier[0], search.grid.layout.columns
    while frontier.size and frontier.budget > 0:
        index = index_in(pop(search.heap, frontier.size))
        frontier.size -= 1
        frontier.budget -= 1
        if grid.flags[index] & CLOSED:
            continue
        grid.flags[index] |= CLOSED
        if not grid.flags[index] & LINKED:
            frontier.budget -= link_node(obstacles, grid, index)
        row = index // columns
        column = index - row * columns
        _expand(search, index, complex(column, row))
        offset = complex(column - round(target.real), row - round(target.imag))
        if dot(offset, offset) <= within**2 or faces_outside(grid.layout, column, row, target):
            return index
    return SEARCHING if frontier.size else EXHAUSTED


@lean_kernel
def _expand(search: Search, index: int, cell: complex) -> None:
    grid, frontier = search.grid, search.frontier[0]
    is_turning = dot(cell - frontier.source, cell - frontier.source) < frontier.turn_reach**2
    for step in range(len(STEPS)):
        dx, dy = STEPS[step]
        other = index + dy * grid.layout.columns + dx
        if not grid.links[index] >> step & 1 or grid.flags[other] & CLOSED:
            continue
        rate, stride = float(grid.nodes[other].rate), DIAGONAL if dx and dy else 1.0
        if is_turning:
            turn = (1 - dot(complex(dx, dy), frontier.direction) / stride) / 2
            rate += frontier.turn_cost / frontier.turn_reach * turn
        cost = grid.nodes[index].cost + rate * stride
        if not grid.flags[other] & REACHED or cost < grid.nodes[other].cost - 1e-3:
            reach(search, other, cost, index)


@lean_kernel
def _key(search: Search, index: int) -> int:
    row = index // search.grid.layout.columns
    column = index - row * search.grid.layout.columns
    dx = abs(column - search.frontier[0].target.real)
    dy = abs(row - search.frontier[0].target.imag)
    octile = max(dx, dy) + (DIAGONAL - 1) * min(dx, dy)
    return key_of(search.grid.nodes[index].cost + GREED * octile, index)


@lean_kernel
def key_of(cells: float, index: int) -> int:
    """A heap's entry, which comes out the sooner the fewer the cells."""
    return int(min(cells * PRIORITY_STEPS, 2.0 ** (62 - INDEX_BITS))) << INDEX_BITS | index


@lean_kernel
def index_in(key: int) -> int:
    return key & ((1 << INDEX_BITS) - 1)


@lean_kernel
def push(heap: np.ndarray, size: int, key: int) -> None:
    while size and heap[(size - 1) >> 1] > key:
        heap[size] = heap[(size - 1) >> 1]
        size = (size - 1) >> 1
    heap[size] = key


@lean_kernel
def pop(heap: np.ndarray, size: int) -> int:
    """The hole sinks to the bottom, which takes no branch that could be mispredicted, and the last key fills it."""
    least, hole = heap[0], 0
    while 2 * hole + 2 < size:
        child = 2 * hole + 1 + (heap[2 * hole + 2] < heap[2 * hole + 1])
        heap[hole] = heap[child]
        hole = child
    push(heap, hole, heap[size - 1])
    return least
