"""The errors that bad input raises. The command prints them as one line and exits with status 2."""

import difflib
import math
import re
import reprlib
from collections.abc import Iterable
from numbers import Real


class NavgymError(ValueError):
    """Input that navgym cannot use. The message names the cause and the fix."""


class LevelError(NavgymError):
    """A level, or a file that should hold one, is unreadable or contradictory."""


class NoPath(NavgymError):
    """The body cannot get from the start to the goal."""


def unknown_name(what: str, name: object, known: Iterable[str]) -> str:
    """A message for a misspelt name, with the nearest known one."""
    names = sorted(known)
    nearest = difflib.get_close_matches(str(name), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"Unknown {what} {name!r}.{hint} Known: {', '.join(names) or 'none'}."


def require_positive(name: str, value: object, *, or_zero: bool = False, or_infinite: bool = False) -> None:
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (number > 0 or (or_zero and number == 0)) or (math.isinf(number) and not or_infinite):
        raise NavgymError(f"{name} must be a number {'of 0 or more' if or_zero else 'above 0'}, not {as_typed(value)}.")


def require_choice(name: str, value: object, choices: Iterable[str]) -> None:
    known = list(choices)
    if value not in known:
        raise NavgymError(unknown_name(name, value, known))


def require_format(source: object, number: object, newest: int) -> None:
    """Refuse a file whose format number this navgym does not know."""
    if isinstance(number, bool) or not isinstance(number, Real):
        raise NavgymError(f"The format of {source} must be a number without quotes, not {number!r}.")
    if number not in range(1, newest + 1):
        raise NavgymError(f"{source} has format {number!r}, and this navgym reads up to {newest}; upgrade navgym.")


def as_typed(value: object) -> str:
    """A value for a message that asks for something else than text."""
    shown = reprlib.repr(value)
    is_quoted = re.search(r"'\s*([-+.\[\d]|true|false)", shown)
    return f"{shown}, which is text; leave out the quotes" if is_quoted else shown
