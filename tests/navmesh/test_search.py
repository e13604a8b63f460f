import itertools
import math

import numpy as np
import pytest
import shapely

from navgym.errors import NavgymError, NoPath
from navgym.level.formats import load_level
from navgym.level.formats.movingai import read_scenarios
from navgym.level.formats.raster import cells_to_area
from navgym.level.level import Level, Region
from navgym.navmesh import NavMesh
from tests.navmesh.levels import clearance, jumble, room, shortest_lengths, wall

GRAPHS = ["centres", "midpoints", "vertices", "hybrid"]


def length_or_infinity(mesh, start, goal):
    try:
        return mesh.path(start, goal).length
    except NoPath:
        return math.inf


@pytest.mark.parametrize("radius", [0, 0.3])
@pytest.mark.parametrize("seed", range(5))
def test_paths_match_the_visibility_graph_and_keep_their_clearance(seed, radius):
    level = jumble(seed)
    mesh = NavMesh(level, radius)
    points = mesh.sample(np.random.default_rng(seed), 10)
    expected = shortest_lengths(mesh.area, points)
    for one, other in itertools.permutations(range(len(points)), 2):
        assert length_or_infinity(mesh, points[one], points[other]) == pytest.approx(expected[one, other])
        if expected[one, other] < math.inf:
            assert clearance(level, mesh.path(points[one], points[other]).points) >= radius - 1e-9


@pytest.mark.parametrize("seed", range(14, 18))  # turning 16 and 17 leaves cells of no area
def test_grid_paths_that_graze_many_corners_are_exact_even_when_turned(seed):
    rng = np.random.default_rng(seed)
    cells = rng.random((12, 12)) > 0.3
    area = cells_to_area(cells)
    corners = np.argwhere(cells)[:, ::-1].astype(float)
    points = corners[rng.choice(len(corners), 16, replace=False)] + rng.choice([0.5, 0.25], (16, 1))
    # Shrinking parts the cells that touch only at a corner.
    expected = shortest_lengths(area.buffer(-1e-6, join_style="mitre"), points)
    for angle in (0, 0.7):
        turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
        mesh = NavMesh(Level(shapely.transform(area, turn.__rmatmul__)), 0)
        found = [[length_or_infinity(mesh, start, goal) for goal in points @ turn] for start in points @ turn]
        np.testing.assert_allclose(found, expected, atol=1e-4)


# GEOS 3.14 cannot triangulate 59 and 106 as they stand.
@pytest.mark.parametrize(("seed", "offset"), [(13, 5e6), (54, 5e6), (59, 0), (106, 5e6)])
def test_a_speckled_grid_gives_the_same_paths_when_turned_and_moved(seed, offset):
    rng = np.random.default_rng(seed)
    cells = rng.random((20, 20)) > rng.uniform(0.1, 0.35)
    area, corners = cells_to_area(cells), np.argwhere(cells)[:, ::-1]
    points = corners[rng.choice(len(corners), 10, replace=False)] + rng.choice([0, 0, 0.5], (10, 2))
    angle = rng.uniform(0, 6)
    turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]]) * 0.05
    mesh, moved = NavMesh(Level(area), 0), NavMesh(Level(shapely.transform(area, lambda xy: xy @ turn + offset)), 0)
    trips = np.array(list(itertools.permutations(points, 2)))
    expected = np.array([length_or_infinity(mesh, *trip) for trip in trips])
    assert np.isfinite(expected).sum() > 30
    found = [length_or_infinity(moved, *trip) for trip in trips @ turn + offset]
    np.testing.assert_allclose(found, expected * 0.05, atol=1e-6)


def test_the_way_round_a_pillar_is_within_half_a_percent_of_tangents_and_arc():
    grown, far = 1.3, 4
    ideal = 2 * math.sqrt(far**2 - grown**2) + 2 * grown * math.asin(grown / far)
    assert ideal <= NavMesh(room(pillars=[(5, 5, 1)]), 0.3).path((1, 5), (9, 5)).length <= 1.005 * ideal


