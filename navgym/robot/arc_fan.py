"""The arc fan: what a wheeled robot would meet along each arc, from the points and movers that it knows of."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navgym.body.drives import twist_of
from navgym.body.state import Aims, Bodies
from navgym.compiled import kernel, lean_kernel
from navgym.geometry import dot, length, scaled, vector_at
from navgym.robot.arc_table import CELL, FREE, arc_end, pose_on_arc
from navgym.robot.byte_minimum import BLOCK, shorten_block
from navgym.robot.fleet import Arcs, Models, outline_of
from navgym.robot.outline import Outline, gap_to_point
from navgym.robot.surroundings import MOST_MOVERS, MOVER, Surroundings

CHANNELS = {
    "free": "sqrt(distance / range) that the outline, with 2 cm of padding, can go along the arc, or 1 for all of it",
    "roomy": "the same with 9 cm of padding; only this one counts the movers, where they are now",
    "passing": "the least gap to a mover in 3.15 s of swerving along the arc and going straight on, plus 0.2 m for "
    "each second until then; from -1 to 1",
    "passing_slowly": "the same at 0.3 of the speed",
    "passing_at_rest": "the same if the robot stops; equal for all arcs",
    "progress": "how much nearer the free part leads to the waypoint, as a share of the most that it could",
    "bearing": "how far off the waypoint lies after one body length, or at the end of the free part: from 0 to 1",
    "speed": "action[0] for the fastest motion along the arc from which the robot can still stop",
    "turn": "action[1] for that motion",
    "match": "the part of the present motion that is along the arc, as a share of the arc's top rate",
    "forward": "cos a: 1 for straight ahead, 0 on the spot and -1 for straight back",
}
FREE_WAY, ROOMY_WAY, PASSING, PASSING_SLOWLY, AT_REST, PROGRESS, BEARING, SPEED, TURN, MATCH, FORWARD = range(
    len(CHANNELS)
)
FORESIGHT_STEPS, FORESIGHT_STEP = 7, 0.45  # seconds each
SWERVE_STEPS = 2
GAP_PER_SECOND, SLOW = 0.2, 0.3
SURE_PLACE = 0.35  # metres of gap that one who stands is worth, beside one who walks
LEAST_WAY = 0.012  # metres; an arc with less is closed


class ArcRequest(NamedTuple):
    first: int
    wanted: np.ndarray  # (W, n) bool
    models: Models
    arcs: Arcs
    around: Surroundings  # of all of a world's robots
    observations: np.ndarray  # (W * n, size) float32; the channels of each row are filled


class Drivable(NamedTuple):
    """Rates are in metres along the arc a second."""

    way: complex
    turn_length: float
    free: float
    top_rate: float  # from which it can stop
    room: float  # metres that it can drive before it must stand
    twist: complex  # its present speed and turn rate
    top_speed: float  # negative if the arc leads back
    speed_change: float  # in a step of foresight
    turn_change: float
    is_car: bool


@kernel
def read_arcs(first_world: int, end_world: int, bodies: Bodies, aims: Aims, request: ArcRequest) -> None:
    least, movers = np.empty(request.arcs.cells.shape[1:], np.uint8), np.empty(MOST_MOVERS, MOVER)
    for world in range(first_world, end_world):
        for member in range(request.wanted.shape[1]):
            if request.wanted[world, member]:
                _read_robot(bodies, aims, world, member, request, least, movers)


@lean_kernel
def _read_robot(
    bodies: Bodies, aims: Aims, world: int, member: int, request: ArcRequest, least: np.ndarray, movers: np.ndarray
) -> None:
    arcs, around, count = request.arcs, request.around, request.arcs.ways.shape[1]
    robot, row = request.first + member, request.observations[world * request.wanted.shape[1] + member]
    number, centre = bodies.chassis[world, robot].model, vector_at(bodies.position, world, robot)
    inverse = cmath.rect(1.0, -bodies.heading[world, robot])
    points = around.points[world, robot, : around.point_count[world, robot]]
    _look_up(arcs.each[number], arcs.cells, points, around.is_fixed[world, robot], centre, inverse, least)
    outline, waypoint = outline_of(request.models, number), vector_at(aims.waypoint, world, robot)
    known = around.movers[world, robot, : around.mover_count[world, robot]]
    seen = movers[: _list_heeded(known, centre, inverse, waypoint, movers)]
    for arc in range(count):
        own = row[arc::count]
        narrow, wide = least[arc // BLOCK, arc % BLOCK], least[len(least) // 2 + arc // BLOCK, arc % BLOCK]
        own[FREE_WAY], own[ROOMY_WAY] = narrow / FREE, wide / FREE
        way, turn_length = arcs.ways[number, arc], arcs.each[number].turn_length
        free = min((narrow / FREE) ** 2 * arcs.reach, arc_end(way, turn_length, arcs.reach))
        drivable = _read_motion(bodies, world, robot, way, turn_length, free, own)
        _read_waypoint(drivable, (waypoint - centre) * inverse, arcs.reach, own)
        own[PASSING] = _passing_gap(drivable, 1.0, outline, seen)
        own[PASSING_SLOWLY] = _passing_gap(drivable, SLOW, outline, seen)
        own[AT_REST] = row[AT_REST * count] if arc else _passing_gap(drivable, 0.0, outline, seen)


@lean_kernel
def _list_heeded(known: np.ndarray, centre: complex, inverse: complex, waypoint: complex, heeded: np.ndarray) -> int:
    """Put the movers in the robot's frame, and count them. One who stands is a mere obstacle once it is passed."""
    count = 0
    for mover in known:
        stands = mover.velocity == 0
        if stands and dot(mover.centre - centre, waypoint - centre) < 0:
            continue
        heeded[count].centre = (mover.centre - centre) * inverse
        heeded[count].velocity = mover.velocity * inverse
        heeded[count].radius = mover.radius - SURE_PLACE * stands
        count += 1
    return count


