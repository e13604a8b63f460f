"""A level as convex meshes in MuJoCo, with the queries that TracePilot asks of an engine. z is up."""

import math
from collections.abc import Iterator, Sequence

import mujoco
import numpy as np
import shapely

from navgym.geometry import as_complex
from navgym.level.heights import Slope
from navgym.level.level import Level, Region, polygons_of

BEDROCK, WALL_TOP, ROOF = -6.0, 4.0, 0.2  # metres
TOUCH = 1e-4
DOWN, LEVEL_ONLY = np.array([0.0, 0.0, -1.0]), np.array([1, 0, 0, 0, 0, 0], np.uint8)
Point = Sequence[float]


class Solids:
    def __init__(self, solids: list[np.ndarray], hazards: shapely.Geometry) -> None:
        """Each solid is the convex hull of its (k, 3) corners."""
        spec = mujoco.MjSpec()
        for number, corners in enumerate(solids):
            spec.add_mesh(name=str(number), uservert=corners.ravel().tolist())
            spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=str(number))
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_CYLINDER, size=[1, 1, 0], group=1)
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        mujoco.mj_kinematics(self._model, self._data)
        self._low, self._high = (np.array([end(each, axis=0) for each in solids]) for end in (np.min, np.max))
        self._body, self._hazards = len(solids), hazards
        shapely.prepare(hazards)

    def floor(self, point: Point, depth: float) -> float | None:
        distance = mujoco.mj_ray(self._model, self._data, np.array(point), DOWN, LEVEL_ONLY, True, -1, None)
        return distance if 0 <= distance <= depth else None

    def hazard(self, point: Point) -> bool:
        return bool(shapely.contains_xy(self._hazards, point[0], point[1]))

    def sweep(self, start: Point, end: Point, radius: float, height: float) -> float:
        """MuJoCo has no sweep. But a convex gap closes no faster than it does now, so each is closed in a few steps."""
        half = np.array([radius, radius, height / 2])
        centre, way = np.add(start, (0, 0, height / 2)), np.subtract(end, start)
        low, high = np.minimum(centre, centre + way) - half, np.maximum(centre, centre + way) + half
        self._model.geom_size[self._body, :2] = half[1:]
        free, nearest = 1.0, np.zeros(6)
        for solid in np.flatnonzero(((self._low < high) & (self._high > low)).all(axis=1)).tolist():
            share = 0.0
            while share < free:
                self._data.geom_xpos[self._body] = centre + share * way
                gap = mujoco.mj_geomDistance(self._model, self._data, self._body, solid, 1e3, nearest)
                if gap < TOUCH:
                    free = share
                    break
                closing = (nearest[3:] - nearest[:3]) @ way / gap
                share += (gap - TOUCH / 2) / closing if closing > 0 else math.inf
        return free


def solids_of(level: Level) -> Solids:
    """For a body that neither swims nor crawls, so water is a hazard. Regions must not overlap, as in `terrain`."""
    pits = [region.polygon for region in level.regions if region.kind == "floor" and (region.height or 0) < 0]
    outside = level.bounds.buffer(1.0, join_style="mitre") - level.bounds
    solids = [*_prisms(level.bounds - shapely.union_all(pits), BEDROCK, 0.0), *_prisms(outside, BEDROCK, WALL_TOP)]
    for region in level.regions:
        solids += _solids_of(region)
    hazards = [region.polygon for region in level.regions if region.kind in ("hazard", "water")]
    return Solids(solids, shapely.union_all(hazards))


def _solids_of(region: Region) -> Iterator[np.ndarray]:
    height = region.height or 0.0
    if region.kind in ("floor", "wall"):
        yield from _prisms(region.polygon, BEDROCK, height if region.kind == "floor" else WALL_TOP)
    elif region.kind == "ceiling":
        yield from _prisms(region.polygon, height, height + ROOF)
    elif region.kind == "ramp":
        slope = Slope.of(region)
        for corners in _prisms(region.polygon, BEDROCK, 0.0):
            share = slope.local(as_complex(corners[:, :2].copy())).real / slope.run
            corners[:, 2] += slope.base + slope.climb * share
            yield corners
    elif region.kind == "stairs" and region.steps:
        slope = Slope.of(region)
        for step in range(region.steps):
            strip = slope.origin + slope.direction * (slope.run * step / region.steps + 99 * np.array([1j, 1, -1j]))
            above = region.polygon & shapely.Polygon(np.column_stack([strip.real, strip.imag]))
            yield from _prisms(above, BEDROCK, slope.base + slope.climb * (step + 1) / region.steps)


def _prisms(area: shapely.Geometry, bottom: float, top: float) -> Iterator[np.ndarray]:
    is_convex = area.convex_hull.area < area.area * (1 + 1e-9)
    for part in polygons_of(area if is_convex else shapely.constrained_delaunay_triangles(area)):
        outline = shapely.get_coordinates(part)[:-1]
        yield np.array([(x, y, z) for z in (bottom, top) for x, y in outline])
