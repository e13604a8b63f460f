"""The height of a level's floor."""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np
import shapely

from navgym.level.level import Level, Region, polygons_of

FLOOR_KINDS = ("floor", "ramp", "stairs")
WIDEST_SEAM = 0.05  # metres between two floors that are taken to meet
ROUNDING = 1e-8  # metres
OVERLAP = 1e-3  # metres by which a strip reaches under the floors, so that their sides do not nearly coincide


class Slope(NamedTuple):
    """The course of a ramp or of stairs. Points and directions are complex numbers."""

    origin: complex
    direction: complex
    run: float
    base: float
    climb: float  # negative if it leads down

    @classmethod
    def of(cls, region: Region) -> "Slope":
        assert region.start is not None and region.end is not None
        (x, y, base), (to_x, to_y, top) = region.start, region.end
        course = complex(to_x - x, to_y - y)
        return cls(complex(x, y), course / abs(course), abs(course), base, top - base)

    def local(self, points: np.ndarray) -> np.ndarray:
        """Points as metres along the course (real) and to its left (imaginary)."""
        return (points - self.origin) * self.direction.conjugate()

    def is_steeper_than(self, angle: float) -> bool:
        return math.atan2(abs(self.climb), self.run) > angle + 1e-9


class Surface(NamedTuple):
    """The floor at some points."""

    height: np.ndarray
    uphill: np.ndarray  # the gradient, as complex numbers
    ramp_height: np.ndarray  # the whole height of the ramp there, or 0


def floor_height(level: Level, points: Any) -> np.ndarray:
    """The floor's height at each (x, y) along the last axis of `points`. Walls do not count."""
    xy = np.asarray(points, dtype=float)
    return surface_at(level, (xy[..., 0] + 1j * xy[..., 1]).ravel()).height.reshape(xy.shape[:-1])


def floors_of(level: Level) -> list[Region]:
    """In rising priority. First come the strips that close the seams between the level's own."""
    own = [region for region in level.regions if region.kind in FLOOR_KINDS]
    return level.derived("floors", lambda: [*_seam_strips(own), *own]) if own else own


def _seam_strips(floors: list[Region]) -> list[Region]:
    """Without them, the ground at height 0 would show through as a pit or a wall."""
    covered = shapely.union_all([floor.polygon for floor in floors])
    closed = covered.buffer(WIDEST_SEAM / 2, join_style="mitre").buffer(-WIDEST_SEAM / 2, join_style="mitre")
    gaps = closed.difference(covered).buffer(-ROUNDING, join_style="mitre")
    if gaps.is_empty:
        return []
    seams = gaps.buffer(OVERLAP, join_style="mitre")
    strips = []
    for floor in floors:
        beside = polygons_of(floor.polygon.buffer(WIDEST_SEAM, join_style="mitre").intersection(seams))
        strips += [dataclasses.replace(floor, polygon=strip) for strip in beside if strip.area > OVERLAP**2 / 10]
    return strips


def surface_at(level: Level, points: np.ndarray) -> Surface:
    """The floor at points given as complex numbers."""
    surface = Surface(np.zeros(len(points)), np.zeros(len(points), complex), np.zeros(len(points)))
    floors, x, y = floors_of(level), points.real.copy(), points.imag.copy()
    extents = shapely.bounds([region.polygon for region in floors]).tolist()
    for region, (left, bottom, right, top) in zip(floors, extents, strict=True):
        inside = np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))
        inside = inside[shapely.intersects_xy(region.polygon, x[inside], y[inside])]
        for values, own in zip(surface, _surface_of(region, points[inside]), strict=True):
            values[inside] = own
    return surface


def _surface_of(region: Region, points: np.ndarray) -> tuple[Any, Any, Any]:
    if region.kind == "floor":
        return region.height, 0, 0
    slope = Slope.of(region)
    share = slope.local(points).real / slope.run
    if region.steps:
        tread = np.floor(share * region.steps + 1).clip(0, region.steps)
        return slope.base + slope.climb * tread / region.steps, 0, 0
    sloping = (share >= 0) & (share <= 1)
    gradient = slope.direction * slope.climb / slope.run
    return slope.base + slope.climb * share.clip(0, 1), sloping * gradient, sloping * abs(slope.climb)
