"""What a learned controller reads. Every number is a ratio, so that one policy serves any size, speed and step."""

import math
from typing import NamedTuple

import numpy as np

from navgym.body.drives import observed_motion
from navgym.body.state import Aims, Bodies
from navgym.compiled import lean_kernel
from navgym.world.fan import Fan
from navgym.world.raycast.fan_kernels import Scan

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
    "nimbleness": "differential: min(1, max_turn_rate * dt); holonomic: 1; "
    "wheeled: min(1, max_turn_acceleration * dt / (2 * max_turn_rate))",
}
OWN_SIZE = len(OWN_FEATURES)
STRIDE = list(OWN_FEATURES).index("stride") - len(OWN_FEATURES)  # its index in an observation
AGILITY = list(OWN_FEATURES).index("agility") - len(OWN_FEATURES)
MOTION = slice(*(list(OWN_FEATURES).index(name) - len(OWN_FEATURES) for name in ("motion_a", "command_a")))
FAN_READING = "sqrt(clip(distance / range, 0, 1)) for each heading: all `still` distances, then all `moving` ones"


class Reading(NamedTuple):
    scan: Scan
    drive: int  # its code
    observations: np.ndarray  # (W * n, size) float32, to be filled


def observation_size(fan: Fan) -> int:
    return fan.readings * fan.rays + len(OWN_FEATURES)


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
            _encode_own(bodies, aims, world, scan.first + member, reading, row[len(row) - OWN_SIZE :])


@lean_kernel
def _encode_own(bodies: Bodies, aims: Aims, world: int, body: int, reading: Reading, own: np.ndarray) -> None:
    cos, sin = math.cos(bodies.heading[world, body]), math.sin(bodies.heading[world, body])
    dx = aims.waypoint[world, body, 0] - bodies.position[world, body, 0]
    dy = aims.waypoint[world, body, 1] - bodies.position[world, body, 1]
    distance, remaining = max(math.sqrt(dx * dx + dy * dy), 1e-12), aims.remaining[world, body]
    own[0], own[1] = (dx * cos + dy * sin) / distance, (dy * cos - dx * sin) / distance
    own[2] = math.sqrt(distance / (distance + reading.scan.range))
    own[3] = math.sqrt(remaining / (remaining + reading.scan.range))

    top_speed, dt = bodies.max_speed[world, body], bodies.dt[world]
    own[4], own[5], own[6], own[7], own[10] = observed_motion(bodies, world, body, cos, sin, reading.drive)
    own[8] = min(math.sqrt(top_speed * dt / reading.scan.range), 1.0)
    own[9] = min(bodies.max_acceleration[world, body] * dt / (2 * top_speed), 1.0)
