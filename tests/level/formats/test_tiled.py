import base64
import gzip
import json
import zlib

import numpy as np
import pytest
import shapely
import zstandard
from shapely import box

from navgym.errors import LevelError
from navgym.level.formats import load_level

FLIP_X, FLIP_Y, FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29
COMPRESSORS = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstandard.compress}


@pytest.fixture
def load(write):
    """Load layers in a map of 4 x 4 tiles of 10 pixels. Tile 2 collides, and tile 3 has a shape at its top left."""

    def load_layers(layers, /, infinite=0, **options):
        head = (
            f'<map orientation="orthogonal" width="4" height="4" tilewidth="10" tileheight="10" infinite="{infinite}">'
        )
        return load_level(write("a.tmx", f'{head}<tileset firstgid="1" source="set.tsx"/>{layers}</map>'), **options)

    return load_layers


def tiles(gid, name="Ground", more=""):
    """A layer with one tile, in the top left cell."""
    return f'<layer name="{name}" width="4" height="4">{more}<data encoding="csv">{gid}{",0" * 15}</data></layer>'


def packed(content, compression):
    data = base64.b64encode(COMPRESSORS[compression](content)).decode()
    return f'<data encoding="base64" compression="{compression}">\n {data}\n</data>'


def properties(**values):
    entries = "".join(f'<property name="{name}" value="{value}"/>' for name, value in values.items())
    return f"<properties>{entries}</properties>"


def square(attributes="", inside="", x=0):
    return f'<object id="7" x="{x}" y="0" width="10" height="10" {attributes}>{inside}</object>'


def assert_walls(level, expected):
    assert level.area_of("wall").symmetric_difference(expected).area < 1e-9


def test_tilesets_templates_and_terrain_together(folder):
    level = load_level(folder / "room.tmx")
    assert_walls(level, box(1, 2, 2, 3) | box(2, 1.8, 2.4, 2) | box(0, 0.5, 1, 1))
    assert level.area_of("hazard").equals(shapely.Polygon([(3, 1), (4, 1), (4, 0)]))
    assert all(word in " ".join(level.notes) for word in ("'collides'", "collision shapes", "'wall'"))


@pytest.mark.parametrize("encoding", [*COMPRESSORS, "xml"])
def test_every_encoding(load, encoding):
    gids = np.array([0] * 6 + [2 | FLIP_X] + [0] * 9, "<u4")
    plain = "<data>" + "".join(f'<tile gid="{gid}"/>' if gid else "<tile/>" for gid in gids) + "</data>"
    data = plain if encoding == "xml" else packed(gids.tobytes(), encoding)
    assert_walls(load(f'<layer name="a" width="4" height="4">{data}</layer>', scale=2), box(4, 4, 6, 6))


@pytest.mark.parametrize("compression", ["zlib", "gzip", "zstd"])
@pytest.mark.parametrize(("side", "cause"), [(4, "holds more"), (50_000, "limit")])
def test_data_cannot_expand_past_its_layer_or_the_limit(load, compression, side, cause):
    with pytest.raises(LevelError, match=cause):
        load(f'<layer name="a" width="{side}" height="{side}">{packed(bytes(1_000_000), compression)}</layer>')


@pytest.mark.parametrize(
    ("flips", "expected"),
    [
        (0, box(0, 3.8, 0.4, 4)),
        (FLIP_X, box(0.6, 3.8, 1, 4)),
        (FLIP_Y, box(0, 3, 0.4, 3.2)),
        (FLIP_DIAGONAL, box(0, 3.6, 0.2, 4)),
        (FLIP_DIAGONAL | FLIP_X, box(0.8, 3.6, 1, 4)),  # a quarter turn clockwise
        (FLIP_DIAGONAL | FLIP_Y, box(0, 3, 0.2, 3.4)),
    ],
)
def test_flips_move_a_tiles_collision_shape(load, flips, expected):
    assert_walls(load(tiles(3 | flips)), expected)


@pytest.mark.parametrize(
    ("attributes", "inside", "expected"),
    [
        ('width="20" height="10" rotation="90"', "", box(1, 0, 2, 2)),
        ('rotation="-90"', '<polygon points="0,0 10,0 0,5"/>', shapely.Polygon([(2, 2), (2, 3), (2.5, 2)])),
        ("", '<polyline points="0,0 10,0"/>', box(1.975, 1.975, 3.025, 2.025)),
        ('gid="1" width="20" height="10"', "", box(2, 2, 4, 3)),  # a tile stands on its bottom left corner
        (f'gid="{3 | FLIP_X}" width="20" height="20"', "", box(3.2, 3.6, 4, 4)),
        ('template="crate.tx" width="20"', "", box(2, 1.5, 4, 2)),
    ],
)
def test_object_shapes(load, attributes, inside, expected):
    layer = f'<objectgroup name="Collisions"><object x="20" y="20" {attributes}>{inside}</object></objectgroup>'
    assert_walls(load(layer), expected)


def test_a_rotated_ellipse(load):
    ellipse = '<object x="20" y="10" width="20" height="10" rotation="90"><ellipse/></object>'
    wall = load(f'<objectgroup name="walls">{ellipse}</objectgroup>').area_of("wall")
    assert wall.bounds == pytest.approx((1, 1, 2, 3)) and wall.area == pytest.approx(np.pi / 2, rel=0.002)


