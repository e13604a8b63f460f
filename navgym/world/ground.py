"""A level as one kind of body meets it."""

from functools import cache, cached_property

import numpy as np

from navgym.body import Body
from navgym.level.barriers import BARRIER, Barriers, compile_edges, compile_level
from navgym.level.edges import Edges, Stop, outline
from navgym.level.level import Level
from navgym.level.terrain import height_edges, slow_areas
from navgym.world.level_space import LevelSpace

# A laser a hand above the floor: whatever rises higher is a wall to it, and no drop is.
LASER = Body(step_height=0.1, max_slope=0.05, safe_drop=1e9)


class Ground:
    """What stops, slows and shows to a body in a level, each compiled when first needed."""

    def __init__(self, level: Level | None, body: Body) -> None:
        self.level, self.body = level, body
        self._spaces: dict[tuple[float, bool], LevelSpace] = {}

    @cached_property
    def barriers(self) -> Barriers:
        return compile_level(self.level, self.body)

    @cached_property
    def laser_barriers(self) -> Barriers:
        if self.level is None or self.level.is_flat:
            return self.barriers
        walls = Edges(Stop.WALL, outline(self.level.unwalled, blocks_inside=False))
        return compile_edges([walls, *height_edges(self.level, LASER)], self.level.pillars)

    @cached_property
    def slow_faces(self) -> np.ndarray:
        """The faces around the places where the body swims or crawls."""
        if self.level is None or self.level.is_flat:
            return np.empty(0, BARRIER)
        areas = slow_areas(self.level, self.body).items()
        barriers = compile_edges([Edges(kind, outline(area, blocks_inside=True)) for kind, area in areas]).barriers
        return barriers[barriers["length"] > 0]

    def space(self, radius: float, laser: bool = False) -> LevelSpace:
        if (radius, laser) not in self._spaces:
            self._spaces[radius, laser] = LevelSpace(self.laser_barriers if laser else self.barriers, radius)
        return self._spaces[radius, laser]


def ground_of(level: Level | None, body: Body) -> Ground:
    if level is None:
        return empty_plane()
    return level.derived(("ground", None if level.is_flat else body), lambda: Ground(level, body))


@cache
def empty_plane() -> Ground:
    return Ground(None, Body())
