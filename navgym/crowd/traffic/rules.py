"""One step of the traffic rules: each bot makes way, arrives, or goes on under its controller.

Lengths are in the bot's `size`, and times in its `tempo`.
"""

import cmath

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.crowd.neighbors import FOUND, build_grid, nearest
from navgym.crowd.traffic.arrival import STANDING, arrive, has_goal
from navgym.crowd.traffic.giving_way import (
    LANE,
    Claim,
    has_peer_in,
    inherit_ticket,
    is_among_tickets,
    is_first,
    is_in_passage,
    join_convoy,
    leads,
    make_way,
    must_hang_back,
    strongest_claim,
)
from navgym.crowd.traffic.state import NEAR, NO_PEER, NOWHERE, TIE, Scene, Vicinity
from navgym.crowd.traffic.steps import best_move, free_of_walls, go, sees, stand, wait
from navgym.geometry import length, scaled, unit, vector_at
from navgym.level.barriers import Barriers
from navgym.planning.progress import ProgressChecker, restart, restart_at, watch_place, watch_way
from navgym.status import ARRIVED, BLOCKED, MOVING, WAITING

NEIGHBORS, REACH = 14, 4.0
SILENCE = 2.0  # seconds after which a bot that is no longer steered counts as any other body
HEADWAY, SPOT = 0.2, 0.5
NEW_GOAL = 1.0  # a goal that jumps this far begins a new trip
PATIENCE = 0.5  # without headway, after which a bot takes a ticket
TAKE_OVER = 1.0  # and after which the rules drive it
TURN_TIME = 3.0  # and after which it lets the next ticket go first
GIVE_UP = 10.0  # and after which it stands until the way opens
SLIP = 6.0  # by which its ticket then gets later
TICKET_LENGTH, PAST_PASSAGE = 1.5, 2.0  # that a bot must gain before it gives its ticket up, and after a narrow place
CORNERED_TIME = 0.7
CLEAR_OF_CORNER = 0.9  # that a bot goes on after it has worked its way out of a dead end


@kernel
def apply_rules(scene: Scene, walls: Barriers, bots: np.ndarray) -> int:
    """Set the result of each deciding bot, and count those that the rules steer."""
    reach = 0.0
    for world, body in zip(*scene.deciding.nonzero()):  # noqa: B905, as numba has no `strict`
        reach = max(reach, REACH * bots[scene.peers[world, body]].size)
    grid = build_grid(scene.position, scene.visible, reach + scene.radius.max(), NEIGHBORS)
    found, near, steered = np.empty(NEIGHBORS, FOUND), np.empty(NEIGHBORS, NEAR), 0
    for world in range(scene.deciding.shape[0]):
        for body in range(scene.deciding.shape[1]):
            if not scene.deciding[world, body]:
                continue
            bot, position = bots[scene.peers[world, body]], vector_at(scene.position, world, body)
            count = nearest(grid, world, position.real, position.imag, body, found)
            for index in range(count):
                other, seen = found[index].body, near[index]
                seen.offset = vector_at(scene.position, world, other) - position
                seen.velocity = vector_at(scene.velocity, world, other)
                seen.contact, seen.peer = bot.radius + scene.radius[world, other], scene.peers[world, other]
                if seen.peer != NO_PEER and bots[seen.peer].now < bot.then - SILENCE:
                    seen.peer = NO_PEER
            _decide(bot, Vicinity(position, near[:count], bots, walls, scene.level[world]), scene, world)
            bot.then, bot.last_position, bot.last_goal, bot.last_waypoint = bot.now, position, bot.goal, bot.waypoint
            steered += bot.steered
    return steered


@lean_kernel
def _decide(bot: np.record, view: Vicinity, scene: Scene, world: int) -> None:
    _choose_target(bot, view.position)
    _watch_headway(bot, view.position)
    bot.steered, bot.claim, bot.hops, bot.claim_goal = False, np.inf, 0, scaled(bot.goal, bot.scale)
    to_waypoint = bot.waypoint - view.position

    claim = strongest_claim(bot, view)
    if bot.now < bot.insists_until and _work_out_of_corner(bot, view):
        return
    if claim.by >= 0 and not leads(bot, view, claim):
        _give_way(bot, view, claim)
        return
    bot.cornered = 0.0
    if claim.by < 0 and bot.now < bot.yields_until:
        wait(bot, view)
    elif arrive(bot, view, bot.goal if has_goal(bot) else bot.home, bot.remaining, scene, world):
        _excuse(bot)
        bot.takes_over = False
        bot.lane = to_waypoint
        bot.claim = bot.ticket = np.inf if bot.status == ARRIVED or bot.joining > 0 else bot.ticket
    else:
        _go_on(bot, view, claim)


