"""The steps and latencies that a policy trained with, from the recipe in its file."""

from typing import Any

from navgym.scenarios.registry import SCENARIOS
from navgym.sim.scenario import Scenario
from navgym_agents.policy.policy import Policy


def outside_training(policy: Policy, scenario: Scenario) -> str | None:
    """In words, those of the scenario's step and latency that the policy never met."""
    found = []
    for name in ("dt", "latency"):
        trained = [end for part in policy.about.get("recipe", {}).get("mix", ()) for end in _ends(part, name, policy)]
        scored = scenario.vary.get(name, [getattr(scenario, name)])
        if trained and not min(trained) - 1e-9 <= min(scored) <= max(scored) <= max(trained) + 1e-9:
            found.append(f"{name} is {_span(scored)} here, and was {_span(trained)}")
    return "; ".join(found) or None


def _ends(part: dict[str, Any], name: str, policy: Policy) -> list[float]:
    """A file may name any module, so a scenario that is not registered is not imported for its defaults."""
    options, kind = part.get("options", {}), SCENARIOS.entries.get(part["scenario"].rpartition(":")[2])
    default = getattr(kind, name, policy.body.get(name))
    return [end for end in options.get("vary", {}).get(name, [options.get(name, default)]) if end is not None]


def _span(values: list[float]) -> str:
    return f"{min(values):g} s" if min(values) == max(values) else f"{min(values):g} to {max(values):g} s"
