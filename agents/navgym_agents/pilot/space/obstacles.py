"""Turning pymunk's shapes into the barriers and discs that controllers know."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.crowd.neighbors import FOUND, NeighborGrid, build_grid, nearest
from navgym.crowd.teams.survey import near_gap
from navgym.level.barriers import Barriers, gather
from navgym.sensing.local_worlds import (
    BOT,
    WorldArrays,
    add_disc,
    add_wall,
    all_fitted,
    clear_world,
    mark_peer,
    next_barrier,
)
from navgym_agents.pilot.space.reader import HAZARD, MOVERS_REACH, UNMARKED, NearbyShapes
from navgym_agents.pilot.space.shapes import DYNAMIC, STATIC

BOTS_SEEN = 16  # the rest of an army is hidden behind these
LEAST_SIDE = 1e-9  # metres
CREEPING = 0.01  # of the bot's top speed; a slower shape stands still


class MarkedGround(NamedTuple):
    metres_per_unit: float
    reach: float  # metres
    ledges: Barriers  # the rises and drops of the marked steps
    found: np.ndarray  # room for an index to each of them


class Placed(NamedTuple):
    """A shape's frame, in metres."""

    origin: complex
    to_world: complex  # turns and scales a corner
    velocity: complex
    spin: float
    radius: float


class OtherBots(NamedTuple):
    rows: np.ndarray  # of this pilot's own, in the two tables
    motions: np.ndarray  # and their MOTION
    piloted: np.ndarray  # PILOTED
    records: np.ndarray


@kernel
def add_obstacles(arrays: WorldArrays, nearby: NearbyShapes, terrain: MarkedGround, others: OtherBots) -> bool:
    shapes, scale, parts_start = nearby.shapes, terrain.metres_per_unit, 0
    grid, near = _grid_of(others, MOVERS_REACH * terrain.reach / scale, arrays.bodies.dt[0])
    found = np.empty(len(others.piloted), FOUND)
    for world in range(len(others.rows)):
        clear_world(arrays, world)
        bot = _place_bot(arrays, world, others.motions[world], scale)
        if not arrays.bodies.active[world, BOT]:
            continue
        parts = nearby.parts[parts_start : nearby.parts_end[world]]
        parts_start = nearby.parts_end[world]
        for each in found[: _nearest_bots(grid, others, world, parts, near, found)]:
            _add_peer(arrays, world, each.body, others, scale)
        for index in range(len(shapes.outlines)):
            outline = shapes.outlines[index]
            reach = terrain.reach * (1 if outline.body_type == STATIC else MOVERS_REACH)
            if not _is_near(outline, bot / scale, reach / scale):
                continue
            if _blocks(shapes.contacts[index], nearby.marks[index], parts):
                _add_shape(arrays, world, outline, shapes.corners[int(outline.first) : int(outline.end)], terrain)
        for index in range(gather(terrain.ledges, 0, bot.real, bot.imag, terrain.reach, terrain.found)):
            arrays.pool.barriers[next_barrier(arrays, world)] = terrain.ledges.barriers[terrain.found[index]]
    return all_fitted(arrays)


@kernel
def _grid_of(others: OtherBots, reach: float, dt: float) -> tuple[NeighborGrid, float]:
    """The piloted bodies in the space's units, and the distance within which two of them could soon touch."""
    count = len(others.piloted)
    places, is_there = np.empty((1, count, 2)), np.empty((1, count), np.bool_)
    radius = stopping = 0.0
    for row in range(count):
        body, bot = others.piloted[row], others.records[row]
        places[0, row, 0], places[0, row, 1] = body.motion.origin.real, body.motion.origin.imag
        is_there[0, row] = body.index >= 0 and cmath.isfinite(body.motion.origin + body.motion.velocity)
        if is_there[0, row]:
            speed = max(bot.max_speed, abs(body.motion.velocity) / bot.scale)
            radius = max(radius, bot.radius * bot.scale)
            stopping = max(stopping, speed * (dt + speed / (2 * bot.max_acceleration)) * bot.scale)
    near = 2 * radius + near_gap(0.0, stopping, stopping)
    return build_grid(places, is_there, max(reach + radius, near), BOTS_SEEN), near


@lean_kernel
def _nearest_bots(
    grid: NeighborGrid, others: OtherBots, world: int, parts: np.ndarray, near: float, found: np.ndarray
) -> int:
    """The BOTS_SEEN nearest that the bot would collide with, and any more within `near`."""
    place, wanted = others.motions[world].origin, 2 * BOTS_SEEN
    while True:
        count, kept = nearest(grid, 0, place.real, place.imag, others.rows[world], found[:wanted]), 0
        for index in range(count):
            if kept >= BOTS_SEEN and found[index].distance_squared > near * near:
                return kept
            if _blocks(others.piloted[found[index].body].contact, UNMARKED, parts):
                found[kept].body = found[index].body
                kept += 1
        if count < wanted:
            return kept
        wanted *= 2


