"""What holds for every reader: files as people save them, damaged files, limits and options."""

import json
import random
import re

import numpy as np
import pytest
import shapely

from navgym.errors import LevelError
from navgym.level.formats import load_level, raster
from navgym.level.formats.barn import read_reference_path
from navgym.level.formats.tracks import read_tracks
from tests.level.formats.samples import FILES, GEOJSON, LEVELS, TEXTS, TMJ, TMX, TOML, WORLD, YAML

SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "blank lines": lambda text: ("\n" + text.replace("\n", " \n\n")).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}
NAMED_BY = {"grid.pgm": "room.yaml", "set.tsx": "room.tmx", "crate.tx": "room.tmx"}
ODD_WORDS = [
    b"nan",
    b"-1",
    b"0",
    b"1e308",
    b"1e-300",
    b"99999999999999999999",
    b"1e9",
    b"",
    b'""',
    b"[]",
    b"{}",
    b"true",
]
ODD_VALUES = [None, True, -1, 0, 0.5, 1e9, 1e300, float("nan"), 10**400, "", "x", [], [[]], [1], {}, {"a": 1}, [{}]]


def corrupted(content, rng):
    start = rng.randrange(len(content))
    end = start + rng.randrange(1, 12)
    word = rng.choice(list(re.finditer(rb"[\w.]+", content)))
    number = rng.choice(list(re.finditer(rb"[\d.]+", content)) or [word])
    return rng.choice(
        [
            content[:start],
            content[:start] + content[end:],
            content[:end] + content[start:],
            content[:start] + rng.randbytes(1) + content[start + 1 :],
            content[: word.start()] + rng.choice(ODD_WORDS) + content[word.end() :],
            content[: number.start()] + rng.choice(ODD_WORDS) + content[number.end() :],
        ]
    )


def with_odd_value(value, rng):
    if not isinstance(value, list | dict) or not value or rng.random() < 0.08:
        return rng.choice(ODD_VALUES)
    keys = list(value) if isinstance(value, dict) else range(len(value))
    key = rng.choices(keys, [len(str(value[key])) + 10 for key in keys])[0]
    changed = value.copy()
    changed[key] = with_odd_value(value[key], rng)
    return changed


def is_read(path):
    """Whether the file gives a sound result. The only alternative is an error that names it."""
    try:
        if path.suffix == ".txt":
            assert np.isfinite(read_tracks(path).positions).any()
        elif path.suffix == ".npy":
            assert np.isfinite(read_reference_path(path)).all()
        else:
            area = load_level(path, **({"scale": 1} if path.suffix == ".png" else {})).unwalled
            assert area.is_valid and 0 < area.area < np.inf
    except LevelError as error:
        assert str(error).startswith(f"{path}: ") and "\n" not in str(error)
        return False
    return True


@pytest.mark.parametrize("name", LEVELS)
@pytest.mark.parametrize("way", SAVED_AS)
def test_files_as_people_save_them_read_like_clean_ones(folder, write, name, way):
    clean = load_level(folder / name)
    for other, text in TEXTS.items():
        write(other, SAVED_AS[way](text))
    saved = load_level(write(f"My {name.upper()}", SAVED_AS[way](TEXTS[name])))
    assert saved.walkable.equals(clean.walkable) and saved.regions == clean.regions


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FILES)
def test_corrupted_files_are_read_or_refused_by_name(folder, write, name, rounds=120):
    rng, outcomes = random.Random(name), []
    assert is_read(folder / NAMED_BY.get(name, name))
    for _ in range(rounds):
        write(name, corrupted(FILES[name], rng))
        outcomes.append(is_read(folder / NAMED_BY.get(name, name)))
    assert outcomes.count(False) > rounds / 5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("document", [TMJ, GEOJSON], ids=["tiled", "geojson"])
def test_json_with_odd_values_is_read_or_refused_by_name(write, document, rounds=300):
    rng = random.Random(0)
    outcomes = {is_read(write("odd.json", json.dumps(with_odd_value(document, rng)))) for _ in range(rounds)}
    assert outcomes == {True, False}


