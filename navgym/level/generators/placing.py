"""Scattering shapes so that they keep their distance."""

import math
from typing import NamedTuple, cast

import numpy as np
import shapely

from navgym.errors import NavgymError, require_positive


class Frame(NamedTuple):
    """A place and a turn, in which a shape is drawn about the origin."""

    x: float
    y: float
    angle: float = 0.0

    def point(self, along: float, across: float = 0.0) -> tuple[float, float]:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return self.x + along * cos - across * sin, self.y + along * sin + across * cos

    def polygon(self, corners: list[tuple[float, float]]) -> shapely.Polygon:
        return cast(shapely.Polygon, shapely.polygons(np.array([self.point(*corner) for corner in corners])))

    def box(self, left: float, bottom: float, right: float, top: float) -> shapely.Polygon:
        return self.polygon([(left, bottom), (right, bottom), (right, top), (left, top)])


class Scatter:
    """Shapes placed so far, each at least `gap` from the others."""

    def __init__(self, gap: float) -> None:
        self.gap = gap
        self._placed: list[tuple[shapely.Geometry, float, float, float, float]] = []

    def is_taken(self, frame: Frame) -> bool:
        """A quick first test: whether the frame's place is well within the reach of a placed shape."""
        return any(math.hypot(frame.x - x, frame.y - y) < reach / 2 + self.gap for _, x, y, reach, _ in self._placed)

    def add(self, shape: shapely.Geometry, frame: Frame, reach: float, thickness: float = 0.0) -> bool:
        """Place `shape`, grown by `thickness`, if it has room. Grown, it lies within `reach` of its frame."""
        x, y, gap = frame.x, frame.y, self.gap
        for other, other_x, other_y, other_reach, other_thickness in self._placed:
            near = math.hypot(x - other_x, y - other_y) < reach + other_reach + gap
            if near and shapely.distance(shape, other) < thickness + other_thickness + gap:
                return False
        self._placed.append((shape, x, y, reach, thickness))
        return True


def half_extents(half_length: float, half_width: float, angle: float) -> tuple[float, float]:
    """How far a turned box reaches from its centre along x and y."""
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    return half_length * cos + half_width * sin, half_length * sin + half_width * cos


def between(low: float, high: float, share: float) -> float:
    return low + share * (high - low)


def require_size(size: float, smallest: float, largest: float = 1000.0) -> None:
    require_positive("size", size)
    if not smallest <= size <= largest:
        raise NavgymError(f"size must be from {smallest:g} to {largest:g} m, not {size!r}.")
