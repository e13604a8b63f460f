"""TracePilot on `terrain` levels that are meshes in MuJoCo: its fan, its trips without waypoints, and its queries."""

import importlib.util
import math
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from navgym import Body, NavMesh, World
from navgym.level.heights import floor_height
from navgym.scenarios.registry import make_scenario
from navgym.sim.case import Case
from navgym_agents import TracePilot
from navgym_training.bench.measure import Figure

BODY = Body(radius=0.35, max_speed=3.5, modes=("walk",))
DT, STEPS, PLACES = 0.1, 300, 3
COMPARED_EVERY, CLOSE = 5, 0.1  # steps, and metres


@dataclass
class Tally:
    outcomes: list[str] = field(default_factory=list)
    queries: list[int] = field(default_factory=list)
    resting_queries: list[int] = field(default_factory=list)
    excesses: list[float] = field(default_factory=list)  # by which a trace is longer than the walk
    stoppers: list[str | None] = field(default_factory=list)  # of those walks


def measure(data: Path | None, count: int = 200) -> list[Figure]:
    if importlib.util.find_spec("mujoco") is None:
        return [Figure("traces", math.nan, "", note="needs pip install mujoco")]
    tally, standing, rng = Tally(), Tally(), np.random.default_rng(0)
    for case in make_scenario("terrain").cases("test", range(count)):
        play(case, tally)
        look_round(case, standing, rng)
    excesses, outcomes = np.array(standing.excesses + tally.excesses), np.array(tally.outcomes)
    is_deadly = np.isin(np.array(standing.stoppers + tally.stoppers, str), ("pit", "hazard", "water"))
    at_places, on_trips = (fmean(np.abs(each.excesses) <= CLOSE) for each in (standing, tally))
    return [
        Figure("headings within 0.1 m of World.walk, at random places", at_places, "", at_least=0.98),
        Figure("the same along the trips", on_trips, ""),
        Figure(
            "headings that read on over a pit or a hazard",
            int(np.sum(excesses[is_deadly] > CLOSE)),
            "",
            at_most=0,
            note=f"of the {is_deadly.sum():,} that meet one",
        ),
        Figure("trips that arrive", np.mean(outcomes == "arrived"), "", at_least=0.95, note=f"of {count}"),
        Figure("trips that fall, burn or touch", np.isin(outcomes, ("fell", "touched")).sum(), "", at_most=0),
        Figure("a decision on the move", fmean(tally.queries), "queries", at_most=150),
        Figure("a decision at rest", fmean(tally.resting_queries), "queries", at_most=0),
    ]


def look_round(case: Case, tally: Tally, rng: np.random.Generator) -> None:
    pilot, _, world = _set_up(case)
    for place in NavMesh(world.level, BODY.radius, body=BODY).sample(rng, PLACES):
        pilot.reset()
        pilot.steer(_on_floor(world, place), goal=_on_floor(world, np.ravel(case.goals)))
        _compare(pilot, world, tally)


def play(case: Case, tally: Tally, **options: Any) -> list[tuple[float, ...]]:
    """One trip, which the level's own walks judge. Returns where the bot has been."""
    pilot, engine, world = _set_up(case, **options)
    place, goal = np.ravel(case.starts), _on_floor(world, np.ravel(case.goals))
    trail, outcome = [], "timeout"
    for step in range(STEPS):
        trail.append(_on_floor(world, place))
        velocity = np.array(pilot.steer(trail[-1], goal=goal)[:2])
        tally.queries.append(pilot.queries)
        if step % COMPARED_EVERY == 0:
            _compare(pilot, world, tally)
        if pilot.status == "arrived" and math.dist(trail[-1], goal) < BODY.radius:
            pilot.steer(trail[-1], goal=goal)
            tally.resting_queries.append(pilot.queries)
            outcome = "arrived"
            break
        stopper = _walk(world, place, velocity * DT).stopped_by
        if stopper in ("drop", "hazard", "water") or _is_in_solid(engine, world, place + velocity * DT):
            outcome = "fell" if stopper in ("drop", "hazard", "water") else "touched"
            break
        place = place + velocity * DT
    tally.outcomes.append(outcome)
    return trail


def _set_up(case: Case, **options: Any) -> tuple[TracePilot, Any, World]:
    from navgym_training.bench.solids import solids_of

    assert case.level is not None
    engine = solids_of(case.level)
    options |= {"radius": BODY.radius, "height": BODY.height, "max_speed": BODY.max_speed}
    pilot = TracePilot(sweep=engine.sweep, floor=engine.floor, hazard=engine.hazard, **options)
    return pilot, engine, World(case.level, BODY)


def _on_floor(world: World, place: np.ndarray) -> tuple[float, ...]:
    return (*place.tolist(), float(floor_height(world.level, place)))


def _walk(world: World, place: np.ndarray, span: np.ndarray, reach: float | None = None) -> Any:
    return world.walk(place, math.atan2(span[1], span[0]), max_distance=math.hypot(*span) if reach is None else reach)


def _is_in_solid(engine: Any, world: World, place: np.ndarray) -> bool:
    """Above the height of any ledge that it may have stepped off."""
    x, y, z = _on_floor(world, place)
    base = (x, y, z + BODY.safe_drop)
    return bool(engine.sweep(base, base, BODY.radius - 0.005, BODY.height - BODY.safe_drop) < 1)


def _compare(pilot: TracePilot, world: World, tally: Tally) -> None:
    for ray in pilot.fan:
        walk = _walk(world, np.array(ray.start[:2]), np.array(ray.direction[:2]), pilot.range)
        tally.excesses.append(ray.distance - walk.distance)
        beyond = np.add(ray.start, np.multiply(ray.direction, walk.distance + 1e-3))[:2]
        is_pit = walk.stopped_by == "drop" and floor_height(world.level, beyond) < 0
        tally.stoppers.append("pit" if is_pit else walk.stopped_by)
