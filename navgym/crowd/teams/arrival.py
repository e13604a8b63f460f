"""Arrival means as near as the bot can get: to a goal that is free, by a wall, under a body, or shared by many.

Lengths are in the bot's `size`, and times in its `tempo`.
"""

import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel
from navgym.crowd.teams.state import NO_PEER, Scene
from navgym.crowd.teams.survey import set_off, stall_of
from navgym.geometry import cross, dot, length, scaled, unit
from navgym.level.barriers import Barriers
from navgym.planning.goal import is_at_goal
from navgym.status import ARRIVED, BLOCKED, MOVING, WAITING
from navgym.world.raycast.sweep import room_in_level, sweep_level

APPROACH = 0.5  # training ends before the goal, so no policy has learned to stop on it
WALL_SKIN, BODY_SKIN = 0.04, 0.17  # of the radius
LEAST_GAIN, WAKING_GAIN = 0.04, 0.5  # for which a bot keeps moving, and for which it leaves its rest
WAKING_TIME = 0.4
PACKING = 0.5  # the share of its circle that a group covers
SETTLING, LAST_RESORT = 1.0, 4.0  # without headway, after which a bot that cannot have its goal may rest, and does
TAKE_OVER = 1.0  # without headway, after which a lone bot heads straight for its waypoint
LANE = 1.8  # if this much of the way is free of walls; and it does so for this far
GIVE_UP = 10.0  # without headway, after which it is blocked
STANDING = 0.1  # of top speed
CORNERING = 2.0  # the effort of a teammate at which a bot with its back to the wall takes itself to be in a dead end
CLEAR_OF_LANE, LETTING_IN = 1.5, 3.0  # how far it then goes beyond the lane, and for how long it waits there
SIDES = (1j, 0.6 + 0.8j, -0.6 + 0.8j)  # in which a bot looks for the walls of a passage that it is in or just by
WARNING = 1.2  # before a stranger would run into it, when a resting bot steps aside


class Vicinity(NamedTuple):
    """What one bot has around it."""

    near: np.ndarray
    bots: np.ndarray  # its party
    walls: Barriers
    level: int


@lean_kernel
def arrive_all(scene: Scene) -> None:
    """Set each deciding bot's status, and its steering if it has any."""
    for bots in scene.parties:
        for bot in bots:
            if bot.decides:
                _arrive(bot, vicinity_of(bot, bots, scene))


@lean_kernel
def vicinity_of(bot: np.record, bots: np.ndarray, scene: Scene) -> Vicinity:
    return Vicinity(scene.near[bot.first_near : bot.end_near], bots, scene.walls, scene.bodies.level[bot.world])


@lean_kernel
def _arrive(bot: np.record, view: Vicinity) -> None:
    if _leaves_dead_end(bot, view):
        return
    bot.status = _status_at_rest(bot, view) if bot.rests else MOVING
    if bot.rests and bot.status == MOVING:
        set_off(bot)
    if not bot.rests and _has_arrived(bot, view):
        bot.rests, bot.rested_for, bot.status = True, bot.goal, ARRIVED
    if bot.rests:
        bot.steers = True
        bot.steering = 0j if bot.holds else _sidestep(bot, view)
        bot.status = bot.status if bot.steering == 0 else WAITING
        return
    stall = stall_of(bot)
    if stall > SETTLING / 2 and bot.is_pushed and _is_in_queue(view):
        bot.status = WAITING
        return
    has_given_up = stall > (GIVE_UP if bot.has_goal else 3 * SETTLING)
    bot.status = BLOCKED if has_given_up else MOVING
    is_taken_over = has_given_up or bot.gained < bot.straight_until
    if not bot.steers and (is_taken_over or stall > TAKE_OVER) and may_go_straight(bot, view, is_taken_over):
        if stall > TAKE_OVER:
            bot.straight_until = bot.gained + LANE * bot.size
        _head_on(bot, bot.remaining)


@lean_kernel
def _leaves_dead_end(bot: np.record, view: Vicinity) -> bool:
    """A bot that is cornered at rest, or on a teammate's goal, leads the way out, and then waits for the other."""
    if bot.way_out == 0 and bot.is_pushed and not bot.holds:
        _notice_dead_end(bot, view)
    if bot.way_out == 0:
        return False
    if is_in_passage(bot, view, bot.way_out, 2.5 * bot.radius):
        bot.out_in = CLEAR_OF_LANE * bot.size
    if bot.out_in <= 0 or stall_of(bot) > GIVE_UP:
        set_off(bot)
        bot.rests, bot.rested_for, bot.held_at = True, bot.goal, bot.now + LETTING_IN * bot.tempo + bot.sluggishness
        return False
    bot.way, bot.waypoint = bot.way_out, bot.position + scaled(bot.way_out, LANE * bot.size)
    bot.status = WAITING
    _head_on(bot, np.inf)
    return True


