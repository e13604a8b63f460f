"""What an evaluation found, as figures, JSON and CSV."""

import csv
import dataclasses
import io
import itertools
import json
import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import navgym
from navgym.errors import NavgymError, require_format
from navgym.sim.options import ARC_RANGE, SET_BY_ROBOT
from navgym.sim.rollout import Episodes
from navgym.sim.scenario import Scenario
from navgym.sim.score import Outcome
from navgym_training.evaluation.controller_spec import ControllerSpec
from navgym_training.evaluation.methods import OVER_SUCCESSES, PARTS_OF_COLLISION, Method, methods_of, paired, result_of
from navgym_training.evaluation.table import result_table, title

FORMAT = 1
MAX_RESULT_BYTES = 64 << 20
PROMISED = ("controller", "success", "collision", "timeout", "episode_success", "time")


@dataclass
class Evaluation:
    """Several controllers' episodes on the same cases. Print it for the table."""

    name: str
    label: str  # its row in a suite, or else its name
    options: dict[str, Any]  # those that are not the scenario's defaults
    split: str
    world: str
    cases: range
    specs: list[ControllerSpec]
    episodes: list[Episodes]  # one per spec
    replays: list[dict[str, Any]] = field(default_factory=list)  # of failed cases, if they were recorded
    notes: tuple[str, ...] = ()  # what was assumed in reading the scenario's files

    @cached_property
    def methods(self) -> list[Method]:
        """The rows of the table."""
        return methods_of(self.specs, self.episodes)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `navgym eval --json` writes."""
        methods = self.methods
        pairs = itertools.permutations(range(len(methods)), 2)
        return {
            "format": FORMAT,
            "scenario": self.name,
            "episodes": len(self.cases),
            "world": self.world,
            "through": "pilot" if self.specs[0].through_pilot else None,
            "split": self.split,
            "first_case": self.cases.start,
            "robots": self.episodes[0].outcome.shape[1],
            "options": self.options,
            "own_figures": [
                name for name in self.episodes[0].measures if name not in OVER_SUCCESSES + PARTS_OF_COLLISION
            ],
            "notes": list(self.notes),
            "version": navgym.__version__,
            "results": [result_of(method, self.name) for method in methods],
            "paired": [paired(methods[one], methods[other]) | {"indices": [one, other]} for one, other in pairs],
        }

    @property
    def title(self) -> str:
        return title(self.summary)

    @property
    def failed_cases(self) -> int:
        """In how many some robot fails under some controller."""
        return int(np.any([episodes.present & ~episodes.succeeded for episodes in self.episodes], axis=(0, 2)).sum())

    def __str__(self) -> str:
        return result_table(self.summary)

    def rows(self) -> Iterator[dict[str, Any]]:
        """One per controller, case and robot: what `navgym eval --csv` writes."""
        for spec, episodes in zip(self.specs, self.episodes, strict=True):
            for row, robot in np.argwhere(episodes.present):
                yield {
                    "scenario": self.label,
                    "controller": spec.label,
                    "case": self.cases[row],
                    "robot": int(robot),
                    "outcome": Outcome(episodes.outcome[row, robot]).name.lower(),
                    **{name: float(values[row, robot]) for name, values in episodes.measures.items()},
                }


def changed_options(scenario: Scenario) -> dict[str, Any]:
    """The options that differ from the scenario's defaults, as JSON can hold them."""
    changed = {}
    for option in dataclasses.fields(scenario):
        default = option.default if option.default_factory is dataclasses.MISSING else option.default_factory()
        if getattr(scenario, option.name) != default:
            changed[option.name] = getattr(scenario, option.name)
    if scenario.robot is not None:  # leave out what follows from the robot
        changed = {name: value for name, value in changed.items() if name not in SET_BY_ROBOT}
        for name, value in {"sensor": "arcs", "range": ARC_RANGE}.items():
            if scenario.sensor == "arcs" and changed.get(name) == value:
                del changed[name]
    return plain(changed)


def plain(value: Any) -> Any:
    """`value` with whatever strict JSON lacks, such as infinity, turned to text."""
    if isinstance(value, dict):
        return {str(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    is_plain = math.isfinite(value) if isinstance(value, float) else isinstance(value, int | str | None)
    return value if is_plain else str(value)


def json_text(summary: dict[str, Any]) -> str:
    return json.dumps(summary, indent=2, allow_nan=False) + "\n"


def csv_text(rows: Iterable[dict[str, Any]]) -> str:
    """Rows as CSV in which no text can be taken for a formula by a spreadsheet."""
    cells = [{csv_cell(name): csv_cell(value) for name, value in row.items()} for row in rows]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in cells for name in row)))
    writer.writeheader()
    writer.writerows(cells)
    return text.getvalue().encode(errors="backslashreplace").decode()


def csv_cell(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.6g}" if math.isfinite(value) else ""
    is_formula = isinstance(value, str) and value.lstrip(" \n").startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value


def read_result(path: str | os.PathLike[str]) -> dict[str, Any]:
    """What `navgym eval --json` or `navgym sweep` saved."""
    try:
        if Path(path).stat().st_size > MAX_RESULT_BYTES:
            raise ValueError(f"it is larger than {MAX_RESULT_BYTES >> 20} MB")
        saved = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise NavgymError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (ValueError, RecursionError) as error:
        raise NavgymError(f"{path} is truncated, damaged or not a navgym result: {error}.") from error
    if not isinstance(saved, dict) or "format" not in saved:
        raise NavgymError(f"{path} is JSON, but not a navgym result: it has no format number.")
    require_format(path, saved["format"], FORMAT)
    parts = saved.get("scenarios", [saved])
    if not (isinstance(parts, list) and all(map(_is_whole, parts))):
        raise NavgymError(f"{path} is damaged or not a navgym result: each result needs {', '.join(PROMISED)}.")
    return saved


def _is_whole(summary: Any) -> bool:
    results = summary.get("results") if isinstance(summary, dict) and "scenario" in summary else None
    return isinstance(results, list) and all(
        isinstance(result, dict)
        and all(name in result for name in PROMISED)
        and all(isinstance(result[name], int | float | None) for name in PROMISED[1:])
        for result in results
    )
