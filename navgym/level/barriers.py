"""A level compiled for one body: faces, corners and pillars in a tree of bounding circles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navgym.body import Body
from navgym.compiled import kernel, lean_kernel
from navgym.level.edges import Edges, Stop, outline
from navgym.level.level import Level
from navgym.level.terrain import closed_areas, height_edges

LEAF_SIZE = 8
UNEVEN_DEPTH = 24  # below this, nodes are always halved, so that no tree is deeper than TREE_DEPTH
TREE_DEPTH = 64

# A face (length > 0) runs from (x, y) along the unit vector (along_x, along_y) and stops motion from its right.
# A corner (length 0) is a point where faces turn left or end; with thickness > 0 it is a pillar.
# `before` and `after` are the unit directions of the faces on either side; a free end counts as a left turn of 90°.
BARRIER = np.dtype(
    [("x", "f8"), ("y", "f8"), ("along_x", "f8"), ("along_y", "f8"), ("length", "f8"), ("thickness", "f8")]
    + [(name, "f8") for name in ("before_x", "before_y", "after_x", "after_y")]
    + [("kind", "i8")]
)
# A node's circle holds barriers[first:end]. Its children are the next node and `second`; a leaf's `second` is 0.
# `skip` is the node after its whole subtree.
NODE = np.dtype(
    [("x", "f8"), ("y", "f8"), ("radius", "f8"), ("first", "i4"), ("end", "i4"), ("second", "i4"), ("skip", "i4")]
)


class Barriers(NamedTuple):
    """The barriers of one or more levels. `roots[i]` is the top node of level i."""

    barriers: np.ndarray
    nodes: np.ndarray
    roots: np.ndarray


def compile_level(level: Level | None, body: Body) -> Barriers:
    """What stops `body` in `level`; None is the empty plane. The result holds for any radius."""
    if level is None:
        return compile_edges([])
    edges = [Edges(Stop.WALL, outline(level.unwalled, blocks_inside=False))]
    if not level.is_flat:
        edges += [Edges(kind, outline(area, blocks_inside=True)) for kind, area in closed_areas(level, body).items()]
        edges += height_edges(level, body)
    return compile_edges(edges, level.pillars)


def compile_edges(edges: Sequence[Edges], pillars: np.ndarray | None = None) -> Barriers:
    parts = [_pillars(np.empty((0, 3)) if pillars is None else pillars)]
    for kind, segments in edges:
        if len(segments):
            parts += _faces_and_corners(kind, segments)
    return indexed(np.concatenate(parts, dtype=BARRIER))


def indexed(barriers: np.ndarray, leaf_size: int = LEAF_SIZE, full_leaves: bool = False) -> Barriers:
    """A single level of these barriers, with its tree. With `full_leaves`, only one leaf has room to spare."""
    nodes = np.zeros(2 * len(barriers) + 1, NODE)
    ends = np.empty((len(barriers), 2, 2))
    for axis, name in enumerate("xy"):
        ends[:, 0, axis] = barriers[name]
        ends[:, 1, axis] = barriers[name] + barriers[f"along_{name}"] * barriers["length"]
    order, unit = np.arange(len(barriers)), leaf_size if full_leaves else 1
    used = _build_tree(ends, barriers["thickness"].copy(), order, nodes, leaf_size, unit)
    return Barriers(barriers[order], nodes[:used].copy(), np.zeros(1, np.int64))


def join_levels(levels: Sequence[Barriers]) -> Barriers:
    """Compiled single levels as one pool, in order."""
    if len(levels) == 1:
        return levels[0]
    sizes = [len(level.nodes) for level in levels]
    roots = np.cumsum([0, *sizes[:-1]])
    node_shift = np.repeat(roots, sizes)
    barrier_shift = np.repeat(np.cumsum([0, *(len(level.barriers) for level in levels[:-1])]), sizes)
    nodes = np.concatenate([level.nodes for level in levels], dtype=NODE)
    nodes["first"] += barrier_shift
    nodes["end"] += barrier_shift
    nodes["skip"] += node_shift
    nodes["second"] += np.where(nodes["second"] > 0, node_shift, 0)
    return Barriers(np.concatenate([level.barriers for level in levels], dtype=BARRIER), nodes, roots)


def _pillars(rows: np.ndarray) -> np.ndarray:
    pillars = np.zeros(len(rows), BARRIER)
    pillars["x"], pillars["y"], pillars["thickness"] = rows.T
    pillars["kind"] = Stop.WALL
    return pillars


def _faces_and_corners(kind: Stop, segments: np.ndarray) -> list[np.ndarray]:
    start, end = np.ascontiguousarray(segments, dtype=float).view(complex)[:, :, 0].T
    along = (end - start) / np.abs(end - start)
    previous, following = _joining(end, start), _joining(start, end)
    before = np.where(previous >= 0, along[previous], along * -1j)
    after = np.where(following >= 0, along[following], along * 1j)
    faces = _records(kind, start, before, after)
    faces["along_x"], faces["along_y"], faces["length"] = along.real, along.imag, np.abs(end - start)
    if kind == Stop.DROP:  # it stops the centre, which cannot clip a corner
        return [faces]
    turns_left, free_end = (along * before.conj()).imag > 1e-9, following < 0
    return [
        faces,
        _records(kind, start[turns_left], before[turns_left], along[turns_left]),
        _records(kind, end[free_end], along[free_end], after[free_end]),
    ]


def _joining(points: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each wanted point its index in `points`, or -1 where it is not there exactly once."""
    order = np.argsort(points)
    low, high = (np.searchsorted(points[order], wanted, side) for side in ("left", "right"))  # type: ignore[call-overload]
    return np.where(high - low == 1, order[np.minimum(low, len(order) - 1)], -1)


