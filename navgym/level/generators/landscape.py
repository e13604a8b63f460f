"""Open ground with platforms, stairs, ramps, pits, lava, pools and low roofs."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import shapely

from navgym.level.generators.placing import Frame, Scatter, between, require_size
from navgym.level.level import Level, Region

GAP = 1.0  # between features, and around them all
SHORTEST_TRIP = 10.0
FEWEST_FEATURES = 12
AREA_PER_FEATURE = 25.0
RAISED_GOAL_CHANCE = RAISED_START_CHANCE = 1 / 6
TRIES = 25  # to place one feature

Corners = list[tuple[float, float]]


class FeatureRegion(NamedTuple):
    """A region, drawn in its feature's frame. A slope climbs along x, from the ground at `foot` to `head`."""

    kind: str
    corners: Corners
    height: float | None = None
    foot: float = 0.0
    head: float = 0.0
    steps: int | None = None


class Feature(NamedTuple):
    name: str
    parts: list[FeatureRegion]


class Plot:
    """A square that is being filled with features."""

    def __init__(self, size: float) -> None:
        self.size = size
        self.regions: list[Region] = []
        self.count = 0
        self._scatter = Scatter(GAP)

    def keep_clear(self, point: np.ndarray) -> bool:
        return self._scatter.add(shapely.Point(point), Frame(*point), 0.0)

    def add(self, feature: Feature, frame: Frame) -> bool:
        """Place the feature if its hull has room."""
        if self._scatter.is_taken(frame):
            return False
        corners = [corner for part in feature.parts for corner in part.corners]
        points = np.array([frame.point(*corner) for corner in corners])
        if points.min() < GAP or points.max() > self.size - GAP:
            return False
        hull = shapely.LineString(points).convex_hull
        if not self._scatter.add(hull, frame, max(math.hypot(*corner) for corner in corners)):
            return False
        self.count += 1
        self.regions += [_region(part, frame, f"{feature.name} {self.count}") for part in feature.parts]
        return True


def terrain(rng: np.random.Generator, size: float = 20.0) -> tuple[Level, np.ndarray, np.ndarray]:
    """A square level from (0, 0), a start, and a goal 10 m or more away that the default body can reach.

    The level has 12 or more features, 1 m or more apart, each with open ground all round. A crawlway or a pool lies
    on the straight line to the goal. One goal in six is up a staircase, and one start in six is on a platform.
    """
    require_size(size, 20.0, 60.0)
    raised_start, raised_goal = rng.random(2) < (RAISED_START_CHANCE, RAISED_GOAL_CHANCE)
    while True:
        ground = Plot(size)
        start, goal = rng.uniform(GAP, size - GAP, (2, 2))
        if math.dist(start, goal) < SHORTEST_TRIP or not _lay_route(
            rng, ground, start, goal, raised_start, raised_goal
        ):
            continue
        _fill(rng, ground)
        if ground.count >= FEWEST_FEATURES:
            return Level(shapely.box(0, 0, size, size), ground.regions, name="terrain"), start, goal


def _lay_route(
    rng: np.random.Generator, ground: Plot, start: np.ndarray, goal: np.ndarray, raised_start: bool, raised_goal: bool
) -> bool:
    """Place the features at both ends of the trip and along it. Stairs at either end face roughly the other."""
    bearing = math.atan2(*(goal - start)[::-1])
    for point, raised, away, build in ((start, raised_start, math.pi, _lookout), (goal, raised_goal, 0.0, _podium)):
        frame = Frame(point[0], point[1], bearing + away + rng.uniform(-0.7, 0.7))
        if not (ground.add(build(rng), frame) if raised else ground.keep_clear(point)):
            return False
    line, length = Frame(start[0], start[1], bearing), math.dist(start, goal)

    def add_on_the_way(feature: Feature, aside: float, askew: float) -> bool:
        return any(
            ground.add(feature, Frame(*line.point(along * length, across * aside), bearing + turn * askew))
            for along, across, turn in rng.uniform((0.1, -1, -1), (0.9, 1, 1), (TRIES, 3)).tolist()
        )

    if not add_on_the_way(_tunnel(rng) if rng.random() < 0.5 else _pool(rng), aside=0.4, askew=0.3):
        return False
    if rng.random() < 0.65:
        add_on_the_way(IN_THE_WAY[rng.integers(len(IN_THE_WAY))](rng), aside=1.0, askew=math.pi)
    return True


def _fill(rng: np.random.Generator, ground: Plot) -> None:
    wanted = round(ground.size**2 / AREA_PER_FEATURE)
    for attempt in range(2 * wanted):
        if ground.count >= wanted:
            return
        feature = SCATTERED[attempt if attempt < len(SCATTERED) else rng.integers(2, len(SCATTERED))](rng)
        for across, up, turn in rng.random((TRIES, 3)).tolist():
            x, y = (between(2 * GAP, ground.size - 2 * GAP, share) for share in (across, up))
            if ground.add(feature, Frame(x, y, turn * math.tau)):
                break


