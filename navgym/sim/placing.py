"""Finding room for starts, goals and walkers, in a bounded number of tries."""

from collections.abc import Callable
from typing import Any

import numpy as np
import shapely

from navgym.errors import NavgymError, NoPath
from navgym.level.level import Level
from navgym.navmesh.fallback import cached_mesh
from navgym.sampling import is_hopeless, spaced_points
from navgym.sim.case import Case, Walkers
from navgym.sim.options import ScenarioOptions

ROUNDS = 60
START_MARGIN = 0.05  # metres between a new body and the walls
BODY_GAP = 0.2  # and between two new bodies
WALKER_REACH = 10.0  # walkers keep within this of the robots' paths
WALKER_START_GAP = 1.0  # no walker starts nearer to a robot, so that it can be avoided
TOUR_GOALS = 8
PERSON_RADIUS = 0.3

Sampler = Callable[[int], np.ndarray]


def scatter(sample: Sampler, count: int, spacing: float, what: str) -> np.ndarray:
    """`count` of the sampled points, each at least `spacing` from the others."""
    placed = spaced_points(lambda: sample(2 * count + 8), count, spacing, ROUNDS)
    if len(placed) < count:
        raise NavgymError(f"Only {len(placed)} of {count} {what} fit; ask for fewer or smaller ones, or a larger area.")
    return placed


def random_trips(
    scenario: ScenarioOptions,
    level: Level,
    rng: np.random.Generator,
    suits: Callable[[float, float], bool],
    wanted: str,
    reach: float = np.inf,
    part: Any = "largest",
) -> Case:
    """A start and a goal for each robot, in one part of the level, whose (straight, path) lengths suit.

    A pair further apart than `reach` is not searched for.
    """
    roomy, bare = scenario.mesh(level, START_MARGIN), scenario.mesh(level)
    # A long robot passes doors in which it could not turn round, so its trips may join several roomy parts.
    passable = cached_mesh(level, scenario.body, START_MARGIN)
    trips, lengths = np.empty((scenario.robots, 2, 2)), np.empty(scenario.robots)
    spacing, placed = 2 * scenario.radius + BODY_GAP, 0
    for attempt in range(ROUNDS):
        pairs = passable.sample(rng, 32 * scenario.robots * (1 + attempt), part=part).reshape(-1, 2, 2)
        if passable is not roomy:
            pairs = pairs[roomy.contains(pairs.reshape(-1, 2)).reshape(-1, 2).all(axis=1)]
        apart, before = np.hypot(*(pairs[:, 0] - pairs[:, 1]).T), placed
        for index in np.flatnonzero(apart <= reach)[: 16 * scenario.robots]:
            if placed and np.hypot(*(trips[:placed] - pairs[index]).T).min() < spacing:
                continue
            try:
                length = bare.path(*pairs[index]).length
            except NoPath:  # a ledge leads one way only
                continue
            if suits(apart[index], length):
                trips[placed], lengths[placed], placed = pairs[index], length, placed + 1
            if placed == scenario.robots:
                headings = rng.uniform(-np.pi, np.pi, placed)
                return Case(level=level, starts=trips[:, 0], goals=trips[:, 1], headings=headings, shortest=lengths)
        is_full_round = np.count_nonzero(apart <= reach) >= 16 * scenario.robots
        if is_full_round and is_hopeless(scenario.robots - placed, placed - before, ROUNDS - 1 - attempt):
            break
    raise NavgymError(
        f"Only {placed} of {scenario.robots} trips {wanted} fit in the level for a body of radius "
        f"{scenario.radius:g} m; ask for fewer or smaller agents, or check the level's scale."
    )


def touring_walkers(case: Case, rng: np.random.Generator) -> Walkers:
    """Walkers at half to all of 1 m/s, on endless routes near the robot's path. Beside a disc they have its size."""
    scenario = case.scenario
    radius = PERSON_RADIUS if scenario.robot else scenario.radius
    sample = _near_paths(case, rng, START_MARGIN + max(radius - scenario.body.radius, 0.0))

    def clear_of_robots(count: int) -> np.ndarray:
        points = sample(count)
        gaps = np.linalg.norm(points[:, None] - case.starts, axis=2).min(axis=1) - (scenario.radius + radius)
        return points[gaps >= WALKER_START_GAP]

    starts = scatter(clear_of_robots, scenario.walkers, 2 * radius + BODY_GAP, "walkers")
    tours = np.resize(np.concatenate([sample(scenario.walkers * TOUR_GOALS), starts]), (len(starts), TOUR_GOALS, 2))
    return Walkers(starts=starts, tours=tours, speeds=rng.uniform(0.5, 1.0, len(starts)), radius=radius)


def _near_paths(case: Case, rng: np.random.Generator, margin: float) -> Sampler:
    if case.level is None:
        ends = np.concatenate([case.starts, case.goals])
        return lambda count: rng.uniform(ends.min(axis=0) - 3, ends.max(axis=0) + 3, (count, 2))
    bare, roomy = case.scenario.mesh(case.level), cached_mesh(case.level, case.scenario.body, margin)
    part = case.starts[0] if not case.scenario.robot or roomy.contains(case.starts[:1])[0] else "largest"
    paths = [bare.path(start, goal).points for start, goal in zip(case.starts, case.goals, strict=True)]
    near = shapely.multipoints(case.starts) if len(paths[0]) < 2 else shapely.MultiLineString(paths)
    shapely.prepare(near)

    def sample(count: int) -> np.ndarray:
        for factor in (2, 16, 128, 1024):
            points = roomy.sample(rng, count * factor, part=part)
            points = points[shapely.dwithin(near, shapely.points(points), WALKER_REACH)]
            if len(points) >= count:
                break
        return points[:count]

    return sample