@lean_kernel
def _notice_dead_end(bot: np.record, view: Vicinity) -> None:
    for other in view.near if bot.rests else view.near[:1]:
        if other.mate == NO_PEER:
            continue
        mate = view.bots[other.mate]
        if mate.effort < CORNERING or _shares_goal(bot, mate):
            continue
        way = unit(other.offset)
        is_on_its_goal = mate.remaining * mate.scale / bot.scale < 2 * other.contact
        if (bot.rests or is_on_its_goal) and _free_of_walls(bot, view, -way, bot.radius) < bot.radius / 2:
            set_off(bot)
            bot.way_out, bot.out_in, bot.ticket = way, CLEAR_OF_LANE * bot.size, mate.ticket - bot.tempo
            return


@lean_kernel
def _status_at_rest(bot: np.record, view: Vicinity) -> int:
    """A bot that was kept from its goal a moment ago waits, and then moves again."""
    if is_at_goal(bot.tolerance, bot.remaining, True):
        return ARRIVED
    if length(bot.goal - bot.rested_for) > bot.tolerance:
        return MOVING
    worthwhile = min(WAKING_GAIN * bot.size, bot.remaining - bot.tolerance)
    is_taken = _is_beside_group(bot, view) or _distance_to_taker(bot, view) < np.inf or _is_walled_in(bot, view)
    is_shut_out = is_taken and _free_ahead(bot, view, worthwhile) < worthwhile
    if bot.is_pushed or is_shut_out:
        bot.held_at = max(bot.held_at, bot.now)
    if is_shut_out:
        return WAITING if _is_behind_mover(bot, view, worthwhile) else ARRIVED
    return WAITING if bot.now - bot.held_at < WAKING_TIME * bot.tempo + bot.sluggishness else MOVING


@lean_kernel
def _is_behind_mover(bot: np.record, view: Vicinity, reach: float) -> bool:
    is_behind = False
    for other in view.near:
        is_behind |= length(other.velocity) > STANDING * bot.max_speed and _meets(bot, other) < reach
    return is_behind


@lean_kernel
def _has_arrived(bot: np.record, view: Vicinity) -> bool:
    """If not, this steers it over the last stretch."""
    if is_at_goal(bot.tolerance, bot.remaining, False):
        return True
    to_taker, is_beside_group = _distance_to_taker(bot, view), _is_beside_group(bot, view)
    is_returning = length(bot.goal - bot.rested_for) <= bot.tolerance
    if not (is_beside_group or to_taker < np.inf or _is_walled_in(bot, view)):
        is_near = _is_direct(bot) and (bot.remaining < _approach(bot) or (is_returning and not bot.is_wary))
        if not bot.has_goal or (is_near and _is_way_free(bot, view)):
            _head_on(bot, bot.remaining)
        bot.queued_at = bot.now
        return False
    if not _is_hidden(bot, view):
        _head_on(bot, min(bot.remaining, to_taker))
    is_there = to_taker < LEAST_GAIN * bot.size or _has_settled(bot, view)
    if is_beside_group and not is_there and _free_ahead(bot, view, bot.size) < WAKING_GAIN * bot.size / 2:
        # Any other pushes on, which keeps the group round.
        is_near_enough = (is_returning or _is_in_circle(bot, view)) and not _is_before_corner(bot)
        is_there = is_near_enough and _is_out_of_the_way(bot, view)
    if not is_there or bot.goal_moves:
        return False
    bot.held_at = bot.now
    return True


@lean_kernel
def _has_settled(bot: np.record, view: Vicinity) -> bool:
    """Whether a bot that gets no further may rest. Not while it queues, and only as a last resort in a doorway."""
    for other in view.near:
        if other.mate != NO_PEER and not view.bots[other.mate].rests and _goes_before(view.bots[other.mate], bot):
            bot.queued_at = bot.now
    stall, as_next = stall_of(bot), (bot.now - bot.queued_at) / bot.tempo
    if min(stall, as_next) > LAST_RESORT:
        return True
    return stall > SETTLING and as_next > SETTLING / 4 and _is_out_of_the_way(bot, view)


