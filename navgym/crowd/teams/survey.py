"""The start of a decision: each bot's record learns its goal and its headway, and which bodies are near it.

Lengths are in the bot's `size`, and times in its `tempo`.
"""

import cmath
from typing import NamedTuple

import numpy as np

from navgym.body.state import Aims, Bodies
from navgym.compiled import kernel, lean_kernel
from navgym.crowd.neighbors import FOUND, build_grid, nearest
from navgym.crowd.teams.safe_cell import BODY_SHARE, reach_of
from navgym.crowd.teams.state import NEAR, NO_PEER, NOWHERE, Scene
from navgym.geometry import length, scaled, unit, vector_at
from navgym.planning.progress import ProgressChecker, restart, restart_at, watch_place, watch_way
from navgym.status import BLOCKED, MOVING

LOOK = 1.2  # the gap within which every body is near
WARINESS = 3.5  # and within which one that moves may be why a controller waits
USUAL_NEIGHBORS = 16
SILENCE = 2.0  # seconds after which a bot that is no longer steered is nobody's teammate
HEADWAY, SPOT = 0.2, 0.5
PACE_TIME = 2.0
NEW_GOAL = 1.0  # a goal that jumps this far begins a new trip


class Roll(NamedTuple):
    """Who is who among a scene's bodies. The arrays are (W, B), or cover only the first bodies of each world."""

    deciding: np.ndarray
    peers: np.ndarray  # each body's place in its party, or NO_PEER
    visible: np.ndarray
    shielded: np.ndarray  # those that keep to their own half of a gap
    goals: np.ndarray  # NaN for none
    aims: Aims
    now: np.ndarray  # (P,) seconds


@kernel
def survey(scene: Scene, roll: Roll) -> np.ndarray:
    """Bring the records of the deciding bots up to date, and return the scene's `near`."""
    bodies, parties = scene.bodies, scene.parties
    for bots in parties:
        for bot in bots:
            bot.decides = False
    grid = build_grid(bodies.position, roll.visible, _furthest_near(scene, roll), USUAL_NEIGHBORS)
    found = np.empty(roll.visible.shape[1], FOUND)
    near, used = np.empty(len(found), NEAR), 0
    for world in range(roll.deciding.shape[0]):
        party = world if len(parties) > 1 else 0
        for body in range(roll.deciding.shape[1]):
            if not roll.deciding[world, body]:
                continue
            bot = parties[party, roll.peers[world, body]]
            _post(bot, bodies, roll, world, body, roll.now[party])
            count = nearest(grid, world, bot.position.real, bot.position.imag, body, found)
            if used + count > len(near):
                near = _doubled(near)
            bot.first_near = used
            bot.end_near = used = used + _list_near(bot, parties[party], scene, roll, found[:count], near[used:])
    return near


@kernel
def _doubled(near: np.ndarray) -> np.ndarray:
    roomier = np.empty(2 * len(near), NEAR)
    for index in range(len(near)):
        roomier[index] = near[index]
    return roomier


@lean_kernel
def _furthest_near(scene: Scene, roll: Roll) -> float:
    """The greatest distance between the centres of two bodies that are near each other."""
    radius = reach = look = 0.0
    has_strangers = False
    for world in range(roll.visible.shape[0]):
        for body in range(roll.visible.shape[1]):
            decides = body < roll.deciding.shape[1] and roll.deciding[world, body]
            if decides or roll.visible[world, body]:
                radius = max(radius, scene.bodies.radius[world, body])
                reach = max(reach, reach_of(scene.bodies, world, body, scene.extra_steps))
            has_strangers |= roll.visible[world, body] and not roll.shielded[world, body]
            if decides:
                look = max(look, scene.parties[world if len(scene.parties) > 1 else 0, roll.peers[world, body]].size)
    return 2 * radius + max(near_gap(look, reach, reach), WARINESS * look * has_strangers)


@lean_kernel
def near_gap(size: float, own_reach: float, their_reach: float) -> float:
    return max(LOOK * size, own_reach / BODY_SHARE + their_reach)


