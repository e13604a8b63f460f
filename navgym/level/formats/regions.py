"""Terrain regions from the keys that TOML tables, Tiled objects and GeoJSON features share."""

import re
from collections.abc import Mapping
from typing import Any

from navgym.errors import LevelError
from navgym.level.formats.text import coordinate, finite, quoted
from navgym.level.level import REGION_KINDS, Area, Region

TERRAIN_KEYS = ("height", "from", "to", "steps")


def make_region(keys: Mapping[str, Any], area: Area, name: str, label: str) -> Region:
    """The region that `keys` describe. Complaints start with `label`, which places even a nameless one."""
    kind = keys.get("kind")
    if kind is None:
        raise LevelError(f"{label} needs `kind`: one of {', '.join(REGION_KINDS)}.")
    if not isinstance(kind, str):
        raise LevelError(f"{label}: `kind` must be one of {', '.join(REGION_KINDS)}, not {quoted(kind)}.")
    try:
        return Region(kind, area, keys.get("height"), keys.get("from"), keys.get("to"), keys.get("steps"), name)
    except LevelError as error:
        raise LevelError(label + str(error).removeprefix(f"Region {name!r}" if name else "Region")) from None


def with_numbers(properties: Mapping[str, Any], label: str) -> dict[str, Any]:
    """The terrain keys among an editor's properties, where numbers and points are often typed as text."""
    keys = {key: properties[key] for key in TERRAIN_KEYS if properties.get(key) not in (None, "")}
    for key, value in keys.items():
        if key not in ("from", "to"):
            keys[key] = finite(value, f"{label}: `{key}`")
            continue
        words = re.findall(r"[^\s,;()\[\]]+", value) if isinstance(value, str) else value
        if not isinstance(words, list) or len(words) != 3:
            raise LevelError(f"{label}: `{key}` must be x, y, height, not {quoted(value)}.")
        keys[key] = [coordinate(word, f"{label}: each value of `{key}`") for word in words]
    return keys | {"kind": properties.get("kind")}
