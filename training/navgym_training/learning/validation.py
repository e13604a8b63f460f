"""Scoring a checkpoint on validation cases."""

import math
from typing import Any

from navgym.sim.pool import CasePool
from navgym.sim.rollout import play
from navgym.sim.simulation import Simulation
from navgym_agents.loading import load_controller
from navgym_agents.policy.policy import Policy
from navgym_training.learning.recipe import Recipe

WORTH_OF_TIME = 0.05  # success given up to take 1/e of the time
NEVER = 1e3  # seconds counted for a part without any success


def validate(policy: Policy | str, recipe: Recipe, pools: list[CasePool]) -> dict[str, Any]:
    """Each part's results, their means weighted by share, and the `merit` that picks the best checkpoint."""
    parts = [
        {"scenario": part.scenario, **_score(policy, pool)} for part, pool in zip(recipe.validation, pools, strict=True)
    ]
    shares = [part.share for part in recipe.validation]

    def mean(values: list[float]) -> float:
        return sum(value * share for value, share in zip(values, shares, strict=True)) / sum(shares)

    success, reward = (mean([part[key] for part in parts]) for key in ("success", "reward"))
    log_time = mean([math.log(part["time"] or NEVER) for part in parts])
    merit = reward if recipe.learner.choose_by == "reward" else success - WORTH_OF_TIME * log_time
    time = math.exp(log_time) if all(part["time"] for part in parts) else None
    return {"success": success, "time": time, "reward": reward, "merit": merit, "parts": parts}


def _score(policy: Policy | str, pool: CasePool) -> dict[str, Any]:
    earned: list[float] = []

    def tally(simulation: Simulation) -> None:
        earned.append(float(simulation.rewards().sum()))

    episodes = play(pool, load_controller(policy), "batched", tally)
    return {
        "cases": len(pool),
        "success": episodes.success,
        "time": episodes.time if episodes.succeeded.any() else None,
        "reward": sum(earned) / int(episodes.present.sum()),
    }
