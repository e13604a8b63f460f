"""navgym eval: score controllers on the same cases."""

import argparse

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


def run(arguments: argparse.Namespace) -> None:
    from navgym.files import write_atomically
    from navgym_training.evaluation.outputs import require_writable
    from navgym_training.evaluation.results import csv_text, json_text
    from navgym_training.evaluation.scoring import carry_out, make_plan

    require_writable(path for path in (arguments.json, arguments.csv) if path is not None)
    plan = make_plan(
        arguments.scenario,
        read_settings(arguments),
        arguments.controllers,
        arguments.episodes,
        arguments.first_case,
        arguments.split,
        arguments.world,
    )
    evaluation = carry_out(plan, progress=True)
    try:
        print(evaluation)
    finally:  # a closed pipe must not cost the files
        if arguments.json:
            write_atomically(arguments.json, json_text(evaluation.summary))
        if arguments.csv:
            write_atomically(arguments.csv, csv_text(evaluation.rows()))
