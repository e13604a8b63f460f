"""One agent following its route. Most steps cost one test against a wedge that is known to see the waypoint.

The route is a stack of turns with the next on top, and the goal beneath them all. It is read from the agent's
anchor: the agent's own place or, while that is off the mesh, the nearest point of the mesh's edge.
"""

from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel
from navgym.geometry import cross, dot, length, scaled
from navgym.navmesh.locate import set_inside
from navgym.navmesh.mesh import as_index
from navgym.navmesh.sight import CLEAR, NO_LIMIT, Wedge, hiding_side, inset_end, walk, whole_view

LOST = -1  # in place of a mesh
MOST_SLIDES = 32  # corners that an anchor may slide past in one step
MOST_DETOUR = 0.1  # metres that mending may add before a search is called for
STRAY = 0.5  # metres off its line after which an agent looks for waypoints far ahead
LONGEST_STRIDE = 0.8  # metres by which an agent may overshoot a take-off and still go on over the ledge
DROP_HALF_WIDTH = 0.15  # metres to either side of a drop within which an agent is still on it
LOOK_AHEAD = 12  # waypoints that an agent tries when it has strayed, besides the goal

AGENT = np.dtype(
    [
        ("anchor", "c16"),
        ("target", "c16"),  # the top of the route
        ("onward", "c16"),  # from the target to the next point of the route
        ("into_corner", "c16"),  # from the target into the obstacle that it is a corner of
        ("scanned_at", "c16"),  # where it took this target, or last looked far ahead
        ("mended_before", "c16"),  # the last planned point, above which `mends` corners were put back
        ("end", "c16"),  # the point of the mesh that stands for the goal
        ("goal", "c16"),  # or, if it is cut off from that, the nearest place that it can reach
        ("wanted", "c16"),  # the goal that it was given
        ("origin", "c16"),  # of the level's meshes; the other points are measured from it
        ("beyond", "f8"),  # the route's length from the target on
        ("beyond_mends", "f8"),  # and from `mended_before` on
        ("least_left", "f8"),  # the least length that was left at any time since the last whole plan
        ("hand", "f8"),  # 1 if the route bends left round the target, -1 if right, else 0
        ("reach", "f8"),  # how far the agent may be from its anchor
        ("near", "f8"),  # a waypoint nearer than this gives way to the next
        *[(name, "i4") for name in ("level", "mesh", "cell", "depth", "right", "left", "mends", "wait")],
        ("wider", "i4"),  # a wider mesh that has the goal but had no path to it, or LOST
        ("wider_part", "i4"),  # the part of that mesh that has the goal
    ]
)


class MeshGraph(NamedTuple):
    """The part of a pool of meshes that following reads."""

    cells: np.ndarray
    sides: np.ndarray
    turns: np.ndarray


@lean_kernel
def point_at(turns: np.ndarray, agent: np.record, route: np.ndarray, depth: int) -> complex:
    """The top of the route when `depth` turns are left."""
    if depth > 0:
        return turns[route[depth - 1]].inset
    return agent.end if depth == 0 else agent.goal


@lean_kernel
def aim(turns: np.ndarray, agent: np.record, route: np.ndarray, wedge: Wedge) -> None:
    """Take the top of the route as the target, seen from within `wedge`."""
    agent.target, agent.right, agent.left = wedge.eye, wedge.right, wedge.left
    agent.onward = point_at(turns, agent, route, agent.depth - 1) - agent.target
    agent.hand = 0.0
    if agent.depth and turns[route[agent.depth - 1]].first_side >= 0:
        turn = turns[route[agent.depth - 1]]
        agent.into_corner = turn.point - turn.inset
        agent.hand = 1.0 if cross(agent.onward, agent.into_corner) > 0 else -1.0


@lean_kernel
def look_at(graph: MeshGraph, agent: np.record, point: complex) -> tuple[bool, Wedge]:
    _, wall, wedge = walk(graph.cells, graph.sides, as_index(agent.cell), agent.anchor, point, whole_view(point))
    return wall == CLEAR, wedge


@lean_kernel
def move_anchor(cells: np.ndarray, sides: np.ndarray, agent: np.record, position: complex) -> bool:
    """Bring the anchor as near the agent as it gets by sliding along walls. False if it is caught in a corner."""
    is_free = False
    cell, anchor = as_index(agent.cell), agent.anchor
    wedge = Wedge(agent.target, as_index(agent.right), as_index(agent.left))
    for slide in range(MOST_SLIDES):
        cell, wall, wedge = walk(cells, sides, cell, anchor, position, wedge)
        if wall == CLEAR:
            anchor, is_free = position, True
            break
        along = sides[wall].end - sides[wall].start
        share = dot(position - sides[wall].start, along) / dot(along, along)
        before = anchor
        anchor = set_inside(cells[cell], sides[wall].start + scaled(along, min(max(share, 0.0), 1.0)))
        # Deep behind a wall and near its end, the next wall may be nearer: look from the corner, once.
        is_deep = slide == 0 and min(share, 1 - share) * length(along) < length(position - anchor)
        if 0 < share < 1 and not is_deep:
            is_free = True
            break
        corner = sides[wall].inset if share < 0.5 else inset_end(cells, sides, wall)
        cell, wall, wedge = walk(cells, sides, cell, anchor, corner, wedge)
        anchor = corner if wall == CLEAR else cells[cell].centre
        if anchor == before and slide:
            break
    agent.cell, agent.anchor, agent.right, agent.left = cell, anchor, wedge.right, wedge.left
    return is_free


