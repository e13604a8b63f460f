"""Getting a wheeled Robot out of the way of movers, who may not look. The guard alone would only brake."""

import numpy as np

from navgym.geometry import as_complex
from navgym.robot import Robot
from navgym.robot.outline import Outline
from navgym.robot.surroundings import MOVER, Surroundings
from navgym_agents.pilot.laser.arrival import Wheels
from navgym_agents.pilot.laser.evasive_plans import SPACING, Scene, best_twist
from navgym_agents.pilot.laser.guard import Situation
from navgym_agents.pilot.laser.motion import Command
from navgym_agents.pilot.laser.tracks import followed
from navgym_agents.pilot.laser.view import PosedScan

ROUTE_LENGTH = 6.0  # metres


class Evader:
    def __init__(self, robot: Robot, wheels: Wheels, rim: np.ndarray, tolerance: float) -> None:
        self._outline = Outline(robot.corners, float(robot.rounding), robot.outer_radius)
        self._wheels, self._rim, self._tolerance = wheels, rim, float(tolerance)
        self._tracks, self._time = np.empty(0, MOVER), 0.0
        self._has_compiled = False

    def follow(self, movers: np.ndarray, view: PosedScan, time: float) -> None:
        self._tracks, self._time = followed(self._tracks, movers, view, time - self._time), time

    def command(self, now: Situation, wanted: Command, around: Surroundings) -> Command | None:
        """What to do instead, if the wanted command runs a risk that another avoids."""
        if self._has_compiled and not len(self._tracks):  # else the first mover would have to wait for the compiler
            return None
        route, self._has_compiled = _evenly_spaced(np.append(now.state.position, as_complex(now.route()))), True
        state, fixed = now.state._replace(turn_rate=float(now.state.turn_rate)), around.points[around.is_fixed]
        scene = Scene(state, self._wheels, self._outline, self._rim, fixed, self._tracks, route, self._tolerance)
        asked = complex(wanted.velocity.real, wanted.turn_rate)
        twist = best_twist(scene, asked)
        return None if twist == asked else Command(complex(twist.real), twist.imag)


def _evenly_spaced(route: np.ndarray) -> np.ndarray:
    along = np.abs(np.diff(route, prepend=route[0])).cumsum()
    end = min(along[-1], ROUTE_LENGTH)
    return np.interp(end - SPACING * np.arange(int(end / SPACING), -1, -1), along, route)
