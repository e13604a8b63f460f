"""What a learner observes, and the form of its actions."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from navgym.body.drives import DRIVES
from navgym.controllers import Team
from navgym.errors import NavgymError, require_choice
from navgym.sim.observations import FanObservation, make_observation
from navgym.sim.scenario import Scenario

HEADINGS, TURNS, SPEEDS = 16, 5, 3  # of the discrete actions


class Interface:
    """`actions` is "continuous", "discrete", or a table with a continuous action in each row."""

    OPTIONS = ("observation", "actions")

    def __init__(self, scenario: Scenario, observation: str = "fan", actions: Any = "continuous") -> None:
        self.fan, self.drive, self.action_size = scenario.fan, scenario.drive, scenario.action_size
        self.observation, self.action_table = make_observation(observation), _action_table(actions, scenario)
        self.options = {"observation": observation, "actions": actions}

    def observe(self, team: Team, wanted: np.ndarray) -> np.ndarray:
        known = team.as_known()
        return self.observation.observe(known, wanted.reshape(known.shape))

    @property
    def reads_fan(self) -> bool:
        return isinstance(self.observation, FanObservation)

    def spaces(self) -> tuple[Box, Box | Discrete]:
        """One robot's observation and action spaces."""
        table = self.action_table
        actions = Box(-1, 1, (self.action_size,), np.float32) if table is None else Discrete(len(table))
        return self.observation.space(self.fan), actions

    def check_fits(self, name: str, scenario: Scenario) -> None:
        """Whether the actions of the learner called `name` mean the same in this scenario."""
        if self.drive != scenario.drive:
            raise NavgymError(f"{name} was made for a {self.drive} drive, not a {scenario.drive} one.")
        if self.action_size != scenario.action_size:
            raise NavgymError(f"{name} has actions of {self.action_size} numbers, not {scenario.action_size}.")

    def continuous(self, actions: Any, shape: tuple[int, ...]) -> Any:
        """The continuous actions that a learner's stand for. `shape` is that of its batch."""
        if self.action_table is None:
            return actions
        wanted = f"a whole number from 0 to {len(self.action_table) - 1}"
        try:
            indices = np.asarray(actions)
        except (TypeError, ValueError):
            raise NavgymError(f"A discrete action must be {wanted}, not {actions!r}.") from None
        if indices.shape != shape:
            raise NavgymError(f"Discrete actions must have shape {shape}, not {indices.shape}.")
        if indices.dtype.kind not in "iu" or indices.min() < 0 or indices.max() >= len(self.action_table):
            raise NavgymError(f"A discrete action must be {wanted}, not {actions!r}.")
        return self.action_table[indices]


def take_options(names: tuple[str, ...], kind: type[Scenario], options: Mapping[str, Any]) -> tuple[Any, Any]:
    """The options with these names, and the rest. A scenario that has an option of such a name keeps it."""
    theirs = {option.name for option in dataclasses.fields(kind)}
    taken = {name: options[name] for name in names if name in options and name not in theirs}
    return taken, {name: value for name, value in options.items() if name not in taken}


def _action_table(actions: Any, scenario: Scenario) -> np.ndarray | None:
    if isinstance(actions, str):
        require_choice("kind of actions", actions, ("continuous", "discrete"))
        return None if actions == "continuous" else _standard_table(scenario)
    try:
        table = np.array(actions, float)
    except (TypeError, ValueError):
        table = np.empty(0)
    if table.shape[1:] != (scenario.action_size,) or not len(table) or not (np.abs(table) <= 1).all():
        raise NavgymError(
            f"actions must be 'continuous', 'discrete', or rows of {scenario.action_size} numbers from -1 to 1, "
            f"not {actions!r}."
        )
    return table


def _standard_table(scenario: Scenario) -> np.ndarray:
    turns = np.linspace(-1, 1, TURNS)
    if scenario.action_size == 1:
        return turns[:, None]
    if DRIVES[scenario.drive].turns:
        speeds = (-1, 0, 0.5, 1) if scenario.drive == "wheeled" else np.linspace(-1, 1, SPEEDS)
        return np.array([(speed, turn) for speed in speeds for turn in turns])
    angles = np.arange(HEADINGS) * 2 * np.pi / HEADINGS
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.vstack([np.zeros(2), ring, ring / 2])
