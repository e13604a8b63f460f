"""The walk fan of the batched world. Headings go through the level's tree together, a SIMD packet at a time."""

import math
from typing import NamedTuple

import numpy as np

from navgym.body.state import Bodies
from navgym.compiled import inline_kernel, vector_kernel
from navgym.level.barriers import TREE_DEPTH, Barriers
from navgym.world.raycast.rays import GRAZE, SEAM, ZERO, distance_to_box, distance_to_circle, in_wedge
from navgym.world.raycast.simd import Lanes, bits_of, choose, least, load_lanes, most, stack_memory, store_lanes
from navgym.world.raycast.sweep import DROP, RISE, WALL, prefetch_next_level

PACKET = 32
NODE_SKIN = 1e-3  # metres, for rounding
f32 = np.float32


class Scan(NamedTuple):
    """A request to sweep the fans of bodies `first` to `first + n`."""

    first: int
    wanted: np.ndarray  # (W, n) bool: the others are skipped
    directions: np.ndarray  # (2, rays) float32, in the body's frame
    range: float
    sweeps_body: bool  # else the rays are thin
    distances: np.ndarray  # (W, n, channels, rays) float32, to be filled


class Packet(NamedTuple):
    """Unit headings from one point, for a disc of one radius."""

    x: float
    y: float
    dx: Lanes
    dy: Lanes
    radius: float
    range: float


@vector_kernel
def sweep_fans(first_world: int, end_world: int, bodies: Bodies, pool: Barriers, scan: Scan) -> None:
    pending = stack_memory(np.uint32, TREE_DEPTH)
    for world in range(first_world, end_world):
        prefetch_next_level(pool, bodies.level, world)
        for member in range(scan.distances.shape[1]):
            body = scan.first + member
            if not scan.wanted[world, member]:
                continue
            for offset in range(0, scan.directions.shape[1], PACKET):
                packet, reach = aimed_packet(bodies, world, body, scan, offset)
                reach = _meet_level(packet, reach, pool, bodies.level[world], pending)
                store_channels(packet, reach, bodies, world, member, scan, offset)


@inline_kernel
def store_channels(
    packet: Packet, reach: Lanes, bodies: Bodies, world: int, member: int, scan: Scan, offset: int
) -> None:
    """Cut the level's distances at the other bodies, and put them in the scan."""
    for channel in range(scan.distances.shape[2]):
        distances = _meet_bodies(packet, reach, bodies, world, scan.first + member, channel == 1)
        store_lanes(scan.distances[world, member, channel], offset, distances)


@inline_kernel
def aimed_packet(bodies: Bodies, world: int, body: int, scan: Scan, offset: int) -> tuple[Packet, Lanes]:
    """The headings from number `offset` on, and the reach of each: the range, or 0 in a spare lane."""
    x, y, heading = bodies.position[world, body, 0], bodies.position[world, body, 1], bodies.heading[world, body]
    cos, sin, radius = math.cos(heading), math.sin(heading), bodies.radius[world, body] if scan.sweeps_body else 0.0
    ahead, left = load_lanes(scan.directions[0], offset, PACKET), load_lanes(scan.directions[1], offset, PACKET)
    packet = Packet(x, y, ahead * cos - left * sin, ahead * sin + left * cos, radius, scan.range)
    return packet, choose(abs(ahead) + abs(left) > ZERO, scan.range, ZERO)


@inline_kernel
def open_next_leaf(
    packet: Packet, reach: Lanes, nodes: np.ndarray, pending: np.ndarray, waiting: int
) -> tuple[int, int, int]:
    """The next leaf that a heading meets, those headings as bits (0 if there is none), and the nodes still waiting.

    Nearer nodes go first, so that what they hide is never opened.
    """
    x, y = packet.x, packet.y
    while waiting:
        waiting -= 1
        index = pending[waiting]
        node = nodes[index]
        apart_squared, bound = (node.x - x) ** 2 + (node.y - y) ** 2, node.radius + packet.radius + NODE_SKIN
        if apart_squared > (bound + packet.range) ** 2:
            continue
        first, second = np.uint32(index + 1), np.uint32(node.second)
        if not second or apart_squared > bound * bound:  # every heading meets a branch that it starts in
            headings = _headings_that_meet(packet, reach, node)
            if not headings:
                continue
            if not second:
                return index, headings, waiting
        one, other = nodes[first], nodes[second]
        in_order = (one.x - x) ** 2 + (one.y - y) ** 2 < (other.x - x) ** 2 + (other.y - y) ** 2
        pending[waiting] = second if in_order else first
        pending[waiting + 1] = first if in_order else second
        waiting += 2
    return np.uint32(0), 0, 0  # type: ignore[return-value]


