"""The twenty-person task of CrowdNav++ (Liu et al. 2023) and GenSafeNav (arXiv 2508.05634)."""

import math

import numpy as np

from navgym.body.state import Bodies, resting_bodies
from navgym.compiled import run_on_cores
from navgym.errors import NavgymError
from navgym.scenarios import open_crowd_kernels as crowd
from navgym.sim.case import Case, Draw, Walkers
from navgym.sim.rewards import INTRUSION_STEPS
from navgym.sim.scenario import Scenario
from navgym.sim.score import Outcome
from navgym.sim.state import SimulationState
from navgym.sim.task import Task

HALF_SIDE, LEAST_TRIP = 6.0, 8.0  # metres
MOST_PEOPLE = 40  # more find no room to enter


class OpenCrowd(Scenario):
    """Cross a square among twenty people of all sizes and speeds, who change their minds and do not see the robot."""

    walkers: int = 20
    walkers_see_robot: bool = False
    dt: float = 0.25
    time_limit: float | None = 49.0

    ends_at_touch = False  # only an overlap at the end of a step counts, which the task judges
    has_walls = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= self.walkers <= MOST_PEOPLE:
            raise NavgymError(f"open-crowd has room for 1 to {MOST_PEOPLE} walkers, not {self.walkers}.")
        if self.walkers_see_robot or self.walker_controller != "orca":
            raise NavgymError(
                "The people of open-crowd run their own ORCA, and never see the robot; try dense-crossing."
            )

    def case(self, draw: Draw) -> Case:
        start = goal = np.zeros(2)
        while math.dist(start, goal) < LEAST_TRIP:
            start, goal = draw.rng.uniform(-HALF_SIDE, HALF_SIDE, (2, 2))
        bodies = resting_bodies(1, 1 + self.walkers)
        people = crowd.People(
            bodies.position.copy(), bodies.radius.copy(), draw.rng.integers(2**63, size=1, dtype=np.uint64)
        )
        bodies.position[0, 0], people.goal[0, 0], bodies.radius[0, 0], bodies.present[0, 0] = (
            start,
            goal,
            self.radius,
            True,
        )
        for person in range(1, 1 + self.walkers):
            crowd.enter(bodies, people, 0, person)
        starts, goals, speeds, radii = (
            each[0, 1:] for each in (bodies.position, people.goal, bodies.max_speed, bodies.radius)
        )
        walkers = Walkers(starts=starts, tours=goals[:, None], speeds=speeds, radius=radii)
        return Case(starts=start, goals=goal, walkers=walkers, extras={"sight": people.sight[0]})

    def task(self, simulation: SimulationState) -> Task:
        return OpenCrowdRules(simulation)


class OpenCrowdRules(Task):
    """Moves the people, hides those out of range, judges overlaps, and counts intrusions."""

    def __init__(self, simulation: SimulationState) -> None:
        super().__init__(simulation)
        worlds, count = shape = simulation.bodies.present.shape
        self.people = crowd.People(simulation.guidance.tours.goal, np.zeros(shape), np.zeros(worlds, np.uint64))
        recent = (worlds, INTRUSION_STEPS)
        self._log = crowd.Intrusions(np.zeros(recent, complex), np.zeros((*recent, count), bool), np.zeros(worlds))
        self._steps, self._gaps = np.zeros(worlds, np.int64), np.full(shape, -np.inf)
        self._sights = np.array([np.resize(case.extras["sight"], count) for case in simulation.pool.cases])

    def reset(self, worlds: np.ndarray) -> None:
        self.people.sight[worlds] = self._sights[self.simulation.case[worlds]]
        self.people.rng[worlds] = self.simulation.rng_counter[worlds]
        self._steps[worlds], self._log.total[worlds], self._log.in_range[worlds] = 0, 0, False
        self._look()

    def drive_walkers(self) -> None:
        simulation = self.simulation
        run_on_cores(crowd.steer, simulation.worlds, simulation.bodies, self.people, simulation.running, grain=32)

    def judge(self) -> None:
        simulation, score = self.simulation, self.simulation.score
        self._steps += simulation.running
        self._look()
        gaps = score.body_gap[:, 0] if simulation.outlined else self._gaps[:, 1:].min(axis=1)
        score.touching[:, 0] = overlaps = simulation.running & (gaps < 0)
        score.outcome[overlaps], score.out_of_time[overlaps] = Outcome.COLLISION, False
        crowd.count_intrusions(simulation.bodies, self._log, self._steps, simulation.running)
        crowd.renew(simulation.bodies, self.people, self._log, self._steps, simulation.running)
        self._look()

    def figures(self) -> dict[str, np.ndarray]:
        """The last steps of an episode are held against where copies of the people go on to."""
        simulation, over = self.simulation, ~self.simulation.running
        bodies, steps, everywhere = Bodies(*(each[over] for each in simulation.bodies)), self._steps[over], over[over]
        people = crowd.People(*(each[over] for each in self.people))
        log, count = crowd.Intrusions(*(each[over] for each in self._log)), self._log.total.copy()
        bodies.present[:, 0] = False
        for ahead in range(1, 1 + INTRUSION_STEPS):
            crowd.steer(0, len(steps), bodies, people, everywhere)
            bodies.position[:] += bodies.velocity * bodies.dt[:, None, None]
            crowd.count_intrusions(bodies, log, steps + ahead, everywhere)
            crowd.renew(bodies, people, log, steps + ahead, everywhere)
        count[over] = log.total
        return {"intrusion": (count / np.maximum(self._steps, 1))[:, None]}

    def _look(self) -> None:
        crowd.measure_gaps(self.simulation.bodies, self._gaps)
        np.less_equal(self._gaps, crowd.SENSING_RANGE, self.simulation.known_to_robots)
