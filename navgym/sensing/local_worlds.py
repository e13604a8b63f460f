"""A Team whose bots each sit alone in a world that holds only what that bot has noticed."""

import cmath
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from navgym.body.state import Aims, Bodies, resting_bodies
from navgym.compiled import lean_kernel
from navgym.controllers import Team
from navgym.crowd.teams.state import NO_PEER
from navgym.geometry import vector_at
from navgym.level.barriers import BARRIER, NODE, Barriers
from navgym.world.fan import Fan
from navgym.world.raycast.fan_kernels import Scan, sweep_fans
from navgym.world.raycast.sweep import WALL

BOT = 0  # the bot's slot in its world
EVERYWHERE = 1e9  # metres


class WorldArrays(NamedTuple):
    """The worlds as kernels fill them, in order. What does not fit is only counted, and then all is filled again."""

    bodies: Bodies
    pool: Barriers  # one leaf per world: a tree would cost more to build than it saves
    body_count: np.ndarray  # (W,) bodies so far, the bot included
    peers: np.ndarray  # (W, B) each body's row of the shared records, or NO_PEER


class LocalWorlds:
    def __init__(self, count: int, fan: Fan, drive: str) -> None:
        bodies, nodes = resting_bodies(count, 2), np.zeros(count, NODE)
        bodies.present[:, BOT] = bodies.active[:, BOT] = True
        bodies.level[:], nodes["skip"], nodes["radius"] = np.arange(count), np.arange(count) + 1, EVERYWHERE
        pool = Barriers(np.zeros(1, BARRIER), nodes, np.arange(count))
        self.arrays = WorldArrays(bodies, pool, np.ones(count, np.int64), np.full((count, 2), NO_PEER))
        self.team = Team(
            bodies=bodies,
            aims=Aims(np.zeros((count, 2, 2)), np.zeros((count, 2))),
            barriers=pool,
            sweep=self.sweep,
            first=BOT,
            count=1,
            fan=fan,
            drive=drive,
            goals=np.zeros((count, 1, 2)),
            now=np.zeros(count),
        )

    def sweep(self, scan: Scan) -> None:
        sweep_fans(0, len(scan.wanted), self.team.bodies, self.team.barriers, scan)

    def aim(self, goals: np.ndarray, waypoints: np.ndarray, remaining: np.ndarray) -> None:
        """Give the bots complex goals and waypoints, and the lengths left. A bot whose goal is NaN has none."""
        assert self.team.goals is not None
        _aim(self.team.bodies, self.team.aims, self.team.goals, goals, waypoints, remaining)

    def fill(self, add_obstacles: Callable[..., bool], *arguments: object) -> None:
        """Call `add_obstacles(arrays, *arguments)` until it says that all fitted."""
        while not add_obstacles(self.arrays, *arguments):
            self._grow()

    def set_time(self, now: float) -> None:
        assert self.team.now is not None
        self.team.now.fill(now)

    def forget(self) -> None:
        """The bots' last commands and earlier fans."""
        self.team.bodies.commands[:] = 0.0
        self.team.past.clear()

    def remember_commands(self, count: int) -> None:
        """Make room for so many of each bot's last commands, as a latency of several steps needs."""
        commands = np.zeros((*self.team.bodies.radius.shape, count, 2))
        self.team.bodies = self.team.bodies._replace(commands=commands)
        self.arrays = self.arrays._replace(bodies=self.team.bodies)

    def _grow(self) -> None:
        (bodies, pool, body_count, _), team = self.arrays, self.team
        if body_count.max() > bodies.radius.shape[1]:
            roomier = resting_bodies(len(body_count), int(body_count.max() * 1.5), bodies.commands.shape[2])
            aims = Aims(np.zeros(roomier.position.shape), np.zeros(roomier.radius.shape))
            for new, old in zip((*roomier, *aims), (*bodies, *team.aims), strict=True):
                bots = np.s_[:, BOT] if new.ndim > 1 else np.s_[:]
                new[bots] = old[bots]
            team.bodies, team.aims = roomier, aims
        if (needed := pool.nodes["end"][-1]) > len(pool.barriers):
            team.barriers = pool._replace(barriers=np.zeros(2 * needed, BARRIER))
        self.arrays = WorldArrays(team.bodies, team.barriers, body_count, np.full(team.bodies.radius.shape, NO_PEER))


