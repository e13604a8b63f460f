"""The runs of a sweep. A job that has finished is never done again."""

import contextlib
import itertools
import json
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from navgym.compiled import limit_threads
from navgym.errors import NavgymError
from navgym.files import write_atomically
from navgym.options import with_option
from navgym.scenarios.registry import heeded
from navgym.sim.code import code_of
from navgym.sources import users_code
from navgym_agents.loading import policy_file
from navgym_agents.policy.file import POLICY_FILE
from navgym_agents.policy.user_network import USER_NETWORKS
from navgym_training.evaluation.results import json_text, read_result
from navgym_training.evaluation.scoring import Plan, Sample, carry_out, make_plan
from navgym_training.learning.recipe import FORMAT as RECIPE_FORMAT
from navgym_training.learning.recipe import MixPart, Recipe, load_recipe
from navgym_training.workers import Workers
from navgym_training.workers.job_files import Files, JobFiles, digest_of, read_files

FORMAT = 1
MAX_RUNS = 10_000
RECIPE_FILE, TRAINED_FILE = "recipe.toml", "trained.json"


@dataclass(frozen=True)
class Run:
    """One seed in one cell of the grid."""

    settings: dict[str, Any]  # the cell's
    recipe: Recipe
    out: Path  # the sweep's folder

    @cached_property
    def folder(self) -> Path:
        """Named after all that the run depends on, so that a wider grid reuses it and an edit does not."""
        files = _input_files(self.recipe)
        own = self.out / _folder_name(self.recipe.as_table(), files)
        return own if own.exists() else upgrade(self.recipe, files, self.out) or own

    @property
    def policy(self) -> Any:
        return policy_file(self.folder, self.recipe.learner.own_network)

    def result_file(self, part: int, sample: Sample) -> Path:
        return self.folder / f"result{part}-{sample.split}-{sample.episodes or 'all'}.json"


def _input_files(recipe: Recipe) -> Files:
    job_files = JobFiles()
    for stage in filter(None, (recipe, recipe.pretraining)):
        job_files.carry({"start_from": stage.start_from})
        for part in (*stage.mix, *stage.validation):
            job_files.carry(part.options)
    networks = [USER_NETWORKS.find(name)] if (name := recipe.learner.own_network) else []
    code = users_code([*networks, *(entry for part in recipe.parts for entry in code_of(part.make()))])
    return job_files.files | {f"code/{module}": source for module, source in code.items()}


def _folder_name(table: Mapping[str, Any], files: Files) -> str:
    described = json.dumps(table, sort_keys=True, default=str).encode()
    return f"seed{table['seed']}-{digest_of(files | {RECIPE_FILE: described})[:10]}"


def upgrade(recipe: Recipe, files: Files, out: Path) -> Path | None:
    """The folder of a run of this recipe that is named after an earlier form of it, if there is one."""
    for path in sorted(out.glob(f"seed{recipe.seed}-*/{RECIPE_FILE}")):
        with contextlib.suppress(OSError, ValueError, KeyError, NavgymError):  # a damaged run is no match
            stored = tomllib.loads(path.read_text(encoding="utf-8"))
            is_earlier = stored["format"] < RECIPE_FORMAT or stored["learner"].keys() < vars(recipe.learner).keys()
            if is_earlier and _folder_name(stored, files) == path.parent.name and load_recipe(path) == recipe:
                return path.parent
    return None


def plan_runs(
    source: str,
    settings: Mapping[str, Any],
    grid: Mapping[str, Sequence[Any]],
    seeds: Sequence[int],
    out: Path,
    steps: int | None = None,
    minutes: float | None = None,
) -> list[Run]:
    if len(seeds) * np.prod([len(values) for values in grid.values()], dtype=float) > MAX_RUNS:
        raise NavgymError(f"A sweep has at most {MAX_RUNS} runs; use fewer seeds or a smaller grid.")
    runs = []
    for values, seed in itertools.product(itertools.product(*grid.values()), seeds):
        cell, changed = dict(zip(grid, values, strict=True)), dict(settings)
        for key, value in cell.items():
            changed = with_option(changed, key, value)
        runs.append(Run(cell, load_recipe(source, changed, seed, steps, minutes), out))
    if len({run.folder for run in runs}) < len(runs):
        raise NavgymError("Two runs of the sweep would be the same; give each seed and each value of the grid once.")
    return runs


def check_runs(runs: Sequence[Run], sample: Sample) -> None:
    """Refuse now what scoring would refuse after the training."""
    parts = {repr(part): part for run in runs for part in run.recipe.validation}
    for part in parts.values():
        make_plan(part.scenario, heeded(part.scenario, part.options), ["straight"], sample)


def train_runs(runs: Sequence[Run], workers: Workers) -> None:
    due = [run for run in runs if not all((run.folder / name).is_file() for name in (TRAINED_FILE, POLICY_FILE))]
    if workers.shares_disk:
        jobs = [partial(_train, run.recipe, run.folder) for run in due]
    else:
        jobs = [partial(_train_and_pack, _carried(run.recipe, workers)) for run in due]
    with tqdm(desc="training", total=len(runs), initial=len(runs) - len(due), unit="run", disable=None) as bar:
        for index, files in workers.run(jobs, long=True):
            if files:
                _unpack(files, due[index])
            bar.update()


def score_runs(runs: Sequence[Run], sample: Sample, workers: Workers) -> list[list[dict[str, Any]]]:
    """Each run's saved results: one for each scenario on which its recipe validates."""
    files = [[run.result_file(part, sample) for part in range(len(run.recipe.validation))] for run in runs]
    due = [
        (file, make_plan(part.scenario, heeded(part.scenario, part.options), {run.folder.name: run.policy}, sample))
        for run, own in zip(runs, files, strict=True)
        for part, file in zip(run.recipe.validation, own, strict=True)
        if not file.exists()
    ]
    jobs = [partial(_score, plan.carried_by(workers), plan.options) for _, plan in due]
    for index, summary in tqdm(workers.run(jobs), "scoring", len(jobs), leave=False, unit="policy", disable=None):
        write_atomically(due[index][0], json_text(summary))
    return [[read_result(file) for file in own] for own in files]


def _train(recipe: Recipe, folder: Path) -> Files:
    from navgym_training.learning.training import train

    with limit_threads(1):
        train(recipe, folder, resume=True, quiet=True)
    write_atomically(folder / TRAINED_FILE, json.dumps({"format": FORMAT}))
    return {}


def _train_and_pack(recipe: Recipe) -> Files:
    """On a cluster, in a folder that goes with the job."""
    _train(recipe, Path("trained-run"))
    return read_files(Path("trained-run"), ".")


def _unpack(files: Files, run: Run) -> None:
    """The recipe first, with this machine's paths, and the mark that all is there last."""
    files = files | {RECIPE_FILE: run.recipe.as_toml().encode()}
    for name in sorted(files, key=lambda name: (name == TRAINED_FILE, name != RECIPE_FILE)):
        write_atomically(run.folder / name, files[name])


def _carried(recipe: Recipe, workers: Workers) -> Recipe:
    def carried(parts: Sequence[MixPart]) -> tuple[MixPart, ...]:
        return tuple(replace(part, options=part.options | workers.carry(part.options)) for part in parts)

    parent = workers.carry({"start_from": recipe.start_from})
    parent["pretraining"] = recipe.pretraining and _carried(recipe.pretraining, workers)
    return replace(recipe, mix=carried(recipe.mix), validation=carried(recipe.validation), **parent)


def _score(plan: Plan, options: dict[str, Any]) -> dict[str, Any]:
    return carry_out(plan).summary | {"options": options}
