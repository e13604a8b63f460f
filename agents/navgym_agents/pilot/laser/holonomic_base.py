"""A holonomic robot. It never turns, so it is steered as a small disc, among obstacles grown by the rest of it."""

import cmath
import math

import numpy as np
import shapely

from navgym.body.drives import HOLONOMIC, command_of
from navgym.body.wheels import Wheels
from navgym.compiled import kernel
from navgym.controllers import Controller
from navgym.crowd.teams.safe_cell import stopping_path
from navgym.geometry import as_complex, as_pairs, length, shortened
from navgym.memory import Mobility
from navgym.robot.outline import Outline
from navgym.sensing.local_worlds import BOT
from navgym_agents.pilot.laser.disc_view import DiscView
from navgym_agents.pilot.laser.motion import Command
from navgym_agents.pilot.laser.perception import ScanPerception

LONGEST_STEP = 0.1  # seconds, of the filters' rollouts
CORE_INSET = 0.4  # of the radius of the largest disc within the outline
FRONT = np.exp(1j * np.radians([90, -90, 75, -75, 60, -60, 45, -45, 30, -30, 15, -15, 0]))  # of the outline


class HolonomicBase:
    wheels: Wheels | None = None

    def __init__(self, view: DiscView, outline: Outline | None) -> None:
        self._view, self.team = view, view.team
        self.controller: Controller = view.bots.controller
        self.outline = outline or Outline(np.zeros(1, complex), view.radius, view.radius)
        self.margin, self.tolerance, self.max_acceleration = view.clearance, view.tolerance, view.max_acceleration
        self.mobility = Mobility(_half_width(self.outline) + view.clearance, view.max_speed)
        self.team.bodies.radius[0, BOT] += view.clearance / view.scale
        self.team.bodies.dt[:] = min(self.team.bodies.dt[0], LONGEST_STEP)
        self._heading = self._actual_heading = 0.0

    def reset(self) -> None:
        self._view.reset()
        self._sent = 0j

    def show(self, perception: ScanPerception) -> None:
        self._view.show(perception)
        self._period = perception.period
        self._heading, self._actual_heading = perception.state.heading, perception.actual.heading
        self.team.extra_steps = math.ceil(perception.reaction_time / self.team.bodies.dt[0] - 1e-6) - 1
        self.team.teammates = np.zeros_like(self.team.bodies.present)

    def limit_speed(self, speed: float) -> None:
        self.team.bodies.pace[0, BOT] = min(speed / self._view.max_speed, 1.0)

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
        return Command(self._sent + shortened(command.velocity - self._sent, self.max_acceleration * self._period), 0.0)

    def send(self, command: Command) -> None:
        self._sent = command.velocity
        self._view.note(command, self._actual_heading)

    def distances(self) -> np.ndarray:
        return self._view.distances()


def disc_and_core(outline: Outline) -> tuple[float, np.ndarray]:
    """A radius, and places whose discs of that radius line the outline's convex hull without a gap."""
    if len(outline.corners) == 1:
        return outline.rounding, np.zeros(1, complex)
    hull = shapely.MultiPoint(as_pairs(outline.corners)).convex_hull
    inset = CORE_INSET * shapely.maximum_inscribed_circle(hull).length
    core = hull.buffer(-inset, join_style="mitre")
    radius = max(shapely.hausdorff_distance(core.exterior, hull.exterior), math.sqrt(2) * inset)
    spacing = 2 * math.sqrt(radius**2 - inset**2)
    return radius, as_complex(shapely.get_coordinates(core.exterior.segmentize(spacing))[:-1])


def _half_width(outline: Outline) -> float:
    return float(min(np.abs(outline.corners.real).max(), np.abs(outline.corners.imag).max())) + outline.rounding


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
