"""Under random wishes, weights, sizes and limits, no two teammates touch, and none touches a wall."""

import math

import numpy as np
import pymunk
import pytest
import shapely
from scipy.spatial.distance import pdist, squareform

from navgym import Level
from navgym_agents.pilot import Pilot, add_walls
from tests.filters.test_shield import Erratic

AREA = shapely.box(-5, -3, 5, 3) - shapely.box(-0.5, -3, 0.5, -0.8) - shapely.Polygon([(0, 0.8), (1, 3), (-1, 3)])
COUNT, STEPS, MOMENTS = 20, 120, 4


@pytest.mark.parametrize("seed", range(12))
def test_a_random_crowd_touches_nothing(seed):
    rng, space = np.random.default_rng(seed), pymunk.Space()
    add_walls(space, Level(AREA))
    radii, speeds, dt = rng.uniform(0.1, 0.5, COUNT), rng.uniform(0.5, 5, COUNT), rng.choice([0.05, 0.1, 0.25])
    accelerations = np.where(rng.random(COUNT) < seed % 3 / 2, rng.uniform(1, 20, COUNT), math.inf)
    cells = [(x, y) for x in (-4.3, -3.1, -1.9, 1.9, 3.1, 4.3) for y in (-2.2, -0.8, 0.8, 2.2)]
    places, velocities = rng.permutation(cells)[:COUNT], np.zeros((COUNT, 2))
    bodies = [pymunk.Body(1, math.inf) for _ in radii]
    space.add(*bodies, *(pymunk.Circle(body, radius) for body, radius in zip(bodies, radii, strict=True)))
    settings = {
        "max_speed": speeds,
        "max_acceleration": accelerations,
        "priority": 10 ** rng.uniform(-2, 2, COUNT),
        "hold": rng.random(COUNT) < 0.15,
        "team": rng.integers(1 + seed % 2, size=COUNT),
    }
    groups = np.array_split(np.arange(COUNT), 3 if seed % 4 == 3 else 1)
    pilots = [
        Pilot(space, [bodies[row] for row in rows], Erratic(), dt=dt, **{k: v[rows] for k, v in settings.items()})
        for rows in groups
    ]
    least_gap = least_room = math.inf
    walked = 0.0
    for step in range(STEPS):
        if step % 40 == 0:
            goals = np.where(rng.random((COUNT, 1)) < 0.2, np.nan, -places)
        for body, place, velocity in zip(bodies, places.tolist(), velocities.tolist(), strict=True):
            body.position, body.velocity = place, velocity
        change = np.concatenate([pilot.steer(goals[rows]) for pilot, rows in zip(pilots, groups, strict=True)])
        change -= velocities
        velocities += change * np.minimum(accelerations * dt / np.maximum(np.hypot(*change.T), 1e-12), 1)[:, None]
        for _ in range(MOMENTS):
            places = places + velocities * dt / MOMENTS
            contacts = squareform(radii + radii[:, None], checks=False)
            least_gap = min(least_gap, (pdist(places) - contacts).min())
            least_room = min(least_room, (shapely.distance(AREA.boundary, shapely.points(places)) - radii).min())
        walked += np.hypot(*velocities.T).mean() * dt
    assert least_gap > 0 and least_room > 0
    assert least_gap < 0.08 and walked > 1
