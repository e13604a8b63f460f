"""The joint shield: wishes, contacts, the joint step, and then the guard."""

from typing import NamedTuple

import numpy as np

from navgym.body.drives import HOLONOMIC, action_for, command_of, slowed
from navgym.body.state import Bodies
from navgym.body.wheels import arc_velocity
from navgym.compiled import kernel, lean_kernel
from navgym.crowd.teams.arrival import is_in_passage, may_go_straight, straight_velocity, vicinity_of
from navgym.crowd.teams.contacts import Scratch, blank_scratch, find_contacts
from navgym.crowd.teams.guard import Plans, adopt, blank_plans, cell_of, fastest_safe, keep_apart
from navgym.crowd.teams.joint_step import find_cluster, leader_of, press_on, solve
from navgym.crowd.teams.safe_cell import is_safe
from navgym.crowd.teams.state import NO_PEER, Scene
from navgym.geometry import length, scaled, shortened, vector_at
from navgym.status import WAITING

SMOOTHING = 0.25  # seconds over which a wish changes among teammates
TURN_FIRST = 2.5  # a differential drive's patience, so that it cannot orbit its goal
# A wheeled bot in a press loses speed in turning. So its wish is multiplied by the first, and its step by the second.
URGE, HASTE = 6.0, 2.0
AIM_TIME = 0.4  # seconds; its wish points this far along its arc, as one step hardly shows which way it turns
PULL = 0.2  # of top speed, added towards its waypoint, so that it has a wish even while it turns on the spot
PASSAGE = 3.0  # radii of room to both sides, below which a bot is in a passage
CREEPING = 2e-3  # of top speed; what is slower stands


class Orders(NamedTuple):
    first: int  # the body that each world's actions begin with
    actions: np.ndarray  # (W, n, 2), to be changed
    margin: float


@kernel
def shield_parties(first_party: int, end_party: int, scene: Scene, orders: Orders) -> None:
    plans, count = blank_plans(scene, orders.margin), scene.parties.shape[1]
    members, is_found, scratch = np.empty(count, np.int64), np.empty(count, np.bool_), blank_scratch()
    is_safe_as_asked = np.empty(count, np.bool_)
    for bots in scene.parties[first_party:end_party]:
        for index in range(count):
            is_found[index] = False
            if bots[index].decides:
                plans.notches[index] = 0
                plans.actions[index] = vector_at(orders.actions, bots[index].world, bots[index].body - orders.first)
                is_safe_as_asked[index] = _wish(index, bots, scene, plans, scratch)
        for index in range(count):
            if bots[index].decides and not is_found[index]:
                _solve_cluster(bots, members[: find_cluster(bots, index, is_found, members)], scene)
        for index in range(count):
            if bots[index].decides:
                action = plans.actions[index]
                if not is_safe_as_asked[index]:
                    action = fastest_safe(bots[index], bots, scene, plans, _solved_action(bots[index], scene, action))
                adopt(index, bots, scene, plans, action)
        keep_apart(bots, scene, plans)
        for index in range(count):
            bot, action = bots[index], plans.actions[index]
            if bot.decides:
                orders.actions[bot.world, bot.body - orders.first, 0] = action.real
                orders.actions[bot.world, bot.body - orders.first, 1] = action.imag
                bot.was_sent = plans.paths[index, -1] != bot.position
                if bot.rests and length(bot.solved) >= CREEPING * bot.max_speed * bot.scale:
                    bot.status = WAITING


@lean_kernel
def _wish(index: int, bots: np.ndarray, scene: Scene, plans: Plans, scratch: Scratch) -> bool:
    """Set a bot's wish and its contacts. True for one that needs none: it is alone, and its action is safe."""
    bot, bodies = bots[index], scene.bodies
    action = plans.actions[index] = slowed(plans.actions[index], 1.0, scene.drive)
    has_teammate = has_stranger = False
    for other in scene.near[bot.first_near : bot.end_near]:
        has_teammate |= other.mate != NO_PEER
        has_stranger |= not other.has_shield
    wish = command_of(bodies, bot.world, bot.body, action, scene.drive)
    if bot.steers:
        wish = bot.steering
    elif scene.drive != HOLONOMIC:
        wish = _wheeled_wish(bot, bodies, wish)
    else:  # a bot that is asked more often than its step must not change its mind more quickly
        lag = SMOOTHING if has_teammate and not has_stranger else bodies.dt[bot.world] / 2
        if bot.elapsed < lag and wish != 0:
            # As a block sets off, each sees the others standing, and would swerve round them.
            kept = 1.0 if bot.ticket == bot.now else 1 - bot.elapsed / lag
            wish += scaled(scaled(bot.wish, 1 / bot.scale) - wish, kept)
            action = plans.actions[index] = action_for(bodies, bot.world, bot.body, wish, HOLONOMIC, 0.0)
    bot.wish = scaled(shortened(wish, bot.max_speed * bodies.pace[bot.world, bot.body]), bot.scale)
    cell = cell_of(bot, bots, scene, plans, True)
    if not has_teammate and is_safe(bot, scene, action, cell, plans.trial[0]):
        bot.contact_count = 0
        return True
    find_contacts(bot, bots, scene, cell, scratch)
    return False


@lean_kernel
def _wheeled_wish(bot: np.record, bodies: Bodies, twist: complex) -> complex:
    heading, dt = bodies.heading[bot.world, bot.body], bodies.dt[bot.world]
    if not bot.is_pushed:
        return arc_velocity(twist, heading, dt)
    urged = scaled(arc_velocity(twist, heading, max(AIM_TIME, dt)), URGE)
    return shortened(urged, bot.max_speed) + scaled(bot.way, PULL * bot.max_speed)


@lean_kernel
def _solve_cluster(bots: np.ndarray, members: np.ndarray, scene: Scene) -> None:
    """A leader that makes an effort heads straight on, since its controller may be too polite to push."""
    leader = bots[leader_of(bots, members)]
    if leader.decides and len(members) > 1 and not leader.rests:
        press_on(leader)
        if leader.effort > 0 and not leader.steers and may_go_straight(leader, vicinity_of(leader, bots, scene), False):
            leader.steers = True
            leader.wish = scaled(straight_velocity(leader, leader.remaining), leader.scale)
    for index in members:
        bot = bots[index]
        if bot.decides and not bot.rests and len(members) > 1:
            bot.is_in_passage = is_in_passage(bot, vicinity_of(bot, bots, scene), bot.way, PASSAGE * bot.radius)
    solve(bots, members, leader)


@lean_kernel
def _solved_action(bot: np.record, scene: Scene, asked: complex) -> complex:
    """A wheeled bot keeps to its controller's arc unless teammates are in its way."""
    if scene.drive != HOLONOMIC and not (bot.steers or bot.is_pushed):
        return asked
    velocity = scaled(bot.solved, 1 / bot.scale)
    if length(velocity) < CREEPING * bot.max_speed:
        velocity = 0j
    if scene.drive != HOLONOMIC and bot.is_pushed:
        velocity = scaled(velocity, HASTE)
    return action_for(scene.bodies, bot.world, bot.body, velocity, scene.drive, TURN_FIRST)
