"""Show what can be named on the command line, or one scenario's options."""

import argparse
import dataclasses
import inspect
import itertools
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import navgym_agents  # noqa: F401  (it registers its controllers)
from navgym.controllers import CONTROLLERS
from navgym.envs.registration import env_id
from navgym.errors import NavgymError
from navgym.loading import make_controller
from navgym.robot.file import PRESETS
from navgym.scenarios.registry import SCENARIOS, make_scenario
from navgym.sim.observations import OBSERVATIONS
from navgym.sim.rewards import REWARDS
from navgym_training.learning.recipe import RECIPES


def run(arguments: argparse.Namespace) -> None:
    if arguments.name is None:
        _print_everything()
    elif arguments.name in CONTROLLERS.entries and arguments.name not in SCENARIOS.entries:
        _print_controller(arguments.name, CONTROLLERS.entries[arguments.name])
    else:
        _print_scenario(arguments.name)


def _print_everything() -> None:
    _print_table("Scenarios", [(name, env_id(name), _summary(kind)) for name, kind in SCENARIOS.entries.items()])
    controllers = [(name, _reads(entry), _summary(entry)) for name, entry in CONTROLLERS.entries.items()]
    _print_table("Controllers, and what they read", controllers)
    observations = [(name, _summary(getattr(kind, "function", kind))) for name, kind in OBSERVATIONS.entries.items()]
    _print_table("Observations", observations)
    _print_table("Reward terms", [(name, _summary(term)) for name, term in REWARDS.entries.items()])
    _print_table("Robots (--set robot=NAME)", [(name, _opening_comment(path)) for name, path in PRESETS.items()])
    _print_table("Recipes", [(path.stem, _opening_comment(path)) for path in sorted(RECIPES.glob("*.toml"))])
    print("`navgym list NAME` shows the options of a scenario or a controller.")


def _print_scenario(name: str) -> None:
    scenario = make_scenario(name)
    print(f"{name}: {_summary(type(scenario))}\n")
    _print_table("Options (--set key=value)", _options(type(scenario)))
    weights = scenario.reward_weights
    _print_table("Rewards (--set rewards.term=weight)", [(term, f"{weight:g}") for term, weight in weights.items()])


def _print_controller(name: str, entry: Any) -> None:
    print(f"{name}: {_summary(entry)} It reads: {_reads(entry)}.\n")
    _print_table(f"Options ({name}:key=value,key=value)", _options(entry) if dataclasses.is_dataclass(entry) else [])


def _options(kind: Any) -> list[tuple[str, ...]]:
    """Each option's name, its default, and the comment on its line of source."""
    notes: dict[str, str] = {}
    for base in reversed(inspect.getmro(kind)):
        try:
            notes.update(re.findall(r"^    (\w+): .*?  # (?!type:|noqa)(.*)$", inspect.getsource(base), re.MULTILINE))
        except (OSError, TypeError):  # built in, or typed at a prompt
            continue
    options = [option for option in dataclasses.fields(kind) if option.init]
    return [(option.name, _default(option), notes.get(option.name, "")) for option in options]


def _default(option: dataclasses.Field[Any]) -> str:
    value = option.default_factory() if callable(option.default_factory) else option.default
    if value is None or value is dataclasses.MISSING:
        return "unset"
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return json.dumps(value) if isinstance(value, bool) else str(value)


def _reads(entry: Any) -> str:
    """A function that makes a controller says nothing itself, so it is asked for one."""
    try:
        return getattr(entry if isinstance(entry, type) else make_controller(entry()), "reads", "state")
    except (NavgymError, TypeError):
        return "unknown"


def _summary(entry: Any) -> str:
    return (inspect.getdoc(entry) or "").partition("\n")[0]


def _opening_comment(path: Path) -> str:
    lines = path.read_text(encoding="utf-8").splitlines()
    return next((line.lstrip("# ") for line in itertools.takewhile(lambda line: line.startswith("#"), lines)), "")


def _print_table(title: str, rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print(title)
    for row in rows:
        print("  " + "  ".join(map(str.ljust, row, widths)).rstrip())
    print("" if rows else "  none\n")
