"""Where a bot may step: the shield's buffered Voronoi cell (Zhou et al. 2017).

A body's stopping path is where it would go if it were told to stand from now on: a point, unless it has latency or
limited acceleration. A line parts the stopping paths of each pair. A bot may take only a step after which its stopping
path stays on its own side of every such line, and clear of the walls. So standing is always safe, and stays so.

A body that is no teammate claims no half of the gap. A bot may follow it closely, but never into where it is now.
"""

import math
from typing import NamedTuple

import numpy as np

from navgym.body.drives import HOLONOMIC, Motion, command_in_effect, next_motion
from navgym.body.state import Bodies
from navgym.compiled import kernel, lean_kernel
from navgym.controllers import Team
from navgym.geometry import dot, length, scaled, unit, vector_at
from navgym.level.barriers import Barriers
from navgym.world.raycast.sweep import sweep_level

BODY_SHARE, WALL_SHARE = 0.49, 0.8  # of a gap, which one step may close
FOLLOWING_SHARE = 0.98  # of the gap to a body that is no teammate and is leaving
SKIN = 0.005  # metres of a gap that are never used
WALL_SKIN = 0.002  # metres on the radius, so that no run of shallow steps ends in a graze


class ShieldRequest(NamedTuple):
    first: int
    drive: int  # its code
    stop: complex  # the action that stands still
    visible: np.ndarray  # (W, B) bool
    teammates: np.ndarray  # (W, B) bool
    actions: np.ndarray  # (W, n, 2), to be changed
    margin: float
    extra_steps: int


def shield_request(team: Team, actions: np.ndarray, margin: float) -> ShieldRequest:
    visible, drive = team.visible, team.drive_kind
    teammates = visible if team.teammates is None else team.teammates
    own = np.array(actions, float).reshape(*team.shape, 2)
    return ShieldRequest(team.first, drive.code, drive.stop, visible, teammates, own, float(margin), team.extra_steps)


class Paths(NamedTuple):
    corners: np.ndarray  # (B, k) complex
    extents: np.ndarray  # (B,) each one's length


class Cell(NamedTuple):
    """The half-planes dot(normal, point) <= limit."""

    normals: np.ndarray
    limits: np.ndarray
    margin: float  # metres to keep from walls, besides the skin


@kernel
def blank_paths(bodies: Bodies, request: ShieldRequest) -> tuple[Paths, Cell, np.ndarray]:
    """Room for one world's stopping paths, for one bot's cell, and for a path on trial."""
    count, corners = bodies.radius.shape[1], bodies.commands.shape[2] + 2 + request.extra_steps
    paths = Paths(np.empty((count, corners), np.complex128), np.zeros(count))
    cell = Cell(np.empty(count, np.complex128), np.empty(count), request.margin)
    return paths, cell, np.empty(corners, np.complex128)


@lean_kernel
def find_stopping_paths(bodies: Bodies, world: int, request: ShieldRequest, paths: Paths) -> None:
    for body in range(len(paths.extents)):
        if request.visible[world, body] or bodies.active[world, body]:
            paths.extents[body] = stopping_path(bodies, world, body, 0j, request.drive, paths.corners[body])


@lean_kernel
def stopping_path(bodies: Bodies, world: int, body: int, command: complex, drive: int, path: np.ndarray) -> float:
    """Where the body is after each step if it is given `command` and then told to stand, and where it then rests.

    Returns the length of that path. In a longer `path` than the queue of commands needs, the command lasts longer.
    """
    dt, place = bodies.dt[world], vector_at(bodies.position, world, body)
    most = bodies.max_acceleration[world, body] * dt
    for corner in range(len(path)):
        path[corner] = place
    if not bodies.active[world, body] or (command == 0 and bodies.latency[world, body] == 0 and most == np.inf):
        return 0.0
    motion = Motion(vector_at(bodies.velocity, world, body), bodies.heading[world, body])
    extra_steps = len(path) - 2 - bodies.commands.shape[2]
    for step in range(len(path) - 2):
        in_effect = command_in_effect(bodies, world, body, command, max(step - extra_steps, 0))
        motion = next_motion(bodies, world, body, motion, in_effect, drive)
        path[step + 1] = place = place + scaled(motion.velocity, dt)
    speed = length(motion.velocity)
    if speed > most:
        steps = math.floor(speed / most)
        way = (
            unit(motion.velocity) if drive == HOLONOMIC else complex(math.cos(motion.heading), math.sin(motion.heading))
        )
        place += scaled(way, steps * (speed - most * (steps + 1) / 2) * dt)
    path[-1], extent = place, 0.0
    for corner in range(1, len(path)):
        extent += length(path[corner] - path[corner - 1])
    return extent


