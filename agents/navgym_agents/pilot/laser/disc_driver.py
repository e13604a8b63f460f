"""Driving a robot that is taken to be a disc, through the control loop of `Pilot`."""

import cmath
import math
from typing import Any

import numpy as np

from navgym.body.drives import DISC_DRIVES, DRIVES
from navgym.errors import NavgymError, require_choice
from navgym.memory import Mobility
from navgym.robot import Robot
from navgym_agents.loading import load_controller
from navgym_agents.pilot.control_loop import Aim, ControlLoop
from navgym_agents.pilot.laser.arrival import Wheels
from navgym_agents.pilot.laser.guard import Chassis, HolonomicGuard, Situation, Verdict, WheeledGuard
from navgym_agents.pilot.laser.motion import Command, RobotState
from navgym_agents.pilot.laser.reader import LaserReader
from navgym_agents.pilot.laser.recent import SeenSpace
from navgym_agents.pilot.laser.shaping import within_limits
from navgym_agents.pilot.local_worlds import BOT

LEAST_CLEARANCE = 0.01  # metres
TURNING_RADII = 3.0  # the controller is told that the robot turns at least this tightly at top speed


class DiscDriver:
    def __init__(self, loop: ControlLoop, max_acceleration: float, sensor: complex) -> None:
        self._loop, self.reader = loop, LaserReader(loop.worlds, loop.scale)
        bodies, turns = loop.worlds.team.bodies, DRIVES[loop.drive].turns
        speed, turn_rate = float(bodies.max_speed[0, BOT] * loop.scale), float(bodies.max_turn_rate[0, BOT]) * turns
        self.tolerance = float(np.max(loop.tolerance) * loop.scale)
        self.chassis = Chassis(
            radius=float(loop.radius[0] * loop.scale),
            clearance=max(float(np.max(loop.margin)) * loop.scale / 2, LEAST_CLEARANCE),
            max_acceleration=max_acceleration,
            max_turn_rate=turn_rate,
            sensor=sensor,
        )
        self.mobility = Mobility(self.chassis.radius + self.chassis.clearance, speed, turn_rate or math.inf)
        self.wheels = Wheels(speed, 0.0, turn_rate, max_acceleration, math.inf, 0.0) if turns else None
        if turns:  # a slow turner then follows the same curves, more slowly
            bodies.max_turn_rate[0, BOT] = max(turn_rate, speed / (TURNING_RADII * self.chassis.radius))

    def reset(self, seen: SeenSpace) -> None:
        self._loop.reset()
        self._is_shown = False
        self._guard = (WheeledGuard if self.wheels else HolonomicGuard)(self.chassis, seen)

    def show(self, state: RobotState, hidden: np.ndarray, delay: float) -> None:
        bodies, scale = self._loop.worlds.team.bodies, self._loop.scale
        position, velocity = state.position / scale, state.velocity * cmath.rect(1 / scale, state.heading)
        bodies.position[0, BOT], bodies.heading[0, BOT] = (position.real, position.imag), state.heading
        bodies.velocity[0, BOT], bodies.turn_rate[0, BOT] = (velocity.real, velocity.imag), state.turn_rate
        self.reader.show(hidden, delay)
        self._is_shown = True

    def wanted(self, now: Situation) -> tuple[Command, str]:
        loop = self._loop
        aim = Aim(*(np.array([each]) / loop.scale for each in (now.goal, now.waypoint, now.remaining)))
        first, second = loop.pursue(aim)[0].tolist()
        if self.wheels:
            command = Command(complex(first), second)
        else:
            command = Command(complex(first, second) * cmath.rect(1.0, -now.state.heading), 0.0)
        return within_limits(command, now, self.chassis.max_turn_rate), loop.status[0]

    def check(self, now: Situation, wanted: Command) -> Verdict:
        return self._guard.check(now, wanted)

    def send(self, command: Command, heading: float) -> None:
        velocity = command.velocity / self._loop.scale * (1.0 if self.wheels else cmath.rect(1.0, heading))
        second = command.turn_rate if self.wheels else velocity.imag
        self._loop.worlds.team.bodies.commands[0, BOT, 0] = velocity.real, second

    def distances(self) -> np.ndarray:
        team = self._loop.worlds.team
        scan = team.fan.scan(BOT, np.ones((1, 1), bool), np.zeros_like(team.distances))
        if self._is_shown:
            self.reader.sweep_known(scan)
        return scan.distances[0, 0] * self._loop.scale


def disc_loop(controller: Any, *, drive: str | None, **options: Any) -> ControlLoop:
    controller = load_controller(controller)
    if getattr(controller, "drive", None) == "wheeled":
        raise NavgymError(
            f"{getattr(controller, 'name', controller)} is for a differential or car-like robot, such as "
            "robot='jackal'. A holonomic robot takes general, and a round one given by its radius general-diffdrive."
        )
    if drive is not None:
        require_choice("drive", drive, DISC_DRIVES)
    return ControlLoop(controller, 1, drive=drive, units_per_metre=None, **options)


def disc_round(robot: Robot) -> dict[str, Any]:
    """A holonomic robot is never turned to fit a gap, so it is steered as the disc that holds it."""
    limits = {"max_speed": robot.max_speed, "max_acceleration": robot.max_acceleration, "max_turn_rate": None}
    return {"radius": robot.outer_radius, "drive": "holonomic"} | limits
