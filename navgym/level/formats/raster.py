"""Grids of cells as exact polygons."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from navgym.errors import LevelError
from navgym.level.formats.limits import MAX_VERTICES, require_within
from navgym.level.level import MAX_COORDINATE


def cells_to_area(cells: np.ndarray) -> shapely.MultiPolygon:
    """The area of the true cells, where `cells[y, x]` covers [x, x+1] x [y, y+1].

    Every vertex is a real corner, and cells that touch only at a corner are not joined there.
    """
    padded = np.pad(cells, 1).astype(np.int8)
    segments = np.concatenate([_borders_along_rows(padded), _borders_along_rows(padded.T)[:, :, ::-1]])
    require_within(len(segments), MAX_VERTICES, "vertices")
    faces = shapely.get_parts(shapely.polygonize(np.asarray(shapely.linestrings(segments))))
    x, y = shapely.get_coordinates(shapely.point_on_surface(faces)).astype(int).T
    return shapely.MultiPolygon(faces[cells[y, x]].tolist())


def _borders_along_rows(padded: np.ndarray) -> np.ndarray:
    """The longest (n, 2, 2) segments between rows that keep the true cells on one side."""
    side = padded[1:] - padded[:-1]
    changes = side[:, 1:] != side[:, :-1]
    require_within(int(np.count_nonzero(changes)), MAX_VERTICES, "vertices")
    y, x = np.nonzero(changes)
    points = np.column_stack([x, y]).astype(float)
    starts = np.flatnonzero(side[y, x + 1])
    return np.stack([points[starts], points[starts + 1]], axis=1)


def placed(
    area: BaseGeometry, scale: float, origin: tuple[float, float] = (0.0, 0.0), yaw: float = 0.0
) -> BaseGeometry:
    """An area scaled and turned about (0, 0), which then moves to `origin`."""
    if not scale * float(np.abs(area.bounds).max()) <= MAX_COORDINATE:
        raise LevelError(f"It has a coordinate that is NaN, infinite or beyond {MAX_COORDINATE:g} m.")
    cos, sin = scale * np.cos(yaw), scale * np.sin(yaw)
    return shapely.transform(area, lambda points: origin + points[:, :1] * (cos, sin) + points[:, 1:] * (-sin, cos))
