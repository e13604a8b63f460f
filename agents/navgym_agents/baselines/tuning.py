"""Searching for the settings under which a controller does best on a scenario's validation cases.

Work is counted in steps and decisions, never in seconds, so that every machine picks the same settings.
"""

import contextlib
import dataclasses
import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from navgym.body.drives import DRIVES
from navgym.controllers import CONTROLLERS
from navgym.controllers.protocol import split_name
from navgym.controllers.tunable import Tuning
from navgym.errors import NavgymError
from navgym.loading import SCAN, make_controller
from navgym.sim.case import Case
from navgym.sim.options import ScenarioOptions
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play
from navgym.sim.scenario import Scenario
from navgym.sim.score import Outcome
from navgym.sim.simulation import Simulation

Settings = dict[str, float]

# One unit of work is about a microsecond.
OPEN_BUDGET, WALLED_BUDGET = 12e6, 25e6  # walls bring more to tune, and longer episodes
STEP_WORK, BODY_WORK, GUIDED_WORK = 150.0, 0.9, 2.0
ROBOT_BUDGET, LIDAR_WORK = 75e6, 40.0  # steps with a scan are dear, and a search must still play enough cases
TASK_WORK = 3.0  # how many times dearer a step is where a task keeps giving many robots new goals
SEARCH_TRIALS = 45  # the search plays as many cases as leave room for this many whole trials
FINALISTS, FINAL_GROWTH = 5, 4  # and its best few then play this many times the cases
SEARCH_SHARE = SEARCH_TRIALS / (SEARCH_TRIALS + FINALISTS * FINAL_GROWTH)
LEAST_CASES, MOST_CASES = 3, 2000
MOST_LEVELS, MOST_MAPS = 300, 24  # both are dear to build, and a stand-in for a real map most of all
MOST_STEPS = 900  # longer episodes are cut short, and told apart by their headway


class Merit(NamedTuple):
    """Less is better, field by field."""

    failures: float
    time: float  # mean seconds over the successes
    undiscovered: float
    headway_lost: float


HOPELESS = Merit(math.inf, math.inf, 0.0, 0.0)
_last_cases: list[tuple[Scenario, list[Case]]] = []


class _TrialLost(Exception):
    """A trial can no longer do better than the best one."""


def usual_settings(method: str) -> Settings:
    return dict(tuning_of(method).starts[0])


def tuning_of(method: str) -> Tuning:
    """What a controller declares. `method` is its name, with any options that stay fixed."""
    name, fixed = split_name(method)
    name = str(fixed.get("policy", name)) if name == SCAN else name  # it passes its options on
    declared = getattr(CONTROLLERS.find(name), "tuning", None)
    if declared is None:
        raise NavgymError(f'{name} declares nothing to tune; give its class tuning = {{"option": [values, ...]}}.')
    tuning = declared if isinstance(declared, Tuning) else Tuning(declared)
    return dataclasses.replace(tuning, ladders={key: each for key, each in tuning.ladders.items() if key not in fixed})


