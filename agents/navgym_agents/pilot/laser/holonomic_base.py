"""A holonomic robot. It is never turned to fit a gap, so it is steered as the disc that holds it."""

import cmath
import math

import numpy as np

from navgym.body.drives import HOLONOMIC, command_of
from navgym.body.wheels import Wheels
from navgym.compiled import kernel
from navgym.controllers import Controller
from navgym.crowd.teams.safe_cell import stopping_path
from navgym.geometry import length
from navgym.memory import Mobility
from navgym.robot.outline import Outline
from navgym_agents.pilot.laser.disc_view import DiscView
from navgym_agents.pilot.laser.motion import Command
from navgym_agents.pilot.laser.perception import ScanPerception
from navgym_agents.pilot.local_worlds import BOT

LONGEST_STEP = 0.1  # seconds, of the filters' rollouts
FRONT = np.exp(1j * np.radians([90, -90, 75, -75, 60, -60, 45, -45, 30, -30, 15, -15, 0]))  # of the outline


class HolonomicBase:
    wheels: Wheels | None = None

    def __init__(self, view: DiscView, outline: Outline | None) -> None:
        self._view, self.team = view, view.team
        self.controller: Controller = view.bots.controller
        self.outline = outline or Outline(np.zeros(1, complex), view.radius, view.radius)
        self.margin, self.tolerance, self.max_acceleration = view.clearance, view.tolerance, view.max_acceleration
        self.mobility = Mobility(view.radius + view.clearance, view.max_speed)
        self.team.bodies.radius[0, BOT] += view.clearance / view.scale
        self.team.bodies.dt[:] = min(self.team.bodies.dt[0], LONGEST_STEP)
        self._heading = self._actual_heading = 0.0

    def reset(self) -> None:
        self._view.reset()

    def show(self, perception: ScanPerception) -> None:
        self._view.show(perception)
        self._heading, self._actual_heading = perception.state.heading, perception.actual.heading
        self.team.extra_steps = math.ceil(perception.reaction_time / self.team.bodies.dt[0] - 1e-6) - 1
        self.team.teammates = np.zeros_like(self.team.bodies.present)

    def aim(self, goal: complex, waypoint: complex, remaining: float) -> None:
        self._view.aim(goal, waypoint, remaining)

    def command_of(self, actions: np.ndarray) -> Command:
        velocity = command_of(self.team.bodies, 0, BOT, complex(*actions.ravel()), HOLONOMIC)
        return Command(velocity * cmath.rect(self._view.scale, -self._heading), 0.0)

    def actions_for(self, command: Command) -> np.ndarray:
        action = command.velocity * cmath.rect(1 / self._view.max_speed, self._heading - self.team.heading[0])
        return np.array([[action.real, action.imag]])

    def swept(self, command: Command) -> np.ndarray:
        bodies, scale = self.team.bodies, self._view.scale
        path = np.empty(bodies.commands.shape[2] + 2 + self.team.extra_steps, complex)
        stopping_path(bodies, 0, BOT, command.velocity * cmath.rect(1 / scale, self._heading), HOLONOMIC, path)
        return _leading_edge(path * scale, self.outline.radius)

    def limited(self, command: Command) -> Command:
        return command

    def send(self, command: Command) -> None:
        self._view.note(command, self._actual_heading)

    def distances(self) -> np.ndarray:
        return self._view.distances()


@kernel
def _leading_edge(path: np.ndarray, radius: float) -> np.ndarray:
    """Points on the leading half of a disc at each place of its path, in order."""
    places, count = np.empty(len(path) * len(FRONT), np.complex128), 0
    for index in range(1, len(path)):
        span = path[index] - path[index - 1]
        for side in range(len(FRONT) if length(span) > 1e-6 else 0):
            places[count] = path[index] + FRONT[side] * span * (radius / length(span))
            count += 1
    return places[:count]
