from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from navgym.errors import NavgymError
from navgym.level.generators import obstacle_field
from navgym.sim.case import Case, Draw
from navgym.sim.options import Ignored
from navgym.sim.scenario import Scenario
from navgym.sim.score import Outcome
from navgym.sim.state import SimulationState
from navgym.sim.task import Task


class Wander(Scenario):
    """Keep walking among obstacles at a steady speed, only turning, and cover as much ground as possible."""

    obstacles: int = 20
    size: float = 20.0
    drive: str = "differential"
    time_limit: float | None = 60.0

    default_rewards: ClassVar[dict[str, float]] = {"new_ground": 0.1, "collision": -3.0, "near_wall": -0.05}
    cases_per_level = 4
    turn_only = True
    ends_at_goal = False
    has_terrain = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.drive != "differential":
            raise NavgymError("In wander the bot only turns, so drive must be 'differential'.")

    def ignored(self) -> Iterator[Ignored]:
        yield from super().ignored()
        yield Ignored(("guide", "goal_tolerance", "path_margin"), "it has no goal")

    def case(self, draw: Draw) -> Case:
        level = draw.level(lambda rng: obstacle_field(rng, self.obstacles, self.size))
        # The bot cannot brake, so it starts with room to turn away from whatever it faces.
        start = self.mesh(level, 1.5 * self.speed / self.turn_rate).sample(draw.rng, 1)
        return Case(level=level, starts=start, goals=start, headings=draw.rng.uniform(-np.pi, np.pi), shortest=0.0)

    def task(self, simulation: SimulationState) -> Task:
        return Coverage(simulation)


class Coverage(Task):
    """Counts the 1 m cells that the bot's centre has been in. Lasting until the time limit is success."""

    def __init__(self, simulation: SimulationState) -> None:
        super().__init__(simulation)
        self.side = int(max(case.scenario.size for case in simulation.pool.cases)) + 1  # type: ignore[attr-defined]
        self.visited = np.zeros((simulation.worlds, self.side**2), bool)

    def reset(self, worlds: np.ndarray) -> None:
        self.visited[worlds] = False
        self.visited[worlds, self._cells()[worlds]] = True

    def aim(self) -> None:
        bodies, aims, reach = self.simulation.bodies, self.simulation.aims, self.simulation.scenario.range
        ahead = np.stack([np.cos(bodies.heading[:, 0]), np.sin(bodies.heading[:, 0])], axis=1)
        aims.waypoint[:, 0], aims.remaining[:, 0] = bodies.position[:, 0] + reach * ahead, reach

    def judge(self) -> None:
        score, where = self.simulation.score, (np.arange(self.simulation.worlds), self._cells())
        score.discovered[:, 0] = ~self.visited[where]
        self.visited[where] = True
        score.outcome[score.outcome == Outcome.TIMEOUT] = Outcome.SUCCESS

    def figures(self) -> dict[str, np.ndarray]:
        return {"cells": self.visited.sum(axis=1, keepdims=True).astype(float)}

    def _cells(self) -> np.ndarray:
        return self.simulation.bodies.position[:, 0].astype(int) @ (self.side, 1)
