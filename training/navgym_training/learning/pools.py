"""Building a recipe's training and validation cases, on several cores where that pays."""

from functools import partial

from navgym.envs.rehearsals import compile_for
from navgym.sim.case import Case
from navgym.sim.pool import CasePool
from navgym.sim.scenario import Scenario
from navgym_training.learning.recipe import Recipe
from navgym_training.workers import Workers

CHUNK_LEVELS = 8
OPEN_PLANE_FACTOR = 8  # a case without a level costs next to nothing, so there are more of them


def training_pools(recipe: Recipe, workers: Workers) -> list[CasePool]:
    compile_for(max((part.make() for part in recipe.mix), key=lambda scenario: scenario.walkers))
    pools, total = [], sum(part.share for part in recipe.mix)
    for number, part in enumerate(recipe.mix):
        scenario, seed = part.make(), recipe.seed * len(recipe.mix) + number
        levels = part.levels or max(round(recipe.learner.levels * part.share / total), 1)
        if not part.levels and scenario.cases("train", [0], seed)[0].level is None:
            levels *= OPEN_PLANE_FACTOR
        pools.append(_pool(scenario, "train", levels * scenario.cases_per_level, seed, workers))
    return pools


def validation_pools(recipe: Recipe, workers: Workers) -> list[CasePool]:
    most = recipe.learner.validation_cases
    return [_pool(part.make(), "validation", part.levels or most, 0, workers) for part in recipe.validation]


def _pool(scenario: Scenario, split: str, count: int, seed: int, workers: Workers) -> CasePool:
    size = CHUNK_LEVELS * scenario.cases_per_level
    jobs = [partial(_prepared, scenario, split, range(count)[first:][:size], seed) for first in range(0, count, size)]
    cases = jobs.pop(0)()  # this one compiles kernels, so it says nothing of how long the others take
    # A user's own class may not pickle, and a file's level would come back once per chunk.
    generated = type(scenario).__module__.startswith("navgym.") and scenario.generated() is scenario
    chunks = dict((workers if generated else Workers()).run(jobs))
    return CasePool(cases + [case for index in range(len(jobs)) for case in chunks[index]])


def _prepared(scenario: Scenario, split: str, indices: range, seed: int) -> list[Case]:
    cases = scenario.cases(split, indices, seed)
    if cases[0].level is not None and scenario.generated() is scenario:
        CasePool(cases)  # leaves each level's barriers and meshes with the level
    return cases
