"""The dynamic window's search for a wheeled Robot: its true outline, among the points and movers of its lidar.

Each candidate is rolled out under the robot's limits on acceleration, so the window is all that it can reach within
the horizon, as in ROS's trajectory rollout.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navgym.body.drives import WHEELED, command_of, next_twist, twist_of
from navgym.body.state import Aims, Bodies
from navgym.body.wheels import Rolling, Wheels, arc_velocity, change_time, ramped, rolled, wheels_of
from navgym.compiled import kernel, lean_kernel, vector_kernel
from navgym.geometry import dot, length, scaled, vector_at
from navgym.robot.fleet import Models, outline_of
from navgym.robot.outline import Outline, gap_to_point
from navgym.robot.surroundings import MOST_MOVERS, MOVER, Surroundings
from navgym_agents.baselines.dwa_kernels import EARLY, INADMISSIBLE, SLACK, STOPS, Weights

f32 = np.float32
FAR = 1e3
SPACING, SPACING_GROWTH = 0.015, 0.015  # metres between the points that are kept, and more for each metre away
REACHED = 0.1  # metres from the waypoint


class RobotRequest(NamedTuple):
    first: int
    per_world: int
    predict: bool
    turning: float
    reversing: float
    models: Models
    around: Surroundings
    pattern: np.ndarray  # rows of (share of the speed, share of the turn rate that the speed allows)
    actions: np.ndarray  # (robots, 2), to be filled


class Start(NamedTuple):
    """The robot as it will be when a command given now takes effect. A twist is (speed, turn rate) as a complex."""

    place: complex
    inverse: complex  # turns the world's directions into its own
    twist: complex
    lead: float  # seconds until then
    waypoint: complex  # in its own frame
    wheels: Wheels
    turn_length: float  # the metres of detour that a radian off the waypoint is worth
    reversing: float  # what a metre backwards is worth
    dt: float
    reaction_time: float


class LocalScene(NamedTuple):
    """What the robot knows of, in its own frame."""

    outline: Outline
    low: complex  # the corners of the box round the outline's polygon
    high: complex
    is_box: bool
    x: np.ndarray  # float32, of the fixed points
    y: np.ndarray
    squares: np.ndarray  # scratch
    movers: np.ndarray


class Rollout(NamedTuple):
    free_time: float  # until it hits anything
    travelled: float
    gain: float  # the most metres gained on the waypoint
    room: float  # the least gap to a fixed point early on
    risk: float  # how near and how soon it passes a mover


@kernel
def choose_twists(first: int, end: int, bodies: Bodies, aims: Aims, request: RobotRequest, weights: Weights) -> None:
    points, movers = np.empty((3, request.around.points.shape[2]), f32), np.empty(MOST_MOVERS, MOVER)
    for row in range(first, end):
        world, robot = row // request.per_world, request.first + row % request.per_world
        if bodies.active[world, robot]:
            best = _choose(bodies, aims, world, robot, request, weights, points, movers)
            request.actions[row, 0], request.actions[row, 1] = best.real, best.imag


@lean_kernel
def _choose(
    bodies: Bodies,
    aims: Aims,
    world: int,
    robot: int,
    request: RobotRequest,
    weights: Weights,
    points: np.ndarray,
    movers: np.ndarray,
) -> complex:
    start, chassis = _start(bodies, aims, world, robot, request), bodies.chassis[world, robot]
    outline = outline_of(request.models, chassis.model)
    horizon = max(weights.horizon, _stopping_time(start, complex(start.wheels.max_speed, start.wheels.max_turn_rate)))
    reach = start.wheels.max_speed * horizon + outline.radius + weights.margin + weights.comfort
    count = _see_points(request.around, world, robot, start, reach, points)
    seen = movers[: _see_movers(request, world, robot, start, outline, weights.body_margin, movers)]
    low, high, is_box = _box_of(outline.corners)
    scene = LocalScene(outline, low, high, is_box, points[0, :count], points[1, :count], points[2, :count], seen)
    gap, best, best_score = _gap_to_points(scene, 0j, 1 + 0j, FAR), 0j, -np.inf
    for index in range(len(request.pattern)):
        speed, turn = request.pattern[index, 0], request.pattern[index, 1]
        twist = command_of(bodies, world, robot, complex(speed, 1.0), WHEELED)
        if (speed and not twist.real) or (turn and not twist.imag):  # it cannot reverse, or turn on the spot
            continue
        twist = complex(min(twist.real, start.wheels.max_speed), turn * twist.imag)
        rollout = _roll_out(start, twist, scene, gap, horizon, weights)
        score = _score(start, twist, rollout, horizon, weights)
        if score > best_score:
            best, best_score = complex(speed, twist.imag / start.wheels.max_turn_rate), score
    return best


@lean_kernel
def _start(bodies: Bodies, aims: Aims, world: int, robot: int, request: RobotRequest) -> Start:
    dt, latency, chassis = bodies.dt[world], bodies.latency[world, robot], bodies.chassis[world, robot]
    place, yaw = vector_at(bodies.position, world, robot), bodies.heading[world, robot]
    twist, under_way = twist_of(bodies, world, robot), min(int(latency / dt + 1e-6), bodies.commands.shape[2] - 1)
    for age in range(under_way - 1, -1, -1):
        twist = next_twist(bodies, world, robot, twist, vector_at(bodies.commands[world], robot, age))
        place += scaled(arc_velocity(twist, yaw, dt), dt)
        yaw += twist.imag * dt
    inverse = cmath.rect(1.0, -yaw)
    return Start(
        place,
        inverse,
        twist,
        under_way * dt,
        (vector_at(aims.waypoint, world, robot) - place) * inverse,
        wheels_of(bodies, world, robot),
        request.turning * (bodies.radius[world, robot] + chassis.min_turn_radius),
        request.reversing,
        dt,
        latency + dt - under_way * dt,
    )


@lean_kernel
def _see_points(around: Surroundings, world: int, robot: int, start: Start, reach: float, points: np.ndarray) -> int:
    count, last = 0, complex(FAR, FAR)
    for index in range(around.point_count[world, robot]):
        point = (around.points[world, robot, index] - start.place) * start.inverse
        distance = length(point)
        is_new = length(point - last) > SPACING + SPACING_GROWTH * distance
        if is_new and distance < reach and around.is_fixed[world, robot, index]:
            points[0, count], points[1, count], last = point.real, point.imag, point
            count += 1
    return count


@lean_kernel
def _see_movers(
    request: RobotRequest, world: int, robot: int, start: Start, outline: Outline, margin: float, movers: np.ndarray
) -> int:
    """Each radius includes the margin. A robot that is within it already may do anything but go deeper."""
    count = request.around.mover_count[world, robot]
    for index in range(count):
        mover, seen = request.around.movers[world, robot, index], movers[index]
        seen.velocity = mover.velocity * start.inverse * request.predict
        seen.centre = (mover.centre - start.place) * start.inverse + scaled(seen.velocity, start.lead)
        seen.radius = min(mover.radius + margin, gap_to_point(outline, seen.centre) - SLACK)
    return count


@lean_kernel
def _box_of(corners: np.ndarray) -> tuple[complex, complex, bool]:
    """The low and high corners of the box round a polygon, and whether the polygon fills it."""
    low, high, before, twice_area = corners[0], corners[0], corners[-1], 0.0
    for corner in corners:
        low = complex(min(low.real, corner.real), min(low.imag, corner.imag))
        high = complex(max(high.real, corner.real), max(high.imag, corner.imag))
        twice_area, before = twice_area + (corner * before.conjugate()).imag, corner
    return low, high, abs(twice_area) / 2 > (high - low).real * (high - low).imag - 1e-9


@lean_kernel
def _gap_to_points(scene: LocalScene, place: complex, facing: complex, noticed: float) -> float:
    """Exact up to `noticed`, and beyond that never too wide."""
    outline, inverse = scene.outline, facing.conjugate()
    middle, half = place + scaled(scene.low + scene.high, 0.5) * facing, scaled(scene.high - scene.low, 0.5)
    least = math.sqrt(_squares_to_box(scene.x, scene.y, middle, facing, half, scene.squares)) - outline.rounding
    if scene.is_box or least >= noticed:
        return least
    least = noticed
    for index in range(len(scene.x)):
        if scene.squares[index] < (max(least, SLACK) + outline.rounding) ** 2:
            least = min(least, gap_to_point(outline, (complex(scene.x[index], scene.y[index]) - place) * inverse))
    return least


@vector_kernel
def _squares_to_box(
    x: np.ndarray, y: np.ndarray, middle: complex, facing: complex, half: complex, squares: np.ndarray
) -> float:
    """Fill in each point's squared distance from a box, and return the least."""
    cos, sin, middle_x, middle_y = f32(facing.real), f32(facing.imag), f32(middle.real), f32(middle.imag)
    half_x, half_y, zero = f32(half.real), f32(half.imag), f32(0)
    for index in range(len(x)):
        dx, dy = x[index] - middle_x, y[index] - middle_y
        ahead, aside = max(abs(dx * cos + dy * sin) - half_x, zero), max(abs(dy * cos - dx * sin) - half_y, zero)
        squares[index] = ahead * ahead + aside * aside
    least = f32(FAR).view(np.int32)  # such floats order as their bits do, and a least integer becomes SIMD
    for index in range(len(x)):
        least = min(least, f32(squares[index]).view(np.int32))
    return np.int32(least).view(f32)  # type: ignore[return-value]