@lean_kernel
def _is_out_of_the_way(bot: np.record, view: Vicinity) -> bool:
    is_in_doorway = bot.has_company and is_in_passage(bot, view, bot.way, 4 * bot.radius)
    return _is_direct(bot) and not (is_in_doorway or _is_hidden(bot, view))


@lean_kernel
def _is_hidden(bot: np.record, view: Vicinity) -> bool:
    """Whether a wall stands before the waypoint, as it may for a bot that has no path."""
    offset = bot.waypoint - bot.position
    return _sight(bot, view, offset) < length(offset) - bot.radius


@lean_kernel
def _head_on(bot: np.record, distance: float) -> None:
    bot.steers = True
    bot.steering = straight_velocity(bot, distance)


@lean_kernel
def straight_velocity(bot: np.record, distance: float) -> complex:
    """Towards the waypoint, at a speed from which the bot can stop within `distance` with room to spare."""
    braking = math.sqrt(bot.max_acceleration * max(distance, 1e-12))
    return scaled(bot.way, min(bot.max_speed, distance / bot.arrival_time, braking))


@lean_kernel
def may_go_straight(bot: np.record, view: Vicinity, insists: bool) -> bool:
    """Only the controller knows how to get round a body that cannot be pushed, or a wall that no path avoids.

    A bot that `insists` heeds only the bodies that have no shield, which might run into it.
    """
    if bot.is_wary:
        return False
    to_waypoint = length(bot.waypoint - bot.position)
    for other in view.near:
        stands_aside = length(other.velocity) == 0 and _meets(bot, other) > to_waypoint
        if not (_can_be_pushed(view, other) or stands_aside or (insists and other.has_shield)):
            return False
    ahead = min(to_waypoint, LANE * bot.size)
    is_guided = bot.remaining > to_waypoint + 1e-6
    return insists or is_guided or _free_of_walls(bot, view, bot.way, ahead) >= ahead - bot.tolerance


@lean_kernel
def _is_way_free(bot: np.record, view: Vicinity) -> bool:
    """Whether nothing but teammates is between the bot and its goal."""
    for other in view.near:
        if not _can_be_pushed(view, other) and _meets(bot, other) < bot.remaining - bot.tolerance:
            return False
    return _free_of_walls(bot, view, bot.way, bot.remaining) >= bot.remaining - bot.tolerance


@lean_kernel
def _can_be_pushed(view: Vicinity, other: np.record) -> bool:
    return other.mate != NO_PEER and not view.bots[other.mate].holds


@lean_kernel
def _is_in_queue(view: Vicinity) -> bool:
    is_in_queue = False
    for other in view.near:
        is_in_queue |= _can_be_pushed(view, other)
    return is_in_queue


@lean_kernel
def _approach(bot: np.record) -> float:
    stopping = bot.max_speed * max(bot.arrival_time, bot.max_speed / bot.max_acceleration)
    return max(stopping, APPROACH * bot.size, bot.tolerance)


@lean_kernel
def _is_direct(bot: np.record) -> bool:
    return bot.remaining < length(bot.goal - bot.position) + bot.radius


@lean_kernel
def _is_before_corner(bot: np.record) -> bool:
    return bot.remaining > length(bot.waypoint - bot.position) + 4 * bot.radius


@lean_kernel
def _shares_goal(bot: np.record, mate: np.record) -> bool:
    """Whether the two goals are too near for both bots to stand on them."""
    theirs = mate.scale / bot.scale
    return length(scaled(mate.goal, theirs) - bot.goal) < (bot.radius + mate.radius * theirs) * (1 + BODY_SKIN / 2)


@lean_kernel
def _goes_before(mate: np.record, bot: np.record) -> bool:
    return mate.remaining * mate.scale < bot.remaining * bot.scale and _shares_goal(bot, mate)


@lean_kernel
def _is_beside_group(bot: np.record, view: Vicinity) -> bool:
    """Whether a teammate with the same goal rests close by: nearer to it, or anywhere if the bot stands over it."""
    for other in view.near:
        if other.mate == NO_PEER:
            continue
        mate = view.bots[other.mate]
        counts = _goes_before(mate, bot) or (bot.remaining < bot.radius and _shares_goal(bot, mate))
        if mate.rests and counts and _sees(bot, view, other.offset):
            return True
    return False


