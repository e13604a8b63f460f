"""Simulated lidars, with the faults of real ones. A robot knows only what its Perception makes of their scans."""

import cmath
import math
from functools import cache
from typing import NamedTuple

import numpy as np

from navgym.body.state import Bodies, yaw_of
from navgym.compiled import kernel, lean_kernel, run_on_cores
from navgym.geometry import length, scaled, unit, vector_at
from navgym.level.barriers import Barriers
from navgym.perception.perception import (
    START_PATIENCE,
    Interest,
    Perception,
    Percepts,
    ScanScratch,
    blank_scratch,
    forget,
    show_movers,
    suppose_unseen,
    take_scan,
    withdraw_supposed,
)
from navgym.perception.sweep import Sweep
from navgym.robot.fleet import Fleet, Models, outline_of
from navgym.robot.robot import MAX_BEAMS
from navgym.world.lidar import Beams, cast_on_disc, cast_on_face, cast_on_level

NORMALS = 1 << 16
MOVER_REACH = 8.0  # metres
SLICES = 4  # of a sweep, each cast from one place
LEAST_NOISE = 0.002  # metres that a robot allows for
YAW_DOUBT = 0.01  # seconds of its turn
LEG_RADIUS, HALF_STANCE, SWING, STRIDE = 0.06, 0.1, 0.18, 1.3  # metres
BRISK = 0.8  # metres a second, from which legs swing fully

# `phase` is in radians, and `way` is where the walker last went.
GAIT = np.dtype([("phase", "f8"), ("way", "c16")])
# The lidar's pose is that in the middle of its last sweep.
# The odometry's errors are a share of each turn, the radians for each metre, and a share of each move.
SCANNER = np.dtype([("time", "f8"), ("start", "c16"), ("origin", "c16"), ("facing", "c16"), ("errors", "f8", 3)])


class ScanRequest(NamedTuple):
    wanted: np.ndarray  # (W, B) bool
    fresh: np.ndarray  # (W,) bool: episodes that begin
    visible: np.ndarray  # (W, B) bool
    noise: np.ndarray  # (W,) besides each lidar's own
    rng_counter: np.ndarray
    normals: np.ndarray
    arc_reach: float
    reach: float  # no beam is cast further
    shows_legs: bool  # of walkers, in place of their discs


class Rig(NamedTuple):
    models: Models
    barriers: Barriers
    ranges: np.ndarray  # (W, n, beams) the last scans: inf where nothing is in range, and NaN for no reading
    scanners: np.ndarray  # (W, n) SCANNER
    gaits: np.ndarray  # (W, B) GAIT
    store: Percepts


class RobotLidars:
    def __init__(self, fleet: Fleet, bodies: Bodies, robots: int, barriers: Barriers) -> None:
        self.fleet, self.bodies = fleet, bodies
        shape = (len(bodies.dt), robots)
        perception = Perception(math.prod(shape), fleet.most_beams)
        self.around = perception.surroundings(len(bodies.dt))
        ranges, gaits = np.full((*shape, fleet.most_beams), np.nan), np.zeros(bodies.present.shape, GAIT)
        self.rig = Rig(fleet.models, barriers, ranges, np.zeros(shape, SCANNER), gaits, perception.store)

    def scan(self, request: ScanRequest) -> None:
        run_on_cores(_scan_worlds, len(request.fresh), self.bodies, self.rig, request, grain=16)


@cache
def normal_numbers() -> np.ndarray:
    return np.random.default_rng(0).standard_normal(NORMALS + 2 * MAX_BEAMS)


@kernel
def _scan_worlds(first: int, end: int, bodies: Bodies, rig: Rig, request: ScanRequest) -> None:
    robots, most_beams = rig.ranges.shape[1:]
    scratch, directions = blank_scratch(most_beams), np.empty(most_beams, np.complex128)
    for world in range(first, end):
        has_walked = False
        for robot in range(robots):
            if not (request.wanted[world, robot] and bodies.active[world, robot]):
                continue
            if not has_walked:
                _walk(bodies, world, rig.gaits[world], request.fresh[world])
                has_walked = True
            _scan(bodies, world, robot, rig, request, scratch, directions)