@lean_kernel
def _roll_out(
    start: Start, target: complex, scene: LocalScene, gap: float, horizon: float, weights: Weights
) -> Rollout:
    """Follow a command until the robot would hit something, where it then stands. `gap` is its present one.

    An arc goes straight on once it faces the waypoint, or after a quarter turn.
    """
    margin = max(min(weights.margin, gap - SLACK), SLACK)
    place, facing, turned, twist, before = 0j, 1 + 0j, 0.0, start.twist, 0.0
    free_time, travelled, gain, room, risk = FAR, 0.0, 0.0, weights.comfort, 0.0
    bearing, is_over = cmath.phase(start.waypoint), False
    distance, off = length(start.waypoint), abs(bearing)
    for stop in range(1, STOPS + 1):
        time = horizon * stop / STOPS * math.sqrt(stop / STOPS)
        if not is_over:
            ahead = rolled(start.wheels, Rolling(place, facing, twist), target, time - before)
            covered = scaled(twist + ahead.twist, (time - before) / 2)
            stride, turn = covered.real, covered.imag
            chord = ahead.place - place
            next_facing, twist = ahead.facing, ahead.twist
            gap -= abs(stride) + abs(turn) * scene.outline.radius
            noticed = margin + room * (time <= EARLY * horizon)
            if gap < noticed:
                gap = _gap_to_points(scene, place + chord, next_facing, noticed)
                room = min(room, max(gap - margin, 0.0)) if time <= EARLY * horizon else room
            if gap < margin:
                free_time, is_over = min(free_time, before), True
            else:
                missed = _least_distance(start.waypoint - place, chord)
                place, facing, turned, is_over = place + chord, next_facing, turned + turn, missed < REACHED
                was_left, bearing = bearing > 0, cmath.phase((start.waypoint - place) * facing.conjugate())
                nearer = distance - (missed if is_over else length(start.waypoint - place))
                if target.real < 0:  # few lidars see behind, so it backs up to get free or to turn, not to travel
                    nearer = min(nearer, start.reversing * min(nearer, scene.outline.radius))
                gained = nearer + start.turn_length * (off - abs(bearing) * (not is_over))
                if free_time == FAR:
                    gain = max(gain, gained / (1 + weights.haste * time / horizon))
                    travelled = FAR if is_over else travelled + abs(stride)
                to_come = twist.imag * abs(twist.imag) / (2 * start.wheels.max_turn_acceleration)
                if abs(turned) > math.pi / 2 or (was_left == (target.imag > 0) and (bearing > to_come) != was_left):
                    target = complex(target.real, 0.0)
        elif not len(scene.movers):
            break
        passing = _gap_to_movers(scene, place, facing, time, weights.wariness)
        risk = max(risk, min(1 - passing / weights.wariness, 1.0) ** 2 * (1 - before / horizon))
        if passing < 0:
            free_time = min(free_time, before)
        before = time
    return Rollout(free_time, travelled, gain, room, risk)


