"""Leaving out the barriers that a disc can never touch, such as most steps of a wall drawn in pixels."""

import math

import numpy as np

from navgym.compiled import lean_kernel
from navgym.level.barriers import Barriers, gather, indexed, offset_from
from navgym.level.edges import Stop

RISE, DROP = int(Stop.RISE), int(Stop.DROP)
MOST_NEIGHBOURS = 256
PIECE = 0.125  # of the radius: how finely the places of contact are examined
SLACK = 0.003  # of the radius; more than an arc of that length bulges from its chord


def touchable(level: Barriers, radius: float) -> Barriers:
    """What a disc of this radius or more can meet first in a single level, if it starts clear of the walls."""
    kept = np.ones(len(level.barriers), bool)
    _mark_touchable(level, float(radius), np.empty(MOST_NEIGHBOURS, np.int64), kept)
    return indexed(level.barriers[kept])


@lean_kernel
def _mark_touchable(level: Barriers, radius: float, nearby: np.ndarray, kept: np.ndarray) -> None:
    for index in range(len(kept)):
        barrier = level.barriers[index]
        if not _is_solid(barrier) or barrier.thickness > 0:
            continue
        pieces = math.ceil((barrier.length / radius if barrier.length > 0 else abs(_turn(barrier))) / PIECE)
        start, kept[index] = _contact(barrier, radius, 0.0), False
        for piece in range(1, pieces + 1):
            end = _contact(barrier, radius, piece / pieces)
            if not _is_buried(level, start, end, radius * (1 - SLACK), nearby):
                kept[index] = True
                break
            start = end


@lean_kernel
def _is_solid(barrier: np.record) -> bool:
    """Rises and drops block one way only, so a disc may overlap them."""
    return barrier.kind != RISE and barrier.kind != DROP


@lean_kernel
def _turn(corner: np.record) -> float:
    cross = corner.before_x * corner.after_y - corner.before_y * corner.after_x
    return math.atan2(cross, corner.before_x * corner.after_x + corner.before_y * corner.after_y)


@lean_kernel
def _contact(barrier: np.record, radius: float, share: float) -> tuple[float, float]:
    """The centre of a disc that touches the barrier, a share of the way along a face or around a corner."""
    if barrier.length > 0:
        ux, uy, along = barrier.along_x, barrier.along_y, share * barrier.length
        return barrier.x + along * ux + radius * uy, barrier.y + along * uy - radius * ux
    angle = math.atan2(barrier.before_y, barrier.before_x) + share * _turn(barrier)
    return barrier.x + radius * math.sin(angle), barrier.y - radius * math.cos(angle)


@lean_kernel
def _is_buried(
    level: Barriers, start: tuple[float, float], end: tuple[float, float], reach: float, nearby: np.ndarray
) -> bool:
    """Whether one solid barrier is within `reach` of both points, and so of all between them."""
    for index in nearby[: gather(level, 0, start[0], start[1], reach, nearby)]:
        other = level.barriers[index]
        dx, dy = offset_from(other, end[0], end[1])
        if _is_solid(other) and dx * dx + dy * dy < (reach + other.thickness) ** 2:
            return True
    return False
