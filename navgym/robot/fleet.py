"""The robots of a pool of cases as arrays, for kernels. `Bodies.chassis["model"]` indexes them."""

import functools
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel
from navgym.robot.arc_table import ArcShape, arc_angles, arc_tables
from navgym.robot.outline import Outline
from navgym.robot.robot import Robot

MODEL = np.dtype(
    [(name, "i8") for name in ("first_corner", "end_corner", "first_beam", "end_beam")]
    + [(name, "c16") for name in ("mount", "mount_facing")]
    + [(name, "f8") for name in ("rounding", "radius", "first_angle", "angle_step", "range", "noise", "dropout_below")]
    + [(name, "f8") for name in ("noise_growth", "sweep_time", "age", "odometry_drift")]
)
ARC_MODEL = np.dtype([("first_cell", "i8"), ("half_cells", "i8"), ("turn_length", "f8")])


class Models(NamedTuple):
    each: np.ndarray  # MODEL; a beam drops out when a standard normal number is below `dropout_below`
    corners: np.ndarray  # complex
    directions: np.ndarray  # complex: of the lidars' beams, in their own frames
    rims: np.ndarray  # (models, RIM_POINTS) complex: points round each outline


class Arcs(NamedTuple):
    each: np.ndarray  # ARC_MODEL
    ways: np.ndarray  # (models, arcs) complex: (cos a, sin a)
    cells: np.ndarray
    reach: float


class Fleet:
    def __init__(self, robots: Sequence[Robot]) -> None:
        self.robots = list(dict.fromkeys(robots))
        self._numbers = {robot: number for number, robot in enumerate(self.robots)}
        self.most_beams = max(int(robot.lidar.beams) for robot in self.robots)
        self.models = _models(self.robots)
        self._arcs: dict[tuple[int, float], Arcs] = {}

    def chassis(self, robot: Robot, yaw: float) -> tuple[float, float, float, float, int]:
        """Its record for `Bodies.chassis`, if it starts at this yaw."""
        limits = robot.max_reverse_speed, robot.max_turn_acceleration, robot.min_turn_radius or 0.0
        return *limits, yaw if robot.drive == "holonomic" else np.nan, self._numbers[robot]

    def arcs(self, count: int, reach: float) -> Arcs:
        if (count, reach) not in self._arcs:
            shapes = [ArcShape.of(robot) for robot in self.robots]
            distinct = tuple(sorted(set(shapes), key=repr))
            cells, starts = arc_tables(distinct, count, reach)
            first, ways = dict(zip(distinct, starts, strict=True)), functools.cache(arc_angles)
            each = np.array([(first[shape], shape.half_cells(reach), shape.turn_length) for shape in shapes], ARC_MODEL)
            angles = np.array([ways(shape, count) for shape in shapes])
            self._arcs[count, reach] = Arcs(each, np.exp(1j * angles), cells, reach)
        return self._arcs[count, reach]


def _models(robots: Sequence[Robot]) -> Models:
    each, corners, beams = np.zeros(len(robots), MODEL), 0, 0
    first_beams: dict[tuple[float, int], int] = {}
    directions = []
    for model, robot in zip(each, robots, strict=True):
        lidar, angles = robot.lidar, robot.lidar.angles
        if (lidar.fov, lidar.beams) not in first_beams:
            first_beams[lidar.fov, lidar.beams], beams = beams, beams + len(angles)
            directions.append(np.exp(1j * angles))
        model["first_corner"], model["end_corner"] = corners, (corners := corners + len(robot.corners))
        model["first_beam"] = first_beams[lidar.fov, lidar.beams]
        model["end_beam"] = model["first_beam"] + len(angles)
        model["mount"], model["mount_facing"] = complex(*lidar.mount[:2]), np.exp(1j * lidar.mount[2])
        model["rounding"], model["radius"] = robot.rounding, robot.outer_radius
        model["first_angle"], model["angle_step"] = angles[0], angles[1] - angles[0]
        model["range"], model["noise"] = lidar.range, lidar.noise
        model["noise_growth"], model["odometry_drift"] = lidar.noise_growth, robot.odometry_drift
        model["sweep_time"], model["age"] = lidar.sweep_time, lidar.age
        model["dropout_below"] = NormalDist().inv_cdf(lidar.dropouts) if lidar.dropouts else -np.inf
    rims = np.array([robot.rim for robot in robots])
    return Models(each, np.concatenate([robot.corners for robot in robots]), np.concatenate(directions), rims)


@lean_kernel
def outline_of(models: Models, number: int) -> Outline:
    """For lean kernels only: any other would free the corners, to which this adds no reference."""
    model = models.each[number]
    return Outline(models.corners[model.first_corner : model.end_corner], model.rounding, model.radius)