BAD_FILES = [
    ("a.toml", "", "empty"),
    ("a.toml", TOML.replace("[10, 6]", "[nan, 6]"), "NaN"),
    ("a.toml", "bounds = " + "[" * 5000, "nesting"),
    ("a.wkt", "POLYGON ((0 0, 1 0, nan 1, 0 0))", "NaN"),
    ("a.wkt", "POLYGON ((0 0, 1 0, 1", "cut short"),
    ("a.wkt", "LINESTRING (0 0, 1 1)", "no polygon"),
    ("a.wkt", "GEOMETRYCOLLECTION (" * 50_000, "nesting"),
    ("a.wkt", "POLYGON ((" + "0 0," * 1_000_001, "vertices"),
    ("a.geojson", '{"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [NaN, 1], [0, 0]]]}', "NaN"),
    ("a.json", '{"a":' * 50_000, "nesting"),
    ("a.json", '{"a": 1}', "neither GeoJSON"),
    ("a.yaml", "image: " + "[" * 5000, "nesting"),
    ("a.yaml", YAML.replace("grid", "gone"), "'gone.pgm', which is missing"),
    ("a.yaml", YAML.replace("1.0", ".nan"), "origin"),
    ("a.map", "type octile\nheight 99999\nwidth 99999\nmap\n.", "limit"),
    ("a.map", "type octile\nheight 2\nwidth 2\nmap\n..", "promises 2 rows"),
    ("a.map", "type octile\nheight 1\nwidth 2\nmap\n.x", "Line 5 has 'x'"),
    ("a.tmx", TMX[:300], "cut short"),
    ("a.tmx", TMX.replace("set.tsx", "gone.tsx"), "'gone.tsx', which is missing"),
    ("a.tmx", TMX.replace("orthogonal", "hexagonal"), "hexagonal"),
    ("a.tmx", TMX.replace('y="20"', 'y="NaN"'), "object 1: `y`"),
    ("a.tmx", "<map>" + "<group>" * 5000, "nesting"),
    ("a.tmx", '<!DOCTYPE map [<!ENTITY a "aa">]><map>&a;</map>', "entities"),
    ("a.world", WORLD.replace("cylinder>", "box>"), "not a cylinder"),
    ("a.tmz", TMX, "Did you mean"),
]


@pytest.mark.parametrize(
    ("name", "content", "cause"), BAD_FILES, ids=[f"{name} {cause}" for name, _, cause in BAD_FILES]
)
def test_bad_files_are_refused_with_file_and_cause(write, name, content, cause):
    with pytest.raises(LevelError, match=f"{name}: .*{cause}"):
        load_level(write(name, content))


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("room.map", {"scael": 2}, "Did you mean 'scale'"),
        ("room.yaml", {"scale": 2}, "does not apply.*unknown"),
        ("room.yaml", {"unknown": "open"}, "blocked, free"),
        ("room.wkt", {"scale": -1}, "above 0"),
        ("room.wkt", {"scale": 1e9}, "beyond"),
        ("room.tmx", {"scale": 1e308}, "scale must lie within"),
        ("room.tmx", {"layers": "Grund"}, "Did you mean 'Ground'"),
        ("plan.png", {}, "metres per pixel"),
        ("gone.map", {}, "No such file"),
        ("", {}, "folder"),
    ],
)
def test_bad_options_and_paths_are_explained(folder, name, options, cause):
    with pytest.raises(LevelError, match=cause):
        load_level(folder / name, **options)


@pytest.mark.parametrize("seed", range(20))
def test_cells_become_exactly_their_area(seed):
    from scipy import ndimage

    cells = np.random.default_rng(seed).random((14, 17)) < 0.35 + seed / 40
    area = raster.cells_to_area(cells)
    y, x = np.nonzero(cells)
    assert area.is_valid and area.equals(shapely.union_all(shapely.box(x, y, x + 1, y + 1)))
    assert len(area.geoms) == ndimage.label(cells)[1]
    for ring in shapely.get_rings(area.geoms):
        sides = np.diff(ring.coords, axis=0)
        assert ((sides * np.roll(sides, 1, axis=0)).sum(axis=1) == 0).all()


def test_a_grid_of_noise_is_refused_before_it_is_traced():
    with pytest.raises(LevelError, match="vertices"):
        raster.cells_to_area(np.indices((1100, 1100)).sum(axis=0) % 2 == 0)


def test_every_real_map_loads_or_is_refused_for_its_known_reason(shared_data):
    refusals = {}
    for suffix in ("yaml", "map", "tmx", "tmj", "json", "wkt"):
        for path in shared_data.rglob(f"*.{suffix}"):
            try:
                assert load_level(path).walkable.is_valid
            except LevelError as error:
                refusals[path.stem] = str(error)
    assert "'staggered'" in refusals.pop("isometric_staggered_grass_and_water")
    assert "'Ground', 'Fringe', 'Objects'" in refusals.pop("orthogonal-outside")
    assert not refusals
