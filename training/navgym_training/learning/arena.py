"""Endless training episodes over a mix of scenarios, with every robot as one env."""

from typing import NamedTuple

import numpy as np

from navgym.compiled import run_on_cores
from navgym.envs.pool import CasePool
from navgym.envs.simulation import Simulation
from navgym.scenarios.task import Outcome
from navgym_training.learning.path_progress import PathProgress
from navgym_training.recipe import Recipe

REFRESH_STEPS = 32


class Transition(NamedTuple):
    """One row per robot."""

    observation: np.ndarray  # after any reset
    reward: np.ndarray
    acted: np.ndarray  # false while a robot waits for the rest of its world to finish
    ended: np.ndarray
    out_of_time: np.ndarray
    succeeded: np.ndarray
    last_observation: np.ndarray  # one row per ended robot


class Stage:
    """The worlds of one scenario. Its curriculum draws the cases that failed of late more often."""

    def __init__(
        self, pool: CasePool, robots: float, curriculum: float, by_path: bool, rng: np.random.Generator
    ) -> None:
        self.simulation = Simulation(pool, max(round(robots / pool.robots), 1))
        self._path = PathProgress(self.simulation) if by_path and PathProgress.suits(pool) else None
        self.failure = np.zeros(len(pool), np.float32)
        self._curriculum, self._rng, self._steps = curriculum, rng, 0

    def __len__(self) -> int:
        return len(self.simulation.robots)

    def reset(self) -> np.ndarray:
        self._refresh_chances()
        self._restart(np.arange(self.simulation.worlds))
        return self.simulation.robots.observation

    def step(self, actions: np.ndarray) -> Transition:
        simulation, score = self.simulation, self.simulation.score
        simulation.step(actions)
        if self._path:
            self._path.replace_gains()
        self._steps += 1
        if self._steps % REFRESH_STEPS == 0:
            self._refresh_chances()
        observation, ended = simulation.robots.observe(score.acted), simulation.ended.flatten()
        transition = Transition(
            observation,
            simulation.rewards().ravel(),
            score.acted.flatten(),
            ended,
            score.out_of_time.flatten(),
            ended & (score.outcome.ravel() == Outcome.SUCCESS),
            observation[ended],
        )
        over = ~simulation.running
        if over.any():
            cases, outcomes = simulation.case[over], score.outcome[over]
            failed = ((outcomes != Outcome.SUCCESS) & (outcomes != Outcome.ABSENT)).any(axis=1)
            self.failure[cases] = (self.failure[cases] + failed) / 2
            self._restart(np.flatnonzero(over))
            simulation.robots.observe(
                over[:, None] & simulation.bodies.active[:, : simulation.pool.robots], observation
            )
        return transition

    def _refresh_chances(self) -> None:
        self._cumulative = np.cumsum(1 + self._curriculum * self.failure, dtype=float)

    def _restart(self, worlds: np.ndarray) -> None:
        cases = np.searchsorted(self._cumulative, self._rng.random(len(worlds)) * self._cumulative[-1])
        self.simulation.reset(worlds, cases, self._rng.integers(2**62, size=len(worlds)))
        if self._path:
            self._path.reset(worlds)


class Arena:
    def __init__(self, recipe: Recipe, pools: list[CasePool], steps_done: int) -> None:
        # A resumed run gets new streams, so that it does not replay its first episodes.
        streams = np.random.default_rng([recipe.seed, steps_done]).spawn(len(pools))
        per_share = recipe.learner.envs / sum(part.share for part in recipe.mix)
        self.stages = [
            Stage(pool, part.share * per_share, recipe.learner.curriculum, part.path_progress, rng)
            for pool, part, rng in zip(pools, recipe.mix, streams, strict=True)
        ]
        self.scenario = recipe.mix[0].make()
        self._cuts = np.cumsum([len(stage) for stage in self.stages])

    def __len__(self) -> int:
        return int(self._cuts[-1])

    def reset(self) -> np.ndarray:
        return np.concatenate([stage.reset() for stage in self.stages])

    def step(self, actions: np.ndarray) -> Transition:
        if len(self.stages) == 1:
            return self.stages[0].step(actions)
        waiting, done = enumerate(np.split(actions, self._cuts[:-1])), {}

        def take_stages(*_: int) -> None:
            for number, own in waiting:  # shared, so each thread takes the next stage that is left
                done[number] = self.stages[number].step(own)

        run_on_cores(take_stages, len(self.stages), grain=1)
        return Transition(*map(np.concatenate, zip(*(done[number] for number in sorted(done)), strict=True)))
