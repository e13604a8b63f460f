"""The interface of a world, and the batched world that training uses."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from navgym.body.state import Bodies
from navgym.compiled import lean_kernel, run_on_cores
from navgym.level.barriers import BARRIER, Barriers, join_levels
from navgym.robot.fleet import Fleet
from navgym.world.compiled_level import CompiledLevel
from navgym.world.motion import slide
from navgym.world.outline_motion import Moves, find_touches
from navgym.world.pace import SlowZones
from navgym.world.raycast.bvh import LeafPool, pack_leaves, shorten_fans
from navgym.world.raycast.fan_kernels import Scan, sweep_fans
from navgym.world.raycast.small_levels import blocks_of, sweep_small_fans
from navgym.world.raycast.sweep import room_in_level

# No barrier that faces (x, y) is within `room` of the body's disc there.
BUBBLE = np.dtype([("x", "f8"), ("y", "f8"), ("room", "f8")])
BUBBLE_SKIN, BUBBLE_MOST = 1e-3, 1.5  # metres


class LevelPool:
    """The pool of levels that `Bodies.level` indexes."""

    def __init__(self, each: Sequence[CompiledLevel]) -> None:
        self.each = each
        self.barriers = join_levels([compiled.barriers for compiled in each])
        faces = [compiled.slow_faces for compiled in each]
        self.slow_zones = SlowZones(
            np.concatenate(faces, dtype=BARRIER),
            np.cumsum([0, *map(len, faces)]),
            np.array([compiled.body.crawl_speed for compiled in each], float),
            np.array([compiled.body.swim_speed for compiled in each], float),
        )

    @cached_property
    def laser_barriers(self) -> Barriers:
        return join_levels([compiled.laser_barriers for compiled in self.each])


class Shortcuts(NamedTuple):
    bubbles: np.ndarray
    is_flat: np.ndarray  # per level; elsewhere a bubble may hold the back of a ledge
    judged: int  # bodies whose bubbles the caller renews


class Physics(Protocol):
    barriers: Barriers  # those that the bodies can touch
    blocks: np.ndarray  # of those, if all levels are small

    def move(self, touched: np.ndarray, bubbles: np.ndarray | None = None, judged: int = 0) -> None:
        """Move each active body by its velocity for one step, sliding along barriers.

        The kind of barrier that each touches goes in `touched` (W, B), and its velocity becomes the one it achieved.
        A body that stays within its (W, B) bubble need not be swept. The caller renews the first `judged` bubbles.
        """

    def sweep(self, scan: Scan, bodies: Bodies | None = None) -> None:
        """Fill in `scan.distances`. `bodies` may be the world's own with fewer present."""

    def find_touches(self, fleet: Fleet, moves: Moves) -> None:
        """Fill in how much of its step each robot's outline makes, and what it then touches."""


class BatchedWorld:
    """Thousands of worlds in compiled kernels.

    `starts` holds every state that bodies may be put in. It lets intricate levels shed what none of them can touch.
    """

    def __init__(self, bodies: Bodies, levels: LevelPool, starts: Bodies | None = None) -> None:
        self.bodies, self.levels = bodies, levels
        self.barriers = self._large = levels.barriers
        self._small: LeafPool | None = None
        self._is_flat = np.array([compiled.level is None or compiled.level.is_flat for compiled in levels.each])
        if starts is not None and any(compiled.is_intricate for compiled in levels.each):
            clearance = _least_clearance(starts, levels.barriers)
            whole, small, large = zip(*(compiled.thinned(clearance) for compiled in levels.each), strict=True)
            self.barriers, self._small, self._large = join_levels(whole), pack_leaves(small), join_levels(large)
        self.blocks = blocks_of(self.barriers)

    def move(self, touched: np.ndarray, bubbles: np.ndarray | None = None, judged: int = 0) -> None:
        if bubbles is None:
            bubbles, judged = np.zeros(touched.shape, BUBBLE), touched.shape[1]
        known = Shortcuts(bubbles, self._is_flat, judged)
        grain = max(2048 // touched.shape[1], 1)
        run_on_cores(_move_bodies, len(touched), self.bodies, self.barriers, known, touched, grain=grain)

    def sweep(self, scan: Scan, bodies: Bodies | None = None) -> None:
        barriers = self._large if scan.sweeps_body else self.levels.laser_barriers
        grain = max(256 // scan.wanted.shape[1], 1)
        run_on_cores(self._sweep_part, len(scan.wanted), bodies or self.bodies, barriers, scan, grain=grain)

    def find_touches(self, fleet: Fleet, moves: Moves) -> None:
        run_on_cores(find_touches, len(moves.start), self.bodies, fleet.models, self.levels.barriers, moves, grain=64)

    def _sweep_part(self, first_world: int, end_world: int, bodies: Bodies, barriers: Barriers, scan: Scan) -> None:
        if barriers is self.barriers and self.blocks.size:
            sweep_small_fans(first_world, end_world, bodies, barriers, self.blocks, scan)
        else:
            sweep_fans(first_world, end_world, bodies, barriers, scan)
        if self._small is not None and scan.sweeps_body:
            shorten_fans(first_world, end_world, bodies, self._small, scan)


@lean_kernel
def _least_clearance(bodies: Bodies, pool: Barriers) -> float:
    """The least radius, or less if a body overlaps a barrier."""
    least = bodies.radius[0, 0]
    for world in range(bodies.radius.shape[0]):
        for body in range(bodies.radius.shape[1]):
            if bodies.present[world, body]:
                x, y = bodies.position[world, body, 0], bodies.position[world, body, 1]
                least = room_in_level(pool, bodies.level[world], x, y, 0.0, min(least, bodies.radius[world, body]))
    return least


@lean_kernel
def _is_within(bubble: np.record, x: float, y: float) -> bool:
    return (x - bubble.x) ** 2 + (y - bubble.y) ** 2 < max(bubble.room - BUBBLE_SKIN, 0.0) ** 2


@lean_kernel
def _move_bodies(
    first_world: int, end_world: int, bodies: Bodies, pool: Barriers, known: Shortcuts, touched: np.ndarray
) -> None:
    for world in range(first_world, end_world):
        dt = bodies.dt[world]
        for body in range(touched.shape[1]):
            if not bodies.active[world, body]:
                continue
            position, velocity = bodies.position[world, body], bodies.velocity[world, body]
            dx, dy, radius = velocity[0] * dt, velocity[1] * dt, bodies.radius[world, body]
            x, y, level, bubble = position[0], position[1], bodies.level[world], known.bubbles[world, body]
            if known.is_flat[level] and _is_within(bubble, x, y) and _is_within(bubble, x + dx, y + dy):
                x, y, touched[world, body] = x + dx, y + dy, 0
            else:
                x, y, touched[world, body] = slide(pool, level, x, y, dx, dy, radius)
                if known.is_flat[level] and body >= known.judged:
                    bubble.x, bubble.y, bubble.room = x, y, room_in_level(pool, level, x, y, radius, BUBBLE_MOST)
            if touched[world, body]:
                velocity[0], velocity[1] = (x - position[0]) / dt, (y - position[1]) / dt
            position[0], position[1] = x, y
