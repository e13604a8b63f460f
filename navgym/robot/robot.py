"""A real robot's outline, drive, limits and lidar."""

import contextlib
import dataclasses
import json
import math
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from navgym.body.wheels import Wheels
from navgym.errors import NavgymError, as_typed, require_choice, require_format, require_positive
from navgym.geometry import as_complex
from navgym.options import build
from navgym.robot.outline import Outline

FORMAT = 1
DRIVE_KINDS = {"holonomic": "holonomic", "differential": "wheeled", "car": "wheeled"}
MAX_CORNERS, MAX_BEAMS = 64, 8192
LEAST_RADIUS, MOST_RADIUS = 0.02, 3.0  # metres
RIM_POINTS = 40
# Beyond these, a value was meant in other units.
MOST = {"max_speed": 30.0, "max_reverse_speed": 30.0, "max_acceleration": 100.0, "min_turn_radius": 50.0}
MOST_TURNING = {"max_turn_rate": 15.0, "max_turn_acceleration": 100.0}
MOST_OF_LIDAR = {"range": 500.0, "noise": 0.5}
LEAST_INSET = 0.005  # metres from the turning point to the outline


@dataclass(frozen=True, kw_only=True)
class Lidar:
    mount: tuple[float, ...] = (0.0, 0.0, 0.0)  # x, y and yaw in the robot's frame
    upside_down: bool = False  # it is rolled over, so its angles run clockwise
    fov: float = 360.0  # degrees, centred on its own x axis
    beams: int = 360
    range: float = 10.0
    noise: float = 0.0  # the standard deviation of a range
    dropouts: float = 0.0  # the share of beams that give no reading
    noise_growth: float = 0.0  # more noise, as a share of the range
    sweep_time: float = 0.0  # seconds from its first beam to its last
    age: float = 0.0  # and from there until the scan arrives

    def __post_init__(self) -> None:
        mount = _numbers(self.mount)
        if mount.shape not in ((2,), (3,)):
            raise NavgymError(f"The lidar's mount must be [x, y] or [x, y, yaw], not {reprlib.repr(self.mount)}.")
        object.__setattr__(self, "mount", (*mount.tolist(), 0.0)[:3])
        if abs(self.mount[2]) > math.tau + 0.01:
            raise NavgymError(f"The yaw of the lidar's mount is in radians, and {self.mount[2]:g} is over a full turn.")
        for name in ("fov", "range", "noise", "dropouts", "noise_growth", "sweep_time", "age"):
            require_positive(f"The lidar's {name}", getattr(self, name), or_zero=name not in ("fov", "range"))
        _require_units(self, {"sweep_time": 0.5, "age": 0.5}, "seconds, not milliseconds")
        _require_units(self, {"noise_growth": 0.1}, "shares, not per cent")
        _require_units(self, MOST_OF_LIDAR, "metres, not millimetres")
        if not 10 <= self.fov <= 360:
            raise NavgymError(f"The lidar's fov is in degrees, from 10 to 360, not {self.fov:g}.")
        if isinstance(self.beams, bool) or self.beams not in range(2, MAX_BEAMS + 1):
            raise NavgymError(f"The lidar's beams must be a whole number from 2 to {MAX_BEAMS}, not {self.beams!r}.")
        if self.dropouts >= 1:
            raise NavgymError(f"The lidar's dropouts are a share of its beams, below 1, not {self.dropouts:g}.")

    @cached_property
    def angles(self) -> np.ndarray:
        """Each beam's, in the lidar's own frame. A full circle does not repeat its first beam."""
        return np.radians(np.linspace(-self.fov / 2, self.fov / 2, int(self.beams), endpoint=self.fov < 360))


