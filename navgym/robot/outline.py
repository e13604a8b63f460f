"""Distances from a robot's outline, in its own frame."""

import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.geometry import cross, dot, scaled


class Outline(NamedTuple):
    """A simple polygon, or one point, grown by `rounding`."""

    corners: np.ndarray  # complex
    rounding: float
    radius: float  # of the disc about the origin that holds it


@lean_kernel
def gap_to_point(outline: Outline, point: complex) -> float:
    """Negative inside."""
    start, squared, inside = outline.corners[-1] - point, np.inf, False
    for corner in outline.corners:
        end = corner - point
        squared = min(squared, _squared_distance(start, end))
        inside ^= (start.imag > 0) != (end.imag > 0) and (cross(start, end) > 0) == (end.imag > 0)
        start = end
    return (-math.sqrt(squared) if inside else math.sqrt(squared)) - outline.rounding


@kernel
def gaps_to_points(outline: Outline, points: np.ndarray) -> np.ndarray:
    gaps = np.empty(len(points))
    for index in range(len(points)):
        gaps[index] = gap_to_point(outline, points[index])
    return gaps


@lean_kernel
def gap_to_segment(outline: Outline, start: complex, end: complex) -> float:
    """Zero or less where they meet."""
    squared, span, before = np.inf, end - start, outline.corners[-1]
    for corner in outline.corners:
        squared = min(squared, _squared_distance(start - corner, end - corner))
        edge = corner - before
        parts_ends = cross(edge, start - before) * cross(edge, end - before) < 0
        if parts_ends and cross(span, before - start) * cross(span, corner - start) < 0:
            return 0.0
        before = corner
    return min(math.sqrt(squared) - outline.rounding, gap_to_point(outline, start), gap_to_point(outline, end))


@lean_kernel
def _squared_distance(start: complex, end: complex) -> float:
    """From the origin to a segment."""
    span = end - start
    nearest = start + scaled(span, min(max(-dot(start, span) / max(dot(span, span), 1e-300), 0.0), 1.0))
    return dot(nearest, nearest)
