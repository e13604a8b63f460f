"""Exported crowds, against a Pilot and at work."""

import functools
import math

import numpy as np
import pymunk
import pytest
import shapely
from scipy.spatial.distance import pdist, squareform

from navgym.level.level import polygons_of
from navgym.navmesh import Guide
from navgym.scenarios.registry import make_scenario
from navgym_agents import Pilot
from tests.filters.test_never_touch import AREA

DT = 0.1


def segments_of(area):
    rings = map(shapely.get_coordinates, shapely.get_rings(polygons_of(area)))
    return np.concatenate([np.hstack([ring[:-1], ring[1:]]) for ring in rings])


def least_gap(places, radii):
    return (pdist(places) - squareform(radii + radii[:, None], checks=False)).min()


def at_rest(places, goals, area):
    places, goals = np.array(places, float), np.array(goals, float)
    return {"position": places, "velocity": np.zeros_like(places), "goal": goals, "segments": segments_of(area)}


def random_crowd(rng, count):
    """Twelve bots or fewer beside the door of AREA, with goals beyond it."""
    cells = [(x, y) for x in (-2.6, -1.5, 1.6, 2.7) for y in (-1.2, 0, 1.2)]
    places = rng.permutation(cells)[:count] + rng.uniform(-0.05, 0.05, (count, 2))
    settings = {
        "radius": rng.uniform(0.15, 0.45, count),
        "max_speed": rng.uniform(1, 4, count),
        "max_acceleration": np.where(rng.random(count) < rng.choice([0, 0.5]), rng.uniform(3, 20, count), math.inf),
        "priority": rng.choice([1, 1, 1, 3], count),
        "hold": rng.random(count) < 0.1,
        "team": (rng.random(count) < 0.15).astype(int),
    }
    goals = places * (-1.5, 1) + rng.uniform(-0.3, 0.3, (count, 2))
    return settings, at_rest(places, goals, AREA)


def moved(settings, scene, commands, seconds=DT):
    change = commands - scene["velocity"]
    most = np.asarray(settings.get("max_acceleration", math.inf)) * seconds
    velocity = scene["velocity"] + change * np.minimum(most / np.maximum(np.hypot(*change.T), 1e-12), 1)[:, None]
    return scene | {"position": scene["position"] + velocity * seconds, "velocity": velocity}


@functools.cache
def pilot_crowd(seed):
    """Each step's scene and velocities, while the bots do as a Pilot says."""
    settings, scene = random_crowd(np.random.default_rng(seed), 10)
    space, bodies, steps = pymunk.Space(), [pymunk.Body(1, math.inf) for _ in range(10)], []
    space.add(*(pymunk.Segment(space.static_body, (x1, y1), (x2, y2), 0) for x1, y1, x2, y2 in scene["segments"]))
    space.add(*bodies, *map(pymunk.Circle, bodies, settings["radius"]))
    pilot = Pilot(space, bodies, plan=False, **settings)
    for _ in range(12):
        for body, place, velocity in zip(bodies, scene["position"].tolist(), scene["velocity"].tolist(), strict=True):
            body.position, body.velocity = place, velocity
        steps.append((scene, pilot.steer(scene["goal"])))
        scene = moved(settings, *steps[-1], 0.97 * DT)
    return settings, steps


def test_a_crowd_decides_as_a_pilot_does(general):
    """The passes stop short of the exact step, so in a press the order of the walls shows."""
    found = []
    for settings, steps in map(pilot_crowd, range(20)):
        for step, (scene, expected) in enumerate(steps):
            velocities = general.steer_crowd(settings, scene, None if step else DT)[0]
            found.extend(np.hypot(*(velocities - expected).T) / settings["max_speed"])
    assert np.mean(np.array(found) < 1e-3) > 0.9 and np.mean(np.array(found) < 0.05) > 0.97


@pytest.mark.parametrize("seed", range(6))
def test_bots_that_come_go_and_change_touch_nothing(general, seed):
    rng = np.random.default_rng(seed)
    settings, scene = random_crowd(rng, 12)
    for step in range(200):
        leaving = int(rng.integers(len(scene["goal"]))) if step % 50 == 49 else -1
        if leaving >= 0:
            settings = {name: np.delete(values, leaving) for name, values in settings.items()}
            scene |= {name: np.delete(scene[name], leaving, 0) for name in ("position", "velocity", "goal")}
            scene["goal"], settings["priority"] = -scene["goal"], rng.permutation(settings["priority"])
        scene = moved(settings, scene, general.steer_crowd(settings, scene, None if step else DT, leaving)[0])
        assert least_gap(scene["position"], settings["radius"]) > 0
        assert (shapely.distance(AREA.boundary, shapely.points(scene["position"])) > settings["radius"]).all()


def test_two_armies_swap_sides_over_a_bridge(general):
    (case,) = (scenario := make_scenario("bridge")).cases("validation", [0])
    guide = Guide([scenario.guiding_meshes(case.level)], 100)
    guide.assign(np.arange(100), 0, case.starts, case.goals)
    settings = {"radius": case.radii, "max_speed": case.speeds}
    scene, statuses = at_rest(case.starts, case.goals, case.level.unwalled), None
    for _ in range(600):
        scene["waypoint"], scene["remaining"] = guide.update(scene["position"])
        velocities, statuses = general.steer_crowd(settings, scene, None if statuses else DT)
        scene = moved(settings, scene, velocities)
        assert least_gap(scene["position"], case.radii) > 0
        if set(statuses) == {"arrived"}:
            break
    assert np.hypot(*(scene["position"] - case.goals).T).max() < 0.3


def test_a_bot_in_a_dead_end_comes_out_to_let_another_in(general):
    area = shapely.box(-8, -4, 0, 4) | shapely.box(0, -0.45, 4, 0.45)
    scene = at_rest([(-3, 0), (2, 0)], [(3.5, 0), (1, 0)], area)
    for step in range(600):
        scene = moved({}, scene, general.steer_crowd({}, scene, None if step else DT)[0])
    assert scene["position"] == pytest.approx(scene["goal"], abs=0.15)


def test_a_bot_without_a_place_stands_and_the_others_go_on(general):
    scene = {"position": [(0, 0), (math.nan, 0), (0, 0)], "velocity": (0, 0), "goal": [(9, 0), (9, 0), (math.nan, 0)]}
    velocities, statuses = general.steer_crowd({}, scene, DT)
    assert statuses[:2] == ["moving", "blocked"] and not velocities[1].any() and np.isfinite(velocities).all()