@lean_kernel
def _stopping_time(start: Start, twist: complex) -> float:
    """The time at this twist that covers the reaction and the braking."""
    return start.reaction_time + change_time(start.wheels, twist) / 2


@lean_kernel
def _least_distance(point: complex, chord: complex) -> float:
    return length(point - scaled(chord, min(max(dot(point, chord) / max(dot(chord, chord), 1e-12), 0.0), 1.0)))


@lean_kernel
def _gap_to_movers(scene: LocalScene, place: complex, facing: complex, time: float, least: float) -> float:
    for mover in scene.movers:
        apart = mover.centre + scaled(mover.velocity, time) - place
        if dot(apart, apart) < (max(least, 0.0) + mover.radius + scene.outline.radius) ** 2:
            least = min(least, gap_to_point(scene.outline, apart * facing.conjugate()) - mover.radius)
    return least


@lean_kernel
def _score(start: Start, twist: complex, rollout: Rollout, horizon: float, weights: Weights) -> float:
    possible = max(min(length(start.waypoint), start.wheels.max_speed * horizon), start.turn_length, 1e-6)
    change, soon = twist - start.twist, ramped(start.wheels, start.twist, twist, start.dt)
    score = (
        rollout.gain / possible
        + weights.distance * min(rollout.travelled / possible, 1.0) * (start.reversing if twist.real < 0 else 1.0)
        + weights.speed * max(twist.real, 0.0) / start.wheels.max_speed
        + weights.room * rollout.room / weights.comfort
        - weights.danger * rollout.risk
        - weights.steadiness * (abs(change.imag) / start.wheels.max_turn_rate / 2 + (twist.real * start.twist.real < 0))
    )
    # Where no command is safe, the one that is least short of time to stop wins.
    shortfall = _stopping_time(start, soon) - rollout.free_time
    return score - INADMISSIBLE * (1 + shortfall) if shortfall > 0 else score
