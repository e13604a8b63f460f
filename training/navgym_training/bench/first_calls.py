"""How long the first call after installing takes, while the kernels compile."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from navgym_training.bench.measure import Figure

PROGRAMS = {
    "steer": """
import pymunk
from navgym_agents import Pilot
space, body = pymunk.Space(), pymunk.Body(1, 1)
space.add(body, pymunk.Circle(body, 12), pymunk.Segment(space.static_body, (100, -50), (100, 50), 2))
Pilot(space, body, "general", max_speed=200).steer((400, 0))
""",
    "Gymnasium step": """
import gymnasium, navgym
env = gymnasium.make("navgym/CircleCrossing-v0")
env.reset(seed=0)
env.step(env.action_space.sample())
""",
}


def measure(data: Path | None) -> list[Figure]:
    figures = []
    for name, program in PROGRAMS.items():
        alone, shared = _cold_seconds(program, {"NAVGYM_THREADS": "1"}), _cold_seconds(program, {})
        figures.append(Figure(f"the first {name}, with an empty kernel cache", shared, "s"))
        figures.append(Figure("that over the same on one core", shared / alone, "x", at_most=0.6))
    return figures


def _cold_seconds(program: str, environment: dict[str, str]) -> float:
    with tempfile.TemporaryDirectory() as cache:
        began = time.perf_counter()
        cold = os.environ | environment | {"NUMBA_CACHE_DIR": cache}
        subprocess.run([sys.executable, "-c", program], env=cold, capture_output=True, check=True)
        return time.perf_counter() - began
