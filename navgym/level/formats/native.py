"""The project's own level file, in TOML."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import shapely
import tomli_w

from navgym.errors import LevelError, as_typed, unknown_name
from navgym.files import FileName, write_atomically
from navgym.level.formats.limits import MAX_VERTICES, require_within
from navgym.level.formats.regions import TERRAIN_KEYS, make_region
from navgym.level.formats.text import quoted, read_text
from navgym.level.level import Area, Level, Region, as_area, polygons_of

FORMAT = 1
LEVEL_KEYS = ("format", "name", "notes", "bounds", "holes", "parts", "pillars", "region")
REGION_KEYS = ("kind", "name", "polygon", "holes", "parts", *TERRAIN_KEYS)


def read_toml(path: Path) -> Level:
    text = read_text(path)
    require_within(text.count("["), MAX_VERTICES, "vertices")
    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise LevelError("Its nesting is too deep for a level.") from None
    except ValueError as error:
        raise LevelError(f"It is not valid TOML, or is cut short: {error}.") from None
    version = document.get("format", FORMAT)
    if type(version) is not int or version < 1:
        raise LevelError(f"`format` must be {FORMAT}, not {as_typed(version)}.")
    if version > FORMAT:
        raise LevelError(f"It is in format {version}, but this navgym reads only format {FORMAT}. Upgrade navgym.")
    _check_keys(document, LEVEL_KEYS, "The level")
    name, notes = document.get("name", ""), document.get("notes", [])
    if not isinstance(notes, list) or not all(isinstance(text, str) for text in [name, *notes]):
        raise LevelError("`name` must be text, and `notes` a list of texts.")
    bounds = _read_area(document, "bounds", "The level")
    tables = _tables(document.get("region", []), "Each region must start with [[region]], in double brackets.")
    regions = [_read_region(table, position) for position, table in enumerate(tables, 1)]
    return Level(bounds, regions, document.get("pillars", ()), name=name, notes=notes)


def _read_region(table: dict[str, Any], position: int) -> Region:
    name = table.get("name", "")
    if not isinstance(name, str):
        raise LevelError(f"Region {position}: `name` must be text, not {quoted(name)}.")
    label = f"Region {name!r}" if name else f"Region {position}"
    _check_keys(table, REGION_KEYS, label)
    return make_region(table, _read_area(table, "polygon", label), name, label)


def _read_area(table: dict[str, Any], key: str, label: str) -> Area:
    """The outline under `key` less its `holes`, joined with any further `parts`."""
    if key not in table:
        raise LevelError(f"{label} needs `{key}`, a list of [x, y] corners.")
    area, holes = as_area(table[key], f"{label}: `{key}`"), table.get("holes", [])
    if not isinstance(holes, list):
        raise LevelError(f"{label}: `holes` must be a list of polygons.")
    if holes:
        cuts = [as_area(hole, f"{label}: hole {position}") for position, hole in enumerate(holes, 1)]
        as_written = shapely.Polygon(table[key], holes)
        pieces = polygons_of(as_written if as_written.is_valid else area.difference(shapely.union_all(cuts)))
    else:
        pieces = polygons_of(area)
    for position, part in enumerate(_tables(table.get("parts", []), f"{label}: `parts` must be a list of tables."), 1):
        _check_keys(part, ("polygon", "holes"), f"{label}, part {position}")
        pieces += polygons_of(_read_area(part, "polygon", f"{label}, part {position}"))
    if not pieces:
        raise LevelError(f"{label}: its holes leave nothing of `{key}`.")
    return pieces[0] if len(pieces) == 1 else as_area(shapely.MultiPolygon(pieces), label)


def _tables(value: Any, complaint: str) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise LevelError(complaint)
    return value


def _check_keys(table: dict[str, Any], known: Iterable[str], label: str) -> None:
    for key in table:
        if key not in known:
            hint = " It belongs above the first [[region]]." if key in LEVEL_KEYS and known is REGION_KEYS else ""
            raise LevelError(f"{label}: {unknown_name('key', key, known)}{hint}")


def save_level(level: Level, path: FileName) -> None:
    """Write `level` as a TOML file that `load_level` reads back exactly."""
    if Path(path).suffix.lower() != ".toml":
        raise LevelError(f"{path}: Levels are saved as TOML, so the name must end in .toml.")
    lines = [tomli_w.dumps({"format": FORMAT, "name": level.name}).rstrip("\n")]
    if level.notes:
        lines.append(tomli_w.dumps({"notes": level.notes}).rstrip("\n"))
    lines += _area_lines("bounds", level.bounds)
    if len(level.pillars):
        lines.append(_list_lines("pillars", map(str, level.pillars.tolist())))
    for region in level.regions:
        texts = {"kind": region.kind} | ({"name": region.name} if region.name else {})
        lines += ["", "[[region]]", tomli_w.dumps(texts).rstrip("\n"), *_area_lines("polygon", region.polygon)]
        if region.height is not None:
            lines.append(f"height = {region.height}")
        if region.start is not None and region.end is not None:
            lines += [f"from = {list(region.start)}", f"to = {list(region.end)}"]
        if region.steps is not None:
            lines.append(f"steps = {region.steps}")
    write_atomically(path, "\n".join(lines) + "\n")


def _area_lines(key: str, area: Area) -> list[str]:
    """One ring to a line, where tomli_w would give every number a line of its own."""
    (outer, *holes), *parts = (
        [str(shapely.get_coordinates(ring)[:-1].tolist()) for ring in shapely.get_rings(polygon)]
        for polygon in polygons_of(area)
    )
    lines = [f"{key} = {outer}"]
    if holes:
        lines.append(_list_lines("holes", holes))
    if parts:
        tables = (f"{{ polygon = {rings[0]}, holes = [{', '.join(rings[1:])}] }}" for rings in parts)
        lines.append(_list_lines("parts", tables))
    return lines


def _list_lines(key: str, items: Iterable[str]) -> str:
    return "\n".join([f"{key} = [", *(f"    {item}," for item in items), "]"])
