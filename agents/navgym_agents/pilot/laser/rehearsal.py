"""A short drive that meets all that a real one may, so that no kernel has to compile while a robot moves."""

import cmath
import math
from typing import Any

import numpy as np

from navgym.controllers import Controller, Team

STEPS, BEAMS = 14, 90


class Ahead(Controller):
    def act(self, team: Team) -> np.ndarray:
        return team.actions_for(team.preferred_velocity())


def rehearse(pilot: Any, size: float) -> None:
    """`pilot` is a spare one, of a robot that reaches `size` from its centre. A walker comes at it as it turns."""
    angles = np.linspace(-2.0, 2.0, BEAMS)
    for step in range(STEPS):
        yaw = 0.004 * step**2
        walker = (size + 2.0 - 0.1 * step) * np.exp(-1j * (angles + yaw))
        ranges = np.where(np.abs(walker.imag) < 0.25, walker.real - 0.25, size + 4.0)
        ranges[[10, 20, 30]] = -math.inf if step == 2 else size + 4.0, size + 1.0, size / 100
        near = cmath.rect(size / 2, yaw)
        goal = [(size + 3.0, 0.0), (size + 3.0, 2.0)] if step < STEPS - 2 else (near.real, near.imag)
        for _ in range(1 + (step == 5)):  # the same scan again
            pilot.steer(ranges, angles, goal, (0.0, 0.0, yaw))
