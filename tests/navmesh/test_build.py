import pickle

import numpy as np
import pytest
import shapely
import shapely.affinity

from navgym.body import Body
from navgym.errors import NavgymError, NoPath
from navgym.level.level import Level, Region
from navgym.navmesh import NavMesh
from tests.navmesh.levels import jumble, room, wall


@pytest.mark.parametrize("radius", [0, 0.3])
@pytest.mark.parametrize("seed", range(6))
def test_cells_are_convex_and_tile_the_area(seed, radius):
    mesh = NavMesh(jumble(seed), radius)
    cells = [shapely.Polygon(corners) for corners in mesh.cells]
    assert all(cell.exterior.is_ccw and cell.convex_hull.area - cell.area < 1e-9 for cell in cells)
    assert sum(cell.area for cell in cells) == pytest.approx(mesh.area.area)
    assert shapely.union_all(cells).symmetric_difference(mesh.area).area < 1e-9
    assert len(cells) < 0.8 * len(shapely.constrained_delaunay_triangles(mesh.area).geoms)


@pytest.mark.parametrize("seed", range(12))
def test_area_keeps_the_radius_and_wastes_under_a_twentieth_of_it(seed):
    level, radius = jumble(seed), [0.05, 0.3, 0.7][seed % 3]
    mesh = NavMesh(level, radius)
    points = shapely.points(np.random.default_rng(seed).uniform(0, 15, (10_000, 2)))
    to_pillars = shapely.distance(points[:, None], shapely.points(level.pillars[:, :2])) - level.pillars[:, 2]
    to_walls = shapely.distance(points, level.unwalled.boundary) * shapely.contains(level.unwalled, points)
    free = np.minimum(to_walls, to_pillars.min(axis=1))
    assert mesh.contains(shapely.get_coordinates(points[free > 1.05 * radius])).all()
    assert not mesh.contains(shapely.get_coordinates(points[free < radius])).any()
    assert mesh.area.distance(level.unwalled.boundary) >= radius - 1e-9
    assert (shapely.distance(mesh.area, shapely.points(level.pillars[:, :2])) >= level.pillars[:, 2] + radius).all()


def gap_between(kind, width, angle):
    """A barrier across a 10 m room at x = 5, open by `width` about y = 5, and all turned by `angle` degrees."""
    low, high, pillars = 5 - width / 2, 5 + width / 2, np.empty((0, 3))
    if kind == "faces":
        walls = [shapely.box(4, -1, 6, low), shapely.box(4, high, 6, 11)]
    elif kind == "spikes":
        walls = [shapely.Polygon([(4.8, -1), (5.9, -1), (5, low)]), shapely.Polygon([(2, 11), (7, 11), (5, high)])]
    else:
        walls = [shapely.box(4.9, -1, 5.1, low - 1.3), shapely.box(4.9, high + 0.2, 5.1, 11)]
        pillars = np.array([[5, low - 1.3, 1.3], [5, high + 0.2, 0.2]])

    def turned(geometry):
        return shapely.affinity.rotate(geometry, angle, origin=(5, 5))

    pillars[:, :2] = shapely.get_coordinates(turned(shapely.MultiPoint(pillars[:, :2])))
    level = Level(turned(shapely.box(0, 0, 10, 10)), [Region("wall", turned(shape)) for shape in walls], pillars)
    return level, *shapely.get_coordinates(turned(shapely.MultiPoint([(1, 5), (9, 5)])))


@pytest.mark.parametrize("kind", ["faces", "spikes", "pillars"])
@pytest.mark.parametrize("radius", [0.1, 0.3, 0.8])
def test_a_gap_2_percent_too_narrow_is_closed_and_one_5_percent_wider_is_open(kind, radius):
    for angle in range(0, 90, 7):
        level, start, goal = gap_between(kind, 2 * radius * 1.05, angle)
        assert NavMesh(level, radius).path(start, goal).length < 8.05
        level, start, goal = gap_between(kind, 2 * radius * 0.98, angle)
        with pytest.raises(NoPath, match="cut off"):
            NavMesh(level, radius).path(start, goal)


def test_boundary_loops_wind_obstacles_counter_clockwise():
    loops = NavMesh(room(wall(4, 4, 6, 6)), 0).boundary_loops
    assert sorted((shapely.Polygon(loop).area, shapely.LinearRing(loop).is_ccw, len(loop)) for loop in loops) == [
        (4, True, 4),
        (100, False, 4),
    ]


def test_contains_takes_any_shape_and_counts_the_edge():
    mesh = NavMesh(room(wall(4, 4, 6, 6)), 0)
    assert mesh.contains([[[1, 1], [5, 5]], [[4, 5], [np.nan, 1]]]).tolist() == [[True, False], [True, False]]
    assert mesh.contains((0, 0))
    assert not mesh.contains((1e300, -np.inf))
    with pytest.raises(NavgymError, match="shape"):
        mesh.contains([1, 2, 3])


def test_samples_are_even_and_keep_to_their_part():
    mesh, rng = NavMesh(room(wall(3, -1, 4, 11), wall(6, 6, 8, 8)), 0), np.random.default_rng(0)
    points = mesh.sample(rng, 40_000)
    assert mesh.contains(points).all()
    for box in (shapely.box(0, 0, 3, 10), shapely.box(5, 5, 10, 7), shapely.box(0, 0, 1, 1)):
        share = box.intersection(mesh.area).area / mesh.area.area
        assert shapely.contains_xy(box, points).mean() == pytest.approx(share, abs=0.008)
    assert mesh.sample(rng, 200, "largest")[:, 0].min() >= 4
    assert mesh.sample(rng, 200, (1, 1))[:, 0].max() <= 3


def test_a_level_too_small_for_the_body_has_an_empty_mesh():
    mesh = NavMesh(room(size=(1, 1)), 2)
    assert mesh.cells == mesh.boundary_loops == []
    assert not mesh.contains((0.5, 0.5))
    with pytest.raises(NoPath, match="too narrow"):
        mesh.path((0.5, 0.5), (0.6, 0.6))
    with pytest.raises(NoPath, match="No place"):
        mesh.sample(np.random.default_rng(0), 1)


def test_the_radius_comes_from_the_body_unless_given():
    assert NavMesh(room()).radius == Body().radius
    assert NavMesh(room(), body=Body(radius=0.5)).area.area == pytest.approx(81, rel=1e-4)
    assert NavMesh(room(), 1, body=Body(radius=0.5)).area.area == pytest.approx(64, rel=1e-4)
    with pytest.raises(NavgymError, match="radius"):
        NavMesh(room(), -1)


def test_a_mesh_survives_pickling():
    mesh = NavMesh(room(wall(4, 4, 6, 6)))
    assert pickle.loads(pickle.dumps(mesh)).path((1, 5), (9, 5)).length == mesh.path((1, 5), (9, 5)).length
