"""Single queries on a compiled level: one swept disc, and the room around a body."""

import math

import numpy as np

from navgym.compiled import inline_kernel, lean_kernel
from navgym.level.barriers import Barriers, offset_from
from navgym.level.edges import Stop
from navgym.world.raycast.rays import MISS, distance_to_box, distance_to_circle, in_wedge
from navgym.world.raycast.simd import prefetch

WALL, RISE, DROP = int(Stop.WALL), int(Stop.RISE), int(Stop.DROP)
BRINK = 1e-4  # metres by which a drop wins a tie, as with the side wall of the pit that it leads into
PREFETCHED_NODES = 36  # the whole tree of a small level


@inline_kernel
def prefetch_next_level(pool: Barriers, levels: np.ndarray, world: int) -> None:
    """A pool of levels outgrows the cache, so a loop over worlds asks for each tree one turn ahead."""
    root = pool.roots[levels[min(world + 1, len(levels) - 1)]]
    for node in range(root, root + PREFETCHED_NODES):
        prefetch(pool.nodes, node)


@lean_kernel
def sweep_level(
    pool: Barriers, level: int, x: float, y: float, dx: float, dy: float, length: float, radius: float
) -> tuple[float, int, float, float]:
    """How far a disc gets along the unit heading (dx, dy), the kind of what stops it, and the normal there."""
    root = pool.roots[level]
    index, first_hit, soonest = root, -1, length
    while index < pool.nodes[root].skip:
        node = pool.nodes[index]
        ahead = min(max((node.x - x) * dx + (node.y - y) * dy, 0.0), length)
        if (node.x - x - ahead * dx) ** 2 + (node.y - y - ahead * dy) ** 2 > (node.radius + radius + 2 * BRINK) ** 2:
            index = node.skip
            continue
        index += 1
        for member in range(node.first, node.first if node.second else node.end):
            distance = _distance_to(pool.barriers[member], x, y, dx, dy, radius)
            rank = distance - BRINK if pool.barriers[member].kind == DROP else distance
            if rank < soonest:
                soonest, length, first_hit = rank, min(length, distance), member
    if first_hit < 0:
        return length, 0, 0.0, 0.0
    hit = pool.barriers[first_hit]
    if hit.length > 0:
        return length, hit.kind, hit.along_y, -hit.along_x
    away_x, away_y = x + length * dx - hit.x, y + length * dy - hit.y
    away = max(math.hypot(away_x, away_y), 1e-12)
    return length, hit.kind, away_x / away, away_y / away


@lean_kernel
def _distance_to(barrier: np.record, x: float, y: float, dx: float, dy: float, radius: float) -> float:
    x, y = x - barrier.x, y - barrier.y
    if barrier.length > 0:
        ux, uy = barrier.along_x, barrier.along_y
        depth = 0.0 if barrier.kind == DROP else radius
        return distance_to_box(
            x * ux + y * uy, x * uy - y * ux, dx * ux + dy * uy, dy * ux - dx * uy, barrier.length, depth
        )
    distance = distance_to_circle(-x, -y, radius + barrier.thickness, dx, dy)
    x, y = x + distance * dx, y + distance * dy
    if barrier.kind == RISE and not in_wedge(
        x, y, barrier.before_x, barrier.before_y, barrier.after_x, barrier.after_y
    ):
        return float(MISS)
    return distance


@lean_kernel
def room_in_level(pool: Barriers, level: int, x: float, y: float, radius: float, at_most: float) -> float:
    """The gap between a disc and the nearest barrier that faces it."""
    root = pool.roots[level]
    index, room = root, at_most
    while index < pool.nodes[root].skip:
        node = pool.nodes[index]
        if (node.x - x) ** 2 + (node.y - y) ** 2 > (node.radius + radius + room) ** 2:
            index = node.skip
            continue
        index += 1
        for member in range(node.first, node.first if node.second else node.end):
            room = room_beside(pool.barriers[member], x, y, radius, room)
    return room


@lean_kernel
def room_beside(barrier: np.record, x: float, y: float, radius: float, at_most: float) -> float:
    dx, dy = offset_from(barrier, x, y)
    reach = barrier.thickness + (0.0 if barrier.kind == DROP else radius)
    if dx * dx + dy * dy < (at_most + reach) ** 2 and faces(barrier, dx, dy):
        return max(math.sqrt(dx * dx + dy * dy) - reach, 0.0)
    return at_most


@lean_kernel
def faces(barrier: np.record, dx: float, dy: float) -> bool:
    """Whether a point at this offset is on the side that the barrier stops."""
    if barrier.length > 0:
        return dx * barrier.along_y - dy * barrier.along_x > 0
    return in_wedge(dx, dy, barrier.before_x, barrier.before_y, barrier.after_x, barrier.after_y)
