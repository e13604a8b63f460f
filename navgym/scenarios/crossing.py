"""CrowdNav's circle crossing (Chen, Liu, Kreiss and Alahi 2019), and a denser one."""

import math
from collections.abc import Callable

import numpy as np

from navgym.errors import NavgymError, require_positive
from navgym.sim.case import Case, Draw, Walkers
from navgym.sim.scenario import Scenario

FIRST_TEST_SEED = 1000
WALKER_RADIUS = 0.3
SPACING = 0.8
TRIES = 10_000
TOUR_GOALS = 8


class CircleCrossing(Scenario):
    """Cross a circle among five walkers who do not see the robot."""

    circle_radius: float = 4.0
    walkers: int = 5
    walkers_see_robot: bool = False
    dt: float = 0.25
    time_limit: float | None = 24.0
    has_walls = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive("circle_radius", self.circle_radius)

    def case(self, draw: Draw) -> Case:
        is_test = draw.split == "test"
        uniform = np.random.RandomState(FIRST_TEST_SEED + draw.index).random_sample if is_test else draw.rng.random
        taken = [(0.0, -self.circle_radius), (0.0, self.circle_radius)]
        for _ in range(self.walkers):
            x, y = self._free_place(uniform, taken)
            taken += [(x, y), (-x, -y)]
        starts = np.array(taken[2::2]).reshape(-1, 2)
        walkers = Walkers(
            starts=starts, tours=self._tours(starts, draw), speeds=np.ones(len(starts)), radius=WALKER_RADIUS
        )
        return Case(starts=taken[0], goals=taken[1], walkers=walkers)

    def _tours(self, starts: np.ndarray, draw: Draw) -> np.ndarray:
        return -starts[:, None]

    def _free_place(self, uniform: Callable[[], float], taken: list[tuple[float, float]]) -> tuple[float, float]:
        spacing = SPACING + max(self.radius - WALKER_RADIUS, 0.0)
        for _ in range(TRIES):
            angle = uniform() * math.tau
            x = self.circle_radius * math.cos(angle) + uniform() - 0.5
            y = self.circle_radius * math.sin(angle) + uniform() - 0.5
            if all(math.dist((x, y), other) >= spacing for other in taken):
                return x, y
        raise NavgymError(f"{self.walkers} walkers do not fit on the circle; ask for fewer, or raise circle_radius.")


class DenseCrossing(CircleCrossing):
    """Cross a wider circle among twenty walkers who do not see the robot, and who never stop."""

    circle_radius: float = 8.5
    walkers: int = 20
    time_limit: float | None = 50.0

    def _tours(self, starts: np.ndarray, draw: Draw) -> np.ndarray:
        angles = draw.rng.uniform(0, math.tau, (len(starts), TOUR_GOALS - 1))
        later = self.circle_radius * np.stack([np.cos(angles), np.sin(angles)], axis=2)
        return np.concatenate([-starts[:, None], later], axis=1)