def tune(method: str, scenario: Scenario, effort: float = 1.0) -> Settings:
    """Search on some validation cases, then let the best few play more.

    The final matters where nothing fails in the search, which then drifts to settings that are quick and only
    just safe.
    """
    scenario = _affordable(scenario.generated())
    cases = _validation_cases(scenario, LEAST_CASES if scenario.robots < 50 else 1)
    usual_budget = OPEN_BUDGET if cases[0].level is None else WALLED_BUDGET
    budget = effort * SEARCH_SHARE * (ROBOT_BUDGET if reads_scans(method, scenario) else usual_budget)
    if scenario.robots > 1 and not scenario.ends_at_goal:
        budget /= TASK_WORK
    probe = Trial(method, CasePool(cases), HOPELESS)
    probe.run(usual_settings(method))
    affordable = budget / SEARCH_TRIALS / probe.body_work * len(cases)
    most = MOST_LEVELS if len({case.level for case in cases}) > 1 else MOST_CASES
    searched = max(min(int(affordable), most // 2), len(cases))
    cases = _extended(cases, scenario, min(int(affordable * FINAL_GROWTH), most))

    search = LocalSearch(method, CasePool(cases[:searched]), budget)
    search.explore()
    final = LocalSearch(method, CasePool(cases), math.inf)
    for settings in search.finalists():
        final.attempt(settings)
    return final.best


class LocalSearch:
    def __init__(self, method: str, pool: CasePool, budget: float) -> None:
        self.method, self.pool, self.budget = method, pool, budget
        self.tuning = tuning_of(method)
        self.knobs = _knobs(self.tuning, pool)
        self.best, self.merit = usual_settings(method), HOPELESS
        self.tried: set[tuple[float, ...]] = set()
        self.leaders: list[Settings] = []  # each best so far, in turn
        self.work = 0.0

    def explore(self) -> None:
        """From the best start, change one setting at a time, then several at once, until the budget is spent."""
        for start in self.tuning.starts:
            self.attempt(dict(start))
        rng, tried = np.random.default_rng(0), 0
        while self.work < self.budget and len(self.tried) > tried:
            tried = len(self.tried)
            while self.climb():
                pass
            for _ in range(2 * len(self.knobs)):
                self.attempt(self.leap(rng))

    def finalists(self) -> list[Settings]:
        """The best, the same with more room and with longer horizons, and every other one of the last leaders."""
        roomier, warier = (
            self.best | {name: value for name in names if name in self.knobs for value in self._next_rungs(name, 1)[:1]}
            for names in (("margin", "wall_margin", "body_margin", "reach"), ("horizon", "wall_horizon"))
        )
        return [self.best, roomier, warier, *self.leaders[-3::-2]][:FINALISTS]

    def attempt(self, settings: Settings) -> bool:
        """Try these settings, and keep them if they are the best so far."""
        settings = {name: settings[name] for name in self.knobs}
        if tuple(settings.values()) in self.tried or (self.tried and self.work >= self.budget):
            return False
        self.tried.add(tuple(settings.values()))
        trial, merit = Trial(self.method, self.pool, self.merit), HOPELESS
        with contextlib.suppress(_TrialLost):
            merit = trial.run(settings)
        self.work += STEP_WORK * trial.steps + trial.body_work
        if merit >= self.merit:
            return False
        self.best, self.merit = settings, merit
        self.leaders.append(settings)
        return True

    def climb(self) -> bool:
        """Walk each setting along its ladder for as long as that helps. Whether anything did."""
        before = self.merit
        for name, way in itertools.product(self.knobs, (1, -1)):
            while any(self.attempt(self.best | {name: value}) for value in self._next_rungs(name, way)):
                pass
        return self.merit < before

    def leap(self, rng: np.random.Generator) -> Settings:
        """The best settings with several changed at once, which crosses the ridges that stop a climb."""
        leapt = {}
        for name, value in self.best.items():
            ladder = self.tuning.ladders[name]
            rung = ladder.index(value) + round(rng.normal(0, len(ladder) / 5))
            leapt[name] = ladder[min(max(rung, 0), len(ladder) - 1)]
        return leapt

    def _next_rungs(self, name: str, way: int) -> Sequence[float]:
        ladder = self.tuning.ladders[name][::way]
        rung = ladder.index(self.best[name])
        return ladder[rung + 1 : rung + 3]


class Trial:
    """One play of every case, given up as soon as it cannot beat `rival`."""

    def __init__(self, method: str, pool: CasePool, rival: Merit) -> None:
        self.method, self.pool, self.rival = method, pool, rival
        self.steps, self.body_work, self.discovered, self.gained = 0, 0.0, 0.0, 0.0
        self._work_per_body = BODY_WORK + GUIDED_WORK * pool.guided
        self._work_per_body[: pool.robots] += tuning_of(method).cost
        if pool.scenario.drive == "wheeled":
            self._work_per_body[: pool.robots] += LIDAR_WORK + tuning_of(method).robot_cost
        elif reads_scans(method, pool.scenario):
            self._work_per_body[: pool.robots] += LIDAR_WORK

    def run(self, settings: Settings) -> Merit:
        episodes = play(self.pool, make_controller(spelt_out(self.method, settings)), "batched", self._watch)
        failures = (episodes.present & ~episodes.succeeded).sum()
        return Merit(int(failures), round(episodes.time, 6), -self.discovered, -round(self.gained, 6))

    def _watch(self, simulation: Simulation) -> None:
        score = simulation.score
        self.steps += 1
        self.body_work += float(simulation.bodies.active.sum(axis=0) @ self._work_per_body)
        self.discovered += float(score.discovered[score.acted].sum())
        self.gained += float(score.gained[score.acted].sum())
        hopeful = score.outcome <= Outcome.SUCCESS
        failures = (~hopeful & (score.outcome != Outcome.ABSENT)).sum()
        if failures > self.rival.failures:
            raise _TrialLost
        if failures == self.rival.failures and hopeful.any() and score.time[hopeful].mean() > self.rival.time + 1e-5:
            raise _TrialLost


def spelt_out(method: str, settings: Settings) -> str:
    """The controller as a user would name it: orca:margin=0.2,horizon=3."""
    options = ",".join(f"{name}={value:g}" for name, value in settings.items())
    return f"{method}{',' if '=' in method else ':'}{options}" if options else method


def reads_scans(method: str, scenario: ScenarioOptions) -> bool:
    return scenario.drive == "wheeled" or scenario.fan.kind.estimates or split_name(method)[0] == SCAN


def _knobs(tuning: Tuning, pool: CasePool) -> list[str]:
    """The options that can make a difference."""
    idle = {
        *(() if DRIVES[pool.scenario.drive].turns else tuning.for_wheels),
        *(tuning.for_discs if pool.scenario.drive == "wheeled" else tuning.for_robots),
        *(tuning.for_walls if all(case.level is None for case in pool.cases) else ()),
        *(tuning.for_bodies if pool.robots + pool.walkers == 1 else ()),
    }
    return [name for name in tuning.ladders if name not in idle]


def _affordable(scenario: Scenario) -> Scenario:
    """The scenario with episodes of a bounded length, and without walkers that would have to be tuned first."""
    limit = scenario.time_limit and min(scenario.time_limit, MOST_STEPS * scenario.dt)
    walkers = scenario.walker_controller.removesuffix("-tuned")
    return dataclasses.replace(scenario, time_limit=limit, walker_controller=walkers)


def _validation_cases(scenario: Scenario, count: int) -> list[Case]:
    """The last scenario's are kept, since its levels cost as much as a search, and each baseline plays the same."""
    if not _last_cases or _last_cases[0][0] != scenario:
        _last_cases[:] = [(scenario, [])]
    cases = _last_cases[0][1]
    cases += scenario.cases("validation", range(len(cases), count))
    return cases[:count]


def _extended(cases: list[Case], scenario: Scenario, count: int) -> list[Case]:
    """The validation cases up to `count`. A scenario that takes a map plays each generated one several times."""
    fresh = min(count, MOST_MAPS) if hasattr(scenario, "level") and cases[0].level is not cases[-1].level else count
    cases = _validation_cases(scenario, max(fresh, len(cases)))
    for index in range(len(cases), count):
        given: dict[str, Any] = {"level": cases[index % fresh].level}
        cases += dataclasses.replace(scenario, **given).cases("validation", [index])
    return cases
