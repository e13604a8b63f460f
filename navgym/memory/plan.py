"""Planning one bot's route on what it remembers. Lengths are in its radii."""

import math

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.geometry import scaled
from navgym.memory.state import MAX_ROUTE, REACH, Store
from navgym.planning.follower import begin_path
from navgym.planning.grid import Layout, blank_grid, cell_at, in_cells
from navgym.planning.path import measure, straighten, trace
from navgym.planning.points import CELL, STAMP, Costmap, Points, costmap_of, place_node
from navgym.planning.search import advance, new_search, reach

BORDER = STAMP  # cells around all that is known, so that there is a way round it
ARRIVAL = 3.0  # cells from the goal; a goal beside a wall is then no reason to search the whole grid
LEAST_TURNING = 3.0  # the distance over which a turn is paid for
CROSSING = 0.8  # the clearance below which a route leads through an obstacle
WORK_A_SECOND, CELLS_A_SECOND = 7000, 100_000  # of the bot's time, on average
NO_LIMIT = 1 << 60


@kernel
def plan(store: Store, row: int, start: complex, goal: complex) -> None:
    bot = store.bot[row]
    points = Points(store.x[row, : bot.points], store.y[row, : bot.points])
    away = max(abs((goal - start).real), abs((goal - start).imag))
    end = goal if away <= REACH else start + scaled(goal - start, REACH / away)
    costmap = costmap_of(_layout(points, start, end), points, _avoided(store.stalls[row]))
    found, work = _search(costmap, bot, start, end)

    route = store.route[row, : min(len(found), MAX_ROUTE)]
    for index in range(len(route)):
        route[index] = found[len(found) - 1 - index]
    route[0].place = start
    straighten(costmap, route, 1.0)
    measure(route, goal)
    begin_path(bot, len(route))

    bot.goal = goal
    bot.is_partial = away > REACH or len(route) == MAX_ROUTE
    bot.first_blocked = MAX_ROUTE
    bot.first_crossing = _first_crossing(route)
    if bot.first_crossing == MAX_ROUTE:
        bot.shut_in_for = 0.0
    bot.plan_wait = max(work / WORK_A_SECOND, len(costmap.squared) / CELLS_A_SECOND)
    bot.plan_age = bot.added_cost = 0.0
    bot.forgotten = 0


@kernel
def _search(costmap: Costmap, bot: np.record, start: complex, end: complex) -> tuple[np.ndarray, int]:
    """The path from the end back to the start, and the work that it took."""
    layout = costmap.layout
    search = new_search(blank_grid(layout))
    column, row = cell_at(layout, start)
    frontier = search.frontier[0]
    frontier.budget = NO_LIMIT
    frontier.target = in_cells(layout, end)
    frontier.source = complex(column, row)
    frontier.direction = bot.direction
    frontier.turn_cost = bot.turn_cost / CELL
    frontier.turn_reach = max(LEAST_TURNING, bot.turn_cost / 2) / CELL
    source = row * layout.columns + column
    place_node(costmap, search.grid, column, row)
    reach(search, source, 0.0, -1)
    last = advance(costmap, search, frontier.target, ARRIVAL)
    return trace(search.grid, last if last >= 0 else source, 0), NO_LIMIT - frontier.budget


@lean_kernel
def _layout(points: Points, start: complex, end: complex) -> Layout:
    left, columns = _span(points.x, start.real, end.real)
    bottom, rows = _span(points.y, start.imag, end.imag)
    return Layout(complex(left, bottom), CELL, columns, rows, 1.0)


@lean_kernel
def _span(values: np.ndarray, start: float, end: float) -> tuple[float, int]:
    """Along one axis, where the first cell begins and the number of cells."""
    low, high = min(start, end), max(start, end)
    for value in values:
        low = min(low, value)
        high = max(high, value)
    first = math.floor(max(low, start - REACH) / CELL) - BORDER
    return (first - 0.5) * CELL, math.ceil(min(high, start + REACH) / CELL) + BORDER - first + 1


@kernel
def _avoided(stalls: np.ndarray) -> np.ndarray:
    places, count = np.empty(len(stalls), np.complex128), 0
    for stall in stalls:
        if stall.lifetime > 0:
            places[count] = stall.place
            count += 1
    return places[:count]


@lean_kernel
def _first_crossing(route: np.ndarray) -> int:
    for index in range(1, len(route)):
        if route[index].clearance < CROSSING:
            return index
    return MAX_ROUTE