@lean_kernel
def find_cell(bodies: Bodies, world: int, body: int, request: ShieldRequest, stopping: Paths, cell: Cell) -> int:
    """Fill in a side for each body that is near enough to matter, and count them."""
    paths, extents = stopping
    own, sides = paths[body], 0
    top_speed = max(bodies.max_speed[world, body], length(vector_at(bodies.velocity, world, body)))
    held = (1 + request.extra_steps) * bodies.dt[world]
    seconds = held + bodies.latency[world, body] + top_speed / (2 * bodies.max_acceleration[world, body])
    reach = top_speed * seconds + extents[body]
    for other in range(len(paths)):
        if other == body or not request.visible[world, other]:
            continue
        contact, theirs = bodies.radius[world, body] + bodies.radius[world, other] + SKIN + request.margin, paths[other]
        apart, least = theirs[0] - own[0], contact + extents[body] + extents[other] + reach / BODY_SHARE
        if dot(apart, apart) > least * least:
            continue
        normal = _parting_direction(own, theirs)
        limit = _furthest(own, normal)
        cell.normals[sides] = normal
        gap = max(-_furthest(theirs, -normal) - limit - contact, 0.0)
        leaving = 0.0 if request.teammates[world, other] else dot(vector_at(bodies.velocity, world, other), normal)
        cell.limits[sides] = limit + min(BODY_SHARE * gap + max(leaving, 0.0) * held, FOLLOWING_SHARE * gap)
        sides += 1
    return sides


@lean_kernel
def _support(points: np.ndarray, direction: complex) -> complex:
    best = points[0]
    for point in points:
        if dot(point, direction) > dot(best, direction):
            best = point
    return best


@lean_kernel
def _furthest(points: np.ndarray, direction: complex) -> float:
    return dot(_support(points, direction), direction)


@lean_kernel
def _parting_direction(own: np.ndarray, theirs: np.ndarray) -> complex:
    """From one path's convex hull to the other's, where they are nearest (Gilbert, Johnson, Keerthi 1988)."""
    nearest = start = end = theirs[0] - own[0]
    for _ in range(2 * len(own)):
        corner = _support(theirs, -nearest) - _support(own, nearest)
        if dot(nearest, nearest - corner) <= 1e-14:
            break
        one, other = _nearest_on(start, corner), _nearest_on(end, corner)
        nearest, start = (one, start) if dot(one, one) < dot(other, other) else (other, end)
        end = corner
    return unit(nearest)


@lean_kernel
def _nearest_on(start: complex, end: complex) -> complex:
    """The point of a segment that is nearest the origin."""
    span = end - start
    return start + scaled(span, min(max(-dot(start, span) / max(dot(span, span), 1e-300), 0.0), 1.0))


@lean_kernel
def worst_side(path: np.ndarray, cell: Cell) -> tuple[complex, float]:
    """The normal of the side that the path goes furthest beyond, and by how much; 0 if it stays inside."""
    normal, most = 0j, 0.0
    for side in range(len(cell.limits)):
        excess = _furthest(path, cell.normals[side]) - cell.limits[side]
        if excess > most:
            normal, most = cell.normals[side], excess
    return normal, most


@lean_kernel
def is_safe(
    bodies: Bodies, world: int, body: int, command: complex, drive: int, cell: Cell, path: np.ndarray, walls: Barriers
) -> bool:
    """Whether the bot can take this command and still stop inside its cell and short of the walls. Fills in `path`."""
    stopping_path(bodies, world, body, command, drive, path)
    return worst_side(path, cell)[1] == 0 and _is_clear(bodies, world, body, path, walls, cell.margin)


@lean_kernel
def _is_clear(bodies: Bodies, world: int, body: int, path: np.ndarray, walls: Barriers, margin: float) -> bool:
    radius = bodies.radius[world, body] + WALL_SKIN + margin
    for corner in range(len(path) - 1):
        start, span = path[corner], path[corner + 1] - path[corner]
        if span != 0:
            way, needed = unit(span), length(span) / WALL_SHARE + SKIN
            if sweep_level(walls, bodies.level[world], start.real, start.imag, way.real, way.imag, needed, radius)[1]:
                return False
    return True