SQUARE = [(0, 0), (10, 0), (10, 10), (0, 10)]
BLOCK = [(4, 2), (6, 2), (6, 7), (4, 7)]
OVER_THE_BLOCK = 2 + 2 * math.hypot(3, 2)
AWKWARD = {
    "clockwise": (SQUARE[::-1], [BLOCK[::-1]], OVER_THE_BLOCK),
    "overlapping": (SQUARE, [BLOCK, BLOCK, [(4, 1), (5, 1), (5, 6), (4, 6)]], OVER_THE_BLOCK),
    "across the outline": (SQUARE, [[(4, -3), (6, -3), (6, 7), (4, 7)]], OVER_THE_BLOCK),
    "repeated and collinear": (
        [(0, 0), (0, 0), (5, 0), (10, 0), (10, 10), (5, 10), (5, 10), (0, 10), (0, 0)],
        [[(4, 2), (6, 2), (6, 4), (6, 7), (6, 7), (5, 7), (4, 7), (4, 5)]],
        OVER_THE_BLOCK,
    ),
    "holes that share a corner": (
        SQUARE,
        [[(5, 5), (6, 7), (4, 7)], [(5, 5), (4, 1), (6, 1)]],
        OVER_THE_BLOCK,
    ),
    "a hole that touches the outline": (SQUARE, [[(5, 0), (6, 9), (4, 9)]], 2 + 2 * math.hypot(3, 4)),
    "a hole in the outline's corner": (SQUARE, [[(0, 0), (6, 7), (4, 7)]], OVER_THE_BLOCK),
}


@pytest.mark.parametrize("offset", [0, 5e6 + 0.1])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_geometry(name, offset):
    outline, walls, expected = AWKWARD[name]
    level = Level(np.add(outline, offset), [Region("wall", np.add(corners, offset)) for corners in walls])
    start, goal = np.add([(1, 5), (9, 5)], offset)
    assert NavMesh(level, 0).path(start, goal).length == pytest.approx(expected)
    path = NavMesh(level, 0.3).path(start, goal)
    assert expected < path.length < expected + 1
    assert clearance(level, path.points) >= 0.3 - 1e-7


def test_far_coordinates_change_no_path():
    near, far = NavMesh(jumble(3), 0.3), NavMesh(jumble(3, offset=5e6), 0.3)
    for start, goal in near.sample(np.random.default_rng(0), 60, "largest").reshape(-1, 2, 2):
        assert far.path(start + 5e6, goal + 5e6).length == pytest.approx(near.path(start, goal).length, abs=1e-5)


def test_an_end_where_cells_touch_leaves_by_either_side_but_no_path_passes():
    mesh = NavMesh(Level(cells_to_area(np.eye(2, dtype=bool))), 0)
    assert mesh.path((1, 1), (0, 0)).length == mesh.path((2, 2), (1, 1)).length == pytest.approx(math.sqrt(2))
    with pytest.raises(NoPath, match="cut off"):
        mesh.path((0, 0), (2, 2))


def test_an_end_too_near_a_wall_is_moved_and_the_path_says_so():
    mesh = NavMesh(room(wall(4, 2, 6, 8)), 0.3)
    path = mesh.path((3.9, 5), (1, 5))
    assert (path.start_moved, path.goal_moved) == (True, False)
    np.testing.assert_allclose(path.points, [(3.7, 5), (1, 5)], atol=1e-4)
    path = mesh.path((1, 1), (0.01, 0.01))
    assert (path.start_moved, path.goal_moved) == (False, True)
    np.testing.assert_allclose(path.points[-1], (0.3, 0.3), atol=1e-4)
    assert mesh.path((4.05, 5), (1, 5)).start_moved
    assert mesh.path((1, 1), (1, 1)).length == 0


