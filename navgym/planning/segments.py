"""Obstacles as segments in square buckets, to which one can be added, or from which one can be taken, at any time.

Nodes are moved away from the walls, so that a search finds passages far narrower than a cell.
"""

import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel
from navgym.geometry import cross, dot, length, scaled, unit
from navgym.planning.grid import LINKED, PLACED, STEPS, Grid, Layout, cell_at, centre_of, neighbour

BUCKET = 4  # cells across
COMFORT = 1.5  # times the clearance: the room that paths keep where they can

TIGHTNESS_COST = 1.5
NODE_WORK, LINK_WORK = 5, 1  # where taking a node from the heap is 1

# A segment grown by `radius`. A ledge stops only what is on its right.
SEGMENT = np.dtype([("start", "c16"), ("span", "c16"), ("radius", "f8"), ("is_ledge", "i8")])
ENTRY = np.dtype([("segment", "i4"), ("next", "i4")])


class Walls(NamedTuple):
    layout: Layout
    segments: np.ndarray
    heads: np.ndarray  # each bucket's first entry; entry 0 ends every list
    entries: np.ndarray
    has_ledges: bool


@lean_kernel
def bucket_at(layout: Layout, point: complex) -> int:
    column, row = cell_at(layout, point)
    return row // BUCKET * (layout.columns // BUCKET) + column // BUCKET


@lean_kernel
def away_from(start: complex, span: complex, point: complex) -> complex:
    """The vector to a point from the nearest point of a segment."""
    share = dot(point - start, span) / max(dot(span, span), 1e-300)
    return point - start - scaled(span, min(max(share, 0.0), 1.0))


