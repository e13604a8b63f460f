"""Who makes room for whom, by priority inheritance (after Okumura et al. 2019, in continuous space).

A bot that is held up takes a ticket and claims a lane ahead of it. A bot in that lane with a later ticket, or none,
steps out of it, or backs along it where there is no room to the side. It passes the claim on to those behind it.
Lengths are in the bot's `size`, and times in its `tempo`.
"""

from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel
from navgym.crowd.traffic.arrival import is_nearer, shares_goal
from navgym.crowd.traffic.state import NO_PEER, NOWHERE, TIE, Vicinity
from navgym.crowd.traffic.steps import HEADINGS, TURN, best_move, first_body, free_of_walls, go, sees, stand, wait
from navgym.geometry import cross, dot, length, scaled, unit
from navgym.status import ARRIVED, BLOCKED, MOVING, WAITING

LANE = 1.8
CLEARANCE, HOLD = 0.1, 0.25  # beside a lane: the room that a bot leaves, and further out the room in which it waits
HOLD_TIME = 0.3
HANG_BACK = 0.6  # how far short of another's lane a bot stops
CONVOY, CONVOY_TIME = 2.0, 8.0  # how far behind another a bot shares its ticket, and the most that it gains by it
FLOWING = 0.5  # without headway, up to which a bot is getting through
MOST_HOPS = 8
STOPS = (0.15, 0.35, 0.6, 0.9, 1.3, 1.8)  # the distances at which a bot looks for a place to wait
CROWDING_COST, IN_LANE_COST, TURNING_COST = 1.0, 3.5, 0.2
STRANGER_SPEED, STRANGER_TIME = 0.2, 1.2  # a body that tells nothing claims what it will cover in this time


class Claim(NamedTuple):
    by: int  # a place in `view.near`, or -1 for no claim
    ticket: float
    hops: int
    lane: complex
    goal: complex


@lean_kernel
def off_lane(offset: complex, lane: complex) -> float:
    """The distance to a lane from a point at `offset` from its start. Nothing behind the start is in the way."""
    ahead = dot(offset, unit(lane))
    if ahead <= 0:
        return np.inf
    return abs(cross(unit(lane), offset)) if ahead < length(lane) else length(offset - lane)


@lean_kernel
def strongest_claim(bot: np.record, view: Vicinity) -> Claim:
    """The earliest claim on the place where the bot is, if that comes before its own ticket."""
    best, is_yielding = Claim(-1, bot.ticket, -1, 0j, NOWHERE), bot.now <= bot.yields_until
    best_rank = (True, np.inf, 0)  # a lane that the bot is in comes before one that it waits beside
    for index in range(len(view.near)):
        other = view.near[index]
        if other.peer != NO_PEER:
            peer = view.bots[other.peer]
            if peer.claim == np.inf or peer.hops >= MOST_HOPS:
                continue
            claim = Claim(index, peer.claim, peer.hops + 1, scaled(peer.lane, peer.scale / bot.scale), peer.claim_goal)
            if length(peer.claim_goal - scaled(bot.goal, bot.scale)) < other.contact * bot.scale:
                # Among bots with one goal the nearer goes first, whatever their tickets.
                if bot.status == ARRIVED or not is_nearer(peer, bot):
                    continue
                claim = Claim(index, min(claim.ticket, bot.ticket - 1e-9), claim.hops, claim.lane, claim.goal)
        elif bot.ticket == np.inf and (bot.status == ARRIVED or bot.status == WAITING):
            if length(other.velocity) < STRANGER_SPEED * bot.max_speed:
                continue
            claim = Claim(index, -1e9, 1, scaled(other.velocity, STRANGER_TIME * bot.tempo + bot.sluggishness), NOWHERE)
        else:
            continue
        off = off_lane(-other.offset, claim.lane) - other.contact
        if claim.ticket >= bot.ticket or off >= (CLEARANCE + HOLD if is_yielding else CLEARANCE / 2) * bot.size:
            continue
        rank = (off >= CLEARANCE * bot.size, claim.ticket, claim.hops)
        if rank < best_rank and sees(view, other.offset):
            best, best_rank = claim, rank
    return best


@lean_kernel
def leads(bot: np.record, view: Vicinity, claim: Claim) -> bool:
    """Whether the bot clears the lane best by going on its own way."""
    way, ahead = unit(bot.waypoint - view.position), unit(-view.near[claim.by].offset)
    is_going = bot.status != ARRIVED and bot.status != BLOCKED and bot.remaining > LANE * bot.size / 2
    return is_going and dot(way, ahead) > 0.4 and dot(way, unit(claim.lane)) > 0


@lean_kernel
def make_way(bot: np.record, view: Vicinity, claim: Claim) -> bool:
    """Leave the lane and wait beside it. False if there is no room to give."""
    other = view.near[claim.by]
    bot.yields_until, bot.claim = bot.now + HOLD_TIME * bot.tempo, np.inf
    stand(bot, WAITING)
    if off_lane(-other.offset, claim.lane) >= other.contact + CLEARANCE * bot.size:
        wait(bot, view)
        return True
    place = place_to_wait(bot, view, claim)
    if place == 0:
        return False
    bot.claim, bot.hops, bot.lane, bot.claim_goal = claim.ticket, claim.hops, place, claim.goal
    move = best_move(bot, view, place, length(place))
    if move.gain > 0.02 * bot.size:
        go(bot, move.way, move.length)
    else:
        bot.way = unit(place)
    return True


