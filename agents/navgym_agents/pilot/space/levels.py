"""A level's walls as pymunk shapes, a space's fixed shapes as a level, and whether a level and a space agree."""

import itertools
from typing import Any

import numpy as np
import pymunk
import shapely

from navgym.errors import NavgymError, require_positive
from navgym.level.barriers import Barriers
from navgym.level.edges import Stop
from navgym.level.level import Level, Region, polygons_of
from navgym.planning.segments import SEGMENT
from navgym_agents.pilot.space.planner import Planner
from navgym_agents.pilot.space.shapes import STATIC, corners_of

LEAST_THICKNESS = 1e-5  # of the space's extent, which a segment without a radius is given
MOST_UNBACKED = 0.25  # the share of a navmesh's inner walls that may be missing from the space
MOST_UNKNOWN = 0.5  # and the share of the space's walls that may stand on the navmesh's open ground


def add_walls(space: pymunk.Space, level: Level, thickness: float = 0.0) -> list[pymunk.Shape]:
    """Put the level's outline, walls and pillars in the space, as static segments and circles, and return those.

    Coordinates are taken as they are, so load the level in the game's units. A segment's radius is half `thickness`.
    """
    _require_space(space)
    require_positive("thickness", thickness, or_zero=True)
    if not isinstance(level, Level):
        raise NavgymError(f"level must be a Level, such as navgym.load_level(path) gives, not {level!r:.80}.")
    shapes: list[pymunk.Shape] = [
        pymunk.Segment(space.static_body, start, end, thickness / 2)
        for ring in shapely.get_rings(polygons_of(level.unwalled))
        for start, end in itertools.pairwise(shapely.get_coordinates(ring).tolist())
        if start != end
    ]
    shapes += [pymunk.Circle(space.static_body, radius, (x, y)) for x, y, radius in level.pillars.tolist()]
    space.add(*shapes)
    return shapes


def level_from_space(space: pymunk.Space, bounds: Any = None, inside: Any = None) -> Level:
    """The space's solid static shapes as a level, in the space's units.

    `bounds` is its outline, by default the box round those shapes. Segments do not say which side is solid: given a
    point `inside`, the level is only the ground that is connected to it.
    """
    _require_space(space)
    shapes: list[Any] = [shape for shape in space.shapes if shape.body.body_type == STATIC and not shape.sensor]  # type: ignore[union-attr]
    if not shapes and bounds is None:
        raise NavgymError("The space has no solid static shape to take a level's extent from; pass bounds=.")
    cores = [
        shapely.multipoints([shape.body.local_to_world(at) for at in corners_of(shape)]).convex_hull for shape in shapes
    ]
    extent = np.ptp(shapely.total_bounds(cores).reshape(2, 2), axis=0).max() if shapes else 0.0
    pillars, walls, areas = [], [], []
    for shape, core in zip(shapes, cores, strict=True):
        radius = shape.radius or LEAST_THICKNESS * extent * (core.area == 0)
        areas.append(core.buffer(radius, quad_segs=4) if radius else core)
        if isinstance(shape, pymunk.Circle) and shape.radius:
            pillars.append((core.x, core.y, shape.radius))
        elif areas[-1].area:
            walls.append(Region("wall", areas[-1]))
    level = Level(shapely.box(*shapely.total_bounds(areas)) if bounds is None else bounds, walls, pillars)
    if inside is None:
        return level
    parts = [part for part in polygons_of(level.unwalled) if shapely.intersects_xy(part, *inside)]
    if not parts:
        raise NavgymError(f"inside must be a point on open ground, but {inside!r} is in a wall or out of bounds.")
    return Level(parts[0], pillars=pillars)


def _require_space(space: Any) -> None:
    if not isinstance(space, pymunk.Space):
        raise NavgymError(f"space must be a pymunk.Space, not {type(space).__name__}.")


def as_segments(compiled: Barriers, scale: float) -> np.ndarray:
    """The faces and pillars as SEGMENTs, scaled."""
    barriers = compiled.barriers[(compiled.barriers["length"] > 0) | (compiled.barriers["thickness"] > 0)]
    segments = np.zeros(len(barriers), SEGMENT)
    segments["start"] = (barriers["x"] + 1j * barriers["y"]) * scale
    segments["span"] = (barriers["along_x"] + 1j * barriers["along_y"]) * barriers["length"] * scale
    segments["radius"] = barriers["thickness"] * scale
    segments["is_ledge"] = np.isin(barriers["kind"], (Stop.RISE, Stop.DROP))
    return segments


def compare(level: Level, compiled: Barriers, scale: float, planner: Planner) -> tuple[np.ndarray, str]:
    """The SEGMENTs of a level that the space lacks, and a complaint if the two plainly disagree."""
    is_wall = compiled.barriers["kind"] == Stop.WALL
    others = as_segments(compiled._replace(barriers=compiled.barriers[~is_wall]), scale)
    walls = _cut(as_segments(compiled._replace(barriers=compiled.barriers[is_wall]), scale), 4 * planner.clearance)
    middles = walls["start"] + walls["span"] / 2
    is_missing = planner.rooms(middles) > planner.clearance / 2
    left, bottom, right, top = np.array(level.bounds.bounds) * scale + np.array([1, 1, -1, -1]) * planner.clearance
    is_inner = shapely.contains_xy(shapely.box(left, bottom, right, top), middles.real, middles.imag)
    missing = _share(walls[is_inner], is_missing[is_inner])

    own = _cut(planner.segments, 4 * planner.clearance)
    middles = (own["start"] + own["span"] / 2) / scale
    open_ground = level.unwalled.buffer(-planner.clearance / scale, join_style="mitre")
    unknown = _share(
        own[own["span"] != 0], shapely.contains_xy(open_ground, middles.real, middles.imag)[own["span"] != 0]
    )
    complaint = ""
    if missing > MOST_UNBACKED and len(own):
        complaint = f"{missing:.0%} of its walls are not in the space"
    elif unknown > MOST_UNKNOWN:
        complaint = f"{unknown:.0%} of the space's walls stand on its open ground"
    return np.concatenate([others, walls[is_missing]], dtype=SEGMENT), complaint


def _cut(segments: np.ndarray, longest: float) -> np.ndarray:
    counts = np.clip(np.ceil(np.abs(segments["span"]) / longest), 1, 1000).astype(int)
    pieces = np.repeat(segments, counts)
    pieces["span"] /= np.repeat(counts, counts)
    pieces["start"] += pieces["span"] * (np.arange(len(pieces)) - np.repeat(np.cumsum(counts) - counts, counts))
    return pieces


def _share(segments: np.ndarray, chosen: np.ndarray) -> float:
    lengths = np.abs(segments["span"]) + 2 * np.pi * segments["radius"] * (segments["span"] == 0)
    return float(lengths[chosen].sum() / max(lengths.sum(), 1e-300))
