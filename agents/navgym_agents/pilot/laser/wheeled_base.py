"""A wheeled robot. Its scans fill the same surroundings that a simulated one reads its arcs from."""

import cmath
import dataclasses
import math
from typing import Any

import numpy as np
import shapely

from navgym.body.drives import WHEELED, action_of, command_of
from navgym.body.wheels import Rolling, Wheels, ramped, steerable, swept_rim
from navgym.errors import require_positive
from navgym.memory import Mobility
from navgym.robot import Robot
from navgym.robot.fleet import Fleet
from navgym.robot.surroundings import MOVER
from navgym.sensing.local_worlds import BOT, LocalWorlds
from navgym.world.fan import Fan
from navgym_agents.pilot.laser.disc_view import DiscView
from navgym_agents.pilot.laser.motion import STOP, Command
from navgym_agents.pilot.laser.perception import NO_POINTS, ScanPerception, surroundings_of, with_points
from navgym_agents.pilot.laser.wheeled_controllers import ToldOfDisc, ToldOfRobot, fan_for

MARGIN, TOLERANCE = 0.01, 0.1  # metres
STEP = 0.05  # seconds, of the shield's rollouts


class WheeledBase:
    def __init__(self, controller: Any, robot: Robot, dt: float, margin: float | None, tolerance: float | None) -> None:
        """`controller` is a DiscView for one that steers a disc."""
        self.margin = MARGIN if margin is None else margin
        self.tolerance = TOLERANCE if tolerance is None else tolerance
        require_positive("margin", self.margin, or_zero=True)
        require_positive("tolerance", self.tolerance)
        padded = _padded(robot, self.margin)
        self._robot, self.outline, self.max_acceleration = robot, robot.outline, robot.max_acceleration
        self.wheels: Wheels | None = robot.wheels
        self.mobility = Mobility(
            padded.passing_radius, robot.max_speed, robot.top_turn_rate, robot.wheels.min_turn_radius
        )

        is_disc = isinstance(controller, DiscView)
        worlds = LocalWorlds(1, Fan() if is_disc else fan_for(controller, robot), "wheeled")
        self._worlds, self.team = worlds, worlds.team
        self.team.fleet = Fleet([padded])
        self.team.goal_tolerance = self.tolerance
        bodies = self.team.bodies
        bodies.dt[:] = STEP
        bodies.radius[0, BOT] = padded.outer_radius
        bodies.chassis[0, BOT] = self.team.fleet.chassis(padded, 0.0)
        bodies.max_speed[0, BOT] = robot.max_speed
        bodies.max_turn_rate[0, BOT] = robot.top_turn_rate
        bodies.max_acceleration[0, BOT] = robot.max_acceleration
        self._told = ToldOfDisc(controller, robot.wheels) if is_disc else ToldOfRobot(controller, worlds, dt)
        self.controller: Any = self._told

    def reset(self) -> None:
        self.team.surroundings = surroundings_of(NO_POINTS, np.empty(0, bool), np.empty(0, MOVER))
        self._told.forget()
        self.send(STOP)

    def show(self, perception: ScanPerception) -> None:
        """Commands slow down from the last one, so a robot that lags behind it counts as moving that fast."""
        state, bodies, wheels = perception.state, self.team.bodies, self._robot.wheels
        speed = max(state.velocity.real, self._sent.real, key=abs)
        turn_rate = max(state.turn_rate, self._sent.imag, key=abs)
        self._start = Rolling(state.position, cmath.rect(1.0, state.heading), complex(speed, turn_rate))
        self._period, self._reaction_time = perception.period, perception.reaction_time
        velocity = speed * self._start.facing
        bodies.position[0, BOT] = state.position.real, state.position.imag
        bodies.velocity[0, BOT] = velocity.real, velocity.imag
        bodies.heading[0, BOT] = state.heading
        bodies.turn_rate[0, BOT] = turn_rate
        self.team.extra_steps = math.ceil(perception.reaction_time / STEP - 1e-6) - 1

        around = perception.around
        if wheels.max_reverse_speed:
            unseen = perception.seen.unseen_behind(state.position, state.heading, not wheels.min_turn_radius)
            around = with_points(around, unseen)
        self.team.surroundings = around
        self._told.show(perception)

    def limit_speed(self, speed: float) -> None:
        bodies, robot = self.team.bodies, self._robot
        bodies.max_speed[0, BOT] = min(speed, robot.max_speed)
        bodies.chassis["max_reverse_speed"][0, BOT] = min(speed, robot.max_reverse_speed)

    def aim(self, goal: complex, waypoint: complex, remaining: float) -> None:
        self._worlds.aim(np.array([goal]), np.array([waypoint]), np.array([remaining]))

    def command_of(self, actions: np.ndarray) -> Command:
        twist = command_of(self.team.bodies, 0, BOT, complex(*actions.ravel()), WHEELED)
        return Command(complex(twist.real), twist.imag)

    def actions_for(self, command: Command) -> np.ndarray:
        action = action_of(self.team.bodies, 0, BOT, steerable(self._robot.wheels, command.twist))
        return np.array([[action.real, action.imag]])

    def swept(self, command: Command) -> np.ndarray:
        return swept_rim(self._robot.wheels, self._start, command.twist, self._reaction_time, self._robot.rim)

    def limited(self, command: Command) -> Command:
        """Speed and turn rate change in step, as the shield assumes, whatever the robot's own motor controller does."""
        twist = ramped(self._robot.wheels, self._sent, command.twist, self._period)
        return Command(complex(twist.real), twist.imag)

    def send(self, command: Command) -> None:
        self._sent = command.twist
        self.team.bodies.commands[0, BOT] = self._sent.real, self._sent.imag

    def forbid_reversing(self, until: float) -> None:
        """Have the controller find another way until then."""
        self._told.reverses_from = until

    def distances(self) -> np.ndarray:
        return self._told.distances(self.team)


def _padded(robot: Robot, margin: float) -> Robot:
    if robot.footprint is None:
        return dataclasses.replace(robot, radius=robot.rounding + margin)
    outline = shapely.Polygon(robot.footprint).buffer(margin, join_style="mitre")
    return dataclasses.replace(robot, footprint=outline.exterior.coords[:])