@lean_kernel
def _choose_target(bot: np.record, position: complex) -> None:
    """A bot without a goal stays wherever it is, and returns there after making way."""
    if has_goal(bot):
        bot.home = NOWHERE
        return
    if cmath.isnan(bot.home) or bot.status == ARRIVED or bot.status == BLOCKED:
        bot.home = position
    bot.waypoint, bot.remaining = bot.home, length(bot.home - position)


@lean_kernel
def _watch_headway(bot: np.record, position: complex) -> None:
    if cmath.isnan(bot.last_position):
        bot.then = bot.now
        restart_at(bot.stay, position)
        return
    gained = length(bot.last_waypoint - bot.last_position) - length(bot.last_waypoint - position)
    bot.gained += gained
    bot.owed -= gained
    watch_way(ProgressChecker(HEADWAY * bot.size, np.inf), bot.progress, -bot.gained, bot.now - bot.then)
    watch_place(ProgressChecker(SPOT * bot.size, np.inf), bot.stay, position, bot.now - bot.then)
    is_new_trip = has_goal(bot) and not length(bot.goal - bot.last_goal) < NEW_GOAL * bot.size
    if is_new_trip or bot.status != MOVING:
        restart_at(bot.stay, position)
    if is_new_trip:
        bot.joining = bot.side = 0.0
        _excuse(bot)


@lean_kernel
def _excuse(bot: np.record) -> None:
    """The time so far does not count as a stall."""
    restart(bot.progress, -bot.gained)


@lean_kernel
def _take_ticket(bot: np.record) -> None:
    bot.ticket, bot.owed, bot.is_escort = bot.now + bot.lot, TICKET_LENGTH * bot.size, False


@lean_kernel
def _give_way(bot: np.record, view: Vicinity, claim: Claim) -> None:
    if bot.ticket == np.inf and bot.status == MOVING:
        _take_ticket(bot)
    _excuse(bot)
    bot.joining = 0.0
    bot.cornered = 0.0 if make_way(bot, view, claim) else bot.cornered + max(bot.now - bot.then, 1e-9)
    other = view.near[claim.by]
    if other.peer == NO_PEER or claim.hops > 1 or bot.cornered <= CORNERED_TIME * bot.tempo:
        return
    peer = view.bots[other.peer]
    if (
        length(other.offset) < other.contact + bot.radius
        and peer.progress.stalled > PATIENCE * peer.tempo + peer.sluggishness
    ):
        bot.ticket, bot.owed, bot.way = claim.ticket - 1e-6, TICKET_LENGTH * bot.size, unit(other.offset)
        bot.insists_until = bot.now + TURN_TIME * bot.tempo + bot.sluggishness
        bot.cornered, bot.to_clear = 0.0, CLEAR_OF_CORNER * bot.size


@lean_kernel
def _work_out_of_corner(bot: np.record, view: Vicinity) -> bool:
    """A bot that was pushed to a dead end has the other back out, and follows until there is room for both."""
    if bot.remaining > 3 * LANE * bot.size and length(unit(bot.waypoint - view.position) - bot.way) < 1:
        bot.insists_until = -np.inf  # its own way leads out
        return False
    bot.to_clear -= length(view.position - bot.last_position)
    if is_in_passage(bot, view, bot.way):
        bot.to_clear = CLEAR_OF_CORNER * bot.size
    if bot.to_clear <= 0:
        bot.insists_until, bot.ticket, bot.yields_until = -np.inf, np.inf, bot.now + 2 * bot.tempo + bot.sluggishness
        return False
    lane = scaled(bot.way, LANE * bot.size)
    move, way = best_move(bot, view, lane, length(lane)), bot.way
    stand(bot, WAITING)
    if move.gain > HEADWAY * bot.size / 2:
        go(bot, move.way, move.length)
        bot.insists_until = bot.now + TURN_TIME * bot.tempo + bot.sluggishness
    bot.claim, bot.lane, bot.way = bot.ticket, lane, way
    _excuse(bot)
    return True


