"""Turning `key=value` text and keyword dictionaries into checked dataclasses."""

import dataclasses
import json
import os
import re
import tomllib
import types
import typing
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any, TypeVar

from navgym.errors import NavgymError, as_typed, unknown_name

Options = TypeVar("Options")

_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", dict: "a table"}


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`a=1`, `b=text` and `c.d=[1, 2]` as {"a": 1, "b": "text", "c": {"d": [1, 2]}}."""
    options: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not key or not equals:
            raise NavgymError(f"{assignment!r} is not of the form key=value.")
        options = with_option(options, key, _parse_value(text))
    return options


def assignments(options: Mapping[str, Any], prefix: str = "") -> str:
    """Options as they are typed after a controller's name."""
    return ",".join(
        assignments(value, f"{name}.") if isinstance(value, Mapping) else f"{prefix}{name}={json.dumps(value)}"
        for name, value in options.items()
    )


def with_option(options: Mapping[str, Any], key: str, value: Any) -> dict[str, Any]:
    """A key such as `c.d` names an entry of a table."""
    table, dot, entry = key.partition(".")
    return merged(options, {table: {entry: value}} if dot else {key: value})


def parse_grid(axes: Iterable[str]) -> dict[str, list[Any]]:
    """`a=1,2` and `b=[1,2],[3,4]` as {"a": [1, 2], "b": [[1, 2], [3, 4]]}."""
    grid = {}
    for axis in axes:
        key, _, listed = (part.strip() for part in axis.partition("="))
        if not key or not listed or key in grid:
            raise NavgymError(f"--grid {axis}: name each key once, with its values, as in walkers=5,10,20.")
        grid[key] = [_parse_value(text.strip()) for text in re.split(r",(?![^\[]*\])", listed)]
    return grid


def split_assignments(text: str) -> list[str]:
    """`a=1,b=[2,3]` as its assignments."""
    return [part for part in re.split(r"[,:](?=\s*[A-Za-z_][\w.]*\s*=)", text) if part.strip()]


def _parse_value(text: str) -> Any:
    try:
        value = tomllib.loads(f"value = {text.lower() if text in ('True', 'False') else text}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        return float(text) if re.fullmatch(r"-?(\.\d+|\d+\.)", text) else text
    return value if isinstance(value, bool | int | float | str | list | dict) else text


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes`; tables within are merged too."""
    result = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if both_tables else value
    return result


def build(kind: type[Options], options: Mapping[str, Any], what: str) -> Options:
    """A dataclass from options whose names and types are checked against its fields."""
    fields = {field.name for field in dataclasses.fields(kind) if field.init}  # type: ignore[arg-type]
    hints = typing.get_type_hints(kind)
    for key in options:
        if key not in fields:
            raise NavgymError(unknown_name(f"{what} option", key, fields))
    return kind(**{key: _as_type(value, hints[key], f"The {what} option {key}") for key, value in options.items()})


def _as_type(value: Any, hint: Any, label: str) -> Any:
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    allowed = [typing.get_origin(part) or part for part in (typing.get_args(hint) if is_union else (hint,))]
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if Any in allowed or type(value) in allowed:
        return value
    if bool in allowed and is_number and value in (0, 1):
        return bool(value)
    if float in allowed and is_number:
        return float(value)
    if int in allowed and is_number and (isinstance(value, Integral) or float(value).is_integer()):
        return int(value)
    if tuple in allowed and isinstance(value, list | str):
        return tuple(value.split(",") if isinstance(value, str) else value)
    if str in allowed and isinstance(value, os.PathLike):
        return os.fspath(value)
    if any(kind not in _WORDS and isinstance(kind, type) and isinstance(value, kind) for kind in allowed):
        return value
    wanted = " or ".join(_WORDS.get(kind, f"a {kind.__name__}") for kind in allowed if kind is not type(None))
    raise NavgymError(f"{label} must be {wanted}, not {as_typed(value)}.")
