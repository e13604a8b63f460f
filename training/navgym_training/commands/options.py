"""Command-line arguments that several commands share."""

import argparse
from typing import Any


def add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", dest="settings", help="an option; may be repeated"
    )


def read_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    from navgym.options import parse_assignments

    return parse_assignments(arguments.settings)


def add_controllers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-c",
        "--controller",
        action="append",
        required=True,
        dest="controllers",
        metavar="CONTROLLER",
        help="a name (options after a colon: orca:margin=0.2), a run folder, a policy file or module:name; "
        "may be repeated",
    )


def count(text: str) -> int:
    """A whole number above 0, also written as 2e6 or 2_000_000."""
    number = index(text)
    if number == 0:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return number


def index(text: str) -> int:
    """A whole number of 0 or more."""
    try:
        number = float(text)
    except ValueError:
        number = -1.0
    if not (number >= 0 and number.is_integer()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text) if text.isdecimal() else int(number)
