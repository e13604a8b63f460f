"""A line to follow, measured along its length."""

import numpy as np
import shapely
from numpy.typing import ArrayLike

from navgym.crowd.checks import as_vectors
from navgym.errors import NavgymError


class Pathway:
    """A polyline. Distances along it are in metres from its first point."""

    def __init__(self, points: ArrayLike) -> None:
        given = as_vectors("path", points)
        self.points = given[np.append(True, np.diff(given, axis=0).any(axis=1))] if len(given) else given
        if len(self.points) < 2:
            raise NavgymError("A path needs at least two different [x, y] points.")
        self._marks = np.append(0, np.cumsum(np.hypot(*np.diff(self.points, axis=0).T)))
        self._line = shapely.LineString(self.points)
        self.length = float(self._marks[-1])

    def locate(self, points: np.ndarray) -> np.ndarray:
        """How far along the nearest point to each of (n, 2) points lies."""
        return np.asarray(shapely.line_locate_point(self._line, shapely.points(points)))

    def at(self, distances: np.ndarray) -> np.ndarray:
        """The points at these distances, which stop at the ends."""
        return np.stack([np.interp(distances, self._marks, axis) for axis in self.points.T], axis=-1)
