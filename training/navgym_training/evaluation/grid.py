"""One scenario, scored at several values of an option."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from navgym.errors import NavgymError
from navgym.options import parse_grid, with_option
from navgym_training.evaluation.results import plain
from navgym_training.evaluation.scoring import Plan, Sample, make_plan
from navgym_training.evaluation.suite import Suite


class Axis(NamedTuple):
    option: str
    values: list[Any]

    @property
    def labels(self) -> list[str]:
        return [f"{self.option}={value}" for value in self.values]


@dataclass
class OptionGrid(Suite):
    """It has a row for each value."""

    axis: Axis

    @property
    def name(self) -> str:
        return self.evaluations[0].name

    @property
    def summary(self) -> dict[str, Any]:
        return super().summary | {"grid": {self.axis.option: plain(self.axis.values)}}


def read_axis(texts: Sequence[str], settings: Mapping[str, Any]) -> Axis:
    (option, values), *others = parse_grid(texts).items()
    if others:
        raise NavgymError(f"eval --grid takes one option; give {others[0][0]} one value, with --set.")
    if option in settings:
        raise NavgymError(f"{option} is in both --set and --grid; leave out one of them.")
    if any(value in values[:index] for index, value in enumerate(values)):
        raise NavgymError(f"--grid {option} lists a value twice.")
    return Axis(option, values)


def plan_grid(
    scenario: str, axis: Axis, settings: Mapping[str, Any], controllers: Sequence[str], sample: Sample
) -> dict[str, Plan | None]:
    plans: dict[str, Plan | None] = {}
    for label, value in zip(axis.labels, axis.values, strict=True):
        try:
            plan = make_plan(scenario, with_option(settings, axis.option, value), controllers, sample)
        except NavgymError as error:
            raise NavgymError(f"With {label}: {error}") from error
        plans[label] = replace(plan, label=label)
    return plans
