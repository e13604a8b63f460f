"""Endless training episodes over a mix of scenarios, with every robot as one env."""

from typing import Any, NamedTuple

import numpy as np

from navgym.compiled import run_on_cores
from navgym.controllers import Controller, Team
from navgym.pipeline import Filtered
from navgym.sim.autoreset import Autoreset
from navgym.sim.observations import Neighbours
from navgym.sim.pool import CasePool
from navgym.sim.score import Outcome
from navgym.sim.simulation import Simulation
from navgym.world.neighbours import NEIGHBOUR_FEATURES
from navgym_training.learning.path_progress import PathProgress
from navgym_training.learning.recipe import Recipe

REFRESH_STEPS = 32
STATE = Neighbours(k=8)  # what a critic of the state reads after the observation
STATE_SIZE = STATE.k * len(NEIGHBOUR_FEATURES)


class Steps(NamedTuple):
    """One row per robot."""

    observation: np.ndarray  # after any reset
    reward: np.ndarray
    acted: np.ndarray  # false while a robot waits for the rest of its world to finish
    ended: np.ndarray
    out_of_time: np.ndarray
    succeeded: np.ndarray
    last_observation: np.ndarray  # one row per ended robot


class Exploring(Controller):
    """The learner's side of the pipeline. It has chosen its actions, with their noise, before they are asked for."""

    def __init__(self, filters: tuple[str, ...] = ()) -> None:
        self.filters, self.actions = filters, np.empty(0)

    def filters_for(self, drive: str) -> tuple[str, ...]:
        return self.filters

    def act(self, team: Team) -> np.ndarray:
        return self.actions


class ScenarioEnv(Autoreset):
    """The worlds of one scenario. Its curriculum draws the cases that failed of late more often."""

    def __init__(
        self,
        pool: CasePool,
        robots: float,
        curriculum: float,
        by_path: bool,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(Simulation(pool, max(round(robots / pool.robots), 1)), pool.robots, rng)
        if self.simulation.walker_driver is not None:
            self.simulation.walker_driver.save_on_far_walkers()
        self._path = PathProgress(self.simulation) if by_path and PathProgress.suits(pool) else None
        self.failure = np.zeros(len(pool), np.float32)
        self._curriculum, self._age = curriculum, 0
        self.use_filters(())
        self.shows_state = False

    def observe(self, wanted: np.ndarray, into: np.ndarray | None = None) -> np.ndarray:
        if not self.shows_state:
            return super().observe(wanted, into)
        rows = np.hstack([super().observe(wanted), STATE.observe(self.robots.team, wanted)[:, :STATE_SIZE]])
        if into is None:
            return rows
        into[wanted.ravel()] = rows[wanted.ravel()]
        return into

    def use_filters(self, filters: tuple[str, ...]) -> None:
        self._learner = Exploring(filters)
        left_out = {name: False for name in ("dodge", "lookahead") if name not in filters}
        self.simulation.use(Filtered(self._learner, left_out))

    def reset(self) -> np.ndarray:
        self._refresh_chances()
        return super().reset()

    def step_and_restart(self, actions: np.ndarray) -> Steps:
        step, outcome = self.step(actions), self.simulation.score.outcome
        ended = step.terminated | step.truncated
        succeeded, last = ended & (outcome.ravel() == Outcome.SUCCESS), step.observation[ended]
        self._age += 1
        if self._age % REFRESH_STEPS == 0:
            self._refresh_chances()
        if self.over.any():
            cases, outcomes = self.simulation.case[self.over], outcome[self.over]
            failed = ((outcomes != Outcome.SUCCESS) & (outcomes != Outcome.ABSENT)).any(axis=1)
            self.failure[cases] = (self.failure[cases] + failed) / 2
            self.restart(step.observation)
        return Steps(step.observation, step.reward, step.acted, ended, step.truncated, succeeded, last)

    def advance(self, actions: Any) -> None:
        self._learner.actions = actions
        super().advance(self.simulation.decide())
        if self._path:
            self._path.replace_gains()

    def start(self, worlds: np.ndarray, cases: np.ndarray) -> None:
        super().start(worlds, cases)
        if self._path:
            self._path.reset(worlds)

    def draw_cases(self, count: int) -> np.ndarray:
        return np.searchsorted(self._cumulative, self.rng.random(count) * self._cumulative[-1])

    def _refresh_chances(self) -> None:
        self._cumulative = np.cumsum(1 + self._curriculum * self.failure, dtype=float)


class MixedVecEnv:
    def __init__(self, recipe: Recipe, pools: list[CasePool], steps_done: int) -> None:
        # A resumed run gets new streams, so that it does not replay its first episodes.
        streams = np.random.default_rng([recipe.seed, steps_done]).spawn(len(pools))
        per_share = recipe.learner.envs / sum(part.share for part in recipe.mix)
        self.parts = [
            ScenarioEnv(pool, part.share * per_share, recipe.learner.curriculum, part.path_progress, rng)
            for pool, part, rng in zip(pools, recipe.mix, streams, strict=True)
        ]
        self.state_size = STATE_SIZE if recipe.learner.critic == "state" else 0
        for env in self.parts:
            env.shows_state = self.state_size > 0
        self.scenario = recipe.mix[0].make()
        self._cuts = np.cumsum([len(env) for env in self.parts])

    def __len__(self) -> int:
        return int(self._cuts[-1])

    def use_filters(self, filters: tuple[str, ...]) -> None:
        for part in self.parts:
            part.use_filters(filters)

    def reset(self) -> np.ndarray:
        return np.concatenate([env.reset() for env in self.parts])

    def step(self, actions: np.ndarray) -> Steps:
        if len(self.parts) == 1:
            return self.parts[0].step_and_restart(actions)
        waiting, done = enumerate(np.split(actions, self._cuts[:-1])), {}

        def take_parts(*_: int) -> None:
            for number, own in waiting:  # shared, so each thread takes the next env that is left
                done[number] = self.parts[number].step_and_restart(own)

        run_on_cores(take_parts, len(self.parts), grain=1)
        return Steps(*map(np.concatenate, zip(*(done[number] for number in sorted(done)), strict=True)))