@lean_kernel
def _go_on(bot: np.record, view: Vicinity, inherited: Claim) -> None:
    to_waypoint = bot.waypoint - view.position
    lane = scaled(unit(to_waypoint), min(bot.remaining, LANE * bot.size))
    stalled = (bot.progress.stalled - bot.sluggishness / 2) / bot.tempo
    bot.turn_used = bot.turn_used + bot.now - bot.then if stalled > PATIENCE and is_first(bot, view) else 0.0
    is_narrow = min(bot.ticket, inherited.ticket) < np.inf and is_in_passage(bot, view, unit(lane))
    if bot.ticket == np.inf:
        bot.is_escort, bot.has_passed, bot.owed = False, False, 0.0
        if stalled > PATIENCE:
            _take_ticket(bot)
    elif bot.turn_used > TURN_TIME * bot.tempo + bot.sluggishness:
        bot.ticket, bot.turn_used = min(bot.ticket + SLIP * bot.tempo, bot.now + bot.lot), 0.0
    elif is_narrow:
        bot.owed, bot.has_passed = max(bot.owed, PAST_PASSAGE * bot.size), True
    elif bot.owed <= 0 and (bot.has_passed or not is_among_tickets(bot, view)):
        bot.ticket, bot.takes_over, bot.has_passed = np.inf, False, False
    inherit_ticket(bot, view)
    if inherited.by >= 0:
        bot.claim, bot.hops, bot.claim_goal = inherited.ticket, inherited.hops, inherited.goal
        # Without that ticket it would stop at the way out, and so would those behind it.
        if is_narrow and stalled < PATIENCE and view.near[inherited.by].peer != NO_PEER:
            bot.ticket, bot.owed, bot.is_escort = inherited.ticket - TIE, max(bot.owed, PAST_PASSAGE * bot.size), True
    else:
        join_convoy(bot, view, unit(lane))
        if must_hang_back(bot, view, unit(lane)):
            if bot.ticket == np.inf:
                _take_ticket(bot)
            _excuse(bot)
            wait(bot, view)
            return
        bot.claim = bot.ticket
    bot.status, bot.lane = MOVING, lane

    if has_goal(bot) and _has_stranger_near(bot, view):  # only the controller knows how to get past a stranger
        bot.takes_over = False
        bot.status = BLOCKED if stalled > GIVE_UP else MOVING
        return
    bot.takes_over |= stalled > TAKE_OVER or not has_goal(bot)
    if bot.takes_over:
        _take_over(bot, view, lane, stalled)


@lean_kernel
def _has_stranger_near(bot: np.record, view: Vicinity) -> bool:
    """Whether a body that is no teammate is in sight, and moves or is close."""
    for other in view.near:
        if other.peer != NO_PEER:
            continue
        moves = length(other.velocity) > STANDING * bot.max_speed
        reach = REACH * bot.size if moves else other.contact + LANE * bot.size
        if length(other.offset) < reach and sees(view, other.offset):
            return True
    return False


@lean_kernel
def _take_over(bot: np.record, view: Vicinity, lane: complex, stalled: float) -> None:
    """Drive a bot that walls or teammates have stalled."""
    to_waypoint = bot.waypoint - view.position
    move = best_move(bot, view, to_waypoint, LANE * bot.size)
    is_crowded = has_peer_in(bot, view, lane)
    has_given_up = stalled > (GIVE_UP if has_goal(bot) else TURN_TIME)
    least = min(HEADWAY * bot.size * (2.0 if has_given_up else 0.15), length(to_waypoint) / 2)
    # With only the goal to go by, a controller may be right to back away from a wall.
    ahead = min(length(to_waypoint), LANE * bot.size)
    is_walled = free_of_walls(bot, view, unit(to_waypoint), ahead) < ahead - bot.tolerance
    is_guided = not is_walled or bot.remaining > length(to_waypoint) + 1e-6 or not has_goal(bot)
    if move.gain > least and (is_guided or is_crowded or has_given_up):
        go(bot, move.way, move.length + (bot.remaining - length(to_waypoint)) * (move.gain >= length(to_waypoint)))
    elif has_given_up:
        stand(bot, BLOCKED)
    elif is_crowded or not has_goal(bot):
        stand(bot, WAITING)