@lean_kernel
def _scan(
    bodies: Bodies, world: int, robot: int, rig: Rig, request: ScanRequest, scratch: ScanScratch, directions: np.ndarray
) -> None:
    model, row = rig.models.each[bodies.chassis[world, robot].model], world * rig.ranges.shape[1] + robot
    normals = request.normals[_offset(request.rng_counter[world], robot) :]
    if request.fresh[world]:
        _begin(bodies, world, robot, rig, normals)
    else:
        _pass_time(bodies, world, robot, rig)
        _slip(bodies, world, robot, rig)
    size, has_company = model.radius + length(model.mount), bodies.radius.shape[1] > 1
    reach = min(model.range, max(request.reach, request.arc_reach + size, MOVER_REACH * has_company))
    noise = math.hypot(model.noise, request.noise[world])
    sweep = _sweep(bodies, world, robot, rig, reach, noise)
    _cast(bodies, world, robot, rig, request, sweep, directions)
    _spoil(sweep.ranges, reach, noise, model, normals)
    take_scan(rig.store, row, sweep, Interest(size, request.arc_reach + size, has_company), scratch)
    show_movers(rig.store, row, vector_at(bodies.position, world, robot), sweep.time)


@lean_kernel
def _offset(counter: np.uint64, robot: int) -> int:
    key = counter * np.uint64(1_000_003) + np.uint64(robot)
    for _ in range(2):
        key = (key ^ (key >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(key >> np.uint64(32)) % NORMALS  # type: ignore[return-value]


@lean_kernel
def _walk(bodies: Bodies, world: int, gaits: np.ndarray, is_fresh: bool) -> None:
    for body in range(len(gaits)):
        gait, velocity = gaits[body], vector_at(bodies.velocity, world, body)
        if is_fresh:
            gait.phase, gait.way = 2.4 * body, cmath.rect(1.0, 2.4 * body)
        if length(velocity) > 0.05:
            gait.phase += length(velocity) * bodies.dt[world] * math.tau / STRIDE
            gait.way = unit(velocity)


@lean_kernel
def _begin(bodies: Bodies, world: int, robot: int, rig: Rig, normals: np.ndarray) -> None:
    number, row, scanner = (
        bodies.chassis[world, robot].model,
        world * rig.ranges.shape[1] + robot,
        rig.scanners[world, robot],
    )
    forget(rig.store, row)
    model, facing = rig.models.each[number], cmath.rect(1.0, yaw_of(bodies, world, robot))
    if (model.end_beam - model.first_beam + 0.5) * model.angle_step < math.tau:
        suppose_unseen(rig.store, row, outline_of(rig.models, number), vector_at(bodies.position, world, robot), facing)
    scanner.time, scanner.start = 0.0, vector_at(bodies.position, world, robot)
    for index in range(3):
        scanner.errors[index] = model.odometry_drift * normals[index]


@lean_kernel
def _turn_rate(bodies: Bodies, world: int, body: int) -> float:
    """Of its outline, which for a holonomic robot never turns."""
    return bodies.turn_rate[world, body] if math.isnan(bodies.chassis[world, body].yaw) else 0.0


@lean_kernel
def _pass_time(bodies: Bodies, world: int, robot: int, rig: Rig) -> None:
    scanner, radius = rig.scanners[world, robot], bodies.radius[world, robot]
    scanner.time += bodies.dt[world]
    is_overdue = scanner.time > START_PATIENCE + radius / bodies.max_speed[world, robot]
    if is_overdue and length(vector_at(bodies.position, world, robot) - scanner.start) < radius:
        withdraw_supposed(rig.store, world * rig.ranges.shape[1] + robot)


@lean_kernel
def _slip(bodies: Bodies, world: int, robot: int, rig: Rig) -> None:
    """Odometry errs, so all that the robot remembers slips a little against the world."""
    scanner, store, row = rig.scanners[world, robot], rig.store, world * rig.ranges.shape[1] + robot
    dt, centre = bodies.dt[world], vector_at(bodies.position, world, robot)
    if scanner.errors[0] == 0:
        return
    move = scaled(vector_at(bodies.velocity, world, robot), dt)
    turn = cmath.rect(1.0, scanner.errors[0] * _turn_rate(bodies, world, robot) * dt + scanner.errors[1] * length(move))
    shift = centre - centre * turn + scaled(move, scanner.errors[2])
    for index in range(store.point_count[row]):
        store.points[row, index] = store.points[row, index] * turn + shift
    for view in store.views[row, 0]:
        view.origin, view.inverse = view.origin * turn + shift, view.inverse * turn.conjugate()
    for track in store.tracks[row, : store.track_count[row]]:
        track.centre, track.velocity = track.centre * turn + shift, track.velocity * turn


@lean_kernel
def _sweep(bodies: Bodies, world: int, robot: int, rig: Rig, reach: float, noise: float) -> Sweep:
    """That which has just arrived, with its ranges yet to be cast."""
    model, scanner = rig.models.each[bodies.chassis[world, robot].model], rig.scanners[world, robot]
    facing, turn_rate = cmath.rect(1.0, yaw_of(bodies, world, robot)), _turn_rate(bodies, world, robot)
    origin = vector_at(bodies.position, world, robot) + model.mount * facing
    velocity = vector_at(bodies.velocity, world, robot) + scaled(model.mount * facing * 1j, turn_rate)
    middle = -model.age - model.sweep_time / 2
    scanner.origin = origin + scaled(velocity, middle)
    scanner.facing = model.mount_facing * facing * cmath.rect(1.0, turn_rate * middle)
    return Sweep(
        0,
        scanner.time,
        origin,
        model.mount_facing * facing,
        velocity,
        turn_rate,
        -model.age - model.sweep_time,
        -model.age,
        rig.models.directions[model.first_beam : model.end_beam],
        rig.ranges[world, robot, : model.end_beam - model.first_beam],
        0.0,
        reach,
        max(noise + 3 * model.noise_growth, LEAST_NOISE),
        YAW_DOUBT * abs(turn_rate),
    )


@lean_kernel
def _cast(
    bodies: Bodies, world: int, robot: int, rig: Rig, request: ScanRequest, sweep: Sweep, directions: np.ndarray
) -> None:
    """A turning robot spreads or gathers its beams. `directions` is scratch."""
    model, count = rig.models.each[bodies.chassis[world, robot].model], len(sweep.ranges)
    tick = model.sweep_time / (count - 1)
    step = max(model.angle_step + sweep.turn_rate * tick, model.angle_step / 8)
    first_angle = model.first_angle + sweep.turn_rate * sweep.first_delay
    directions[0], turn = cmath.rect(1.0, first_angle), cmath.rect(1.0, step)
    for beam in range(1, count):
        directions[beam] = directions[beam - 1] * turn
    slices = SLICES if model.sweep_time else 1
    for part in range(slices):
        first, end = count * part // slices, count * (part + 1) // slices
        delay, ranges = sweep.first_delay + tick * (first + end - 1) / 2, sweep.ranges[first:end]
        origin = sweep.origin + scaled(sweep.velocity, delay)
        beams = Beams(origin, sweep.facing, first_angle + step * first, step, directions[first:end], sweep.range_max)
        cast_on_level(rig.barriers, bodies.level[world], beams, ranges)
        for other in range(request.visible.shape[1]):
            if other != robot and request.visible[world, other]:
                _cast_on_body(bodies, world, other, rig, request.shows_legs, delay, beams, ranges)


@lean_kernel
def _cast_on_body(
    bodies: Bodies, world: int, body: int, rig: Rig, shows_legs: bool, delay: float, beams: Beams, ranges: np.ndarray
) -> None:
    velocity, inverse = vector_at(bodies.velocity, world, body), beams.facing.conjugate()
    centre = (vector_at(bodies.position, world, body) + scaled(velocity, delay) - beams.origin) * inverse
    if body < rig.ranges.shape[1]:
        outline = outline_of(rig.models, bodies.chassis[world, body].model)
        cast_on_disc(centre, outline.rounding, beams, ranges)
        turn = cmath.rect(1.0, yaw_of(bodies, world, body)) * inverse
        for index in range(len(outline.corners)):
            one, two = centre + outline.corners[index - 1] * turn, centre + outline.corners[index] * turn
            cast_on_face(one, two, beams, ranges)
            cast_on_face(two, one, beams, ranges)
    elif shows_legs:
        gait, speed = rig.gaits[world, body], length(velocity)
        swing = SWING * min(speed / BRISK, 1.0) * math.sin(gait.phase + speed * delay * math.tau / STRIDE)
        leg = complex(swing, HALF_STANCE) * gait.way * inverse
        cast_on_disc(centre + leg, LEG_RADIUS, beams, ranges)
        cast_on_disc(centre - leg, LEG_RADIUS, beams, ranges)
    else:
        cast_on_disc(centre, bodies.radius[world, body], beams, ranges)


@lean_kernel
def _spoil(ranges: np.ndarray, reach: float, noise: float, model: np.record, normals: np.ndarray) -> None:
    for beam in range(len(ranges)):
        if normals[MAX_BEAMS + beam] < model.dropout_below:
            ranges[beam] = np.nan
        elif ranges[beam] < reach:
            ranges[beam] = max(ranges[beam] + (noise + model.noise_growth * ranges[beam]) * normals[beam], 0.0)
        else:
            ranges[beam] = np.inf