def test_groups_pass_on_their_name_and_offset(load):
    groups = f'<group name="Walls" offsetx="10"><group name="b" offsety="20" visible="0">{tiles(1)}</group></group>'
    assert_walls(load(groups), box(1, 1, 2, 2))
    assert_walls(load(groups, layers="Walls/b"), box(1, 1, 2, 2))


def test_an_infinite_map_spans_its_tiles(load):
    chunks = '<chunk x="-4" y="-2" width="2" height="1">0,2</chunk><chunk x="6" y="4" width="2" height="1">1,0</chunk>'
    level = load(f'<layer name="a"><data encoding="csv">{chunks}</data></layer>', infinite=1)
    assert level.bounds.bounds == (-3, -1, 7, 6)
    assert_walls(level, box(-3, 5, -2, 6))


@pytest.mark.parametrize(
    "layers",
    [
        tiles(1, "Collision Layer"),
        tiles(1, more=properties(Solid="true")),
        tiles(1, more=properties(walkable="false")),
        tiles(2) + tiles("0,2", more=properties(solid="false")).replace(",0<", "<"),
        f'<objectgroup name="Things">{square(inside=properties(isSolid=1))}{square(x=20)}</objectgroup>',
        '<objectgroup name="Obstacles">' + square('name="Wall 1"') + square('name="player"', x=20) + "</objectgroup>",
    ],
)
def test_conventions(load, layers):
    assert_walls(load(layers), box(0, 3, 1, 4))


@pytest.mark.parametrize("name", ["Trees", "wall shadows", "No collision"])
def test_without_a_convention_the_candidates_are_listed(load, name):
    with pytest.raises(LevelError, match=f"No collision was recognised.*Layers: '{name}'"):
        load(tiles(1, name))
    assert_walls(load(tiles(1, name), layers=name), box(0, 3, 1, 4))


def test_named_properties_replace_the_conventions(load):
    objects = square('type="Rock"', x=10) + square(inside=properties(stuff="ice", kind="prop"), x=30)
    layers = f'{tiles(2)}<objectgroup name="a">{objects}</objectgroup>'
    assert_walls(load(layers, properties="class=Rock, stuff=ice"), box(1, 3, 2, 4) | box(3, 3, 4, 4))
    assert load(layers, layers=[]).walkable.area == 16
    with pytest.raises(LevelError, match=r"Nothing in it has the property 'stuf'.*'stuff'"):
        load(layers, properties="stuf")


@pytest.mark.parametrize(("start", "end"), [("[0, 3.5, 0]", "1 3.5 0.6"), ("0, 5, 0", "10, 5, 0.6")])
def test_stairs_from_properties_in_metres_or_pixels(load, start, end):
    keys = properties(kind="stairs", steps=3, to=end, **{"from": start})
    (stairs,) = load(f'<objectgroup name="a">{square(inside=keys)}</objectgroup>').regions
    assert (stairs.start, stairs.end, stairs.steps) == ((0, 3.5, 0), (1, 3.5, 0.6), 3)


def test_a_tile_layer_can_be_terrain(load):
    (floor,) = load(tiles(1, more=properties(kind="floor", height=0.25))).regions
    assert floor.height == 0.25 and floor.polygon.equals(box(0, 3, 1, 4))


@pytest.mark.parametrize(
    ("attributes", "keys", "complaint"),
    [
        ('name="pit"', {"kind": "lava"}, "Region 'pit': Unknown kind 'lava'"),
        ("", {"kind": "ramp"}, r"Object 7 of layer 'a' \(ramp\) needs `from`"),
        ('name="vent"', {"kind": "ceiling", "height": -1}, "Region 'vent' .* negative headroom"),
    ],
)
def test_contradictory_terrain_names_the_object(load, attributes, keys, complaint):
    with pytest.raises(LevelError, match=complaint):
        load(f'<objectgroup name="a">{square(attributes, properties(**keys))}</objectgroup>')


def test_json_from_before_tiled_1_2(write):
    document = {"width": 2, "height": 1, "tilewidth": 8, "tileheight": 8}
    document["tilesets"] = [{"firstgid": 1, "tileproperties": {"1": {"collides": True}}}]
    document["layers"] = [{"type": "tilelayer", "width": 2, "height": 1, "data": [1, 2]}]
    assert_walls(load_level(write("old.json", json.dumps(document))), box(1, 0, 2, 1))


@pytest.mark.parametrize(
    ("stem", "suffix"), [("phaser_navmesh/map", "json"), ("excalibur/orthogonal-infinite/orthogonal-infinite", "tmj")]
)
def test_real_maps_read_the_same_from_xml_and_json(shared_data, stem, suffix):
    xml, other = (load_level(shared_data / "tiled" / f"{stem}.{each}") for each in ("tmx", suffix))
    assert xml.walkable.symmetric_difference(other.walkable).area < 1e-4 < xml.area_of("wall").area


def test_walls_keep_clear_of_the_navmesh_that_a_real_maps_author_drew(shared_data):
    path = shared_data / "tiled" / "phaser_navmesh" / "map.tmx"
    drawn, walls = load_level(path, layers="navmesh").area_of("wall"), load_level(path).area_of("wall")
    assert drawn.area > 500 and walls.area > 100 and not drawn.intersects(walls)
