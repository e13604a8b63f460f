"""Swerving from a body that is no teammate. Slowing cannot avoid one that comes at the bot.

It searches the safe steps, in ever smaller rings, for the one nearest the wanted step that stays clear.
"""

import math
from typing import NamedTuple

import numpy as np

from navgym.body.drives import HOLONOMIC, command_of, slowed
from navgym.body.state import Bodies
from navgym.compiled import kernel, lean_kernel, run_on_cores
from navgym.filters.protocol import Filter, Situation
from navgym.filters.safe_cell import (
    Cell,
    ShieldRequest,
    blank_paths,
    find_cell,
    find_stopping_paths,
    is_safe,
    shield_request,
)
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
        request = shield_request(team, actions, situation.margin)
        wanted = situation.wanted.reshape(request.actions.shape)
        grain = max(2048 // team.count, 1)
        run_on_cores(_dodge_worlds, team.shape[0], team.bodies, team.barriers, request, wanted, grain=grain)
        return request.actions.reshape(len(team), 2)


@kernel
def _dodge_worlds(
    first_world: int, end_world: int, bodies: Bodies, walls: Barriers, request: ShieldRequest, wanted: np.ndarray
) -> None:
    paths, room, trial = blank_paths(bodies, request)
    for world in range(first_world, end_world):
        find_stopping_paths(bodies, world, request, paths)
        for member in range(request.actions.shape[1]):
            body, asked = request.first + member, vector_at(wanted, world, member)
            if not bodies.active[world, body] or asked == 0:
                continue
            sides = find_cell(bodies, world, body, request, paths, room)
            cell = Cell(room.normals[:sides], room.limits[:sides], room.margin)
            safe = vector_at(request.actions, world, member)
            action = _dodged(bodies, world, body, request, asked, safe, cell, trial, walls)
            request.actions[world, member, 0] = action.real
            request.actions[world, member, 1] = action.imag


@lean_kernel
def _dodged(
    bodies: Bodies,
    world: int,
    body: int,
    request: ShieldRequest,
    wanted: complex,
    safe: complex,
    cell: Cell,
    trial: np.ndarray,
    walls: Barriers,
) -> complex:
    """The action to take in place of `safe`, which is the `wanted` one after trimming."""
    wanted, command = slowed(wanted, 1.0, HOLONOMIC), command_of(bodies, world, body, safe, HOLONOMIC)
    caution = BY_A_WALL if _is_confined(bodies, world, body, request, walls) else IN_THE_OPEN
    cut, wall_cost = length(safe - wanted), _wall_cost(bodies, world, body, walls, command, caution)
    if wall_cost + _threat(bodies, world, body, request, command, caution, NEAR if cut > TRIMMED else ROOM) == 0:
        return safe
    least, spoke = cut + wall_cost + _threat(bodies, world, body, request, command, caution, ROOM), unit(wanted)
    for _ in range(RINGS):
        centre = safe
        for way in WAYS:
            tried = shortened(centre + spoke * way, 1.0)
            command = command_of(bodies, world, body, tried, HOLONOMIC)
            cost = length(tried - wanted) + _threat(bodies, world, body, request, command, caution, ROOM)
            if cost < least - TIE:
                cost += _wall_cost(bodies, world, body, walls, command, caution)
            if cost < least - TIE and is_safe(bodies, world, body, command, HOLONOMIC, cell, trial, walls):
                safe, least = tried, cost
        spoke = scaled(spoke, SHRINKING)
    return safe


@lean_kernel
def _is_confined(bodies: Bodies, world: int, body: int, request: ShieldRequest, walls: Barriers) -> bool:
    """Whether both a wall and a body that is no teammate are near."""
    place, radius = vector_at(bodies.position, world, body), bodies.radius[world, body]
    for other in range(bodies.radius.shape[1]):
        if other != body and request.visible[world, other] and not request.teammates[world, other]:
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
    bodies: Bodies, world: int, body: int, request: ShieldRequest, velocity: complex, caution: Caution, room: float
) -> float:
    """The cost of the room that this velocity lacks, if the others keep theirs."""
    dt, place, total = bodies.dt[world], vector_at(bodies.position, world, body), 0.0
    change = length(velocity - vector_at(bodies.velocity, world, body))
    own = bodies.radius[world, body] + room + caution.per_change * dt * change
    for other in range(bodies.radius.shape[1]):
        if other != body and request.visible[world, other] and not request.teammates[world, other]:
            offset, theirs = vector_at(bodies.position, world, other) - place, vector_at(bodies.velocity, world, other)
            drift = theirs - velocity
            time = min(max(-dot(offset, drift) / max(dot(drift, drift), 1e-12), dt), caution.horizon * dt)
            needed = own + bodies.radius[world, other] + caution.per_others_step * dt * length(theirs)
            total += max(needed - length(offset + scaled(drift, time)), 0.0) / time
    return WEIGHT * total / bodies.max_speed[world, body]