@lean_kernel
def _list_near(bot: np.record, bots: np.ndarray, scene: Scene, roll: Roll, found: np.ndarray, near: np.ndarray) -> int:
    bodies, world, count = scene.bodies, bot.world, 0
    reach = reach_of(bodies, world, bot.body, scene.extra_steps)
    bot.has_company = bot.is_wary = False
    for each in found:
        other = near[count]
        other.body = each.body
        other.offset = vector_at(bodies.position, world, other.body) - bot.position
        other.contact = bodies.radius[world, bot.body] + bodies.radius[world, other.body]
        other.gap = length(other.offset) - other.contact
        other.velocity = vector_at(bodies.velocity, world, other.body)
        other.has_shield = roll.shielded[world, other.body]
        bot.is_wary |= not other.has_shield and other.velocity != 0 and other.gap < WARINESS * bot.size
        if other.gap > near_gap(bot.size, reach, reach_of(bodies, world, other.body, scene.extra_steps)):
            continue
        other.mate = roll.peers[world, other.body]
        bot.has_company |= other.mate != NO_PEER
        if other.mate != NO_PEER and not is_teammate(bot, bots[other.mate]):
            other.mate = NO_PEER
        count += 1
    return count


@lean_kernel
def is_teammate(bot: np.record, peer: np.record) -> bool:
    return peer.team == bot.team and peer.now >= bot.now - bot.elapsed - SILENCE


@lean_kernel
def _post(bot: np.record, bodies: Bodies, roll: Roll, world: int, body: int, now: float) -> None:
    position, goal = vector_at(bodies.position, world, body), vector_at(roll.goals, world, body)
    waypoint, remaining = vector_at(roll.aims.waypoint, world, body), roll.aims.remaining[world, body]
    is_first, has_goal = cmath.isnan(bot.position), not cmath.isnan(goal)
    if not has_goal:  # it stays where it is, and returns there after making way
        goal = waypoint = position if is_first or bot.has_goal or bot.status == BLOCKED else bot.goal
        remaining = length(goal - position)
    bot.decides, bot.world, bot.body = True, world, body
    bot.elapsed = bodies.dt[world] if is_first else now - bot.now
    bot.now = bot.decided_at = now
    if not is_first:
        was_told = bodies.latency[world, body] == 0 and bot.was_sent
        bot.is_stunned = position == bot.position and (bot.is_stunned or was_told)
        _watch_headway(bot, position, _gain(bot, position, goal, remaining))
    is_new_trip = not length(goal - bot.goal) < NEW_GOAL * bot.size
    bot.goal_moves = goal != bot.goal and not is_new_trip
    bot.position, bot.waypoint, bot.remaining = position, waypoint, remaining
    bot.goal, bot.has_goal = goal, has_goal
    bot.way = unit(waypoint - position)
    bot.steers = False
    if is_new_trip:
        bot.rested_for = NOWHERE
        bot.held_at = -np.inf
        set_off(bot)


@lean_kernel
def set_off(bot: np.record) -> None:
    bot.rests = False
    bot.way_out = 0j
    bot.status = MOVING
    bot.ticket = bot.queued_at = bot.now
    bot.pace = 1.0
    bot.effort = bot.turn_used = 0.0
    bot.straight_until = -np.inf
    bot.wish = scaled(bot.way, bot.max_speed * bot.scale)  # so that a block starts in step, before it sees itself move
    restart(bot.progress, -bot.gained)
    restart_at(bot.stay, bot.position)


@lean_kernel
def _gain(bot: np.record, position: complex, goal: complex, remaining: float) -> float:
    """By the way left, where that measures the bot's own doing: a waypoint that flickers could pass for headway."""
    if goal != bot.goal or bot.way_out != 0:
        return length(bot.waypoint - bot.position) - length(bot.waypoint - position)
    moved = length(position - bot.position)
    return min(max(bot.remaining - remaining, -moved), moved)


@lean_kernel
def _watch_headway(bot: np.record, position: complex, gained: float) -> None:
    bot.gained += gained
    bot.pace += (gained / bot.max_speed - bot.pace * bot.elapsed) / max(PACE_TIME * bot.tempo, bot.elapsed)
    if bot.is_pushed:  # it need not win back the ground that teammates took
        bot.progress.least = max(bot.progress.least, -bot.gained)
    watch_way(ProgressChecker(HEADWAY * bot.size, np.inf), bot.progress, -bot.gained, bot.elapsed)
    watch_place(ProgressChecker(SPOT * bot.size, np.inf), bot.stay, position, bot.elapsed)
    bot.out_in -= length(position - bot.position)
    if bot.rests:
        restart(bot.progress, -bot.gained)
    if bot.status != MOVING:
        restart_at(bot.stay, position)


@lean_kernel
def stall_of(bot: np.record) -> float:
    """For how long it has made no headway, beyond what its body excuses."""
    return (bot.progress.stalled - bot.sluggishness / 2) / bot.tempo
