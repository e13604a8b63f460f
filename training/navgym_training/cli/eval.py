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
    plans, is_suite = _plans(arguments), arguments.scenario == "suite"
    plots = _plot_files(Path(arguments.plots), plans, is_suite) if arguments.plots else {}
    require_writable([*files, *plots])

    with open_workers(arguments.workers, arguments.cluster) as workers:
        record = arguments.report is not None
        rows = {
            label: carry_out(plan, workers, record, progress=True) if plan else None for label, plan in plans.items()
        }
    evaluations = [evaluation for evaluation in rows.values() if evaluation]
    played = [spec.label for evaluation in evaluations for spec in evaluation.specs]
    labels = list(dict.fromkeys([*arguments.controllers, *played]))
    outcome: Any = Suite(labels, rows) if is_suite else evaluations[0]
    outputs: dict[str | None, Callable[[], bytes | str]] = {
        arguments.json: lambda: json_text(outcome.summary),
        arguments.csv: lambda: csv_text(row for each in evaluations for row in each.rows()),
        arguments.table: lambda: table_text(arguments.table, evaluations),
        arguments.report: lambda: _report(outcome.title, evaluations, outcome.overview() if is_suite else None),
    }
    outputs |= {path: partial(_plot, rows[label], name, path, labels) for path, (label, name) in plots.items()}
    try:
        print(outcome, flush=True)
    finally:  # a closed pipe must not cost the files
        with step("Writing the files"):
            write_each(outputs)


def _plans(arguments: argparse.Namespace) -> dict[str, Plan | None]:
    sample = Sample(
        arguments.episodes, arguments.first_case, arguments.split, arguments.world, arguments.through, arguments.ablate
    )
    settings, controllers = parse_assignments(arguments.settings), arguments.controllers
    if arguments.scenario == "suite":
        return plan_suite(settings, controllers, sample)
    return {arguments.scenario: make_plan(arguments.scenario, settings, controllers, sample)}


def _plot_files(base: Path, plans: dict[str, Plan | None], is_suite: bool) -> dict[str, tuple[str, str]]:
    """The row and the plot that each file is to hold."""
    from navgym_training.evaluation.plots import plot_names

    files = {}
    for label, plan in plans.items():
        row = re.findall(r"\w+", label) if is_suite else []
        for name in plot_names(len(plan.specs)) if plan else ():
            files[str(base.with_stem("-".join([base.stem, *row, name])))] = (label, name)
    return files


# matplotlib takes a second to import, so only these two do.


def _plot(evaluation: Any, name: str, path: str, controllers: list[str]) -> bytes:
    from navgym_training.evaluation.plots import one_plot

    return one_plot(evaluation, name, Path(path).suffix.lower()[1:], controllers)


def _report(*parts: Any) -> str:
    from navgym_training.evaluation.report import report_html

    return report_html(*parts)
