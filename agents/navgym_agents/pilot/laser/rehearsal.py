"""A short drive that meets all that a real one may, so that no kernel has to compile while a robot moves."""

import cmath
import math
from collections.abc import Iterator

import numpy as np

from navgym.controllers import Controller, Team
from navgym_agents.pilot.laser.cleaning import Readings, as_readings
from navgym_agents.pilot.laser.routing import Goal, as_goal

STEPS, BEAMS, RANGE = 14, 90, 12.0


class Ahead(Controller):
    def act(self, team: Team) -> np.ndarray:
        return team.actions_for(team.preferred_velocity())


def rehearsal(size: float) -> Iterator[tuple[Readings, np.ndarray, Goal | None]]:
    """Scans, poses and goals of a robot that reaches `size` from its centre. A walker comes at it as it turns."""
    angles = np.linspace(-2.0, 2.0, BEAMS)
    for step in range(STEPS):
        yaw = 0.004 * step**2
        walker = (size + 2.0 - 0.1 * step) * np.exp(-1j * (angles + yaw))
        ranges = np.where(np.abs(walker.imag) < 0.25, walker.real - 0.25, size + 4.0)
        ranges[[10, 20, 30]] = -math.inf if step == 2 else size + 4.0, size + 1.0, size / 100
        near = cmath.rect(size / 2, yaw)
        goal = [(size + 3.0, 0.0), (size + 3.0, 2.0)] if step < STEPS - 2 else (near.real, near.imag)
        for _ in range(1 + (step == 5)):  # the same scan again
            yield as_readings(ranges, angles, 0.0, RANGE, None), np.array([0.0, 0.0, yaw]), as_goal(goal)
