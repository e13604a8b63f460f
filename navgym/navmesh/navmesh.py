"""The navigation mesh of a level, for one body."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike

from navgym.body import Body
from navgym.errors import NavgymError, NoPath, require_choice, require_positive
from navgym.geometry import as_complex, as_pairs
from navgym.level.edges import Stop
from navgym.level.level import Level, polygons_of
from navgym.level.terrain import closed_areas
from navgym.navmesh.build import build_mesh
from navgym.navmesh.graphs import GRAPHS, graph_path
from navgym.navmesh.ledges import Heights, bands, with_ledges
from navgym.navmesh.locate import locate_all, nearest
from navgym.navmesh.search import shortest_route
from navgym.navmesh.space import grown_pillars, shifted, shrunk, without
from navgym.navmesh.tiles import is_large, shrunk_in_tiles
from navgym.progress import step

FAR = 4096.0  # metres: a level further than this from (0, 0) is meshed about an origin of its own
HAIR = 0.01  # metres that an end of a path may be moved even at radius 0
LEAST_BRINK = 0.01  # metres between a path and the top of a ledge
LEAST_SIDES_KEPT = 5000  # smaller meshes are quick to sum, and a training holds thousands of them

_CLOSED = {
    Stop.HAZARD: "in a hazard",
    Stop.WATER: "in water, and the body cannot swim",
    Stop.CEILING: "under too low a ceiling",
}


@dataclass(frozen=True, eq=False)
class Path:
    """A way through a level. Where an end was too near a wall, `points` has the nearest usable point instead."""

    points: np.ndarray  # (k, 2), from start to goal
    length: float
    start_moved: bool = False
    goal_moved: bool = False


class NavMesh:
    """The places where the centre of a body may be, as convex cells.

    `radius` is the clearance that paths keep: by default the body's own. Whatever it exceeds the body's by is also
    kept from the tops of ledges.
    """

    def __init__(self, level: Level, radius: float | None = None, *, body: Body | None = None) -> None:
        if radius is not None:
            require_positive("radius", radius, or_zero=True)
        self.level = level
        self.body = body or (Body() if radius is None else Body(radius=radius))
        self.radius = float(self.body.radius if radius is None else radius)
        left, bottom, right, top = level.bounds.bounds
        self._origin = complex(round((left + right) / 2 / FAR), round((bottom + top) / 2 / FAR)) * FAR
        self._kept_areas: dict[int | str | None, np.ndarray] = {}
        with step(f"Building the navmesh for radius {self.radius:g} m"):
            self._build()

    def _build(self) -> None:
        level, radius = self.level, self.radius
        in_tiles = is_large(self._open_ground)
        area = self._shrunk_in_tiles() if in_tiles else shrunk(shifted(self._open_ground, -self._origin), radius)
        if len(level.pillars):
            centres = as_complex(level.pillars[:, :2]) - self._origin
            area = without(area, grown_pillars(centres, level.pillars[:, 2], radius))
        heights = None if level.is_flat else Heights.of(level, self.body, self._origin)
        if heights is None or not len(heights.rises) + len(heights.falls):
            self._area, self.arrays = area, build_mesh(area, self._origin, in_tiles)
            return
        brink = max(radius - self.body.radius, LEAST_BRINK)
        safe = without(area, bands(heights.falls, max(radius, LEAST_BRINK), brink))
        self._area = without(safe, bands(heights.rises, radius, brink))
        self.arrays = with_ledges(build_mesh(self._area, self._origin, in_tiles), heights, safe, radius, brink)

    def _shrunk_in_tiles(self) -> shapely.Geometry:
        """A margin is taken off the body's own area, which is far simpler than the walls and serves all its meshes."""
        least = min(self.radius, self.body.radius)
        bare = self.level.derived(
            ("shrunk", least, None if self.level.is_flat else self.body),
            lambda: shrunk_in_tiles(shifted(self._open_ground, -self._origin), least),
        )
        return shrunk_in_tiles(bare, self.radius - least)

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
        if isinstance(part, str):
            require_choice("part", part, ["largest"])
        elif part is not None:
            part = int(cells["part"][self._usable(part, "point of the part").cell])
        totals = self._running_areas(part)
        pick, along, out = rng.random((3, count))
        chosen = sides[np.searchsorted(totals, pick * totals[-1], side="right")]
        centres = cells["centre"][chosen["cell"]]
        points = centres + np.sqrt(out) * (
            along * (chosen["start"] - centres) + (1 - along) * (chosen["end"] - centres)
        )
        return as_pairs(points + self._origin)

    def _running_areas(self, part: int | str | None) -> np.ndarray:
        """Over the triangles from each side to its cell's centre. A large mesh keeps those of its last two parts."""
        if part in self._kept_areas:
            return self._kept_areas[part]
        cells, sides = self.arrays.cells, self.arrays.sides
        centres, parts = cells["centre"][sides["cell"]], cells["part"][sides["cell"]]
        weights = np.abs(((sides["start"] - centres).conj() * (sides["end"] - centres)).imag)
        if part is not None:
            weights *= parts == (np.bincount(parts, weights).argmax() if part == "largest" else part)
        totals = np.cumsum(weights)
        if len(sides) > LEAST_SIDES_KEPT:
            self._kept_areas = dict([*self._kept_areas.items(), (part, totals)][-2:])
        return totals

    def path(self, start: ArrayLike, goal: ArrayLike, method: str = "exact", smooth: bool = False) -> Path:
        """A path from start to goal, by default the shortest. Raises NoPath, with the reason, if there is none.

        The other methods search a graph of the cells' "centres", the "midpoints" of their shared sides, their
        "vertices", or those last two ("hybrid"). `smooth` then drops each point whose neighbours see each other.
        """
        require_choice("method", method, ("exact", *GRAPHS))
        first, last = self._usable(start, "start"), self._usable(goal, "goal")
        cost, turns = shortest_route(self.arrays, self.arrays.meshes[0], first.point, last.point)
        if cost == np.inf:
            blockers = "walls or narrow gaps" if self.level.is_flat else "walls, narrow gaps or terrain"
            raise NoPath(
                f"The goal {_text(goal)} is cut off from the start {_text(start)}: "
                f"{blockers} stop a body of radius {self.radius:g} m."
            )
        if method == "exact":
            points = np.concatenate([[first.point], self.arrays.turns["point"][turns[::-1]], [last.point]])
        else:
            points = graph_path(self.arrays, first.point, last.point, method, smooth)
        return Path(as_pairs(points + self._origin), float(np.abs(np.diff(points)).sum()), first.moved, last.moved)

    @cached_property
    def _open_ground(self) -> shapely.Geometry:
        if self.level.is_flat:
            return self.level.unwalled
        closed = shapely.union_all(list(closed_areas(self.level, self.body).values()))
        return shapely.difference(self.level.unwalled, closed)

    def _usable(self, point: Any, role: str) -> "_End":
        """The point, or the nearest usable one if it is only a little too near a wall."""
        given = _as_point(point, role)
        reach = 2 * self.radius + HAIR
        cell, usable = nearest(self.arrays, self.arrays.meshes[0], given - self._origin, reach, role == "goal")
        if cell >= 0 and usable == given - self._origin:
            return _End(cell, usable, moved=False)
        if cell >= 0 and self._is_slight(given, usable + self._origin):
            return _End(cell, usable, moved=True)
        raise NoPath(f"The {role} {_text(point)} is {self._what_blocks(given)}.")

    def _is_slight(self, given: complex, usable: complex) -> bool:
        """Whether a move starts no deeper than half the radius in an obstacle, and passes through no wall."""
        most_depth, pillars = self.radius / 2 + HAIR, self.level.pillars
        if (np.abs(as_complex(pillars[:, :2]) - given) < pillars[:, 2] - most_depth).any():
            return False
        if abs(usable - given) <= self.radius + HAIR:  # too short for either, since it ends a radius from all walls
            return True
        move = shapely.LineString(as_pairs(np.array([given, usable])))
        in_the_open = shapely.get_parts(move.intersection(self._open_ground))
        return len(in_the_open) == 1 and move.length - in_the_open[0].length <= most_depth

    def _what_blocks(self, point: complex) -> str:
        level, place = self.level, shapely.Point(point.real, point.imag)
        if not any(shapely.Polygon(polygon.exterior).covers(place) for polygon in polygons_of(level.bounds)):
            return "outside the level or inside a wall"
        if not shapely.covers(level.unwalled, place):
            return "inside a wall"
        if (np.abs(as_complex(level.pillars[:, :2]) - point) < level.pillars[:, 2]).any():
            return "inside a pillar"
        for kind, area in closed_areas(level, self.body).items():
            if shapely.covers(area, place):
                return _CLOSED[kind]
        return f"in a place too {'narrow' if level.is_flat else 'narrow or steep'} for a radius of {self.radius:g} m"


class _End(NamedTuple):
    cell: int
    point: complex
    moved: bool


def _as_point(point: Any, role: str) -> complex:
    try:
        x, y = np.asarray(point, dtype=float).tolist()
        if math.isfinite(x) and math.isfinite(y):
            return complex(x, y)
    except (TypeError, ValueError):
        pass
    raise NavgymError(f"The {role} must be a pair of finite numbers (x, y), not {point!r}.")


def _text(point: Any) -> str:
    return "({:.10g}, {:.10g})".format(*np.asarray(point, dtype=float))
