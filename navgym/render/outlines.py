"""A Robot's true outline, and the arcs of its fan."""

from typing import NamedTuple

import numpy as np

from navgym.body.state import yaw_of
from navgym.geometry import as_pairs
from navgym.robot import Robot
from navgym.robot.arc_table import ArcShape, arc_angles, arc_end
from navgym.sim.state import SimulationState

ARC_POINTS = 16


class DrawnArcs(NamedTuple):
    """One entry per arc. Distances along an arc count turning too, as in the arc fan."""

    advance: np.ndarray  # metres ahead, for each metre along the arc
    turn: np.ndarray  # radians, likewise
    longest: np.ndarray  # how far the fan follows it
    tip: np.ndarray  # the x of the point that traces it: the robot's nose, or in reverse its tail

    @classmethod
    def of(cls, robot: Robot, count: int, reach: float) -> "DrawnArcs":
        shape = ArcShape.of(robot)
        ways = np.exp(1j * arc_angles(shape, count))
        longest = np.array([arc_end(way, shape.turn_length, float(reach)) for way in ways])
        nose, tail = robot.corners.real.max() + robot.rounding, robot.corners.real.min() - robot.rounding
        return cls(ways.real, ways.imag / shape.turn_length, longest, np.where(ways.real > -1e-6, nose, tail))

    def paths(self, distances: np.ndarray) -> np.ndarray:
        """(arcs, points) complex, in the robot's frame."""
        along = np.linspace(0, np.minimum(distances, self.longest), ARC_POINTS)
        angle = self.turn * along
        chord = self.advance * along * np.sinc(angle / (2 * np.pi))
        return (chord * np.exp(0.5j * angle) + self.tip * np.exp(1j * angle)).T


def real_robot(simulation: SimulationState, world: int) -> Robot | None:
    return simulation.pool.cases[simulation.case[world]].scenario.real_robot


def in_world(simulation: SimulationState, world: int, robot: int, points: np.ndarray) -> np.ndarray:
    """Complex points of a Robot's own frame, as (..., 2) in the world's."""
    bodies = simulation.bodies
    return bodies.position[world, robot] + as_pairs(points * np.exp(1j * yaw_of(bodies, world, robot)))


def free_distances(observation: np.ndarray, rays: int, reach: float) -> np.ndarray:
    """How far a robot can go along each arc, from its observation. A free arc reads as `reach`."""
    return observation[..., :rays] ** 2 * reach
