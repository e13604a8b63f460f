"""Well-known text: the polygons are the walkable area, as in JuPedSim and PedPy."""

import re
from pathlib import Path

import numpy as np
import shapely

from navgym.errors import LevelError
from navgym.level.formats.limits import MAX_VERTICES, require_within
from navgym.level.formats.raster import placed
from navgym.level.formats.text import limit_brackets, read_text
from navgym.level.level import Area, Level, as_area, polygons_of


def read_wkt(path: Path, *, scale: float = 1.0) -> Level:
    text = re.sub(r"(?im)^[ \t]*(#.*|SRID=\d+;)", "", read_text(path)).strip().strip('"')
    limit_brackets(text, b"(", b")")
    require_within(text.count(","), MAX_VERTICES, "vertices")
    try:
        with np.errstate(all="ignore"):
            geometry = shapely.GeometryCollection(list(shapely.from_wkt(re.split(r"(?<=\));?\s+(?=[A-Za-z])", text))))
    except (shapely.errors.ShapelyError, NotImplementedError) as error:
        raise LevelError(f"It is not valid WKT, or is cut short ({str(error).strip()[:200]}).") from None
    polygons = polygons_of(geometry)
    if not polygons:
        raise LevelError("It holds no polygon. The walkable area must be a POLYGON or MULTIPOLYGON.")
    notes = [f"Polygons are walkable and their holes are walls; one unit is {scale:g} m."]
    if shapely.get_num_coordinates(geometry) > shapely.get_num_coordinates(polygons).sum():
        notes.append("Points and lines were left out.")
    return Level(placed(join_floors(polygons, notes), scale), notes=notes)


def join_floors(polygons: list[shapely.Polygon], notes: list[str]) -> Area:
    """The union of walkable polygons. Warns in `notes` of those that may have been meant as obstacles."""
    floors = [as_area(polygon, f"Polygon {position}") for position, polygon in enumerate(polygons, 1)]
    if len(floors) == 1:
        return floors[0]
    outer, inner = shapely.STRtree(floors).query(floors, "contains")
    if swallowed := len(set(inner[outer != inner])):
        notes.append(f"Polygons that lie within others ({swallowed}) count as floor too. Make obstacles holes.")
    return as_area(shapely.union_all(floors), "The walkable area")
