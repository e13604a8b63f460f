"""The room that each body has before the one that it follows."""

import math

import numpy as np

from navgym.body.state import Aims, Bodies
from navgym.compiled import lean_kernel
from navgym.controllers import Team
from navgym.crowd.neighbors import FOUND, NeighborGrid, build_grid, nearest
from navgym.geometry import cross, dot, unit, vector_at

NEIGHBORS = 12
ONCOMING = -0.3  # m/s along one's own way; those who come faster than this are passed, not followed


def headways(team: Team, reach: float, lane: float) -> np.ndarray:
    """The gap from each bot to the nearest body ahead, or infinity beyond `reach` between centres.

    A body is ahead if its centre is within `lane` times their two radii of the line to the waypoint.
    """
    bodies = team.bodies
    gaps = np.full(bodies.radius.shape, np.inf)
    grid = build_grid(bodies.position, team.visible, float(reach), NEIGHBORS)
    _measure(bodies, team.aims, grid, float(lane), np.empty(NEIGHBORS, FOUND), gaps)
    return team.rows(gaps)


@lean_kernel
def _measure(bodies: Bodies, aims: Aims, grid: NeighborGrid, lane: float, found: np.ndarray, gaps: np.ndarray) -> None:
    for world in range(gaps.shape[0]):
        for body in range(gaps.shape[1]):
            if not bodies.active[world, body]:
                continue
            here = vector_at(bodies.position, world, body)
            way = unit(vector_at(aims.waypoint, world, body) - here)
            for index in range(nearest(grid, world, here.real, here.imag, body, found)):
                other = found[index].body
                offset = vector_at(bodies.position, world, other) - here
                contact = bodies.radius[world, body] + bodies.radius[world, other]
                in_lane = dot(offset, way) > 0 and abs(cross(way, offset)) < lane * contact
                if in_lane and _leads(bodies, aims, world, other, body, way):
                    gaps[world, body] = max(math.sqrt(found[index].distance_squared) - contact, 0.0)
                    break


@lean_kernel
def _leads(bodies: Bodies, aims: Aims, world: int, other: int, body: int, way: complex) -> bool:
    """Of two who converge, as before a door, the one with less to walk goes first; else both would wait."""
    there = vector_at(bodies.position, world, other)
    converging = (
        dot(vector_at(bodies.position, world, body) - there, vector_at(aims.waypoint, world, other) - there) > 0
    )
    if converging and aims.remaining[world, body] < aims.remaining[world, other]:
        return False
    return dot(vector_at(bodies.velocity, world, other), way) > ONCOMING
