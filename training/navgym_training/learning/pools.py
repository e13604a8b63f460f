"""Building a recipe's training and validation cases, on several cores where that pays."""

import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor

from navgym.compiled import core_count
from navgym.envs.pool import CasePool
from navgym.scenarios.case import Case
from navgym.scenarios.scenario import Scenario
from navgym_training.recipe import Recipe

CHUNK_LEVELS = 8
WORTH_FORKING = 1.5  # seconds of work
OPEN_PLANE_FACTOR = 8  # a case without a level costs next to nothing, so there are more of them


def training_pools(recipe: Recipe) -> list[CasePool]:
    pools, total = [], sum(part.share for part in recipe.mix)
    for number, part in enumerate(recipe.mix):
        scenario, seed = part.make(), recipe.seed * len(recipe.mix) + number
        levels = part.levels or max(round(recipe.learner.levels * part.share / total), 1)
        if not part.levels and scenario.cases("train", [0], seed)[0].level is None:
            levels *= OPEN_PLANE_FACTOR
        pools.append(_pool(scenario, "train", levels * scenario.cases_per_level, seed))
    return pools


def validation_pools(recipe: Recipe) -> list[CasePool]:
    most = recipe.learner.validation_cases
    return [_pool(part.make(), "validation", part.levels or most, 0) for part in recipe.validation]


def _pool(scenario: Scenario, split: str, count: int, seed: int) -> CasePool:
    size = CHUNK_LEVELS * scenario.cases_per_level
    jobs = [(scenario, split, range(first, min(first + size, count)), seed) for first in range(0, count, size)]
    cases = _prepared(*jobs.pop(0))  # this one compiles kernels, so the next is timed
    began = time.perf_counter()
    cases += _prepared(*jobs.pop(0)) if jobs else []
    slow = (time.perf_counter() - began) * len(jobs) > WORTH_FORKING
    # A user's own class may not pickle, and a file's level would come back once per chunk.
    generated = type(scenario).__module__.startswith("navgym.") and scenario.generated() is scenario
    can_fork = sys.platform == "linux" and not multiprocessing.current_process().daemon
    if slow and generated and can_fork and core_count() > 1:
        with ProcessPoolExecutor(core_count(), multiprocessing.get_context("fork"), _die_with_parent) as workers:
            chunks = list(workers.map(_prepared, *zip(*jobs, strict=True)))
    else:
        chunks = [_prepared(*job) for job in jobs]
    return CasePool(cases + [case for chunk in chunks for case in chunk])


def _prepared(scenario: Scenario, split: str, indices: range, seed: int) -> list[Case]:
    cases = scenario.cases(split, indices, seed)
    if cases[0].level is not None and scenario.generated() is scenario:
        CasePool(cases)  # leaves each level's barriers and meshes with the level
    return cases


def _die_with_parent() -> None:
    import ctypes
    import signal

    set_death_signal = 1  # PR_SET_PDEATHSIG; otherwise a killed run leaves its workers waiting for ever
    ctypes.CDLL(None).prctl(set_death_signal, signal.SIGKILL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