@pytest.mark.parametrize(
    ("goal", "reason"),
    [
        ((5, 5), r"goal \(5, 5\) is inside a wall"),
        ((4.25, 5), "inside a wall"),
        ((2, 8), "inside a pillar"),
        ((-3, 5), "outside the level"),
        ((9.85, 5), "too narrow"),
    ],
)
def test_an_end_that_cannot_be_used_is_refused_with_the_reason(goal, reason):
    mesh = NavMesh(room(wall(4, 2, 6, 8), wall(9.75, 0, 9.8, 10), pillars=[(2, 8, 0.25)]), 0.3)
    with pytest.raises(NoPath, match=reason):
        mesh.path((1, 1), goal)


@pytest.mark.parametrize("start", [(1, 2, 3), "ab", (math.nan, 1), None, [[1, 2], [3, 4]]])
def test_a_start_that_is_no_point_is_refused(start):
    with pytest.raises(NavgymError, match="start must be a pair"):
        NavMesh(room()).path(start, (1, 1))


def test_an_unknown_method_is_refused():
    with pytest.raises(NavgymError, match="Did you mean 'centres'"):
        NavMesh(room()).path((1, 1), (2, 2), "centers")


@pytest.mark.parametrize("radius", [0, 0.3])
@pytest.mark.parametrize("method", GRAPHS)
def test_graph_paths_keep_clear_and_smoothing_brings_them_near_the_shortest(method, radius):
    level = jumble(1)
    mesh, lengths = NavMesh(level, radius), []
    for start, goal in mesh.sample(np.random.default_rng(0), 20, "largest").reshape(-1, 2, 2):
        paths = [mesh.path(start, goal), mesh.path(start, goal, method, smooth=True), mesh.path(start, goal, method)]
        for path in paths:
            np.testing.assert_allclose(path.points[[0, -1]], [start, goal])
            assert clearance(level, path.points) >= radius - 1e-5
        lengths.append([path.length for path in paths])
    assert (np.diff(lengths) >= -1e-5).all()
    exact, smoothed, raw = np.sum(lengths, axis=0)
    assert smoothed < min(raw, 1.15 * exact)


@pytest.mark.parametrize("method", GRAPHS)
def test_graph_paths_do_not_slip_between_walls_that_touch(method):
    outline, walls, shortest = AWKWARD["holes that share a corner"]
    mesh = NavMesh(Level(outline, [Region("wall", corners) for corners in walls]), 0)
    assert mesh.path((1, 5), (9, 5), method, smooth=True).length >= shortest - 1e-9


@pytest.mark.parametrize(("name", "count"), [("arena", 160), ("Aurora", 2990)])
def test_costs_match_polyanya(shared_data, name, count):
    mesh = NavMesh(load_level(shared_data / f"movingai/{name}.map"), 0)
    rows = np.loadtxt(shared_data / f"movingai/anyangle/{name}.euclid.tsv", skiprows=1)
    assert len(rows) == count
    found = np.array([mesh.path(row[:2], row[2:4]).length for row in rows])
    np.testing.assert_allclose(found, rows[:, 4], rtol=1e-4)
    assert (found <= [query.cost + 0.01 for query in read_scenarios(shared_data / f"movingai/{name}.map.scen")]).all()


def test_no_path_is_longer_than_the_grid_path_of_its_scenario(shared_data):
    files = [file for file in (shared_data / "movingai").glob("*.scen") if "Aurora" not in file.name]
    assert files
    for file in files:
        mesh, queries = NavMesh(load_level(file), 0), read_scenarios(file)
        is_open = mesh.contains(np.array([(query.start, query.goal) for query in queries]) + 0.5).all(axis=1)
        assert (~is_open).sum() == (15 if "battleground" in file.name else 0)
        for query in itertools.compress(queries, is_open):
            assert mesh.path(query.start, query.goal).length <= query.cost + 0.01
