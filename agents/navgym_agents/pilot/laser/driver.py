"""What differs between a round robot and a wheeled one with an outline."""

from typing import Protocol

import numpy as np

from navgym.memory import Mobility
from navgym_agents.pilot.laser.arrival import Wheels
from navgym_agents.pilot.laser.guard import Chassis, Situation, Verdict
from navgym_agents.pilot.laser.motion import Command, RobotState
from navgym_agents.pilot.laser.reader import LaserReader
from navgym_agents.pilot.laser.recent import SeenSpace


class Driver(Protocol):
    """Runs the controller and the guard. The attributes are in real metres."""

    reader: LaserReader
    chassis: Chassis
    mobility: Mobility
    wheels: Wheels | None  # None for a holonomic robot
    tolerance: float

    def reset(self, seen: SeenSpace) -> None: ...

    def show(self, state: RobotState, hidden: np.ndarray, delay: float) -> None:
        """Put the robot in the controller's world, among the reader's points and those that have left the view."""

    def wanted(self, now: Situation) -> tuple[Command, str]:
        """The controller's command, and the status that goes with it."""

    def check(self, now: Situation, wanted: Command) -> Verdict:
        """The command that may be sent."""

    def send(self, command: Command, heading: float) -> None:
        """The controller observes the command that the robot got, not the one that it asked for."""

    def distances(self) -> np.ndarray: ...
