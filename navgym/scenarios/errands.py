import itertools
import math
from typing import ClassVar

import numpy as np
import shapely

from navgym.compiled import lean_kernel
from navgym.errors import NavgymError, require_positive
from navgym.level.generators.placing import require_size
from navgym.level.level import Level
from navgym.planning.progress import NEW_TRIP, PROGRESS, ProgressChecker, watch_way
from navgym.scenarios.endless import Endless, EndlessTask, at_goal
from navgym.sim.case import Case, Draw
from navgym.sim.placing import BODY_GAP, START_MARGIN, scatter
from navgym.sim.state import SimulationState
from navgym.sim.task import Task

ROOM, WALL = 6.0, 0.2  # metres: a room's usual side, and a wall's thickness
SPARE_DOOR = 0.5  # the chance of a door that is not needed to join the rooms
STOPS = 64  # goals in a robot's round, which it repeats
STALL = ProgressChecker(distance=0.2, patience=30.0)


def office(rng: np.random.Generator, size: float, door: float) -> Level:
    """A square of rooms in rows and columns, all joined by doors of one width."""
    across = max(round(size / ROOM), 2)
    side = size / across
    cells = list(itertools.product(range(across), repeat=2))
    floors = [shapely.box(x * side, y * side, (x + 1) * side - WALL, (y + 1) * side - WALL) for x, y in cells]
    walls = [((x, y), other) for x, y in cells for other in ((x + 1, y), (x, y + 1)) if max(other) < across]
    group = {cell: cell for cell in cells}
    for index in rng.permutation(len(walls)):
        (x, y), other = walls[index]
        one, two = group[x, y], group[other]
        if one != two or rng.random() < SPARE_DOOR:
            group = {cell: one if joined == two else joined for cell, joined in group.items()}
            along = rng.uniform(0, side - WALL - door)
            low, span = np.array([side - 2 * WALL, along]), np.array([3 * WALL, door])
            if other[0] == x:
                low, span = low[::-1], span[::-1]
            corner = low + np.array([x, y]) * side
            floors.append(shapely.box(*corner, *(corner + span)))
    return Level(shapely.union_all(floors).simplify(0), name="office")


class Errands(Endless):
    """Thirty robots go from goal to goal through doors 1 m wide for ten minutes, and pause at some."""

    agents: int = 30
    size: float = 18.0
    door: float = 1.0  # width
    pause: float = 8.0  # at half of its goals a robot stays for up to this long
    time_limit: float | None = 600.0

    default_rewards: ClassVar[dict[str, float]] = Endless.default_rewards | {"new_ground": 1.0}
    test_cases = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        require_size(self.size, 8.0, 100.0)
        require_positive("pause", self.pause, or_zero=True)
        if not 2 * self.radius + 2 * START_MARGIN < self.door <= 3.0:
            raise NavgymError(f"door must be over 0.1 m wider than the body and at most 3 m, not {self.door!r}.")

    def case(self, draw: Draw) -> Case:
        level = self.given_level or draw.level(lambda rng: office(rng, self.size, self.door))
        mesh, rng = self.mesh(level, START_MARGIN), draw.rng

        def sample(count: int) -> np.ndarray:
            return mesh.sample(rng, count, part="largest")

        starts = scatter(sample, self.agents, 2 * self.radius + BODY_GAP, "agents")
        stops = sample(self.agents * STOPS).reshape(self.agents, STOPS, 2)
        pauses = np.maximum(rng.uniform(-self.pause, self.pause, (self.agents, STOPS)), 0)
        headings = rng.uniform(-math.pi, math.pi, self.agents)
        extras = {"stops": stops, "pauses": pauses}
        return Case(level=level, starts=starts, goals=stops[:, 0], headings=headings, extras=extras)

    def task(self, simulation: SimulationState) -> Task:
        return RunningErrands(simulation)


class RunningErrands(EndlessTask):
    """Success is never to have been without headway for 30 s on the way to a goal."""

    def __init__(self, simulation: SimulationState) -> None:
        super().__init__(simulation)
        shape = simulation.robots.shape
        self._stops, self._pauses = self.per_case("stops"), self.per_case("pauses")
        self._reached, self._just_sent = np.zeros(shape, int), np.zeros(shape, bool)
        self._leaves_at, self._longest_stall = np.zeros((2, *shape))
        self._progress = np.zeros(shape, PROGRESS)

    def reset(self, worlds: np.ndarray) -> None:
        super().reset(worlds)
        self._reached[worlds] = self._longest_stall[worlds] = self._just_sent[worlds] = 0
        self._leaves_at[worlds] = np.inf
        self._progress[worlds] = NEW_TRIP

    def judge(self) -> None:
        simulation, score = self.simulation, self.simulation.score
        score.gained[self._just_sent] = 0.0  # the way got longer through no fault of the robot's
        under_way = np.isinf(self._leaves_at)
        _watch_stalls(self._progress, under_way & score.acted, simulation.aims.remaining, simulation.bodies.dt)
        np.maximum(self._longest_stall, self._progress["stalled"], out=self._longest_stall)
        score.discovered[:] = arrives = under_way & score.acted & at_goal(simulation)
        where = arrives.nonzero()
        pauses = self._pauses[simulation.case[where[0]], where[1], self._reached[where] % STOPS]
        self._leaves_at[where] = score.time[where] + pauses
        self._reached += arrives

        self._just_sent = score.acted & (score.time >= self._leaves_at)
        worlds, robots = where = self._just_sent.nonzero()
        if len(worlds):
            goals = self._stops[simulation.case[worlds], robots, self._reached[where] % STOPS]
            simulation.guidance.send(worlds, robots, goals)
            self._leaves_at[where] = np.inf
            self._progress[where] = NEW_TRIP
        super().judge()

    def did_well(self) -> np.ndarray:
        return self._longest_stall <= STALL.patience

    def figures(self) -> dict[str, np.ndarray]:
        per_minute = 60 * self._reached / np.maximum(self.simulation.score.time, 1e-9)
        return super().figures() | {"goals_per_minute": per_minute, "longest_stall": self._longest_stall.copy()}


@lean_kernel
def _watch_stalls(progress: np.ndarray, under_way: np.ndarray, remaining: np.ndarray, dt: np.ndarray) -> None:
    for world in range(progress.shape[0]):
        for robot in range(progress.shape[1]):
            if under_way[world, robot]:
                watch_way(STALL, progress[world, robot], remaining[world, robot], dt[world])
