"""Round bots in the user's units, as a team in the metres that their controller is at home in."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from navgym.body.drives import DRIVES
from navgym.controllers import Controller, Team
from navgym.errors import NavgymError, require_choice, require_positive
from navgym.pipeline import bare
from navgym.planning.goal import TOLERANCE
from navgym.sensing.local_worlds import BOT, LocalWorlds
from navgym.world.fan import Fan
from navgym_agents.pilot.arguments import amounts
from navgym_agents.pilot.scaling import Limits, choose_units_per_metre, fit_limits
from navgym_agents.policy.runner import PolicyRunner


@dataclass(frozen=True, kw_only=True)
class DiscSettings:
    """In the user's units. Those of a body are one number, or one per bot. None is the default."""

    radius: Any
    max_speed: Any
    max_acceleration: Any = math.inf
    max_turn_rate: Any = None
    margin: Any = None
    tolerance: Any = None
    dt: float = 0.1
    drive: str | None = None
    units_per_metre: float | None = None
    usual_margin: float = 0.0  # metres at the controller's scale


class DiscBots:
    """`team` has the bots' real bodies, which the filters read. `controller` shows it the ones that it is used to."""

    def __init__(self, controller: Any, count: int, settings: DiscSettings) -> None:
        controller = bare(controller)
        self.drive = settings.drive or getattr(controller, "drive", "holonomic")
        require_choice("drive", self.drive, DRIVES)
        if isinstance(controller, PolicyRunner):
            _check_policy(controller, self.drive)
        require_positive("dt", settings.dt)
        radius = amounts("radius", settings.radius, count)
        max_speed = amounts("max_speed", settings.max_speed, count)
        scale = settings.units_per_metre
        if scale is None:
            scale = choose_units_per_metre(controller, np.median(radius), np.median(max_speed) * settings.dt)
        require_positive("units_per_metre", scale)

        self.scale = float(scale)
        self.radius = radius / scale
        self.margin = amounts("margin", settings.margin, count, settings.usual_margin * scale, or_zero=True) / scale
        self.tolerance = amounts("tolerance", settings.tolerance, count, TOLERANCE * radius) / scale
        real = Limits(
            max_speed / scale,
            amounts("max_acceleration", settings.max_acceleration, count, or_infinite=True) / scale,
            amounts("max_turn_rate", settings.max_turn_rate, count, math.inf, or_infinite=True),
            np.full(count, float(settings.dt)),
        )
        told = fit_limits(controller, real, DRIVES[self.drive])
        self.controller = ToldOfDiscs(controller, self.radius + self.margin, told)

        self.worlds = LocalWorlds(count, getattr(controller, "fan", Fan()), self.drive)
        self.team = self.worlds.team
        bodies = self.team.bodies
        bodies.radius[:, BOT] = self.radius
        bodies.max_acceleration[:, BOT] = real.max_acceleration
        bodies.dt[:] = real.dt
        bodies.max_speed[:, BOT] = told.max_speed  # an action is a share of these two
        bodies.max_turn_rate[:, BOT] = told.max_turn_rate


class ToldOfDiscs(Controller):
    """A controller that takes the bots to be wider by their margins, and their steps to be like those it knows."""

    def __init__(self, controller: Any, radius: np.ndarray, limits: Limits) -> None:
        self._controller, self._radius, self._limits = controller, radius, limits

    def reset(self, mask: np.ndarray) -> None:
        self._controller.reset(mask)

    def act(self, team: Team) -> np.ndarray:
        with self.telling(team):
            return self._controller.act(team)

    @contextmanager
    def telling(self, team: Team) -> Iterator[None]:
        real = team.bodies
        radius, acceleration = real.radius.copy(), real.max_acceleration.copy()
        radius[:, BOT] = self._radius
        acceleration[:, BOT] = self._limits.max_acceleration
        team.bodies = real._replace(radius=radius, max_acceleration=acceleration, dt=self._limits.dt)
        try:
            yield
        finally:
            team.bodies = real


def _check_policy(policy: PolicyRunner, drive: str) -> None:
    if policy.action_size != 2:
        raise NavgymError(f"{policy.name} only wanders; a pilot needs a policy that was trained to reach goals.")
    if policy.drive != drive:
        raise NavgymError(
            f"{policy.name} was trained for a {policy.drive} drive, not a {drive} one; "
            "leave `drive` out, or use another policy (general, general-diffdrive)."
        )
