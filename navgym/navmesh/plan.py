"""Putting agents on routes, and the loop that steps them all."""

from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.geometry import length
from navgym.navmesh.follow import (
    LOST,
    MeshGraph,
    aim,
    is_dropping,
    keep_up,
    look_at,
    move_anchor,
    point_at,
    waypoint_of,
)
from navgym.navmesh.locate import cell_at, is_fenced_off, nearest, nearest_on_side, set_inside
from navgym.navmesh.mesh import Meshes, as_flag, as_index
from navgym.navmesh.search import shortest_route

RETRY_AFTER = 8  # updates before an agent without a path searches again
RETRY_DETOUR_AFTER = 128  # and before one that turned down a wider path considers it again
ROOM_SHARE, ROOM_METRES = 0.05, 0.5  # how much longer a trip under way may get by changing to a wider mesh
DETOUR_SHARE, DETOUR_METRES = 0.5, 5.0  # how much longer than on the tightest mesh a trip may get for the sake of room
MOST_DRIFT = 0.25  # metres that an agent may draw away from its anchor before a nearer one is looked for
REJOIN_AFTER = 1.5  # metres along its route at which an agent that lost sight of it picks it up again
MOST_SETBACK = 1.5  # metres of lost progress after which it plans the whole way, as another may now be shorter
DUE, OFF_ROUTE = -1, -2  # in place of a wait: the agent needs a whole plan, or a way back to its route

# One of a level's meshes, with the `reach` and `near` of the agents on it.
CHOICE = np.dtype([("mesh", "i8"), ("reach", "f8"), ("near", "f8")])


class Levels(NamedTuple):
    """Level i has choices[firsts[i]:firsts[i + 1]], from the widest margin to none."""

    pool: Meshes
    choices: np.ndarray
    firsts: np.ndarray


class PathFollowers(NamedTuple):
    """Agents and their routes. An agent whose `depth` exceeds a route's room has to be planned for again."""

    agents: np.ndarray
    routes: np.ndarray  # (agents, room)


@kernel
def plan_due(first: int, end: int, levels: Levels, followers: PathFollowers, positions: np.ndarray) -> None:
    """Search for the agents that are due or off their routes."""
    for row in range(first, end):
        agent, route = followers.agents[row], followers.routes[row]
        if agent.wait == DUE or (agent.wait == OFF_ROUTE and not _rejoin(levels.pool, agent, route)):
            position = positions[row] - agent.origin
            agent.goal = agent.wanted
            _plan(levels, agent, route, position)
            if agent.mesh == LOST and agent.wait != DUE and _settle_for_nearest(levels, agent, position):
                _plan(levels, agent, route, position)


@lean_kernel
def _settle_for_nearest(levels: Levels, agent: np.record, position: complex) -> bool:
    """Move the goal to the nearest place of the agent's own part of the tightest mesh. False if it is off that."""
    pool, choice = levels.pool, levels.choices[levels.firsts[agent.level + 1] - 1]
    mesh = pool.meshes[choice.mesh]
    own_cell = nearest(pool, mesh, position, choice.reach, as_flag(False))[0]
    if own_cell < 0:
        return False
    part, least = pool.cells[own_cell].part, np.inf
    last_bucket = pool.buckets[mesh.first_bucket + mesh.rows * mesh.columns - 1]
    for member in range(pool.buckets[mesh.first_bucket].first, last_bucket.end):
        cell = pool.cells[pool.members[member]]
        for side in range(cell.first, cell.end if cell.part == part else cell.first):
            place = nearest_on_side(pool.sides[side], agent.wanted)
            if pool.sides[side].twin < 0 and length(place - agent.wanted) < least:
                agent.goal = set_inside(cell, place)
                least = length(place - agent.wanted)
    return least < np.inf


@kernel
def _rejoin(pool: Meshes, agent: np.record, route: np.ndarray) -> bool:
    """Search only as far as a corner down the route. False if the whole way is worth planning."""
    kept, corner, beyond = _rejoining_point(pool.turns, agent, route)
    if kept == 0:
        return False
    cost, turns = shortest_route(pool, pool.meshes[agent.mesh], agent.anchor, corner)
    if cost + beyond > agent.least_left + MOST_SETBACK or kept + len(turns) > len(route):
        return False
    agent.wait = RETRY_AFTER
    _set_out(MeshGraph(pool.cells, pool.sides, pool.turns), agent, route, kept, turns)
    return True


@kernel
def _plan(levels: Levels, agent: np.record, route: np.ndarray, position: complex) -> None:
    """Plan on the widest mesh that has a path, unless that is a long detour or makes a trip under way longer."""
    tightest = levels.choices[levels.firsts[agent.level + 1] - 1].mesh
    pool, mesh_before, longest = levels.pool, agent.mesh, np.inf
    if mesh_before != LOST:
        longest = (length(agent.target - position) + agent.beyond) * (1 + ROOM_SHARE) + ROOM_METRES
    agent.mesh, agent.wider, agent.depth, agent.wait = LOST, LOST, 0, RETRY_AFTER
    for index in range(levels.firsts[agent.level], levels.firsts[agent.level + 1]):
        choice = levels.choices[index]
        mesh = pool.meshes[choice.mesh]
        if choice.mesh == mesh_before:
            longest = np.inf
        part = _anchor_goal(pool, mesh, agent, choice.reach)
        if part < 0:
            continue
        if _anchor_agent(pool, mesh, agent, position, choice.reach, part):
            cost, turns = shortest_route(pool, mesh, agent.anchor, agent.end)
            if cost < longest and (choice.mesh == tightest or not _is_detour(pool, pool.meshes[tightest], agent, cost)):
                agent.mesh, agent.near, agent.least_left = choice.mesh, choice.near, np.inf
                _set_out(MeshGraph(pool.cells, pool.sides, pool.turns), agent, route, as_index(0), turns)
                return
            if cost < np.inf:
                agent.wait = RETRY_DETOUR_AFTER
        agent.wider, agent.wider_part = choice.mesh, part