@lean_kernel
def _is_in_circle(bot: np.record, view: Vicinity) -> bool:
    """Whether the bot is as near as a round group would reach. A wall by the goal takes up to half of its ground."""
    covered = (bot.radius * bot.scale) ** 2
    for mate in view.bots:
        if mate.rests and mate.team == bot.team and _shares_goal(bot, mate):
            covered += (mate.radius * mate.scale) ** 2
    reach = math.sqrt(covered / PACKING) / bot.scale
    to_wall = room_in_level(view.walls, view.level, bot.goal.real, bot.goal.imag, 0.0, reach)
    open_share = (1 + max(to_wall, 0.0) / reach) / 2
    return bot.remaining <= reach / math.sqrt(open_share) + bot.radius / 2


@lean_kernel
def is_in_passage(bot: np.record, view: Vicinity, way: complex, room: float) -> bool:
    left = right = room
    for side in SIDES:
        left = _free_of_walls(bot, view, way * side, left)
        right = _free_of_walls(bot, view, -way * side, right)
    return left + right < room


@lean_kernel
def _distance_to_taker(bot: np.record, view: Vicinity) -> float:
    """To a body close by that cannot be pushed, and leaves the bot no room on its goal. Infinite if there is none."""
    for other in view.near if _is_direct(bot) else view.near[:0]:
        off_goal = length(bot.position + other.offset - bot.goal)
        if off_goal > 1.1 * other.contact or _can_be_pushed(view, other):
            continue
        stays = length(other.velocity) < STANDING * bot.max_speed
        is_followed = bot.goal_moves and off_goal < (other.contact - bot.radius) / 2
        if (stays or is_followed) and _sees(bot, view, other.offset):
            return max(other.gap - BODY_SKIN * bot.radius, 0.0)
    return np.inf


@lean_kernel
def _is_walled_in(bot: np.record, view: Vicinity) -> bool:
    """Whether a wall close by leaves the bot no room on its goal."""
    offset = bot.goal - bot.position
    distance = length(offset)
    if distance > _approach(bot) + 2 * bot.radius or not _is_direct(bot):
        return False
    seen = _sight(bot, view, offset)
    if seen < distance:
        return seen > distance - bot.radius
    return room_in_level(view.walls, view.level, bot.goal.real, bot.goal.imag, 0.0, 2 * bot.radius) < 1.1 * bot.radius


@lean_kernel
def _sidestep(bot: np.record, view: Vicinity) -> complex:
    """The velocity that takes a resting bot out of the way of a body that nobody steers, or zero."""
    for other in view.near:
        speed = length(other.velocity)
        if other.has_shield or speed < 2 * STANDING * bot.max_speed:
            continue
        along = unit(other.velocity)
        ahead, aside = -dot(other.offset, along), cross(other.offset, along)
        is_soon = 0 < ahead < other.contact + speed * (WARNING * bot.tempo + bot.sluggishness)
        if is_soon and abs(aside) < other.contact + 2 * BODY_SKIN * bot.radius and _sees(bot, view, other.offset):
            bot.held_at = bot.now
            return scaled(along * 1j, math.copysign(bot.max_speed, aside))
    return 0j


@lean_kernel
def _free_ahead(bot: np.record, view: Vicinity, reach: float) -> float:
    """How far the bot can go towards its waypoint, if all others stand."""
    for other in view.near:
        reach = min(reach, _meets(bot, other))
    return _free_of_walls(bot, view, bot.way, reach) if reach > 0 else 0.0


@lean_kernel
def _meets(bot: np.record, other: np.record) -> float:
    ahead, aside = dot(other.offset, bot.way), cross(bot.way, other.offset)
    chord = (other.contact + BODY_SKIN * bot.radius) ** 2 - aside * aside
    return max(ahead - math.sqrt(chord), 0.0) if ahead > 0 and chord > 0 else np.inf


@lean_kernel
def _free_of_walls(bot: np.record, view: Vicinity, way: complex, reach: float) -> float:
    place, padded = bot.position, bot.radius * (1 + WALL_SKIN)
    return sweep_level(view.walls, view.level, place.real, place.imag, way.real, way.imag, reach, padded)[0]


@lean_kernel
def _sight(bot: np.record, view: Vicinity, offset: complex) -> float:
    """How far a thin ray gets along the offset."""
    x, y, way = bot.position.real, bot.position.imag, unit(offset)
    return sweep_level(view.walls, view.level, x, y, way.real, way.imag, length(offset), 1e-4)[0]


@lean_kernel
def _sees(bot: np.record, view: Vicinity, offset: complex) -> bool:
    return _sight(bot, view, offset) >= length(offset)
