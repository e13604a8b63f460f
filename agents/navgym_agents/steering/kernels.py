"""The behaviours that search among neighbours and barriers. Vectors are complex numbers."""

import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel
from navgym.crowd.avoid import Agents
from navgym.crowd.neighbors import NeighborGrid, nearest
from navgym.geometry import cross, dot, unit, vector_at
from navgym.level.barriers import Barriers
from navgym.world.raycast.sweep import sweep_level

NODE_REACH = 10.0  # metres; further nodes are not looked at
NODE_PASSED = 0.8  # radii from a node at which a vehicle looks for the next


class Neighborhood(NamedTuple):
    """One call's neighbours, and the array for its answers."""

    agents: Agents
    deciding: np.ndarray
    grid: NeighborGrid
    found: np.ndarray
    steering: np.ndarray  # (W, B, 2)


class Nodes(NamedTuple):
    """Roadmap nodes, level by level. For a body, node i lies at `point[i] + outward[i] * its clearance`."""

    point: np.ndarray
    outward: np.ndarray
    starts: np.ndarray  # those of level i are starts[i]:starts[i + 1]


class ObstacleQuery(NamedTuple):
    barriers: Barriers
    nodes: Nodes
    forward: np.ndarray  # (W, B, 2)
    target: np.ndarray  # (W, B, 2)
    safe_distance: float
    margin: float


@lean_kernel
def repel(neighborhood: Neighborhood, forward: np.ndarray, least_cosine: float) -> None:
    for world in range(neighborhood.deciding.shape[0]):
        for body in range(neighborhood.deciding.shape[1]):
            if not neighborhood.deciding[world, body]:
                continue
            here, total = vector_at(neighborhood.agents.position, world, body), 0j
            for index in range(nearest(neighborhood.grid, world, here.real, here.imag, body, neighborhood.found)):
                offset = vector_at(neighborhood.agents.position, world, neighborhood.found[index].body) - here
                if dot(unit(offset), vector_at(forward, world, body)) >= least_cosine:
                    total -= offset * (1 / max(dot(offset, offset), 1e-12))
            neighborhood.steering[world, body, 0], neighborhood.steering[world, body, 1] = total.real, total.imag


@lean_kernel
def dodge(neighborhood: Neighborhood, forward: np.ndarray, horizon: float, margin: float) -> None:
    agents = neighborhood.agents
    for world in range(neighborhood.deciding.shape[0]):
        for body in range(neighborhood.deciding.shape[1]):
            if not neighborhood.deciding[world, body]:
                continue
            here, ahead = vector_at(agents.position, world, body), vector_at(forward, world, body)
            soonest, away = horizon, 0j
            for index in range(nearest(neighborhood.grid, world, here.real, here.imag, body, neighborhood.found)):
                other = neighborhood.found[index].body
                offset = vector_at(agents.position, world, other) - here
                closing = vector_at(agents.velocity, world, body) - vector_at(agents.velocity, world, other)
                time = _time_to_touch(
                    offset, closing, agents.radius[world, body] + agents.radius[world, other] + margin
                )
                if time < soonest:  # a dead-centre threat is passed on the right
                    soonest, away = time, ahead * (-1j if cross(ahead, offset - closing * time) >= 0 else 1j)
            away *= agents.max_speed[world, body]
            neighborhood.steering[world, body, 0], neighborhood.steering[world, body, 1] = away.real, away.imag


@lean_kernel
def _time_to_touch(offset: complex, closing: complex, contact: float) -> float:
    towards, outside = dot(offset, closing), dot(offset, offset) - contact * contact
    discriminant = towards * towards - dot(closing, closing) * outside
    if towards <= 0 or discriminant <= 0:
        return np.inf
    return max(outside, 0.0) / (towards + math.sqrt(discriminant))


@lean_kernel
def divert(agents: Agents, deciding: np.ndarray, query: ObstacleQuery, steering: np.ndarray) -> None:
    for world in range(deciding.shape[0]):
        for body in range(deciding.shape[1]):
            if not deciding[world, body]:
                continue
            here, velocity = vector_at(agents.position, world, body), vector_at(agents.velocity, world, body)
            level, radius, top_speed = agents.level[world], agents.radius[world, body], agents.max_speed[world, body]
            way = vector_at(query.target, world, body) - here
            length = min(query.safe_distance, abs(way))
            if _is_free(query.barriers, level, here, unit(way) * length, radius):
                if _is_free(query.barriers, level, here, vector_at(query.forward, world, body) * length, radius):
                    continue
            else:
                # The present course counts too, so that a vehicle keeps to the side that it has chosen.
                general = unit(way) + velocity * (1 / max(top_speed, 1e-9))
                way = _nearest_node(query, level, here, general, radius, way)
            change = unit(way) * top_speed - velocity
            steering[world, body, 0], steering[world, body, 1] = change.real, change.imag


@lean_kernel
def _nearest_node(
    query: ObstacleQuery, level: int, here: complex, general: complex, radius: float, otherwise: complex
) -> complex:
    """The offset of the nearest node that is within a quarter turn of `general` and can be walked straight to."""
    nodes, least, best = query.nodes, NODE_REACH**2, otherwise
    for index in range(nodes.starts[level], nodes.starts[level + 1]):
        offset = nodes.point[index] + nodes.outward[index] * (radius + query.margin) - here
        squared = dot(offset, offset)
        is_candidate = (NODE_PASSED * radius) ** 2 < squared < least and dot(offset, general) > 0
        if is_candidate and _is_free(query.barriers, level, here, offset, radius):
            least, best = squared, offset
    return best


@lean_kernel
def _is_free(barriers: Barriers, level: int, start: complex, move: complex, radius: float) -> bool:
    heading = unit(move)
    return sweep_level(barriers, level, start.real, start.imag, heading.real, heading.imag, abs(move), radius)[1] == 0