@lean_kernel
def _aim(
    bodies: Bodies, aims: Aims, into: np.ndarray, goals: np.ndarray, waypoints: np.ndarray, remaining: np.ndarray
) -> None:
    for world in range(len(goals)):
        has_goal = not cmath.isnan(goals[world])
        waypoint = waypoints[world] if has_goal else vector_at(bodies.position, world, BOT)
        into[world, BOT, 0], into[world, BOT, 1] = goals[world].real, goals[world].imag
        aims.waypoint[world, BOT, 0], aims.waypoint[world, BOT, 1] = waypoint.real, waypoint.imag
        aims.remaining[world, BOT] = remaining[world] if has_goal else 0.0


@lean_kernel
def clear_world(arrays: WorldArrays, world: int) -> None:
    node = arrays.pool.nodes[world]
    node.first = node.end = arrays.pool.nodes[world - 1].end if world else 0
    arrays.body_count[world] = 1
    for slot in range(1, arrays.bodies.present.shape[1]):
        arrays.bodies.present[world, slot] = False


@lean_kernel
def all_fitted(arrays: WorldArrays) -> bool:
    for body_count in arrays.body_count:
        if body_count > arrays.bodies.present.shape[1]:
            return False
    return arrays.pool.nodes[-1].end <= len(arrays.pool.barriers)


@lean_kernel
def add_disc(arrays: WorldArrays, world: int, centre: complex, velocity: complex, radius: float, reacts: bool) -> None:
    bodies = arrays.bodies
    slot = min(arrays.body_count[world], bodies.present.shape[1] - 1)
    arrays.body_count[world] += 1
    bodies.position[world, slot, 0], bodies.position[world, slot, 1] = centre.real, centre.imag
    bodies.velocity[world, slot, 0], bodies.velocity[world, slot, 1] = velocity.real, velocity.imag
    bodies.radius[world, slot], bodies.present[world, slot], bodies.active[world, slot] = radius, True, reacts
    bodies.max_speed[world, slot], bodies.max_acceleration[world, slot] = 0.0, np.inf
    arrays.peers[world, slot] = NO_PEER


@lean_kernel
def mark_peer(
    arrays: WorldArrays, world: int, row: int, heading: float, max_speed: float, max_acceleration: float
) -> None:
    """The disc that was added last is the bot in this row of the shared records."""
    slot = min(arrays.body_count[world], arrays.peers.shape[1]) - 1
    arrays.peers[world, slot], arrays.bodies.heading[world, slot] = row, heading
    arrays.bodies.max_speed[world, slot], arrays.bodies.max_acceleration[world, slot] = max_speed, max_acceleration


@lean_kernel
def next_barrier(arrays: WorldArrays, world: int) -> int:
    """The index at which to write one more of the world's barriers."""
    node = arrays.pool.nodes[world]
    node.end += 1
    return min(node.end, len(arrays.pool.barriers)) - 1


@lean_kernel
def add_wall(
    arrays: WorldArrays, world: int, start: complex, span: complex, thickness: float, before: complex, after: complex
) -> None:
    """A face from `start` over `span`, or without a span a corner or pillar."""
    wall, length = arrays.pool.barriers[next_barrier(arrays, world)], abs(span)
    wall.x, wall.y, wall.length, wall.thickness, wall.kind = start.real, start.imag, length, thickness, WALL
    wall.along_x, wall.along_y = (span.real / length, span.imag / length) if length else (0.0, 0.0)
    wall.before_x, wall.before_y, wall.after_x, wall.after_y = before.real, before.imag, after.real, after.imag
