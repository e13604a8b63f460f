"""A robot among cylinders that heed nothing, after DynaBARN (Nair et al. 2022). The paths are our own."""

import math
from collections.abc import Iterator

import numpy as np
import shapely

from navgym.errors import NavgymError
from navgym.geometry import as_complex, as_pairs
from navgym.level.level import Level
from navgym.robot import Robot
from navgym.sim.case import Case, Draw, Walkers
from navgym.sim.options import WALKER_OPTIONS, Ignored
from navgym.sim.scenario import Scenario
from navgym.sim.state import SimulationState
from navgym.sim.task import Task

START, GOAL = (11.0, 0.0), (-9.0, 0.0)
RADIUS, HALF_ROOM = 0.5, 10.0  # metres
ROOM = Level(shapely.box(-10, -10, 10, 10) | shapely.box(10, -20, 25, 20))
COUNTS = ((5, 14), (15, 19), (20, 24))  # for each difficulty
SPEEDS = ((0.5, 0.9), (1.0, 1.4), (1.4, 1.95))
PATH_POINTS = 64
START_GAP = 3.0  # metres from the robot within which no cylinder starts


class MovingObstacles(Scenario):
    """Drive a Jackal across a room in which cylinders go to and fro on curved paths."""

    difficulty: int = 0  # 1, 2 or 3; 0 takes them in turn
    robot: str | Robot | dict | None = "jackal"
    legs: bool = False
    goal_tolerance: float = 1.0
    time_limit: float | None = 100.0
    has_terrain = False
    test_cases = 150

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.difficulty not in range(len(COUNTS) + 1):
            raise NavgymError(f"difficulty must be 1, 2 or 3, or 0 for all three in turn, not {self.difficulty!r}.")

    def ignored(self) -> Iterator[Ignored]:
        yield from super().ignored()
        yield Ignored(("walkers", *WALKER_OPTIONS), "its cylinders follow fixed paths; set difficulty")

    def case(self, draw: Draw) -> Case:
        rng, level = draw.rng, (self.difficulty or draw.index % len(COUNTS) + 1) - 1
        count = rng.integers(*COUNTS[level], endpoint=True)
        paths = np.array([_path(rng) for _ in range(count)])
        first = np.array([rng.choice(np.flatnonzero(np.abs(path - complex(*START)) > START_GAP)) for path in paths])
        speeds, starts = rng.uniform(*SPEEDS[level], count), as_pairs(paths[np.arange(count), first])
        cylinders = Walkers(starts=starts, tours=starts[:, None], speeds=speeds, radius=RADIUS)
        extras = {"paths": paths, "first": first, "rates": speeds / np.abs(paths[:, 1] - paths[:, 0])}
        shortest = math.dist(START, GOAL)
        return Case(level=ROOM, starts=START, goals=GOAL, walkers=cylinders, shortest=shortest, extras=extras)

    def task(self, simulation: SimulationState) -> Task:
        return ToAndFro(simulation)


def _path(rng: np.random.Generator) -> np.ndarray:
    """Evenly spaced points on a cubic curve from one side of the room to the other."""
    half = HALF_ROOM - 1.5 * RADIUS
    controls = (np.linspace(-half, half, 4) + 1j * rng.uniform(-half, half, 4)) * 1j ** rng.integers(4)
    share = np.linspace(0, 1, 4 * PATH_POINTS)
    curve = sum(math.comb(3, k) * share**k * (1 - share) ** (3 - k) * controls[k] for k in range(4))
    along = np.abs(np.diff(curve, prepend=controls[0])).cumsum()
    return np.interp(np.linspace(0, along[-1], PATH_POINTS), along, curve)


class ToAndFro(Task):
    def __init__(self, simulation: SimulationState) -> None:
        super().__init__(simulation)
        cases = simulation.pool.cases
        shape = (len(cases), simulation.pool.walkers)
        self._paths, self._first, self._rates = (
            np.zeros((*shape, PATH_POINTS), complex),
            np.zeros(shape),
            np.zeros(shape),
        )
        for index, case in enumerate(cases):
            for own, name in ((self._paths, "paths"), (self._first, "first"), (self._rates, "rates")):
                own[index, : len(case.extras[name])] = case.extras[name]

    def drive_walkers(self) -> None:
        simulation, bodies, last = self.simulation, self.simulation.bodies, PATH_POINTS - 1
        cases, cylinders = simulation.case, simulation.walkers.members
        time = simulation.score.time.max(axis=1) + bodies.dt
        along = last - np.abs((self._first[cases] + self._rates[cases] * time[:, None]) % (2 * last) - last)
        before, rows = np.minimum(along.astype(int), last - 1), (cases[:, None], np.arange(along.shape[1]))
        start, end = self._paths[*rows, before], self._paths[*rows, before + 1]
        step = start + (end - start) * (along - before) - as_complex(bodies.position[:, cylinders])
        bodies.velocity[:, cylinders] = as_pairs(step / bodies.dt[:, None] * bodies.active[:, cylinders])
