"""The fan and the room in levels of few barriers.

There a tree's branches cost more than they save, as the CPU cannot predict them. So all barriers are tested for being
near, a block at a time, and only the near ones are read in full.
"""

import numpy as np

from navgym.body.state import Bodies
from navgym.compiled import inline_kernel, lean_kernel, vector_kernel
from navgym.level.barriers import Barriers
from navgym.numba_internals import trailing_zeros
from navgym.world.raycast.fan_kernels import PACKET, Scan, aimed_packet, meet_corner, meet_face, store_channels
from navgym.world.raycast.rays import ZERO
from navgym.world.raycast.simd import bits_of, field_lanes, least, most, prefetch, stack_memory
from navgym.world.raycast.sweep import WALL, room_beside

MOST_BARRIERS = 512
WIDEST = 1000.0  # metres from a level's centre, within which float32 errs by far less than SKIN
SKIN = 0.01  # metres
SLOTS = 32
f32 = np.float32

# Places are taken from the level's centre. A barrier is met only from the right of `along` or of `after`.
BLOCK = np.dtype(
    [(name, "f4", SLOTS) for name in ("x", "y", "along_x", "along_y", "after_x", "after_y", "length", "thickness")]
)
NO_BLOCKS = np.zeros(0, BLOCK)


def blocks_of(pool: Barriers) -> np.ndarray:
    """The pool's barriers in blocks, or none unless all its levels are small."""
    roots, barriers = pool.nodes[pool.roots], pool.barriers
    counts = roots["end"] - roots["first"]
    if counts.max() > MOST_BARRIERS or roots["radius"].max() > WIDEST:
        return NO_BLOCKS
    level = np.repeat(np.arange(len(roots)), counts)
    block, slot = np.divmod(np.arange(len(barriers)) - roots["first"][level], SLOTS)
    places = block + roots["first"][level] // SLOTS + level, slot
    blocks = np.zeros(len(barriers) // SLOTS + len(roots), BLOCK)
    is_face, is_wall = barriers["length"] > 0, barriers["kind"] == WALL
    for axis in "xy":
        blocks[axis][places] = barriers[axis] - roots[axis][level]
        for name, at_corner in (("along", "before"), ("after", "after")):
            corners = barriers[f"{at_corner}_{axis}"] * is_wall
            blocks[f"{name}_{axis}"][places] = np.where(is_face, barriers[f"along_{axis}"], corners)
    blocks["length"][places], blocks["thickness"][places] = barriers["length"], barriers["thickness"]
    return blocks


@vector_kernel
def sweep_small_fans(
    first_world: int, end_world: int, bodies: Bodies, pool: Barriers, blocks: np.ndarray, scan: Scan
) -> None:
    """Gives what `sweep_fans` gives."""
    faces, corners = stack_memory(np.uint32, MOST_BARRIERS), stack_memory(np.uint32, MOST_BARRIERS)
    for world in range(first_world, end_world):
        prefetch_next_blocks(pool, blocks, bodies.level, world)
        level = bodies.level[world]
        root = pool.nodes[pool.roots[level]]
        for member in range(scan.distances.shape[1]):
            body, face_count, corner_count = scan.first + member, 0, 0
            if not scan.wanted[world, member]:
                continue
            x, y = bodies.position[world, body, 0], bodies.position[world, body, 1]
            for first in range(root.first, root.end, SLOTS):
                block = blocks[first // SLOTS + level]
                near = _near(block, root.end - first, x - root.x, y - root.y, scan.range + bodies.radius[world, body])
                is_face = bits_of(field_lanes(block.length, ZERO) > ZERO)
                face_count = _listed(pool, first, near & is_face, faces, face_count)
                corner_count = _listed(pool, first, near & ~is_face, corners, corner_count)
            for offset in range(0, scan.directions.shape[1], PACKET):
                packet, reach = aimed_packet(bodies, world, body, scan, offset)
                for index in range(face_count):
                    reach = meet_face(packet, reach, pool.barriers[faces[index]])
                for index in range(corner_count):
                    reach = meet_corner(packet, reach, pool.barriers[corners[index]])
                store_channels(packet, reach, bodies, world, member, scan, offset)


@lean_kernel
def room_in_small_level(
    pool: Barriers, blocks: np.ndarray, level: int, x: float, y: float, radius: float, at_most: float
) -> float:
    """Gives what `room_in_level` gives."""
    root, room = pool.nodes[pool.roots[level]], at_most
    for first in range(root.first, root.end, SLOTS):
        near = _near(blocks[first // SLOTS + level], root.end - first, x - root.x, y - root.y, radius + at_most)
        while near:
            room = room_beside(pool.barriers[first + trailing_zeros(near)], x, y, radius, room)
            near &= near - 1
    return room


@inline_kernel
def prefetch_next_blocks(pool: Barriers, blocks: np.ndarray, levels: np.ndarray, world: int) -> None:
    """Ask for the next world's blocks, and for the node that says where those of the one after it are."""
    prefetch(pool.nodes, pool.roots[levels[min(world + 2, len(levels) - 1)]])
    level = levels[min(world + 1, len(levels) - 1)]
    root = pool.nodes[pool.roots[level]]
    for first in range(root.first, root.end, SLOTS):
        prefetch(blocks, first // SLOTS + level)


@inline_kernel
def _near(block: np.record, count: int, x: float, y: float, reach: float) -> int:
    """Bits for those of the first `count` slots that are within reach of (x, y), and can be met from there."""
    dx, dy = field_lanes(block.x, f32(x)), field_lanes(block.y, f32(y))
    ux, uy = field_lanes(block.along_x, ZERO), field_lanes(block.along_y, ZERO)
    off = most(dy * ux - dx * uy, dy * field_lanes(block.after_x, ZERO) - dx * field_lanes(block.after_y, ZERO))
    along = least(most(ZERO - dx * ux - dy * uy, ZERO), field_lanes(block.length, ZERO))
    dx, dy, bound = dx + along * ux, dy + along * uy, field_lanes(block.thickness, f32(-reach - SKIN))
    return bits_of((dx * dx + dy * dy < bound * bound) & (off > -SKIN)) & ((1 << min(count, SLOTS)) - 1)


@inline_kernel
def _listed(pool: Barriers, first: int, bits: int, indices: np.ndarray, count: int) -> int:
    while bits:
        indices[count] = first + trailing_zeros(bits)
        prefetch(pool.barriers, indices[count])
        bits, count = bits & (bits - 1), count + 1
    return count
