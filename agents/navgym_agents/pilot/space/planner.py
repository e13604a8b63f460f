"""The grid for one size and kind of bot, kept up to date with a space. Lengths are in the space's units."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
import pymunk

from navgym.planning.from_goal import GoalSearch, new_goal_search
from navgym.planning.grid import Layout
from navgym.planning.segments import (
    BUCKET,
    ENTRY,
    SEGMENT,
    Walls,
    forget_buckets,
    link_all,
    list_segments,
    measure_rooms,
)
from navgym_agents.pilot.space.fixed_shapes import FixedShapes, segments_of
from navgym_agents.pilot.space.jams import JAM, charge

MOST_CELLS = 4_000_000  # a larger space gets larger cells
MOST_PREPARED = 150_000  # cells that are worked out at the start; in a larger grid, searches do it as they go
BORDER = 6  # cells round the outermost shapes
SHAPES_AT_ONCE = 16  # changes beyond these wait for the next call
NEW_LEVEL = 1000  # unless they are so many that it is better to start again
CHANGES_KEPT = 64
JAMS_KEPT = 1.0  # seconds
SLACK = 0.2  # of its extent, on each side of a space that has been seen to grow


class Planner:
    """`blocks` says whether a fixed shape stops these bots, given its contact. `extra` are SEGMENTs of no shape."""

    search: GoalSearch
    _count: int  # of the segments, live or not
    _is_live: np.ndarray
    _used: int  # entries in the buckets' lists

    def __init__(
        self, fixed: FixedShapes, clearance: float, blocks: Callable[[Any, tuple[int, ...]], bool], extra: np.ndarray
    ) -> None:
        self.fixed, self.clearance, self._blocks = fixed, clearance, blocks
        self.version = self.searched_version = 0  # the number of changes so far
        self.changes: deque[tuple[complex, float]] = deque(maxlen=CHANGES_KEPT)  # the circles round the last ones
        # Who waits for a path, in order, each with the goal and the version at which its search began.
        self.queue: dict[tuple[Any, int], tuple[complex, int] | None] = {}
        self._extra = extra
        self._jams, self._jams_at = np.zeros(0, JAM), -math.inf
        self._read_all()

    def _read_all(self) -> None:
        self._stale: dict[pymunk.Shape, None] = {}
        extra = self._extra
        shapes = [shape for shape, pose in self.fixed.poses.items() if pose and self._blocks(shape, pose.contact)]
        segments, counts = segments_of(shapes)
        ends = len(extra) + np.cumsum(counts)
        self._spans = dict(zip(shapes, zip((ends - counts).tolist(), ends.tolist(), strict=True), strict=True))
        self._build(np.concatenate([extra, segments], dtype=SEGMENT))
        grid = self.search.search.grid
        if len(grid.nodes) <= MOST_PREPARED:
            link_all(self.search.walls, grid)

    @property
    def segments(self) -> np.ndarray:
        return self.search.walls.segments[: self._count][self._is_live[: self._count]]

    def notice(self, shape: pymunk.Shape) -> None:
        self._stale[shape] = None

    def note_jams(self, now: float, find: Callable[[], np.ndarray]) -> None:
        """Before a search: make it pay for the jams as they are now, unless those that it knows are recent."""
        if abs(now - self._jams_at) < JAMS_KEPT:
            return
        walls, grid, jams = self.search.walls, self.search.search.grid, find()
        charge(walls, grid, self._jams, True)
        charge(walls, grid, jams, False)
        if len(jams) or len(self._jams):
            self.searched_version = -1
        self._jams, self._jams_at = jams, now

    def rooms(self, points: np.ndarray) -> np.ndarray:
        """Each complex point's distance to the nearest wall, up to one and a half clearances."""
        rooms = np.empty(len(points))
        measure_rooms(self.search.walls, points, rooms)
        return rooms

    def catch_up(self) -> None:
        """Take in the shapes that have changed. Only the nodes near them are worked out again."""
        if len(self._stale) > NEW_LEVEL:
            self._read_all()
            self.version += CHANGES_KEPT + 1
        for _ in range(min(len(self._stale), SHAPES_AT_ONCE)):
            shape = next(iter(self._stale))
            del self._stale[shape]
            if span := self._spans.pop(shape, None):
                self._is_live[slice(*span)] = False
                self._list(*span, adds=False)
            if (pose := self.fixed.poses.get(shape)) and self._blocks(shape, pose.contact):
                self._add(shape)

    def _add(self, shape: pymunk.Shape) -> None:
        added, walls = segments_of([shape])[0], self.search.walls
        first, end = self._count, self._count + len(added)
        if end > len(walls.segments):
            walls = walls._replace(segments=np.resize(walls.segments, 2 * end))
            self.search, self._is_live = self.search._replace(walls=walls), np.resize(self._is_live, 2 * end)
        walls.segments[first:end], self._is_live[first:end] = added, True
        self._spans[shape], self._count = (first, end), end
        layout, (low, high) = walls.layout, _extent(added)
        low, high = (low - layout.origin) / layout.cell, (high - layout.origin) / layout.cell
        spare = min(low.real, low.imag, layout.columns - high.real, layout.rows - high.imag)
        self._list(first, end, adds=True)
        if spare < BORDER / 2 or self._used > len(walls.entries):
            self._rebuild()

    def forget_nodes(self, buckets: np.ndarray) -> None:
        forget_buckets(self.search.search.grid, np.flatnonzero(buckets))

    def _list(self, first: int, end: int, adds: bool) -> None:
        walls = self.search.walls
        touched = np.zeros(len(walls.heads), bool)
        self._used = list_segments(walls, first, end, self._used, adds, touched)
        self.forget_nodes(touched)
        low, high = _extent(walls.segments[first:end])
        self.changes.append(((low + high) / 2, abs(high - low) / 2))
        self.version += 1

    def _rebuild(self) -> None:
        """Without the segments that have gone, and for the extent that the rest have now."""
        before = np.concatenate([[0], np.cumsum(self._is_live[: self._count])]).tolist()
        self._spans = {shape: (before[first], before[end]) for shape, (first, end) in self._spans.items()}
        self._build(self.segments, SLACK)

    def _build(self, segments: np.ndarray, slack: float = 0.0) -> None:
        low, high = _extent(segments)
        low, high = low - slack * (high - low), high + slack * (high - low)
        size = high - low
        cell = max(self.clearance, math.sqrt(size.real * size.imag / MOST_CELLS), abs(size) * 32 / MOST_CELLS)
        columns, rows = (BUCKET * math.ceil((side / cell + 2 * BORDER) / BUCKET) for side in (size.real, size.imag))
        layout = Layout(low - BORDER * cell * (1 + 1j), cell, columns, rows, self.clearance)
        self._count, self._is_live = len(segments), np.ones(2 * len(segments) + 1024, bool)
        roomy = np.zeros(len(self._is_live), SEGMENT)
        roomy[: self._count] = segments
        heads = np.zeros(columns * rows // BUCKET**2, np.int32)
        walls = Walls(layout, roomy, heads, np.zeros(1, ENTRY), bool(segments["is_ledge"].any()))
        touched = np.zeros(len(walls.heads), bool)
        needed = list_segments(walls, 0, self._count, 1, True, touched)
        walls = walls._replace(entries=np.zeros(2 * needed + 100_000, ENTRY))
        self._used = list_segments(walls, 0, self._count, 1, True, touched)
        self.search = new_goal_search(walls)


def _extent(segments: np.ndarray) -> tuple[complex, complex]:
    """The corners of the box round the segments."""
    if not len(segments):
        return 0j, 0j
    ends = np.stack([segments["start"], segments["start"] + segments["span"]])
    low, high = ends - segments["radius"] * (1 + 1j), ends + segments["radius"] * (1 + 1j)
    return complex(low.real.min(), low.imag.min()), complex(high.real.max(), high.imag.max())
