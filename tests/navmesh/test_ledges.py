import itertools
import math

import numpy as np
import pytest
import shapely
import shapely.affinity

from navgym.body import Body
from navgym.errors import NoPath
from navgym.level.barriers import compile_level
from navgym.level.heights import floor_height
from navgym.level.level import Region
from navgym.navmesh import NavMesh
from navgym.world.motion import slide
from navgym.world.walk import World
from tests.navmesh.levels import hills, ledge_level, room

TOP, BOTTOM = (2, 2), (16, 2)


def is_walkable(barriers, points, radius):
    """Whether the world's own motion carries a body along the points without a touch."""
    moves = itertools.pairwise(points)
    return not any(slide(barriers, 0, *start, *(end - start), radius)[2] for start, end in moves)


@pytest.mark.parametrize("method", ["exact", "centres", "hybrid"])
def test_a_ledge_is_one_way(method):
    mesh = NavMesh(ledge_level())
    assert mesh.path(TOP, BOTTOM, method, smooth=True).length == pytest.approx(14, abs=0.02 if method == "exact" else 2)
    with pytest.raises(NoPath, match="cut off"):
        mesh.path(BOTTOM, TOP, method)


def test_a_low_step_is_no_obstacle_and_a_deadly_drop_is_closed_both_ways():
    assert NavMesh(ledge_level(0.3)).path(BOTTOM, TOP).length == pytest.approx(14)
    assert NavMesh(ledge_level(2), body=Body(safe_drop=2.5)).path(TOP, BOTTOM).length < 14.02
    for start, goal in itertools.permutations([TOP, BOTTOM]):
        with pytest.raises(NoPath, match="cut off"):
            NavMesh(ledge_level(2)).path(start, goal)


def test_the_way_back_up_is_by_the_stairs():
    level = ledge_level(stairs=True)
    mesh = NavMesh(level)
    assert mesh.path(TOP, BOTTOM).length < 14.02
    up = mesh.path(BOTTOM, TOP)
    assert is_walkable(compile_level(level, Body()), up.points, 0.3)
    walked = shapely.get_coordinates(shapely.segmentize(shapely.LineString(up.points), 0.02))
    assert np.diff(floor_height(level, walked)).max() <= Body().step_height


def test_a_body_may_stand_at_the_top_of_a_ledge_but_not_at_its_foot():
    level = ledge_level()
    assert NavMesh(level).contains([(7.98, 5), (8.1, 5), (8.31, 5)]).tolist() == [True, False, True]
    roomy = NavMesh(level, 0.45, body=Body())
    assert roomy.contains([(7.84, 5), (7.9, 5), (8.4, 5), (8.46, 5)]).tolist() == [True, False, False, True]


def test_an_end_at_the_foot_of_a_ledge_is_not_moved_onto_it():
    mesh = NavMesh(ledge_level())
    assert mesh.path((8.02, 5), BOTTOM).points[0, 0] > 8.3
    assert mesh.path(TOP, (8.02, 5)).points[-1, 0] > 8.3
    with pytest.raises(NoPath):
        mesh.path((8.02, 5), TOP)


def test_a_steep_ramp_leads_only_down():
    ramp = Region("ramp", shapely.box(8, 0, 8.8, 10), start=(8.8, 5, 0), end=(8, 5, 1.2))
    mesh = NavMesh(room(*ledge_level(1.2).regions, ramp, size=(20, 10)))
    assert mesh.path(TOP, BOTTOM).length < 14.02
    with pytest.raises(NoPath):
        mesh.path(BOTTOM, TOP)


def test_paths_keep_the_radius_from_a_deadly_drop_or_there_is_none():
    pit = shapely.box(4, 0, 6, 5)
    path = NavMesh(room(Region("floor", pit, height=-3))).path((1, 2), (9, 2))
    assert shapely.LineString(path.points).distance(pit) == pytest.approx(0.3, abs=0.005)
    bridged = room(Region("floor", pit, height=-3), Region("floor", shapely.box(4, 5.2, 6, 10), height=-3))
    with pytest.raises(NoPath, match="cut off"):
        NavMesh(bridged).path((1, 2), (9, 2))


@pytest.mark.parametrize("height", [3.0, -3.0])
@pytest.mark.parametrize(("gap", "is_closed"), [(1e-6, True), (0.002, True), (0.04, True), (0.2, False)])
@pytest.mark.parametrize("angle", [0, 17])
def test_a_hairline_between_two_floors_is_neither_a_pit_nor_a_wall(height, gap, is_closed, angle):
    floors = [shapely.affinity.rotate(shapely.box(x, 3, x + 3, 7), angle, (5, 5)) for x in (2, 5 + gap)]
    level = room(*(Region("floor", floor, height=height) for floor in floors))
    start, goal = (floor.centroid.coords[0] for floor in floors)
    for method in ("fast", "stepping"):
        walk = World(level).walk(start, math.radians(angle), max_distance=3.0, method=method)
        assert (walk.distance == pytest.approx(3.0)) == is_closed
    if is_closed:
        assert NavMesh(level).path(start, goal).length == pytest.approx(3 + gap)


@pytest.mark.parametrize(
    ("region", "able", "unable", "reason"),
    [
        (Region("water", shapely.box(4, 0, 6, 7)), Body(), Body(modes=("walk",)), "cannot swim"),
        (Region("ceiling", shapely.box(4, 0, 6, 7), height=1), Body(), Body(modes=("walk",)), "ceiling"),
        (Region("hazard", shapely.box(4, 0, 6, 7)), None, Body(), "hazard"),
    ],
)
def test_areas_that_the_body_cannot_enter_are_left_out(region, able, unable, reason):
    level = room(region)
    if able:
        assert NavMesh(level, body=able).path((1, 2), (9, 2)).length == pytest.approx(8)
    mesh = NavMesh(level, body=unable)
    path = mesh.path((1, 2), (9, 2))
    assert shapely.LineString(path.points).distance(region.polygon) >= 0.3
    assert path.length < 2 + 2 * math.hypot(3, 5) + 1
    with pytest.raises(NoPath, match=reason):
        mesh.path((1, 2), (5, 2))


@pytest.mark.parametrize("seed", range(12))
def test_paths_over_random_terrain_can_be_walked(seed):
    level, found = hills(seed), 0
    mesh, barriers = NavMesh(level), compile_level(level, Body())
    for start, goal in mesh.sample(np.random.default_rng(seed), 200).reshape(-1, 2, 2):
        try:
            path = mesh.path(start, goal)
        except NoPath:
            continue
        found += 1
        assert is_walkable(barriers, path.points, 0.3)
    assert found >= 50
