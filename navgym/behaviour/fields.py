"""Crowd density and flow, sampled within a radius and kept on a grid."""

import math
from functools import lru_cache

import numpy as np

WRAP = 1 << 22  # columns and rows per world, after which cell numbers repeat


class Fields:
    """Each cell holds the number and the summed velocity of the bodies within `radius` of its centre.

    Points are complex numbers, and `world` says which world each is in. Only cells near a body are stored, so a
    crowd's extent costs nothing.
    """

    def __init__(
        self, world: np.ndarray, position: np.ndarray, velocity: np.ndarray, radius: float, cell: float
    ) -> None:
        self.radius, self.cell, self.area = radius, cell, math.pi * radius**2
        steps = _steps_within(radius / cell)
        home = self._centre_at(position)
        apart = (home - position)[:, None] + steps * cell
        body, step = (apart.real**2 + apart.imag**2 <= radius**2).nonzero()
        centres = home[body] + steps[step] * cell
        self._keys, slot = np.unique(self._key(world[body], centres), return_inverse=True)
        size = len(self._keys) + 1  # the last slot stands for every empty cell
        self._count = np.bincount(slot, minlength=size)
        moving = velocity[body]
        self._momentum = np.bincount(slot, moving.real, size) + 1j * np.bincount(slot, moving.imag, size)
        self.centres = np.empty(size - 1, complex)
        self.centres[slot] = centres

    @property
    def density(self) -> np.ndarray:
        """People per square metre at each of `centres`."""
        return self._count[:-1] / self.area

    @property
    def flow(self) -> np.ndarray:
        """Their mean velocity."""
        return self._momentum[:-1] / self._count[:-1]

    def read(self, world: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The count and the summed velocity in the cell at each point."""
        keys = self._key(world, points)
        slot = np.searchsorted(self._keys, keys)
        slot[np.append(self._keys, -1)[slot] != keys] = -1
        return self._count[slot], self._momentum[slot]

    def counts(self, bodies: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Whether a body at each place is in the sample of the cell at each point."""
        apart = self._centre_at(points) - bodies
        return apart.real**2 + apart.imag**2 <= self.radius**2

    def _centre_at(self, points: np.ndarray) -> np.ndarray:
        return (np.floor(points.real / self.cell) + 0.5 + 1j * (np.floor(points.imag / self.cell) + 0.5)) * self.cell

    def _key(self, world: np.ndarray, points: np.ndarray) -> np.ndarray:
        column, row = (np.floor(axis / self.cell).astype(np.int64) & (WRAP - 1) for axis in (points.real, points.imag))
        return (world * WRAP + row) * WRAP + column


@lru_cache(maxsize=8)
def _steps_within(reach: float) -> np.ndarray:
    """From a body's cell to each cell whose centre can be within `reach` cells of the body."""
    across = np.arange(-math.ceil(reach), math.ceil(reach) + 1)
    least = np.maximum(np.abs(across) - 0.5, 0)
    return (across[:, None] + 1j * across)[np.hypot(least[:, None], least) <= reach]
