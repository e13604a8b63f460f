"""What a wheeled robot's controller is told, which is as near as can be to what it knows from a scenario."""

import cmath
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from navgym.body.drives import DIFFERENTIAL, action_of, command_of
from navgym.body.wheels import Wheels
from navgym.controllers import Controller, Team
from navgym.errors import NavgymError
from navgym.robot import Robot, arc_fan
from navgym.sensing.local_worlds import BOT, LocalWorlds
from navgym.sensing.pillars import Showing, show
from navgym.world.fan import Fan
from navgym_agents.pilot.laser.disc_view import DiscView
from navgym_agents.pilot.laser.motion import Command
from navgym_agents.pilot.laser.perception import ScanPerception
from navgym_agents.policy.runner import PolicyRunner

ARCS = Fan(sensor="arcs", range=3.0)  # for a controller that names no fan
TRAINED_STEPS = (0.08, 0.2)  # seconds
TURNING_RADII = 3.0  # a disc's controller is told that the robot turns at least this tightly at top speed
ORBIT_MARGIN = 2.0  # the robot turns this many times as tightly as the circle through its goal


def fan_for(controller: Any, robot: Robot) -> Fan:
    if not isinstance(controller, PolicyRunner):
        return ARCS
    if controller.drive != "wheeled":
        raise NavgymError(
            f"{controller.name} was trained for a round body with a {controller.drive} drive, not for the "
            f"{robot.drive} robot {robot}; use general-robot, or a policy trained with robot=."
        )
    return controller.fan


class ToldOfRobot(Controller):
    """A controller that has a step like those it trained with, and a latency that makes it ask for safe speeds."""

    def __init__(self, controller: Any, worlds: LocalWorlds, dt: float) -> None:
        self._controller, self._worlds, self._dt = controller, worlds, float(dt)
        self._step = np.clip([self._dt], *TRAINED_STEPS)
        team = worlds.team
        if isinstance(controller, PolicyRunner) and team.fleet is not None:
            team.fleet.arcs(team.fan.rays, float(team.fan.range))  # so that the first decision is not slow
        self.forget()

    def forget(self) -> None:
        self._latency = self._time = 0.0
        self.reverses_from = -math.inf

    def reset(self, mask: np.ndarray) -> None:
        self._controller.reset(mask)

    def show(self, perception: ScanPerception) -> None:
        self._latency = max(perception.reaction_time - self._step[0], 0.0)
        self._time = perception.clock.time
        around = self._worlds.team.surroundings
        if around is not None and not getattr(self._controller, "reads_surroundings", False):
            show(self._worlds, Showing(around, perception.spread, 1.0))

    def act(self, team: Team) -> np.ndarray:
        with self._telling(team):
            actions = team.checked(self._controller.act(team))[0]
        if self._time < self.reverses_from:
            actions[0, 0] = max(actions[0, 0], 0.0)
        return actions

    def distances(self, team: Team) -> np.ndarray:
        fan = team.fan
        with self._telling(team):
            channels = team.observe(np.ones((1, 1), bool))[0, : fan.channels * fan.rays].reshape(-1, fan.rays)
        return channels[[arc_fan.FREE_WAY, arc_fan.ROOMY_WAY]] ** 2 * fan.range

    @contextmanager
    def _telling(self, team: Team) -> Iterator[None]:
        real = team.bodies
        chassis = real.chassis.copy()
        if self._time < self.reverses_from:
            chassis["max_reverse_speed"] = 0.0
        team.bodies = real._replace(dt=self._step, latency=np.full(real.latency.shape, self._latency), chassis=chassis)
        try:
            yield
        finally:
            team.bodies = real


class ToldOfDisc(Controller):
    """A controller for a differential disc, on a round robot. One that turns slowly drives its curves more slowly."""

    reverses_from = -math.inf  # a disc never reverses

    def __init__(self, view: DiscView, wheels: Wheels) -> None:
        self._view, self._wheels = view, wheels
        view.team.bodies.max_turn_rate[0, BOT] = max(
            wheels.max_turn_rate, view.max_speed / (TURNING_RADII * view.radius)
        )

    def forget(self) -> None:
        self._view.reset()

    def reset(self, mask: np.ndarray) -> None:
        self._view.bots.controller.reset(mask)

    def show(self, perception: ScanPerception) -> None:
        self._view.show(perception)

    def act(self, team: Team) -> np.ndarray:
        assert team.goals is not None
        view, goal, remaining = self._view, complex(*team.goals[0, BOT]), float(team.aims.remaining[0, BOT])
        last_speed, last_turn_rate = team.bodies.commands[0, BOT, 0]
        view.note(Command(complex(last_speed), last_turn_rate), team.heading[0])
        view.aim(goal, complex(*team.waypoint[0]), remaining)
        asked = complex(*view.team.checked(view.team.decide(view.bots.controller)).ravel())
        twist = command_of(view.team.bodies, 0, BOT, asked, DIFFERENTIAL)
        share = self._wheels.max_turn_rate / max(abs(twist.imag), self._wheels.max_turn_rate)
        to_goal = (goal - complex(*team.position[0])) * cmath.rect(1.0, -team.heading[0])
        speed = min(twist.real * view.scale * share, self._orbit_speed(to_goal, remaining))
        action = action_of(team.bodies, 0, BOT, complex(speed, twist.imag * share))
        return np.array([[action.real, action.imag]])

    def distances(self, team: Team) -> np.ndarray:
        return self._view.distances()

    def _orbit_speed(self, to_goal: complex, remaining: float) -> float:
        """Any faster, the robot might circle its goal."""
        sine = abs(to_goal.imag) / abs(to_goal) if to_goal.real > 0 else 1.0
        return self._wheels.max_turn_rate * remaining / max(2 * sine * ORBIT_MARGIN, 1e-9)
