"""A Team whose bots each sit alone in a world that holds only what that bot has noticed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel
from navgym.controllers import Team
from navgym.controllers.observation import Aims
from navgym.level.barriers import BARRIER, NODE, Barriers
from navgym.world.bodies import Bodies, resting_bodies
from navgym.world.fan import Fan
from navgym.world.fan_kernels import Scan, sweep_fans
from navgym.world.sweep import WALL

BOT = 0  # the bot's seat in its world
EVERYWHERE = 1e9  # metres


class Stage(NamedTuple):
    """The worlds as kernels fill them, in order. What does not fit is only counted, and then all is filled again."""

    bodies: Bodies
    pool: Barriers  # one leaf per world: a tree would cost more to build than it saves
    seated: np.ndarray  # (W,) bodies so far, the bot included


class Views:
    def __init__(self, count: int, fan: Fan, drive: str) -> None:
        bodies, nodes = resting_bodies(count, 2), np.zeros(count, NODE)
        bodies.present[:, BOT] = bodies.active[:, BOT] = True
        bodies.level[:], nodes["skip"], nodes["radius"] = np.arange(count), np.arange(count) + 1, EVERYWHERE
        pool = Barriers(np.zeros(1, BARRIER), nodes, np.arange(count))
        self.stage = Stage(bodies, pool, np.ones(count, np.int64))
        self.team = Team(
            bodies=bodies,
            aims=Aims(np.zeros((count, 2, 2)), np.zeros((count, 2))),
            barriers=pool,
            sweep=self.sweep,
            first=BOT,
            count=1,
            fan=fan,
            drive=drive,
        )

    def sweep(self, scan: Scan) -> None:
        sweep_fans(0, len(scan.wanted), self.stage.bodies, self.stage.pool, scan)

    def fill(self, furnish: Callable[..., bool], *arguments: object) -> None:
        """Call `furnish(stage, *arguments)` until it says that all fitted."""
        while not furnish(self.stage, *arguments):
            self._grow()
        self.team.forget_observation()

    def _grow(self) -> None:
        (bodies, pool, seated), team = self.stage, self.team
        if seated.max() > bodies.radius.shape[1]:
            roomier = resting_bodies(len(seated), int(seated.max() * 1.5))
            aims = Aims(np.zeros(roomier.position.shape), np.zeros(roomier.radius.shape))
            for new, old in zip((*roomier, *aims), (*bodies, *team.aims), strict=True):
                bots = np.s_[:, BOT] if new.ndim > 1 else np.s_[:]
                new[bots] = old[bots]
            team.bodies, team.aims = roomier, aims
        if (needed := pool.nodes["end"][-1]) > len(pool.barriers):
            team.barriers = pool._replace(barriers=np.zeros(2 * needed, BARRIER))
        self.stage = Stage(team.bodies, team.barriers, seated)


@lean_kernel
def clear_world(stage: Stage, world: int) -> None:
    node = stage.pool.nodes[world]
    node.first = node.end = stage.pool.nodes[world - 1].end if world else 0
    stage.seated[world] = 1
    for seat in range(1, stage.bodies.present.shape[1]):
        stage.bodies.present[world, seat] = False


@lean_kernel
def all_fitted(stage: Stage) -> bool:
    for seated in stage.seated:
        if seated > stage.bodies.present.shape[1]:
            return False
    return stage.pool.nodes[-1].end <= len(stage.pool.barriers)


@lean_kernel
def add_disc(stage: Stage, world: int, centre: complex, velocity: complex, radius: float, reacts: bool) -> None:
    bodies = stage.bodies
    seat = min(stage.seated[world], bodies.present.shape[1] - 1)
    stage.seated[world] += 1
    bodies.position[world, seat, 0], bodies.position[world, seat, 1] = centre.real, centre.imag
    bodies.velocity[world, seat, 0], bodies.velocity[world, seat, 1] = velocity.real, velocity.imag
    bodies.radius[world, seat], bodies.present[world, seat], bodies.active[world, seat] = radius, True, reacts


@lean_kernel
def next_barrier(stage: Stage, world: int) -> int:
    """The index at which to write one more of the world's barriers."""
    node = stage.pool.nodes[world]
    node.end += 1
    return min(node.end, len(stage.pool.barriers)) - 1


@lean_kernel
def add_wall(
    stage: Stage, world: int, start: complex, span: complex, thickness: float, before: complex, after: complex
) -> None:
    """A face from `start` over `span`, or without a span a corner or pillar."""
    wall, length = stage.pool.barriers[next_barrier(stage, world)], abs(span)
    wall.x, wall.y, wall.length, wall.thickness, wall.kind = start.real, start.imag, length, thickness, WALL
    wall.along_x, wall.along_y = (span.real / length, span.imag / length) if length else (0.0, 0.0)
    wall.before_x, wall.before_y, wall.after_x, wall.after_y = before.real, before.imag, after.real, after.imag
