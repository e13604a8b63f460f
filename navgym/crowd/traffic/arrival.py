"""Arrival means as near as the bot can get: to a goal that is free, by a wall, under a body, or shared by many.

Lengths are in the bot's `size`, and times in its `tempo`.
"""

import cmath

import numpy as np

from navgym.compiled import lean_kernel
from navgym.crowd.traffic.state import NO_PEER, Scene, Vicinity
from navgym.crowd.traffic.steps import HEADINGS, TURN, best_move, free_distance, go, sees, sight, stand
from navgym.geometry import cross, length, scaled, unit, vector_at
from navgym.planning.goal import is_at_goal
from navgym.status import ARRIVED, MOVING
from navgym.world.raycast.sweep import room_in_level

APPROACH = 0.5  # training ends before the goal, so no policy has learned to stop on it
BESIDE = 0.9  # the gap to a resting group within which a bot looks for its place
CONTEST = 1.5  # from a shared goal, within which bots settle who takes it
LOOK = 1.5
LEAST_GAIN, WAKING_GAIN = 0.04, 0.5  # for which a bot keeps moving, and for which it leaves its rest
WAKING_TIME = 0.4
PACKING = 0.5  # the share of the ground that a group covers at least
SHUFFLING, CIRCLING = 2.0, 6.0  # how long a bot looks for a better place: within the group's circle, and outside it
STANDING = 0.1  # of top speed


@lean_kernel
def approach_distance(bot: np.record) -> float:
    stopping = bot.max_speed * max(bot.arrival_time, bot.max_speed / bot.max_acceleration)
    return max(stopping, APPROACH * bot.size, bot.tolerance)


@lean_kernel
def shares_goal(bot: np.record, peer: np.record) -> bool:
    """Whether the two goals are too near for both bots to stand on them."""
    theirs = peer.scale / bot.scale
    return length(scaled(peer.goal, theirs) - bot.goal) < bot.radius + peer.radius * theirs


@lean_kernel
def arrive(bot: np.record, view: Vicinity, goal: complex, remaining: float, scene: Scene, world: int) -> bool:
    """Steer the last stretch, or rest. False if the bot is not that near yet."""
    offset = goal - view.position
    rests = bot.status == ARRIVED and length(goal - bot.rested_for) <= bot.tolerance
    if is_at_goal(bot.tolerance, remaining, bot.status == ARRIVED):
        return _rest(bot, goal)
    distance, approach = length(offset), approach_distance(bot)
    is_direct = remaining < distance + bot.radius
    if (
        is_direct
        and distance < approach
        and free_distance(bot, view, unit(offset), distance) >= distance - bot.tolerance
    ):
        go(bot, unit(offset), distance)
        bot.status = MOVING
        return True
    in_group = _is_beside_group(bot, view)
    if not in_group and is_direct and distance < CONTEST * bot.size and _leave_goal_to_nearer(bot, view, goal):
        return True
    if not (in_group or (is_direct and _is_taken(bot, view, offset, approach))):
        bot.joining = max(bot.joining - (bot.now - bot.then), 0.0)
        return False

    move = best_move(bot, view, offset if is_direct else bot.waypoint - view.position, LOOK * bot.size)
    if rests:
        opens = move.gain > WAKING_GAIN * bot.size or move.gain > distance - bot.tolerance
        bot.tempted = bot.tempted + bot.now - bot.then if opens else 0.0
        if bot.tempted < WAKING_TIME * bot.tempo:
            stand(bot, ARRIVED)
            return True
    bot.status, bot.tempted = MOVING, 0.0
    bot.joining += (bot.now - bot.then) * in_group
    is_patient = bot.joining < SHUFFLING * bot.tempo + bot.sluggishness
    least = LEAST_GAIN if is_patient and not bot.side else WAKING_GAIN / 2
    if move.gain > min(least * bot.size, distance - bot.tolerance):
        go(bot, move.way, move.length)
        return True
    if in_group and is_direct and bot.joining < CIRCLING * bot.tempo and _go_round(bot, view, offset, scene, world):
        return True
    return _rest(bot, goal)


