"""Swerving from a body that is no teammate. Slowing cannot avoid one that comes at the bot.

It searches the safe steps, in ever smaller rings, for the one nearest the wanted step that stays clear.
"""

import math
from typing import NamedTuple

import numpy as np

from navgym.body.drives import HOLONOMIC, command_of, slowed
from navgym.body.state import Bodies
from navgym.compiled import kernel, lean_kernel, run_on_cores
from navgym.crowd.teams.guard import Plans, adopt, blank_plans, cell_of, meeting
from navgym.crowd.teams.safe_cell import Cell, is_safe
from navgym.crowd.teams.shield import Orders
from navgym.crowd.teams.state import NO_PEER, Scene
from navgym.filters.protocol import Filter, Situation
from navgym.geometry import dot, length, scaled, shortened, unit, vector_at
from navgym.level.barriers import Barriers
from navgym.world.raycast.sweep import room_in_level, sweep_level


class Caution(NamedTuple):
    horizon: float  # steps
    # More room, as shares of a step: the other may change its velocity, and does not expect the bot to change its own.
    per_others_step: float
    per_change: float
    wall_weight: float


IN_THE_OPEN = Caution(horizon=2.0, per_others_step=0.1, per_change=0.3, wall_weight=0.0)
# A bot that gives way early is followed until a wall stops it dead. So it holds its ground, and slows before walls.
BY_A_WALL = Caution(horizon=1.0, per_others_step=0.0, per_change=0.6, wall_weight=3.0)
WALL_NEAR, WALL_HORIZON = 1.0, 6  # metres, steps
ROOM = 0.005  # metres
NEAR = 0.5  # metres from such a body within which a trimmed bot looks for a way on, as braking would surprise it
TRIMMED = 1e-6  # of top speed
WEIGHT = 10.0  # of the speed that would make up the missing room, against that of leaving the wanted velocity
RINGS, SHRINKING = 7, 0.55
TIE = 1e-9  # a ring round the wanted step is all equally far from it, and rounding must not choose
WAYS = np.exp(1j * math.tau * (np.arange(12) + 0.25) / 12)  # no two mirror each other, so head on there is no tie


