"""Playing cases to their end under one controller."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from navgym.controllers import Controller
from navgym.sim.pool import CasePool
from navgym.sim.score import Outcome
from navgym.sim.simulation import Simulation

STANDING = 0.05  # of top speed


@dataclass
class Episodes:
    """How every robot did. Each array is (cases, robots)."""

    outcome: np.ndarray
    measures: dict[str, np.ndarray]  # time, path_length, closest_approach, acceleration, and the scenario's own
    decisions: int
    deciding_seconds: float  # sensing included

    @property
    def present(self) -> np.ndarray:
        return self.outcome != Outcome.ABSENT

    @property
    def succeeded(self) -> np.ndarray:
        return self.outcome == Outcome.SUCCESS

    @property
    def success(self) -> float:
        return float(self.succeeded.sum() / self.present.sum())

    @property
    def time(self) -> float:
        """Mean seconds over the successes; infinite if there are none."""
        return float(self.measures["time"][self.succeeded].mean()) if self.succeeded.any() else np.inf


def play(
    pool: CasePool, controller: Controller, world: str = "pymunk", watch: Callable[[Simulation], None] | None = None
) -> Episodes:
    """Play each case of the pool once. `watch` sees the simulation at the start and after every step."""
    simulation, every = Simulation(pool, len(pool), world), np.arange(len(pool))
    simulation.use(controller)
    simulation.reset(every, every)
    score, decisions, seconds = simulation.score, 0, 0.0
    walked, stood = np.zeros(score.time.shape), np.zeros(score.time.shape, bool)
    if watch:
        watch(simulation)
    while simulation.running.any():
        began = time.perf_counter()
        actions = simulation.decide()
        if decisions or simulation.score.time.any():  # the first call compiles kernels and builds spaces
            seconds += time.perf_counter() - began
            decisions += int(simulation.robots.active.sum())
        simulation.step(actions)
        if simulation.ended.any():
            moved = score.path_length - walked
            stood |= simulation.ended & (moved < STANDING * simulation.stride)
        walked[:] = score.path_length
        if watch:
            watch(simulation)
    measures = {
        "time": score.time,
        "path_length": score.path_length,
        "closest_approach": score.closest,
        "acceleration": score.velocity_change / np.maximum(score.time, 1e-9),
    }
    standing = {"standing_collision": (stood & (score.outcome == Outcome.COLLISION)).astype(float)}
    return Episodes(score.outcome, measures | simulation.task.figures() | standing, decisions, seconds)
