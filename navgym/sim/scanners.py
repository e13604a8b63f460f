"""The scans that simulated robots remember. `rows` count the robots of all worlds, world after world."""

import cmath
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from navgym.body.state import Bodies
from navgym.compiled import kernel, lean_kernel, run_on_cores
from navgym.geometry import length, vector_at
from navgym.level.barriers import Barriers
from navgym.memory import Scans
from navgym.perception.perception import MOVING
from navgym.sim.pool import CasePool
from navgym.world.lidar import Beams, beam_angles, cast_on_disc, cast_on_level
from navgym.world.robot_lidars import Rig, RobotLidars

BEAMS_A_TURN = 240
RANGES_OF_FAN = 2.0
STILL = 0.1  # metres a second below which another body is remembered


class Scanner(Protocol):
    def scans(self, rows: np.ndarray) -> Iterator[Scans]:
        """These robots' scans, in groups that share their angles."""


class DiscLidar(NamedTuple):
    directions: np.ndarray
    known: np.ndarray  # (W, B) bool: the bodies that it can sense
    robots: int
    range: float


class DiscScanner:
    """For bodies that have no lidar. Its beams end at whatever stops the body, hazards and drops included."""

    def __init__(self, pool: CasePool, bodies: Bodies, known: np.ndarray) -> None:
        fan, self.bodies, self.barriers = pool.scenario.fan, bodies, pool.levels.barriers
        self.angles = beam_angles(fan.fov, max(round(BEAMS_A_TURN * fan.fov / 360), 2))
        self.lidar = DiscLidar(np.exp(1j * self.angles), known, pool.robots, RANGES_OF_FAN * fan.range)

    def scans(self, rows: np.ndarray) -> Iterator[Scans]:
        scans = _blank_scans(rows, self.angles)
        run_on_cores(_cast, len(rows), self.bodies, self.barriers, self.lidar, scans, grain=64)
        yield scans


class RobotScanner:
    """Passes on the last scans of the robots' own lidars."""

    def __init__(self, lidars: RobotLidars, noise: np.ndarray, case: np.ndarray) -> None:
        """`noise` is each case's, besides that of its lidar."""
        self.lidars, self.noise, self.case = lidars, noise, case

    def scans(self, rows: np.ndarray) -> Iterator[Scans]:
        bodies, fleet, rig = self.lidars.bodies, self.lidars.fleet, self.lidars.rig
        worlds, robots = np.divmod(rows, rig.ranges.shape[1])
        models = bodies.chassis["model"][worlds, robots]
        _, firsts, groups = np.unique(fleet.models.each["first_beam"][models], return_index=True, return_inverse=True)
        for group, first in enumerate(firsts):
            scans = _blank_scans(rows[groups == group], fleet.robots[models[first]].lidar.angles)
            scans.noise[:] = self.noise[self.case[worlds[groups == group]]]
            _copy(bodies, rig, scans)
            yield scans


def _blank_scans(rows: np.ndarray, angles: np.ndarray) -> Scans:
    shape, (heading, reach, noise) = (len(rows), len(angles)), np.zeros((3, len(rows)))
    sensor = np.empty(len(rows), complex)
    return Scans(rows, sensor, heading, angles, np.empty(shape), np.zeros(shape, bool), reach, noise)


@kernel
def _cast(first: int, end: int, bodies: Bodies, pool: Barriers, lidar: DiscLidar, scans: Scans) -> None:
    to_movers, step = np.empty(len(scans.angles)), scans.angles[1] - scans.angles[0]
    for scan in range(first, end):
        world, robot = divmod(scans.rows[scan], lidar.robots)
        scans.sensor[scan], scans.heading[scan] = vector_at(bodies.position, world, robot), bodies.heading[world, robot]
        facing, ranges, scans.range[scan] = cmath.rect(1.0, scans.heading[scan]), scans.ranges[scan], lidar.range
        beams = Beams(scans.sensor[scan], facing, scans.angles[0], step, lidar.directions, lidar.range)
        cast_on_level(pool, bodies.level[world], beams, ranges)
        to_movers[:] = np.inf
        for other in range(bodies.present.shape[1]):
            if other != robot and bodies.present[world, other] and lidar.known[world, other]:
                centre = (vector_at(bodies.position, world, other) - beams.origin) * facing.conjugate()
                moves = length(vector_at(bodies.velocity, world, other)) > STILL
                cast_on_disc(centre, bodies.radius[world, other], beams, to_movers if moves else ranges)
        for beam in range(len(ranges)):
            scans.moving[scan, beam], ranges[beam] = to_movers[beam] < ranges[beam], min(ranges[beam], to_movers[beam])


@lean_kernel
def _copy(bodies: Bodies, rig: Rig, scans: Scans) -> None:
    for scan in range(len(scans.rows)):
        world, robot = divmod(scans.rows[scan], rig.ranges.shape[1])
        model, scanner = rig.models.each[bodies.chassis[world, robot].model], rig.scanners[world, robot]
        scans.sensor[scan], scans.heading[scan] = scanner.origin, cmath.phase(scanner.facing)
        scans.range[scan] = model.range
        scans.noise[scan] = length(complex(scans.noise[scan], model.noise))
        for beam in range(scans.ranges.shape[1]):
            scans.ranges[scan, beam] = rig.ranges[world, robot, beam]
            scans.moving[scan, beam] = rig.store.hits[scans.rows[scan], beam] == MOVING
