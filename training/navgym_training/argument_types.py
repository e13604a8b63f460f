"""Kinds of number that the commands take."""

import argparse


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
