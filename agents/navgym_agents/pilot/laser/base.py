"""A robot's base: what differs between one that is wheeled and one that is holonomic."""

from typing import Protocol

import numpy as np

from navgym.body.wheels import Wheels
from navgym.controllers import Controller, Team
from navgym.memory import Mobility
from navgym.robot.outline import Outline
from navgym_agents.pilot.laser.motion import Command
from navgym_agents.pilot.laser.perception import ScanPerception


class Base(Protocol):
    """The robot as a team of one, and the change between its actions and commands. All else is in real metres."""

    team: Team
    controller: Controller  # the user's, and what it is told
    outline: Outline
    mobility: Mobility
    wheels: Wheels | None  # None for a holonomic robot
    max_acceleration: float
    margin: float  # that the shield keeps round the outline
    tolerance: float

    def reset(self) -> None: ...

    def show(self, perception: ScanPerception) -> None:
        """Put the robot in its team's world, among all that it knows of."""

    def limit_speed(self, speed: float) -> None:
        """Have the controller and the filters plan with this top speed, if it is below the robot's own."""

    def aim(self, goal: complex, waypoint: complex, remaining: float) -> None: ...

    def command_of(self, actions: np.ndarray) -> Command: ...

    def actions_for(self, command: Command) -> np.ndarray: ...

    def swept(self, command: Command) -> np.ndarray:
        """Places that the outline passes, in order, if it obeys the command for its reaction time and then brakes."""

    def limited(self, command: Command) -> Command:
        """The command, within what the robot can do after the last one."""

    def send(self, command: Command) -> None:
        """The controller observes the command that the robot got, not the one that it asked for."""

    def distances(self) -> np.ndarray: ...
