"""What the traffic rules keep of each bot. Bots that share one array of these can read each other's claims."""

from typing import Any, NamedTuple

import numpy as np

from navgym.level.barriers import Barriers
from navgym.planning.progress import PROGRESS

NO_PEER = -1
NOWHERE = complex(np.nan, np.nan)

USUAL_RADIUS = 0.3  # metres; the rules' lengths and times are those that suit this body at 1 m/s
LEAST_TEMPO = 0.4
TIE = 1e-3  # seconds; the range of the lots that only break ties
ARRIVAL_TIME = 0.2  # seconds

BOT = np.dtype(
    [
        # The body.
        ("radius", "f8"),
        ("size", "f8"),  # the rules' unit of length: 1 m for the usual body
        ("tempo", "f8"),  # and their unit of time: 1 s for it
        ("sluggishness", "f8"),  # seconds to turn about and get up to speed
        ("max_speed", "f8"),
        ("max_acceleration", "f8"),
        ("arrival_time", "f8"),
        ("tolerance", "f8"),
        ("scale", "f8"),  # the user's units in a metre, which may differ from a peer's
        ("lot", "f8"),  # seconds added to its tickets: a little to break ties, and more for a low priority
        # Given before each step.
        ("goal", "c16"),  # NOWHERE for none
        ("waypoint", "c16"),
        ("remaining", "f8"),
        ("now", "f8"),
        # Headway.
        ("then", "f8"),  # the time, place, goal and waypoint of the last step
        ("last_position", "c16"),
        ("last_goal", "c16"),
        ("last_waypoint", "c16"),
        ("gained", "f8"),  # metres towards its waypoints, in all
        ("progress", PROGRESS),  # by that
        ("stay", PROGRESS),  # and by leaving a place, while it moves
        # Giving way.
        ("ticket", "f8"),  # when it was first held up; the earliest goes first, and infinity is no ticket
        ("owed", "f8"),  # metres that it must gain before it gives the ticket up
        ("claim", "f8"),  # the ticket with which it asks for room: its own, or that of the bot that it makes way for
        ("claim_goal", "c16"),  # the goal of the bot whose ticket that is, in the user's units
        ("is_escort", "?"),  # whether it has its ticket from a bot that it follows
        ("hops", "i8"),  # how many bots have passed that claim on
        ("lane", "c16"),  # from the bot to the end of the room that it asks for
        ("has_passed", "?"),  # whether it has been in a narrow place with this ticket
        ("turn_used", "f8"),  # seconds for which it has been first without getting anywhere
        ("yields_until", "f8"),
        ("insists_until", "f8"),  # while it works its way out of a dead end
        ("cornered", "f8"),  # seconds for which it has had no room to give
        ("to_clear", "f8"),  # metres that it has yet to go to be out of a dead end
        # Arrival.
        ("home", "c16"),  # where a bot without a goal returns to
        ("rested_for", "c16"),  # the goal at which it came to rest
        ("joining", "f8"),  # seconds spent looking for a place beside its goal
        ("tempted", "f8"),  # seconds for which a better place has been free
        ("side", "f8"),  # 1 or -1 while it goes round a group, else 0
        # The result.
        ("way", "c16"),  # the last direction that the rules chose
        ("velocity", "c16"),
        ("status", "i8"),
        ("steered", "?"),  # whether `velocity` replaces the controller's
        ("takes_over", "?"),  # whether the rules drive in place of a controller that has stalled
    ],
    align=True,
)
# `offset` leads from the bot to the other body, and `contact` is the distance at which the two touch.
NEAR = np.dtype([("offset", "c16"), ("velocity", "c16"), ("contact", "f8"), ("peer", "i8")])


class Scene(NamedTuple):
    """W worlds of B bodies."""

    position: np.ndarray  # (W, B, 2)
    velocity: np.ndarray  # (W, B, 2)
    radius: np.ndarray  # (W, B)
    visible: np.ndarray  # (W, B) bool
    deciding: np.ndarray  # (W, n) bool, for the first n bodies
    peers: np.ndarray  # (W, B) each body's row in `bots`, or NO_PEER
    level: np.ndarray  # (W,)


class Vicinity(NamedTuple):
    """What one bot has around it."""

    position: complex
    near: np.ndarray  # NEAR, nearest first
    bots: np.ndarray
    walls: Barriers
    level: int


def new_bots(
    radius: np.ndarray,
    max_speed: np.ndarray,
    dt: np.ndarray | float,
    tolerance: np.ndarray | float,
    lots: np.ndarray | float,
    max_acceleration: np.ndarray | float = np.inf,
    max_turn_rate: np.ndarray | float = np.inf,
) -> np.ndarray:
    """Bots with no past, in the shape of `radius`. The turn rate is infinite for those that need not turn."""
    bots = np.zeros(np.shape(radius), BOT)
    bots["radius"], bots["max_speed"], bots["max_acceleration"] = radius, max_speed, max_acceleration
    bots["size"] = np.where(radius > 0, radius / USUAL_RADIUS, 1.0)
    bots["tempo"] = np.maximum(bots["size"] / np.maximum(max_speed, 1e-9), np.maximum(LEAST_TEMPO, 2 * dt))
    bots["sluggishness"] = np.pi / max_turn_rate + max_speed / max_acceleration
    bots["arrival_time"] = np.maximum(ARRIVAL_TIME, np.minimum(2 * dt, dt + ARRIVAL_TIME))
    bots["tolerance"], bots["scale"], bots["lot"] = tolerance, 1.0, lots
    forget(bots, ...)
    return bots


def forget(bots: np.ndarray, rows: Any) -> None:
    """Wipe the past of these bots."""
    for name in ("goal", "last_position", "last_goal", "home", "rested_for"):
        bots[name][rows] = NOWHERE
    for name, value in (("ticket", np.inf), ("claim", np.inf), ("yields_until", -np.inf), ("insists_until", -np.inf)):
        bots[name][rows] = value
    for name in ("gained", "turn_used", "cornered", "joining", "tempted", "side", "way", "status", "takes_over"):
        bots[name][rows] = 0
    bots["progress"][rows] = bots["stay"][rows] = np.zeros((), PROGRESS)
