"""Endless episodes, for the vector env and for training."""

from typing import NamedTuple

import numpy as np

from navgym.loading import make_controller
from navgym.pipeline import Filtered
from navgym.sim.simulation import Simulation


class Transition(NamedTuple):
    """One row per learning robot."""

    observation: np.ndarray  # zeros while a robot waits for the rest of its world to finish
    reward: np.ndarray
    acted: np.ndarray  # false while it waits
    terminated: np.ndarray
    truncated: np.ndarray


class LearningRobots:
    """The first `count` robots of each world. The scenario's `teammates` drives the others."""

    def __init__(self, simulation: Simulation, count: int) -> None:
        self.simulation, self.team = simulation, simulation.robot_team(0, count)
        self._others = simulation.robot_team(count, simulation.pool.robots - count)
        self._teammates, scenario = None, simulation.scenario
        if self._others.count:
            self._teammates = Filtered(make_controller(scenario.teammates), usual=scenario.usual_filters)

    def begin(self, fresh: np.ndarray) -> None:
        """The worlds of this mask have been reset."""
        if self._teammates is not None:
            self._teammates.reset(np.repeat(fresh, self._others.count))

    def step(self, actions: object) -> None:
        if self._teammates is not None:
            both = [self.team.checked(actions), self._others.checked(self._others.decide(self._teammates))]
            actions = np.concatenate(both, axis=1).reshape(-1, 2)[:, -self.team.action_size :]
        self.simulation.step(actions)


class Autoreset:
    """Starts a world on a new case once all of its learning robots have finished.

    That happens in the next step, whose actions it ignores, unless `restart` is called first.
    """

    restarts_in_step = True  # else a world that is over stays so until `restart`

    def __init__(self, simulation: Simulation, count: int, rng: np.random.Generator, max_steps: float = np.inf) -> None:
        self.simulation, self.robots, self.rng = simulation, LearningRobots(simulation, count), rng
        self.over = np.ones(simulation.worlds, bool)
        self._steps, self._max_steps = np.zeros(simulation.worlds, int), max_steps

    def __len__(self) -> int:
        return len(self.robots.team)

    def reset(self) -> np.ndarray:
        self.over[:] = True
        return self.restart()

    def step(self, actions: object) -> Transition:
        simulation, score, team = self.simulation, self.simulation.score, self.robots.team
        self.advance(actions)
        self._steps += 1
        acted = score.acted[:, team.members] & ~self.over[:, None]
        reward = simulation.rewards()[:, team.members] * acted
        out_of_time, cut_short = score.out_of_time[:, team.members], self._steps >= self._max_steps
        terminated = simulation.ended[:, team.members] & ~out_of_time & acted
        truncated = (out_of_time | cut_short[:, None]) & acted
        observation = self.observe(acted | self.start_cases(self.over) if self.restarts_in_step else acted)
        self.over |= (cut_short & acted.any(axis=1)) | ~simulation.bodies.active[:, team.members].any(axis=1)
        return Transition(observation, reward.ravel(), acted.ravel(), terminated.ravel(), truncated.ravel())

    def restart(self, observation: np.ndarray | None = None) -> np.ndarray:
        """Start the worlds that are over, and write their first observations."""
        return self.observe(self.start_cases(self.over), observation)

    def observe(self, wanted: np.ndarray, into: np.ndarray | None = None) -> np.ndarray:
        return self.robots.team.observe(wanted, into)

    def advance(self, actions: object) -> None:
        self.robots.step(actions)

    def start(self, worlds: np.ndarray, cases: np.ndarray) -> None:
        self.simulation.reset(worlds, cases, self.rng.integers(2**62, size=len(worlds)))

    def draw_cases(self, count: int) -> np.ndarray:
        return self.rng.integers(len(self.simulation.pool), size=count)

    def start_cases(self, chosen: np.ndarray) -> np.ndarray:
        """Start the worlds of this mask. Returns the (W, count) mask of the robots that begin."""
        worlds = np.flatnonzero(chosen)
        if len(worlds):
            self.start(worlds, self.draw_cases(len(worlds)))
            self.robots.begin(chosen)
            self._steps[worlds] = 0
        fresh = chosen[:, None] & self.simulation.bodies.active[:, self.robots.team.members]
        self.over = self.over & ~chosen
        return fresh