@lean_kernel
def _is_near(outline: np.record, point: complex, reach: float) -> bool:
    dx = max(outline.left - point.real, point.real - outline.right, 0.0)
    dy = max(outline.bottom - point.imag, point.imag - outline.top, 0.0)
    return dx * dx + dy * dy < reach * reach


@lean_kernel
def _blocks(shape: np.record, mark: int, parts: np.ndarray) -> bool:
    """By pymunk's rules of collision, unless the shape is marked."""
    collides = False
    for part in parts:
        if part.body == shape.body:
            return False
        same_group = part.group != 0 and part.group == shape.group
        collides |= not same_group and part.categories & shape.mask != 0 and part.mask & shape.categories != 0
    return collides if mark == UNMARKED else mark == HAZARD


@lean_kernel
def _place_bot(arrays: WorldArrays, world: int, motion: np.record, metres_per_unit: float) -> complex:
    bodies, position, velocity = arrays.bodies, motion.origin * metres_per_unit, motion.velocity * metres_per_unit
    bodies.position[world, BOT, 0], bodies.position[world, BOT, 1] = position.real, position.imag
    bodies.velocity[world, BOT, 0], bodies.velocity[world, BOT, 1] = velocity.real, velocity.imag
    fastest = bodies.max_turn_rate[world, BOT]
    bodies.heading[world, BOT], bodies.turn_rate[world, BOT] = motion.angle, min(max(motion.spin, -fastest), fastest)
    return position


@lean_kernel
def _add_peer(arrays: WorldArrays, world: int, row: int, others: OtherBots, scale: float) -> None:
    """Another bot is the disc that it takes itself for, whatever its shapes."""
    motion, peer = others.piloted[row].motion, others.records[row]
    velocity, theirs = motion.velocity * scale, peer.scale * scale
    add_disc(arrays, world, motion.origin * scale, velocity, peer.radius * theirs, velocity != 0)
    mark_peer(arrays, world, row, motion.angle, peer.max_speed * theirs, peer.max_acceleration * theirs)


@lean_kernel
def _add_shape(arrays: WorldArrays, world: int, outline: np.record, corners: np.ndarray, terrain: MarkedGround) -> None:
    scale = terrain.metres_per_unit
    to_world = cmath.rect(scale, outline.angle)
    shape = Placed(outline.origin * scale, to_world, outline.velocity * scale, outline.spin, outline.radius * scale)
    count, first = len(corners), shape.origin + corners[0] * to_world
    if count == 1 or abs(corners[1] - corners[0]) * scale < LEAST_SIDE:
        if outline.body_type == STATIC:
            add_wall(arrays, world, first, 0j, shape.radius, 0j, 0j)
        else:
            reacts = outline.body_type == DYNAMIC and shape.velocity != 0
            add_disc(arrays, world, first, _velocity_at(shape, first), shape.radius, reacts)
        return
    for index in range(count):
        start, span = shape.origin + corners[index] * to_world, _side(corners, index) * to_world
        along = span / abs(span)
        before, after = _side(corners, index - 1) * to_world, _side(corners, index + 1) * to_world
        before, after = before / abs(before), after / abs(after)
        add_wall(arrays, world, start - 1j * along * shape.radius, span, 0.0, before, after)
        add_wall(arrays, world, start, 0j, shape.radius, before, along)
        speed = max(abs(_velocity_at(shape, start)), abs(_velocity_at(shape, start + span)))
        if outline.body_type != STATIC and speed > CREEPING * arrays.bodies.max_speed[world, BOT]:
            _add_side_discs(arrays, world, shape, start, span, MOVERS_REACH * terrain.reach)


@lean_kernel
def _side(corners: np.ndarray, index: int) -> complex:
    return corners[(index + 1) % len(corners)] - corners[index % len(corners)]


@lean_kernel
def _velocity_at(shape: Placed, point: complex) -> complex:
    return shape.velocity + 1j * shape.spin * (point - shape.origin)


@lean_kernel
def _add_side_discs(
    arrays: WorldArrays, world: int, shape: Placed, start: complex, span: complex, reach: float
) -> None:
    """Only discs have velocities, so a moving side is also a string of discs, large enough to leave no notch."""
    bot = complex(arrays.bodies.position[world, BOT, 0], arrays.bodies.position[world, BOT, 1])
    bot_radius = arrays.bodies.radius[world, BOT]
    count = math.ceil(abs(span) / (bot_radius + shape.radius))
    radius = math.hypot(bot_radius + shape.radius, abs(span) / count / 2) - bot_radius
    for index in range(count):
        centre = start + span * (index / count)
        if (centre.real - bot.real) ** 2 + (centre.imag - bot.imag) ** 2 < (reach + radius) ** 2:
            add_disc(arrays, world, centre, _velocity_at(shape, centre), radius, False)
