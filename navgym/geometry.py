"""Plane vectors: as (n, 2) rows for numpy, and as complex numbers in kernels, which then read like the geometry."""

import math

import numpy as np

from navgym.compiled import lean_kernel


def as_complex(points: np.ndarray) -> np.ndarray:
    """(..., 2) coordinates as (...) complex numbers."""
    return np.ascontiguousarray(points, dtype=float).view(complex)[..., 0]


def as_pairs(points: np.ndarray) -> np.ndarray:
    """(...) complex numbers as (..., 2) coordinates."""
    return np.stack([points.real, points.imag], axis=-1)


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(vectors[:, 0] ** 2 + vectors[:, 1] ** 2)


def directions(vectors: np.ndarray) -> np.ndarray:
    """Unit vectors; zero stays zero."""
    return vectors / np.maximum(lengths(vectors), 1e-300)[:, None]


def truncated(vectors: np.ndarray, limit: np.ndarray | float) -> np.ndarray:
    return vectors * np.minimum(limit / np.maximum(lengths(vectors), 1e-12), 1.0)[:, None]


@lean_kernel
def length(a: complex) -> float:
    return math.sqrt(a.real * a.real + a.imag * a.imag)


@lean_kernel
def scaled(a: complex, factor: float) -> complex:
    return complex(a.real * factor, a.imag * factor)


@lean_kernel
def vector_at(vectors: np.ndarray, world: int, body: int) -> complex:
    return complex(vectors[world, body, 0], vectors[world, body, 1])


@lean_kernel
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@lean_kernel
def cross(a: complex, b: complex) -> float:
    """Positive when `b` points to the left of `a`."""
    return a.real * b.imag - a.imag * b.real


@lean_kernel
def unit(a: complex) -> complex:
    """The direction of `a`; +x for the zero vector."""
    size = length(a)
    return complex(a.real / size, a.imag / size) if size > 0 else 1 + 0j


@lean_kernel
def shortened(a: complex, limit: float) -> complex:
    squared = a.real * a.real + a.imag * a.imag
    return a * (limit / math.sqrt(squared)) if squared > limit * limit else a


@lean_kernel
def tangent(centre: complex, radius: float) -> complex:
    """The direction from the origin that grazes a circle on its left; a negative radius gives the right side."""
    squared = centre.real * centre.real + centre.imag * centre.imag
    return centre * complex(math.sqrt(max(squared - radius * radius, 0.0)) / squared, radius / squared)


@lean_kernel
def rough_bearing(point: complex) -> float:
    """atan2 within 0.004 radians, at a fifth of its cost."""
    x, y = abs(point.real), abs(point.imag)
    ratio = min(x, y) / max(x, y, 1e-300)
    angle = ratio * (math.pi / 4 + 0.273 * (1 - ratio))
    angle = math.pi / 2 - angle if y > x else angle
    return math.copysign(math.pi - angle if point.real < 0 else angle, point.imag)
