"""The shield of a wheeled robot: it passes only commands after which the robot can brake clear of all it knows.

Braking keeps the robot on its arc, so what was safe at the last step is still safe, unless something has moved.
"""

import cmath
from typing import NamedTuple

import numpy as np

from navgym.body.drives import WHEELED, command_in_effect, command_of, next_twist, twist_of
from navgym.body.state import Bodies
from navgym.body.wheels import arc_velocity
from navgym.compiled import kernel, lean_kernel
from navgym.geometry import dot, scaled, vector_at
from navgym.robot.fleet import Models, outline_of
from navgym.robot.outline import Outline, gap_to_point
from navgym.robot.surroundings import Surroundings

MARGIN = 0.012  # metres; it covers what hides between two beams
SLOW = 0.3  # metres a second, above which it grows
STRAY_TIME, STRAY_SHARE = 0.01, 0.1  # by the metres of this many seconds, and of this share of the delay
CREEP = 2e-4  # metres by which a robot that is within the margin already may still come nearer
SPACING = 0.01  # metres that the outline moves between two checks, where it is as near as that to something
NOTICED = 0.5  # metres
MOST_STEPS = 2000
# What is tried in turn, as shares of the speed and of the turn rate that were asked for.
LADDER = ((1.0, 1.0), (0.6, 0.6), (0.5, 1.0), (0.3, 0.3), (0.0, 0.5), (0.1, 0.1), (0.2, 0.0))


class OutlineRequest(NamedTuple):
    first: int
    models: Models
    around: Surroundings
    actions: np.ndarray  # (W, n, 2), to be trimmed
    margin: float  # besides MARGIN
    extra_steps: int


@kernel
def shield_outlines(first_world: int, end_world: int, bodies: Bodies, request: OutlineRequest) -> None:
    nearby, actions = np.empty(request.around.points.shape[2], np.complex128), request.actions
    for world in range(first_world, end_world):
        for member in range(actions.shape[1]):
            if bodies.active[world, request.first + member]:
                safe = _trimmed(
                    bodies, world, request.first + member, vector_at(actions, world, member), request, nearby
                )
                actions[world, member, 0], actions[world, member, 1] = safe.real, safe.imag


@lean_kernel
def _trimmed(
    bodies: Bodies, world: int, robot: int, action: complex, request: OutlineRequest, nearby: np.ndarray
) -> complex:
    own = outline_of(request.models, bodies.chassis[world, robot].model)
    outline = Outline(own.corners, own.rounding + request.margin, own.radius + request.margin)
    points = nearby[: _gather(bodies, world, robot, request, outline, nearby)]
    gap = _least_gap(outline, points, 0j, 0.0)
    for speed, turn in LADDER:
        tried = complex(speed * min(max(action.real, -1.0), 1.0), turn * min(max(action.imag, -1.0), 1.0))
        command = command_of(bodies, world, robot, tried, WHEELED)
        if _stops_clear(bodies, world, robot, command, request.extra_steps, outline, points, gap):
            return tried
    return 0j


@lean_kernel
def _gather(
    bodies: Bodies, world: int, robot: int, request: OutlineRequest, outline: Outline, nearby: np.ndarray
) -> int:
    """Put the points that the robot could reach before it stops in `nearby`, in its frame, and count them."""
    chassis, twist, dt = bodies.chassis[world, robot], twist_of(bodies, world, robot), bodies.dt[world]
    top_speed = max(bodies.max_speed[world, robot], chassis.max_reverse_speed)
    acceleration, around = bodies.max_acceleration[world, robot], request.around
    late = dt * (1 + request.extra_steps) + bodies.latency[world, robot]
    speed = min(abs(twist.real) + acceleration * late, top_speed)
    turning = abs(twist.imag) / chassis.max_turn_acceleration + late
    reach = (
        outline.radius + MARGIN + _allowance(top_speed, late) + speed * (late + max(speed / acceleration, turning) / 2)
    )
    centre, inverse, count = vector_at(bodies.position, world, robot), cmath.rect(1.0, -bodies.heading[world, robot]), 0
    for point in around.points[world, robot, : around.point_count[world, robot]]:
        if dot(point - centre, point - centre) < reach * reach:
            nearby[count] = (point - centre) * inverse
            count += 1
    return count


@lean_kernel
def _allowance(speed: float, late: float) -> float:
    """More margin, since a robot strays further from its arc the faster it is, and the later it is corrected."""
    return max(abs(speed) - SLOW, 0.0) * (STRAY_TIME + STRAY_SHARE * late)


@lean_kernel
def _least_gap(outline: Outline, points: np.ndarray, place: complex, yaw: float) -> float:
    least, inverse = NOTICED, cmath.rect(1.0, -yaw)
    for point in points:
        if dot(point - place, point - place) < (outline.radius + max(least, 0.0)) ** 2:
            least = min(least, gap_to_point(outline, (point - place) * inverse))
    return least


@lean_kernel
def _stops_clear(
    bodies: Bodies,
    world: int,
    robot: int,
    command: complex,
    extra_steps: int,
    outline: Outline,
    points: np.ndarray,
    gap: float,
) -> bool:
    """Whether the robot stays clear if it is given `command` and then told to stand. `gap` is its present one."""
    dt, twist, place, yaw = bodies.dt[world], twist_of(bodies, world, robot), 0j, 0.0
    late = bodies.latency[world, robot] + extra_steps * dt
    least = min(MARGIN, gap - CREEP * (gap > MARGIN / 2)) + _allowance(command.real, late)
    if gap < least:
        return False
    unchecked = max(gap - least, SPACING / 2)  # how far the outline may move before the next check
    for step in range(MOST_STEPS):
        in_effect = command_in_effect(bodies, world, robot, command, max(step - extra_steps, 0))
        twist = next_twist(bodies, world, robot, twist, in_effect)
        if twist == 0 and step >= bodies.commands.shape[2] - 1:
            break
        chord = scaled(arc_velocity(twist, yaw, dt), dt)
        turn = twist.imag * dt
        sweep = abs(twist.real) * dt + abs(turn) * outline.radius
        while unchecked < sweep:
            gap = _least_gap(outline, points, place + scaled(chord, unchecked / sweep), yaw + turn * unchecked / sweep)
            if gap < least:
                return False
            unchecked += max(gap - least, SPACING)
        place += chord
        yaw += turn
        unchecked -= sweep
        if gap < 2 * MARGIN and _least_gap(outline, points, place, yaw) < least:  # or dips between checks would add up
            return False
    return _least_gap(outline, points, place, yaw) >= least
