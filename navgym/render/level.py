"""Pictures of a level from above."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike
from PIL import Image, ImageChops, ImageDraw

from navgym.errors import NavgymError, require_positive
from navgym.level.level import Level, Region, polygons_of

FLOOR, WALL, EDGE = (244, 241, 234), (58, 66, 82), (122, 108, 88)
LAVA, LAVA_RIM = (244, 106, 52), (176, 46, 24)
WATER, WATER_RIM, CEILING = (84, 166, 226), (48, 118, 182), (124, 96, 176)
# The same height has the same colour in every level: pits are green, platforms sand. Only walls are dark.
HEIGHT_COLOURS = {
    -4.0: (150, 184, 170),
    -1.5: (184, 208, 196),
    -0.3: (220, 230, 220),
    0.0: FLOOR,
    0.3: (234, 220, 184),
    1.0: (216, 187, 130),
    2.5: (180, 138, 88),
    6.0: (134, 94, 62),
}
PIT_DOTS = (62, 104, 90)
OVERSAMPLING = 2  # Pillow does not smooth edges, so we draw large and shrink
HATCH_SPACING, DOT_SPACING = 9, 6  # pixels
LEAST_TREAD = 3  # pixels; narrower treads get no lines

Colour = tuple[int, int, int]


class Viewport:
    """A rectangle of metres (left, bottom, right, top) as an image whose longer side has `size` pixels, y up."""

    def __init__(self, bounds: Sequence[float], size: int) -> None:
        require_positive("size", size)
        left, bottom, right, top = self.bounds = tuple(map(float, bounds))
        if not (np.isfinite(self.bounds).all() and left < right and bottom < top):
            raise NavgymError(f"A view needs finite bounds with left < right and bottom < top, not {self.bounds}.")
        self.scale = size / max(right - left, top - bottom)  # pixels per metre
        self.width = max(round((right - left) * self.scale), 1)
        self.height = max(round((top - bottom) * self.scale), 1)

    def to_pixels(self, points: ArrayLike) -> np.ndarray:
        """(..., 2) points in metres as (column, row), from the image's top left corner."""
        left, _, _, top = self.bounds
        return (np.asarray(points, dtype=float) - (left, top)) * (self.scale, -self.scale)


def draw_level(level: Level | None, view: Viewport) -> Image.Image:
    """An RGB picture of the level; None is a plain floor."""
    if level is None:
        return Image.new("RGB", (view.width, view.height), FLOOR)
    canvas = _Canvas(view)
    for region in level.regions:
        if region.kind in ("floor", "ramp", "stairs"):
            _draw_floor(canvas, region)
    for kind, colour, opacity, rim in (("water", WATER, 0.7, WATER_RIM), ("hazard", LAVA, 1.0, LAVA_RIM)):
        area = level.area_of(kind)
        canvas.fill(area, colour, opacity)
        canvas.outline(area, rim)
    _draw_ceilings(canvas, level.area_of("ceiling"))
    _draw_walls(canvas, level)
    return canvas.image.reduce(OVERSAMPLING)


class _Stencil(NamedTuple):
    """The part of an area that is in view."""

    mask: Image.Image
    corner: tuple[int, int]

    def pixels(self) -> tuple[np.ndarray, np.ndarray]:
        """Its columns and its rows on the canvas, shaped to broadcast."""
        return np.arange(self.mask.width) + self.corner[0], np.arange(self.mask.height)[:, None] + self.corner[1]


