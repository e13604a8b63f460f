"""All the standard scenarios in one table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from navgym.errors import NavgymError
from navgym.options import merged
from navgym.scenarios.registry import SCENARIOS, heeded, make_scenario, require_heeded
from navgym_training.evaluation import table
from navgym_training.evaluation.controller_spec import IncompatibleController, controller_spec
from navgym_training.evaluation.figures import describe
from navgym_training.evaluation.results import FORMAT, Evaluation
from navgym_training.evaluation.scoring import Plan, Sample, make_plan


class SuiteRow(NamedTuple):
    label: str
    scenario: str
    options: dict[str, Any]


STANDARD = [
    *(SuiteRow(name, name, {}) for name in ("circle-crossing", "dense-crossing", "open-crowd", "replay", "obstacles")),
    SuiteRow("obstacles, differential", "obstacles", {"drive": "differential"}),
    *(SuiteRow(name, name, {}) for name in ("wander", "rooms", "terrain")),
    SuiteRow("level, 20 walkers", "level", {"walkers": 20}),
    SuiteRow("barn, generated", "barn", {}),
    *(SuiteRow(name, name, {}) for name in ("robot-circle", "tight-circle", "corridor", "doorway", "crossroads")),
    *(SuiteRow(name, name, {}) for name in ("promenade", "retrieval")),
]
MAPS = {"nav2_depot": "ros/nav2_depot/*.yaml", "willow": "ros/willow/*.yaml", "den520d": "movingai/den520d.map"}
RECORDINGS = "pedestrians/eth_ucy/*.txt"
LEGEND = f"{table.OVERVIEW_LEGEND} --json and --report give intervals and tuned settings."


@dataclass
class Suite:
    """An Evaluation per row, of those controllers that fit it; None where none does."""

    controllers: list[str]
    rows: dict[str, Evaluation | None]

    @property
    def name(self) -> str:
        return "suite"

    @property
    def evaluations(self) -> list[Evaluation]:
        return [evaluation for evaluation in self.rows.values() if evaluation]

    @property
    def summary(self) -> dict[str, Any]:
        scenarios = [{"row": evaluation.label, **evaluation.summary} for evaluation in self.evaluations]
        return {"format": FORMAT, "scenario": self.name, "controllers": self.controllers, "scenarios": scenarios}

    @property
    def title(self) -> str:
        first = self.evaluations[0]
        return f"{self.name}: {first.split} cases, {first.world} world" + (
            ", through the pilot" if first.specs[0].through_pilot else ""
        )

    def overview(self) -> table.Rows:
        rows = [["scenario", "cases", *self.controllers]]
        for label, evaluation in self.rows.items():
            summary: dict[str, Any] = (
                evaluation.summary if evaluation else {"episodes": table.MISSING, "results": [], "own_figures": []}
            )
            by_name = {result["controller"]: result for result in summary["results"]}
            results = [by_name.get(name, {}) for name in self.controllers]
            rows.append([label, str(summary["episodes"]), *map(_cell, results)])
            for name in summary["own_figures"][:1]:
                figures = [table.figure(result, name, ".3f", with_interval=False) for result in results]
                rows.append([f"  {describe(summary['scenario'], name).title}", "", *figures])
        return rows

    def __str__(self) -> str:
        return "\n\n".join([self.title, table.aligned(self.overview()), LEGEND])


def _cell(result: dict[str, Any]) -> str:
    if not result:
        return table.MISSING
    return f"{result['success']:.3f} {result['collision']:.3f} {table.figure(result, 'time', '.1f', False):>5}"


def plan_suite(settings: Mapping[str, Any], controllers: Sequence[str], sample: Sample) -> dict[str, Plan | None]:
    """A plan per row. `data` among the settings adds the real places, and the others apply to every row."""
    shared, rows = dict(settings), [row for row in STANDARD if row.scenario in SCENARIOS.entries]
    if "data" in shared:
        folder = Path(str(shared.pop("data"))).expanduser()
        real = list(_real_rows(folder))
        if sample.split != "test":
            raise NavgymError("Real maps and recordings are test cases only; leave out data= to validate.")
        if not real:
            raise NavgymError(f"{folder} holds none of {', '.join([*MAPS.values(), 'barn/*.world', RECORDINGS])}.")
        rows += real
    plans: dict[str, Plan | None] = {}
    through_pilot = sample.through is not None
    for row in rows:
        try:
            options = heeded(row.scenario, merged(row.options, shared))
            fitting = [name for name in controllers if _fits(name, row.scenario, options, through_pilot)]
            plans[row.label] = (
                replace(make_plan(row.scenario, options, fitting, sample), label=row.label) if fitting else None
            )
        except NavgymError as error:
            raise NavgymError(f"In the suite's row {row.label}: {error}") from error
    require_heeded(shared, [(row.scenario, merged(row.options, shared)) for row in rows])
    if not any(plans.values()):
        first = make_scenario(rows[0].scenario, **heeded(rows[0].scenario, shared))
        controller_spec(controllers[0], first, through_pilot)  # raises, and says why it does not fit
    return plans


def _fits(controller: str, scenario: str, options: Mapping[str, Any], through_pilot: bool) -> bool:
    try:
        controller_spec(controller, make_scenario(scenario, **options), through_pilot)
    except IncompatibleController:
        return False
    return True


def _real_rows(folder: Path) -> Iterator[SuiteRow]:
    for name, pattern in MAPS.items():
        for path in sorted(folder.glob(pattern))[:1]:
            yield SuiteRow(f"level {name}, 20 walkers", "level", {"level": str(path), "walkers": 20})
    if any(folder.glob("barn/*.world")):
        for guide in ("navmesh", "none"):
            yield SuiteRow(f"barn, guide={guide}", "barn", {"data": str(folder / "barn"), "guide": guide})
    for path in sorted(folder.glob(RECORDINGS)):
        yield SuiteRow(f"replay {path.stem}", "replay", {"data": str(path)})
