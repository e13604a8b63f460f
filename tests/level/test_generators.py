import itertools
import math

import numpy as np
import pytest
import shapely

from navgym.errors import NavgymError
from navgym.level.generators import clutter, hallways, obstacle_field, ragged, rooms, terrain
from navgym.level.heights import floor_height
from navgym.world.walk import World


def several(generator, count=15):
    return [generator(np.random.default_rng(seed)) for seed in range(count)]


@pytest.mark.parametrize("generator", [obstacle_field, rooms, clutter, ragged, hallways])
def test_the_seed_decides_the_level(generator):
    (first, second), (again,) = several(generator, 2), several(generator, 1)
    assert first.walkable == again.walkable != second.walkable


def test_obstacles_keep_their_distance():
    for level in several(obstacle_field):
        shapes = [region.polygon for region in level.regions] + [
            shapely.Point(p[:2]).buffer(p[2]) for p in level.pillars
        ]
        assert len(shapes) == 20
        assert min(a.distance(b) for a, b in itertools.combinations([*shapes, level.bounds.boundary], 2)) > 0.8 - 1e-9


def test_too_many_obstacles_are_refused():
    with pytest.raises(NavgymError, match="of 500 obstacles fit"):
        obstacle_field(np.random.default_rng(0), count=500)


def test_all_rooms_are_joined_by_wide_gaps():
    for level in several(rooms):
        assert level.walkable.buffer(-0.43).geom_type == "Polygon"


def test_scanned_maps_are_one_piece():
    for level in several(ragged):
        assert level.bounds.geom_type == "Polygon"
        assert level.bounds.area > 50


def test_hallways_are_too_narrow_for_a_crowd_and_part_the_rooms():
    levels = several(hallways)
    assert all(level.bounds.geom_type == "Polygon" for level in levels)
    assert all(len(shapely.get_parts(level.walkable.buffer(-1.1))) >= 3 for level in levels)
    passable = [level.walkable.buffer(-0.3) for level in levels]
    assert np.mean([max(part.area for part in shapely.get_parts(each)) / each.area for each in passable]) > 0.9


def test_terrain_is_varied_and_seldom_crossed_in_a_straight_line():
    straight = raised = 0
    for level, start, goal in several(terrain, 60):
        assert len({region.name for region in level.regions}) >= 12
        assert math.dist(start, goal) >= 10
        slow = level.area_of("water").union(level.area_of("ceiling"))
        assert slow.intersects(shapely.LineString([start, goal]))
        heading = math.atan2(*(goal - start)[::-1])
        straight += not World(level).walk(start, heading, 0.3, math.dist(start, goal) - 0.3, "any").stopped_by
        raised += floor_height(level, goal) > 0.5
    assert straight < 30
    assert 3 <= raised <= 20