@lean_kernel
def _skip_to(graph: MeshGraph, agent: np.record, route: np.ndarray, depth: int) -> bool:
    """Make a later point of the route the target, if it is in sight."""
    in_sight, wedge = look_at(graph, agent, point_at(graph.turns, agent, route, depth))
    if in_sight:
        while agent.depth > depth:
            agent.depth -= 1
            agent.mends = max(agent.mends - 1, 0)
            following = point_at(graph.turns, agent, route, as_index(agent.depth))
            agent.beyond, agent.target = agent.beyond - length(following - agent.target), following
        aim(graph.turns, agent, route, wedge)
    return in_sight


@lean_kernel
def _regain_sight(graph: MeshGraph, agent: np.record, route: np.ndarray) -> bool:
    """If the anchor has left the wedge, look again, and put a corner that now hides the target on the route."""
    hiding = hiding_side(graph.sides, Wedge(agent.target, as_index(agent.right), as_index(agent.left)), agent.anchor)
    if hiding == NO_LIMIT or _skip_to(graph, agent, route, as_index(agent.depth)):
        return True
    if agent.depth and _skip_to(graph, agent, route, as_index(agent.depth - 1)):
        return True
    turn = graph.sides[hiding].turn
    if turn < 0 or agent.depth == len(route):
        return False
    corner = graph.turns[turn].inset
    if agent.hand and not _bends_round_target(agent, corner):
        return False
    in_sight, wedge = look_at(graph, agent, corner)
    if in_sight:
        if agent.mends == 0:
            agent.mended_before, agent.beyond_mends = agent.target, agent.beyond
        route[agent.depth] = turn
        agent.depth, agent.mends = agent.depth + 1, agent.mends + 1
        agent.beyond += length(corner - agent.target)
        aim(graph.turns, agent, route, wedge)
    return in_sight


@lean_kernel
def _bends_round_target(agent: np.record, point: complex) -> bool:
    """Whether the target's own corner lies between a point and the next point of the route."""
    back = point - agent.target
    return agent.hand * cross(agent.onward, back) > 0 and agent.hand * cross(agent.into_corner, back) > 0


@lean_kernel
def _skip_ahead(graph: MeshGraph, agent: np.record, route: np.ndarray) -> bool:
    """Go on to the furthest point in sight. False if the target is a needless detour, yet the next point is hidden."""
    line = agent.target - agent.scanned_at
    if cross(line, agent.anchor - agent.scanned_at) ** 2 > STRAY**2 * dot(line, line):
        agent.scanned_at = agent.anchor
        if agent.depth and not _skip_to(graph, agent, route, as_index(0)):
            for depth in range(max(agent.depth - LOOK_AHEAD, 1), agent.depth):
                if _skip_to(graph, agent, route, depth):
                    break
    while agent.depth and not _bends_round_target(agent, agent.anchor):
        if not _skip_to(graph, agent, route, as_index(agent.depth - 1)):
            return agent.hand == 0
        agent.scanned_at = agent.anchor
    return True


@lean_kernel
def keep_up(graph: MeshGraph, agent: np.record, route: np.ndarray) -> bool:
    """Bring the route up to date with the agent's anchor. False if that takes a search."""
    if not (_regain_sight(graph, agent, route) and _skip_ahead(graph, agent, route)):
        return False
    if agent.mends == 0:
        return True
    mended = length(agent.target - agent.anchor) + agent.beyond - agent.beyond_mends
    return mended - length(agent.mended_before - agent.anchor) <= MOST_DETOUR


@lean_kernel
def waypoint_of(
    turns: np.ndarray, agent: np.record, route: np.ndarray, position: complex
) -> tuple[complex, float, int]:
    """The point to head for, the length left by way of it, and the depth of the route there."""
    if agent.mesh == LOST:
        return position, length(agent.goal - position), -1
    if agent.depth == 0 and length(agent.end - position) <= agent.near + length(agent.end - agent.goal):
        return agent.goal, length(agent.goal - position), -1
    waypoint, beyond, depth = agent.target, agent.beyond, as_index(agent.depth)
    distance = length(waypoint - position)
    while depth >= 0 and (distance < agent.near or _is_taking_off(turns, agent, route, depth, position)):
        depth -= 1
        following = point_at(turns, agent, route, depth)
        waypoint, beyond, distance = following, beyond - length(following - waypoint), length(following - position)
    return waypoint, distance + max(beyond, 0.0), depth


@lean_kernel
def _is_taking_off(turns: np.ndarray, agent: np.record, route: np.ndarray, depth: int, position: complex) -> bool:
    """Whether the agent has passed a take-off and is on its way to the ledge."""
    if agent.hand or depth == 0 or turns[route[depth - 1]].landing < 0:
        return False
    if depth == agent.depth and is_dropping(turns, agent, route, position):
        return True
    takeoff = turns[route[depth - 1]]
    past = position - takeoff.point
    has_overshot = dot(past, takeoff.point - agent.scanned_at) > 0
    return dot(past, takeoff.ahead) > 0 and length(past) < (LONGEST_STRIDE if has_overshot else 3 * agent.near)


@lean_kernel
def is_dropping(turns: np.ndarray, agent: np.record, route: np.ndarray, position: complex) -> bool:
    """Whether the agent is on the line from its target, a take-off, to the landing. No mesh lies there."""
    if agent.hand or agent.depth == 0 or turns[route[agent.depth - 1]].landing < 0:
        return False
    ahead, past = turns[route[agent.depth - 1]].ahead, position - agent.target
    return 0 < dot(past, ahead) < length(agent.onward) - agent.near and abs(cross(ahead, past)) < DROP_HALF_WIDTH
