"""The interface of a world, and the batched world that training uses."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from navgym.compiled import lean_kernel, run_on_cores
from navgym.level.barriers import BARRIER, Barriers, join_levels
from navgym.world.bodies import Bodies
from navgym.world.fan_kernels import Scan, sweep_fans
from navgym.world.ground import Ground
from navgym.world.motion import slide
from navgym.world.pace import SlowZones


class Grounds:
    """The pool of levels that `Bodies.level` indexes."""

    def __init__(self, each: Sequence[Ground]) -> None:
        self.each = each
        self.barriers = join_levels([ground.barriers for ground in each])
        faces = [ground.slow_faces for ground in each]
        self.slow_zones = SlowZones(
            np.concatenate(faces, dtype=BARRIER),
            np.cumsum([0, *map(len, faces)]),
            np.array([ground.body.crawl_speed for ground in each], float),
            np.array([ground.body.swim_speed for ground in each], float),
        )

    @cached_property
    def laser_barriers(self) -> Barriers:
        return join_levels([ground.laser_barriers for ground in self.each])


class Physics(Protocol):
    def move(self, touched: np.ndarray) -> None:
        """Move each active body by its velocity for one step, sliding along barriers.

        The kind of barrier that each touches goes in `touched` (W, B), and its velocity becomes the one it achieved.
        """

    def sweep(self, scan: Scan) -> None:
        """Fill in `scan.distances`."""


class BatchedWorld:
    """Thousands of worlds in compiled kernels."""

    def __init__(self, bodies: Bodies, grounds: Grounds) -> None:
        self.bodies, self.grounds = bodies, grounds

    def move(self, touched: np.ndarray) -> None:
        grain = max(2048 // touched.shape[1], 1)
        run_on_cores(_move_bodies, len(touched), self.bodies, self.grounds.barriers, touched, grain=grain)

    def sweep(self, scan: Scan) -> None:
        barriers = self.grounds.barriers if scan.girth else self.grounds.laser_barriers
        grain = max(256 // scan.wanted.shape[1], 1)
        run_on_cores(sweep_fans, len(scan.wanted), self.bodies, barriers, scan, grain=grain)


@lean_kernel
def _move_bodies(first_world: int, end_world: int, bodies: Bodies, pool: Barriers, touched: np.ndarray) -> None:
    for world in range(first_world, end_world):
        dt = bodies.dt[world]
        for body in range(touched.shape[1]):
            if not bodies.active[world, body]:
                continue
            position, velocity = bodies.position[world, body], bodies.velocity[world, body]
            dx, dy, radius = velocity[0] * dt, velocity[1] * dt, bodies.radius[world, body]
            x, y, touched[world, body] = slide(pool, bodies.level[world], position[0], position[1], dx, dy, radius)
            if touched[world, body]:
                velocity[0], velocity[1] = (x - position[0]) / dt, (y - position[1]) / dt
            position[0], position[1] = x, y
