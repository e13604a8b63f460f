"""navgym eval: score controllers on the same cases."""

import argparse
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from navgym.errors import NavgymError
from navgym.files import require_writable, write_each
from navgym.options import parse_assignments
from navgym.progress import step
from navgym_training.evaluation.grid import Axis, OptionGrid, plan_grid, read_axis
from navgym_training.evaluation.results import csv_text, json_text
from navgym_training.evaluation.scoring import Plan, Sample, carry_out, make_plan
from navgym_training.evaluation.suite import Suite, plan_suite
from navgym_training.evaluation.table_files import table_format, table_text
from navgym_training.workers import open_workers

PLOT_FORMATS = (".svg", ".pdf")


def run(arguments: argparse.Namespace) -> None:
    files = [arguments.json, arguments.csv, arguments.report, arguments.table]
    require_writable(files)
    if arguments.table is not None:
        table_format(arguments.table)
    if arguments.plots is not None and Path(arguments.plots).suffix.lower() not in PLOT_FORMATS:
        raise NavgymError(f"--plots takes a name that ends in .svg or .pdf, not {arguments.plots!r}.")
    settings = parse_assignments(arguments.settings)
    axis = read_axis(arguments.grid, settings) if arguments.grid else None
    plans, has_rows = _plans(arguments, settings, axis), axis is not None or arguments.scenario == "suite"
    plots = _plot_files(Path(arguments.plots), plans, has_rows) if arguments.plots else {}
    grid_plot = _named(Path(arguments.plots), "grid") if arguments.plots and axis else None
    require_writable([*files, *plots, grid_plot])

    with open_workers(arguments.workers, arguments.cluster) as workers:
        record = arguments.report is not None
        rows = {
            label: carry_out(plan, workers, record, progress=True) if plan else None for label, plan in plans.items()
        }
    evaluations = [evaluation for evaluation in rows.values() if evaluation]
    played = [method.label for evaluation in evaluations for method in evaluation.methods]
    labels = list(dict.fromkeys([*arguments.controllers, *played]))
    outcome: Any = OptionGrid(labels, rows, axis) if axis else Suite(labels, rows) if has_rows else evaluations[0]
    outputs: dict[str | None, Callable[[], bytes | str]] = {
        arguments.json: lambda: json_text(outcome.summary),
        arguments.csv: lambda: csv_text(row for each in evaluations for row in each.rows()),
        arguments.table: lambda: table_text(arguments.table, evaluations),
        arguments.report: lambda: _report(outcome),
        grid_plot: lambda: _grid_plot(outcome, arguments.plots),
    }
    outputs |= {path: partial(_plot, rows[label], name, path, labels) for path, (label, name) in plots.items()}
    try:
        print(outcome, flush=True)
    finally:  # a closed pipe must not cost the files
        with step("Writing the files"):
            write_each(outputs)


def _plans(arguments: argparse.Namespace, settings: dict[str, Any], axis: Axis | None) -> dict[str, Plan | None]:
    sample = Sample(
        arguments.episodes, arguments.first_case, arguments.split, arguments.world, arguments.through, arguments.ablate
    )
    if arguments.scenario == "suite":
        if axis:
            raise NavgymError("--grid needs one scenario, not the suite.")
        return plan_suite(settings, arguments.controllers, sample)
    if axis:
        return plan_grid(arguments.scenario, axis, settings, arguments.controllers, sample)
    return {arguments.scenario: make_plan(arguments.scenario, settings, arguments.controllers, sample)}


def _plot_files(base: Path, plans: dict[str, Plan | None], has_rows: bool) -> dict[str, tuple[str, str]]:
    """The row and the plot that each file is to hold."""
    from navgym_training.evaluation.plots import plot_names

    files = {}
    for label, plan in plans.items():
        row = re.findall(r"\w+(?:\.\d+)?|(?<==)-", label) if has_rows else []
        for name in plot_names(len({spec.pattern or at for at, spec in enumerate(plan.specs)})) if plan else ():
            files[_named(base, *row, name)] = (label, name)
    return files


def _named(base: Path, *words: str) -> str:
    return str(base.with_stem("-".join([base.stem, *words])))


# matplotlib takes a second to import, so only these do.


def _plot(evaluation: Any, name: str, path: str, controllers: list[str]) -> bytes:
    from navgym_training.evaluation.plots import one_plot

    return one_plot(evaluation, name, Path(path).suffix.lower()[1:], controllers)


def _grid_plot(grid: OptionGrid, path: str) -> bytes:
    from navgym_training.evaluation.plots import grid_plot

    return grid_plot(grid, Path(path).suffix.lower()[1:])


def _report(outcome: Any) -> str:
    from navgym_training.evaluation.report import report_html

    return report_html(outcome)
