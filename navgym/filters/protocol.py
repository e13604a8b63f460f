"""What a filter is."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from navgym.body.drives import DRIVES
from navgym.controllers import Team


@dataclass
class Situation:
    """One decision, as it passes through the filters. Its arrays have a row per bot."""

    team: Team
    wanted: np.ndarray  # the actions that the shield is given
    status: np.ndarray  # codes of navgym.status
    margin: float = 0.0  # the shield's, which the filters after it keep too


class Filter:
    """A filter that is a dataclass has its fields as settings."""

    name: ClassVar[str]
    drives: ClassVar[tuple[str, ...]] = tuple(DRIVES)  # those that it suits
    comes_with: ClassVar[str | None] = None  # it is on whenever the filter of this name is, unless it is switched off

    def reset(self, mask: np.ndarray) -> None:
        """Forget the past of the bots where `mask` is true."""

    def __call__(self, actions: np.ndarray, situation: Situation) -> np.ndarray:
        """The (n, 2) actions to carry out in place of these, which it leaves as they are."""
        raise NotImplementedError
