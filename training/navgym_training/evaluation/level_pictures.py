"""The ground under a replay, and a key to it that is drawn by the same code."""

import base64
import io
from collections.abc import Sequence

import numpy as np
import shapely
from PIL import Image

from navgym.level.level import Level, Region
from navgym.render.level import Viewport, draw_level

PIXELS_PER_METRE, LEAST_SIZE, MOST_SIZE = 32, 640, 1280
COLOURS, SWATCH_SIZE = 32, 24
_SQUARE = shapely.box(0, 0, 1, 1)
TERRAIN = {
    "wall": Region("wall", _SQUARE),
    "raised ground": Region("floor", _SQUARE, height=1.0),
    "pit or low ground": Region("floor", _SQUARE, height=-2.5),
    "stairs": Region("stairs", _SQUARE, start=(0, 0.5, 0), end=(1, 0.5, 1), steps=4),
    "ramp": Region("ramp", _SQUARE, start=(0, 0.5, 0), end=(1, 0.5, 1)),
    "hazard": Region("hazard", _SQUARE),
    "water": Region("water", _SQUARE),
    "low ceiling": Region("ceiling", _SQUARE, height=1.0),
}


def level_picture(level: Level, bounds: Sequence[float]) -> str:
    """A PNG in base 64."""
    longer_side = max(bounds[2] - bounds[0], bounds[3] - bounds[1])
    size = int(np.clip(PIXELS_PER_METRE * longer_side, LEAST_SIZE, MOST_SIZE))
    return _encoded(draw_level(level, Viewport(bounds, size)))


def terrain_in_view(level: Level, bounds: Sequence[float]) -> list[str]:
    """Which entries of TERRAIN the picture needs."""
    window = shapely.box(*bounds)
    found = {"wall", *(_entry(region) for region in level.regions if region.polygon.intersects(window))}
    return [name for name in TERRAIN if name in found]


def swatch(name: str) -> str:
    level = Level(shapely.box(-1, -1, 2, 2), regions=[TERRAIN[name]])
    return _encoded(draw_level(level, Viewport([-0.05, -0.05, 1.05, 1.05], SWATCH_SIZE)))


def _entry(region: Region) -> str | None:
    if region.kind == "floor":
        return None if not region.height else "raised ground" if region.height > 0 else "pit or low ground"
    return "low ceiling" if region.kind == "ceiling" else region.kind


def _encoded(picture: Image.Image) -> str:
    file = io.BytesIO()
    picture.quantize(COLOURS, Image.Quantize.FASTOCTREE).save(file, "png")
    return base64.b64encode(file.getvalue()).decode()