@lean_kernel
def _look_up(
    model: np.record,
    cells: np.ndarray,
    points: np.ndarray,
    fixed: np.ndarray,
    centre: complex,
    inverse: complex,
    least: np.ndarray,
) -> None:
    """The least of the points' rows. A mover's points shorten only the roomy half, since it will not stay there."""
    for block in range(len(least)):
        for arc in range(BLOCK):
            least[block, arc] = FREE
    half, to_cells, last, count = model.half_cells, scaled(inverse, 1 / CELL), -1, len(least) // 2
    for index in range(len(points)):
        local = (points[index] - centre) * to_cells
        if abs(local.real) < half and abs(local.imag) < half:
            cell = model.first_cell + int(local.imag + half) * 2 * half + int(local.real + half)
            if cell != last:
                last = cell
                for block in range(0 if fixed[index] else count, len(least)):
                    shorten_block(least, block, cells[cell], block)


@lean_kernel
def _read_motion(
    bodies: Bodies, world: int, robot: int, way: complex, turn_length: float, free: float, own: np.ndarray
) -> Drivable:
    chassis, top_turn = bodies.chassis[world, robot], bodies.max_turn_rate[world, robot]
    ahead, turn = max(abs(way.real), 1e-9), max(abs(way.imag) / turn_length, 1e-9)
    top_speed = bodies.max_speed[world, robot] if way.real > -1e-6 else chassis.max_reverse_speed
    top_rate = min(top_speed * bodies.pace[world, robot] / ahead, top_turn / turn)
    braking = min(bodies.max_acceleration[world, robot] / ahead, chassis.max_turn_acceleration / turn, 1e3)
    late = braking * (bodies.dt[world] + bodies.latency[world, robot])
    safe_rate = min(top_rate, math.sqrt(late * late + 2 * braking * free) - late) if free > LEAST_WAY else 0.0
    twist = twist_of(bodies, world, robot)
    rate = dot(complex(twist.real, twist.imag * turn_length), way)
    own[SPEED] = min(max(safe_rate * way.real / max(top_speed, 1e-9), -1.0), 1.0)
    own[TURN] = min(max(safe_rate * way.imag / turn_length / top_turn, -1.0), 1.0)
    own[MATCH], own[FORWARD] = min(max(rate / max(top_rate, 1e-9), -1.0), 1.0), way.real
    room = math.inf if own[FREE_WAY] == 1 else free * ahead
    changes = bodies.max_acceleration[world, robot] * FORESIGHT_STEP, chassis.max_turn_acceleration * FORESIGHT_STEP
    signed_speed, is_car = top_speed if way.real > -1e-6 else -top_speed, chassis.min_turn_radius > 0
    return Drivable(
        way,
        turn_length,
        free if top_rate else 0.0,
        safe_rate,
        room,
        twist,
        signed_speed,
        changes[0],
        changes[1],
        is_car,
    )


