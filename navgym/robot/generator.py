"""Random wheeled robots, for training one policy to drive any."""

import functools
import math
from typing import Any

import numpy as np

from navgym.robot.robot import Lidar, Robot

SHAPES = 48  # of a family; each needs an arc table of some megabytes, while limits and lidars cost nothing
CAR_SHARE, ROUND_SHARE, CUT_CORNERS_SHARE = 0.4, 0.2, 0.35


def random_robot(rng: np.random.Generator, family: int, number: int) -> Robot:
    """Shape `number` of a family, with limits and a lidar drawn from `rng`."""
    shape = _shape(family, number % SHAPES)
    speed = _log_uniform(rng, 0.3, 2.4) if rng.random() < 0.5 else rng.uniform(1.0, 2.2)
    limits: dict[str, Any] = {
        "max_speed": speed,
        "max_reverse_speed": speed * rng.uniform(0.2, 0.7) * (shape["drive"] == "car" or rng.random() < 0.8),
        "max_acceleration": speed * _log_uniform(rng, 0.8, 6.0) if rng.random() < 0.9 else math.inf,
    }
    if shape["drive"] == "differential":
        limits["max_turn_rate"] = rate = _log_uniform(rng, 0.9, 3.6)
        limits["max_turn_acceleration"] = rate * _log_uniform(rng, 1.0, 8.0) if rng.random() < 0.9 else math.inf
    elif rng.random() < 0.3:
        limits["max_turn_acceleration"] = speed / shape["min_turn_radius"] * _log_uniform(rng, 1.5, 8.0)
    front = shape.get("radius") or max(x for x, _ in shape["footprint"])
    fov = float(rng.choice([180, 240, 270, 360], p=[0.12, 0.08, 0.45, 0.35]))
    lidar = Lidar(
        mount=(front * rng.uniform(0, 0.9), rng.uniform(-0.05, 0.05), rng.uniform(-3, 3) * (fov == 360)),
        fov=fov,
        beams=int(fov * rng.choice([0.75, 1.0, 1.5])),
        range=rng.uniform(3.5, 12),
        noise=rng.uniform(0, 0.012) * (rng.random() < 0.5),
        dropouts=rng.uniform(0, 0.05) * (rng.random() < 0.3),
        noise_growth=rng.uniform(0, 0.004) * (rng.random() < 0.5),
        sweep_time=rng.uniform(0.02, 0.15) * fov / 360,
        age=rng.uniform(0, 0.05),
    )
    limits["odometry_drift"] = rng.uniform(0, 0.015)
    return Robot(name="random", lidar=lidar, **shape, **limits)


@functools.cache
def _shape(family: int, number: int) -> dict[str, Any]:
    rng = np.random.default_rng([family, number])
    is_car, side = rng.random() < CAR_SHARE, rng.triangular(0.08, 0.2, 0.32)
    if not is_car and rng.random() < ROUND_SHARE:
        return {"drive": "differential", "radius": side}
    side *= 0.8 if is_car else 1.0
    length = 2 * side * (rng.uniform(1.4, 2.2) if is_car else rng.uniform(0.8, 1.7))
    front = length * (rng.uniform(0.6, 0.85) if is_car else 0.5 if rng.random() < 0.5 else rng.uniform(0.27, 0.75))
    left = [(front, side), (front - length, side)]
    if rng.random() < CUT_CORNERS_SHARE:
        left[:1] = [(front, side * rng.uniform(0.2, 0.7)), (front * rng.uniform(0.2, 0.7), side)]
    footprint = [*left, *((x, -y) for x, y in reversed(left))]
    if is_car:
        return {"drive": "car", "footprint": footprint, "min_turn_radius": length * rng.uniform(0.8, 1.7)}
    return {"drive": "differential", "footprint": footprint}


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))
