"""The kinds of drive: what an action means, which action gives a velocity, and what a body observes of its motion."""

import math
from typing import Any, NamedTuple

import numpy as np

from navgym.body.state import Aims, Bodies
from navgym.body.wheels import arc_velocity, ramped, steerable, wheels_of
from navgym.compiled import lean_kernel, run_on_cores
from navgym.geometry import as_complex, as_pairs, length, scaled, shortened, truncated, vector_at

HOLONOMIC, DIFFERENTIAL, WHEELED = range(3)
STOPS = (0j, -1 + 0j, 0j)  # for each of these, the action that stands still
STEERING_SPEED = 0.3  # of the speed asked for, which a car keeps so that it can turn


class Motion(NamedTuple):
    velocity: complex
    heading: float


class Drive:
    code: int  # what this file's kernels branch on
    turns: bool  # it moves along its heading, and its command is a speed and a turn rate
    frame: str  # these two describe an exported policy
    action: str

    def apply(self, bodies: Bodies, first: int, actions: np.ndarray) -> None:
        """Set the velocities of bodies `first` onwards from (W, n, 2) actions, within each body's limits."""
        grain = max(2048 // max(actions.shape[1], 1), 1)
        run_on_cores(_drive_worlds, len(actions), bodies, first, actions, self.code, grain=grain)

    def track(self, bodies: Bodies, first: int, velocity: np.ndarray, patience: float) -> np.ndarray:
        """The (W, n, 2) actions that come nearest to (W, n, 2) velocities."""
        actions = np.empty(velocity.shape)
        _track(bodies, first, velocity, self.code, patience, actions)
        return actions

    def limited(self, actions: np.ndarray, speed: np.ndarray, now: np.ndarray, most: np.ndarray, top: Any) -> Any:
        """Actions made for a lower top `speed`, as those for `top`, and within `most` of the velocity `now`."""
        raise NotImplementedError


class Holonomic(Drive):
    code, turns = HOLONOMIC, False
    frame = "x (ahead) points from the bot to its waypoint, y (left) a quarter turn counter-clockwise from it"
    action = "velocity (ahead, left) in the bot's frame = max_speed * action / max(1, |action|)"

    def limited(self, actions: np.ndarray, speed: np.ndarray, now: np.ndarray, most: np.ndarray, top: Any) -> Any:
        change = truncated(actions, 1.0) * speed[:, None] - as_pairs(now)
        return as_pairs((now + as_complex(truncated(change, most))) / top)


class Differential(Drive):
    code, turns = DIFFERENTIAL, True
    frame = "x (ahead) is the bot's heading, y (left) a quarter turn counter-clockwise from it"
    action = "speed = max_speed * (action[0] + 1) / 2; turn rate = max_turn_rate * action[1], counter-clockwise"

    def limited(self, actions: np.ndarray, speed: np.ndarray, now: np.ndarray, most: np.ndarray, top: Any) -> Any:
        change = np.clip((actions[:, 0] + 1) / 2 * speed - np.abs(now), -most, most)
        return np.column_stack([2 * (np.abs(now) + change) / top - 1, actions[:, 1]])


class Wheeled(Drive):
    """A Robot's differential drive or steering. Unlike a disc's, it can reverse, and its turn takes time to change."""

    code, turns = WHEELED, True
    frame = Differential.frame
    action = (
        "speed = action[0] * max_speed, or * max_reverse_speed if negative; "
        "turn rate = action[1] * max_turn_rate, counter-clockwise, and for a car at most |speed| / min_turn_radius"
    )

    def limited(self, actions: np.ndarray, speed: np.ndarray, now: np.ndarray, most: np.ndarray, top: Any) -> Any:
        change = np.clip(actions[:, 0] * speed - np.abs(now), -most, most)
        return np.column_stack([(np.abs(now) + change) / top, actions[:, 1]])


DISC_DRIVES = ("holonomic", "differential")  # the others need a Robot
DRIVES: dict[str, Drive] = {"holonomic": Holonomic(), "differential": Differential(), "wheeled": Wheeled()}


@lean_kernel
def face_waypoints(bodies: Bodies, aims: Aims, first: int, end: int, wanted: np.ndarray) -> None:
    """Turn the frames of those of bodies `first` to `end` that are (W, B) `wanted` to their waypoints."""
    for world in range(bodies.heading.shape[0]):
        for body in range(first, end):
            dx = aims.waypoint[world, body, 0] - bodies.position[world, body, 0]
            dy = aims.waypoint[world, body, 1] - bodies.position[world, body, 1]
            if wanted[world, body] and (dx != 0 or dy != 0):
                bodies.heading[world, body] = math.atan2(dy, dx)


@lean_kernel
def observed_motion(
    bodies: Bodies, world: int, body: int, cos: float, sin: float, code: int
) -> tuple[float, float, float, float, float]:
    """The observation's motion_a, motion_b, command_a, command_b and nimbleness, for a heading of (cos, sin)."""
    top_speed, top_turn = bodies.max_speed[world, body], bodies.max_turn_rate[world, body]
    vx, vy = bodies.velocity[world, body, 0] / top_speed, bodies.velocity[world, body, 1] / top_speed
    a, b = bodies.commands[world, body, 0, 0], bodies.commands[world, body, 0, 1]
    if code == WHEELED:
        chassis, (speed, turn) = bodies.chassis[world, body], (vx * cos + vy * sin, bodies.turn_rate[world, body])
        nimbleness = min(chassis.max_turn_acceleration * bodies.dt[world] / (2 * top_turn), 1.0)
        return min(max(speed, -1.0), 1.0), turn / top_turn, max(a / top_speed, -1.0), b / top_turn, nimbleness
    if code == DIFFERENTIAL:
        speed, turn = min(math.sqrt(vx * vx + vy * vy), 1.0), bodies.turn_rate[world, body] / top_turn
        return speed, turn, a / top_speed, b / top_turn, min(top_turn * bodies.dt[world], 1.0)
    ahead, left = min(max(vx * cos + vy * sin, -1.0), 1.0), min(max(vy * cos - vx * sin, -1.0), 1.0)
    return ahead, left, (a * cos + b * sin) / top_speed, (b * cos - a * sin) / top_speed, 1.0


@lean_kernel
def command_of(bodies: Bodies, world: int, body: int, action: complex, code: int) -> complex:
    """What an action asks for: a velocity, or a speed and a turn rate as the real and imaginary parts."""
    a, b, top_speed = min(max(action.real, -1.0), 1.0), min(max(action.imag, -1.0), 1.0), bodies.max_speed[world, body]
    if code == WHEELED:
        speed = a * (top_speed if a > 0 else bodies.chassis[world, body].max_reverse_speed)
        return steerable(wheels_of(bodies, world, body), complex(speed, b * bodies.max_turn_rate[world, body]))
    if code == DIFFERENTIAL:
        return complex((a + 1) / 2 * top_speed, b * bodies.max_turn_rate[world, body])
    scale = top_speed / max(math.sqrt(a * a + b * b), 1.0)
    cos, sin = math.cos(bodies.heading[world, body]) * scale, math.sin(bodies.heading[world, body]) * scale
    return complex(a * cos - b * sin, a * sin + b * cos)


@lean_kernel
def action_of(bodies: Bodies, world: int, body: int, twist: complex) -> complex:
    """The action that asks a wheeled Robot for this twist."""
    top_speed = bodies.max_speed[world, body] if twist.real > 0 else bodies.chassis[world, body].max_reverse_speed
    return complex(twist.real / top_speed if top_speed else 0.0, twist.imag / bodies.max_turn_rate[world, body])


@lean_kernel
def slowed(action: complex, share: float, code: int) -> complex:
    """The action at a share of its speed."""
    if code == DIFFERENTIAL:
        return complex((min(max(action.real, -1.0), 1.0) + 1) * share - 1, action.imag)
    return scaled(shortened(complex(min(max(action.real, -1.0), 1.0), min(max(action.imag, -1.0), 1.0)), 1.0), share)


@lean_kernel
def command_in_effect(bodies: Bodies, world: int, body: int, newest: complex, steps_ahead: int) -> complex:
    """What acts on a body some steps from now, if it is given `newest` and then told to stand.

    A latency that is no whole number of steps blends two commands.
    """
    queue, delay = bodies.commands[world, body], bodies.latency[world, body] / bodies.dt[world]
    newer = min(int(delay), len(queue) - 2)
    total = 0j
    for age, weight in ((newer - steps_ahead, 1 - (delay - newer)), (newer - steps_ahead + 1, delay - newer)):
        if age >= 0:
            total += scaled(complex(queue[age - 1, 0], queue[age - 1, 1]) if age else newest, weight)
    return total


@lean_kernel
def next_motion(bodies: Bodies, world: int, body: int, motion: Motion, command: complex, code: int) -> Motion:
    """A disc's velocity during a step under a command, and its heading after it."""
    dt = bodies.dt[world]
    top_speed, most = (
        bodies.max_speed[world, body] * bodies.pace[world, body],
        bodies.max_acceleration[world, body] * dt,
    )
    if code == HOLONOMIC:
        return Motion(
            motion.velocity + shortened(shortened(command, top_speed) - motion.velocity, most), motion.heading
        )
    now = length(motion.velocity)
    speed = min(max(min(command.real, top_speed), now - most), now + most)
    return _along_arc(speed, command.imag, motion.heading, dt)


@lean_kernel
def _along_arc(speed: float, turn_rate: float, heading: float, dt: float) -> Motion:
    return Motion(arc_velocity(complex(speed, turn_rate), heading, dt), heading + turn_rate * dt)


@lean_kernel
def twist_of(bodies: Bodies, world: int, body: int) -> complex:
    """A wheeled body's signed speed and its turn rate, as the real and imaginary parts."""
    velocity, turn_rate = vector_at(bodies.velocity, world, body), bodies.turn_rate[world, body]
    midway = bodies.heading[world, body] - turn_rate * bodies.dt[world] / 2
    ahead = velocity.real * math.cos(midway) + velocity.imag * math.sin(midway)
    return complex(math.copysign(length(velocity), ahead), turn_rate)


@lean_kernel
def next_twist(bodies: Bodies, world: int, body: int, twist: complex, command: complex) -> complex:
    """A wheeled body's twist during its next step."""
    wheels = wheels_of(bodies, world, body)
    return ramped(wheels, twist, complex(min(command.real, wheels.max_speed), command.imag), bodies.dt[world])


@lean_kernel
def _drive_worlds(first_world: int, end_world: int, bodies: Bodies, first: int, actions: np.ndarray, code: int) -> None:
    for world in range(first_world, end_world):
        for member in range(actions.shape[1]):
            body = first + member
            if not bodies.active[world, body]:
                bodies.velocity[world, body, 0] = bodies.velocity[world, body, 1] = 0.0
                if code == WHEELED:
                    bodies.turn_rate[world, body] = 0.0
                continue
            newest = command_of(bodies, world, body, vector_at(actions, world, member), code)
            command = command_in_effect(bodies, world, body, newest, 0)
            motion = Motion(vector_at(bodies.velocity, world, body), bodies.heading[world, body])
            if code == WHEELED:
                command = next_twist(bodies, world, body, twist_of(bodies, world, body), command)
                motion = _along_arc(command.real, command.imag, motion.heading, bodies.dt[world])
            else:
                motion = next_motion(bodies, world, body, motion, command, code)
            velocity, bodies.heading[world, body] = motion
            bodies.velocity[world, body, 0], bodies.velocity[world, body, 1] = velocity.real, velocity.imag
            if code != HOLONOMIC:
                bodies.turn_rate[world, body] = command.imag
            queue = bodies.commands[world, body]
            for age in range(len(queue) - 1, 0, -1):
                queue[age, 0], queue[age, 1] = queue[age - 1, 0], queue[age - 1, 1]
            queue[0, 0], queue[0, 1] = newest.real, newest.imag


@lean_kernel
def _track(bodies: Bodies, first: int, velocity: np.ndarray, code: int, patience: float, actions: np.ndarray) -> None:
    for world in range(actions.shape[0]):
        for member in range(actions.shape[1]):
            action = action_for(bodies, world, first + member, vector_at(velocity, world, member), code, patience)
            actions[world, member, 0], actions[world, member, 1] = action.real, action.imag


@lean_kernel
def action_for(bodies: Bodies, world: int, body: int, velocity: complex, code: int, patience: float) -> complex:
    """The action that comes nearest to a velocity."""
    cos, sin = math.cos(bodies.heading[world, body]), math.sin(bodies.heading[world, body])
    vx, vy, top_speed = velocity.real, velocity.imag, bodies.max_speed[world, body]
    ahead, left = (vx * cos + vy * sin) / top_speed, (vy * cos - vx * sin) / top_speed
    share = math.sqrt(ahead * ahead + left * left)
    if code == HOLONOMIC:
        return complex(ahead / max(share, 1.0), left / max(share, 1.0))
    error = math.atan2(left, ahead) if share > 1e-9 else 0.0
    most = bodies.max_turn_rate[world, body] * bodies.dt[world]
    turn = min(max(error / most, -1.0), 1.0)
    alignment = max(math.cos(error - turn * most / 2), 0.0) ** patience
    if code == DIFFERENTIAL:
        return complex(2 * min(share, 1.0) * alignment - 1, turn)
    chassis = bodies.chassis[world, body]
    speed = min(share, 1.0) * max(alignment, STEERING_SPEED * (chassis.min_turn_radius > 0))
    stoppable = math.sqrt(2 * min(chassis.max_turn_acceleration, 1e9) * abs(error)) * bodies.dt[world] / most
    return complex(speed, min(max(turn, -stoppable), stoppable))
