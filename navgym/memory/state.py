"""What each bot remembers. Lengths are in the bot's radii, from an origin that follows it, so float32 is enough."""

from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel
from navgym.planning.follower import FOLLOWER
from navgym.planning.path import PATH_POINT
from navgym.planning.progress import PROGRESS

MAX_POINTS = 16384
MAX_ROUTE = 1024  # points, about half a radius apart
MAX_STALLS, MAX_PEOPLE = 16, 8
REACH = 200.0  # what is further from the bot along either axis is forgotten
ORIGIN_REACH = 1000.0

BOT = np.dtype(
    [
        ("radius", "f8"),  # metres
        ("origin", "c16"),  # metres
        ("turn_cost", "f8"),  # the detour that is as bad as turning round
        ("patience", "f8"),  # seconds without headway after which it has stalled
        ("points", "i8"),
        ("near", "i8"),  # the first points, which are all that can hide a waypoint
        *FOLLOWER,
        ("is_partial", "?"),  # the route ends short of the goal
        ("goal", "c16"),  # as planned for
        ("direction", "c16"),  # to the last waypoint; 0 before the first
        ("plan_age", "f8"),  # seconds
        ("plan_wait", "f8"),  # the age before which planning again would cost too much time
        ("added_cost", "f8"),  # by which points seen since the plan have made it worse
        ("first_blocked", "i8"),  # the route's first point that they have closed
        ("first_crossing", "i8"),  # and the first at which it was planned through an obstacle
        ("shut_in_for", "f8"),  # seconds spent near such a point, since the last plan that had none
        ("forgotten", "i8"),  # points, since the plan
        ("progress", PROGRESS),
        ("stalls", "i8"),  # ever counted
    ],
    align=True,
)
# A place that the bot failed to pass, and the seconds for which it is still avoided.
STALL = np.dtype([("place", "c8"), ("lifetime", "f4")])


class Store(NamedTuple):
    """One row per bot."""

    bot: np.ndarray
    x: np.ndarray  # of the points on obstacles, of which a cell of the grid holds at most one
    y: np.ndarray
    route: np.ndarray
    stalls: np.ndarray  # and after them the places of people who stand


def blank_store(count: int) -> Store:
    x, y = np.zeros((2, count, MAX_POINTS), np.float32)
    stalls = np.zeros((count, MAX_STALLS + MAX_PEOPLE), STALL)
    return Store(np.zeros(count, BOT), x, y, np.zeros((count, MAX_ROUTE), PATH_POINT), stalls)


@lean_kernel
def locate(store: Store, row: int, position: complex) -> complex:
    """A bot's position in its own units. The origin moves to it, with all that is remembered, once it is far off."""
    bot = store.bot[row]
    place = (position - bot.origin) / bot.radius
    if max(abs(place.real), abs(place.imag)) < ORIGIN_REACH:
        return place
    for point in range(bot.points):
        store.x[row, point] -= place.real
        store.y[row, point] -= place.imag
    for stall in store.stalls[row]:
        stall.place -= place
    bot.origin = position
    bot.progress.anchor -= place
    bot.path_points = 0
    return 0j
