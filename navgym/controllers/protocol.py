"""What a controller is, and the registry of their names."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from navgym.controllers.team import Team
from navgym.errors import NavgymError
from navgym.options import parse_assignments, split_assignments
from navgym.registry import Registry

CONTROLLERS: Registry[Any] = Registry("controller")


class Controller:
    """Decides for a batch of bots at once. Subclass it, or offer `reads`, `reset` and `act`.

    `reads` is "distances", "distances + velocities" (the moving fan uses others' true velocities) or "state".
    """

    reads: str = "state"

    def filters_for(self, drive: str) -> tuple[str, ...]:
        """The names of the filters that it has with this kind of drive, unless they are switched off."""
        return ()

    def reset(self, mask: np.ndarray) -> None:
        """Forget the past of the bots where `mask` is true; their episodes begin."""

    def act(self, team: Team) -> np.ndarray:
        """One action in [-1, 1] per bot: (len(team), team.action_size)."""
        raise NotImplementedError


class ObservationFunction(Controller):
    """A plain function from a batch of observations to a batch of actions."""

    reads = "distances + velocities"

    def __init__(self, function: Callable[[np.ndarray], np.ndarray]) -> None:
        self.function = function
        for name in ("fan", "drive"):  # a function may say what it was made for
            if hasattr(function, name):
                setattr(self, name, getattr(function, name))

    def act(self, team: Team) -> np.ndarray:
        return self.function(team.observation)


def register_controller(name: str, factory: Callable[..., Any]) -> None:
    """Make `name` stand for a Controller class, or a function that returns a controller. Options become keywords."""
    CONTROLLERS.add(name, factory)


def split_name(text: str) -> tuple[str, dict[str, Any]]:
    """`orca:margin=0.2,horizon=3` as a name and its options."""
    options = re.search(r":(?=\s*[A-Za-z_][\w.]*\s*=)", text)
    if options is None:
        name, colon, rest = text.partition(":")
        if colon and name in CONTROLLERS.entries:
            raise NavgymError(f"{rest!r} is not of the form key=value; write options as in orca:margin=0.2.")
        return text, {}
    return text[: options.start()], parse_assignments(split_assignments(text[options.end() :]))