@dataclass(frozen=True, kw_only=True)
class Robot:
    """Metres, seconds and radians. The frame is at the turning point, with x ahead and y to the left.

    `footprint` is the outline's corners; a round robot has a `radius` instead. `lidar` may be a dictionary.
    """

    drive: str = "differential"  # or "car", "holonomic"
    footprint: Any = None
    radius: float | None = None
    max_speed: float = None  # type: ignore[assignment]
    max_reverse_speed: float = 0.0
    max_turn_rate: float = None  # type: ignore[assignment]
    min_turn_radius: float = None  # type: ignore[assignment]
    max_acceleration: float = math.inf
    max_turn_acceleration: float = math.inf
    odometry_drift: float = 0.0  # the usual share by which its odometry misjudges a move or a turn
    lidar: Any = field(default_factory=Lidar)
    name: str = field(default="robot", compare=False)
    format: int = field(default=FORMAT, repr=False)

    def __post_init__(self) -> None:
        require_format("the robot", self.format, FORMAT)
        require_choice("drive", self.drive, DRIVE_KINDS)
        self._check_limits()
        self._check_outline()
        if isinstance(self.lidar, Mapping):
            object.__setattr__(self, "lidar", build(Lidar, _with_tuples(self.lidar), "lidar"))
        if not isinstance(self.lidar, Lidar):
            raise NavgymError(f"lidar must be a table of mount, fov, beams and so on, not {reprlib.repr(self.lidar)}.")
        if math.hypot(*self.lidar.mount[:2]) > self.outer_radius + 0.5:
            raise NavgymError(f"The lidar's mount {list(self.lidar.mount[:2])} is far outside the robot; use metres.")

    def __str__(self) -> str:
        return self.name

    @property
    def drive_kind(self) -> str:
        """Its key in DRIVES. Cars and differential robots share one, so that one policy drives both."""
        return DRIVE_KINDS[self.drive]

    @property
    def top_turn_rate(self) -> float:
        if self.drive == "car":
            return min(self.max_speed / self.min_turn_radius, self.max_turn_rate or math.inf)
        return self.max_turn_rate or 1.0

    @cached_property
    def corners(self) -> np.ndarray:
        """Complex. The outline is their polygon grown by `rounding`; a round robot has one, at its centre."""
        return np.zeros(1, complex) if self.footprint is None else np.array([complex(*xy) for xy in self.footprint])

    @property
    def rounding(self) -> float:
        return self.radius or 0.0

    @cached_property
    def outer_radius(self) -> float:
        """Of the disc about the turning point that holds the whole robot."""
        return float(np.abs(self.corners).max()) + self.rounding

    @cached_property
    def passing_radius(self) -> float:
        """Half of the narrowest gap that it passes. A holonomic robot cannot turn to fit, so it needs its disc."""
        if self.drive == "holonomic":
            return self.outer_radius
        return float(np.abs(self.corners.imag).max()) + self.rounding

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.corners, float(self.rounding), self.outer_radius)

    @cached_property
    def wheels(self) -> Wheels:
        speeds = self.max_speed, self.max_reverse_speed, self.top_turn_rate
        limits = *speeds, self.max_acceleration, self.max_turn_acceleration, self.min_turn_radius or 0.0
        return Wheels(*map(float, limits))

    @cached_property
    def rim(self) -> np.ndarray:
        """RIM_POINTS complex points all round the outline, with its corners among them unless it has very many."""
        if self.footprint is None:
            return self.rounding * np.exp(1j * np.linspace(0, math.tau, RIM_POINTS, endpoint=False))
        ring = shapely.LinearRing(self.footprint)
        corners = self.corners if len(self.corners) <= RIM_POINTS // 2 else self.corners[:0]
        shares = np.linspace(0, 1, RIM_POINTS - len(corners), endpoint=False)
        between = shapely.line_interpolate_point(ring, shares + shares[1] / 2, normalized=True)
        return np.concatenate([corners, as_complex(shapely.get_coordinates(between))])

    def as_table(self) -> dict[str, Any]:
        """The keys of its file."""
        table = json.loads(json.dumps(dataclasses.asdict(self)))  # with lists for tuples, as TOML reads
        return {"format": FORMAT} | {key: value for key, value in table.items() if value not in (None, math.inf)}

    def _check_limits(self) -> None:
        needed = {"differential": "max_turn_rate", "car": "min_turn_radius"}.get(self.drive)
        for name in ("max_speed", "max_turn_rate", "min_turn_radius"):
            if getattr(self, name) is not None:
                require_positive(name, getattr(self, name))
            elif name in ("max_speed", needed):
                raise NavgymError(f"A {self.drive} robot needs {name}, which is missing.")
        if self.min_turn_radius is not None and self.drive != "car":
            raise NavgymError(f'min_turn_radius is for drive = "car", not for a {self.drive} robot.')
        require_positive("max_reverse_speed", self.max_reverse_speed, or_zero=True)
        for name in ("max_acceleration", "max_turn_acceleration"):
            require_positive(name, getattr(self, name), or_infinite=True)
        _require_units(self, MOST, "metres, not millimetres")
        _require_units(self, MOST_TURNING, "radians, not degrees")
        require_positive("odometry_drift", self.odometry_drift, or_zero=True)
        _require_units(self, {"odometry_drift": 0.2}, "shares, not per cent")

    def _check_outline(self) -> None:
        if (self.footprint is None) == (self.radius is None):
            raise NavgymError("A robot needs either a footprint, as [[x, y], ...], or a radius, and not both.")
        if self.footprint is None:
            require_positive("radius", self.radius)
        else:
            object.__setattr__(self, "footprint", _simple_polygon(self.footprint))
        if not LEAST_RADIUS <= self.outer_radius <= MOST_RADIUS:
            raise NavgymError(
                f"The outline reaches {self.outer_radius:g} m from the turning point. "
                f"It is in metres, and may reach from {LEAST_RADIUS:g} to {MOST_RADIUS:g}."
            )


