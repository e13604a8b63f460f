"""Searching among walls from the goal, so that bots which share one share the work.

When all that can reach the goal has been searched in vain, the search starts again from the next nearest node, and so
finds the nearest place that the bot can get to. The bot and its goal may lie outside the grid, where all is free.
"""

from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.geometry import length, scaled, unit
from navgym.planning.grid import (
    CLOSED,
    FLOODED,
    STEPS,
    Layout,
    blank_grid,
    centre_of,
    faces_outside,
    in_cells,
    index_at,
    neighbour,
)
from navgym.planning.path import measure, straighten, trace
from navgym.planning.search import (
    EXHAUSTED,
    SEARCHING,
    Search,
    advance,
    aim,
    clear,
    index_in,
    key_of,
    new_search,
    pop,
    push,
    reach,
)
from navgym.planning.segments import Walls, is_clear, place_node, room_at

BESIDE = 1.5  # cells from the bot within which its path may begin
NEAR_GOAL = 4  # cells
HIDDEN = (
    2  # cells further away that a node counts if it does not see the goal, or a click by a wall could lead round it
)
CELLS_CLEARED = 2000  # for one unit of work

FLOOD = np.dtype([("goal", "c16"), ("size", "i8")])


class GoalSearch(NamedTuple):
    walls: Walls
    search: Search
    outwards: np.ndarray  # a heap of cells by their distance from the goal: twice the index, plus 1 once it is placed
    flood: np.ndarray  # one FLOOD; a goal of NaN is none


def new_goal_search(walls: Walls) -> GoalSearch:
    search = new_search(blank_grid(walls.layout))
    return GoalSearch(walls, search, np.empty(len(search.heap), np.int64), np.array([(np.nan, 0)], FLOOD))


@lean_kernel
def resume(state: GoalSearch, start: complex, goal: complex) -> int:
    """Search until the budget is spent. Returns the node where a path from `start` begins, SEARCHING or EXHAUSTED."""
    search, layout, frontier = state.search, state.walls.layout, state.search.frontier[0]
    if goal != state.flood[0].goal:
        _begin(state, goal)
    for step in range(len(STEPS)):
        index = neighbour(layout, index_at(layout, start), step)
        if index >= 0 and _serves(state, index, start):
            return index
    target = in_cells(layout, start)
    if length(target - frontier.target) > NEAR_GOAL:
        aim(search, target)
    while frontier.budget > 0:
        index = advance(state.walls, search, target, BESIDE)
        if index >= 0 and _serves(state, index, start):
            return index
        if index == EXHAUSTED and not _flood(state):
            return EXHAUSTED
    return SEARCHING


@lean_kernel
def _begin(state: GoalSearch, goal: complex) -> None:
    search, layout = state.search, state.walls.layout
    clear(search)
    search.frontier[0].budget -= len(search.grid.flags) // CELLS_CLEARED
    state.flood[0].goal = goal
    state.flood[0].size = 0
    nearest = index_at(layout, goal)
    _flood_to(state, nearest)
    outside, least = in_cells(layout, goal), _cells_from(layout, nearest, goal)
    for row in range(layout.rows if least > 0.5 else 0):
        for column in range(0, layout.columns, 1 if row in (0, layout.rows - 1) else layout.columns - 1):
            if faces_outside(layout, column, row, outside):
                index = row * layout.columns + column
                place_node(state.walls, search.grid, index)
                reach(search, index, _cells_from(layout, index, goal) - least, -1)


@lean_kernel
def _cells_from(layout: Layout, index: int, goal: complex) -> float:
    return length(centre_of(layout, float(index % layout.columns), float(index // layout.columns)) - goal) / layout.cell


@lean_kernel
def _flood(state: GoalSearch) -> bool:
    """Take one step outwards from the goal, towards the next source. False if none is left."""
    search, layout, flood = state.search, state.walls.layout, state.flood[0]
    if not flood.size:
        return False
    index, is_placed = divmod(index_in(pop(state.outwards, flood.size)), 2)
    flood.size -= 1
    search.frontier[0].budget -= 1 + place_node(state.walls, search.grid, index)
    node = search.grid.nodes[index]
    is_source = node.room >= layout.clearance and not search.grid.flags[index] & CLOSED
    if is_placed:
        if is_source:
            reach(search, index, 0.0, -1)
        return True
    if is_source:
        cells = length(node.point - flood.goal) / layout.cell
        is_seen = cells < NEAR_GOAL and is_clear(state.walls, node.point, flood.goal, 0.0)
        _put(state, cells + (HIDDEN if is_seen else 2 * HIDDEN), 2 * index + 1)
    for step in range(4):
        _flood_to(state, neighbour(layout, index, step))
    return True


@lean_kernel
def _flood_to(state: GoalSearch, index: int) -> None:
    flags = state.search.grid.flags
    if index >= 0 and not flags[index] & FLOODED:
        flags[index] |= FLOODED
        _put(state, _cells_from(state.walls.layout, index, state.flood[0].goal), 2 * index)


@lean_kernel
def _put(state: GoalSearch, cells: float, entry: int) -> None:
    push(state.outwards, state.flood[0].size, key_of(cells, entry))
    state.flood[0].size += 1


@lean_kernel
def _serves(state: GoalSearch, index: int, start: complex) -> bool:
    grid = state.search.grid
    if not grid.flags[index] & CLOSED:
        return False
    clearance = 0.9 * min(room_at(state.walls, start), grid.layout.clearance)
    return clearance <= 0 or is_clear(state.walls, start, grid.nodes[index].point, clearance)


@kernel
def path_from(state: GoalSearch, start: complex, first: int) -> np.ndarray:
    """PATH_POINTs from the start, by way of the node `first`, to the goal or to the place that stands for it."""
    walls = state.walls
    path = trace(state.search.grid, first, 1)
    path[0].place = start
    path[0].clearance = path[1].clearance
    path[-1].place = _end(walls, path[-2].place, state.flood[0].goal)
    path[-1].clearance = path[-2].clearance
    straighten(walls, path, walls.layout.clearance)
    measure(path, path[-1].place)
    return path


@lean_kernel
def _end(walls: Walls, source: complex, goal: complex) -> complex:
    """The goal or, if that is out of reach, a point a little beyond the search's source towards it."""
    layout = walls.layout
    row, column = divmod(index_at(layout, source), layout.columns)
    is_near = length(goal - source) <= NEAR_GOAL * layout.cell
    if (is_near or faces_outside(layout, column, row, in_cells(layout, goal))) and is_clear(walls, source, goal, 0.0):
        return goal
    end, step = source, scaled(unit(goal - source), layout.clearance)
    for _ in range(6):
        if is_clear(walls, source, end + step, 0.0):
            end += step
        step = scaled(step, 0.5)
    return end
