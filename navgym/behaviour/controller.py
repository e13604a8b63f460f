"""The crowd model as a controller, with any other as its local avoidance."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from navgym.behaviour.model import STATE_NAMES, CrowdModel, GaitPlanner
from navgym.controllers import Controller, Team, register_controller
from navgym.errors import NavgymError
from navgym.loading import make_controller
from navgym.options import build


class Behaviour(Controller):
    """Senses the crowd, plans a gait and a top speed, and lets the controller `avoid` steer within those limits.

    `avoid` is a controller or its name, and `options` are that name's. Other keywords are those of `CrowdModel`.
    """

    def __init__(self, avoid: Any = "orca", options: dict[str, Any] | None = None, **model: float) -> None:
        if options is not None and not (isinstance(options, dict) and isinstance(avoid, str)):
            raise NavgymError("options go with a controller's name, as in behaviour:avoid=orca,options.margin=0.1.")
        settings = ",".join(f"{key}={value}" for key, value in (options or {}).items())
        self.local: Controller = make_controller(f"{avoid}:{settings}" if settings else avoid)
        self.planner = GaitPlanner(build(CrowdModel, model, "behaviour"), 0)

    @property
    def states(self) -> np.ndarray:
        """Each bot's "walking", "running" or "congesting"."""
        return STATE_NAMES[self.planner.state]

    def reset(self, mask: np.ndarray) -> None:
        self._resize(len(mask))
        self.planner.reset(mask)
        self.local.reset(mask)

    def act(self, team: Team) -> np.ndarray:
        self._resize(len(team))
        self.planner.update(team, team.active)
        own_speed, own_acceleration = team.max_speed.copy(), team.rows(team.bodies.max_acceleration)
        speed = np.minimum(self.planner.speed, own_speed)
        acceleration = np.minimum(self.planner.acceleration, own_acceleration)
        with _limits(team, speed, acceleration):
            actions = team.checked(team.decide(self.local)).reshape(-1, 2).clip(-1, 1)
        most_change = acceleration * np.repeat(team.bodies.dt, team.count)
        now = (team.velocity[:, 0] + 1j * team.velocity[:, 1]) * np.exp(-1j * team.heading)
        return team.drive_kind.limited(actions, speed, now, most_change, own_speed)[:, -team.action_size :]

    def _resize(self, count: int) -> None:
        if len(self.planner.state) != count:
            self.planner = GaitPlanner(self.planner.model, count)


@contextmanager
def _limits(team: Team, speed: np.ndarray, acceleration: np.ndarray) -> Iterator[None]:
    """For a moment the bodies have these limits, so that the local avoidance, and its fan, plan within them."""
    speeds, accelerations = team.bodies.max_speed[:, team.members], team.bodies.max_acceleration[:, team.members]
    before = speeds.copy(), accelerations.copy()
    speeds[:], accelerations[:] = speed.reshape(team.shape), acceleration.reshape(team.shape)
    try:
        yield
    finally:
        speeds[:], accelerations[:] = before


register_controller("behaviour", Behaviour)
