"""The lines along which a level's floor changes height, and the stretches of them that are too much for a body.

Points and directions are complex numbers here: multiplying by 1j turns left.
"""

import math
from typing import NamedTuple

import numpy as np
import shapely

from navgym.body import Body
from navgym.level.heights import Slope, floors_of, surface_at
from navgym.level.level import Level, Region

FOOTHOLD = 0.1  # risers closer together than this add up
HEIGHT_TOLERANCE = 1e-7  # a step of exactly the limit is climbed, whatever the rounding
CONTOUR_SPACING = 0.08  # under FOOTHOLD, so that a steep ramp adds up to its whole height
MAX_CONTOURS = 1000
TINY = 1e-6


class Risers(NamedTuple):
    """Straight lines that do not cross, each listed once per direction, to be crossed from right to left.

    Heights are linear along a line, and have one column for either end. A ramp too steep for the body counts as a
    close series of risers of no height of their own.
    """

    start: np.ndarray
    end: np.ndarray
    near: np.ndarray  # the floor on the right
    far: np.ndarray  # the floor on the left
    steep: np.ndarray  # 1 or -1 where too steep a ramp leads up or down to the left, else 0
    ramp_height: np.ndarray  # the whole height of that ramp


class Stretches(NamedTuple):
    """Parts of risers, from `low` to `high` as shares of their length."""

    riser: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def where_positive(self, at_ends: np.ndarray) -> "Stretches":
        """Narrowed to where a linear quantity, given at both ends of each whole riser, is above 0."""
        first, last = at_ends.T
        with np.errstate(divide="ignore", invalid="ignore"):
            root = first / (first - last)
        low = np.where(first > 0, self.low, np.where(last > 0, np.maximum(self.low, root), 1.0))
        high = np.where(last > 0, self.high, np.where(first > 0, np.minimum(self.high, root), 0.0))
        return Stretches(self.riser, low, high)

    def take(self, chosen: np.ndarray) -> "Stretches":
        return Stretches(self.riser[chosen], self.low[chosen], self.high[chosen])


def find_risers(level: Level, body: Body) -> Risers:
    """Every riser that is not in or against a wall."""
    grid = 10.0 ** max(-9, math.ceil(math.log10(np.abs(level.bounds.bounds).max())) - 14)
    start, end = _seams(level, body, grid)
    middle, left = (start + end) / 2, 1j * (end - start) / np.abs(end - start)
    probes = middle + left * max(TINY, 10 * grid) * np.array([[-1], [1]])
    is_open = shapely.contains_xy(level.unwalled, probes.real, probes.imag).all(axis=0)
    height, uphill, ramp_height = (values.reshape(2, -1) for values in surface_at(level, probes.ravel()))
    to_ends = np.column_stack([start, end]) - probes[..., None]
    sides = height[..., None] + (to_ends * uphill.conj()[..., None]).real
    slope = (uphill * left.conj()).real
    steep = np.sign(slope) * (np.arctan(np.abs(slope)) > body.max_slope + 1e-9)
    kept = is_open & ((np.abs(sides[1] - sides[0]) > HEIGHT_TOLERANCE).any(axis=1) | steep.any(axis=0))
    forwards = (start, end, sides[0], sides[1], steep[1], ramp_height[1])
    backwards = (end, start, sides[1, :, ::-1], sides[0, :, ::-1], -steep[0], ramp_height[0])
    return Risers(*(np.concatenate([one[kept], other[kept]]) for one, other in zip(forwards, backwards, strict=True)))


def _seams(level: Level, body: Body, grid: float) -> tuple[np.ndarray, np.ndarray]:
    """Segments that cut the level into pieces of plane floor. Snapping to `grid` merges sides that nearly coincide."""
    floors = floors_of(level)
    outlines = shapely.boundary([level.unwalled, *(region.polygon for region in floors)])
    cuts = np.concatenate([np.empty((0, 2), complex), *(_cuts(region, body) for region in floors if region.start)])
    lines = shapely.GeometryCollection([*outlines, *_lines(cuts[:, 0], cuts[:, 1])])
    xy, line = shapely.get_coordinates(shapely.get_parts(shapely.union_all(lines, grid_size=grid)), return_index=True)
    points = xy[:, 0] + 1j * xy[:, 1]
    joined = (line[:-1] == line[1:]) & (points[:-1] != points[1:])
    return points[:-1][joined], points[1:][joined]


