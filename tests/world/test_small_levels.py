"""Testing all of a small level's barriers gives what walking its tree gives."""

import numpy as np
import pytest
import shapely

from navgym import Level
from navgym.body import Body
from navgym.body.state import resting_bodies
from navgym.level.barriers import compile_level, join_levels
from navgym.level.generators import obstacle_field, ragged, rooms, terrain
from navgym.world.fan import Fan
from navgym.world.raycast.fan_kernels import sweep_fans
from navgym.world.raycast.small_levels import blocks_of, room_in_small_level, sweep_small_fans
from navgym.world.raycast.sweep import room_in_level

WORLDS, FAR = 3000, 5e6


def pool_of(*levels):
    return join_levels([compile_level(level, Body()) for level in levels])


@pytest.fixture(scope="module")
def scene():
    """Bodies anywhere, also inside walls, in levels of all kinds and sizes."""
    rng = np.random.default_rng(0)
    far = Level(shapely.box(FAR, FAR, FAR + 20, FAR + 20), pillars=[(FAR + 9, FAR + 8, 2.0)])
    fields = [obstacle_field(rng, count) for count in (0, 7, 20, 40)]
    pool = pool_of(far, None, *fields, None, rooms(rng), terrain(rng)[0], terrain(rng)[0], None)
    bodies = resting_bodies(WORLDS, 1)
    bodies.level[:] = rng.integers(len(pool.roots), size=WORLDS)
    bodies.position[:] = rng.uniform(-1, 21, (WORLDS, 1, 2)) + FAR * (bodies.level == 0)[:, None, None]
    bodies.radius[:], bodies.heading[:] = rng.uniform(0.05, 0.7, (WORLDS, 1)), rng.uniform(-3, 3, (WORLDS, 1))
    return pool, blocks_of(pool), bodies


@pytest.mark.parametrize("fan", [Fan(), Fan(rays=45, range=12.0), Fan(sensor="laser")], ids=str)
def test_the_fans_are_the_same(scene, fan):
    pool, blocks, bodies = scene
    shape, wanted = (WORLDS, 1, fan.channels, fan.rays), np.ones((WORLDS, 1), bool)
    by_tree, by_blocks = (fan.scan(0, wanted, np.zeros(shape, np.float32)) for _ in range(2))
    sweep_fans(0, WORLDS, bodies, pool, by_tree)
    sweep_small_fans(0, WORLDS, bodies, pool, blocks, by_blocks)
    assert (by_tree.distances < fan.range).mean() > 0.2
    assert (np.abs(by_blocks.distances - by_tree.distances) > 1e-3).mean() < 1e-4  # exact grazes


def test_the_room_is_the_same(scene):
    pool, blocks, bodies = scene
    queries = list(zip(bodies.level, *bodies.position[:, 0].T, bodies.radius[:, 0], [1.0] * WORLDS, strict=True))
    by_tree = np.array([room_in_level(pool, *query) for query in queries])
    assert ((by_tree > 0) & (by_tree < 1)).mean() > 0.15
    assert [room_in_small_level(pool, blocks, *query) for query in queries] == pytest.approx(by_tree, abs=1e-9)


def test_one_large_level_leaves_the_pool_to_its_trees():
    small = obstacle_field(np.random.default_rng(0))
    assert len(blocks_of(pool_of(small)))
    assert not len(blocks_of(pool_of(small, ragged(np.random.default_rng(0)))))
    assert not len(blocks_of(pool_of(small, Level(shapely.box(0, 0, 5000, 5000)))))