class Dodge(Filter):
    """Takes the safe step that stays clear of strangers and is nearest to the wanted one. A bot that stands stays."""

    name = "dodge"
    drives = ("holonomic",)
    comes_with = "shield"

    def __call__(self, actions: np.ndarray, situation: Situation) -> np.ndarray:
        team = situation.team
        if team.teammates is None:
            return actions
        strangers = team.visible & ~team.teammates
        if not strangers.any():
            return actions
        scene, grain = situation.scene, max(2048 // team.count, 1)
        orders = Orders(team.first, np.array(actions, float).reshape(*team.shape, 2), situation.margin)
        wanted = situation.wanted.reshape(orders.actions.shape)
        run_on_cores(dodge_parties, len(scene.parties), scene, orders, wanted, strangers, grain=grain)
        return orders.actions.reshape(len(team), 2)


@kernel
def dodge_parties(
    first_party: int, end_party: int, scene: Scene, orders: Orders, wanted: np.ndarray, strangers: np.ndarray
) -> None:
    plans = blank_plans(scene, orders.margin)
    for bots in scene.parties[first_party:end_party]:
        for index in range(len(bots)):
            bot = bots[index]
            if bot.decides:
                adopt(index, bots, scene, plans, vector_at(orders.actions, bot.world, bot.body - orders.first))
        for index in range(len(bots)):
            bot, member = bots[index], bots[index].body - orders.first
            if not bot.decides or vector_at(wanted, bot.world, member) == 0:
                continue
            action = _dodged(index, bots, scene, plans, vector_at(wanted, bot.world, member), strangers[bot.world])
            if action != plans.actions[index]:
                adopt(index, bots, scene, plans, action)
                orders.actions[bot.world, member, 0] = action.real
                orders.actions[bot.world, member, 1] = action.imag


@lean_kernel
def _dodged(
    index: int, bots: np.ndarray, scene: Scene, plans: Plans, wanted: complex, strangers: np.ndarray
) -> complex:
    """The action to take in place of the planned one, which is the `wanted` one after the shield."""
    bot, bodies, walls, safe = bots[index], scene.bodies, scene.walls, plans.actions[index]
    world, body = bot.world, bot.body
    wanted = safe if bot.is_pushed else slowed(wanted, 1.0, HOLONOMIC)
    command = command_of(bodies, world, body, safe, HOLONOMIC)
    caution = BY_A_WALL if _is_confined(bodies, world, body, strangers, walls) else IN_THE_OPEN
    cut, wall_cost = length(safe - wanted), _wall_cost(bodies, world, body, walls, command, caution)
    if wall_cost + _threat(bodies, world, body, strangers, command, caution, NEAR if cut > TRIMMED else ROOM) == 0:
        return safe
    least, spoke = cut + wall_cost + _threat(bodies, world, body, strangers, command, caution, ROOM), unit(wanted)
    cell = cell_of(bot, bots, scene, plans, False)
    for _ in range(RINGS):
        centre = safe
        for way in WAYS:
            tried = shortened(centre + spoke * way, 1.0)
            command = command_of(bodies, world, body, tried, HOLONOMIC)
            cost = length(tried - wanted) + _threat(bodies, world, body, strangers, command, caution, ROOM)
            if cost < least - TIE:
                cost += _wall_cost(bodies, world, body, walls, command, caution)
            if cost < least - TIE and _is_allowed(bot, bots, scene, plans, cell, tried):
                safe, least = tried, cost
        spoke = scaled(spoke, SHRINKING)
    return safe


@lean_kernel
def _is_allowed(bot: np.record, bots: np.ndarray, scene: Scene, plans: Plans, cell: Cell, action: complex) -> bool:
    """Whether the shield would pass this action, beside the steps that teammates have planned."""
    path = plans.trial[0]
    if not is_safe(bot, scene, action, cell, path):
        return False
    for other in scene.near[bot.first_near : bot.end_near]:
        decides_too = other.mate != NO_PEER and bots[other.mate].decides
        if decides_too and meeting(bot, bots[other.mate], scene, plans, other, path, 0.0) != 0:
            return False
    return True


@lean_kernel
def _is_confined(bodies: Bodies, world: int, body: int, strangers: np.ndarray, walls: Barriers) -> bool:
    """Whether both a wall and a body that is no teammate are near."""
    place, radius = vector_at(bodies.position, world, body), bodies.radius[world, body]
    for other in range(bodies.radius.shape[1]):
        if other != body and strangers[other]:
            apart = length(vector_at(bodies.position, world, other) - place)
            if apart < radius + bodies.radius[world, other] + NEAR:
                return room_in_level(walls, bodies.level[world], place.real, place.imag, radius, WALL_NEAR) < WALL_NEAR
    return False


@lean_kernel
def _wall_cost(bodies: Bodies, world: int, body: int, walls: Barriers, velocity: complex, caution: Caution) -> float:
    """The cost of the speed that a wall would soon take from this velocity."""
    if caution.wall_weight == 0 or velocity == 0:
        return 0.0
    place, way, time = vector_at(bodies.position, world, body), unit(velocity), WALL_HORIZON * bodies.dt[world]
    needed, radius = length(velocity) * time, bodies.radius[world, body]
    free = sweep_level(walls, bodies.level[world], place.real, place.imag, way.real, way.imag, needed, radius)[0]
    return caution.wall_weight * (needed - free) / time / bodies.max_speed[world, body]


@lean_kernel
def _threat(
    bodies: Bodies, world: int, body: int, strangers: np.ndarray, velocity: complex, caution: Caution, room: float
) -> float:
    """The cost of the room that this velocity lacks, if the others keep theirs."""
    dt, place, total = bodies.dt[world], vector_at(bodies.position, world, body), 0.0
    change = length(velocity - vector_at(bodies.velocity, world, body))
    own = bodies.radius[world, body] + room + caution.per_change * dt * change
    for other in range(bodies.radius.shape[1]):
        if other != body and strangers[other]:
            offset, theirs = vector_at(bodies.position, world, other) - place, vector_at(bodies.velocity, world, other)
            drift = theirs - velocity
            time = min(max(-dot(offset, drift) / max(dot(drift, drift), 1e-12), dt), caution.horizon * dt)
            needed = own + bodies.radius[world, other] + caution.per_others_step * dt * length(theirs)
            total += max(needed - length(offset + scaled(drift, time)), 0.0) / time
    return WEIGHT * total / bodies.max_speed[world, body]
