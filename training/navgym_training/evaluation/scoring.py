"""Playing every controller on the same cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from tqdm import tqdm

from navgym.envs.playing import Episodes, play
from navgym.envs.pool import CasePool
from navgym.envs.simulation import WORLDS, Simulation
from navgym.errors import NavgymError, require_choice
from navgym.scenarios.registry import SCENARIOS, make_scenario
from navgym.scenarios.scenario import Scenario
from navgym.scenarios.task import Outcome
from navgym_training.evaluation.entrants import Entrant, enter
from navgym_training.evaluation.results import Evaluation

# Cases are played in chunks whose size depends on the scenario alone, so that workers cannot change a result.
CHUNK_CASES, CHUNK_ROBOTS = 50, 200
MAX_EPISODES, MAX_CASE = 1_000_000, 2**31


@dataclass(frozen=True)
class Plan:
    """An evaluation that has been checked, and is yet to be played."""

    name: str
    scenario: Scenario
    entrants: list[Entrant]
    cases: range
    split: str = "test"
    world: str = "pymunk"

    def chunks(self) -> list[range]:
        size = max(min(CHUNK_CASES, CHUNK_ROBOTS // self.scenario.robots), 1)
        return [self.cases[first : first + size] for first in range(0, len(self.cases), size)]


def evaluate(
    scenario: str | Scenario,
    controllers: Sequence[Any] | Mapping[str, Any],
    *,
    episodes: int | None = None,
    first_case: int = 0,
    split: str = "test",
    world: str = "pymunk",
    **options: Any,
) -> Evaluation:
    """Score controllers on the same cases of a scenario, whose options are the remaining keywords.

    A controller is whatever `load_controller` takes; a mapping gives each a label.
    """
    return carry_out(make_plan(scenario, options, controllers, episodes, first_case, split, world))


def make_plan(
    scenario: str | Scenario,
    options: Mapping[str, Any],
    controllers: Sequence[Any] | Mapping[str, Any],
    episodes: int | None = None,
    first_case: int = 0,
    split: str = "test",
    world: str = "pymunk",
) -> Plan:
    """Everything that can be refused is refused here, before the long work."""
    require_choice("split", split, ("test", "validation"))
    require_choice("world", world, WORLDS)
    made = make_scenario(scenario, **options)
    if isinstance(controllers, Mapping):
        entrants = [enter(described, made, label) for label, described in controllers.items()]
    else:
        listed = controllers if isinstance(controllers, list | tuple) else [controllers]
        entrants = [enter(described, made) for described in listed]
    if not entrants:
        raise NavgymError("Name at least one controller to score.")
    plan = Plan(_name(scenario), made, entrants, _case_range(made, split, episodes, first_case), split, world)
    _rehearse(plan)
    return plan


def carry_out(plan: Plan, progress: bool = False) -> Evaluation:
    with tqdm(total=len(plan.cases), unit="case", leave=False, disable=None if progress else True) as bar:
        bar.set_description(f"{plan.name}: tuning")
        plan = replace(plan, entrants=[entrant.tuned_for(plan.scenario) for entrant in plan.entrants])
        bar.set_description(plan.name)
        played = []
        for cases in plan.chunks():
            played.append(play_chunk(plan, cases))
            bar.update(len(cases))
    episodes = [_joined(parts) for parts in zip(*played, strict=True)]
    return Evaluation(plan.name, plan.scenario, plan.split, plan.world, plan.cases, plan.entrants, episodes)


def play_chunk(plan: Plan, cases: range) -> list[Episodes]:
    pool = CasePool(plan.scenario.cases(plan.split, cases))
    return [play(pool, entrant.controller(), plan.world) for entrant in plan.entrants]


def _name(scenario: str | Scenario) -> str:
    if isinstance(scenario, str):
        return scenario
    return next((name for name, kind in SCENARIOS.entries.items() if kind is type(scenario)), type(scenario).__name__)


def _case_range(scenario: Scenario, split: str, episodes: int | None, first: int) -> range:
    count = scenario.case_count if episodes is None else episodes
    for name, value, least, most in (("episodes", count, 1, MAX_EPISODES), ("first_case", first, 0, MAX_CASE)):
        if not isinstance(value, int | np.integer) or not least <= value <= most:
            raise NavgymError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")
    if scenario.case_count == scenario.test_cases:
        return range(first, first + count)
    # One case per file: playing one twice would only narrow the intervals.
    if split != "test":
        raise NavgymError("These files are test cases only; leave out data= to validate on generated levels.")
    if first >= scenario.case_count:
        raise NavgymError(f"There are {scenario.case_count} cases, counted from 0, so none is number {first}.")
    return range(first, min(first + count, scenario.case_count))


def _rehearse(plan: Plan) -> None:
    """Build one case, and have each named controller make one decision in it."""
    simulation, only = (
        Simulation(CasePool(plan.scenario.cases(plan.split, plan.cases[:1])), 1, plan.world),
        np.arange(1),
    )
    simulation.reset(only, only)
    for entrant in plan.entrants:
        if isinstance(entrant.source, str):
            controller = entrant.controller()
            try:
                controller.reset(np.ones(len(simulation.robots), bool))
                simulation.robots.checked(controller.act(simulation.robots))
            except NavgymError as error:
                raise NavgymError(f"{entrant.label}: {error}") from error


def _joined(parts: Sequence[Episodes]) -> Episodes:
    """Chunks end to end, with empty seats where they differ in their number of robots."""
    robots = max(part.outcome.shape[1] for part in parts)

    def stacked(arrays: list[np.ndarray], empty: float) -> np.ndarray:
        return np.concatenate(
            [np.pad(each, [(0, 0), (0, robots - each.shape[1])], constant_values=empty) for each in arrays]
        )

    measures = {
        name: stacked(
            [np.broadcast_to(part.measures[name], part.outcome.shape).astype(float) for part in parts], np.nan
        )
        for name in parts[0].measures
    }
    outcome = stacked([part.outcome for part in parts], Outcome.ABSENT)
    return Episodes(
        outcome, measures, sum(part.decisions for part in parts), sum(part.deciding_seconds for part in parts)
    )
