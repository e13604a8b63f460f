"""The kinds of sensor, and the layout of a bot's fan."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from navgym.errors import NavgymError, require_choice, require_positive
from navgym.robot.arc_fan import CHANNELS as ARC_CHANNELS
from navgym.world.raycast.fan_kernels import Scan

MAX_RAYS, MAX_HISTORY = 4096, 16
LEAST_ARCS, MOST_ARCS, MOST_ARC_RANGE = 12, 128, 6.0
CHANNELS = {
    "still": "how far the bot's disc can move along the heading until it touches a wall or another body, all of "
    "which stand still; at most `range`. What it touches already blocks only the headings that lead into it",
    "moving": "the same, but the bot moves at max_speed and the other bodies keep their velocities; "
    "the distance is the bot's own travel until the touch",
    "laser": "the length of a thin ray from the bot's centre to the first surface; at most `range`",
} | ARC_CHANNELS


class Sensor(NamedTuple):
    channels: tuple[str, ...]
    sweeps_body: bool  # else its rays are thin, and meet what a laser would
    reads: str  # how a table describes a controller that uses it
    follows_arcs: bool = False  # it reads a wheeled Robot's lidar, and its rays are the arcs that the robot can drive
    estimates: bool = False  # it sweeps what Perception makes of a laser scan, in place of the true world


SENSORS = {
    "walk": Sensor(("still", "moving"), True, "distances + velocities"),
    "still": Sensor(("still",), True, "distances"),
    "laser": Sensor(("laser",), False, "distances"),
    "scan": Sensor(("still", "moving"), True, "laser scans", estimates=True),
    "arcs": Sensor(tuple(ARC_CHANNELS), True, "lidar distances + velocities", follows_arcs=True),
}


@dataclass(frozen=True, kw_only=True)
class Fan:
    """Evenly spread headings, counter-clockwise in the bot's frame.

    A full circle starts straight ahead; a narrower fan runs from its right edge to its left.
    """

    rays: int = 32
    fov: float = 360.0  # degrees
    range: float = 5.0  # metres
    sensor: str = "walk"  # one of SENSORS
    history: int = 1  # the fans that an observation tells of, the present one included

    def __post_init__(self) -> None:
        if isinstance(self.rays, bool) or not isinstance(self.rays, int) or not 1 <= self.rays <= MAX_RAYS:
            raise NavgymError(f"rays must be a whole number from 1 to {MAX_RAYS}, not {self.rays!r}.")
        require_positive("fov", self.fov)
        require_positive("range", self.range)
        require_choice("sensor", self.sensor, SENSORS)
        if self.fov > 360:
            raise NavgymError(f"fov is in degrees and at most 360, not {self.fov}.")
        if type(self.history) is not int or not 1 <= self.history <= MAX_HISTORY:
            raise NavgymError(f"history must be a whole number from 1 to {MAX_HISTORY}, not {self.history!r}.")
        if self.kind.follows_arcs and self.history > 1:
            raise NavgymError("An arc fan has no history. Its lidar's tracks already tell how others move.")
        suits_arcs = self.rays in range(LEAST_ARCS, MOST_ARCS + 1, 2) and self.range <= MOST_ARC_RANGE
        if self.kind.follows_arcs and not (suits_arcs and self.fov == 360):
            raise NavgymError(
                f"An arc fan has an even number of rays from {LEAST_ARCS} to {MOST_ARCS}, and a range of at most "
                f"{MOST_ARC_RANGE:g} m. Its field of view is that of the robot's lidar. So it cannot be {self}."
            )

    def __str__(self) -> str:
        history = f" history={self.history}" if self.history > 1 else ""
        return f"rays={self.rays} fov={self.fov:g} range={self.range:g} sensor={self.sensor}{history}"

    @property
    def kind(self) -> Sensor:
        return SENSORS[self.sensor]

    def reads_as(self, other: "Fan") -> bool:
        """Whether their observations mean the same, be they true or estimated."""
        layouts = [(fan.rays, fan.fov, fan.range, fan.history, fan.kind.channels) for fan in (self, other)]
        return layouts[0] == layouts[1]

    def scan(self, first: int, wanted: np.ndarray, distances: np.ndarray) -> Scan:
        """The request that has a world fill `distances` for the `wanted` bodies from `first` on."""
        wanted = np.ascontiguousarray(wanted)
        return Scan(first, wanted, self.directions, float(self.range), self.kind.sweeps_body, distances)

    @property
    def channels(self) -> int:
        """The number of distances per heading."""
        return len(self.kind.channels)

    @property
    def readings(self) -> int:
        """The numbers per heading in an observation: the distances, and then the changes since earlier fans."""
        return self.channels + self.history - 1

    @cached_property
    def angles(self) -> np.ndarray:
        if self.fov == 360 or self.rays == 1:
            return np.arange(self.rays) * math.tau / self.rays
        return np.radians(np.linspace(-self.fov / 2, self.fov / 2, self.rays))

    @cached_property
    def directions(self) -> np.ndarray:
        """(2, rays) cosines and sines."""
        return np.stack([np.cos(self.angles), np.sin(self.angles)]).astype(np.float32)
