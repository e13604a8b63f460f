"""Where a bot may step among bodies that it cannot plan with: its buffered Voronoi cell (Zhou et al. 2017).

A body's stopping path is where it would go if it were told to stand from now on: a point, unless it has latency or
limited acceleration. A line parts the stopping paths of each pair. A bot may take only a step after which its stopping
path stays on its own side of every such line, and clear of the walls. So standing is always safe, and stays so.

A body without a shield claims no half of the gap. A bot may follow it closely, but never into where it is now.
"""

import math
from typing import NamedTuple

import numpy as np

from navgym.body.drives import HOLONOMIC, Motion, command_in_effect, command_of, next_motion
from navgym.body.state import Bodies
from navgym.compiled import lean_kernel
from navgym.crowd.teams.state import NO_PEER, Scene
from navgym.geometry import dot, length, scaled, unit, vector_at
from navgym.level.barriers import Barriers
from navgym.world.raycast.sweep import sweep_level

BODY_SHARE, WALL_SHARE = 0.49, 0.8  # of a gap, which one step may close
FOLLOWING_SHARE = 0.98  # of the gap to a body that has no shield and is leaving
SKIN = 0.005  # metres of a gap that are never used
ROUNDING = 1e-9  # metres; else a bot with no gap left could not even slide
WALL_SKIN = 0.002  # metres on the radius, so that no run of shallow steps ends in a graze


class Cell(NamedTuple):
    """The half-planes dot(normal, point) <= limit."""

    normals: np.ndarray
    limits: np.ndarray
    margin: float  # metres to keep from walls and bodies, besides the skin


@lean_kernel
def reach_of(bodies: Bodies, world: int, body: int, extra_steps: int) -> float:
    """The longest that a body's next step and its stopping after that can be."""
    speed = max(bodies.max_speed[world, body], length(vector_at(bodies.velocity, world, body)))
    seconds = (1 + extra_steps) * bodies.dt[world] + bodies.latency[world, body]
    return speed * (seconds + speed / (2 * bodies.max_acceleration[world, body]))


@lean_kernel
def path_corners(scene: Scene) -> int:
    return scene.bodies.commands.shape[2] + 2 + scene.extra_steps


@lean_kernel
def stopping_path(bodies: Bodies, world: int, body: int, command: complex, drive: int, path: np.ndarray) -> None:
    """Where the body is after each step if it is given `command` and then told to stand, and where it then rests.

    In a longer `path` than the queue of commands needs, the command lasts longer.
    """
    dt, place = bodies.dt[world], vector_at(bodies.position, world, body)
    most = bodies.max_acceleration[world, body] * dt
    for corner in range(len(path)):
        path[corner] = place
    if not bodies.active[world, body] or (command == 0 and bodies.latency[world, body] == 0 and most == np.inf):
        return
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
    path[-1] = place


@lean_kernel
def extent_of(path: np.ndarray) -> float:
    extent = 0.0
    for corner in range(1, len(path)):
        extent += length(path[corner] - path[corner - 1])
    return extent


@lean_kernel
def find_cell(
    bot: np.record, bots: np.ndarray, scene: Scene, cell: Cell, paths: np.ndarray, all_teammates: bool
) -> int:
    """Fill in a side for each near body, and count them. `paths` is room for two stopping paths."""
    bodies, world, sides = scene.bodies, bot.world, 0
    own, theirs, held = paths[0], paths[1], (1 + scene.extra_steps) * bodies.dt[world]
    stops_at_once = bot.max_acceleration == np.inf and bodies.latency[world, bot.body] == 0
    can_follow = (stops_at_once or not scene.may_halt) and not bot.is_stunned
    for other in scene.near[bot.first_near : bot.end_near]:
        if other.mate != NO_PEER and (all_teammates or (can_follow and _keeps_to_plan(bots[other.mate]))):
            continue
        if not sides:
            stopping_path(bodies, world, bot.body, 0j, scene.drive, own)
        stopping_path(bodies, world, other.body, 0j, scene.drive, theirs)
        normal = _parting_direction(own, theirs)
        limit = _furthest(own, normal)
        gap = max(-_furthest(theirs, -normal) - limit - other.contact - SKIN - cell.margin, 0.0)
        leaving = 0.0 if other.has_shield else max(dot(other.velocity, normal), 0.0)
        cell.normals[sides] = normal
        cell.limits[sides] = limit + min(BODY_SHARE * gap + leaving * held, FOLLOWING_SHARE * gap)
        sides += 1
    return sides


@lean_kernel
def _keeps_to_plan(mate: np.record) -> bool:
    return mate.decides and not mate.is_stunned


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
        one, other = nearest_on(start, corner), nearest_on(end, corner)
        nearest, start = (one, start) if dot(one, one) < dot(other, other) else (other, end)
        end = corner
    return unit(nearest)


@lean_kernel
def nearest_on(start: complex, end: complex) -> complex:
    """The point of a segment that is nearest the origin."""
    span = end - start
    return start + scaled(span, min(max(-dot(start, span) / max(dot(span, span), 1e-300), 0.0), 1.0))


@lean_kernel
def is_safe(bot: np.record, scene: Scene, action: complex, cell: Cell, path: np.ndarray) -> bool:
    """Whether the bot can take this action and still stop inside its cell and short of the walls. Fills in `path`."""
    bodies, world, body = scene.bodies, bot.world, bot.body
    stopping_path(bodies, world, body, command_of(bodies, world, body, action, scene.drive), scene.drive, path)
    for side in range(len(cell.limits)):
        if _furthest(path, cell.normals[side]) > cell.limits[side] + ROUNDING:
            return False
    return _is_clear(bodies, world, body, path, scene.walls, cell.margin)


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
