"""What one agent knows when it picks a velocity: itself, its neighbours and the walls in reach."""

import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.crowd.neighbors import FOUND, NeighborGrid, nearest
from navgym.geometry import cross, dot, vector_at
from navgym.level.barriers import Barriers, gather, offset_from
from navgym.level.edges import Stop

MAX_WALLS = 2048  # faces and corners heeded at once; the nearest are kept
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))

# `offset` leads from the agent to the neighbour, `contact` is the distance at which the two touch, and `share` is the
# agent's part of the avoiding.
NEIGHBOR = np.dtype([("offset", "c16"), ("velocity", "c16"), ("contact", "f8"), ("share", "f8")])
# A barrier as seen from the agent, who is at the origin. `thickness` includes the agent's own radius.
WALL = np.dtype(
    [(name, "c16") for name in ("start", "along", "before", "after")]
    + [(name, "f8") for name in ("length", "thickness", "distance")]
)


class Agents(NamedTuple):
    """W independent worlds of B bodies each. Arrays are C-contiguous, and float64 unless noted."""

    position: np.ndarray  # (W, B, 2)
    velocity: np.ndarray  # (W, B, 2)
    radius: np.ndarray  # (W, B)
    max_speed: np.ndarray  # (W, B)
    priority: np.ndarray  # (W, B) above 0; of two agents, the one with more does less of the avoiding
    visible: np.ndarray  # (W, B) bool: whether others avoid this body
    level: np.ndarray  # (W,) int64 index into Barriers.roots
    dt: np.ndarray  # (W,)


class Rules(NamedTuple):
    """The numbers of an `Avoidance`, in a form that kernels take."""

    max_neighbors: int
    horizon: float
    wall_horizon: float
    margin: float
    wall_margin: float
    share: float
    penalty_weight: float
    preference_weight: float


class Problem(NamedTuple):
    """One call's inputs, and the array for its answers."""

    agents: Agents
    preferred: np.ndarray
    deciding: np.ndarray
    barriers: Barriers
    grid: NeighborGrid
    chosen: np.ndarray


class Subject(NamedTuple):
    """The agent that is deciding."""

    velocity: complex
    preferred: complex
    max_speed: float
    dt: float
    wall_horizon: float  # at least a step, or it could cross a wall within one
    neighbor_count: int
    wall_count: int


class Neighbourhood(NamedTuple):
    """Room for what the subject sees, used again for each agent."""

    neighbors: np.ndarray  # NEIGHBOR, nearest first
    walls: np.ndarray  # WALL, in no order
    found_bodies: np.ndarray
    found_barriers: np.ndarray


@kernel
def make_surroundings(problem: Problem, rules: Rules) -> Neighbourhood:
    neighbors = min(rules.max_neighbors, problem.deciding.shape[1])
    walls = min(MAX_WALLS, len(problem.barriers.barriers))
    return Neighbourhood(
        np.empty(neighbors, NEIGHBOR), np.empty(walls, WALL), np.empty(neighbors, FOUND), np.empty(walls, np.int64)
    )


@lean_kernel
def look_around(problem: Problem, rules: Rules, world: int, body: int, seen: Neighbourhood) -> Subject:
    """Fill `seen` with what is around one agent."""
    agents = problem.agents
    position = vector_at(agents.position, world, body)
    neighbor_count = nearest(problem.grid, world, position.real, position.imag, body, seen.found_bodies)
    for index in range(neighbor_count):
        other, neighbor = seen.found_bodies[index].body, seen.neighbors[index]
        neighbor.offset = vector_at(agents.position, world, other) - position
        if seen.found_bodies[index].distance_squared < 1e-18:
            neighbor.offset = _parting_offset(body, other)
        neighbor.velocity = vector_at(agents.velocity, world, other)
        neighbor.contact = agents.radius[world, body] + agents.radius[world, other] + 2 * rules.margin
        own_part = rules.share * agents.priority[world, other]
        neighbor.share = own_part / (own_part + (1 - rules.share) * agents.priority[world, body])

    max_speed, dt = agents.max_speed[world, body], agents.dt[world]
    radius, wall_horizon = agents.radius[world, body] + rules.wall_margin, max(rules.wall_horizon, dt)
    wall_count = 0
    if len(seen.walls):
        reach = radius + max_speed * wall_horizon
        found = gather(problem.barriers, agents.level[world], position.real, position.imag, reach, seen.found_barriers)
        for index in range(found):
            barrier = problem.barriers.barriers[seen.found_barriers[index]]
            if not _joins_two_faces(problem.barriers.barriers, seen.found_barriers, found, barrier):
                wall_count += _see_wall(barrier, position, radius, seen.walls[wall_count])
    velocity, preferred = vector_at(agents.velocity, world, body), vector_at(problem.preferred, world, body)
    return Subject(velocity, preferred, max_speed, dt, wall_horizon, neighbor_count, wall_count)


@lean_kernel
def _parting_offset(body: int, other: int) -> complex:
    """For agents on one spot: as if they stood on a tiny circle, so that each has its own way out."""
    own, others = GOLDEN_ANGLE * body, GOLDEN_ANGLE * other
    return complex(math.cos(others) - math.cos(own), math.sin(others) - math.sin(own)) * 1e-9


@lean_kernel
def _joins_two_faces(barriers: np.ndarray, found: np.ndarray, count: int, corner: np.record) -> bool:
    """Whether a barrier is a corner that its faces already cover. A free end is not, and counts as a thin pillar."""
    if corner.length > 0 or corner.thickness > 0:
        return False
    if corner.kind == Stop.WALL:  # walls are closed outlines
        return True
    faces = 0
    for index in range(count):
        face = barriers[found[index]]
        dx, dy = offset_from(face, corner.x, corner.y)
        faces += face.length > 0 and face.kind == corner.kind and dx * dx + dy * dy < 1e-12
    return faces > 1


@lean_kernel
def _see_wall(barrier: np.record, position: complex, radius: float, wall: np.record) -> bool:
    """Describe a barrier from the agent's place, and say whether it faces the agent."""
    wall.start, wall.along = complex(barrier.x, barrier.y) - position, complex(barrier.along_x, barrier.along_y)
    if cross(wall.start, wall.along) > 0:
        return False
    wall.before, wall.after = complex(barrier.before_x, barrier.before_y), complex(barrier.after_x, barrier.after_y)
    wall.length, wall.thickness = barrier.length, barrier.thickness + radius
    closest = closest_point(wall)
    wall.distance = math.sqrt(dot(closest, closest)) - barrier.thickness
    return wall.length > 0 or cross(wall.start, wall.before) <= 0 or cross(wall.start, wall.after) <= 0


@lean_kernel
def closest_point(wall: np.record) -> complex:
    """The point of a face that is nearest the agent, or the centre of a corner or pillar."""
    return wall.start + wall.along * min(max(-dot(wall.start, wall.along), 0.0), wall.length)
