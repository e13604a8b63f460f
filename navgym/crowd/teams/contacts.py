"""What limits a bot's velocity in the joint step: its nearest teammates, other bodies and walls."""

from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.crowd.teams.safe_cell import SKIN, WALL_SKIN, Cell
from navgym.crowd.teams.state import CONTACT, MOST_CONTACTS, NO_PEER, USUAL_RADIUS, Scene
from navgym.geometry import dot, length, scaled, unit, vector_at
from navgym.level.barriers import gather, offset_from
from navgym.world.raycast.sweep import DROP, faces

MOST_WALLS = 64  # faces and corners that are looked at
TEAMMATE_SHARE, WHEELED_SHARE, WALL_SHARE = 0.35, 0.25, 0.75  # of a gap, which one step may close
ROOM = 0.08  # of the smaller bot's size, which teammates leave between them
PARTING = 0.3  # the share of missing room that a step makes up
SAME_WALL = 0.99  # the cosine between two normals of which only the tighter is kept
SAME_CONTACT = 0.9  # and between a contact's normals in two steps
HAIR = 1e-6  # metres, so that rounding cannot make a solved step unsafe


class Scratch(NamedTuple):
    contacts: np.ndarray
    walls: np.ndarray


@kernel
def blank_scratch() -> Scratch:
    return Scratch(np.empty(MOST_CONTACTS, CONTACT), np.empty(MOST_WALLS, np.int64))


@lean_kernel
def find_contacts(bot: np.record, bots: np.ndarray, scene: Scene, cell: Cell, scratch: Scratch) -> None:
    """`cell` holds the sides towards bodies that are no teammates. A contact that lasts keeps its push."""
    before = scratch.contacts[: bot.contact_count]
    for index in range(len(before)):
        before[index] = bot.contacts[index]
    bot.contact_count = 0
    _list_contacts(bot, bots, scene, cell, scratch.walls)
    for contact in bot.contacts[: bot.contact_count]:
        contact.push = 0.0
        for old in before:
            if old.other == contact.other and dot(old.normal, contact.normal) > SAME_CONTACT:
                contact.push = old.push


@lean_kernel
def _list_contacts(bot: np.record, bots: np.ndarray, scene: Scene, cell: Cell, found: np.ndarray) -> None:
    bodies, world, body = scene.bodies, bot.world, bot.body
    velocity = vector_at(bodies.velocity, world, body)
    start = bot.position + scaled(velocity, bodies.latency[world, body])  # where a new command takes effect
    horizon = _horizon(scene, world, body)
    for other in scene.near[bot.first_near : bot.end_near]:
        if other.mate != NO_PEER:
            _add_teammate(bot, bots[other.mate], scene, other, horizon)
    for side in range(len(cell.limits)):
        room = cell.limits[side] - dot(cell.normals[side], start) - HAIR
        _add(bot, cell.normals[side], max(room, 0.0) / horizon, NO_PEER, bot.max_speed)

    radius, skin = bodies.radius[world, body], SKIN + WALL_SKIN + cell.margin + 0.01 * bot.radius
    reach = radius + skin + length(start - bot.position) + bot.max_speed * horizon / WALL_SHARE
    for index in range(gather(scene.walls, bodies.level[world], bot.position.real, bot.position.imag, reach, found)):
        wall = scene.walls.barriers[found[index]]
        dx, dy = offset_from(wall, bot.position.real, bot.position.imag)
        if faces(wall, dx, dy):
            normal = unit(complex(-dx, -dy))
            gap = length(complex(dx, dy)) - wall.thickness - (0.0 if wall.kind == DROP else radius)
            room = gap - skin - dot(normal, start - bot.position)
            _add(bot, normal, WALL_SHARE * max(room, -PARTING * skin) / horizon, NO_PEER, bot.max_speed)


@lean_kernel
def _horizon(scene: Scene, world: int, body: int) -> float:
    """The seconds that, times the velocity, give a step and the braking after it."""
    bodies = scene.bodies
    dt, acceleration = bodies.dt[world], bodies.max_acceleration[world, body]
    speed = min(length(vector_at(bodies.velocity, world, body)) + acceleration * dt, bodies.max_speed[world, body])
    return dt * (1 + scene.extra_steps) + speed / (2 * acceleration)


@lean_kernel
def _add_teammate(bot: np.record, mate: np.record, scene: Scene, other: np.record, horizon: float) -> None:
    bodies, world = scene.bodies, bot.world
    normal = unit(other.offset)
    if other.offset == 0 and (mate.world, mate.body) < (world, bot.body):  # two on one spot part along x
        normal = -normal
    drift = scaled(vector_at(bodies.velocity, world, bot.body), bodies.latency[world, bot.body])
    drift -= scaled(other.velocity, bodies.latency[world, other.body])
    kept = 0.0 if bot.rests and mate.rests else ROOM * min(bot.radius, other.contact - bot.radius) / USUAL_RADIUS
    room = other.gap - dot(normal, drift) - kept - (SKIN if other.gap < 0 else 0.0)
    share = WHEELED_SHARE if bot.turns else TEAMMATE_SHARE
    limit = (share if room > 0 else PARTING) * room / (max(horizon, _horizon(scene, world, other.body)))
    _add(bot, normal, limit, other.mate, bot.max_speed + mate.max_speed * mate.scale / bot.scale)


@lean_kernel
def _add(bot: np.record, normal: complex, limit: float, other: int, fastest: float) -> None:
    """Keep a contact that could bind. If there is no room, it replaces the loosest."""
    if limit >= fastest:
        return
    slot, loosest = bot.contact_count, 0
    for index in range(bot.contact_count):
        contact = bot.contacts[index]
        if other == NO_PEER and contact.other == NO_PEER and dot(contact.normal, normal) > SAME_WALL:
            slot = index
            break
        if contact.limit > bot.contacts[loosest].limit:
            loosest = index
    if slot == MOST_CONTACTS:
        slot = loosest
    if slot == bot.contact_count:
        bot.contact_count += 1
    elif bot.contacts[slot].limit <= limit * bot.scale:
        return
    contact = bot.contacts[slot]
    contact.normal, contact.limit, contact.other = normal, limit * bot.scale, other