def _region(part: FeatureRegion, frame: Frame, name: str) -> Region:
    polygon = frame.polygon(part.corners)
    if part.kind not in ("ramp", "stairs"):
        return Region(part.kind, polygon, part.height, name=name)
    foot, head = (*frame.point(part.foot), 0.0), (*frame.point(part.head), part.height or 0.0)
    return Region(part.kind, polygon, start=foot, end=head, steps=part.steps, name=name)


def _rectangle(left: float, bottom: float, right: float, top: float) -> Corners:
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def _slab(rng: np.random.Generator, shortest: float, longest: float) -> Corners:
    length, width = (rng.uniform(shortest, longest, 2) / 2).tolist()
    return _rectangle(-length, -width, length, width)


def _blob(rng: np.random.Generator, shortest: float, longest: float) -> Corners:
    """A convex patch: six corners on an ellipse."""
    length, width = (rng.uniform(shortest, longest, 2) / 2).tolist()
    angles = (np.arange(6) + rng.uniform(-0.25, 0.25, 6)) * math.tau / 6
    return [(length * math.cos(angle), width * math.sin(angle)) for angle in angles.tolist()]


def _approach(rng: np.random.Generator, kind: str, height: float, head: float, half_width: float) -> FeatureRegion:
    """Stairs or a ramp that lead inwards and up to x = `head`."""
    steps = math.ceil(height / rng.uniform(0.17, 0.28)) if kind == "stairs" else None
    run = steps * rng.uniform(0.25, 0.35) if steps else height / math.tan(rng.uniform(0.35, 0.55))
    foot = head + math.copysign(run, head)
    return FeatureRegion(kind, _rectangle(foot, -half_width, head, half_width), height, foot, head, steps)


def _deck(rng: np.random.Generator, height: float, *approaches: str) -> list[FeatureRegion]:
    """A platform with a way up from -x, and perhaps another from +x."""
    length, width = rng.uniform((0.8, 0.9), (1.2, 1.3)).tolist()
    parts = [FeatureRegion("floor", _rectangle(-length, -width, length, width), height)]
    for kind, head in zip(approaches, (-length, length), strict=False):
        parts.append(_approach(rng, kind, height, head, min(width, rng.uniform(0.8, 1.6))))
    return parts


def _podium(rng: np.random.Generator) -> Feature:
    return Feature("staircase", _deck(rng, rng.uniform(0.7, 2.0), "stairs"))


def _lookout(rng: np.random.Generator) -> Feature:
    """Left by a safe ledge or, where it is too high for that, by its stairs."""
    if rng.random() < 0.6:
        return Feature("ledge", _deck(rng, rng.uniform(0.5, 1.4)))
    return Feature("staircase", _deck(rng, rng.uniform(1.6, 2.0), "stairs"))


def _staircase(rng: np.random.Generator) -> Feature:
    if rng.random() < 0.3:
        return Feature("staircase", _deck(rng, rng.uniform(0.6, 1.1), "stairs", "ramp"))
    return _podium(rng)


def _ramp(rng: np.random.Generator) -> Feature:
    return Feature("ramp", _deck(rng, rng.uniform(0.6, 1.3), "ramp"))


def _platform(rng: np.random.Generator) -> Feature:
    height = rng.uniform(0.1, 0.3) if rng.random() < 0.25 else rng.uniform(0.5, 2.2)
    return Feature("platform", [FeatureRegion("floor", _slab(rng, 1.0, 2.8), height)])


def _pit(rng: np.random.Generator) -> Feature:
    """Always too deep to enter, since a shallow one would be a trap that the fan does not show."""
    return Feature("pit", [FeatureRegion("floor", _slab(rng, 1.2, 2.8), -rng.uniform(2.0, 4.0))])


def _lava(rng: np.random.Generator) -> Feature:
    return Feature("lava", [FeatureRegion("hazard", _blob(rng, 1.2, 3.2))])


def _pool(rng: np.random.Generator) -> Feature:
    return Feature("pool", [FeatureRegion("water", _blob(rng, 1.8, 3.6))])


def _roof(rng: np.random.Generator) -> Feature:
    headroom = rng.uniform(0.3, 0.6) if rng.random() < 0.3 else rng.uniform(0.75, 1.2)
    return Feature("roof", [FeatureRegion("ceiling", _slab(rng, 1.2, 2.6), headroom)])


def _tunnel(rng: np.random.Generator) -> Feature:
    """A crawlway along x through a short wall."""
    length, opening, flank = rng.uniform((0.4, 0.8, 0.6), (0.9, 1.2, 1.4)).tolist()
    roof = FeatureRegion("ceiling", _rectangle(-length, -opening, length, opening), rng.uniform(0.75, 1.2))
    walls = [
        FeatureRegion("wall", _rectangle(-length, side * opening, length, side * (opening + flank))) for side in (-1, 1)
    ]
    return Feature("crawlway", [roof, *walls])


Builder = Callable[[np.random.Generator], Feature]
IN_THE_WAY: tuple[Builder, ...] = (_lava, _pit, _platform)
# One of each in this order, the bulky ones first, and then any but those two.
SCATTERED: tuple[Builder, ...] = (_staircase, _ramp, _staircase, _pool, _roof, _pit, _lava, _platform, _pit, _lava)
