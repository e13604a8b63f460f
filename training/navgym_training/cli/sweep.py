"""navgym sweep: train and score over seeds and a grid of settings."""

import argparse

from navgym.files import claiming, require_writable, write_each
from navgym.options import parse_assignments, parse_grid
from navgym_training.evaluation.results import csv_text, json_text
from navgym_training.evaluation.scoring import Sample
from navgym_training.sweep.runs import check_runs, plan_runs, score_runs, train_runs
from navgym_training.sweep.summary import summarise, sweep_rows, sweep_table
from navgym_training.workers import open_workers


def run(arguments: argparse.Namespace) -> None:
    with claiming(arguments.out, "sweep"):
        _sweep(arguments)


def _sweep(arguments: argparse.Namespace) -> None:
    json_file, csv_file = arguments.out / "sweep.json", arguments.out / "sweep.csv"
    require_writable([json_file, csv_file])
    sample, grid = Sample(arguments.episodes, split=arguments.split), parse_grid(arguments.grid)
    length = (arguments.steps, arguments.minutes)
    runs = plan_runs(
        arguments.recipe, parse_assignments(arguments.settings), grid, arguments.seeds, arguments.out, *length
    )
    check_runs(runs, sample)
    with open_workers(arguments.workers, arguments.cluster) as workers:
        train_runs(runs, workers)
        summary = summarise(arguments.recipe, runs, score_runs(runs, sample, workers))
    try:
        print(sweep_table(summary), flush=True)
    finally:  # a closed pipe must not cost the files
        write_each({json_file: lambda: json_text(summary), csv_file: lambda: csv_text(sweep_rows(summary))})
    print(f"Each run's figures and folder are in {csv_file}.")
