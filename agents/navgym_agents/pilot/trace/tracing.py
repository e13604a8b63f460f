"""How far a body could walk along one heading, by sweeps and probes of the floor (after Champandard).

The body is swept a step above its feet. Where a sweep ends, it is lifted onto what lies under its front, and swept on.
"""

import math
from typing import NamedTuple

from navgym_agents.pilot.trace.ground import ABOVE, EVEN, FloorTile, Ground, Patch, Stature, distance_to_brink
from navgym_agents.pilot.trace.queries import Queries

SKIN, PIT_SKIN, HAZARD_SKIN = 0.01, 0.03, 0.03  # of the radius, as are the next three
LEAST_ADVANCE, SLOPE_PROBE, FINEST = 0.05, 0.1, 0.2
FEELERS = (0.95, 0.45)  # radii ahead, at which it feels for a step to stand on
RESWEEP = 0.3  # of a step, by which the floor must change
SQUEEZED = 0.85  # of its radius
MOST_STRETCHES = 100
UNKNOWN = Patch(FloorTile((), -math.inf, math.inf, False, True, ()), (), ())


class Stance(NamedTuple):
    """A body that is clear of the level."""

    place: complex
    height: float  # of its feet
    base: float  # of the highest floor under it
    radius: float


class Trace(NamedTuple):
    way: complex
    distance: float
    is_blocked: bool
    is_drop: bool = False  # which stops its centre, and not its disc


class Tracer:
    def __init__(self, queries: Queries, stature: Stature) -> None:
        self.queries, self.stature = queries, stature
        self.ground = Ground(queries, stature)

    def stance(self, place: complex, height: float, way: complex) -> Stance:
        """A sweep that starts in touch goes nowhere. So it shrinks from a wall, or rises onto a ledge behind it."""
        stature = self.stature
        squeezed = Stance(place, height, height, SQUEEZED * stature.radius)
        plain = squeezed._replace(radius=stature.radius)
        raised = [plain._replace(base=height + share * stature.safe_drop) for share in (0.3, 0.6, 1.0)]
        for stance in (plain, squeezed, *raised):
            if any(self._sweep(stance, side, 0.0, stature.radius, stance.base) > 0 for side in (way, -way)):
                return stance
        return plain

    def trace(self, stance: Stance, way: complex, reach: float) -> Trace:
        """With fresh queries it trusts no lattice, and takes shorter strides."""
        stature, is_careful = self.stature, self.queries.is_fresh
        stride = longest = stature.radius / 2 if is_careful else stature.spacing
        at, height, base = 0.0, stance.height, stance.base
        free, at_brink = self._sweep(stance, way, at, reach, base), Trace(way, math.inf, True)
        for _ in range(MOST_STRETCHES):
            end = min(at + stride, free)
            place = stance.place + way * end
            patch = UNKNOWN if is_careful else self.ground.patch(place, height)
            at_brink = self._first_brink(patch, stance.place, at_brink)
            if at_brink.distance < end:
                return at_brink
            floor = self._footing(place, patch.tile, height, base, end - at)
            if self._is_abrupt(height, base, floor) and end - at > FINEST * stature.radius:
                stride = (end - at) / 2
                continue
            if math.isnan(floor):
                return Trace(way, at, True, True)
            if floor > height + stature.step_height:
                return Trace(way, max(at - stature.radius, 0.0), True)
            if is_careful and self._walks_into_hazard(stance, place + way * stature.radius, floor):
                break
            at, height, stride = end, floor, min(1.5 * stride, longest)
            if at >= reach:
                return Trace(way, reach, False)

            is_stopped = at >= free
            level = self._support(place, way, patch, height, base) if is_stopped else height
            if abs(level - base) > (ABOVE if is_stopped else RESWEEP) * stature.step_height:
                further = self._sweep(stance, way, at, reach, level)
                if further >= min(at + LEAST_ADVANCE * stature.radius, reach):
                    base, free = level, further
                    continue
                is_stopped |= level > base  # else its back is still over the higher floor
            if is_stopped:
                break
        return Trace(way, at, True)

    def _sweep(self, stance: Stance, way: complex, at: float, reach: float, base: float) -> float:
        stature, start, end = self.stature, stance.place + way * at, stance.place + way * reach
        bottom, height = base + stature.step_height, stature.height - stature.step_height
        share = self.queries.sweep(start, end, bottom, stance.radius, height)
        return reach if share == 1 else at + max(share * (reach - at) - SKIN * stature.radius, 0.0)

    def _first_brink(self, patch: Patch, origin: complex, nearest: Trace) -> Trace:
        way, radius = nearest.way, self.stature.radius
        for brink in patch.brinks:
            distance = distance_to_brink(brink, origin, way, radius * (PIT_SKIN if brink.is_pit else 1 + HAZARD_SKIN))
            if distance < nearest.distance:
                nearest = Trace(way, distance, True, brink.is_pit)
        return nearest

    def _is_abrupt(self, height: float, base: float, floor: float) -> bool:
        """Whether the floor between may matter: as stairs up, or as a higher step from which the drop is too deep."""
        stature = self.stature
        deepest = stature.safe_drop - 2 * stature.step_height * (base > height)
        return not -deepest <= floor - height <= stature.step_height

    def _footing(self, place: complex, tile: FloorTile, height: float, base: float, run: float) -> float:
        """The floor's height, for a body that comes from `run` away. NaN if it cannot step there."""
        stature = self.stature
        top, bottom = base + stature.step_height, height - stature.safe_drop
        if tile.is_smooth and bottom <= (floor := self.ground.height_in(tile, place)) <= top:
            return floor
        floor = self.queries.floor(place, top, top - bottom)
        may_be_steep = tile.is_steep or floor - height > run * stature.gradient
        has_changed = abs(floor - height) > ABOVE * stature.step_height
        return math.nan if may_be_steep and has_changed and self._is_steep(place, floor) else floor

    def _is_steep(self, place: complex, floor: float) -> bool:
        """A step beside the place is no slope, so a rise must show on both sides."""
        stature, offset = self.stature, SLOPE_PROBE * self.stature.radius
        top, depth, square = floor + stature.step_height, 2 * stature.step_height, 0.0
        for axis in (offset, offset * 1j):
            rise = abs(self.queries.floor(place + axis, top, depth) - floor)
            if not rise <= stature.gradient * offset / 2:
                other = abs(self.queries.floor(place - axis, top, depth) - floor)
                rise = other if math.isnan(rise) or other < rise else rise
            square += rise**2
        return not math.sqrt(square) <= 1.001 * stature.gradient * offset

    def _support(self, place: complex, way: complex, patch: Patch, height: float, base: float) -> float:
        """The height of a step under its front, or else of its feet."""
        stature = self.stature
        has_steps = any(EVEN < (each - base) / stature.step_height < 2.5 for each in patch.heights)
        if not (has_steps or self.queries.is_fresh):
            return height
        for feeler in FEELERS:
            under = place + way * feeler * stature.radius
            tile = UNKNOWN.tile if self.queries.is_fresh else self.ground.tile(under, height)
            floor = self._footing(under, tile, base, base, feeler * stature.radius)
            if base + ABOVE * stature.step_height < floor < base + (1 - ABOVE) * stature.step_height:
                return max(floor, height)
        return height

    def _walks_into_hazard(self, stance: Stance, front: complex, floor: float) -> bool:
        """One that stands in a hazard may leave it."""
        above, queries = ABOVE * self.stature.step_height, self.queries
        if not queries.hazard(front, floor + above):
            return False
        return not queries.hazard(stance.place, stance.height + above) or queries.is_starved