def _require_units(owner: object, limits: Mapping[str, float], units: str) -> None:
    for name, most in limits.items():
        if most < (value := getattr(owner, name) or 0.0) < math.inf:
            raise NavgymError(f"{name} can be at most {most:g}, not {value:g}. It is in {units}.")


def _simple_polygon(footprint: Any) -> tuple[tuple[float, float], ...]:
    """The corners, without repeats."""
    if isinstance(footprint, str):  # as Nav2's parameter files hold it
        with contextlib.suppress(ValueError, RecursionError):
            footprint = json.loads(footprint)
    corners = _numbers(footprint)
    if corners.shape[1:] != (2,):
        raise NavgymError(f"footprint must be a list of [x, y] corners, not {as_typed(footprint)}.")
    corners = corners[(corners != np.roll(corners, -1, axis=0)).any(axis=1)]
    if not 3 <= len(corners) <= MAX_CORNERS:
        raise NavgymError(f"A footprint needs from 3 to {MAX_CORNERS} different corners, not {len(corners)}.")
    polygon, origin = shapely.Polygon(corners), shapely.Point(0, 0)
    if not polygon.is_valid:
        raise NavgymError(
            f"The footprint crosses itself ({shapely.is_valid_reason(polygon)}); list its corners in order round it."
        )
    if not polygon.contains(origin) or polygon.exterior.distance(origin) < LEAST_INSET:
        raise NavgymError(
            f"The footprint's corners are measured from the turning point, so [0, 0] must be {LEAST_INSET} m inside it."
        )
    return tuple((x, y) for x, y in corners.tolist())


def _numbers(value: Any) -> np.ndarray:
    """Finite numbers, or else an array of no use."""
    with contextlib.suppress(TypeError, ValueError):
        numbers = np.array(value)
        if numbers.dtype.kind in "iuf" and np.isfinite(numbers).all():
            return numbers.astype(float)
    return np.empty(())


def _with_tuples(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, np.ndarray) else value for key, value in table.items()}
