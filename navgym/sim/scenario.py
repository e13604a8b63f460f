"""A scenario, and how its cases are drawn."""

import dataclasses
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from navgym.errors import NavgymError, require_choice
from navgym.level.level import Level
from navgym.progress import step
from navgym.robot.generator import random_robot
from navgym.sim.case import SPLITS, Case, Draw
from navgym.sim.options import RANDOM, ScenarioOptions
from navgym.sim.placing import touring_walkers
from navgym.sim.state import SimulationState
from navgym.sim.task import Task

MAX_STEPS = 10_000_000  # of an episode whose time limit is not given


class Scenario(ScenarioOptions):
    """A kind of episode. Subclass it, change or add options as fields, and write `case`.

    Lengths are in metres, times in seconds and turn rates in radians a second.
    """

    def case(self, draw: Draw) -> Case:
        """One episode's level, starts and goals, made with `draw.rng` alone."""
        raise NotImplementedError

    def task(self, simulation: SimulationState) -> Task:
        """The rules beyond reaching a goal untouched."""
        return Task(simulation)

    def cases(self, split: str, indices: Iterable[int], seed: int = 0) -> list[Case]:
        require_choice("split", split, SPLITS)
        levels: dict[int, Level] = {}
        sharing = self.cases_per_level if split == "train" else 1
        with step("Drawing cases"):
            return [self._complete(Draw(split, index, seed, index // sharing, levels)) for index in indices]

    def _complete(self, draw: Draw) -> Case:
        varied = self._varied(draw.level_rng)
        if self.robot == RANDOM:  # no shape of one split is in another
            robot = random_robot(draw.level_rng, SPLITS.index(draw.split), draw.level_index)
            varied = dataclasses.replace(varied, robot=robot)
        case = varied.case(draw)
        if not isinstance(case, Case):
            raise NavgymError(f"{type(self).__name__}.case must return a navgym.Case, not {case!r}.")
        case.scenario = varied
        if case.shortest is None and case.level is None:
            case.shortest = np.hypot(*(case.goals - case.starts).T)
        elif case.shortest is None and case.level is not None:
            mesh = varied.mesh(case.level)
            case.shortest = np.array([mesh.path(*trip).length for trip in zip(case.starts, case.goals, strict=True)])
        if case.time_limit > MAX_STEPS * varied.dt and not varied.time_limit:
            raise NavgymError(
                f"At a speed of {varied.speed:g} m/s and a dt of {varied.dt:g} s, an episode could last over "
                f"{MAX_STEPS:,} steps. Raise one of them, or give a time_limit."
            )
        if varied.walkers and case.walkers is None:
            case.walkers = touring_walkers(case, draw.rng)
        case.noise_seed = int(draw.rng.integers(2**62))
        return case

    def _varied(self, rng: np.random.Generator) -> Self:
        if not self.vary:
            return self
        values: dict[str, Any] = {}
        for name, (low, high) in sorted(self.vary.items()):
            kind = type(getattr(self, name))
            values[name] = (
                kind(rng.integers(int(low), int(high) + 1)) if kind in (int, bool) else rng.uniform(low, high)
            )
        return dataclasses.replace(self, vary={}, **values)
