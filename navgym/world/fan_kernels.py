"""The walk fan of the batched world. Headings go through the level's tree together, a SIMD packet at a time."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from navgym.compiled import inline_kernel, vector_kernel
from navgym.level.barriers import Barriers
from navgym.world.bodies import Bodies
from navgym.world.rays import SEAM, ZERO, distance_to_box, distance_to_circle, in_wedge
from navgym.world.sweep import DROP, RISE

PACKET = 32
TREE_DEPTH = 64
f32 = np.float32


class Scan(NamedTuple):
    """A request to sweep the fans of bodies `first` to `first + n`."""

    first: int
    wanted: np.ndarray  # (W, n) bool: the others are skipped
    directions: np.ndarray  # (2, rays) float32, in the body's frame
    range: float
    girth: float  # 1 sweeps the body's disc, 0 a thin ray
    distances: np.ndarray  # (W, n, channels, rays) float32, to be filled


class Packet(NamedTuple):
    dx: np.ndarray
    dy: np.ndarray
    reach: np.ndarray  # how far each heading is free so far


@intrinsic
def _stack_memory(context: Any, dtype: Any) -> Any:
    """Scratch on the stack: the compiler can then prove that it overlaps nothing, and keeps packets in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(dtype.instance_type), size=TREE_DEPTH)

    return types.CPointer(dtype.instance_type)(dtype), generate


@vector_kernel
def sweep_fans(first_world: int, end_world: int, bodies: Bodies, pool: Barriers, scan: Scan) -> None:
    packet = Packet(_stack_memory(f32), _stack_memory(f32), _stack_memory(f32))
    of_level, pending = _stack_memory(f32), _stack_memory(np.int64)
    rays = scan.directions.shape[1]
    for world in range(first_world, end_world):
        for member in range(scan.distances.shape[1]):
            body = scan.first + member
            if not scan.wanted[world, member]:
                continue
            x, y = bodies.position[world, body, 0], bodies.position[world, body, 1]
            radius = bodies.radius[world, body] * scan.girth
            for offset in range(0, rays, PACKET):
                _aim(packet, scan, offset, bodies.heading[world, body])
                _meet_level(packet, pool, bodies.level[world], x, y, radius, scan.range, pending)
                for ray in range(PACKET):
                    of_level[ray] = packet.reach[ray]
                for channel in range(scan.distances.shape[2]):
                    for ray in range(PACKET):
                        packet.reach[ray] = of_level[ray]
                    _meet_bodies(packet, bodies, world, body, scan, channel == 1)
                    for ray in range(min(PACKET, rays - offset)):
                        scan.distances[world, member, channel, np.uint64(offset + ray)] = packet.reach[ray]


@inline_kernel
def _aim(packet: Packet, scan: Scan, offset: int, heading: float) -> None:
    cos, sin = f32(math.cos(heading)), f32(math.sin(heading))
    for ray in range(PACKET):
        packet.dx[ray], packet.dy[ray], packet.reach[ray] = 1.0, 0.0, 0.0
    for ray in range(min(PACKET, scan.directions.shape[1] - offset)):
        ahead, left = scan.directions[0, np.uint64(offset + ray)], scan.directions[1, np.uint64(offset + ray)]
        packet.dx[ray], packet.dy[ray] = ahead * cos - left * sin, ahead * sin + left * cos
        packet.reach[ray] = scan.range


@inline_kernel
def _meet_level(
    packet: Packet, pool: Barriers, level: int, x: float, y: float, radius: float, limit: float, pending: np.ndarray
) -> None:
    """Nearer nodes go first, so that what they hide is never opened."""
    pending[0], waiting = pool.roots[level], 1
    while waiting:
        waiting -= 1
        index = pending[waiting]
        node = pool.nodes[index]
        if not _any_meets(packet, f32(node.x - x), f32(node.y - y), f32(node.radius + radius + 1e-3)):
            continue
        if node.second:
            one, other = pool.nodes[index + 1], pool.nodes[node.second]
            in_order = (one.x - x) ** 2 + (one.y - y) ** 2 < (other.x - x) ** 2 + (other.y - y) ** 2
            pending[waiting] = node.second if in_order else index + 1
            pending[waiting + 1] = index + 1 if in_order else node.second
            waiting += 2
            continue
        for member in range(node.first, node.end):
            barrier = pool.barriers[np.uint64(member)]
            if barrier.length > 0:
                _meet_face(packet, barrier, x - barrier.x, y - barrier.y, radius, limit)
            else:
                _meet_corner(packet, barrier, f32(barrier.x - x), f32(barrier.y - y), f32(radius + barrier.thickness))


