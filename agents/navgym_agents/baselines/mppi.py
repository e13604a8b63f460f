"""Model predictive path integral control (Williams et al. 2017), with the settings that Nav2 ships as its defaults."""

import functools
import math
from dataclasses import dataclass, field

import numpy as np

from navgym.compiled import run_on_cores
from navgym.controllers import Controller, Team, register_controller
from navgym.controllers.tunable import Tuning
from navgym.errors import NavgymError, require_positive
from navgym.filters.evasive_plans import space_evenly
from navgym.geometry import as_complex
from navgym_agents.baselines.mppi_kernels import PATH_POINTS, Critics, Request, improve_plans
from navgym_agents.baselines.mppi_scene import disc_scene, robot_scene

MOST_SAMPLES, MOST_STEPS = 20_000, 400
NAV2_SPEED, NAV2_TURN_RATE = 0.5, 1.9  # the limits for which its noise is meant


@dataclass
class Mppi(Controller):
    """Rolls out noisy copies of its last plan, and averages them, each by how well it does.

    Unlike Nav2's, it expects other bodies to keep their velocities. For a wheeled Robot it reads the lidar's points and
    movers, and else the true state.
    """

    samples: int = 2000
    steps: int = 56
    step_time: float = 0.05  # seconds
    temperature: float = 0.3
    gamma: float = 0.015  # the cost of straying from the last plan
    speed_noise: float = 0.2  # metres a second, for a top speed of 0.5, and in proportion for another
    turn_noise: float = 0.4  # radians a second, likewise for 1.9
    inflation: float = 0.7  # metres from a wall within which nearness costs
    margin: float = 0.02  # metres from walls, and from bodies, that count as a touch
    body_margin: float = 0.15
    nearness: float = 1.0  # the weight of being near a wall,
    danger: float = 10.0  # or near a body,
    alignment: float = 1.0  # of leaving the path,
    following: float = 5.0  # of lagging along it,
    heading: float = 1.0  # of facing away from it,
    reversing: float = 2.0  # and of each metre backwards
    predict: bool = True  # false freezes the other bodies, as Nav2 does
    _plans: np.ndarray = field(init=False, repr=False, compare=False, default_factory=lambda: np.empty((0, 2, 0)))

    reads_surroundings = True
    tuning = Tuning(
        {
            "body_margin": (0.03, 0.08, 0.15, 0.25, 0.4),
            "danger": (0.0, 3.0, 10.0, 30.0),
            "speed_noise": (0.1, 0.2, 0.35, 0.6),
            "turn_noise": (0.4, 0.8, 1.4, 2.4),
            "temperature": (0.05, 0.1, 0.3, 0.6),
            "nearness": (0.0, 0.3, 1.0, 3.0),
            "margin": (0.005, 0.02, 0.05),
            "alignment": (0.0, 0.3, 1.0, 4.0),
            "heading": (0.0, 1.0, 3.0),
            "step_time": (0.018, 0.025, 0.035, 0.05, 0.075),
        },
        [
            {"body_margin": 0.15, "danger": 10.0, "speed_noise": 0.35, "turn_noise": 1.4, "temperature": 0.1}
            | {"nearness": 0.3, "alignment": 0.3, "heading": 1.0},
            {"speed_noise": 0.2, "turn_noise": 0.4, "temperature": 0.3, "nearness": 1.0, "alignment": 1.0},
            {"step_time": 0.025, "speed_noise": 0.2, "turn_noise": 0.8, "temperature": 0.1},
        ],
        for_walls=("margin", "nearness"),
        for_bodies=("body_margin", "danger"),
        for_wheels=("turn_noise", "heading"),
        cost=600.0,
    )

    def __post_init__(self) -> None:
        for name in (*Critics._fields, "speed_noise", "turn_noise"):
            is_needed = name in ("step_time", "temperature", "inflation", "speed_noise", "turn_noise")
            require_positive(name, getattr(self, name), or_zero=not is_needed)
        if self.samples not in range(2, MOST_SAMPLES + 1) or self.steps not in range(2, MOST_STEPS + 1):
            raise NavgymError(f"mppi takes 2 to {MOST_SAMPLES} samples and 2 to {MOST_STEPS} steps, as whole numbers.")

    def filters_for(self, drive: str) -> tuple[str, ...]:
        """Its costmap is coarse, and the shield is the exact test of braking in time."""
        return ("shield",) if drive == "wheeled" else ()

    def reset(self, mask: np.ndarray) -> None:
        if len(self._plans) == len(mask):
            self._plans[mask] = 0.0

    def act(self, team: Team) -> np.ndarray:
        if team.action_size != 2:
            raise NavgymError("mppi steers to goals, so it cannot drive a bot that only turns.")
        if len(self._plans) != len(team):
            self._plans = np.zeros((len(team), 2, int(self.steps)), np.float32)
        critics = Critics(*(float(getattr(self, name)) for name in Critics._fields))
        scene = robot_scene(team) if team.drive == "wheeled" else disc_scene(team)
        noise = self.speed_noise / NAV2_SPEED, self.turn_noise / NAV2_TURN_RATE
        normals, actions = _normals(int(self.steps), int(self.samples)), np.zeros((len(team), 2))
        request = Request(
            team.first,
            team.count,
            team.drive_kind.code,
            bool(self.predict),
            noise,
            normals,
            *_paths(team),
            self._plans,
            actions,
        )
        run_on_cores(improve_plans, len(team), team.bodies, scene, request, critics, grain=1)
        return actions


def _paths(team: Team) -> tuple[np.ndarray, np.ndarray]:
    paths, counts = np.zeros((len(team), PATH_POINTS), complex), np.zeros(len(team), np.int64)
    positions, waypoints = as_complex(team.position), as_complex(team.waypoint)
    for row in np.flatnonzero(team.active).tolist():
        route = waypoints[row : row + 1]
        if team.route is not None:
            route = as_complex(team.route(row // team.count, team.first + row % team.count))
        counts[row] = space_evenly(positions[row], route, paths[row])
    return paths, counts


@functools.lru_cache(maxsize=4)
def _normals(steps: int, samples: int) -> np.ndarray:
    """Drawn once, as in Nav2. Half of the variance is held over the plan, so that slow manoeuvres are tried too."""
    rng = np.random.default_rng(0)
    normals = (rng.standard_normal((steps, 2, samples)) + rng.standard_normal((2, samples))) / math.sqrt(2)
    normals[:, :, 0] = 0.0
    return normals.astype(np.float32)


register_controller("mppi", Mppi)
