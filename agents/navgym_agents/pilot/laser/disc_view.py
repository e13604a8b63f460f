"""A robot's scans as a controller for discs reads them: among thin pillars, at the scale that it is at home in."""

import cmath
import dataclasses
from typing import Any

import numpy as np

from navgym.body.drives import DISC_DRIVES
from navgym.errors import NavgymError, require_choice
from navgym.sensing.local_worlds import BOT
from navgym.sensing.pillars import POINT, Showing, shorten_blind, show
from navgym_agents.pilot.disc_bots import DiscBots, DiscSettings
from navgym_agents.pilot.laser.motion import Command
from navgym_agents.pilot.laser.perception import ScanPerception
from navgym_agents.pilot.laser.seen_space import ANGLES

MARGIN = 0.05  # metres at the controller's scale, since a scan is noisy and has gaps
LEAST_CLEARANCE = 0.01  # metres


class DiscView:
    """The attributes and arguments are in real metres."""

    def __init__(self, controller: Any, settings: DiscSettings, core: np.ndarray = POINT) -> None:
        """`core` is as for `Showing`, in the robot's frame."""
        if getattr(controller, "drive", None) == "wheeled":
            raise NavgymError(
                f"{getattr(controller, 'name', controller)} is for a differential or car-like robot, such as "
                "robot='jackal'. A holonomic robot takes general, "
                "and a round one given by its radius general-diffdrive."
            )
        if settings.drive is not None:
            require_choice("drive", settings.drive, DISC_DRIVES)
        self.bots = bots = DiscBots(controller, 1, dataclasses.replace(settings, usual_margin=MARGIN))
        self.team, self.scale = bots.team, bots.scale
        self.radius = float(bots.radius[0] * bots.scale)
        self.max_speed = float(self.team.max_speed[0] * bots.scale)
        self.max_turn_rate = float(self.team.bodies.max_turn_rate[0, BOT])
        self.max_acceleration = float(self.team.bodies.max_acceleration[0, BOT] * bots.scale)
        self.clearance = max(float(bots.margin[0] * bots.scale) / 2, LEAST_CLEARANCE)
        self.tolerance = float(bots.tolerance[0] * bots.scale)
        self._core = core
        self._perception: ScanPerception | None = None

    def reset(self) -> None:
        self.bots.worlds.forget()
        self._perception = None

    def show(self, perception: ScanPerception) -> None:
        bodies, state = self.team.bodies, perception.state
        position, velocity = state.position / self.scale, state.velocity * cmath.rect(1 / self.scale, state.heading)
        bodies.position[0, BOT] = position.real, position.imag
        bodies.velocity[0, BOT] = velocity.real, velocity.imag
        bodies.heading[0, BOT] = state.heading
        bodies.turn_rate[0, BOT] = state.turn_rate
        self.bots.worlds.set_time(perception.clock.time)
        core = self._core * cmath.rect(1.0, state.heading)
        show(self.bots.worlds, Showing(perception.around, perception.spread, self.scale, core))
        self._perception = perception

    def aim(self, goal: complex, waypoint: complex, remaining: float) -> None:
        self.bots.worlds.aim(*(np.array([each]) / self.scale for each in (goal, waypoint, remaining)))

    def note(self, command: Command, heading: float) -> None:
        """The command that the robot got, when it had this heading."""
        if self.team.drive_kind.turns:
            noted = complex(command.velocity.real / self.scale, command.turn_rate)
        else:
            noted = command.velocity * cmath.rect(1 / self.scale, heading)
        self.team.bodies.commands[0, BOT, 0] = noted.real, noted.imag

    def distances(self) -> np.ndarray:
        team = self.team
        scan = team.fan.scan(BOT, np.ones((1, 1), bool), np.zeros_like(team.distances))
        if self._perception is not None:
            with self.bots.controller.telling(team):
                self.bots.worlds.sweep(scan)
            shorten_blind(
                scan, ANGLES, self._perception.seen.known[None], team.heading - self._perception.actual.heading
            )
        return scan.distances[0, 0] * self.scale
