"""Training, tuning and scoring for the tables of results. Each figure is kept, so that a run can be interrupted."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from navgym.files import write_atomically
from navgym.options import parse_assignments
from navgym.scenarios.registry import make_scenario
from navgym.sim.scenario import Scenario
from navgym_agents.baselines.tuning import spelt_out, tune
from navgym_training.bench.table_rows import FILES, Row, Training
from navgym_training.evaluation.scoring import evaluate
from navgym_training.evaluation.statistics import sign_flip_test

BRIEF_EFFORT = 0.12
Figures = dict[str, Any]  # a result of `navgym eval --json`, and the successes in `each` case


class NotMeasured(Exception):
    """A figure is not in the folder, and --only leaves it out."""


class Measurements:
    def __init__(self, folder: Path, data: Path, only: str) -> None:
        self.folder, self.data, self.only = folder, data, only

    def training_seconds(self, training: Training) -> float:
        """The mean over its seeds."""
        return float(np.mean([self._train(training.arguments, seed) for seed in range(training.seeds)]))

    def of_policy(self, row: Row, policy: Training | str) -> Figures:
        if isinstance(policy, str):
            return self.scores(row, policy, {policy: policy})[policy]
        self.training_seconds(policy)
        runs = str(self._path(f"runs {policy.arguments}") / f"seed[0-{policy.seeds - 1}]")
        return self.scores(row, f"trained {policy.arguments}", {"trained": runs})["trained"]

    def of_baselines(self, row: Row) -> list[Figures]:
        """The tuned ones that earn a line, and `straight`."""
        chosen = [self._tuned(row, method, 1.0) for method in row.methods] if row.lists_all else self._contenders(row)
        named = {each: each for each in (*chosen, _with_filters("straight", row))}
        return list(self.scores(row, "baselines", named).values())

    def scores(self, row: Row, name: str, controllers: Mapping[str, str], ablate: bool = False) -> dict[str, Figures]:
        def play() -> dict[str, Figures]:
            sample: dict[str, Any] = {"episodes": row.cases, "first_case": row.first_case, "through": row.through}
            played = evaluate(_scenario(row.test, self.data), controllers, world=row.world, ablate=ablate, **sample)
            return {
                method.label: result | {"each": method.runs[0].succeeded.sum(axis=1).tolist()}
                for method, result in zip(played.methods, played.summary["results"], strict=True)
            }

        return self._kept(f"{name} on {row.test}{' shielded' * row.shield}", play)

    def _contenders(self, row: Row) -> list[str]:
        """Each method has a brief search, and those that then lead have a full one. All play the row's own cases."""
        if not row.methods:
            return []
        quickly = row._replace(world="batched", through=None)
        methods = {self._tuned(row, method, BRIEF_EFFORT): method for method in row.methods}
        methods[_with_filters("dwa", row)] = "dwa"  # a search on few cases can make it worse
        brief = self.scores(quickly, "brief searches", {each: each for each in methods})
        searched = {self._tuned(row, methods[each], 1.0) for each in leaders(brief)}
        return leaders(brief | self.scores(quickly, "full searches", {each: each for each in sorted(searched)}))

    def _tuned(self, row: Row, method: str, effort: float) -> str:
        filtered = _with_filters(method, row)

        def search() -> str:
            return spelt_out(filtered, tune(filtered, _scenario(row.test, self.data), effort))

        return self._kept(f"search of {filtered} at {effort} on {row.test}", search)

    def _train(self, arguments: str, seed: int) -> float:
        def train() -> float:
            began, out = time.perf_counter(), self._path(f"runs {arguments}") / f"seed{seed}"
            command = [sys.executable, "-m", "navgym_training", "train", *arguments.split(), "--seed", str(seed)]
            subprocess.run([*command, "--out", out], check=True)
            return time.perf_counter() - began

        return self._kept(f"train {arguments} --seed {seed}", train)

    def _path(self, name: str) -> Path:
        return self.folder / re.sub(r"[^\w=.]+", "-", name)

    def _kept(self, name: str, work: Callable[[], Any]) -> Any:
        path = self._path(f"{name}.json")
        if not path.exists():
            if not re.search(self.only, name):
                raise NotMeasured
            print(name, file=sys.stderr)
            write_atomically(path, json.dumps(work()))
        return json.loads(path.read_text())


def leaders(scores: Mapping[str, Figures]) -> list[str]:
    """The most successful, and the quickest of those that an exact paired test cannot tell from it in success."""

    def seconds(name: str) -> float:
        return scores[name]["time"] or np.inf

    best = max(scores, key=lambda name: (scores[name]["success"], -seconds(name)))
    level = [name for name in scores if sign_flip_test(np.subtract(scores[best]["each"], scores[name]["each"])) >= 0.05]
    quickest = min(level, key=seconds)
    return [best, quickest] if seconds(quickest) < 0.99 * seconds(best) else [best]


def _with_filters(method: str, row: Row) -> str:
    return f"{method}:shield=true" if row.shield else method


@lru_cache(maxsize=1)
def _scenario(test: str, data: Path) -> Scenario:
    name, *words = test.split()
    options = parse_assignments(FILES[word].replace("=", f"={data}/") if word in FILES else word for word in words)
    return make_scenario(name, **options)
