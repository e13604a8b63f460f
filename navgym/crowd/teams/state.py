"""What is kept of each bot. A party is the bots that share one row of these records, and so can plan together."""

from typing import Any, NamedTuple

import numpy as np

from navgym.body.state import Bodies
from navgym.level.barriers import Barriers
from navgym.planning.progress import PROGRESS

NO_PEER = -1
NOWHERE = complex(np.nan, np.nan)

USUAL_RADIUS = 0.3  # metres; lengths and times here are those that suit this body at 1 m/s
LEAST_TEMPO = 0.4
ARRIVAL_TIME = 0.2  # seconds
MOST_CONTACTS = 10

# dot(normal, own velocity - the other's) <= limit. Without another bot, it is a wall or a body that cannot be pushed.
CONTACT = np.dtype([("normal", "c16"), ("limit", "f8"), ("other", "i8"), ("share", "f8"), ("push", "f8")])

BOT = np.dtype(
    [
        # The body, and its place in its team.
        ("radius", "f8"),
        ("size", "f8"),  # its unit of length: 1 m for the usual body
        ("tempo", "f8"),  # and its unit of time: 1 s for that body
        ("sluggishness", "f8"),  # seconds to turn about and get up to speed
        ("max_speed", "f8"),
        ("max_acceleration", "f8"),
        ("arrival_time", "f8"),
        ("tolerance", "f8"),
        ("scale", "f8"),  # the party's units in a metre of this bot's
        ("priority", "f8"),
        ("team", "i8"),
        ("holds", "?"),
        ("turns", "?"),  # it has wheels, and must turn before it can follow the joint step
        # This decision.
        ("decides", "?"),
        ("has_goal", "?"),
        ("goal_moves", "?"),
        ("was_sent", "?"),  # its last command was to move
        ("is_stunned", "?"),  # it was told to move, and has not moved since
        ("is_wary", "?"),  # a body that has no shield moves not far off
        ("has_company", "?"),  # another bot is near
        ("now", "f8"),
        ("elapsed", "f8"),  # seconds since the call before
        ("decided_at", "f8"),  # earlier than `now` while it sleeps
        ("world", "i8"),
        ("body", "i8"),
        ("first_near", "i8"),
        ("end_near", "i8"),
        ("position", "c16"),  # NOWHERE before the first
        ("goal", "c16"),  # or, without one, the place that it returns to
        ("waypoint", "c16"),
        ("way", "c16"),  # the direction of that
        ("remaining", "f8"),
        # Headway.
        ("gained", "f8"),  # metres towards its goals, in all
        ("progress", PROGRESS),  # by that
        ("stay", PROGRESS),  # and by leaving a place
        ("pace", "f8"),  # the share of its top speed at which it has gained of late
        ("straight_until", "f8"),  # what it must have gained before its controller takes over again
        # Right of way.
        ("ticket", "f8"),  # when its trip began, or its last turn ended
        ("effort", "f8"),  # doublings of its stream's weight
        ("turn_used", "f8"),  # seconds for which it has led without getting anywhere
        # Arrival.
        ("rests", "?"),
        ("rested_for", "c16"),  # the goal at which it last rested on this trip
        ("steers", "?"),  # whether `steering` replaces the controller's velocity
        ("steering", "c16"),
        ("held_at", "f8"),  # when it was last kept from its goal
        ("queued_at", "f8"),  # when it was last not the next to take a place at its goal
        ("way_out", "c16"),  # of a dead end, while it leaves that for a teammate; else 0
        ("out_in", "f8"),  # the metres that it has yet to go for that
        ("status", "i8"),
        # The joint step, in the party's units.
        ("wish", "c16"),
        ("solved", "c16"),
        ("excess", "c16"),  # what its top speed takes from that
        ("is_in_passage", "?"),  # as of its last decision among teammates
        ("lightness", "f8"),  # one over its weight
        ("is_pushed", "?"),  # or held back, by a teammate
        ("contact_count", "i8"),
        ("contacts", CONTACT, MOST_CONTACTS),
    ],
    align=True,
)
SETTINGS = tuple(BOT.fields or ())[: tuple(BOT.fields or ()).index("decides")]
NEAR = np.dtype(
    [
        ("body", "i8"),
        ("mate", "i8"),  # its record if it is a teammate, or else NO_PEER
        ("offset", "c16"),
        ("velocity", "c16"),
        ("contact", "f8"),  # the distance at which the two touch
        ("gap", "f8"),
        ("has_shield", "?"),
    ],
    align=True,
)
NOBODY = np.empty(0, NEAR)


class Scene(NamedTuple):
    """W worlds of B bodies. There is one party for each world, or one for them all."""

    bodies: Bodies
    walls: Barriers
    parties: np.ndarray  # (P, n) BOT
    near: np.ndarray  # NEAR: the bodies round each deciding bot, nearest first
    drive: int  # its code
    extra_steps: int  # for which a command may stay in force after its own step
    may_halt: bool = False  # whether a bot may be stopped dead and left in the way, as when its episode ends


def new_bots(
    radius: np.ndarray,
    max_speed: np.ndarray,
    dt: np.ndarray | float,
    tolerance: np.ndarray | float,
    max_acceleration: np.ndarray | float = np.inf,
    max_turn_rate: np.ndarray | float = np.inf,
) -> np.ndarray:
    """Bots with no past, in the shape of `radius`. The turn rate is infinite for those that need not turn."""
    bots = np.zeros(np.shape(radius), BOT)
    bots["radius"] = radius
    bots["max_speed"] = max_speed
    bots["max_acceleration"] = max_acceleration
    bots["tolerance"] = tolerance
    bots["size"] = np.where(radius > 0, radius / USUAL_RADIUS, 1.0)
    bots["tempo"] = np.maximum(bots["size"] / np.maximum(max_speed, 1e-9), np.maximum(LEAST_TEMPO, 2 * dt))
    bots["sluggishness"] = np.pi / max_turn_rate + max_speed / max_acceleration
    bots["arrival_time"] = np.maximum(ARRIVAL_TIME, np.minimum(2 * dt, dt + ARRIVAL_TIME))
    bots["turns"] = np.isfinite(max_turn_rate)
    bots["scale"] = bots["priority"] = 1.0
    forget(bots, ...)
    return bots


def forget(bots: np.ndarray, rows: Any) -> None:
    """These bots' next decisions begin new trips."""
    bots["position"][rows] = bots["goal"][rows] = NOWHERE
    for name in ("status", "rests", "is_pushed", "is_stunned", "contact_count", "wish"):
        bots[name][rows] = 0
