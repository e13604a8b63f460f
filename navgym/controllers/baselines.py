"""Walking straight, and the velocity-obstacle family, as controllers."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from navgym.controllers.protocol import Controller
from navgym.controllers.team import Team
from navgym.crowd.avoid import Avoidance
from navgym.crowd.surroundings import Rules
from navgym.errors import require_positive

SYMMETRY_BREAKING = 0.02  # share of top speed
ORCA_SKIN = 0.01  # metres on every radius besides `margin`: ORCA grazes what it avoids, and a touch fails


@dataclass(frozen=True)
class Straight(Controller):
    """Heads for the waypoint at top speed, and avoids nothing."""

    reads = "waypoint"

    def act(self, team: Team) -> np.ndarray:
        return team.actions_for(team.preferred_velocity())


@dataclass(frozen=True)
class VelocityObstacles(Avoidance, Controller):
    arrival_time: float = 1.0  # seconds before the goal at which slowing begins; 0 arrives at top speed
    patience: float = 1.0  # differential drive: more waits longer to face the chosen velocity before driving off

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive("arrival_time", self.arrival_time, or_zero=True)
        require_positive("patience", self.patience, or_zero=True)

    def act(self, team: Team) -> np.ndarray:
        preferred = team.preferred_velocity(self.arrival_time)
        if team.breaks_symmetry:
            preferred += SYMMETRY_BREAKING * team.max_speed[:, None] * team.random_normal(2)
        return team.actions_for(team.avoid(preferred, self), self.patience)


def _method(name: str) -> str:
    return field(default=name, init=False)


@dataclass(frozen=True)
class Vo(VelocityObstacles):
    """Velocity obstacles (Fiorini and Shiller 1998)."""

    method: str = _method("vo")


@dataclass(frozen=True)
class Rvo(VelocityObstacles):
    """Reciprocal velocity obstacles (van den Berg, Lin and Manocha 2008)."""

    method: str = _method("rvo")


@dataclass(frozen=True)
class Hrvo(VelocityObstacles):
    """Hybrid reciprocal velocity obstacles (Snape, van den Berg, Guy and Manocha 2011)."""

    method: str = _method("hrvo")


@dataclass(frozen=True)
class Orca(VelocityObstacles):
    """Optimal reciprocal collision avoidance (van den Berg, Guy, Lin and Manocha 2011), with CrowdNav's settings."""

    method: str = _method("orca")
    neighbor_distance: float = 10.0

    @cached_property
    def rules(self) -> Rules:
        rules = super().rules
        return rules._replace(margin=rules.margin + ORCA_SKIN, wall_margin=rules.wall_margin + ORCA_SKIN)
