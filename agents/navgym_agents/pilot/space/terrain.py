"""The parts of a game that pymunk does not know: floor heights, and a navmesh at its scale."""

import dataclasses
import math
from collections.abc import Mapping, Sequence

import numpy as np
import pymunk
import shapely

from navgym.body import Body
from navgym.errors import NavgymError
from navgym.level.barriers import Barriers, compile_edges
from navgym.level.level import Level, Region
from navgym.level.terrain import height_edges
from navgym.navmesh import NavMesh
from navgym.navmesh.fallback import PATH_MARGIN, fallback_meshes
from navgym_agents.pilot.space.shapes import corners_of

SNAP = 1e-6  # metres; steps that abut must share their edge exactly


def compile_steps(steps: Mapping[pymunk.Shape, float], body: Body, units_per_metre: float) -> Barriers:
    """The rises and drops that are too much for `body`, among floors of these heights on ground of height 0."""
    if not steps:
        return compile_edges([])
    floors = [Region("floor", _footprint(shape, units_per_metre), height) for shape, height in steps.items()]
    ground = shapely.box(*shapely.total_bounds([floor.polygon for floor in floors])).buffer(1.0, join_style="mitre")
    return compile_edges(height_edges(Level(ground, floors), body))


def _footprint(shape: pymunk.Shape, units_per_metre: float) -> shapely.Geometry:
    if shape.body is None:
        raise NavgymError("A shape that is marked as a step needs a body, such as space.static_body.")
    corners = np.array([shape.body.local_to_world(corner) for corner in corners_of(shape)]) / units_per_metre
    area = shapely.multipoints(corners).convex_hull.buffer(shape.radius / units_per_metre, quad_segs=8)  # type: ignore[attr-defined]
    return shapely.set_precision(area, SNAP)


def meshes_in_metres(navmesh: NavMesh, radius: float, margin: float, units_per_metre: float) -> Sequence[NavMesh]:
    """From the widest margin to none. Pilots of one size share them."""
    in_metres = navmesh.radius > 0 and _ratio(navmesh.radius, radius) < _ratio(navmesh.radius, radius * units_per_metre)
    factor = 1.0 if in_metres else 1 / units_per_metre
    level = navmesh.level.derived(("scaled", factor), lambda: _scaled(navmesh.level, factor))
    widest = max(navmesh.radius * factor - radius, margin + PATH_MARGIN)
    return fallback_meshes(level, dataclasses.replace(navmesh.body, radius=radius), (widest, margin + PATH_MARGIN / 4))


def _ratio(one: float, other: float) -> float:
    return abs(math.log(one / other))


def _scaled(level: Level, factor: float) -> Level:
    """The level with its plan scaled, and its heights as they are."""

    def area(polygon: shapely.Geometry) -> shapely.Geometry:
        return shapely.transform(polygon, lambda points: points * factor)

    def end(point: Sequence[float] | None) -> Sequence[float] | None:
        return None if point is None else (point[0] * factor, point[1] * factor, point[2])

    regions = [
        dataclasses.replace(region, polygon=area(region.polygon), start=end(region.start), end=end(region.end))
        for region in level.regions
    ]
    return Level(area(level.bounds), regions, level.pillars * factor)
