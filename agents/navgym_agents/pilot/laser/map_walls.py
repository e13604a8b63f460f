"""A map's walls, glass and keep-out zones, as points like those of a scan."""

import cmath
import dataclasses
import math
from typing import NamedTuple

import numpy as np
import shapely

from navgym.geometry import as_complex, as_pairs
from navgym.level.barriers import compile_level
from navgym.navmesh import NavMesh
from navgym.world.lidar import Beams, cast_on_level

SPACING = 0.02  # metres
REACH, REFRESH = 3.5, 0.5  # metres round the robot, and by which it moves before they are found anew


class Placement(NamedTuple):
    """Where one frame lies in another."""

    origin: complex = 0j
    facing: complex = 1 + 0j

    @property
    def pose(self) -> tuple[float, float, float]:
        return self.origin.real, self.origin.imag, cmath.phase(self.facing)

    def holding(self, other: "Placement") -> "Placement":
        """Where a frame lies that lies at `other` in this one."""
        return Placement(self.origin + other.origin * self.facing, self.facing * other.facing)

    def outer(self, places: np.ndarray) -> np.ndarray:
        return self.origin + places * self.facing

    def inner(self, place: complex) -> complex:
        return (place - self.origin) * self.facing.conjugate()


class MapWalls:
    """Places are in the odometry's frame, in which the map lies at `frame`."""

    def __init__(self, navmesh: NavMesh, size: float) -> None:
        """`size` is the radius of the disc that holds the robot."""
        self._barriers = compile_level(navmesh.level, dataclasses.replace(navmesh.body, radius=navmesh.radius))
        barriers = self._barriers.barriers
        faces, pillars = (
            barriers[barriers["length"] > 0],
            barriers[(barriers["length"] == 0) & (barriers["thickness"] > 0)],
        )
        starts = faces["x"] + 1j * faces["y"]
        ends = starts + faces["length"] * (faces["along_x"] + 1j * faces["along_y"])
        rings = shapely.boundary(shapely.buffer(shapely.points(pillars["x"], pillars["y"]), pillars["thickness"]))
        self._lines = shapely.STRtree([*shapely.linestrings(as_pairs(np.column_stack([starts, ends]))), *rings])
        self._reach, self._found_at, self._points = size + REACH, complex(math.inf), np.empty(0, complex)

    def near(self, position: complex, frame: Placement) -> np.ndarray:
        place = frame.inner(position)
        if abs(place - self._found_at) > REFRESH:
            square = shapely.Point(place.real, place.imag).buffer(self._reach, cap_style="square")
            lines = shapely.intersection(self._lines.geometries[self._lines.query(square)], square)
            self._points = as_complex(shapely.get_coordinates(shapely.segmentize(lines, SPACING)))
            self._found_at = place
        return frame.outer(self._points)

    def ranges(self, sensor: complex, heading: float, angles: np.ndarray, frame: Placement) -> np.ndarray:
        """What evenly spaced beams would read, if they saw these walls."""
        ranges, step = np.empty(len(angles)), (angles[-1] - angles[0]) / max(len(angles) - 1, 1)
        facing = cmath.rect(1.0, heading) * frame.facing.conjugate()
        beams = Beams(frame.inner(sensor), facing, angles[0], max(step, 1e-6), np.exp(1j * angles), 2 * self._reach)
        cast_on_level(self._barriers, 0, beams, ranges)
        return np.where(ranges < beams.reach, ranges, np.inf)
