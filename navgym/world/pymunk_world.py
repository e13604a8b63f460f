"""The world that single envs and evaluation use: motion and the fan come from pymunk's swept queries."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
import pymunk

from navgym.body.state import Bodies
from navgym.robot.fleet import Fleet
from navgym.robot.robot import Robot
from navgym.world.compiled_level import empty_plane
from navgym.world.level_space import free_shares
from navgym.world.outline_motion import Moves, step_turn
from navgym.world.physics import LevelPool
from navgym.world.pymunk_outlines import OutlineProbe
from navgym.world.raycast.fan_kernels import Scan, sweep_fans
from navgym.world.raycast.small_levels import NO_BLOCKS


class PymunkWorld:
    """Bodies are swept and slid as a character controller would, since pymunk's solver lets fast discs tunnel."""

    def __init__(self, bodies: Bodies, levels: LevelPool) -> None:
        self.bodies, self.levels, self.barriers = bodies, levels, levels.barriers
        self.blocks = NO_BLOCKS
        self._discs: dict[int, Discs] = defaultdict(partial(Discs, bodies.radius.shape[1]))
        self._probes: dict[Robot, OutlineProbe] = {}
        self._no_levels = empty_plane().barriers._replace(roots=np.zeros(len(levels.each), np.int64))

    def move(self, touched: np.ndarray, bubbles: np.ndarray | None = None, judged: int = 0) -> None:
        """As the reference, it takes no shortcut through the bubbles."""
        bodies = self.bodies
        for world, body in _where(bodies.active):
            space = self.levels.each[bodies.level.item(world)].space(bodies.radius.item(world, body))
            position, velocity, dt = bodies.position[world, body], bodies.velocity[world, body], bodies.dt.item(world)
            (x, y), (vx, vy) = position.tolist(), velocity.tolist()
            end_x, end_y, kind = space.slide(x, y, vx * dt, vy * dt)
            position[0], position[1], touched[world, body] = end_x, end_y, int(kind)
            if kind:
                velocity[:] = (end_x - x) / dt, (end_y - y) / dt

    def find_touches(self, fleet: Fleet, moves: Moves) -> None:
        bodies = self.bodies
        for world, robot in _where(bodies.active[:, : moves.start.shape[1]]):
            own = fleet.robots[bodies.chassis["model"][world, robot]]
            if own not in self._probes:
                self._probes[own] = OutlineProbe(own)
            space = self.levels.each[bodies.level.item(world)].space(0.0)
            step = moves.start.item(world, robot), moves.chord.item(world, robot), *step_turn(bodies, world, robot)
            moves.free_share[world, robot], moves.touched[world, robot] = self._probes[own].follow(space, *step)

    def sweep(self, scan: Scan, bodies: Bodies | None = None) -> None:
        bodies, crowded = bodies or self.bodies, self.bodies.radius.shape[1] > 1
        if crowded and scan.distances.shape[2] > 1:
            # pymunk cannot sweep against shapes in motion, so both worlds solve that part in closed form.
            sweep_fans(0, len(scan.wanted), bodies, self._no_levels, scan)
        directions, placed = list(zip(*scan.directions.tolist(), strict=True)), -1
        for world, member in _where(scan.wanted):
            body, distances = scan.first + member, scan.distances[world, member]
            x, y = bodies.position[world, body].tolist()
            radius = bodies.radius.item(world, body) if scan.sweeps_body else 0.0
            heading = bodies.heading.item(world, body)
            cos, sin = math.cos(heading), math.sin(heading)
            headings = [(ahead * cos - left * sin, ahead * sin + left * cos) for ahead, left in directions]
            compiled = self.levels.each[bodies.level.item(world)]
            of_level = [scan.range] * len(headings)
            if compiled.level is not None:
                of_level = compiled.space(radius, laser=not scan.sweeps_body).distances(x, y, headings, scan.range)
            if not crowded:
                distances[:] = of_level
                continue
            if placed != world:
                placed = world
                self._discs[world].place(bodies.position[world], bodies.radius[world], bodies.present[world])
            distances[0] = self._discs[world].distances(body, radius, headings, of_level)
            distances[1:] = np.minimum(distances[1:], of_level)


def _where(mask: np.ndarray) -> Iterator[tuple[int, int]]:
    rows, blocks = mask.nonzero()
    return zip(rows.tolist(), blocks.tolist(), strict=True)


class Discs:
    """One world's bodies in a space of their own, so that many worlds can share a level's space."""

    PRESENT = 1

    def __init__(self, count: int) -> None:
        self.space = pymunk.Space()
        self.bodies = [pymunk.Body(body_type=pymunk.Body.KINEMATIC) for _ in range(count)]
        self.shapes = [pymunk.Circle(body, 1.0) for body in self.bodies]
        self._looks: list[tuple[float, bool] | None] = [None] * count
        self._positions: list[list[float]] = []
        self.space.add(*self.bodies, *self.shapes)

    def place(self, positions: np.ndarray, radii: np.ndarray, present: np.ndarray) -> None:
        self._positions = positions.tolist()
        for index, look in enumerate(zip(radii.tolist(), present.tolist(), strict=True)):
            shape = self.shapes[index]
            if look != self._looks[index]:
                self._looks[index] = look
                shape.unsafe_set_radius(look[0])
                shape.filter = pymunk.ShapeFilter(group=index + 1, categories=self.PRESENT if look[1] else 0)
            self.bodies[index].position = tuple(self._positions[index])
            self.space.reindex_shape(shape)

    def distances(
        self, body: int, radius: float, headings: list[tuple[float, float]], limits: list[float]
    ) -> list[float]:
        """How far `body` gets along each heading before it meets another, up to that heading's limit."""
        x, y = self._positions[body]
        ends = [(x + dx * limit, y + dy * limit) for (dx, dy), limit in zip(headings, limits, strict=True)]
        shares = free_shares(self.space, (x, y), ends, radius, pymunk.ShapeFilter(group=body + 1))
        return [share * limit for share, limit in zip(shares, limits, strict=True)]
