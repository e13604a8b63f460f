"""Hooks for scenarios whose rules go beyond reaching a goal untouched."""

from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from navgym.envs.simulation import Simulation


class Outcome(IntEnum):
    RUNNING = 0
    SUCCESS = 1
    COLLISION = 2
    TIMEOUT = 3
    HAZARD = 4
    FALL = 5
    ABSENT = 6  # an empty seat, in a batch whose worlds differ in their number of robots


class Task:
    """A scenario's state and rules for a whole batch. The hooks of a step run in the order they are written."""

    def __init__(self, simulation: "Simulation") -> None:
        self.simulation = simulation

    def reset(self, worlds: np.ndarray) -> None:
        """These worlds have just been set to new cases."""

    def drive_walkers(self) -> None:
        """Set the walkers' velocities for this step."""
        self.simulation.drive_walkers()

    def aim(self) -> None:
        """The bodies have moved, or been reset, and have their waypoints; change any."""

    def judge(self) -> None:
        """The standard rules have updated `simulation.score`; change any outcome."""

    def figures(self) -> dict[str, np.ndarray]:
        """The scenario's own (W, R) results. Evaluation reports their means, leaving out NaN."""
        return {}
