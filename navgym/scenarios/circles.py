"""Robots under one controller swap places: around a circle, or at random for training."""

import math

import numpy as np

from navgym.errors import NavgymError, require_positive
from navgym.sim.case import Case, Draw
from navgym.sim.placing import BODY_GAP, scatter
from navgym.sim.scenario import Scenario
from navgym.sim.score import Outcome
from navgym.sim.state import SimulationState
from navgym.sim.task import Task

PUBLISHED_RADII = {4: 2.5, 6: 3.0, 8: 3.5, 10: 4.0, 12: 4.5, 15: 5.0, 20: 6.0}
START_NOISE = 0.02


class ExtraTime(Task):
    """Reports travel time beyond that of walking straight to the edge of the goal."""

    def figures(self) -> dict[str, np.ndarray]:
        simulation = self.simulation
        score, speed = simulation.score, simulation.bodies.max_speed[:, simulation.robots.members]
        least = (simulation.pool.shortest[simulation.case] - score.tolerance[:, None]) / speed
        return {"extra_time": np.where(score.outcome == Outcome.SUCCESS, score.time - least, np.nan)}


class ManyRobots(Scenario):
    agents: int = 20

    test_cases = 100

    def task(self, simulation: SimulationState) -> Task:
        return ExtraTime(simulation)


class RobotCircle(ManyRobots):
    """Small differential-drive robots swap to the opposite points of a circle (Long et al. 2018)."""

    circle_radius: float | None = None  # by default it grows with the number of agents
    drive: str = "differential"
    radius: float = 0.12
    turn_rate: float = 1.0
    goal_tolerance: float = 0.15
    time_limit: float | None = 30.0

    test_cases = 50
    has_walls = False

    def case(self, draw: Draw) -> Case:
        places = self._places()
        return Case(starts=places + draw.rng.uniform(-START_NOISE, START_NOISE, places.shape), goals=-places)

    def _places(self) -> np.ndarray:
        usual = np.interp(self.agents, list(PUBLISHED_RADII), list(PUBLISHED_RADII.values()))
        circle = max(usual, 6.0 * math.sqrt(self.agents / 20) * (self.agents > 20))
        circle = float(circle) if self.circle_radius is None else self.circle_radius
        require_positive("circle_radius", circle)
        if self.agents > 1 and circle * math.sin(math.pi / self.agents) <= self.radius + 2 * START_NOISE:
            raise NavgymError(f"{self.agents} agents do not fit on a circle of {circle:g} m; raise circle_radius.")
        angles = np.arange(self.agents) * math.tau / self.agents
        return circle * np.stack([np.cos(angles), np.sin(angles)], axis=1)


class TightCircle(RobotCircle):
    """Larger, faster robots swap across a small circle, starting at random headings (Han et al. 2022)."""

    circle_radius: float | None = 4.0
    radius: float = 0.2
    speed: float = 1.5
    turn_rate: float = 1.5
    goal_tolerance: float = 0.2

    test_cases = 100

    def case(self, draw: Draw) -> Case:
        places = self._places()
        return Case(starts=places, goals=-places, headings=draw.rng.uniform(-math.pi, math.pi, self.agents))


class Swap(ManyRobots):
    """Robots cross an open disc from random starts to random goals on its far side."""

    circle_radius: float = 5.0
    agents: int = 16
    has_walls = False

    def case(self, draw: Draw) -> Case:
        require_positive("circle_radius", self.circle_radius)
        rng, spacing = draw.rng, 2 * self.radius + 2 * BODY_GAP
        hollow, twist = rng.uniform(0.2, 1.0), rng.uniform(0.0, 1.0)

        def in_ring(count: int) -> np.ndarray:
            radii = self.circle_radius * np.sqrt(rng.uniform(hollow**2, 1, count))
            points = radii * np.exp(1j * math.tau * rng.random(count))
            return np.stack([points.real, points.imag], axis=1)

        starts, ends = (scatter(in_ring, self.agents, spacing, "agents") for _ in range(2))
        # Pairing in order of angle sends everyone near the middle; noise on the order spreads the crossings out.
        opposite = np.arctan2(*-starts.T[::-1]) + rng.normal(0, twist, self.agents)
        goals = np.empty_like(ends)
        goals[np.argsort(opposite)] = ends[np.argsort(np.arctan2(*ends.T[::-1]))]
        headings = (
            np.arctan2(*(goals - starts).T[::-1]) + rng.uniform(-math.pi, math.pi, self.agents) * rng.random() ** 2
        )
        return Case(starts=starts, goals=goals, headings=headings)