@lean_kernel
def list_segments(walls: Walls, first: int, end: int, used: int, adds: bool, touched: np.ndarray) -> int:
    """Enter segments in the buckets near them, or take them out, and mark those buckets as `touched`.

    Returns the number of entries used. Those that do not fit are only counted.
    """
    layout = walls.layout
    for index in range(first, end):
        segment = walls.segments[index]
        reach, start, stop = segment.radius + COMFORT * layout.clearance + layout.cell, segment.start, segment.span
        stop += start
        left, bottom = cell_at(layout, complex(min(start.real, stop.real) - reach, min(start.imag, stop.imag) - reach))
        right, top = cell_at(layout, complex(max(start.real, stop.real) + reach, max(start.imag, stop.imag) + reach))
        for row in range(bottom // BUCKET, top // BUCKET + 1):
            for column in range(left // BUCKET, right // BUCKET + 1):
                centre = centre_of(layout, (column + 0.5) * BUCKET - 0.5, (row + 0.5) * BUCKET - 0.5)
                if length(away_from(start, segment.span, centre)) > reach + BUCKET * layout.cell / math.sqrt(2):
                    continue
                bucket = row * (layout.columns // BUCKET) + column
                touched[bucket] = True
                if not adds:
                    _unlink(walls, bucket, index)
                    continue
                if used < len(walls.entries):
                    entry = walls.entries[used]
                    entry.segment, entry.next, walls.heads[bucket] = index, walls.heads[bucket], used
                used += 1
    return used


@lean_kernel
def _unlink(walls: Walls, bucket: int, segment: int) -> None:
    before, entry = 0, walls.heads[bucket]
    while entry and walls.entries[entry].segment != segment:
        before, entry = entry, walls.entries[entry].next
    if entry and before:
        walls.entries[before].next = walls.entries[entry].next
    elif entry:
        walls.heads[bucket] = walls.entries[entry].next


@lean_kernel
def nearest_wall(walls: Walls, point: complex) -> tuple[float, complex]:
    """The distance to the nearest wall, up to the comfortable one, and a vector that leads away from it."""
    room, away, entry = COMFORT * walls.layout.clearance, 0j, walls.heads[bucket_at(walls.layout, point)]
    while entry:
        segment, entry = walls.segments[walls.entries[entry].segment], walls.entries[entry].next
        offset = away_from(segment.start, segment.span, point)
        if dot(offset, offset) < max(room + segment.radius, 0.0) ** 2 and _faces(segment, point):
            room, away = length(offset) - segment.radius, offset
    return room, away


@lean_kernel
def room_at(walls: Walls, point: complex) -> float:
    return nearest_wall(walls, point)[0]


@lean_kernel
def measure_rooms(walls: Walls, points: np.ndarray, rooms: np.ndarray) -> None:
    for index in range(len(points)):
        rooms[index] = room_at(walls, points[index])


@lean_kernel
def _faces(segment: np.record, point: complex) -> bool:
    return not segment.is_ledge or cross(segment.span, point - segment.start) < 0


@lean_kernel
def is_clear(walls: Walls, start: complex, end: complex, clearance: float) -> bool:
    """Whether a disc of this radius can move straight from start to end."""
    layout, span, last = walls.layout, end - start, -1
    enters, leaves = _within_grid(layout, start, span)
    samples = int(length(span) * (leaves - enters) / (2 * layout.cell)) + 1 if enters <= leaves else 0
    for sample in range(samples):
        bucket = bucket_at(layout, start + scaled(span, enters + (leaves - enters) * (sample + 0.5) / samples))
        entry, last = walls.heads[bucket] if bucket != last else 0, bucket
        while entry:
            segment, entry = walls.segments[walls.entries[entry].segment], walls.entries[entry].next
            if _faces(segment, start) and _comes_within(segment, start, span, clearance + segment.radius):
                return False
    return True


@lean_kernel
def _within_grid(layout: Layout, start: complex, span: complex) -> tuple[float, float]:
    """The shares of a span at which it enters the grid and leaves it."""
    offset, enters, leaves = start - layout.origin, 0.0, 1.0
    for at, along, cells in ((offset.real, span.real, layout.columns), (offset.imag, span.imag, layout.rows)):
        if along:
            one, other = -at / along, (cells * layout.cell - at) / along
            enters = max(enters, min(one, other))
            leaves = min(leaves, max(one, other))
    return enters, leaves


@lean_kernel
def _comes_within(segment: np.record, start: complex, span: complex, reach: float) -> bool:
    one, other, along = segment.start, segment.start + segment.span, segment.span
    left, right, limit = cross(span, one - start), cross(span, other - start), reach * reach
    if left * right > 0 and min(left * left, right * right) > limit * dot(span, span):
        return False
    if left * right < 0 and cross(along, start - one) * cross(along, start + span - one) < 0:
        return True
    for offset in (
        away_from(start, span, one),
        away_from(start, span, other),
        away_from(one, along, start),
        away_from(one, along, start + span),
    ):
        if dot(offset, offset) < limit:
            return True
    return False


@lean_kernel
def place_node(walls: Walls, grid: Grid, index: int) -> int:
    """Move the node from its cell's centre until it has room, or another wall is as near. Returns the work done."""
    if grid.flags[index] & PLACED:
        return 0
    layout = walls.layout
    comfort = COMFORT * layout.clearance
    centre = centre_of(layout, float(index % layout.columns), float(index // layout.columns))
    room, away = nearest_wall(walls, centre)
    way = unit(away)
    shift, work = 0.0, 0
    step = min(comfort - room, 1.05 * layout.cell)
    for attempt in range(9 if room > 0 and step > 0 else 0):
        work += 0 if attempt % 4 else NODE_WORK
        if room_at(walls, centre + scaled(way, shift + step)) > room + shift + step - 1e-4 * layout.cell:
            shift += step
            if not attempt:
                break
        step /= 2
    node = grid.nodes[index]
    node.point = centre + scaled(way, shift)
    node.room = room + shift
    node.rate = 1 + TIGHTNESS_COST * (1 - node.room / comfort)
    grid.flags[index] |= PLACED
    return work


@lean_kernel
def link_node(walls: Walls, grid: Grid, index: int) -> int:
    """Place a node's neighbours, and link those that lead to it, for a search from the goal. Returns the work done."""
    node, clearance = grid.nodes[index], walls.layout.clearance
    links, work = 0, 0
    for step in range(len(STEPS)):
        other = neighbour(walls.layout, index, step)
        if other < 0:
            continue
        work += place_node(walls, grid, other)
        if grid.nodes[other].room < clearance:
            continue
        start, room = grid.nodes[other].point, min(grid.nodes[other].room, node.room)
        is_roomy = not walls.has_ledges and room**2 - length(node.point - start) ** 2 / 4 >= clearance**2
        work += 0 if is_roomy else LINK_WORK
        if is_roomy or is_clear(walls, start, node.point, 0.99 * clearance):
            links |= 1 << step
    grid.links[index] = links
    grid.flags[index] |= LINKED
    return work


@lean_kernel
def link_all(walls: Walls, grid: Grid) -> None:
    for index in range(len(grid.nodes)):
        place_node(walls, grid, index)
        if grid.nodes[index].room >= walls.layout.clearance:
            link_node(walls, grid, index)


@lean_kernel
def forget_buckets(grid: Grid, buckets: np.ndarray) -> None:
    """Have the nodes in and beside these buckets worked out again."""
    layout = grid.layout
    for bucket in buckets:
        left = bucket % (layout.columns // BUCKET) * BUCKET
        bottom = bucket // (layout.columns // BUCKET) * BUCKET
        for row in range(max(bottom - 2, 0), min(bottom + BUCKET + 2, layout.rows)):
            for column in range(max(left - 2, 0), min(left + BUCKET + 2, layout.columns)):
                grid.flags[row * layout.columns + column] &= 255 - PLACED - LINKED
