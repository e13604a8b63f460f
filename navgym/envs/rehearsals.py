"""Tiny simulations that make the kernels of a step compile."""

import numpy as np

from navgym.compiling import Rehearsal, compile_ahead
from navgym.crowd.orca import solve_orca
from navgym.scenarios.crossing import CircleCrossing
from navgym.sim.pool import CasePool
from navgym.sim.scenario import Scenario
from navgym.sim.score import judge
from navgym.sim.simulation import Simulation


def compile_for(scenario: Scenario) -> None:
    """With an empty cache, another process compiles the robot's step, while this one does the walkers and the level."""
    if compile_ahead([STEP]) and scenario.walkers and scenario.walker_controller.startswith("orca"):
        WALKERS.play()


def _step() -> None:
    _started(CircleCrossing(walkers=0)).step(np.zeros((1, 2)))
    batched = _started(CircleCrossing(walkers=0), "batched")
    batched.step(batched.robots.observation[:, :2])
    batched.rewards()


def _walkers() -> None:
    _started(CircleCrossing(walkers=2)).task.drive_walkers()


def _started(scenario: Scenario, world: str = "pymunk") -> Simulation:
    simulation, first = Simulation(CasePool(scenario.cases("train", [0])), 1, world), np.zeros(1, int)
    simulation.reset(first, first)
    return simulation


STEP, WALKERS = Rehearsal(_step, judge), Rehearsal(_walkers, solve_orca)
