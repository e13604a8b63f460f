"""The navigation mesh of a level, for one body."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from navgym.body import Body
from navgym.errors import NavgymError, NoPath, require_choice, require_positive
from navgym.level.level import Level, polygons_of
from navgym.level.terrain import closed_areas
from navgym.navmesh.build import build_mesh
from navgym.navmesh.locate import locate_all, nearest
from navgym.navmesh.mesh import as_complex, as_pairs
from navgym.navmesh.search import shortest_route
from navgym.navmesh.space import grown_pillars, shifted, shrunk, without

METHODS = ("exact",)
FAR = 4096.0  # metres: a level further than this from (0, 0) is meshed about an origin of its own
HAIR = 0.01  # metres that an end of a path may be moved even at radius 0


@dataclass(frozen=True, eq=False)
class Path:
    """A way through a level. Where an end was too near a wall, `points` has the nearest usable point instead."""

    points: np.ndarray  # (k, 2), from start to goal
    length: float
    start_moved: bool = False
    goal_moved: bool = False


class NavMesh:
    """The places where the centre of a body may be, as convex cells.

    `radius` is the clearance that paths keep: by default the body's own.
    """

    def __init__(self, level: Level, radius: float | None = None, *, body: Body | None = None) -> None:
        if radius is not None:
            require_positive("radius", radius, or_zero=True)
        self.level = level
        self.body = body or (Body() if radius is None else Body(radius=radius))
        self.radius = float(self.body.radius if radius is None else radius)
        left, bottom, right, top = level.bounds.bounds
        self._origin = complex(round((left + right) / 2 / FAR), round((bottom + top) / 2 / FAR)) * FAR
        area = shrunk(shifted(self._open_ground(), -self._origin), self.radius)
        centres = as_complex(level.pillars[:, :2]) - self._origin
        self._area = without(area, grown_pillars(centres, level.pillars[:, 2], self.radius)) if len(centres) else area
        self.arrays = build_mesh(self._area, self._origin)

    def __repr__(self) -> str:
        return f"NavMesh({self.level!r}, radius={self.radius:g}, {len(self.arrays.cells)} cells)"

    @cached_property
    def area(self) -> shapely.Geometry:
        """Where the centre may be."""
        return shifted(self._area, self._origin)

    @cached_property
    def cells(self) -> list[np.ndarray]:
        """The convex cells, each as (k, 2) corners, counter-clockwise."""
        corners = as_pairs(self.arrays.sides["start"] + self._origin)
        return [corners[first:end] for first, end in self.arrays.cells[["first", "end"]].tolist()]

    @cached_property
    def boundary_loops(self) -> list[np.ndarray]:
        """The edge of the mesh as loops of (k, 2) corners. Obstacles wind counter-clockwise, as RVO expects."""
        rings = shapely.get_rings(shapely.orient_polygons(polygons_of(self.area), exterior_cw=True))
        return [shapely.get_coordinates(ring)[:-1] for ring in rings]

    def contains(self, points: ArrayLike) -> np.ndarray:
        """Whether each of (..., 2) points is on the mesh or its edge."""
        coordinates = np.asarray(points, dtype=float)
        if coordinates.shape[-1:] != (2,):
            raise NavgymError(f"Points must have the shape (..., 2), not {coordinates.shape}.")
        cells = np.empty(coordinates.size // 2, np.int64)
        locate_all(self.arrays, as_complex(coordinates.reshape(-1, 2)) - self._origin, cells)
        return cells.reshape(coordinates.shape[:-1]) >= 0

    def sample(self, rng: np.random.Generator, count: int, part: Any = None) -> np.ndarray:
        """(count, 2) points spread evenly over the mesh, its "largest" connected part, or the part at a point."""
        cells, sides = self.arrays.cells, self.arrays.sides
        if not len(cells):
            raise NoPath(f"No place in the level has room for a body of radius {self.radius:g} m.")
        centres, parts = cells["centre"][sides["cell"]], cells["part"][sides["cell"]]
        to_start, to_end = sides["start"] - centres, sides["end"] - centres
        weights = np.abs((to_start.conj() * to_end).imag)
        if isinstance(part, str):
            require_choice("part", part, ["largest"])
            weights *= parts == np.bincount(parts, weights).argmax()
        elif part is not None:
            weights *= parts == cells["part"][self._usable(part, "point")[0]]
        totals = np.cumsum(weights)
        pick, along, out = rng.random((3, count))
        side = np.searchsorted(totals, pick * totals[-1], side="right")
        points = centres[side] + np.sqrt(out) * (along * to_start[side] + (1 - along) * to_end[side])
        return as_pairs(points + self._origin)

    def path(self, start: ArrayLike, goal: ArrayLike, method: str = "exact", smooth: bool = False) -> Path:
        """The shortest path from start to goal. Raises NoPath, with the reason, if there is none."""
        require_choice("method", method, METHODS)
        first_cell, first, start_moved = self._usable(start, "start")
        last_cell, last, goal_moved = self._usable(goal, "goal")
        mesh, parts = self.arrays.meshes[0], self.arrays.cells["part"]
        cost = np.inf
        if mesh["has_drops"] or parts[first_cell] == parts[last_cell]:
            cost, turns = shortest_route(self.arrays, mesh, first, last)
        if cost == np.inf:
            raise NoPath("The goal is cut off from the start.")
        points = np.concatenate([[first], self.arrays.turns["point"][turns[::-1]], [last]])
        return Path(as_pairs(points + self._origin), float(np.abs(np.diff(points)).sum()), start_moved, goal_moved)

    def _open_ground(self) -> shapely.Geometry:
        if self.level.is_flat:
            return self.level.unwalled
        return self.level.unwalled.difference(shapely.union_all(list(closed_areas(self.level, self.body).values())))

    def _usable(self, point: Any, role: str) -> tuple[int, complex, bool]:
        given = complex(*point) - self._origin
        cell, usable = nearest(self.arrays, self.arrays.meshes[0], given, 2 * self.radius + HAIR, role == "goal")
        if cell < 0:
            raise NoPath(f"The {role} is in a wall.")
        return cell, usable, usable != given
