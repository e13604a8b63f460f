"""navgym eval: score controllers on the same cases."""

import argparse
from typing import Any

from navgym_training.commands.options import add_controllers, add_settings, count, index, read_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenario", help="a scenario's name, module:Class, or `suite` for all the standard ones")
    add_controllers(parser)
    add_settings(parser)
    parser.add_argument("--episodes", type=count, metavar="N", help="how many cases (default: the scenario's protocol)")
    parser.add_argument("--first-case", type=index, default=0, metavar="N", help="the first case's number (default: 0)")
    parser.add_argument("--split", choices=("test", "validation"), default="test", help="diagnose on validation cases")
    parser.add_argument("--world", choices=("pymunk", "batched"), default="pymunk", help="batched is a quick look")
    parser.add_argument("--json", metavar="FILE", help="save the figures")
    parser.add_argument("--csv", metavar="FILE", help="save a row per controller, case and robot")
    parser.add_argument("--report", metavar="FILE.html", help="save a page with plots and a player for failed cases")
    add_workers(parser)


def add_workers(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--workers", type=count, metavar="N", help="processes (default: one per core, for long work)")
    where.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler, as in tcp://HOST:8786")


def run(arguments: argparse.Namespace) -> None:
    from navgym.files import write_atomically
    from navgym_training.evaluation.outputs import require_writable
    from navgym_training.evaluation.results import csv_text, json_text

    require_writable(path for path in (arguments.json, arguments.csv, arguments.report) if path is not None)
    outcome = _evaluate(arguments)
    evaluations = getattr(outcome, "evaluations", [outcome])
    try:
        print(outcome, flush=True)
    finally:  # a closed pipe must not cost the files
        if arguments.json:
            write_atomically(arguments.json, json_text(outcome.summary))
        if arguments.csv:
            write_atomically(arguments.csv, csv_text(row for each in evaluations for row in each.rows()))
        if arguments.report:
            from navgym_training.evaluation.report import report_html

            overview = outcome.overview() if arguments.scenario == "suite" else None
            write_atomically(arguments.report, report_html(outcome.title, evaluations, overview))


def _evaluate(arguments: argparse.Namespace) -> Any:
    """An Evaluation, or a Suite of them."""
    from navgym_training.evaluation.scoring import Sample, carry_out, make_plan
    from navgym_training.evaluation.suite import Suite, plan_suite
    from navgym_training.workers import open_workers

    sample = Sample(arguments.episodes, arguments.first_case, arguments.split, arguments.world)
    settings, controllers, is_suite = read_settings(arguments), arguments.controllers, arguments.scenario == "suite"
    if is_suite:
        plans = plan_suite(settings, controllers, sample)
    else:
        plans = {arguments.scenario: make_plan(arguments.scenario, settings, controllers, sample)}
    with open_workers(arguments.workers, arguments.cluster) as workers:
        record = arguments.report is not None
        rows = {
            label: carry_out(plan, workers, record, progress=True) if plan else None for label, plan in plans.items()
        }
    return Suite(controllers, rows) if is_suite else rows[arguments.scenario]
