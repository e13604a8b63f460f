"""An OccupancyGrid as the map or as the keep-out mask, and the level that the two leave."""

import cmath
from typing import Any, NamedTuple

import numpy as np
import shapely

from navgym.errors import NavgymError
from navgym.geometry import as_complex, as_pairs
from navgym.level.formats.raster import cells_to_area, placed
from navgym.level.formats.ros import HIGHEST_WALKABLE
from navgym.level.level import Level
from navgym_agents.pilot.laser.map_walls import Placement
from navgym_agents.pilot.ros.messages import frame_of, plane_frame

MOST_CELLS = 64_000_000
OPEN_ROUND = 500.0  # metres round the grids that are free, since a map may still grow


class Occupancy(NamedTuple):
    frame: str
    origin: Placement
    resolution: float
    width: int
    blocked: bytes  # one for each cell, so that two grids compare by value

    def area(self) -> shapely.Geometry:
        cells = np.frombuffer(self.blocked, bool).reshape(-1, self.width)
        if not cells.any():
            return shapely.Polygon()
        place = self.origin.origin
        return placed(cells_to_area(cells), self.resolution, (place.real, place.imag), cmath.phase(self.origin.facing))


def read_grid(message: Any) -> Occupancy:
    """Unknown cells are free: the lidar will tell."""
    info = message.info
    if not 0 < info.width * info.height == len(message.data) <= MOST_CELLS or not 0 < info.resolution < 100:
        raise NavgymError(
            f"A grid needs a resolution in metres, and width times height cells, at most {MOST_CELLS:,}. This one has "
            f"{len(message.data)} for {info.width} by {info.height}, of {info.resolution:g} m."
        )
    turn, place = info.origin.orientation, info.origin.position
    has_turn = any((turn.x, turn.y, turn.z, turn.w))
    origin = plane_frame("The grid", place, turn) if has_turn else Placement(complex(place.x, place.y))
    blocked = np.asarray(message.data, np.int8) > HIGHEST_WALKABLE
    return Occupancy(frame_of(message), origin, float(info.resolution), int(info.width), blocked.tobytes())


def level_of(grids: list[tuple[Occupancy, Placement]]) -> Level | None:
    """Each grid comes with where its frame lies in the level's. None if no cell is blocked."""
    areas = [shapely.transform(grid.area(), lambda xy, at=at: as_pairs(at.outer(as_complex(xy)))) for grid, at in grids]  # type: ignore[misc]
    blocked = shapely.union_all(areas)
    if blocked.is_empty:
        return None
    return Level(blocked.envelope.buffer(OPEN_ROUND, join_style="mitre") - blocked)
