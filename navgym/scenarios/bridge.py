"""Two armies swap sides over a bridge."""

import dataclasses
import math
from functools import cached_property

import numpy as np

from navgym.body import Body
from navgym.errors import NavgymError, require_positive
from navgym.scenarios.endless import EndlessTask, GameScenario, at_goal
from navgym.scenarios.passages import level_of_boxes
from navgym.sim.case import Case, Draw
from navgym.sim.placing import BODY_GAP
from navgym.sim.score import Outcome
from navgym.sim.state import SimulationState
from navgym.sim.task import Task

BANK, FIELD_WIDTH = 30.0, 40.0  # metres on each side of the river, and along it
# Each kind of unit's chance, and its radius and speed over those of the smallest.
CHANCES, RADII, SPEEDS = np.array([[0.6, 0.3, 0.1], [1, 0.45 / 0.3, 0.7 / 0.3], [1, 3.5 / 4.5, 2.5 / 4.5]])
START_NOISE = 0.2  # metres
MOST_ARRIVED = 0.9


class Bridge(GameScenario):
    """Two blocks of fifty units, of three sizes, swap sides over a bridge 6 m wide, and stay where they arrive."""

    agents: int = 100
    width: float = 6.0  # of the bridge
    length: float = 10.0
    distance: float = 16.0  # from the middle of a block to the bridge
    spacing: float = 1.8  # in rank and file
    one_way: bool = False  # all are one block
    mixed: bool = True  # else all are the smallest kind, whose radius and speed are the scenario's
    speed: float = 4.5
    time_limit: float | None = 60.0

    test_cases = 10
    has_terrain = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("width", "length", "distance", "spacing"):
            require_positive(name, getattr(self, name))
        if self.robot is not None:
            raise NavgymError("The units of bridge are discs, so it cannot take a robot.")
        if min(self.width - BODY_GAP, self.spacing - START_NOISE) <= 2 * self.body.radius:
            raise NavgymError(f"width and spacing must leave room for a unit of radius {self.body.radius:g} m.")

    @cached_property
    def body(self) -> Body:
        """Paths are planned for the largest unit."""
        return dataclasses.replace(super().body, radius=self.radius * (RADII[-1] if self.mixed else 1))

    def case(self, draw: Draw) -> Case:
        armies = np.array_split(np.arange(self.agents), 1 if self.one_way else 2)
        sides = np.concatenate([np.full(len(army), side) for army, side in zip(armies, (-1, 1), strict=False)])
        places = np.concatenate([self._block(len(army)) for army in armies])
        half_depth, half_width = np.abs(places).max(axis=0) + self.spacing
        middle = self.length / 2 + max(self.distance, half_depth)
        starts = places + np.outer(sides, (middle, 0)) + draw.rng.uniform(0, START_NOISE, places.shape)
        kinds = draw.rng.choice(len(CHANCES), self.agents, p=CHANCES) * self.mixed
        near, far = self.length / 2, max(self.length / 2 + BANK, middle + half_depth)
        edge = max(FIELD_WIDTH / 2, half_width, self.width / 2)
        floors = (-far, -edge, -near, edge), (-far, -self.width / 2, far, self.width / 2), (near, -edge, far, edge)
        return Case(
            level=level_of_boxes(floors),
            starts=starts,
            goals=starts - np.outer(sides, (2 * middle, 0)),
            radii=self.radius * RADII[kinds],
            speeds=self.speed * SPEEDS[kinds],
        )

    def _block(self, count: int) -> np.ndarray:
        """Places about the origin, in a block half as wide again as it is deep."""
        files = max(math.ceil(math.sqrt(1.5 * count)), 1)
        rank, file = np.divmod(np.arange(count), files)
        return self.spacing * np.column_stack([rank - count / files / 2, file - (files - 1) / 2])

    def task(self, simulation: SimulationState) -> Task:
        return CrossingBridge(simulation)


class CrossingBridge(EndlessTask):
    """A unit's time is that of its first arrival. It plays on, making way for the rest, until all have arrived."""

    def __init__(self, simulation: SimulationState) -> None:
        super().__init__(simulation)
        self._arrived_at, self._correction = np.zeros((2, *simulation.robots.shape))

    def reset(self, worlds: np.ndarray) -> None:
        super().reset(worlds)
        self._arrived_at[worlds] = np.inf
        self._correction[worlds] = 0.0

    def judge(self) -> None:
        simulation, score = self.simulation, self.simulation.score
        under_way = np.isinf(self._arrived_at) & score.acted
        self._correction += simulation.trimmed * simulation.bodies.dt[:, None] * under_way
        arrives = under_way & at_goal(simulation)
        self._arrived_at[arrives] = score.time[arrives]
        super().judge()
        all_arrived = (self.did_well() | ~score.acted).all(axis=1, keepdims=True)
        ends = score.acted & all_arrived & (score.outcome == Outcome.RUNNING)
        score.outcome[ends] = np.where(score.touches, Outcome.COLLISION, Outcome.SUCCESS)[ends]
        succeeds = score.acted & (score.outcome == Outcome.SUCCESS)
        score.time[succeeds] = self._arrived_at[succeeds]

    def did_well(self) -> np.ndarray:
        return np.isfinite(self._arrived_at)

    def figures(self) -> dict[str, np.ndarray]:
        time = self.simulation.score.time
        present = self.simulation.score.outcome != Outcome.ABSENT
        ranks = np.ceil(MOST_ARRIVED * present.sum(axis=1, keepdims=True)).astype(int) - 1
        most = np.take_along_axis(np.sort(self._arrived_at), ranks, axis=1)
        most = np.broadcast_to(np.where(np.isfinite(most), most, np.nan), time.shape)
        return super().figures() | {"time_for_most": most, "correction": self._correction / np.maximum(time, 1e-9)}
