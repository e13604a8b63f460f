"""Whether the single env's memory grows over a million steps. It takes minutes, so it runs only when named."""

import gc
import math
import os
from pathlib import Path

import gymnasium

from navgym_training.bench.envs import drifting_actions, play_env
from navgym_training.bench.measure import Figure

STEPS = 1_000_000
# Of the steps. Old episodes wait for a full collection, one in about 2,500 resets, and memory peaks at the first.
WARM_SHARE = 0.3
STATM = Path("/proc/self/statm")


def measure(data: Path | None) -> list[Figure]:
    """Needs no data."""
    name = f"single env: memory growth over {STEPS:,} steps"
    if not STATM.is_file():
        return [Figure(name, math.nan, "MB", note="resident memory is read on Linux only")]
    env, actions = gymnasium.make("navgym/Obstacles-v0"), drifting_actions(2000)
    env.reset(seed=0)
    sizes = []
    for share in (WARM_SHARE, 1.0):
        steps = episodes = 0
        while steps < share * STEPS:
            steps, episodes = steps + play_env(env, actions), episodes + 1
            env.reset()
        gc.collect()
        sizes.append(int(STATM.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6)
    return [Figure(name, sizes[1] - sizes[0], "MB", at_most=10, note=f"{episodes:,} resets, from {sizes[0]:.0f} MB")]
