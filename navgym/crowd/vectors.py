"""Plane vectors as complex numbers, so that kernels read like the geometry."""

import math

import numpy as np

from navgym.compiled import lean_kernel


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
    length = math.sqrt(a.real * a.real + a.imag * a.imag)
    return complex(a.real / length, a.imag / length) if length > 0 else 1 + 0j


@lean_kernel
def shortened(a: complex, limit: float) -> complex:
    squared = a.real * a.real + a.imag * a.imag
    return a * (limit / math.sqrt(squared)) if squared > limit * limit else a


@lean_kernel
def tangent(centre: complex, radius: float) -> complex:
    """The direction from the origin that grazes a circle on its left; a negative radius gives the right side."""
    squared = centre.real * centre.real + centre.imag * centre.imag
    return centre * complex(math.sqrt(max(squared - radius * radius, 0.0)) / squared, radius / squared)
