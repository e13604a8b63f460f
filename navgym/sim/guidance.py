"""Goals and waypoints for every body of a simulation."""

import math
from typing import NamedTuple

import numpy as np

from navgym.body.state import Aims, Bodies
from navgym.compiled import lean_kernel
from navgym.navmesh import Guide
from navgym.planning.progress import NEW_TRIP, PROGRESS, ProgressChecker, watch_way
from navgym.sim.memory_guide import MemoryGuide
from navgym.sim.pool import CasePool
from navgym.sim.scanners import Scanner

ARRIVAL = 0.3  # metres from its goal at which a walker takes the next
GIVING_UP = ProgressChecker(distance=0.2, patience=4.0)  # it then does so too, so that no door stays blocked for ever


class Tours(NamedTuple):
    goal: np.ndarray  # (W, B, 2)
    stop: np.ndarray  # (W, B) how many goals lie behind
    progress: np.ndarray  # (W, B) PROGRESS


class Guidance:
    def __init__(self, pool: CasePool, bodies: Bodies, case: np.ndarray, scanner: Scanner) -> None:
        self.pool, self.bodies, self.case = pool, bodies, case
        shape = bodies.present.shape
        self.aims = Aims(np.zeros((*shape, 2)), np.zeros(shape))
        self.tours = Tours(np.zeros((*shape, 2)), np.zeros(shape, np.int64), np.zeros(shape, PROGRESS))
        guided = np.flatnonzero(pool.guided)
        self._guided = slice(guided[0], guided[-1] + 1) if len(guided) else slice(0, 0)
        self._per_world = len(guided)
        self._guide = Guide(pool.meshes, shape[0] * len(guided)) if len(guided) else None
        self._by_memory = MemoryGuide(pool, bodies, scanner) if pool.scenario.guide == "memory" else None

    def reset(self, worlds: np.ndarray) -> None:
        cases, tours = self.case[worlds], self.tours
        tours.goal[worlds] = self.pool.tours[cases, :, 0]
        tours.stop[worlds] = 0
        if self.pool.walkers:
            tours.progress[worlds] = NEW_TRIP
        if self._guide is not None and self.pool.routes is not None:
            rows, trips = (
                (first[:, None] * self._per_world + np.arange(self._per_world)).ravel() for first in (worlds, cases)
            )
            positions = self.bodies.position[worlds, self._guided]
            self._guide.assign(rows, (), positions, (), self.pool.routes[trips])
        if self._by_memory is not None:
            self._by_memory.reset(worlds, cases)

    def send(self, worlds: np.ndarray, members: np.ndarray, goals: np.ndarray) -> None:
        """Give each body (worlds[i], members[i]) a new goal."""
        self.tours.goal[worlds, members] = goals
        self.tours.progress[worlds, members] = NEW_TRIP
        if self._guide is not None:
            guided = self.pool.guided[members]
            worlds, members = worlds[guided], members[guided]
            positions, levels = self.bodies.position[worlds, members], self.bodies.level[worlds]
            self._guide.assign(self._row(worlds, members), levels, positions, goals[guided])

    def advance_tours(self) -> None:
        """Send on the walkers who have arrived or given up."""
        stops = self.pool.tours.shape[2]
        if stops == 1:
            return
        due = np.zeros(self.bodies.present.shape, bool)
        _mark_due(self.bodies, self.aims, self.tours, self.pool.robots, due)
        worlds, members = due.nonzero()
        if len(worlds):
            self.tours.stop[worlds, members] += 1
            self.send(
                worlds, members, self.pool.tours[self.case[worlds], members, self.tours.stop[worlds, members] % stops]
            )

    def update(self, moved: np.ndarray) -> None:
        """Bring the aims of the (W, B) `moved` bodies up to date."""
        _aim_at_goals(self.bodies, self.aims, self.tours)
        if self._guide is not None:
            waypoints, remaining = self._guide.update(self.bodies.position[:, self._guided], moved[:, self._guided])
            self.aims.waypoint[:, self._guided] = waypoints.reshape(len(moved), -1, 2)
            self.aims.remaining[:, self._guided] = remaining.reshape(len(moved), -1)
        if self._by_memory is not None:
            self._by_memory.update(moved, self.tours.goal, self.aims)

    def route(self, world: int, member: int) -> np.ndarray:
        """The (k, 2) points that a body has yet to pass."""
        if self._by_memory is not None and member < self.pool.robots:
            return self._by_memory.memory.route(world * self.pool.robots + member)
        if self._guide is None or not self.pool.guided[member]:
            return self.aims.waypoint[world, member][None].copy()
        return self._guide.route(int(self._row(np.array(world), np.array(member))))

    def remembered(self, world: int, robot: int) -> np.ndarray:
        """The (k, 2) points on obstacles that a robot remembers; none unless the guide is `memory`."""
        if self._by_memory is None:
            return np.empty((0, 2))
        return self._by_memory.memory.points(world * self.pool.robots + robot)

    def _row(self, worlds: np.ndarray, members: np.ndarray) -> np.ndarray:
        return worlds * self._per_world + members - self._guided.start


@lean_kernel
def _aim_at_goals(bodies: Bodies, aims: Aims, tours: Tours) -> None:
    for world in range(aims.remaining.shape[0]):
        for body in range(aims.remaining.shape[1]):
            x, y = tours.goal[world, body, 0], tours.goal[world, body, 1]
            aims.waypoint[world, body, 0], aims.waypoint[world, body, 1] = x, y
            dx, dy = x - bodies.position[world, body, 0], y - bodies.position[world, body, 1]
            aims.remaining[world, body] = math.sqrt(dx * dx + dy * dy)


@lean_kernel
def _mark_due(bodies: Bodies, aims: Aims, tours: Tours, first: int, due: np.ndarray) -> None:
    for world in range(due.shape[0]):
        for body in range(first, due.shape[1]):
            if not bodies.active[world, body]:
                continue
            remaining = aims.remaining[world, body]
            has_stalled = watch_way(GIVING_UP, tours.progress[world, body], remaining, bodies.dt[world])
            due[world, body] = remaining < ARRIVAL or has_stalled
