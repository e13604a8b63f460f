"""navgym sweep: train and score over seeds and a grid of settings."""

import argparse
import re
from pathlib import Path
from typing import Any

from navgym_training.commands.eval import add_workers
from navgym_training.commands.options import add_settings, count, index, read_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", metavar="SCENARIO|RECIPE.toml", help="a scenario, a shipped recipe or a recipe file")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="run again with the same one to go on")
    parser.add_argument("--seeds", type=_seeds, default="3", metavar="N|A,B", help="how many, or which (default: 3)")
    parser.add_argument(
        "--grid", action="append", default=[], metavar="KEY=A,B", help="values of a --set key to try; may be repeated"
    )
    add_settings(parser)
    parser.add_argument("--steps", type=count, metavar="N", help="robot steps to train each run for")
    parser.add_argument("--minutes", type=float, metavar="M", help="train each for this long instead, or at most")
    parser.add_argument("--episodes", type=count, metavar="N", help="cases to score (default: the scenario's protocol)")
    parser.add_argument("--split", choices=("test", "validation"), default="test", help="choose settings on validation")
    add_workers(parser)


def run(arguments: argparse.Namespace) -> None:
    from navgym.files import write_atomically
    from navgym_training.evaluation.outputs import require_writable
    from navgym_training.evaluation.results import csv_text, json_text
    from navgym_training.evaluation.scoring import Sample
    from navgym_training.sweep import check_runs, plan_runs, score_runs, train_runs
    from navgym_training.sweep_summary import summarise, sweep_rows, sweep_table
    from navgym_training.workers import open_workers

    json_file, csv_file = arguments.out / "sweep.json", arguments.out / "sweep.csv"
    require_writable([json_file, csv_file])
    sample, grid = Sample(arguments.episodes, split=arguments.split), _grid(arguments.grid)
    length = (arguments.steps, arguments.minutes)
    runs = plan_runs(arguments.recipe, read_settings(arguments), grid, arguments.seeds, arguments.out, *length)
    check_runs(runs, sample)
    with open_workers(arguments.workers, arguments.cluster) as workers:
        train_runs(runs, workers)
        summary = summarise(arguments.recipe, runs, score_runs(runs, sample, workers))
    write_atomically(json_file, json_text(summary))
    write_atomically(csv_file, csv_text(sweep_rows(summary)))
    print(sweep_table(summary))
    print(f"Each run's figures and folder are in {csv_file}.")


def _seeds(text: str) -> range | list[int]:
    return (
        [index(part) for part in text.split(",") if part.strip() or text == ","] if "," in text else range(count(text))
    )


def _grid(axes: list[str]) -> dict[str, list[Any]]:
    """Values are split at the commas outside brackets, as in learner.hidden=[64,64],[128,128]."""
    from navgym.errors import NavgymError
    from navgym.options import parse_assignments

    grid = {}
    for axis in axes:
        key, _, listed = (part.strip() for part in axis.partition("="))
        if not key or not listed or key in grid:
            raise NavgymError(f"--grid {axis}: name each key once, with its values, as in learner.gamma=0.98,0.99.")
        grid[key] = [parse_assignments([f"value={text}"])["value"] for text in re.split(r",(?![^\[]*\])", listed)]
    return grid