@lean_kernel
def _rest(bot: np.record, goal: complex) -> bool:
    stand(bot, ARRIVED)
    bot.rested_for, bot.side, bot.tempted = goal, 0.0, 0.0
    return True


@lean_kernel
def is_nearer(peer: np.record, bot: np.record) -> bool:
    """To its goal, with no ties."""
    return peer.remaining * peer.scale + peer.lot * 1e-3 < bot.remaining * bot.scale + bot.lot * 1e-3


@lean_kernel
def _leave_goal_to_nearer(bot: np.record, view: Vicinity, goal: complex) -> bool:
    """Of several that close in on one goal, the nearest goes straight to it, and the others leave it room."""
    offset, room, is_shared = goal - view.position, 0.0, False
    for other in view.near:
        if other.peer != NO_PEER and shares_goal(bot, view.bots[other.peer]) and sees(view, other.offset):
            peer = view.bots[other.peer]
            if peer.status == ARRIVED and length(other.offset - offset) < 1.1 * other.contact:
                return False
            is_shared = True
            room = max(room, 1.25 * other.contact * is_nearer(peer, bot))
    if not is_shared:
        return False
    move = best_move(bot, view, scaled(unit(offset), max(length(offset) - room, 0.0)), LOOK * bot.size)
    if move.gain > LEAST_GAIN * bot.size:
        go(bot, move.way, move.length)
        bot.status = MOVING
        return True
    return _rest(bot, goal)


@lean_kernel
def _is_beside_group(bot: np.record, view: Vicinity) -> bool:
    """Whether a bot with the same goal rests close by, and nearer to it."""
    for other in view.near:
        if other.peer != NO_PEER and length(other.offset) < other.contact + BESIDE * bot.size:
            peer = view.bots[other.peer]
            if peer.status == ARRIVED and is_nearer(peer, bot) and shares_goal(bot, peer) and sees(view, other.offset):
                return True
    return False


@lean_kernel
def _is_taken(bot: np.record, view: Vicinity, offset: complex, approach: float) -> bool:
    """Whether the bot is close to a wall or a body that leaves it no room on the goal."""
    has_moved = bot.goal != bot.last_goal
    for other in view.near:
        off_goal = length(other.offset - offset)
        if off_goal < other.contact * 1.1 and length(other.offset) < other.contact + approach + bot.radius:
            if other.peer != NO_PEER:
                stays = view.bots[other.peer].status == ARRIVED
            else:
                stays = length(other.velocity) < STANDING * bot.max_speed
            is_followed = off_goal < (other.contact - bot.radius) / 2 and has_moved
            if (stays or is_followed) and sees(view, other.offset):
                return True
    distance = length(offset)
    if distance > approach + 2 * bot.radius:
        return False
    seen = sight(view, offset)
    if seen < distance:
        return seen > distance - bot.radius
    goal = view.position + offset
    return room_in_level(view.walls, view.level, goal.real, goal.imag, 0.0, 2 * bot.radius) < 1.1 * bot.radius


@lean_kernel
def _go_round(bot: np.record, view: Vicinity, offset: complex, scene: Scene, world: int) -> bool:
    """Follow the group's edge while the bot stands further out than a round group would reach."""
    goal, distance, covered, middle = view.position + offset, length(offset), 0.0, 0j
    for body in range(scene.visible.shape[1]):
        place = vector_at(scene.position, world, body) - goal
        if scene.visible[world, body] and length(place) < distance - 1e-9:
            covered += scene.radius[world, body] ** 2
            middle += place
    if distance < (covered / PACKING) ** 0.5 + 2 * bot.radius:
        return False
    if not bot.side:
        bot.side = 1.0 if cross(middle, offset) > 0 else -1.0  # towards the emptier side
    way, turn = unit(offset), TURN if bot.side > 0 else TURN.conjugate()
    for _ in range(HEADINGS // 3):
        way *= turn
        if free_distance(bot, view, way, 2 * bot.radius) >= 2 * bot.radius:
            go(bot, way, 2 * bot.radius)
            return True
    return False


@lean_kernel
def has_goal(bot: np.record) -> bool:
    return not cmath.isnan(bot.goal)
