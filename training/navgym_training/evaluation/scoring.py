"""Playing every controller on the same cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from navgym.errors import NavgymError, require_choice
from navgym.progress import step
from navgym.scenarios.registry import SCENARIOS, make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.rollout import Episodes, play
from navgym.sim.scenario import Scenario
from navgym.sim.score import Outcome
from navgym.sim.simulation import Simulation
from navgym.sim.state import WORLDS
from navgym_training.evaluation.controller_spec import ControllerSpec, controller_specs
from navgym_training.evaluation.replays import play_and_record
from navgym_training.evaluation.results import Evaluation, changed_options
from navgym_training.learning.user_models import split_env_options
from navgym_training.workers import Workers

# Cases are played in chunks whose size depends on the scenario alone, so that workers cannot change a result.
CHUNK_CASES, CHUNK_ROBOTS = 50, 200
MOST_RECORDED = 2000  # cases; a report has room for no more
MAX_EPISODES, MAX_CASE = 1_000_000, 2**31


class Sample(NamedTuple):
    """Which cases to play, and how."""

    episodes: int | None = None  # by default as many as the scenario's protocol has
    first_case: int = 0
    split: str = "test"
    world: str = "pymunk"
    through: str | None = None  # or "pilot"
    ablate: bool = False


@dataclass(frozen=True)
class Plan:
    """An evaluation that has been checked, and is yet to be played."""

    name: str
    label: str
    scenario: Scenario
    specs: list[ControllerSpec]
    cases: range
    split: str
    world: str

    @property
    def options(self) -> dict[str, Any]:
        return changed_options(self.scenario)

    def chunks(self) -> list[range]:
        size = max(min(CHUNK_CASES, CHUNK_ROBOTS // self.scenario.robots), 1)
        return [self.cases[first : first + size] for first in range(0, len(self.cases), size)]

    def carried_by(self, workers: Workers) -> "Plan":
        """The plan as a worker can play it. Its scenario is a new one, which has yet to load and mesh its level."""
        options = {option.name: getattr(self.scenario, option.name) for option in fields(self.scenario)}
        return replace(self, scenario=replace(self.scenario, **workers.carry(options)))


def evaluate(
    scenario: str | Scenario,
    controllers: Sequence[Any] | Mapping[str, Any],
    *,
    episodes: int | None = None,
    first_case: int = 0,
    split: str = "test",
    world: str = "pymunk",
    through: str | None = None,
    ablate: bool = False,
    **options: Any,
) -> Evaluation:
    """Score controllers on the same cases of a scenario, whose options are the remaining keywords.

    A controller is whatever `load_controller` takes, a stable-baselines3 model or a torch module; a mapping gives each
    a label. The keywords `observation` and `actions` say what functions and models learned with, as in an env.
    `through="pilot"` plays the cases through Pilot, or ScanPilot for a robot. `ablate` adds a row for each filter left
    out, and one for each policy with its weights at zero.
    """
    sample = Sample(episodes, first_case, split, world, through, ablate)
    return carry_out(make_plan(scenario, options, controllers, sample))


def make_plan(
    scenario: str | Scenario, options: Mapping[str, Any], controllers: Sequence[Any] | Mapping[str, Any], sample: Sample
) -> Plan:
    """Everything that can be refused is refused here, before the long work."""
    require_choice("split", sample.split, ("test", "validation"))
    require_choice("world", sample.world, WORLDS)
    if sample.through is not None:
        require_choice("through", sample.through, ("pilot",))
    interface_options, options = split_env_options(scenario, options)
    made = make_scenario(scenario, **options)
    labelled: list[tuple[str | None, Any]]
    if isinstance(controllers, Mapping):
        labelled = list(controllers.items())
    else:
        labelled = [(None, each) for each in (controllers if isinstance(controllers, list | tuple) else [controllers])]
    specs = controller_specs(labelled, made, interface_options, sample.through is not None)
    if not specs:
        raise NavgymError("Name at least one controller to score.")
    if sample.ablate:
        specs = [row for spec in specs for row in (spec, *spec.ablations(made))]
    name, cases = _name(scenario), _case_range(made, sample)
    plan = Plan(name, name, made, specs, cases, sample.split, sample.world)
    with step("Building the first case"):
        _dry_run(plan)
    return plan


def carry_out(plan: Plan, workers: Workers | None = None, record: bool = False, progress: bool = False) -> Evaluation:
    """Play the plan. With `record`, keep replays of the failed cases."""
    workers, chunks, played = workers or Workers(), plan.chunks(), {}
    with tqdm(total=len(plan.cases), unit="case", leave=False, disable=None if progress else True) as bar:
        bar.set_description(f"{plan.label}: tuning baselines")
        plan = _tuned(plan, workers)
        bar.set_description(plan.label)
        bar.reset()
        carried, recorded = plan.carried_by(workers), MOST_RECORDED if record else 0
        jobs = [partial(_play_chunk, carried, cases, cases.start - plan.cases.start < recorded) for cases in chunks]
        for index, outcome in workers.run(jobs):
            played[index] = outcome
            bar.update(len(chunks[index]))
    parts, replays = zip(*(played[index] for index in range(len(chunks))), strict=True)
    return Evaluation(
        name=plan.name,
        label=plan.label,
        options=plan.options,
        split=plan.split,
        world=plan.world,
        cases=plan.cases,
        specs=plan.specs,
        episodes=[_joined(each) for each in zip(*parts, strict=True)],
        replays=[replay for each in replays for replay in each],
        notes=plan.scenario.notes if isinstance(plan.scenario.notes, tuple) else (),  # else an option of that name
    )


def _tuned(plan: Plan, workers: Workers) -> Plan:
    """Searches stay on this machine, so that its cache keeps what they find."""
    scenario = replace(plan.scenario.generated())
    due = {spec.search.method: spec.search for spec in plan.specs if spec.search and spec.needs_search(scenario)}
    methods, jobs = list(due), [partial(search.spelt_out_for, scenario) for search in due.values()]
    searchers = workers if workers.shares_disk else Workers()
    found = {methods[done]: settings for done, settings in searchers.run(jobs, long=True)}
    specs = [
        spec.with_settings(found[spec.search.method])
        if spec.search and spec.search.method in found
        else spec.tuned_for(scenario)
        for spec in plan.specs
    ]
    return replace(plan, specs=specs)


def _play_chunk(plan: Plan, cases: range, record: bool) -> tuple[list[Episodes], list[dict[str, Any]]]:
    pool = CasePool(plan.scenario.cases(plan.split, cases))
    if record:
        return play_and_record(pool, cases, plan.specs, plan.world)
    return [play(pool, spec.controller(), plan.world) for spec in plan.specs], []


def _name(scenario: str | Scenario) -> str:
    if isinstance(scenario, str):
        return scenario
    return next((name for name, kind in SCENARIOS.entries.items() if kind is type(scenario)), type(scenario).__name__)


def _case_range(scenario: Scenario, sample: Sample) -> range:
    count, first = scenario.case_count if sample.episodes is None else sample.episodes, sample.first_case
    for name, value, least, most in (("episodes", count, 1, MAX_EPISODES), ("first_case", first, 0, MAX_CASE)):
        if not isinstance(value, int | np.integer) or not least <= value <= most:
            raise NavgymError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")
    if scenario.case_count == scenario.test_cases:
        return range(first, first + count)
    # One case per file: playing one twice would only narrow the intervals.
    if sample.split != "test":
        raise NavgymError("These files are test cases only; leave out data= to validate on generated levels.")
    if first >= scenario.case_count:
        raise NavgymError(f"There are {scenario.case_count} cases, counted from 0, so none is number {first}.")
    return range(first, min(first + count, scenario.case_count))


def _dry_run(plan: Plan) -> None:
    """Build one case, and have each named controller make one decision in it."""
    pool, only = CasePool(plan.scenario.cases(plan.split, plan.cases[:1])), np.arange(1)
    simulation = Simulation(pool, 1, plan.world)
    simulation.reset(only, only)
    for spec in plan.specs:
        if isinstance(spec.source, str):
            simulation.use(spec.controller())
            try:
                simulation.reset(only, only)
                simulation.robots.checked(simulation.decide())
            except NavgymError as error:
                raise NavgymError(f"{spec.label}: {error}") from error


def _joined(parts: Sequence[Episodes]) -> Episodes:
    """Chunks end to end, with absent robots where they differ in their number of robots."""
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
