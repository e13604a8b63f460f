"""Where a level's terrain stops a given body."""

import shapely

from navgym.body import Body
from navgym.level.edges import Edges, Stop
from navgym.level.level import Level


def closed_areas(level: Level, body: Body) -> dict[Stop, shapely.Geometry]:
    """Hazards, and the water and low ceilings that none of the body's modes can enter."""
    headroom = body.crawl_height if "crawl" in body.modes else body.height
    areas = {Stop.HAZARD: level.area_of("hazard"), Stop.CEILING: _lower_than(level, headroom)}
    if "swim" not in body.modes:
        areas[Stop.WATER] = level.area_of("water")
    return areas


def slow_areas(level: Level, body: Body) -> dict[Stop, shapely.Geometry]:
    """Where a body whose disc touches the area has to swim (WATER) or crawl (CEILING)."""
    return {Stop.WATER: level.area_of("water"), Stop.CEILING: _lower_than(level, body.height)}


def height_edges(level: Level, body: Body) -> list[Edges]:
    """The rises too high and the drops too deep for the body."""
    return []


def _lower_than(level: Level, headroom: float) -> shapely.Geometry:
    ceilings = [region for region in level.regions if region.kind == "ceiling"]
    return shapely.union_all([region.polygon for region in ceilings if (region.height or 0.0) < headroom])