@lean_kernel
def place_to_wait(bot: np.record, view: Vicinity, claim: Claim) -> complex:
    """The offset to the nearest place out of the lane, or else to the furthest along it."""
    other = view.near[claim.by]
    width = other.contact + (CLEARANCE + HOLD / 3) * bot.size
    lane = scaled(unit(claim.lane), length(claim.lane) + STOPS[-1] * bot.size)
    best, least, way = 0j, np.inf, unit(claim.lane)
    for _ in range(HEADINGS):
        way *= TURN
        walls = free_of_walls(bot, view, way, STOPS[-1] * bot.size)
        bodies, met = first_body(bot, view, way, walls)
        if met >= 0 and not _would_move(view, met, claim):
            walls = bodies
        for stop in STOPS:
            distance = min(stop * bot.size, walls)
            if distance < STOPS[0] * bot.size / 2:
                break
            place = scaled(way, distance)
            off, further = off_lane(place - other.offset, lane), length(place - other.offset) - length(other.offset)
            cost = CROWDING_COST * (distance > bodies) + TURNING_COST * (1 - dot(way, bot.way))
            if off >= width:
                cost += distance / bot.size
            elif further > STOPS[0] * bot.size / 2:
                cost += IN_LANE_COST - (further + off) / bot.size / 2
            else:
                cost = np.inf
            if cost < least:
                best, least = place, cost
    return best


@lean_kernel
def _would_move(view: Vicinity, index: int, claim: Claim) -> bool:
    """Whether that body would make way if the claim were passed on to it."""
    row = view.near[index].peer
    if row == NO_PEER or index == claim.by:
        return False
    peer = view.bots[row]
    if peer.cornered > 0:
        return False
    return peer.ticket > claim.ticket and (peer.claim > claim.ticket or peer.hops > claim.hops)


@lean_kernel
def must_hang_back(bot: np.record, view: Vicinity, way: complex) -> bool:
    """Whether going on would soon take the bot into the lane of an earlier ticket that is not going its way."""
    ahead = scaled(way, min(HANG_BACK * bot.size, bot.remaining))
    for other in view.near:
        if other.peer == NO_PEER:
            continue
        peer = view.bots[other.peer]
        if peer.hops or not peer.claim < bot.ticket or dot(way, unit(peer.lane)) > 0.3:
            continue
        if shares_goal(bot, peer) and not is_nearer(peer, bot):
            continue
        lane = scaled(peer.lane, peer.scale / bot.scale)
        if min(off_lane(ahead - other.offset, lane), off_lane(scaled(ahead, 0.5) - other.offset, lane)) < other.contact:
            return True
    return False


@lean_kernel
def join_convoy(bot: np.record, view: Vicinity, way: complex) -> None:
    """Share the ticket of a bot that is getting through just ahead, so that a door is not handed to and fro."""
    earliest = min(bot.ticket, bot.now) - CONVOY_TIME * bot.tempo
    for other in view.near:
        if bot.is_escort or other.peer == NO_PEER:
            continue
        peer, distance = view.bots[other.peer], length(other.offset)
        if peer.status != MOVING or peer.progress.stalled > FLOWING * peer.tempo or peer.is_escort or peer.hops:
            continue
        is_ahead = off_lane(other.offset, scaled(way, CONVOY * bot.size)) < 1.5 * other.contact
        if is_ahead and peer.ticket < bot.ticket and dot(way, unit(peer.lane)) > 0.7 and sees(view, other.offset):
            ticket = max(peer.ticket + TIE * (1 + distance / bot.size), earliest)
            bot.ticket, bot.owed, bot.is_escort = min(ticket, bot.ticket), max(bot.owed, distance), True


@lean_kernel
def inherit_ticket(bot: np.record, view: Vicinity) -> None:
    """Take the ticket of a bot that lets this one go first to their shared goal.

    Else a third, with a ticket between the two, would wait for the one and be waited for by the other.
    """
    for other in view.near:
        if other.peer != NO_PEER and length(other.offset) < LANE * bot.size:
            peer = view.bots[other.peer]
            if peer.ticket < bot.ticket and shares_goal(bot, peer) and is_nearer(bot, peer):
                bot.ticket = peer.ticket


@lean_kernel
def is_first(bot: np.record, view: Vicinity) -> bool:
    """Whether no bot close by has an earlier ticket."""
    for other in view.near:
        if (
            other.peer != NO_PEER
            and length(other.offset) < LANE * bot.size
            and view.bots[other.peer].ticket < bot.ticket
        ):
            return False
    return True


@lean_kernel
def is_among_tickets(bot: np.record, view: Vicinity) -> bool:
    is_among = False
    for other in view.near:
        is_among |= (
            other.peer != NO_PEER and length(other.offset) < LANE * bot.size and view.bots[other.peer].ticket < np.inf
        )
    return is_among


@lean_kernel
def has_peer_in(bot: np.record, view: Vicinity, lane: complex) -> bool:
    is_crowded = False
    for other in view.near:
        is_crowded |= other.peer != NO_PEER and off_lane(other.offset, lane) < other.contact + CLEARANCE * bot.size
    return is_crowded


@lean_kernel
def is_in_passage(bot: np.record, view: Vicinity, way: complex) -> bool:
    """Whether the walls leave no room for another to pass."""
    room = 3 * bot.radius
    return free_of_walls(bot, view, way * 1j, room) + free_of_walls(bot, view, way * -1j, room) < room
