"""The layout of a bot's sensor."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from navgym.errors import NavgymError, require_choice, require_positive

SENSORS = ("walk", "still", "laser")
MAX_RAYS = 4096


@dataclass(frozen=True, kw_only=True)
class Fan:
    """Evenly spread headings, counter-clockwise in the bot's frame.

    A full circle starts straight ahead; a narrower fan runs from its right edge to its left.
    """

    rays: int = 32
    fov: float = 360.0  # degrees
    range: float = 5.0  # metres
    sensor: str = "walk"  # walk: `still` and `moving` distances; still: the first alone; laser: thin rays

    def __post_init__(self) -> None:
        if isinstance(self.rays, bool) or not isinstance(self.rays, int) or not 1 <= self.rays <= MAX_RAYS:
            raise NavgymError(f"rays must be a whole number from 1 to {MAX_RAYS}, not {self.rays!r}.")
        require_positive("fov", self.fov)
        require_positive("range", self.range)
        require_choice("sensor", self.sensor, SENSORS)
        if self.fov > 360:
            raise NavgymError(f"fov is in degrees and at most 360, not {self.fov}.")

    def __str__(self) -> str:
        return f"rays={self.rays} fov={self.fov:g} range={self.range:g} sensor={self.sensor}"

    @property
    def channels(self) -> int:
        """The number of distances per heading."""
        return 2 if self.sensor == "walk" else 1

    @cached_property
    def angles(self) -> np.ndarray:
        if self.fov == 360 or self.rays == 1:
            return np.arange(self.rays) * math.tau / self.rays
        return np.radians(np.linspace(-self.fov / 2, self.fov / 2, self.rays))

    @cached_property
    def directions(self) -> np.ndarray:
        """(2, rays) cosines and sines."""
        return np.stack([np.cos(self.angles), np.sin(self.angles)]).astype(np.float32)
