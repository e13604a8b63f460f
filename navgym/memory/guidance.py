"""Giving each bot its waypoint, and deciding when to plan again. Lengths are in the bot's radii."""

import cmath
from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.geometry import length, unit
from navgym.memory.plan import plan
from navgym.memory.state import MAX_ROUTE, MAX_STALLS, Store, locate
from navgym.planning.follower import LOOKAHEAD, choose_target, keep_up
from navgym.planning.points import CELL, COMFORT, Points
from navgym.planning.progress import ProgressChecker, restart_at, watch_place

WORSE = 3.0  # the added cost that calls for a new plan
FORGOTTEN, FORGOTTEN_WAIT = 3, 1.0  # points and seconds after which a better way may have opened
URGENT_SHARE = 0.1  # of the wait between plans, when the route is closed just ahead
PROGRESS_DISTANCE = 2.0  # from the place where it may have stalled
SHUT_IN = 3.0  # times its patience
STALL_LIFETIME = 60.0  # seconds
STALL_REACH = 6.0  # along the route, within which its tightest place gets the blame


class Trips(NamedTuple):
    """One entry per bot, in metres, radians and seconds. The last two are filled in."""

    position: np.ndarray  # complex
    heading: np.ndarray
    goal: np.ndarray  # complex
    elapsed: np.ndarray  # since the last call
    wanted: np.ndarray  # bool
    waypoint: np.ndarray  # complex
    remaining: np.ndarray


@kernel
def follow_routes(first: int, end: int, store: Store, trips: Trips) -> None:
    for row in range(first, end):
        if not trips.wanted[row]:
            continue
        bot, place = store.bot[row], locate(store, row, trips.position[row])
        goal = (trips.goal[row] - bot.origin) / bot.radius
        if bot.direction == 0:
            bot.direction = cmath.rect(1.0, trips.heading[row])
            restart_at(bot.progress, place)
        bot.plan_age += trips.elapsed[row]
        is_lost = False
        if bot.path_points:
            is_lost = not keep_up(_near_points(store, row), bot, store.route[row], place, 1.0)
            _avoid_stalls(store, row, place, goal, trips.elapsed[row])
            _forget_if_shut_in(store, row, place, goal, trips.elapsed[row])
        if _is_due(bot, place, goal, is_lost):
            plan(store, row, place, goal)
        choose_target(_near_points(store, row), bot, store.route[row], place, 1.0)
        point = store.route[row, bot.target]
        if bot.target == bot.path_points - 1 and not bot.is_partial:
            trips.waypoint[row], trips.remaining[row] = trips.goal[row], length(goal - place) * bot.radius
        else:
            trips.waypoint[row] = bot.origin + point.place * bot.radius
            trips.remaining[row] = (length(point.place - place) + point.left) * bot.radius
        bot.direction = unit(trips.waypoint[row] - trips.position[row])


@kernel
def _near_points(store: Store, row: int) -> Points:
    return Points(store.x[row, : store.bot[row].near], store.y[row, : store.bot[row].near])


@lean_kernel
def _avoid_stalls(store: Store, row: int, place: complex, goal: complex, elapsed: float) -> None:
    """A gap that the bot fails to pass costs more for a while, since it may not fit its shape or its steering."""
    bot, route = store.bot[row], store.route[row]
    for stall in store.stalls[row]:
        stall.lifetime = max(stall.lifetime - elapsed, 0.0)
    if length(goal - place) < STALL_REACH:
        restart_at(bot.progress, place)
    if not watch_place(ProgressChecker(PROGRESS_DISTANCE, bot.patience), bot.progress, place, elapsed):
        return
    tightest = min(bot.passed + int(PROGRESS_DISTANCE / CELL), bot.path_points - 1)
    for index in range(tightest, min(bot.passed + int(STALL_REACH / CELL), bot.path_points)):
        if route[index].clearance < route[tightest].clearance:
            tightest = index
    restart_at(bot.progress, place)
    if route[tightest].clearance < COMFORT:  # in the open, the bot is waiting or being held
        stall = store.stalls[row, bot.stalls % MAX_STALLS]
        stall.place, stall.lifetime = route[tightest].place, STALL_LIFETIME
        bot.stalls, bot.added_cost = bot.stalls + 1, np.inf


@lean_kernel
def _forget_if_shut_in(store: Store, row: int, place: complex, goal: complex, elapsed: float) -> None:
    """Every way seems closed, but a door may have opened out of sight. So the bot explores anew."""
    bot = store.bot[row]
    if bot.first_crossing < min(bot.passed + LOOKAHEAD / CELL, MAX_ROUTE) and length(goal - place) > STALL_REACH:
        bot.shut_in_for += elapsed
    if bot.shut_in_for > SHUT_IN * bot.patience:
        bot.points, bot.near, bot.path_points, bot.shut_in_for = 0, 0, 0, 0.0


@lean_kernel
def _is_due(bot: np.record, place: complex, goal: complex, is_lost: bool) -> bool:
    moved = length(goal - bot.goal)
    if not bot.path_points or moved > max(COMFORT, length(goal - place) / 4):
        return True
    is_closed = bot.first_blocked < min(bot.passed + LOOKAHEAD / CELL, MAX_ROUTE)
    if bot.plan_age < bot.plan_wait * (URGENT_SHARE if is_lost or is_closed else 1.0):
        return False
    may_be_better = bot.forgotten >= FORGOTTEN and bot.plan_age >= FORGOTTEN_WAIT
    runs_out = bot.is_partial and bot.passed > bot.path_points // 2
    return is_lost or is_closed or bot.added_cost > WORSE or may_be_better or runs_out or moved > 1
