"""The rollout of a wheeled robot, which its drive, the filters and DWA all use.

A twist is speed + 1j * turn rate. Places are complex numbers, and so is a facing, which has length 1.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navgym.body.state import Bodies
from navgym.compiled import kernel, lean_kernel
from navgym.geometry import scaled

HOLDING_STEPS, BRAKING_STEPS = 8, 4


class Wheels(NamedTuple):
    max_speed: float
    max_reverse_speed: float
    max_turn_rate: float
    max_acceleration: float
    max_turn_acceleration: float
    min_turn_radius: float  # 0 for a differential drive


class Rolling(NamedTuple):
    place: complex
    facing: complex
    twist: complex


@lean_kernel
def wheels_of(bodies: Bodies, world: int, body: int) -> Wheels:
    chassis = bodies.chassis[world, body]
    return Wheels(
        bodies.max_speed[world, body] * bodies.pace[world, body],
        chassis.max_reverse_speed,
        bodies.max_turn_rate[world, body],
        bodies.max_acceleration[world, body],
        chassis.max_turn_acceleration,
        chassis.min_turn_radius,
    )


@lean_kernel
def steerable(wheels: Wheels, twist: complex) -> complex:
    """The twist, turning no faster and no tighter than the robot can."""
    most = wheels.max_turn_rate
    if wheels.min_turn_radius:
        most = min(most, abs(twist.real) / wheels.min_turn_radius)
    return complex(twist.real, min(max(twist.imag, -most), most))


@lean_kernel
def change_time(wheels: Wheels, change: complex) -> float:
    return max(abs(change.real) / wheels.max_acceleration, abs(change.imag) / wheels.max_turn_acceleration)


@lean_kernel
def ramped(wheels: Wheels, twist: complex, target: complex, seconds: float) -> complex:
    """The twist some seconds later. Speed and turn rate change in step, so that braking keeps a robot on its arc."""
    needed = change_time(wheels, target - twist)
    if needed > seconds:
        target = twist + scaled(target - twist, seconds / needed)
    return steerable(wheels, target)


@lean_kernel
def arc_velocity(twist: complex, yaw: float, seconds: float) -> complex:
    """The velocity along the chord of the arc, for a robot that starts at this yaw and keeps a twist."""
    midway = yaw + twist.imag * seconds / 2
    return complex(twist.real * math.cos(midway), twist.real * math.sin(midway))


@lean_kernel
def rolled(wheels: Wheels, start: Rolling, target: complex, seconds: float) -> Rolling:
    """One step of a rollout, at the mean of its first and last twists, so that it may be long."""
    twist = ramped(wheels, start.twist, target, seconds)
    mean = scaled(start.twist + twist, 0.5)
    half_turn = cmath.rect(1.0, mean.imag * seconds / 2)
    midway = start.facing * half_turn
    return Rolling(start.place + scaled(midway, mean.real * seconds), midway * half_turn, twist)


@kernel
def swept_rim(wheels: Wheels, start: Rolling, command: complex, seconds: float, rim: np.ndarray) -> np.ndarray:
    """Where the points of a rim pass, in order, while the robot obeys a command for some seconds and then brakes."""
    places = np.empty((HOLDING_STEPS + BRAKING_STEPS, len(rim)), np.complex128)
    now = start
    step_time = seconds / HOLDING_STEPS
    for step in range(len(places)):
        if step == HOLDING_STEPS:
            command = 0j
            step_time = change_time(wheels, now.twist) / BRAKING_STEPS
        now = rolled(wheels, now, command, step_time)
        for point in range(len(rim)):
            places[step, point] = now.place + rim[point] * now.facing
    return places.ravel()


def stoppable(distance: float, acceleration: float, late: float) -> float:
    """The speed that can be kept for `late` seconds and then braked away within a distance."""
    return 2 * distance / (late + math.sqrt(late * late + 2 * distance / acceleration))
