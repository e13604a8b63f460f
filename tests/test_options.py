from dataclasses import dataclass, field
from pathlib import Path

import pytest

from navgym import NavgymError
from navgym.options import build, merged, parse_assignments, split_assignments


@dataclass
class Sample:
    count: int = 1
    size: float = 1.0
    on: bool = False
    file: str | None = None
    modes: tuple[str, ...] = ()
    table: dict[str, float] = field(default_factory=dict)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3", 3),
        ("-.5", -0.5),
        ("1e3", 1000.0),
        ("True", True),
        ("false", False),
        ("[1, 2]", [1, 2]),
        ('"7"', "7"),
        ("my maps/a=b.yaml", "my maps/a=b.yaml"),
        ("2024-01-01", "2024-01-01"),
        ("inf", float("inf")),
    ],
)
def test_values_read_as_people_type_them(text, value):
    parsed = parse_assignments([f" key = {text}"])["key"]
    assert (parsed, type(parsed)) == (value, type(value))


def test_dotted_keys_fill_one_table_and_the_last_wins():
    assert parse_assignments(["a.x=1", "a.y=2", "a.x=3"]) == {"a": {"x": 3, "y": 2}}


def test_commas_in_a_list_do_not_split_it():
    assert split_assignments("a=[1,2],b=3") == ["a=[1,2]", "b=3"]


def test_merging_leaves_its_arguments_alone():
    base = {"a": {"x": 1}}
    assert merged(base, {"a": {"y": 2}}) == {"a": {"x": 1, "y": 2}}
    assert base == {"a": {"x": 1}}


@pytest.mark.parametrize("text", ["radius", "=3", ""])
def test_an_assignment_needs_a_key_and_a_value(text):
    with pytest.raises(NavgymError, match="key=value"):
        parse_assignments([text])


def test_options_are_converted_where_nothing_is_lost():
    sample = build(Sample, {"count": 2e3, "size": 2, "file": Path("a"), "modes": "walk,swim"}, "sample")
    assert repr(sample) == repr(Sample(count=2000, size=2.0, file="a", modes=("walk", "swim")))


@pytest.mark.parametrize(
    "options", [{"count": 1.5}, {"count": True}, {"size": "big"}, {"on": "maybe"}, {"table": 3}, {"sise": 1}]
)
def test_a_wrong_option_is_named(options):
    with pytest.raises(NavgymError, match=f"option '?{next(iter(options))}"):
        build(Sample, options, "sample")
