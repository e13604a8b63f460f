"""The floor, probed on a lattice that is fixed in the world, so that an answer serves many headings and many calls.

Each storey has a lattice of its own. A cell knows its corners' heights, and the edges of the pits and hazards in it.
"""

import cmath
import math
from collections.abc import Callable
from typing import NamedTuple

from navgym_agents.pilot.trace.queries import Queries

CORNERS = ((0, 0), (1, 0), (1, 1), (0, 1))  # counter-clockwise
AROUND = tuple((across, along) for across in (-1, 0, 1) for along in (-1, 0, 1))
PROBE_HEIGHT = 0.75  # of the body's height
EVEN, ABOVE = 0.15, 0.02  # of a step: heights that count as the same, and that over the floor at which a hazard is felt
HALVINGS, BENDS = 6, 8  # to find a point of an edge, and to follow it round a corner
BULGE = 0.012  # of a cell, by which an edge may bulge unnoticed


class Stature(NamedTuple):
    """The body, and the lattice that suits it."""

    radius: float
    height: float
    step_height: float
    safe_drop: float
    gradient: float  # the steepest that it walks
    spacing: float


class Brink(NamedTuple):
    """A piece of the edge of a pit or a hazard, which lies to its right."""

    start: complex
    end: complex
    is_pit: bool


class FloorTile(NamedTuple):
    heights: tuple[float, ...]  # NaN over a pit, and within a wall
    lowest: float
    highest: float
    is_smooth: bool  # its corners tell the height anywhere in it
    is_steep: bool
    brinks: tuple[Brink, ...]


class Patch(NamedTuple):
    """A cell, with the eight round it."""

    tile: FloorTile
    brinks: tuple[Brink, ...]
    heights: tuple[float, ...]  # of their corners


