"""Terrain regions from the keys that TOML tables, Tiled objects and GeoJSON features share."""

from collections.abc import Mapping
from typing import Any

from navgym.errors import LevelError
from navgym.level.formats.text import quoted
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
