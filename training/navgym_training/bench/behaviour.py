"""What the crowd model costs beside plain ORCA."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from navgym.behaviour import Behaviour, Bots
from navgym.compiled import limit_threads
from navgym.crowd import Crowd
from navgym_agents.steering import Steering
from navgym_training.bench.measure import Figure

AGENTS = 5000
SPACING = 1.4  # metres
STEPS, ROUNDS = 12, 3  # three whole planning intervals
SPEED, DT = 1.34, 0.1

Step = Callable[[], object]


def measure(data: Path | None) -> list[Figure]:
    """Needs no data. Every timing covers the same first steps of a fresh scene, on one core."""
    with limit_threads(1):
        plain, full, with_orca = _seconds_per_step([_orca, _with(Steering()), _with("orca")])
    return [
        Figure("Crowd behaviour with RVO steering, 5,000 agents", 1e3 * full, "ms/step"),
        Figure("Crowd behaviour with RVO steering against plain ORCA", full / plain, "x", at_most=5),
        Figure("Crowd behaviour with ORCA against plain ORCA", with_orca / plain, "x", at_most=5),
    ]


def _scene() -> tuple[np.ndarray, np.ndarray]:
    """Positions on a jittered square lattice, in no order, and headings in all directions."""
    rng = np.random.default_rng(0)
    lattice = np.stack(np.divmod(rng.permutation(AGENTS), math.ceil(math.sqrt(AGENTS))), axis=1)
    angles = rng.uniform(0, 2 * np.pi, AGENTS)
    return SPACING * lattice + rng.uniform(-0.2, 0.2, (AGENTS, 2)), np.stack([np.cos(angles), np.sin(angles)], axis=1)


def _orca() -> Step:
    positions, headings = _scene()
    crowd, preferred = Crowd(positions, max_speed=SPEED, dt=DT), SPEED * headings
    return lambda: crowd.step(preferred)


def _with(avoid: object) -> Callable[[], Step]:
    def start() -> Step:
        positions, headings = _scene()
        return Bots(positions, positions + 100 * headings, Behaviour(avoid), max_speed=SPEED, dt=DT).step

    return start


def _seconds_per_step(starts: list[Callable[[], Step]]) -> list[float]:
    """The rounds take turns, so that a busy moment falls on all alike."""
    least = [math.inf] * len(starts)
    for _ in range(ROUNDS):
        for index, start in enumerate(starts):
            step = start()
            for _ in range(STEPS):  # from rest there is nothing to avoid
                step()
            began = time.perf_counter()
            for _ in range(STEPS):
                step()
            least[index] = min(least[index], (time.perf_counter() - began) / STEPS)
    return least
