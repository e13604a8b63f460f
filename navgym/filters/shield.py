"""Changing steps so that bots never touch each other or a wall."""

from dataclasses import dataclass

import numpy as np

from navgym.compiled import run_on_cores
from navgym.controllers import Team
from navgym.crowd.teams.shield import Orders, shield_parties
from navgym.errors import require_positive
from navgym.filters.outline_shield import OutlineRequest, shield_outlines
from navgym.filters.protocol import Filter, Situation


@dataclass(frozen=True)
class Shield(Filter):
    """Teammates' steps are solved together. A holonomic bot slides past other things, and a wheeled one slows."""

    name = "shield"

    margin: float = 0.0  # metres to keep from walls and bodies, besides a few millimetres

    def __post_init__(self) -> None:
        require_positive("shield.margin", self.margin, or_zero=True)

    def __call__(self, actions: np.ndarray, situation: Situation) -> np.ndarray:
        team, margin = situation.team, float(self.margin)
        situation.wanted = actions
        situation.margin = margin
        own = np.array(actions, float).reshape(*team.shape, 2)
        if team.drive == "wheeled" and team.fleet and team.surroundings:
            outlines = OutlineRequest(team.first, team.fleet.models, team.surroundings, own, margin, team.extra_steps)
            run_on_cores(shield_outlines, team.shape[0], team.bodies, outlines, grain=64)
        else:
            scene, grain = situation.scene, max(1024 // team.count, 1)
            run_on_cores(shield_parties, len(scene.parties), scene, Orders(team.first, own, margin), grain=grain)
            situation.read_statuses()
        return own.reshape(len(team), 2)

    def trimmed(self, team: Team, actions: np.ndarray) -> np.ndarray:
        """What it would make of these actions, for bots with no past."""
        return self(actions, Situation(team, actions, np.zeros(len(team), np.int64)))
