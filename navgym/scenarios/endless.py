"""What the scenarios of games share: neither a goal nor a touch ends the episode."""

from typing import ClassVar

import numpy as np

from navgym.compiled import lean_kernel
from navgym.geometry import dot, length, vector_at
from navgym.pipeline import PILOT_FILTERS
from navgym.scenarios.level import LevelScenario
from navgym.sim.rewards import register_reward
from navgym.sim.scenario import Scenario
from navgym.sim.score import Outcome
from navgym.sim.state import SimulationState
from navgym.sim.task import Task
from navgym.status import STATUSES

STANDING = 0.03  # of top speed

TALLY = np.dtype([("last_velocity", "c16"), ("reversals", "f8"), ("moved_at", "f8")])


def time_away(simulation: SimulationState) -> np.ndarray:
    """As `time`, but nothing for a robot that is at its goal."""
    return simulation.stride * ~at_goal(simulation)


def unrest(simulation: SimulationState) -> np.ndarray:
    """Metres that a robot at its goal moved without getting nearer."""
    velocity, dt = simulation.bodies.velocity[:, simulation.robots.members], simulation.bodies.dt[:, None]
    moved = np.sqrt(velocity[..., 0] ** 2 + velocity[..., 1] ** 2) * dt
    return np.maximum(moved - np.maximum(simulation.score.gained, 0), 0) * at_goal(simulation)


def at_goal(simulation: SimulationState) -> np.ndarray:
    return simulation.aims.remaining[:, simulation.robots.members] < simulation.score.tolerance[:, None]


register_reward("time_away", time_away)
register_reward("unrest", unrest)


class GameScenario(Scenario):
    assist: bool = True  # whether every controller has the filters arrival and shield, as in Pilot
    guide = "navmesh"

    default_rewards: ClassVar[dict[str, float]] = {
        "progress": 0.2,
        "time_away": -0.2,
        "unrest": -0.1,
        "collision": -2.0,
    }
    cases_per_level = 4
    ends_at_goal = False
    ends_at_touch = False

    @property
    def usual_filters(self) -> tuple[str, ...]:
        return PILOT_FILTERS if self.assist else ()


class Endless(GameScenario, LevelScenario):
    """A game on a generated level, or on the user's."""


class EndlessTask(Task):
    """At the time limit a robot that has touched anything has collided, and one that `did_well` has succeeded."""

    def __init__(self, simulation: SimulationState) -> None:
        super().__init__(simulation)
        self.tally = np.zeros(simulation.robots.shape, TALLY)

    def reset(self, worlds: np.ndarray) -> None:
        self.tally[worlds] = 0

    def states(self) -> np.ndarray:
        states = self.walker_states()
        if self.simulation.scenario.usual_filters:
            states[:, self.simulation.robots.members] = STATUSES[self.simulation.status]
        return states

    def judge(self) -> None:
        bodies, score = self.simulation.bodies, self.simulation.score
        _count_motion(bodies.velocity, bodies.max_speed, score.acted, score.time, self.tally)
        if score.out_of_time.any():
            verdict = np.where(self.did_well(), Outcome.SUCCESS, Outcome.TIMEOUT)
            score.outcome[score.out_of_time] = np.where(score.touches, Outcome.COLLISION, verdict)[score.out_of_time]

    def did_well(self) -> np.ndarray:
        raise NotImplementedError

    def figures(self) -> dict[str, np.ndarray]:
        score = self.simulation.score
        reversals = self.tally["reversals"] / np.maximum(score.time, 1e-9)
        return {"touches": score.touches.copy(), "reversals_per_second": reversals}

    def per_case(self, name: str) -> np.ndarray:
        """The cases' extras of this name as one array, with shorter ones repeated up to the longest."""
        values = [np.asarray(case.extras[name]) for case in self.simulation.pool.cases]
        shape = np.max([value.shape for value in values], axis=0).astype(int)
        return np.array([np.resize(value, shape) for value in values])


@lean_kernel
def _count_motion(
    velocities: np.ndarray, max_speed: np.ndarray, acted: np.ndarray, time: np.ndarray, tallies: np.ndarray
) -> None:
    """A reversal is a step at over a right angle to the step before."""
    for world in range(tallies.shape[0]):
        for robot in range(tallies.shape[1]):
            tally, velocity = tallies[world, robot], vector_at(velocities, world, robot)
            moves = acted[world, robot] and length(velocity) >= STANDING * max_speed[world, robot]
            if moves:
                tally.reversals += dot(velocity, tally.last_velocity) < 0
                tally.moved_at = time[world, robot]
            tally.last_velocity = velocity if moves else 0j