@lean_kernel
def _read_waypoint(arc: Drivable, waypoint: complex, reach: float, own: np.ndarray) -> None:
    way, turn, distance = arc.way, arc.way.imag / arc.turn_length, max(length(waypoint), 1e-6)
    if abs(turn) < 1e-6:
        nearest = max(waypoint.real * way.real, 0.0)
    else:
        to_centre = complex(0.0, way.real / turn + 1e-12)
        angle = cmath.phase((waypoint - to_centre) * -to_centre.conjugate()) * math.copysign(1.0, turn)
        nearest = (angle + math.tau * (angle < -math.pi / 2)) / abs(turn)
    ahead = min(arc.free, arc.turn_length)
    place, facing = pose_on_arc(way, arc.turn_length, ahead)
    own[BEARING] = abs(cmath.phase((waypoint - place) * facing.conjugate())) / math.pi
    if nearest > 0:  # else the arc leads away, and the loss after one body length says how quickly
        place = pose_on_arc(way, arc.turn_length, min(nearest, arc.free))[0]
        own[BEARING] *= nearest > ahead or length(waypoint - place) > arc.turn_length / 2
    own[PROGRESS] = min(max((distance - length(waypoint - place)) / min(distance, reach), -1.0), 1.0)


@lean_kernel
def _passing_gap(arc: Drivable, share: float, outline: Outline, movers: np.ndarray) -> float:
    """The robot follows the arc for a while, as it does to swerve, and then goes straight on."""
    place, facing, travelled, least = 0j, 1 + 0j, 0.0, 1.0
    speed, turn_rate = arc.twist.real, arc.twist.imag
    for step in range(FORESIGHT_STEPS if len(movers) else 0):
        wanted = complex(arc.way.real, arc.way.imag / arc.turn_length) * arc.top_rate
        if step >= SWERVE_STEPS:
            wanted = complex(arc.top_speed if arc.top_rate else 0.0, 0.0)
        faster = min(max(share * wanted.real - speed, -arc.speed_change), arc.speed_change)
        tighter = min(max(wanted.imag * (share if arc.is_car else 1.0) - turn_rate, -arc.turn_change), arc.turn_change)
        stride = (speed + faster / 2) * FORESIGHT_STEP
        stride = math.copysign(min(abs(stride), max(arc.room - travelled, 0.0)), stride)
        quarter = (turn_rate + tighter / 2) * FORESIGHT_STEP / 4
        speed, turn_rate, travelled = speed + faster, turn_rate + tighter, travelled + abs(stride)
        half_turn = scaled(complex(1 - quarter * quarter, 2 * quarter), 1 / (1 + quarter * quarter))  # with no sine
        chord, time = scaled(facing * half_turn, stride), (step + 1) * FORESIGHT_STEP
        place, facing = place + chord, facing * half_turn * half_turn
        for mover in movers:
            apart, closing = (
                mover.centre + scaled(mover.velocity, time) - place,
                scaled(mover.velocity, FORESIGHT_STEP) - chord,
            )
            ago = min(max(dot(apart, closing) / max(dot(closing, closing), 1e-12), 0.0), 1.0)
            apart, allowance = (
                apart - scaled(closing, ago),
                GAP_PER_SECOND * (time - ago * FORESIGHT_STEP) - mover.radius,
            )
            if dot(apart, apart) < max(least - allowance + outline.radius, 0.0) ** 2:
                least = min(least, gap_to_point(outline, apart * facing.conjugate()) + allowance)
    return max(least, -1.0)
