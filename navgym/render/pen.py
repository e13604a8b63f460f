"""Drawing in metres on an oversampled picture."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from navgym.render.level import OVERSAMPLING, Colour, Viewport

LEAST_RADIUS = 2.0  # pixels, so that no body vanishes on a large map


@cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


class Pen:
    """Places are in metres, and line widths in pixels of the finished picture."""

    def __init__(self, image: Image.Image, view: Viewport) -> None:
        self.draw, self.view = ImageDraw.Draw(image, "RGBA"), view

    def line(self, points: ArrayLike, colour: Colour, width: float, opacity: float = 1.0) -> None:
        pixels = self.view.to_pixels(points).ravel().tolist()
        if len(pixels) >= 4:
            self.draw.line(pixels, _ink(colour, opacity), _thickness(width))

    def dotted(self, points: ArrayLike, colour: Colour, spacing: float = 7.0) -> None:
        """Dots are counted from the far end, so that they stand still while the near end moves."""
        pixels = self.view.to_pixels(points)[::-1]
        along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(pixels, axis=0).T))])
        marks = np.arange(0, along[-1], spacing * OVERSAMPLING)
        for x, y in zip(np.interp(marks, along, pixels[:, 0]), np.interp(marks, along, pixels[:, 1]), strict=True):
            self.draw.circle((x, y), 1.1 * OVERSAMPLING, colour)

    def marks(self, points: np.ndarray, colour: Colour) -> None:
        """Squares of two pixels, by the thousand."""
        square = np.argwhere(np.ones((2 * OVERSAMPLING, 2 * OVERSAMPLING))) - OVERSAMPLING
        self.draw.point((self.view.to_pixels(points)[:, None] + square).ravel().tolist(), colour)

    def disc(self, centre: ArrayLike, radius: float, colour: Colour, opacity: float = 1.0) -> None:
        self.draw.circle(self.view.to_pixels(centre).tolist(), self._pixels(radius), _ink(colour, opacity))

    def ring(self, centre: ArrayLike, radius: float, colour: Colour, width: float) -> None:
        self.draw.circle(self.view.to_pixels(centre).tolist(), self._pixels(radius), None, colour, _thickness(width))

    def polygon(self, corners: ArrayLike, colour: Colour, rim: Colour) -> None:
        pixels = self.view.to_pixels(corners).ravel().tolist()
        self.draw.polygon(pixels, colour)
        self.draw.line([*pixels, *pixels[:2]], rim, _thickness(1.0))

    def _pixels(self, radius: float) -> float:
        return max(float(radius) * self.view.scale, LEAST_RADIUS * OVERSAMPLING)


def _ink(colour: Colour, opacity: float) -> tuple[int, ...]:
    return (*colour, round(255 * opacity))


def _thickness(width: float) -> int:
    return max(round(width * OVERSAMPLING), 1)