def _records(kind: Stop, point: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    records = np.zeros(len(point), BARRIER)
    records["kind"] = kind
    for prefix, values in (("", point), ("before_", before), ("after_", after)):
        records[f"{prefix}x"], records[f"{prefix}y"] = values.real, values.imag
    return records


@kernel
def _build_tree(
    ends: np.ndarray, thickness: np.ndarray, order: np.ndarray, nodes: np.ndarray, leaf_size: int, unit: int
) -> int:
    """Halve along the longer side, in whole `unit`s, until leaves are small. Sorts `order`; returns the node count."""
    pending = [(0, len(order), -1, 0)]
    used = 0
    while pending:
        first, end, parent, depth = pending.pop()
        if parent >= 0:
            nodes[parent].second = used
        nodes[used].first, nodes[used].end = first, end
        if end > first:
            axis = _enclose(nodes[used], ends, thickness, order[first:end])
            if end - first > leaf_size:
                middle = first
                if unit == 1 and depth < UNEVEN_DEPTH:
                    middle += _put_long_first(order[first:end], ends, nodes[used].radius)
                if not first < middle < end:
                    middle = first + (end - first + unit - 1) // (2 * unit) * unit
                    _select_lowest(order[first:end], middle - first, ends, axis)
                pending.append((middle, end, used, depth + 1))
                pending.append((first, middle, -1, depth + 1))
        used += 1
    for index in range(used - 1, -1, -1):
        nodes[index].skip = nodes[nodes[index].second].skip if nodes[index].second else index + 1
    return used


@lean_kernel
def _enclose(node: np.record, ends: np.ndarray, thickness: np.ndarray, members: np.ndarray) -> int:
    """Fit the node's circle around its members, and return the axis along which they spread most."""
    left = bottom = np.inf
    right = top = -np.inf
    for member in members:
        for tip in range(2):
            x, y = ends[member, tip, 0], ends[member, tip, 1]
            left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
    node.x, node.y = (left + right) / 2, (bottom + top) / 2
    for member in members:
        for tip in range(2):
            reach = np.hypot(ends[member, tip, 0] - node.x, ends[member, tip, 1] - node.y)
            node.radius = max(node.radius, reach + thickness[member])
    return 0 if right - left > top - bottom else 1


@lean_kernel
def _put_long_first(members: np.ndarray, ends: np.ndarray, radius: float) -> int:
    """Faces that span their node go to a child of their own, or they would swell every node below. Counts them."""
    count = 0
    for place in range(len(members)):
        member = members[place]
        if np.hypot(ends[member, 1, 0] - ends[member, 0, 0], ends[member, 1, 1] - ends[member, 0, 1]) > radius:
            members[count], members[place] = member, members[count]
            count += 1
    return count


@lean_kernel
def _select_lowest(members: np.ndarray, middle: int, ends: np.ndarray, axis: int) -> None:
    """Quickselect by midpoint, so that the lowest lie before `middle`; numba takes seconds to compile numpy's own."""
    low, high = 0, len(members) - 1
    while low < high:
        pivot = ends[members[middle], 0, axis] + ends[members[middle], 1, axis]
        up, down = low, high
        while up <= down:
            while ends[members[up], 0, axis] + ends[members[up], 1, axis] < pivot:
                up += 1
            while ends[members[down], 0, axis] + ends[members[down], 1, axis] > pivot:
                down -= 1
            if up <= down:
                members[up], members[down] = members[down], members[up]
                up, down = up + 1, down - 1
        if down < middle:
            low = up
        if middle < up:
            high = down


@lean_kernel
def offset_from(barrier: np.record, x: float, y: float) -> tuple[float, float]:
    """The vector to (x, y) from the nearest point of a face, or from the centre of a corner or pillar."""
    dx, dy = x - barrier.x, y - barrier.y
    along = min(max(dx * barrier.along_x + dy * barrier.along_y, 0.0), barrier.length)
    return dx - along * barrier.along_x, dy - along * barrier.along_y


@lean_kernel
def gather(pool: Barriers, level: int, x: float, y: float, reach: float, found: np.ndarray) -> int:
    """Put the indices of the barriers within `reach` of (x, y) in `found`, and return their number.

    If more are in reach than `found` holds, the reach shrinks until they fit.
    """
    root = pool.roots[level]
    index, count = root, 0
    while index < pool.nodes[root].skip:
        node = pool.nodes[index]
        if (node.x - x) ** 2 + (node.y - y) ** 2 > (node.radius + reach) ** 2:
            index = node.skip
            continue
        index += 1
        for member in range(node.first, node.first if node.second else node.end):
            dx, dy = offset_from(pool.barriers[member], x, y)
            if dx * dx + dy * dy > (reach + pool.barriers[member].thickness) ** 2:
                continue
            if count == len(found):
                if reach < 1e-6:
                    return count
                index, count, reach = root, 0, reach * 0.8
                break
            found[count] = member
            count += 1
    return count
