"""The `scan` controller, which gives one controller of a table only simulated scans."""

from typing import Any

import numpy as np

from navgym.controllers import Controller, Team, register_controller
from navgym.errors import NavgymError
from navgym.loading import TUNED
from navgym.options import assignments
from navgym.pipeline import bare
from navgym.sensing.scan import LASER, ScanSensing
from navgym.world.fan import SENSORS, Fan
from navgym_agents.baselines.tuned import Tuned
from navgym_agents.loading import load_controller


class ScanController(Controller):
    reads = SENSORS["scan"].reads

    def __init__(self, controller: Any, laser: Fan = LASER, velocities: bool = True) -> None:
        self.controller, self.laser, self.velocities = controller, laser, bool(velocities)
        self._sensing: ScanSensing | None = None

    @property
    def drive(self) -> str:
        return getattr(self.controller, "drive", "holonomic")

    def reset(self, mask: np.ndarray) -> None:
        self.controller.reset(mask)
        if self._sensing is not None and len(self._sensing.team) == len(mask):
            self._sensing.reset(mask)

    def act(self, team: Team) -> np.ndarray:
        if team.is_estimate or team.drive == "wheeled":  # it has nothing but scans already
            return self.controller.act(team)
        if self._sensing is None or self._sensing.team is not team:
            fan = getattr(bare(self.controller), "fan", team.fan)
            self._sensing = ScanSensing(team, fan, self.laser, self.velocities)
        self._sensing.note_moves(team.active)
        return self._sensing.estimate().decide(self.controller)


def scan(
    policy: Any = "general",
    beams: int = LASER.rays,
    fov: float = LASER.fov,
    range: float = LASER.range,
    velocities: bool = True,
    **options: Any,
) -> Any:
    """Gives another controller nothing but a simulated thin-ray scan and odometry. Further options are that one's."""
    if isinstance(policy, str) and policy.endswith(f"-{TUNED}"):
        laser = {"beams": beams, "fov": fov, "range": range, "velocities": velocities}
        return Tuned("scan", policy=policy.removesuffix(f"-{TUNED}"), **laser, **options)
    if options and not isinstance(policy, str):
        raise NavgymError(f"scan passes options such as {next(iter(options))} only to a controller given by name.")
    inner = load_controller(f"{policy}:{assignments(options)}" if options else policy)
    return ScanController(inner, Fan(rays=beams, fov=fov, range=range, sensor="laser"), velocities)


register_controller("scan", scan)
