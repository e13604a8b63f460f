"""TOML, WKT, GeoJSON and BARN files."""

import json

import numpy as np
import pytest
import shapely

from navgym.errors import LevelError
from navgym.level.formats import load_level, save_level
from navgym.level.formats.barn import read_reference_path
from navgym.level.level import Level, Region
from tests.level.formats.samples import LEVELS, TOML, WORLD, feature, npy


def assert_round_trips(level, path):
    save_level(level, path)
    again = load_level(path)
    assert again.bounds.equals(level.bounds) and np.array_equal(again.pillars, level.pillars)
    assert (again.name, again.notes) == (level.name, level.notes)
    for one, other in zip(again.regions, level.regions, strict=True):
        assert one.polygon.equals(other.polygon) and vars(one) | {"polygon": 0} == vars(other) | {"polygon": 0}


def test_toml_holds_regions_holes_and_pillars(folder):
    level = load_level(folder / "room.toml")
    stairs = level.regions[0]
    assert (stairs.kind, stairs.start, stairs.end, stairs.steps) == ("stairs", (4, 1, 0), (6, 1, 1), 5)
    assert level.unwalled.area == 60 - 1 - 2 and level.pillars.tolist() == [[8, 5, 0.5]]


@pytest.mark.parametrize("name", LEVELS)
def test_every_format_survives_saving(folder, name):
    assert_round_trips(load_level(folder / name), folder / "saved.toml")


def test_islands_odd_names_and_far_coordinates_survive_saving(tmp_path):
    rings = [shapely.Point(5e6 + 0.1, 1 / 3).buffer(radius) for radius in (9, 7, 5, 3)]
    area = (rings[0] - rings[1]) | (rings[2] - rings[3])
    regions = [Region("ceiling", area, height=1e-7, name='the "low"\nbit \\ é'), Region("water", rings[3])]
    assert_round_trips(Level(area, regions, [(5e6, 8, 0.1)], name="a'b", notes=["x"]), tmp_path / "a.toml")


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("format = 1", "format = 2", "format 2.*Upgrade"),
        ("to = [6, 1, 1.0]", "to = [4, 1, 1.0]", r"Region 1 \(stairs\) has no direction"),
        ("steps = 5", "", r"Region 1 \(stairs\) needs `steps`"),
        ("steps = 5", "stpes = 5", "Region 1: Unknown key 'stpes'. Did you mean 'steps'"),
        ('"wall"', '"lava"', "Region 'desk': Unknown kind 'lava'"),
        ('"wall"', '"ceiling"\nheight = -1', "Region 'desk' .* negative headroom"),
    ],
)
def test_contradictions_name_the_region(write, old, new, complaint):
    with pytest.raises(LevelError, match=complaint):
        load_level(write("a.toml", TOML.replace(old, new)))


def test_wkt_polygons_are_joined_and_keep_their_holes(folder, write):
    assert load_level(folder / "room.wkt", scale=2).walkable.area == 4 * 31
    two = "SRID=25832;POLYGON Z ((0 0 1, 2 0 1, 2 1 1, 0 1 1, 0 0 1))\npolygon((1 0,3 0,3 1,1 1,1 0))"
    assert load_level(write("two.wkt", two)).walkable.equals(shapely.box(0, 0, 3, 1))


def test_geojson_features_with_a_kind_are_regions(folder):
    assert load_level(folder / "room.geojson").walkable.area == 31


def test_longitude_and_latitude_become_metres(write):
    path = write("yard.json", json.dumps(feature([[10, 60], [10.001, 60], [10.001, 60.001], [10, 60.001]])))
    assert load_level(path).walkable.bounds == pytest.approx((0, 0, 55.80, 111.41), abs=0.01)  # WGS 84 at 60 degrees
    assert load_level(path, degrees=False).walkable.bounds == (10, 60, 10.001, 60.001)


def test_barn_cylinders_count_once_and_follow_their_poses(folder, write):
    level = load_level(folder / "room.world")
    assert level.pillars.tolist() == [[-1, 2, 0.075]] and level.bounds.bounds == (-6, -1, 1.5, 15)
    turned = WORLD.replace("-0 0</pose>\n<link>", f"0 {np.pi / 2}</pose><link><pose>1 0 0 0 0 0</pose>")
    assert load_level(write("a.world", turned)).pillars[0] == pytest.approx([-1, 3, 0.075])


def test_barn_paths_are_in_metres_and_never_unpickled(folder, write):
    assert np.allclose(read_reference_path(folder / "path.npy"), [[-4.575, 5.075], [-3.075, 8.075]])
    with pytest.raises(LevelError, match="array of numbers"):
        read_reference_path(write("a.npy", npy(np.array([[None, 1]]))))


def test_a_real_barn_world(shared_data):
    level = load_level(shared_data / "barn" / "world_0.world")
    assert level.pillars.shape == (209, 3) and (level.pillars[:, 2] == 0.075).all()