@inline_kernel
def _any_meets(packet: Packet, x: Any, y: Any, radius: Any) -> bool:
    meets = False
    for ray in range(PACKET):
        ahead = min(max(x * packet.dx[ray] + y * packet.dy[ray], ZERO), packet.reach[ray])
        off_x, off_y = x - ahead * packet.dx[ray], y - ahead * packet.dy[ray]
        meets |= off_x * off_x + off_y * off_y < radius * radius
    return meets


@inline_kernel
def _meet_face(packet: Packet, face: np.record, x: float, y: float, radius: float, limit: float) -> None:
    off = x * face.along_y - y * face.along_x
    if off < -SEAM or off > limit + radius:
        return
    along = x * face.along_x + y * face.along_y
    # Only the part of a long face that is in range, so that float32 keeps its precision.
    start, end = max(along - limit - 1, 0.0), min(along + limit + 1, face.length)
    if start >= end:
        return
    ux, uy, depth = f32(face.along_x), f32(face.along_y), f32(0.0 if face.kind == DROP else radius)
    for ray in range(PACKET):
        forward, inward = packet.dx[ray] * ux + packet.dy[ray] * uy, packet.dy[ray] * ux - packet.dx[ray] * uy
        distance = distance_to_box(f32(along - start), f32(off), forward, inward, f32(end - start), depth)
        packet.reach[ray] = min(packet.reach[ray], distance)


@inline_kernel
def _meet_corner(packet: Packet, corner: np.record, x: Any, y: Any, radius: Any) -> None:
    if corner.kind != RISE:
        _meet_circle(packet, x, y, radius)
        return
    before_x, before_y = f32(corner.before_x), f32(corner.before_y)
    after_x, after_y = f32(corner.after_x), f32(corner.after_y)
    for ray in range(PACKET):
        dx, dy = packet.dx[ray], packet.dy[ray]
        distance = min(packet.reach[ray], distance_to_circle(x, y, radius, dx, dy))
        from_below = in_wedge(distance * dx - x, distance * dy - y, before_x, before_y, after_x, after_y)
        packet.reach[ray] = distance if from_below else packet.reach[ray]


@inline_kernel
def _meet_circle(packet: Packet, x: Any, y: Any, radius: Any) -> None:
    for ray in range(PACKET):
        packet.reach[ray] = min(packet.reach[ray], distance_to_circle(x, y, radius, packet.dx[ray], packet.dy[ray]))


@inline_kernel
def _meet_bodies(packet: Packet, bodies: Bodies, world: int, body: int, scan: Scan, moving: bool) -> None:
    """With `moving`, the bot walks at top speed while the others keep their velocities."""
    speed = bodies.max_speed[world, body] * bodies.pace[world, body]
    for other in range(bodies.position.shape[1]):
        if other == body or not bodies.present[world, other]:
            continue
        x = f32(bodies.position[world, other, 0] - bodies.position[world, body, 0])
        y = f32(bodies.position[world, other, 1] - bodies.position[world, body, 1])
        radius = f32(bodies.radius[world, body] * scan.girth + bodies.radius[world, other])
        if not moving:
            if x * x + y * y < (scan.range + radius) ** 2:
                _meet_circle(packet, x, y, radius)
            continue
        vx, vy = f32(bodies.velocity[world, other, 0] / speed), f32(bodies.velocity[world, other, 1] / speed)
        for ray in range(PACKET):
            dx, dy = packet.dx[ray] - vx, packet.dy[ray] - vy
            per_closing = f32(1) / math.sqrt(dx * dx + dy * dy + f32(1e-12))
            distance = distance_to_circle(x, y, radius, dx * per_closing, dy * per_closing) * per_closing
            packet.reach[ray] = min(packet.reach[ray], distance)
