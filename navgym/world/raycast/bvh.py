"""The fan among many small barriers, as on a scanned map.

Few headings meet any one of them, so the packet's lanes would idle. Here one heading meets a leaf of them at once.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navgym.body.state import Bodies
from navgym.compiled import inline_kernel, vector_kernel
from navgym.level.barriers import TREE_DEPTH, Barriers, indexed, join_levels
from navgym.numba_internals import trailing_zeros
from navgym.world.raycast.fan_kernels import PACKET, Packet, Scan, aimed_packet, open_next_leaf
from navgym.world.raycast.rays import GRAZE, MISS, SEAM, ZERO, distance_to_circle
from navgym.world.raycast.simd import (
    Lanes,
    choose,
    field_lanes,
    least,
    least_lane,
    load_lanes,
    most,
    stack_memory,
    store_lanes,
)
from navgym.world.raycast.sweep import DROP, RISE

SLOTS = 16
LONGEST = 4.0  # metres; a longer face, or a wider pillar, would swell its leaf

# A slot is a corner or pillar at (x, y), and the face that starts there, if any. Spare slots repeat the last one.
LEAF = np.dtype(
    [(name, "f8", SLOTS) for name in ("x", "y")]
    + [(name, "f4", SLOTS) for name in ("along_x", "along_y", "length", "thickness")]
)


class LeafPool(NamedTuple):
    """Trees as in Barriers, but a leaf's `first` is its index in `leaves`."""

    leaves: np.ndarray
    nodes: np.ndarray
    roots: np.ndarray


class PacketLanes(NamedTuple):
    """A packet in memory, where one lane at a time can be read and written."""

    dx: np.ndarray
    dy: np.ndarray
    reach: np.ndarray


def split_off_small(level: Barriers) -> tuple[Barriers, Barriers]:
    """A single level's small two-sided barriers as slots for `pack_leaves`, and the rest."""
    barriers = level.barriers
    is_small = np.maximum(barriers["length"], 2 * barriers["thickness"]) <= LONGEST
    is_small &= ~np.isin(barriers["kind"], (RISE, DROP))
    small = barriers[is_small]
    # A slot stands for every corner at its place, so a corner needs its own only if no face starts there.
    small = small[np.lexsort((-small["length"], small["y"], small["x"]))]
    same_place = (small["x"][1:] == small["x"][:-1]) & (small["y"][1:] == small["y"][:-1])
    needed = (small["length"] > 0) | (small["thickness"] > 0)
    needed[:1] = True
    needed[1:] |= ~same_place
    return indexed(small[needed], SLOTS, full_leaves=True), indexed(barriers[~is_small])


def pack_leaves(levels: Sequence[Barriers]) -> LeafPool:
    slots, nodes, roots = join_levels(levels)
    nodes, is_filled = nodes.copy(), nodes["end"] > nodes["first"]
    nodes["x"][~is_filled] = 1e12  # no heading meets an empty level
    ends = np.flatnonzero((nodes["second"] == 0) & is_filled)
    members = np.minimum(nodes["first"][ends, None] + np.arange(SLOTS), nodes["end"][ends, None] - 1)
    leaves = np.empty(len(ends), LEAF)
    for name in LEAF.names or ():
        leaves[name] = slots[name][members]
    nodes["first"][ends] = np.arange(len(ends))
    return LeafPool(leaves, nodes, roots)


@vector_kernel
def shorten_fans(first_world: int, end_world: int, bodies: Bodies, pool: LeafPool, scan: Scan) -> None:
    """Cut the distances that `sweep_fans` found where a small barrier is nearer."""
    pending = stack_memory(np.uint32, TREE_DEPTH)
    headings = PacketLanes(
        stack_memory(np.float32, PACKET), stack_memory(np.float32, PACKET), stack_memory(np.float32, PACKET)
    )
    for world in range(first_world, end_world):
        for member in range(scan.distances.shape[1]):
            if not scan.wanted[world, member]:
                continue
            for offset in range(0, scan.directions.shape[1], PACKET):
                packet, reach = aimed_packet(bodies, world, scan.first + member, scan, offset)
                pending[0] = pool.roots[bodies.level[world]]
                reach = _meet_leaves(packet, reach, pool, pending, headings)
                for channel in range(scan.distances.shape[2]):
                    row = scan.distances[world, member, channel]
                    store_lanes(row, offset, least(reach, load_lanes(row, offset, PACKET)))


@inline_kernel
def _meet_leaves(packet: Packet, reach: Lanes, pool: LeafPool, pending: np.ndarray, headings: PacketLanes) -> Lanes:
    store_lanes(headings.dx, 0, packet.dx)
    store_lanes(headings.dy, 0, packet.dy)
    store_lanes(headings.reach, 0, reach)
    waiting = 1
    while True:
        leaf, meeting, waiting = open_next_leaf(packet, reach, pool.nodes, pending, waiting)
        if not meeting:
            return reach
        _meet_leaf(packet, pool.leaves[np.uint32(pool.nodes[leaf].first)], meeting, headings)
        reach = load_lanes(headings.reach, 0, PACKET)


@inline_kernel
def _meet_leaf(packet: Packet, slots: np.record, meeting: int, headings: PacketLanes) -> None:
    """A face is met where the centre crosses the line one radius before it; its ends are some slot's corners."""
    x, y = field_lanes(slots.x, packet.x), field_lanes(slots.y, packet.y)
    ux, uy = field_lanes(slots.along_x, ZERO), field_lanes(slots.along_y, ZERO)
    radius, half = field_lanes(slots.thickness, ZERO) + packet.radius, field_lanes(slots.length, ZERO) * 0.5
    off, before_middle = y * ux - x * uy, x * ux + y * uy + half
    gap, half = most(off - packet.radius, ZERO), choose(off > -SEAM, half + SEAM, -1)
    while meeting:
        ray: int = trailing_zeros(meeting)
        meeting &= meeting - 1
        dx, dy = headings.dx[ray], headings.dy[ray]
        forward, inward = dx * ux + dy * uy, dy * ux - dx * uy
        to_line = gap / most(inward, GRAZE)
        to_face = choose((inward > GRAZE) & (abs(to_line * forward - before_middle) <= half), to_line, MISS)
        nearest = least_lane(least(to_face, distance_to_circle(x, y, radius, dx, dy)))
        headings.reach[ray] = min(headings.reach[ray], nearest)
