import math
from collections.abc import Iterator

import numpy as np

from navgym.level.generators import obstacle_field
from navgym.scenarios.endless import Endless, EndlessTask, at_goal
from navgym.sim.case import Case, Draw
from navgym.sim.options import Ignored
from navgym.sim.placing import BODY_GAP, START_MARGIN, scatter
from navgym.sim.state import SimulationState
from navgym.sim.task import Task

CLOSE_PACKING = math.pi / math.sqrt(12)  # the share of the plane that equal discs can cover
LOOSENESS = 2.0  # a group may be this many times as wide as close packing
TIME_TO_REST = 5.0  # seconds from the last robot reaching the group


def group_radius(count: int, radius: float) -> float:
    """How far from its goal a member of a group may stand."""
    return LOOSENESS * radius * math.sqrt(count / CLOSE_PACKING)


class Gather(Endless):
    """Thirty robots are sent to one point, and must come to rest around it."""

    agents: int = 30
    obstacles: int = 6
    size: float = 20.0
    time_limit: float | None = 45.0

    test_cases = 50

    def ignored(self) -> Iterator[Ignored]:
        yield from super().ignored()
        yield Ignored(("goal_tolerance",), "a robot is there once it is in the group")

    def case(self, draw: Draw) -> Case:
        level = self.given_level or draw.level(lambda rng: obstacle_field(rng, self.obstacles, self.size))
        mesh, rng = self.mesh(level, START_MARGIN), draw.rng
        goal, centre = mesh.sample(rng, 2, part="largest")
        spread = int(rng.integers(1, 6))  # from all over the level to a squad that sets out together

        def sample(count: int) -> np.ndarray:
            points = mesh.sample(rng, count * spread, part="largest")
            return rng.permutation(points[np.argsort(np.hypot(*(points - centre).T))[:count]])

        starts = scatter(sample, self.agents, 2 * self.radius + BODY_GAP, "agents")
        headings = rng.uniform(-math.pi, math.pi, self.agents)
        extras = {"reach": group_radius(self.agents, self.radius)}
        return Case(level=level, starts=starts, goals=np.tile(goal, (self.agents, 1)), headings=headings, extras=extras)

    def task(self, simulation: SimulationState) -> Task:
        return Gathering(simulation)


class Gathering(EndlessTask):
    """Success is to stand in a tight group soon after the last robot has reached it."""

    def __init__(self, simulation: SimulationState) -> None:
        super().__init__(simulation)
        self._reach, self._joined_at = self.per_case("reach"), np.zeros(simulation.robots.shape)

    def reset(self, worlds: np.ndarray) -> None:
        super().reset(worlds)
        self.simulation.score.tolerance[worlds] = self._reach[self.simulation.case[worlds]]
        self._joined_at[worlds] = np.nan

    def judge(self) -> None:
        score = self.simulation.score
        joins = at_goal(self.simulation) & np.isnan(self._joined_at)
        self._joined_at[joins] = score.time[joins]
        super().judge()

    def did_well(self) -> np.ndarray:
        stands = self.tally["moved_at"] < self.simulation.score.time
        return stands & (self._time_to_rest() <= TIME_TO_REST) & (self._width() <= LOOSENESS)

    def figures(self) -> dict[str, np.ndarray]:
        return super().figures() | {"time_to_rest": self._time_to_rest(), "group_width": self._width()}

    def _time_to_rest(self) -> np.ndarray:
        """From when the last one came within the group's radius."""
        last_joined = np.fmax.reduce(self._joined_at, axis=1, keepdims=True)
        return np.maximum(self.tally["moved_at"] - last_joined, 0)

    def _width(self) -> np.ndarray:
        """The group's widest span, over that of close packing."""
        bodies, members = self.simulation.bodies, self.simulation.robots.members
        position, present = bodies.position[:, members].view(complex), bodies.present[:, members, None]
        apart = np.abs(position - position.swapaxes(1, 2)) * (present & present.swapaxes(1, 2))
        span = apart.max(axis=(1, 2))[:, None] + 2 * bodies.radius[:, members]
        return span * LOOSENESS / (2 * self._reach[self.simulation.case, None])
