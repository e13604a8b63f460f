"""What a filter is."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from navgym.body.drives import DRIVES
from navgym.compiled import lean_kernel
from navgym.controllers import Team
from navgym.crowd.teams.state import Scene
from navgym.filters.roster import Roster, TeamRoster, surveyed
from navgym.status import MOVING


@dataclass
class Situation:
    """One decision, as it passes through the filters. Its arrays have a row per bot."""

    team: Team
    wanted: np.ndarray  # the actions that the shield is given
    status: np.ndarray  # codes of navgym.status
    margin: float = 0.0  # the shield's, which the filters after it keep too
    roster: Roster = field(default_factory=TeamRoster)

    @cached_property
    def scene(self) -> Scene:
        """The bots' records, and the bodies near each."""
        return surveyed(self.team, self.roster)

    def read_statuses(self) -> None:
        """Those that the records have, for the bots that are not simply on their way."""
        _copy_statuses(self.scene.parties, self.team.first, self.status.reshape(self.team.shape))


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


@lean_kernel
def _copy_statuses(parties: np.ndarray, first: int, status: np.ndarray) -> None:
    for bots in parties:
        for bot in bots:
            if bot.decides and bot.status != MOVING:
                status[bot.world, bot.body - first] = bot.status
