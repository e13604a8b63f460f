"""Putting agents on routes, and the loop that steps them all."""

from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.navmesh.follow import LOST, Ground, aim, keep_up, look_at, move_anchor, point_at, waypoint_of
from navgym.navmesh.locate import cell_at, is_fenced_off, nearest, set_inside
from navgym.navmesh.mesh import Meshes, length
from navgym.navmesh.search import shortest_route

RETRY_AFTER = 8  # updates before an agent without a path searches again
RETRY_DETOUR_AFTER = 128  # and before one that turned down a roomier path considers it again
ROOM_SHARE, ROOM_METRES = 0.05, 0.5  # how much longer a trip under way may get by changing to a roomier mesh
MOST_DRIFT = 0.25  # metres that an agent may draw away from its anchor before a nearer one is looked for
DUE = -1  # in place of a wait: the agent is to be planned for now

# One of a level's meshes, with the `reach` and `near` of the agents on it.
CHOICE = np.dtype([("mesh", "i8"), ("reach", "f8"), ("near", "f8")])


class Levels(NamedTuple):
    """Level i has choices[firsts[i]:firsts[i + 1]], from the roomiest mesh to the barest."""

    pool: Meshes
    choices: np.ndarray
    firsts: np.ndarray


class Party(NamedTuple):
    """Agents and their routes. An agent whose `depth` exceeds a route's room has to be planned for again."""

    agents: np.ndarray
    routes: np.ndarray  # (agents, room)


@kernel
def plan_due(first: int, end: int, levels: Levels, party: Party, positions: np.ndarray) -> None:
    """Plan for the agents that are due, each on the roomiest mesh that has a path."""
    pool = levels.pool
    for row in range(first, end):
        agent = party.agents[row]
        if agent.wait != DUE:
            continue
        position = positions[row] - agent.origin
        mesh_before, longest = agent.mesh, np.inf
        if mesh_before != LOST:
            longest = (length(agent.target - position) + agent.beyond) * (1 + ROOM_SHARE) + ROOM_METRES
        agent.mesh, agent.roomier, agent.depth, agent.wait = LOST, LOST, 0, RETRY_AFTER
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
                if cost < longest:
                    _set_out(Ground(pool.cells, pool.sides, pool.turns), agent, party.routes[row], turns, choice)
                    break
                if cost < np.inf:
                    agent.wait = RETRY_DETOUR_AFTER
            agent.roomier, agent.roomier_part = choice.mesh, part


@lean_kernel
def _anchor_goal(pool: Meshes, mesh: np.record, agent: np.record, reach: float) -> int:
    """Find the point of a mesh that stands for the goal. Returns its part, or -1."""
    cell, end = nearest(pool, mesh, agent.goal, reach, np.bool_(True))
    if cell < 0:
        return -1
    agent.end = set_inside(pool.cells[cell], end)
    return pool.cells[cell].part


@lean_kernel
def _anchor_agent(pool: Meshes, mesh: np.record, agent: np.record, position: complex, reach: float, part: int) -> bool:
    """Find the point of a mesh that stands for the agent. False if no path can lead from there to `part`."""
    cell, anchor = nearest(pool, mesh, position, reach, np.bool_(False))
    if cell < 0:
        return False
    agent.cell, agent.anchor = cell, set_inside(pool.cells[cell], anchor)
    agent.reach = min(reach, length(anchor - position) + MOST_DRIFT)
    return mesh.has_drops > 0 or pool.cells[cell].part == part


@lean_kernel
def _set_out(ground: Ground, agent: np.record, route: np.ndarray, turns: np.ndarray, choice: np.record) -> None:
    agent.depth = len(turns)
    if len(turns) > len(route):
        agent.wait = DUE
        return
    agent.mesh, agent.near, agent.mends, agent.scanned_at = choice.mesh, choice.near, 0, agent.anchor
    target, agent.beyond = agent.end, length(agent.goal - agent.end)
    for index in range(len(turns)):
        route[index] = turns[index]
        before = point_at(ground.turns, agent, route, index + 1)
        target, agent.beyond = before, agent.beyond + length(target - before)
    aim(ground.turns, agent, route, look_at(ground, agent, target)[1])


@lean_kernel
def _stays_anchored(pool: Meshes, agent: np.record, position: complex) -> bool:
    """Move the anchor. False if the agent has dropped off a ledge, or left its anchor behind in a notch."""
    is_free = move_anchor(pool.cells, pool.sides, agent, position)
    if agent.anchor == position:
        return True
    mesh = pool.meshes[agent.mesh]
    if is_fenced_off(pool.fences, mesh, position, agent.anchor):
        return False
    clearly_nearer = min(length(position - agent.anchor), agent.reach) - agent.near / 2
    return is_free or clearly_nearer <= 0 or nearest(pool, mesh, position, clearly_nearer, np.bool_(False))[0] < 0


@lean_kernel
def _look_for_room(pool: Meshes, agent: np.record, position: complex) -> None:
    """Now and then, make an agent due if it has come out where a roomier mesh leads to its goal."""
    agent.wait -= 1
    if agent.wait == DUE:
        cell = cell_at(pool, pool.meshes[agent.roomier], position)
        if cell < 0 or pool.cells[cell].part != agent.roomier_part:
            agent.wait = RETRY_AFTER


@lean_kernel
def follow_all(
    first: int, end: int, pool: Meshes, party: Party, positions: np.ndarray, active: np.ndarray, found: np.ndarray
) -> None:
    """Bring the active agents' routes up to date or mark them as due, and write what all are to head for."""
    ground = Ground(pool.cells, pool.sides, pool.turns)
    for row in range(first, end):
        agent, route = party.agents[row], party.routes[row]
        position = positions[row] - agent.origin
        if active[row] and agent.level >= 0 and length(position) < np.inf:
            if agent.mesh == LOST:
                agent.wait -= 1
            elif not (_stays_anchored(pool, agent, position) and keep_up(ground, agent, route, position)):
                agent.wait = DUE
            elif agent.roomier != LOST:
                _look_for_room(pool, agent, position)
        waypoint, found[row].remaining, _ = waypoint_of(pool.turns, agent, route, position)
        found[row].waypoint = waypoint + agent.origin