class Ground:
    def __init__(self, queries: Queries, stature: Stature) -> None:
        self._queries, self._stature = queries, stature
        self._tiles: dict[tuple[int, int, int], FloorTile] = {}
        self._patches: dict[tuple[int, int, int], Patch] = {}

    def patch(self, place: complex, height: float) -> Patch:
        """Round a place, as a body at this height finds it."""
        column, row, storey = key = self._cell_at(place, height)
        patch = self._patches.get(key)
        if patch is None:
            tiles = [self._tile(column + across, row + along, storey) for across, along in AROUND]
            brinks = tuple(brink for tile in tiles for brink in tile.brinks)
            patch = Patch(tiles[len(tiles) // 2], brinks, tuple({height for tile in tiles for height in tile.heights}))
            if not self._queries.is_starved:
                self._patches[key] = patch
        return patch

    def tile(self, place: complex, height: float) -> FloorTile:
        return self._tile(*self._cell_at(place, height))

    def height_in(self, tile: FloorTile, place: complex) -> float:
        """In a smooth cell."""
        if tile.highest - tile.lowest <= EVEN * self._stature.step_height:
            return tile.highest
        across, along = place.real / self._stature.spacing % 1, place.imag / self._stature.spacing % 1
        first, second, third, fourth = tile.heights
        return (first + (second - first) * across) * (1 - along) + (fourth + (third - fourth) * across) * along

    def _cell_at(self, place: complex, height: float) -> tuple[int, int, int]:
        spacing, storey = self._stature.spacing, math.floor(height / self._stature.step_height + 0.5)
        return math.floor(place.real / spacing), math.floor(place.imag / spacing), storey

    def _tile(self, column: int, row: int, storey: int) -> FloorTile:
        tile = self._tiles.get((column, row, storey))
        if tile is None:
            tile = self._probe_tile(column, row, storey)
            if not self._queries.is_starved:
                self._tiles[column, row, storey] = tile
        return tile

    def _probe_tile(self, column: int, row: int, storey: int) -> FloorTile:
        stature, queries = self._stature, self._queries
        rise, above, even = PROBE_HEIGHT * stature.height, ABOVE * stature.step_height, EVEN * stature.step_height
        top = storey * stature.step_height + rise

        def floor(place: complex) -> float:
            return queries.floor(place, top, rise + stature.safe_drop + 2 * stature.step_height, lasts=True)

        corners = [complex(column + across, row + along) * stature.spacing for across, along in CORNERS]
        found = [floor(corner) for corner in corners]
        on_storey = [height for height in found if abs(height - top + rise) <= 2 * stature.step_height]
        bottom = min(on_storey, default=-math.inf) - stature.safe_drop  # below which a floor is surely a pit's
        heights = tuple(height if bottom <= height < top - above else math.nan for height in found)
        is_deep = [not height >= bottom for height in found]
        brinks = self._brinks_in(corners, is_deep, lambda at: not floor(at) >= bottom, True)
        burning = [
            not math.isnan(height) and queries.hazard(corner, height + above, lasts=True)
            for corner, height in zip(corners, heights, strict=True)
        ]
        if any(burning):
            level = heights[burning.index(True)] + above
            brinks += self._brinks_in(corners, burning, lambda at: queries.hazard(at, level, lasts=True), False)

        known = [height for height in heights if not math.isnan(height)]
        lowest, highest = min(known, default=math.inf), max(known, default=-math.inf)
        is_level = 0 <= highest - lowest <= even
        first, second, third, fourth = heights
        is_plane = not is_level and abs(first + third - second - fourth) <= 2 * even
        is_plane = is_plane and abs(floor((corners[0] + corners[2]) / 2) - sum(heights) / 4) <= even
        climb = math.hypot(second + third - first - fourth, third + fourth - first - second) / 2
        is_steep = is_plane and climb > stature.gradient * stature.spacing
        return FloorTile(heights, lowest, highest, is_level or (is_plane and not is_steep), is_steep, tuple(brinks))

    def _brinks_in(
        self, corners: list[complex], bad: list[bool], is_bad: Callable[[complex], bool], is_pit: bool
    ) -> list[Brink]:
        """Marching squares, with each chord bent out round what pokes through it."""
        brinks = []
        for first in range(4):
            if bad[first] and not bad[first - 1]:
                last = first
                while bad[(last + 1) % 4]:
                    last = (last + 1) % 4
                start = _last_safe(corners[first - 1], corners[first], is_bad, HALVINGS)
                end = _last_safe(corners[(last + 1) % 4], corners[last], is_bad, HALVINGS)
                brinks += self._bent(Brink(start, end, is_pit), is_bad, BENDS)
        return brinks

    def _bent(self, brink: Brink, is_bad: Callable[[complex], bool], bends: int) -> list[Brink]:
        span, middle = brink.end - brink.start, (brink.start + brink.end) / 2
        outwards = cmath.rect(BULGE * self._stature.spacing, cmath.phase(span)) * 1j
        if not bends or self._queries.is_starved or not is_bad(middle + outwards):
            return [brink]
        apex = _last_safe(middle + outwards + span * 1.5j, middle + outwards, is_bad, HALVINGS)
        halves = brink._replace(end=apex), brink._replace(start=apex)
        return [piece for half in halves for piece in self._bent(half, is_bad, bends - 1)]


def _last_safe(safe: complex, bad: complex, is_bad: Callable[[complex], bool], halvings: int) -> complex:
    for _ in range(halvings):
        middle = (safe + bad) / 2
        safe, bad = (safe, middle) if is_bad(middle) else (middle, bad)
    return safe


def distance_to_brink(brink: Brink, origin: complex, way: complex, radius: float) -> float:
    """How far a disc gets from the safe side, along a unit heading."""
    start, end = (brink.start - origin) / way, (brink.end - origin) / way
    span = end - start
    if (start * span.conjugate()).imag > 0:
        return math.inf
    distance = math.inf
    for tip in (start, end):
        if abs(tip.imag) < radius and tip.real > 0:
            distance = min(distance, max(tip.real - math.sqrt(radius**2 - tip.imag**2), 0.0))
    if span.imag > 0:
        start += span * (radius / abs(span)) * 1j
        if start.imag <= 0 <= start.imag + span.imag:
            distance = min(distance, max(start.real - start.imag * span.real / span.imag, 0.0))
    return distance
