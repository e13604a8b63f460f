"""What the JavaScript and C exports share: which policies they can run, and the numbers that they are given."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from navgym.errors import NavgymError, require_positive
from navgym.pipeline import PILOT_FILTERS, Filtered
from navgym_agents.loading import load_controller
from navgym_agents.pilot.scaling import trained_body
from navgym_agents.policy.runner import PolicyRunner

FORMAT = 1
NETWORKS, SENSORS = ("scorer", "mlp"), ("walk", "scan", "still", "laser")  # those that js/ and c/ implement
MAX_WEIGHTS = 2_000_000
MAX_WIDTH = 2048  # units in a layer, which C keeps on the stack
NUMBERS_PER_LINE = 8


class OnlyBody(NamedTuple):
    radius: float
    speed: float
    acceleration: float  # 0 is unlimited
    dt: float


def load_exportable(source: Any) -> Filtered:
    """The policy, with the filters that a Pilot would give it."""
    runner = Filtered(load_controller(source), usual=PILOT_FILTERS)
    if reason := _why_not_exportable(runner.controller) or _why_not_these_filters(runner):
        raise NavgymError(
            f"{source} cannot be exported as JavaScript, C or a playground: {reason}. "
            "These run holonomic policies that reach goals, such as `general`."
        )
    return runner


def _why_not_exportable(runner: Any) -> str | None:
    if (drive := getattr(runner, "drive", "holonomic")) != "holonomic":
        return f"its drive is {drive}"
    if not isinstance(runner, PolicyRunner):
        return "it is not a learned policy for a disc"
    if runner.fan.sensor not in SENSORS:
        return f"its sensor is {runner.fan.sensor}"
    if runner.network.kind not in NETWORKS:
        return f"its network is {runner.network.options().get('name', runner.network.kind)}"
    if runner.action_size != 2:
        return "it only wanders"
    if (weights := sum(tensor.size for tensor in runner.network.tensors().values())) > MAX_WEIGHTS:
        return f"it has {weights:,} weights, and the limit is {MAX_WEIGHTS:,}"
    if not all(0 < len(bias) <= MAX_WIDTH for _, bias in runner.layers):
        return f"each layer must have from 1 to {MAX_WIDTH:,} units"
    return None


def _why_not_these_filters(runner: Filtered) -> str | None:
    changed = [name for name, value in runner.switches.items() if name != "shield" or not isinstance(value, bool)]
    return (
        f"only the shield can be switched there, and it has no settings, but {changed[0]} is given" if changed else None
    )


def only_body(runner: Filtered) -> OnlyBody | None:
    """The body that the policy was trained with, if it met no other. A file may hold anything there."""
    if not (body := trained_body(runner.controller)):
        return None
    numbers = {name: body.get(name) or 0.0 for name in OnlyBody._fields}
    for name, number in numbers.items():
        require_positive(f"The {name} of {runner.name}", number, or_zero=name == "acceleration")
    return OnlyBody(*map(float, numbers.values()))


def source_parts(folder: str, *names: str) -> list[str]:
    """Files of one folder beside this one. They share a scope once they are joined, so their order matters."""
    return [(Path(__file__).parent / folder / name).read_text("utf-8") for name in names]


def number_lines(array: np.ndarray, indent: str, literal: Callable[[str], str] = str) -> str:
    """The shortest decimals that give these float32 numbers back exactly, each followed by a comma."""
    numbers = [f"{literal(str(number))}," for number in np.asarray(array, np.float32).ravel()]
    starts = range(0, len(numbers), NUMBERS_PER_LINE)
    return "\n".join(indent + " ".join(numbers[start : start + NUMBERS_PER_LINE]) for start in starts)
