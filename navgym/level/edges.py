"""Directed edges, the form in which a level blocks a body."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
import shapely

from navgym.level.level import polygons_of


class Stop(IntEnum):
    """What ends a walk. A drop stops the body's centre; all the others stop its disc."""

    NONE = 0
    WALL = 1
    RISE = 2
    DROP = 3
    HAZARD = 4
    WATER = 5
    CEILING = 6
    BODY = 7


class Edges(NamedTuple):
    """Edges of one kind. Each stops motion from its right, so obstacles wind counter-clockwise."""

    kind: Stop
    segments: np.ndarray  # (n, 2, 2): start and end; edges that join share their point exactly


def outline(area: shapely.Geometry, *, blocks_inside: bool) -> np.ndarray:
    """The (n, 2, 2) segments around an area, directed to keep a body out of it or else within it."""
    polygons = shapely.orient_polygons(polygons_of(area), exterior_cw=not blocks_inside)
    points, ring = shapely.get_coordinates(shapely.get_rings(polygons), return_index=True)
    segments = np.stack([points[:-1], points[1:]], axis=1)
    return segments[(ring[:-1] == ring[1:]) & (points[:-1] != points[1:]).any(axis=1)]
