import math
from collections.abc import Iterator

import numpy as np

from navgym.errors import NavgymError
from navgym.level.generators import obstacle_field
from navgym.scenarios.endless import Endless, EndlessTask, at_goal
from navgym.scenarios.gather import group_radius
from navgym.sim.case import Case, Draw, Walkers
from navgym.sim.options import Ignored
from navgym.sim.placing import BODY_GAP, START_MARGIN, TOUR_GOALS, scatter
from navgym.sim.state import SimulationState
from navgym.sim.task import Task

PLAYER_SPEEDS = (0.5, 0.9)  # of the robots' top speed
WALK, PAUSE = 10.0, 10.0  # seconds, in turn
REPLAN = 0.5  # metres that the player moves before the paths to it are planned again
TIME_TO_REST = 5.0  # seconds


class Chase(Endless):
    """Three robots follow a player who walks and stands in turn. They must keep up, and rest while it does."""

    agents: int = 3
    obstacles: int = 8
    size: float = 16.0
    walkers: int = 1  # the first is the player
    walker_controller: str = "orca:share=1,margin=0.03,horizon=1"
    time_limit: float | None = 60.0

    test_cases = 100

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.walkers < 1:
            raise NavgymError("In chase the first walker is the player, so walkers must be 1 or more.")

    def ignored(self) -> Iterator[Ignored]:
        yield from super().ignored()
        yield Ignored(("goal_tolerance",), "a robot is there once it is beside the player")

    def case(self, draw: Draw) -> Case:
        level = self.given_level or draw.level(lambda rng: obstacle_field(rng, self.obstacles, self.size))
        mesh, rng = self.mesh(level, START_MARGIN), draw.rng

        def sample(count: int) -> np.ndarray:
            return mesh.sample(rng, count, part="largest")

        places = scatter(sample, self.agents + self.walkers, 2 * self.radius + BODY_GAP, "agents")
        walkers = Walkers(
            starts=places[self.agents :],
            tours=sample(self.walkers * TOUR_GOALS).reshape(-1, TOUR_GOALS, 2),
            speeds=self.speed * rng.uniform(*PLAYER_SPEEDS, self.walkers),
            radius=self.radius,
        )
        return Case(
            level=level,
            starts=places[: self.agents],
            goals=np.tile(walkers.starts[0], (self.agents, 1)),
            headings=rng.uniform(-math.pi, math.pi, self.agents),
            walkers=walkers,
            extras={"reach": group_radius(self.agents + 1, self.radius) + self.radius},
        )

    def task(self, simulation: SimulationState) -> Task:
        return Chasing(simulation)


class Chasing(EndlessTask):
    """Success is to be beside the player at the end, and to have rested soon in each pause after catching up."""

    def __init__(self, simulation: SimulationState) -> None:
        super().__init__(simulation)
        self._reach, self._player = self.per_case("reach"), simulation.pool.robots
        self._planned_for = np.zeros((simulation.worlds, 2))
        self._time_near, self._fidgeting, self._most_fidgeting = np.zeros((3, *simulation.robots.shape))

    def reset(self, worlds: np.ndarray) -> None:
        super().reset(worlds)
        self.simulation.score.tolerance[worlds] = self._reach[self.simulation.case[worlds]]
        self._planned_for[worlds] = self.simulation.bodies.position[worlds, self._player]
        self._time_near[worlds] = self._fidgeting[worlds] = self._most_fidgeting[worlds] = 0.0

    def drive_walkers(self) -> None:
        super().drive_walkers()
        self.simulation.bodies.velocity[self._pauses(), self._player] = 0.0

    def aim(self) -> None:
        """The last leg of a path leads to where the player is now."""
        simulation, robots = self.simulation, self.simulation.robots.members
        player, goal = simulation.bodies.position[:, self._player, None], simulation.guidance.tours.goal[:, robots]
        waypoint, remaining = simulation.aims.waypoint[:, robots], simulation.aims.remaining[:, robots]
        last_leg = np.abs(waypoint - self._planned_for[:, None]).sum(axis=2) < 1e-6
        np.copyto(waypoint, player, where=last_leg[..., None])
        np.copyto(remaining, np.linalg.norm(player - simulation.bodies.position[:, robots], axis=2), where=last_leg)
        goal[:] = player

    def judge(self) -> None:
        simulation, score = self.simulation, self.simulation.score
        near, dt = at_goal(simulation) & score.acted, simulation.bodies.dt[:, None]
        self._time_near += near * dt
        self._fidgeting = (self._fidgeting + near * dt) * self._pauses()[:, None]
        super().judge()
        moves = self.tally["moved_at"] == score.time
        self._most_fidgeting = np.maximum(self._most_fidgeting, self._fidgeting * moves)

        player = simulation.bodies.position[:, self._player]
        due = np.hypot(*(player - self._planned_for).T) > REPLAN
        self._planned_for[due] = player[due]
        worlds, robots = (due[:, None] & score.acted).nonzero()
        if len(worlds):
            simulation.guidance.send(worlds, robots, player[worlds])

    def did_well(self) -> np.ndarray:
        return at_goal(self.simulation) & (self._most_fidgeting <= TIME_TO_REST)

    def figures(self) -> dict[str, np.ndarray]:
        near = self._time_near / np.maximum(self.simulation.score.time, 1e-9)
        return super().figures() | {"time_to_rest": self._most_fidgeting.copy(), "share_near": near}

    def _pauses(self) -> np.ndarray:
        """(W,) whether the player stands. The episode ends with a whole pause."""
        score = self.simulation.score
        return (score.time_limit - score.time.max(axis=1) + 1e-6) % (WALK + PAUSE) < PAUSE
