"""The state of many worlds' bodies, and how actions become velocities."""

import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel, run_on_cores


class Bodies(NamedTuple):
    """W worlds of B bodies each, robots first. Metres, seconds and radians."""

    position: np.ndarray  # (W, B, 2)
    velocity: np.ndarray  # (W, B, 2)
    heading: np.ndarray  # (W, B) where the body's frame points: ahead if it turns, else at its waypoint
    turn_rate: np.ndarray  # (W, B)
    commands: np.ndarray  # (W, B, K, 2) newest first: a velocity, or a speed and a turn rate
    radius: np.ndarray  # (W, B)
    max_speed: np.ndarray  # (W, B)
    pace: np.ndarray  # (W, B) the share of max_speed left by crawling or swimming
    max_acceleration: np.ndarray  # (W, B)
    max_turn_rate: np.ndarray  # (W, B)
    latency: np.ndarray  # (W, B) from a command to its effect
    present: np.ndarray  # (W, B) bool: whether it can be seen and touched
    active: np.ndarray  # (W, B) bool: whether it still senses and moves
    level: np.ndarray  # (W,) index into the pool of levels
    dt: np.ndarray  # (W,)

    def part(self, worlds: slice) -> "Bodies":
        """A view of some of the worlds."""
        return Bodies(*(array[worlds] for array in self))


def resting_bodies(worlds: int, count: int, remembered_commands: int = 2) -> Bodies:
    """Absent bodies of unit size and speed at the origin, to be filled in."""
    shape = (worlds, count)
    return Bodies(
        position=np.zeros((*shape, 2)),
        velocity=np.zeros((*shape, 2)),
        heading=np.zeros(shape),
        turn_rate=np.zeros(shape),
        commands=np.zeros((*shape, remembered_commands, 2)),
        radius=np.ones(shape),
        max_speed=np.ones(shape),
        pace=np.ones(shape),
        max_acceleration=np.full(shape, np.inf),
        max_turn_rate=np.ones(shape),
        latency=np.zeros(shape),
        present=np.zeros(shape, bool),
        active=np.zeros(shape, bool),
        level=np.zeros(worlds, np.int64),
        dt=np.ones(worlds),
    )


def drive(bodies: Bodies, first: int, actions: np.ndarray, differential: bool) -> None:
    """Set the velocities of bodies `first` onwards from (W, n, 2) actions, within each body's limits.

    A holonomic action is a velocity in the body's frame over top speed, shortened to 1. A differential one is
    speed (-1 stands, 1 is top speed) and turn rate over its limit.
    """
    grain = max(2048 // max(actions.shape[1], 1), 1)
    run_on_cores(_drive_worlds, len(actions), bodies, first, actions, differential, grain=grain)


@lean_kernel
def _drive_worlds(
    first_world: int, end_world: int, bodies: Bodies, first: int, actions: np.ndarray, differential: bool
) -> None:
    for world in range(first_world, end_world):
        for member in range(actions.shape[1]):
            body = first + member
            if not bodies.active[world, body]:
                bodies.velocity[world, body, 0] = bodies.velocity[world, body, 1] = 0.0
                continue
            a, b = min(max(actions[world, member, 0], -1.0), 1.0), min(max(actions[world, member, 1], -1.0), 1.0)
            if differential:
                _drive_wheels(bodies, world, body, a, b)
            else:
                _drive_freely(bodies, world, body, a, b)


@lean_kernel
def _drive_freely(bodies: Bodies, world: int, body: int, ahead: float, left: float) -> None:
    top_speed = bodies.max_speed[world, body]
    scale = top_speed / max(math.sqrt(ahead * ahead + left * left), 1.0)
    cos, sin = math.cos(bodies.heading[world, body]) * scale, math.sin(bodies.heading[world, body]) * scale
    vx, vy = _delayed(bodies, world, body, ahead * cos - left * sin, ahead * sin + left * cos)
    velocity = bodies.velocity[world, body]
    vx, vy = _shortened(vx, vy, top_speed * bodies.pace[world, body])
    most = bodies.max_acceleration[world, body] * bodies.dt[world]
    change_x, change_y = _shortened(vx - velocity[0], vy - velocity[1], most)
    velocity[0] += change_x
    velocity[1] += change_y


@lean_kernel
def _drive_wheels(bodies: Bodies, world: int, body: int, throttle: float, turn: float) -> None:
    top_speed, dt, velocity = bodies.max_speed[world, body], bodies.dt[world], bodies.velocity[world, body]
    speed, rate = _delayed(
        bodies, world, body, (throttle + 1) / 2 * top_speed, turn * bodies.max_turn_rate[world, body]
    )
    now, most = math.sqrt(velocity[0] ** 2 + velocity[1] ** 2), bodies.max_acceleration[world, body] * dt
    speed = min(max(min(speed, top_speed * bodies.pace[world, body]), now - most), now + most)
    midway = bodies.heading[world, body] + rate * dt / 2  # the chord of the arc
    velocity[0], velocity[1] = speed * math.cos(midway), speed * math.sin(midway)
    bodies.heading[world, body] += rate * dt
    bodies.turn_rate[world, body] = rate


@lean_kernel
def _delayed(bodies: Bodies, world: int, body: int, a: float, b: float) -> tuple[float, float]:
    """Queue a command, and return the one that takes effect now; a part of a step blends two."""
    queue = bodies.commands[world, body]
    for age in range(len(queue) - 1, 0, -1):
        queue[age, 0], queue[age, 1] = queue[age - 1, 0], queue[age - 1, 1]
    queue[0, 0], queue[0, 1] = a, b
    steps = bodies.latency[world, body] / bodies.dt[world]
    newer = min(int(steps), len(queue) - 2)
    older = steps - newer
    return (
        queue[newer, 0] * (1 - older) + queue[newer + 1, 0] * older,
        queue[newer, 1] * (1 - older) + queue[newer + 1, 1] * older,
    )


@lean_kernel
def _shortened(x: float, y: float, limit: float) -> tuple[float, float]:
    length = math.sqrt(x * x + y * y)
    return (x * limit / length, y * limit / length) if length > limit else (x, y)


@lean_kernel
def gap_during_step(bodies: Bodies, world: int, body: int) -> float:
    """The least gap to any other body during the step that has just been made; negative for an overlap."""
    position, velocity, least = bodies.position[world], bodies.velocity[world], np.inf
    for other in range(len(position)):
        if other == body or not bodies.present[world, other]:
            continue
        x, y = position[other, 0] - position[body, 0], position[other, 1] - position[body, 1]
        vx, vy = velocity[other, 0] - velocity[body, 0], velocity[other, 1] - velocity[body, 1]
        ago = min(max((x * vx + y * vy) / max(vx * vx + vy * vy, 1e-18), 0.0), bodies.dt[world])
        between = math.sqrt((x - ago * vx) ** 2 + (y - ago * vy) ** 2)
        least = min(least, between - bodies.radius[world, body] - bodies.radius[world, other])
    return least