class _Canvas:
    """An oversampled image that is painted in metres."""

    def __init__(self, view: Viewport) -> None:
        self.view = view
        self.scale = view.scale * OVERSAMPLING
        self.image = Image.new("RGB", (view.width * OVERSAMPLING, view.height * OVERSAMPLING), FLOOR)
        self.pen = ImageDraw.Draw(self.image)
        self.window = np.array(view.bounds) + np.array([-4, -4, 4, 4]) / view.scale  # so that cut edges do not show

    def to_pixels(self, points: ArrayLike) -> np.ndarray:
        return self.view.to_pixels(points) * OVERSAMPLING

    def visible(self, area: shapely.Geometry) -> list[shapely.Polygon]:
        window = shapely.box(*self.window)
        return polygons_of(area if window.covers(shapely.envelope(area)) else window.intersection(area))

    def stencil(self, area: shapely.Geometry) -> _Stencil | None:
        polygons = self.visible(area)
        if not polygons:
            return None
        left, bottom, right, top = shapely.total_bounds(polygons)
        corner, end = np.floor(self.to_pixels([(left, top), (right, bottom)])).astype(int)
        mask = Image.new("L", tuple((end - corner + 1).tolist()))
        pen = ImageDraw.Draw(mask)
        for polygon in sorted(polygons, key=lambda each: -each.envelope.area):  # islands after the holes they lie in
            for position, ring in enumerate(shapely.get_rings(polygon)):
                points = self.to_pixels(shapely.get_coordinates(ring)) - corner
                pen.polygon(points.ravel().tolist(), fill=0 if position else 255)
        return _Stencil(mask, (int(corner[0]), int(corner[1])))

    def fill(self, area: shapely.Geometry, colour: Colour, opacity: float = 1.0) -> None:
        if stencil := self.stencil(area):
            self.image.paste(colour, stencil.corner, stencil.mask.point(lambda value: round(value * opacity)))

    def outline(self, area: shapely.Geometry, colour: Colour) -> None:
        for ring in shapely.get_rings(np.array(self.visible(area), object)):
            self.pen.line(self.to_pixels(shapely.get_coordinates(ring)).ravel().tolist(), colour, OVERSAMPLING)


def _height_colours(heights: ArrayLike) -> np.ndarray:
    channels = zip(*HEIGHT_COLOURS.values(), strict=True)
    colours = [np.interp(np.asarray(heights, float), list(HEIGHT_COLOURS), channel) for channel in channels]
    return np.stack(colours, axis=-1).round().astype(np.uint8)


def _draw_floor(canvas: _Canvas, region: Region) -> None:
    if region.height is not None:
        canvas.fill(region.polygon, tuple(_height_colours(region.height).tolist()))
        if region.height < 0:
            _draw_dots(canvas, region.polygon)
    elif stencil := canvas.stencil(region.polygon):
        canvas.image.paste(Image.fromarray(_slope_colours(canvas, region, stencil)), stencil.corner, stencil.mask)
    canvas.outline(region.polygon, EDGE)


def _draw_dots(canvas: _Canvas, area: shapely.Geometry) -> None:
    if stencil := canvas.stencil(area):
        across, down = (each % (DOT_SPACING * OVERSAMPLING) < OVERSAMPLING + 1 for each in stencil.pixels())
        dots = Image.fromarray(np.where(across & down, 255, 0).astype(np.uint8))
        canvas.image.paste(PIT_DOTS, stencil.corner, ImageChops.multiply(stencil.mask, dots))


def _slope_colours(canvas: _Canvas, region: Region, stencil: _Stencil) -> np.ndarray:
    ends = np.array([region.start, region.end])
    start, end = canvas.to_pixels(ends[:, :2])
    length = np.hypot(*(end - start))
    along = (end - start) / length
    columns, rows = stencil.pixels()
    distance = (columns + 0.5 - start[0]) * along[0] + (rows + 0.5 - start[1]) * along[1]
    if region.steps is None:
        return _height_colours(np.interp(distance, (0, length), ends[:, 2]))
    tread = length / region.steps
    number = np.ceil(distance / tread).clip(0, region.steps)
    colours = _height_colours(np.interp(number, (0, region.steps), ends[:, 2]))
    if tread >= LEAST_TREAD * OVERSAMPLING:
        colours[(distance % tread < OVERSAMPLING) & (distance >= 0) & (distance < length)] = EDGE
    return colours


def _draw_ceilings(canvas: _Canvas, area: shapely.Geometry) -> None:
    if stencil := canvas.stencil(area):
        columns, rows = stencil.pixels()
        on_stripe = (columns + rows) % (HATCH_SPACING * OVERSAMPLING) < 2 * OVERSAMPLING
        hatching = Image.fromarray(np.where(on_stripe, 190, 30).astype(np.uint8))
        canvas.image.paste(CEILING, stencil.corner, ImageChops.multiply(stencil.mask, hatching))
        canvas.outline(area, CEILING)


def _draw_walls(canvas: _Canvas, level: Level) -> None:
    solid = Image.new("L", canvas.image.size, 255)
    if stencil := canvas.stencil(level.unwalled):
        solid.paste(0, stencil.corner, stencil.mask)
    canvas.image.paste(WALL, mask=solid)
    centres, radii = level.pillars[:, :2], level.pillars[:, 2:]
    in_view = ((centres + radii > canvas.window[:2]) & (centres - radii < canvas.window[2:])).all(axis=1)
    for x, y, radius in level.pillars[in_view]:
        canvas.fill(shapely.Point(x, y).buffer(radius, quad_segs=24), WALL)
