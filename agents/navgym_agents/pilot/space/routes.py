"""Each bot's route among a space's walls, and when it needs a new one."""

import cmath
from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel
from navgym.geometry import length, shortened
from navgym.planning.follower import FOLLOWER, LOOKAHEAD, choose_target, keep_up
from navgym.planning.segments import Walls, is_clear, room_at

DRIFT = 0.15  # of the way left, by which a goal may move before its path is planned again
NEW_GOAL = 10.0  # cells by which it may move before the old path is dropped at once

ROUTE = np.dtype(
    [
        ("goal", "c16"),  # the one that it was planned for, or found to need no path; NaN before either
        ("end", "c16"),  # the goal, or the place that stands for it
        ("waypoint", "c16"),
        ("remaining", "f8"),
        *FOLLOWER,
        ("is_due", "?"),  # it needs a new path
        ("is_jammed", "?"),  # and wants one even if no wall is in its way
    ],
    align=True,
)


class PlannedRoutes(NamedTuple):
    records: np.ndarray  # (n,) ROUTE
    paths: np.ndarray  # (n, room) PATH_POINT


@lean_kernel
def follow_routes(
    walls: Walls, routes: PlannedRoutes, rows: np.ndarray, positions: np.ndarray, goals: np.ndarray
) -> bool:
    """Set the end, waypoint and remaining length of these rows. Whether any of them needs a new path."""
    any_due = False
    for row in rows:
        route, position, goal = routes.records[row], positions[row], goals[row]
        moved = length(goal - route.goal)
        has_moved = not moved <= max(2 * walls.layout.cell, DRIFT * route.remaining)
        if has_moved and not moved < NEW_GOAL * walls.layout.cell:
            route.path_points = 0
        if has_moved or not route.path_points:
            route.is_due = not cmath.isnan(goal) and (route.is_jammed or not is_straight(walls, position, goal))
            if not route.is_due:
                route.goal = goal
                route.path_points = 0
        if route.path_points:
            _follow(walls, route, routes.paths[row, : route.path_points], position, goal)
        else:
            route.end = route.waypoint = goal
            route.remaining = length(goal - position)
        any_due |= route.is_due
    return any_due


@lean_kernel
def is_straight(walls: Walls, position: complex, goal: complex) -> bool:
    """The last stretch needs only a line of sight, since the goal may be beside a wall."""
    clearance = 0.98 * min(room_at(walls, position), walls.layout.clearance)
    short = goal - shortened(goal - position, 2 * walls.layout.clearance)
    return is_clear(walls, position, short, clearance) and is_clear(walls, short, goal, 0.0)


@lean_kernel
def _follow(walls: Walls, route: np.record, path: np.ndarray, position: complex, goal: complex) -> None:
    radius, last = walls.layout.clearance, len(path) - 1
    route.end = path[last].place
    if goal != route.goal:
        if route.end == route.goal and is_straight(walls, path[last - 1].place, goal):
            route.end = goal
        elif length(route.end - position) < LOOKAHEAD * radius:
            route.is_due = True
    if length(route.end - position) < LOOKAHEAD * radius and is_straight(walls, position, route.end):
        route.target = last
    else:
        route.is_due |= not keep_up(walls, route, path, position, radius)
        choose_target(walls, route, path, position, radius)
    route.waypoint = route.end if route.target == last else path[route.target].place
    route.remaining = length(route.waypoint - position) + path[route.target].left