def _cuts(region: Region, body: Body) -> np.ndarray:
    """The ends of lines across a slope, at each tread or contour. They overshoot, which only adds idle seams."""
    slope = Slope.of(region)
    if region.steps:
        stations = np.arange(region.steps) * slope.run / region.steps
    elif slope.is_steeper_than(body.max_slope):
        count = min(math.ceil(slope.run / CONTOUR_SPACING), MAX_CONTOURS)
        brink = min(1e-3, slope.run / 2)  # one more just below the top, so that the last strip is no way up either
        stations = np.append(np.linspace(0, slope.run, count + 1), slope.run - brink if slope.climb > 0 else brink)
    else:
        stations = np.array([0, slope.run])
    corners = slope.local(shapely.get_coordinates(region.polygon) @ np.array([1, 1j]))
    stations = stations[(stations > corners.real.min() + TINY) & (stations < corners.real.max() - TINY)]
    across = np.array([corners.imag.min() - 0.01, corners.imag.max() + 0.01])
    return slope.origin + (stations[:, None] + 1j * across) * slope.direction


def _lines(*points: np.ndarray) -> np.ndarray:
    path = np.column_stack(points)
    return np.asarray(shapely.linestrings(np.stack([path.real, path.imag], axis=-1)))


def too_much(risers: Risers, sign: int, limit: float) -> Stretches:
    """Where the floor goes up (sign 1) or down (-1) by more than `limit`, counting the risers close behind."""
    count = len(risers.start)
    whole = Stretches(np.arange(count), np.zeros(count), np.ones(count))
    jump, steep = sign * (risers.far - risers.near), risers.steep == sign
    leading = whole.where_positive(jump + np.where(steep, HEIGHT_TOLERANCE, -HEIGHT_TOLERANCE)[:, None])
    found = [whole.where_positive(jump - limit - HEIGHT_TOLERANCE)]
    if sign > 0:
        found.append(leading.take(steep & (risers.ramp_height > limit + HEIGHT_TOLERANCE)))
    undecided = leading.high > leading.low
    for stretches in found:
        undecided[stretches.riser[stretches.high - stretches.low == 1]] = False
    found += _added_up(risers, leading.take(undecided), sign, limit)
    joined = Stretches(*(np.concatenate(column) for column in zip(*found, strict=True)))
    return joined.take(joined.high > joined.low)


def _added_up(risers: Risers, chains: Stretches, sign: int, limit: float) -> list[Stretches]:
    """Follow each stretch at right angles from riser to riser, for as long as there is no foothold between."""
    tree, course = shapely.STRtree(_lines(risers.start, risers.end)), risers.end - risers.start
    reached, found = np.zeros((len(chains.riser), 2)), []
    while len(chains.riser):
        chain, other = tree.query(_strips(risers, chains, reached))
        facing = (course[other] * course[chains.riser[chain]].conj()).real > TINY * np.abs(course[chains.riser[chain]])
        chain, other = chain[facing], other[facing]
        chains, distance, height = _projected(risers, chains.take(chain), other)
        gap = distance - reached[chain]
        chains = chains.where_positive(gap - TINY).where_positive(FOOTHOLD - TINY - gap)
        blocked = chains.where_positive(sign * (height - risers.near[chains.riser]) - limit - HEIGHT_TOLERANCE)
        found.append(blocked)
        going_on = (chains.high - chains.low) * np.abs(course[chains.riser]) > TINY
        going_on &= ~np.isin(chains.riser, blocked.riser[blocked.high - blocked.low > 1 - 1e-9])
        chains, reached = _farthest(chains.take(going_on), distance[going_on])
    return found