@inline_kernel
def _meet_level(packet: Packet, reach: Lanes, pool: Barriers, level: int, pending: np.ndarray) -> Lanes:
    pending[0], waiting = pool.roots[level], 1
    while True:
        leaf, headings, waiting = open_next_leaf(packet, reach, pool.nodes, pending, waiting)
        if not headings:
            return reach
        for member in range(pool.nodes[leaf].first, pool.nodes[leaf].end):
            barrier = pool.barriers[np.uint32(member)]
            reach = meet_face(packet, reach, barrier) if barrier.length > 0 else meet_corner(packet, reach, barrier)


@inline_kernel
def _headings_that_meet(packet: Packet, reach: Lanes, node: np.record) -> int:
    x, y, radius = f32(node.x - packet.x), f32(node.y - packet.y), f32(node.radius + packet.radius + NODE_SKIN)
    ahead = least(most(x * packet.dx + y * packet.dy, ZERO), reach)
    off_x, off_y = x - ahead * packet.dx, y - ahead * packet.dy
    return bits_of(off_x * off_x + off_y * off_y < radius * radius)


@inline_kernel
def meet_face(packet: Packet, reach: Lanes, face: np.record) -> Lanes:
    x, y = packet.x - face.x, packet.y - face.y
    off = x * face.along_y - y * face.along_x
    if off < -SEAM or off > packet.range + packet.radius:
        return reach
    along = x * face.along_x + y * face.along_y
    # Only the part of a long face that is in range, so that float32 keeps its precision.
    start, end = max(along - packet.range - 1, 0.0), min(along + packet.range + 1, face.length)
    if start >= end:
        return reach
    ux, uy, depth = f32(face.along_x), f32(face.along_y), f32(0.0 if face.kind == DROP else packet.radius)
    forward, inward = packet.dx * ux + packet.dy * uy, packet.dy * ux - packet.dx * uy
    if off > depth and face.kind != RISE:  # from clear of the face, its ends are left to its corners
        to_line = f32(off - depth) / most(inward, GRAZE)
        on_face = abs(to_line * forward + f32(along - (start + end) / 2)) <= f32((end - start) / 2 + SEAM)
        return choose((inward > GRAZE) & on_face & (to_line < reach), to_line, reach)
    return least(reach, distance_to_box(f32(along - start), f32(off), forward, inward, f32(end - start), depth))


@inline_kernel
def meet_corner(packet: Packet, reach: Lanes, corner: np.record) -> Lanes:
    x, y, radius = f32(corner.x - packet.x), f32(corner.y - packet.y), f32(packet.radius + corner.thickness)
    off_faces = max(y * corner.before_x - x * corner.before_y, y * corner.after_x - x * corner.after_y)
    if (corner.kind == WALL and off_faces < -SEAM) or x * x + y * y > (packet.range + radius) ** 2:
        return reach
    distance = least(reach, distance_to_circle(x, y, radius, packet.dx, packet.dy))
    if corner.kind != RISE:
        return distance
    away_x, away_y = distance * packet.dx - x, distance * packet.dy - y
    from_below = in_wedge(away_x, away_y, corner.before_x, corner.before_y, corner.after_x, corner.after_y)
    return choose(from_below, distance, reach)


@inline_kernel
def _meet_bodies(packet: Packet, reach: Lanes, bodies: Bodies, world: int, body: int, moving: bool) -> Lanes:
    """With `moving`, the bot walks at top speed while the others keep their velocities."""
    speed = bodies.max_speed[world, body] * bodies.pace[world, body]
    for other in range(bodies.position.shape[1]):
        if other == body or not bodies.present[world, other]:
            continue
        x, y = f32(bodies.position[world, other, 0] - packet.x), f32(bodies.position[world, other, 1] - packet.y)
        radius = f32(packet.radius + bodies.radius[world, other])
        if moving:
            dx = packet.dx - bodies.velocity[world, other, 0] / speed
            dy = packet.dy - bodies.velocity[world, other, 1] / speed
            per_closing = 1 / math.sqrt(dx * dx + dy * dy + 1e-12)
            reach = least(reach, distance_to_circle(x, y, radius, dx * per_closing, dy * per_closing) * per_closing)
        elif x * x + y * y < (packet.range + radius) ** 2:
            reach = least(reach, distance_to_circle(x, y, radius, packet.dx, packet.dy))
    return reach