@kernel
def _is_detour(pool: Meshes, tightest: np.record, agent: np.record, cost: float) -> bool:
    fair = (cost - DETOUR_METRES) / (1 + DETOUR_SHARE)
    return length(agent.end - agent.anchor) < fair and shortest_route(pool, tightest, agent.anchor, agent.end)[0] < fair


@lean_kernel
def _anchor_goal(pool: Meshes, mesh: np.record, agent: np.record, reach: float) -> int:
    """Find the point of a mesh that stands for the goal. Returns its part, or -1."""
    cell, end = nearest(pool, mesh, agent.goal, reach, as_flag(True))
    if cell < 0:
        return -1
    agent.end = set_inside(pool.cells[cell], end)
    return pool.cells[cell].part


@lean_kernel
def _anchor_agent(pool: Meshes, mesh: np.record, agent: np.record, position: complex, reach: float, part: int) -> bool:
    """Find the point of a mesh that stands for the agent. False if no path can lead from there to `part`."""
    cell, anchor = nearest(pool, mesh, position, reach, as_flag(False))
    if cell < 0:
        return False
    agent.cell, agent.anchor = cell, set_inside(pool.cells[cell], anchor)
    agent.reach = min(reach, length(anchor - position) + MOST_DRIFT)
    return mesh.has_drops > 0 or pool.cells[cell].part == part


@lean_kernel
def _rejoining_point(turns: np.ndarray, agent: np.record, route: np.ndarray) -> tuple[int, complex, float]:
    """A corner some way down the route: its depth (0 if there is none), its place and the length beyond it."""
    depth, point, beyond = as_index(agent.depth), agent.target, agent.beyond
    while depth and (agent.beyond - beyond < REJOIN_AFTER or turns[route[depth - 1]].first_side < 0):
        depth -= 1
        following = point_at(turns, agent, route, depth)
        point, beyond = following, beyond - length(following - point)
    return depth, point, beyond


@lean_kernel
def _set_out(graph: MeshGraph, agent: np.record, route: np.ndarray, kept: int, turns: np.ndarray) -> None:
    """Put new turns on top of the `kept` lowest of the route, and aim at the first."""
    if len(turns) > len(route):
        agent.depth, agent.wait, agent.mesh = len(turns), DUE, LOST
        return
    agent.depth, agent.mends, agent.scanned_at = kept, 0, agent.anchor
    for turn in turns:
        if agent.depth == 0 or route[agent.depth - 1] != turn:
            route[agent.depth] = turn
            agent.depth += 1
    target, agent.beyond = agent.end, length(agent.goal - agent.end)
    for depth in range(1, agent.depth + 1):
        before = point_at(graph.turns, agent, route, depth)
        target, agent.beyond = before, agent.beyond + length(target - before)
    aim(graph.turns, agent, route, look_at(graph, agent, target)[1])


@lean_kernel
def _stays_anchored(pool: Meshes, agent: np.record, position: complex) -> bool:
    """Move the anchor. False if the agent is out of its reach, has dropped off a ledge, or left it in a notch."""
    is_free = move_anchor(pool.cells, pool.sides, agent, position)
    if agent.anchor == position:
        return True
    mesh = pool.meshes[agent.mesh]
    distance = length(position - agent.anchor)
    if distance > agent.reach or is_fenced_off(pool.fences, mesh, position, agent.anchor):
        return False
    clearly_nearer = distance - agent.near / 2
    return is_free or clearly_nearer <= 0 or nearest(pool, mesh, position, clearly_nearer, as_flag(False))[0] < 0


@lean_kernel
def _look_for_room(pool: Meshes, agent: np.record, position: complex) -> None:
    """Now and then, make an agent due if it has come out where a wider mesh leads to its goal."""
    agent.wait -= 1
    if agent.wait == DUE:
        cell = cell_at(pool, pool.meshes[agent.wider], position)
        if cell < 0 or pool.cells[cell].part != agent.wider_part:
            agent.wait = RETRY_AFTER


@lean_kernel
def follow_all(
    first: int,
    end: int,
    pool: Meshes,
    followers: PathFollowers,
    positions: np.ndarray,
    active: np.ndarray,
    found: np.ndarray,
) -> None:
    """Bring the active agents' routes up to date or mark them as due, and write what all are to head for."""
    graph = MeshGraph(pool.cells, pool.sides, pool.turns)
    for row in range(first, end):
        agent, route = followers.agents[row], followers.routes[row]
        position = positions[row] - agent.origin
        if active[row] and agent.level >= 0 and length(position) < np.inf:
            if agent.mesh == LOST:
                agent.wait -= 1
            elif is_dropping(pool.turns, agent, route, position):
                pass
            elif not _stays_anchored(pool, agent, position):
                agent.wait = DUE
            elif not keep_up(graph, agent, route):
                agent.wait = OFF_ROUTE
            elif length(agent.target - agent.anchor) + agent.beyond > agent.least_left + MOST_SETBACK:
                agent.wait = DUE
            elif agent.wider != LOST:
                _look_for_room(pool, agent, position)
        waypoint, found[row].remaining, _ = waypoint_of(pool.turns, agent, route, position)
        found[row].waypoint = waypoint + agent.origin
        agent.least_left = min(agent.least_left, found[row].remaining)
        found[row].remaining += length(agent.wanted - agent.goal)