def _strips(risers: Risers, chains: Stretches, reached: np.ndarray) -> np.ndarray:
    """Lines around the ground within a foothold past what each chain has reached."""
    start, course = risers.start[chains.riser], (risers.end - risers.start)[chains.riser]
    left = 1j * course / np.abs(course)
    low, high = (start + course * share + left * _at(reached, share) for share in (chains.low, chains.high))
    return _lines(low, high, high + left * FOOTHOLD, low + left * FOOTHOLD)


def _projected(risers: Risers, chains: Stretches, other: np.ndarray) -> tuple[Stretches, np.ndarray, np.ndarray]:
    """The part of each stretch that faces `other`, with the distance to it and the floor beyond it.

    Both are extended to the ends of the stretch's own riser.
    """
    start, course = risers.start[chains.riser], (risers.end - risers.start)[chains.riser]
    ends = (np.column_stack([risers.start[other], risers.end[other]]) - start[:, None]) / course[:, None]
    first, last = ends.real.T
    shares = (-first / (last - first), (1 - first) / (last - first))
    distance = np.column_stack([_at(ends.imag, share) * np.abs(course) for share in shares])
    height = np.column_stack([_at(risers.far[other], share) for share in shares])
    return Stretches(chains.riser, np.maximum(chains.low, first), np.minimum(chains.high, last)), distance, height


def _farthest(chains: Stretches, reached: np.ndarray) -> tuple[Stretches, np.ndarray]:
    """Of chains over the same stretch, the one that got farthest: it will meet all that the others would."""
    low, high = chains.low.round(6), chains.high.round(6)
    order = np.lexsort([-_at(reached, (low + high) / 2), high, low, chains.riser])
    keys = np.column_stack([chains.riser, low, high])[order]
    first = order[np.diff(keys, axis=0, prepend=-1).any(axis=1)]
    return chains.take(first), reached[first]


def _at(at_ends: np.ndarray, share: np.ndarray) -> np.ndarray:
    return at_ends[:, 0] + share * (at_ends[:, 1] - at_ends[:, 0])


def as_segments(risers: Risers, stretches: Stretches) -> np.ndarray:
    """The stretches as (n, 2, 2) segments, merged where they overlap or run on in a straight line."""
    lengths = np.abs(risers.end - risers.start).tolist()
    spans: list[list] = []
    for riser, low, high in sorted(zip(*(column.tolist() for column in stretches), strict=True)):
        if spans and spans[-1][0] == riser and (low - spans[-1][2]) * lengths[riser] < 10 * TINY:
            spans[-1][2] = max(spans[-1][2], high)
        else:
            spans.append([riser, low, high])
    starts, ends, pieces = risers.start.tolist(), risers.end.tolist(), []
    for riser, low, high in spans:
        start, end, slack = starts[riser], ends[riser], 10 * TINY / lengths[riser]
        if high - low > min(slack, 0.5):
            first = start if low < slack else start + low * (end - start)
            pieces.append((first, end if high > 1 - slack else start + high * (end - start)))
    return np.array(_straightened(pieces), complex).view(float).reshape(-1, 2, 2)


def _straightened(pieces: list[tuple[complex, complex]]) -> list[tuple[complex, complex]]:
    leaving: dict[complex, list[int]] = {}
    for index, (start, _) in enumerate(pieces):
        leaving.setdefault(start, []).append(index)
    following = {}
    for index, (start, end) in enumerate(pieces):
        for other in leaving.get(end, ()):
            before, after = end - start, pieces[other][1] - end
            turn = after * before.conjugate()
            if turn.real > 0 and abs(turn.imag) < (1e-8 + 2e-13 * abs(end)) * abs(before + after):  # but for snapping
                following[index] = other
    merged = []
    for first in sorted(set(range(len(pieces))) - set(following.values())):
        last = first
        while last in following:
            last = following.pop(last)
        merged.append((pieces[first][0], pieces[last][1]))
    return merged
