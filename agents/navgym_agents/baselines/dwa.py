"""The dynamic window approach (Fox, Burgard and Thrun 1997), as a controller."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from navgym.compiled import run_on_cores
from navgym.controllers import Controller, Team, register_controller
from navgym.controllers.tunable import Tuning
from navgym.errors import NavgymError, require_positive
from navgym_agents.baselines.dwa_kernels import DiscRequest, Weights, choose_commands
from navgym_agents.baselines.dwa_outline import RobotRequest, choose_twists

SPEED_SHARES = (0.0, 0.12, 0.3, 0.5, 0.75, 1.0)  # of the window
REVERSE_SHARES = (-0.3, -1.0)  # of a Robot's top speed in reverse
# A Robot cannot always turn back, so what merely keeps it going weighs less. One set of defaults then suits both.
ROBOT_SHARES = {"distance": 0.125, "speed": 0.1, "room": 0.4, "steadiness": 0.4}
MAX_DIRECTIONS = 1000


@dataclass(frozen=True)
class Dwa(Controller):
    """Follows each command that the body can reach within a step, and takes the best of those it could stop from.

    Beyond the paper, it expects other bodies to keep their velocities, and counts progress to the waypoint.
    For a wheeled Robot it reads the lidar's points and movers, and else the true state.
    """

    horizon: float = 2.7  # seconds for which each command is followed
    margin: float = 0.016  # metres kept from walls
    body_margin: float = 0.14  # and from bodies
    comfort: float = 0.23  # metres beyond the margin past which more room earns nothing
    wariness: float = 0.44  # the same for bodies
    heading: float = 0.15  # the weight of facing the waypoint; progress towards it weighs 1
    distance: float = 2.0  # of the way that is free along the command's path
    speed: float = 0.29
    room: float = 0.28  # of the least gap to a wall early on the path
    danger: float = 0.35  # of passing a body closely and soon
    steadiness: float = 0.2  # of keeping the last command
    haste: float = 0.65  # progress at the horizon counts 1 / (1 + haste) of progress now
    directions: int = 32  # headings or turn rates tried at each of six speeds
    predict: bool = True  # false freezes the other bodies, as in the paper
    turning: float = 1.0  # a Robot's `heading`: a radian is worth this many of its outer plus its turning radius
    reversing: float = 0.7  # what a metre that a Robot drives backwards is worth

    reads_surroundings = True
    tuning = Tuning(
        {
            "body_margin": (0.02, 0.05, 0.09, 0.14, 0.2, 0.3),
            "margin": (0.005, 0.016, 0.04, 0.08, 0.15),
            "horizon": (1.0, 1.5, 2.0, 2.7, 3.5, 5.0),
            "danger": (0.0, 0.15, 0.35, 0.7, 1.5, 3.0),
            "distance": (0.25, 0.5, 1.0, 2.0, 4.0),
            "wariness": (0.1, 0.25, 0.44, 0.8),
            "speed": (0.0, 0.1, 0.29, 0.6),
            "room": (0.0, 0.1, 0.28, 0.6),
            "steadiness": (0.0, 0.08, 0.2, 0.5),
            "heading": (0.0, 0.15, 0.4),
            "turning": (0.25, 0.5, 1.0, 1.5, 2.5),
            "reversing": (0.1, 0.4, 0.7, 0.85, 1.0),
        },
        [
            {"margin": margin, "horizon": horizon, "danger": danger, "distance": distance},  # all of its defaults
            {"margin": margin, "body_margin": 0.2, "danger": 1.5, "distance": distance},
            {"margin": margin, "body_margin": 0.05, "horizon": 1.5, "danger": 0.35, "distance": 0.5},
        ],
        for_walls=("margin", "room"),
        for_bodies=("body_margin", "danger", "wariness"),
        cost=25.0,
        for_discs=("heading",),
        for_robots=("turning", "reversing"),
        robot_cost=250.0,
    )

    def __post_init__(self) -> None:
        for name in (*Weights._fields, "turning", "reversing"):
            require_positive(name, getattr(self, name), or_zero=name not in ("horizon", "comfort", "wariness"))
        if self.directions not in range(3, MAX_DIRECTIONS + 1):
            raise NavgymError(f"directions must be a whole number from 3 to {MAX_DIRECTIONS}, not {self.directions!r}.")

    def filters_for(self, drive: str) -> tuple[str, ...]:
        """A Robot's rollouts are coarse, and the shield is the exact test of braking in time."""
        return ("shield",) if drive == "wheeled" else ()

    def act(self, team: Team) -> np.ndarray:
        weights = Weights(*(float(getattr(self, name)) for name in Weights._fields))
        if team.drive == "wheeled":
            return self._drive_robots(team, weights)
        wheeled = team.drive_kind.turns
        shares = SPEED_SHARES if team.action_size == 2 else (1.0,)
        actions = np.zeros((len(team), 2))
        pattern = _pattern(wheeled, shares, int(self.directions))
        request = DiscRequest(team.first, team.count, wheeled, bool(self.predict), team.visible, pattern, actions)
        run_on_cores(choose_commands, len(team), team.bodies, team.aims, team.barriers, request, weights, grain=8)
        return actions[:, -team.action_size :]

    def _drive_robots(self, team: Team, weights: Weights) -> np.ndarray:
        assert team.fleet is not None and team.surroundings is not None
        weights = weights._replace(**{name: share * getattr(weights, name) for name, share in ROBOT_SHARES.items()})
        pattern = _pattern(True, SPEED_SHARES + REVERSE_SHARES, max(int(self.directions) // 2, 3))
        actions = np.zeros((len(team), 2))
        options = bool(self.predict), float(self.turning), float(self.reversing)
        request = RobotRequest(team.first, team.count, *options, team.fleet.models, team.surroundings, pattern, actions)
        run_on_cores(choose_twists, len(team), team.bodies, team.aims, request, weights, grain=2)
        return actions


@functools.lru_cache(maxsize=16)
def _pattern(wheeled: bool, shares: tuple[float, ...], directions: int) -> np.ndarray:
    """Rows of (share of speed, share of the turn rate or else angle from the waypoint), densest straight on."""
    even = np.linspace(-1, 1, directions | 1)
    turns = even * (0.15 + 0.85 * even**2) if wheeled else math.pi * even[1:] * (0.5 + 0.5 * even[1:] ** 2)
    return np.array([(share, turn) for share in shares for turn in (turns if share or wheeled else [0.0])])


register_controller("dwa", Dwa)
