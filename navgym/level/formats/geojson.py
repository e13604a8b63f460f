"""GeoJSON: polygons are the walkable area, and a feature with a `kind` property is a region."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from navgym.errors import LevelError
from navgym.level.formats.limits import MAX_VERTICES, require_within
from navgym.level.formats.regions import make_region, with_numbers
from navgym.level.formats.text import as_table, as_tables, naming, parse_json, quoted, read_text
from navgym.level.formats.wkt import join_floors
from navgym.level.level import MAX_COORDINATE, Level, Region, as_area

EQUATOR_RADIUS, ECCENTRICITY_SQUARED = 6_378_137.0, 0.00669437999014  # WGS 84
SMALLEST_LEVEL = 0.5  # a plan narrower than this many units must be in degrees
WITHOUT_AREA = ("Point", "MultiPoint", "LineString", "MultiLineString")

ToMetres = Callable[[np.ndarray], np.ndarray]


def read_geojson(path: Path, *, scale: float | None = None, degrees: bool | None = None) -> Level:
    if degrees and scale is not None:
        raise LevelError("Degrees of longitude and latitude take no scale. Give one of the two options.")
    text = read_text(path)
    require_within(text.count("["), MAX_VERTICES, "vertices")
    features = _features(parse_json(text))
    shapes = []
    for position, feature in enumerate(features, 1):
        with naming(f"feature {position}"):
            shapes.append(shapely.MultiPolygon(_polygons(feature.get("geometry"))))
    if all(shape.is_empty for shape in shapes):
        raise LevelError("It holds no polygon. The walkable area must be a Polygon or MultiPolygon.")
    to_metres, note = _projection(shapely.total_bounds(shapes), scale, degrees)
    notes = [f"Polygons without a `kind` are walkable and their holes are walls; {note}"]

    floors, regions, skipped = [], [], 0
    for position, (feature, shape) in enumerate(zip(features, shapely.transform(shapes, to_metres), strict=True), 1):
        properties = as_table(feature.get("properties") or {}, f"The properties of feature {position}")
        if shape.is_empty:
            skipped += 1
        elif properties.get("kind") in (None, ""):
            floors += shape.geoms
        else:
            regions.append(_region(properties, shape, position, to_metres))
    if skipped:
        notes.append(f"Features without a polygon ({skipped}) were left out.")
    if not floors:
        raise LevelError("Every polygon has a `kind`. Add one without, for the level's outline.")
    return Level(join_floors(floors, notes), regions, notes=notes)


def _features(document: dict[str, Any]) -> list[dict[str, Any]]:
    if "type" not in document:
        raise LevelError("It is neither GeoJSON, which has a `type`, nor a Tiled map, which has `layers`.")
    if document["type"] == "FeatureCollection":
        return as_tables(document.get("features"), "`features`")
    return [document if document["type"] == "Feature" else {"geometry": document}]


def _polygons(geometry: Any) -> list[shapely.Polygon]:
    if geometry is None or (kind := as_table(geometry, "A geometry").get("type")) in WITHOUT_AREA:
        return []
    if kind == "GeometryCollection":
        return [each for part in as_tables(geometry.get("geometries"), "`geometries`") for each in _polygons(part)]
    if kind not in ("Polygon", "MultiPolygon"):
        raise LevelError(f"{quoted(kind)} is not a GeoJSON geometry type.")
    try:
        parts = [geometry["coordinates"]] if kind == "Polygon" else geometry["coordinates"]
        rings = [[np.array([point[:2] for point in ring], float) for ring in part] for part in parts if part != []]
        if all((np.abs(ring) <= MAX_COORDINATE).all() for part in rings for ring in part):
            return [shapely.Polygon(part[0], part[1:]) for part in rings]
    except (TypeError, ValueError, LookupError, OverflowError, shapely.errors.ShapelyError):
        raise LevelError(f"The coordinates of a {kind} must be rings of at least three [x, y] corners.") from None
    raise LevelError(f"A coordinate is NaN, infinite or beyond {MAX_COORDINATE:g}.")


def _projection(bounds: np.ndarray, scale: float | None, degrees: bool | None) -> tuple[ToMetres, str]:
    west, south, east, north = bounds
    on_globe = max(-west, east) <= 180 and max(-south, north) <= 90
    if degrees is None:
        degrees = scale is None and on_globe and max(east - west, north - south) < SMALLEST_LEVEL
    if not degrees:
        unit = scale or 1.0
        return lambda points: points * unit, f"one unit is {unit:g} m (degrees=true reads longitude and latitude)."
    if not on_globe:
        raise LevelError("Its coordinates are too large for longitude and latitude. Leave out `degrees`.")
    latitude = np.radians((south + north) / 2)
    bulge = 1 - ECCENTRICITY_SQUARED * np.sin(latitude) ** 2
    radii = EQUATOR_RADIUS * np.array([np.cos(latitude) / bulge**0.5, (1 - ECCENTRICITY_SQUARED) / bulge**1.5])
    note = f"degrees became metres east and north of longitude {west:.7f}, latitude {south:.7f}."
    return lambda points: np.radians(points - (west, south)) * radii, note


def _region(properties: dict[str, Any], shape: BaseGeometry, position: int, to_metres: ToMetres) -> Region:
    name = str(properties.get("name") or "")
    label = f"Region {name!r}" if name else f"Feature {position}"
    keys = with_numbers(properties, label)
    for key in keys.keys() & {"from", "to"}:
        keys[key][:2] = to_metres(np.array(keys[key][:2]))
    return make_region(keys, as_area(shape, label), name, label)
