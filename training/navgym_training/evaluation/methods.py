"""The figures of one row of a table, and the differences between two rows."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from navgym.sim.rollout import Episodes
from navgym.sim.score import Outcome
from navgym_training.evaluation import statistics
from navgym_training.evaluation.controller_spec import ControllerSpec
from navgym_training.evaluation.figures import describe
from navgym_training.evaluation.statistics import Estimate

SHARES = {
    "success": [Outcome.SUCCESS],
    "collision": [Outcome.COLLISION, Outcome.HAZARD, Outcome.FALL],
    "timeout": [Outcome.TIMEOUT],
    "hazard": [Outcome.HAZARD],
    "fall": [Outcome.FALL],
}
OVER_SUCCESSES = ("time", "path_length", "closest_approach", "acceleration")  # the scenario's own are over all robots
PARTS_OF_COLLISION = ("standing_collision",)  # measures that are 1 or 0 for each robot
COMPARED = ("success", "collision", "time")


class Method(NamedTuple):
    """One controller, or all the runs that a pattern matches."""

    specs: list[ControllerSpec]
    runs: list[Episodes]  # one per spec

    @property
    def label(self) -> str:
        return self.specs[0].row


class Difference(NamedTuple):
    estimate: Estimate
    by_case: np.ndarray


def methods_of(specs: Sequence[ControllerSpec], episodes: Sequence[Episodes]) -> list[Method]:
    methods: dict[object, Method] = {}
    for index, (spec, run) in enumerate(zip(specs, episodes, strict=True)):
        method = methods.setdefault(spec.pattern or index, Method([], []))
        method.specs.append(spec)
        method.runs.append(run)
    return list(methods.values())


def result_of(method: Method, scenario: str) -> dict[str, Any]:
    spec, each = method.specs[0], [_estimates(run, scenario) for run in method.runs]
    decisions = sum(run.decisions for run in method.runs)
    result = {
        "controller": method.label,
        "reads": spec.reads,
        "learned": spec.learned,
        "own": spec.own,
        "shield": "shield" in spec.filters,
        "filters": list(spec.filters),
        "ablation": spec.without is not None or spec.is_zeroed,
        "fan": str(spec.fan) if spec.fan else None,
        "observation": spec.interface.options["observation"] if spec.interface else None,
        "settings": spec.settings,
        "outside_training": spec.outside_training,
        "decision_time": sum(run.deciding_seconds for run in method.runs) / decisions if decisions else None,
    }
    if len(each) == 1:
        return result | with_intervals(each[0])
    pooled = {
        name: statistics.across_seeds([run[name].value for run in each], describe(scenario, name).most)
        for name in each[0]
    }
    runs = [{"controller": spec.label, **with_intervals(run)} for spec, run in zip(method.specs, each, strict=True)]
    return result | with_intervals(pooled) | {"runs": runs}


def paired(ours: Method, theirs: Method) -> dict[str, Any]:
    """Our figures less theirs. Times are of the robots that succeeded under both."""
    estimates, p_values = {}, {}
    for name in COMPARED:
        pairs = [_difference(name, *runs) for runs in itertools.product(ours.runs, theirs.runs)]
        p_values[name] = statistics.sign_flip_test(np.mean([pair.by_case for pair in pairs], axis=0))
        values = np.array([pair.estimate.value for pair in pairs], float).reshape(len(ours.runs), len(theirs.runs))
        estimates[name] = pairs[0].estimate if len(pairs) == 1 else statistics.difference_across_seeds(values)
    names = {"controller": ours.label, "minus": theirs.label}
    return names | with_intervals(estimates) | {"p_values": p_values, "across_seeds": len(pairs) > 1}


def with_intervals(estimates: dict[str, Estimate]) -> dict[str, Any]:
    values = {name: estimate.value for name, estimate in estimates.items()}
    return values | {"intervals": {name: estimate.interval for name, estimate in estimates.items()}}


def _estimates(episodes: Episodes, scenario: str) -> dict[str, Estimate]:
    present, succeeded = episodes.present, episodes.succeeded
    estimates = {name: statistics.share(np.isin(episodes.outcome, kinds), present) for name, kinds in SHARES.items()}
    all_succeeded = (succeeded | ~present).all(axis=1, keepdims=True)
    estimates["episode_success"] = statistics.share(all_succeeded, np.ones_like(all_succeeded))
    for name, values in episodes.measures.items():
        if name in PARTS_OF_COLLISION:
            estimates[name] = statistics.share(values == 1, present)
        else:
            counted = succeeded if name in OVER_SUCCESSES else present
            estimates[name] = statistics.bounded_mean(values, counted, describe(scenario, name).most)
    return estimates


def _difference(name: str, ours: Episodes, theirs: Episodes) -> Difference:
    if name in SHARES:
        first, second = (np.isin(run.outcome, SHARES[name]) for run in (ours, theirs))
        return Difference(statistics.share_difference(first, second, ours.present), first.sum(1) - second.sum(1))
    gaps, counted = ours.measures[name] - theirs.measures[name], ours.succeeded & theirs.succeeded
    return Difference(statistics.mean(gaps, counted), np.where(counted, gaps, 0.0).sum(axis=1))
