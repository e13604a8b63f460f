"""What a learned controller reads. Every number is a ratio, so that one policy serves any size, speed and step."""

import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel
from navgym.world.bodies import Bodies
from navgym.world.fan import Fan
from navgym.world.fan_kernels import Scan

# What follows the fan, in order.
OWN_FEATURES = {
    "waypoint_ahead": "cosine of the waypoint's bearing in the bot's frame",
    "waypoint_left": "sine of that bearing",
    "waypoint_distance": "sqrt(d / (d + range)) of the distance d to the waypoint",
    "remaining_distance": "the same of the path length left to the goal",
    "motion_a": "holonomic: velocity ahead / max_speed; differential: speed / max_speed",
    "motion_b": "holonomic: velocity to the left / max_speed; differential: turn rate / max_turn_rate",
    "command_a": "the last command, in the same form as motion_a",
    "command_b": "the last command, in the same form as motion_b",
    "stride": "min(1, sqrt(max_speed * dt / range))",
    "agility": "min(1, max_acceleration * dt / (2 * max_speed))",
    "nimbleness": "differential: min(1, max_turn_rate * dt); holonomic: 1",
}
STRIDE = list(OWN_FEATURES).index("stride") - len(OWN_FEATURES)  # its index in an observation
FAN_READING = "sqrt(clip(distance / range, 0, 1)) for each heading: all `still` distances, then all `moving` ones"


class Aims(NamedTuple):
    """Where each body is heading."""

    waypoint: np.ndarray  # (W, B, 2)
    remaining: np.ndarray  # (W, B) metres left to the goal, by way of the waypoint


class Reading(NamedTuple):
    scan: Scan
    differential: bool
    observations: np.ndarray  # (W * n, size) float32, to be filled


def observation_size(fan: Fan) -> int:
    return fan.channels * fan.rays + len(OWN_FEATURES)


@lean_kernel
def face_waypoints(bodies: Bodies, aims: Aims, first: int) -> None:
    """Turn the frames of the active holonomic bodies, `first` onwards, to their waypoints."""
    for world in range(bodies.heading.shape[0]):
        for body in range(first, bodies.heading.shape[1]):
            dx = aims.waypoint[world, body, 0] - bodies.position[world, body, 0]
            dy = aims.waypoint[world, body, 1] - bodies.position[world, body, 1]
            if bodies.active[world, body] and (dx != 0 or dy != 0):
                bodies.heading[world, body] = math.atan2(dy, dx)


@lean_kernel
def encode_observations(bodies: Bodies, aims: Aims, reading: Reading) -> None:
    scan = reading.scan
    worlds, count, channels, rays = scan.distances.shape
    per_range, zero, one = np.float32(1 / scan.range), np.float32(0), np.float32(1)
    for world in range(worlds):
        for member in range(count):
            if not scan.wanted[world, member]:
                continue
            row = reading.observations[world * count + member]
            for channel in range(channels):
                distances, encoded = scan.distances[world, member, channel], row[channel * rays :]
                for ray in range(rays):
                    encoded[ray] = math.sqrt(min(max(distances[ray] * per_range, zero), one))
            _encode_own(bodies, aims, world, scan.first + member, reading, row[channels * rays :])


@lean_kernel
def _encode_own(bodies: Bodies, aims: Aims, world: int, body: int, reading: Reading, own: np.ndarray) -> None:
    cos, sin = math.cos(bodies.heading[world, body]), math.sin(bodies.heading[world, body])
    dx = aims.waypoint[world, body, 0] - bodies.position[world, body, 0]
    dy = aims.waypoint[world, body, 1] - bodies.position[world, body, 1]
    distance, remaining = max(math.sqrt(dx * dx + dy * dy), 1e-12), aims.remaining[world, body]
    own[0], own[1] = (dx * cos + dy * sin) / distance, (dy * cos - dx * sin) / distance
    own[2] = math.sqrt(distance / (distance + reading.scan.range))
    own[3] = math.sqrt(remaining / (remaining + reading.scan.range))

    top_speed, top_turn, dt = bodies.max_speed[world, body], bodies.max_turn_rate[world, body], bodies.dt[world]
    vx, vy = bodies.velocity[world, body, 0] / top_speed, bodies.velocity[world, body, 1] / top_speed
    a, b = bodies.commands[world, body, 0, 0], bodies.commands[world, body, 0, 1]
    if reading.differential:
        own[4], own[5] = min(math.sqrt(vx * vx + vy * vy), 1.0), bodies.turn_rate[world, body] / top_turn
        own[6], own[7] = a / top_speed, b / top_turn
    else:
        own[4], own[5] = min(max(vx * cos + vy * sin, -1.0), 1.0), min(max(vy * cos - vx * sin, -1.0), 1.0)
        own[6], own[7] = (a * cos + b * sin) / top_speed, (b * cos - a * sin) / top_speed
    own[8] = min(math.sqrt(top_speed * dt / reading.scan.range), 1.0)
    own[9] = min(bodies.max_acceleration[world, body] * dt / (2 * top_speed), 1.0)
    own[10] = min(top_turn * dt, 1.0) if reading.differential else 1.0
