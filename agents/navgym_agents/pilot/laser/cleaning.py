"""From a driver's ranges to beams in the robot's frame, without the robot's own frame and without speckle."""

import cmath
import math
from collections import deque
from collections.abc import Sized
from typing import Any, NamedTuple

import numpy as np

from navgym.compiled import kernel
from navgym.errors import NavgymError, require_positive
from navgym.geometry import cross
from navgym.robot import Robot
from navgym.robot.outline import Outline, gap_to_point
from navgym_agents.pilot.arguments import as_numbers
from navgym_agents.pilot.laser.view import PosedScan, beam_spread, near_any

MAX_BEAMS = 20_000
TOUCHING = 0.005  # metres outside the outline at which a thing too near to measure is put
OWN_SCANS = 50  # for which a beam that ended inside the outline is suspected of ending on the robot
SPIKE = 0.05  # metres, besides noise, by which a lone return is nearer than those beside it
COARSE = math.radians(2.5)  # with beams further apart, ordinary things give lone returns
LONE_SCANS = 5  # within which a lone return must come again
SAME_PLACE = 0.01  # metres, besides noise and the spread of the beams
YAW_ERROR = 0.15  # of the angle turned between two scans, as scan and pose are never quite simultaneous

SURELY_IN_RANGE = 0.8  # of range_max
VANISHED = 4  # returns of fixed things
LONGEST_SWEEP = 1.0  # seconds


class Mount(NamedTuple):
    """Where the sensor is in the robot's frame."""

    place: complex
    yaw: float
    upside_down: bool

    def seen_from(self, pose: np.ndarray) -> complex:
        return complex(pose[0], pose[1]) + self.place * cmath.rect(1.0, pose[2])


class Readings(NamedTuple):
    """A scan as the driver gave it."""

    ranges: np.ndarray
    angles: np.ndarray
    range_min: float
    range_max: float
    time_increment: float | None = None  # seconds from one beam to the next, if the driver says


class CleanScan(NamedTuple):
    beams: PosedScan
    own: np.ndarray  # (beams,) bool: it ends on the robot, so its range is NaN
    own_points: np.ndarray
    range_min: float
    range_max: float
    delays: tuple[float, float] | None = None  # seconds from the pose to the first and the last of these beams


def as_mount(mount: Any, upside_down: Any) -> Mount:
    numbers = as_numbers(mount)
    if numbers.shape not in ((2,), (3,)) or not np.isfinite(numbers).all():
        raise NavgymError(f"mount must be a finite (x, y) or (x, y, yaw), not {mount!r}.")
    x, y, yaw = (*numbers.tolist(), 0.0)[:3]
    if abs(yaw) > math.tau + 1e-3:
        raise NavgymError(f"The yaw of mount must be in radians, not {yaw:g}.")
    if upside_down not in (True, False):
        raise NavgymError(f"upside_down must be True or False, not {upside_down!r}.")
    return Mount(complex(x, y), yaw, bool(upside_down))


def as_readings(ranges: Any, angles: Any, range_min: float, range_max: float, time_increment: Any = None) -> Readings:
    require_positive("range_min", range_min, or_zero=True)
    require_positive("range_max", range_max, or_infinite=True)
    if range_min >= range_max:
        raise NavgymError(f"range_min must be less than range_max, not {range_min:g} and {range_max:g}.")
    with np.errstate(invalid="ignore"):  # some drivers send signalling NaNs
        ranges, angles = as_numbers(ranges), as_numbers(angles)
    if ranges.ndim != 1 or ranges.shape != angles.shape or not 1 <= len(ranges) <= MAX_BEAMS:
        raise NavgymError(
            f"ranges and angles must be two lists of the same 1 to {MAX_BEAMS} beams, "
            f"not of shapes {ranges.shape} and {angles.shape}."
        )
    if not np.abs(angles).max() <= 2 * math.tau:
        raise NavgymError("angles must be finite and in radians: angle_min + i * angle_increment.")
    if time_increment is not None and not abs(as_numbers(time_increment).sum()) * len(ranges) <= LONGEST_SWEEP:
        raise NavgymError(f"time_increment must be the seconds from one beam to the next, not {time_increment!r}.")
    limits = float(range_min), float(range_max)
    return Readings(np.where(np.isnan(ranges), np.nan, ranges), angles, *limits, time_increment)


def check_length(ranges: Any, robot: Robot) -> None:
    if isinstance(ranges, Sized) and getattr(ranges, "ndim", 1) == 1 and len(ranges) != robot.lidar.beams:
        raise NavgymError(
            f"The scan has {len(ranges)} ranges, but the lidar of the robot {robot} has {robot.lidar.beams} beams. "
            "Pass the scan's angles, or give the robot the `beams` of the lidar that it really has."
        )


def as_pose(pose: Any) -> np.ndarray:
    numbers = as_numbers(pose)
    if numbers.shape != (3,) or not np.isfinite(numbers).all():
        raise NavgymError(f"pose must be a finite (x, y, yaw), not {pose!r}.")
    return numbers


class ScanCleaner:
    """Readings follow REP 117, but for those listed in `no_return`, which mean that nothing is in range."""

    def __init__(self, mount: Mount, outline: Outline, noise: float, no_return: Any) -> None:
        self._mount, self._outline, self._noise = mount, outline, noise
        self._no_return = np.empty(0) if no_return is None else as_numbers(no_return).ravel()
        if no_return is not None and (isinstance(no_return, bool) or not len(self._no_return)):
            raise NavgymError(f"no_return must be a reading such as 0 or math.nan, or a list, not {no_return!r}.")
        self._since_own = np.empty(0)
        self._lone: deque[np.ndarray] = deque(maxlen=LONE_SCANS)
        self._last: PosedScan | None = None
        self._last_returns = np.empty(0, complex)  # of the newest scan that had any

    def forget(self) -> None:
        self._lone.clear()
        self._last = None
        self._last_returns = np.empty(0, complex)

    def clean(self, readings: Readings, pose: np.ndarray) -> CleanScan:
        mount = self._mount
        angles = mount.yaw + (-readings.angles if mount.upside_down else readings.angles)
        order = np.argsort(angles, kind="stable")
        raw, angles = readings.ranges[order], angles[order]
        ranges, guessed_free = self._interpreted(readings._replace(ranges=raw, angles=angles))
        view = PosedScan(mount.seen_from(pose), float(pose[2]), angles, ranges)
        own = self._own_returns(view) & ~np.isneginf(raw)
        own_points = view.points(own)
        ranges[own] = np.nan
        ranges[self._speckle(view)] = np.nan
        if not np.isfinite(ranges).any():  # a sensor that has failed gives just the same
            ranges[guessed_free | self._have_walls_vanished(view, readings.range_max)] = np.nan
        tick = readings.time_increment
        delays = None if tick is None else (float(tick * order[0]), float(tick * order[-1]))
        return CleanScan(view, own, own_points, readings.range_min, readings.range_max, delays)

    def expect(self, view: PosedScan, is_fixed: np.ndarray) -> None:
        """Take note of which returns of the last clean scan should come again."""
        if np.isfinite(view.ranges).any():
            self._last_returns = view.points(np.isfinite(view.ranges) & is_fixed)

    def _have_walls_vanished(self, view: PosedScan, range_max: float) -> bool:
        """Whether a scan without returns should have had many. Some drivers send only +inf for a failed lidar."""
        offsets = (self._last_returns - view.sensor) * cmath.rect(1.0, -view.heading)
        bearings = view.angles[0] + (np.angle(offsets) - view.angles[0]) % math.tau
        is_due = (np.abs(offsets) < SURELY_IN_RANGE * range_max) & (bearings <= view.angles[-1])
        return bool(np.count_nonzero(is_due) >= VANISHED)

    def _interpreted(self, readings: Readings) -> tuple[np.ndarray, np.ndarray]:
        """The ranges of a View, and which of them are free only by `no_return`."""
        raw, angles, range_min, range_max, _ = readings
        with np.errstate(over="ignore"):
            single = raw.astype(np.float32)  # as in a message, so that a limit equals a reading of it
            guessed_free = np.isin(single, self._no_return.astype(np.float32)) & ~np.isposinf(raw)
            measured, beyond = (single >= np.float32(range_min)) & (raw > 0), single >= np.float32(range_max)
        guessed_free |= np.isnan(raw) & np.isnan(self._no_return).any()
        ranges = np.where(guessed_free | beyond, np.inf, np.where(measured, raw, np.nan))
        if (near := np.isneginf(raw) & ~guessed_free).any():
            outline = _to_outline(self._outline, self._mount.place, angles[near])
            inside = (range_min > 0) & (range_min <= outline)
            ranges[near] = np.where(inside, np.nan, outline + TOUCHING)
        return ranges, guessed_free

    def _own_returns(self, view: PosedScan) -> np.ndarray:
        """Those inside the outline, and those that noise has carried just outside it."""
        outside = _gaps(self._outline, self._mount.place, view, 4 * self._noise)
        if len(self._since_own) != len(outside):
            self._since_own = np.full(len(outside), np.inf)
        self._since_own = np.where(outside <= 0, 0, self._since_own + 1)
        suspect = self._since_own < OWN_SCANS
        return (suspect | np.roll(suspect, 1) | np.roll(suspect, -1)) & (outside <= 4 * self._noise)

    def _speckle(self, view: PosedScan) -> np.ndarray:
        """The beams of lone returns with nothing at their place in the scans before. A thin leg comes again."""
        spread = beam_spread(view.angles)
        if not 0 < spread <= COARSE:
            return np.empty(0, int)
        beams, last = _lone_returns(view.ranges, SPIKE + 4 * self._noise), self._last
        points, again = view.points(beams), np.ones(len(beams), bool)  # the first scan is believed
        if len(beams) and last is not None:
            earlier = np.concatenate([*self._lone, last.points(np.isfinite(last.ranges))])
            blur = spread / 2 + YAW_ERROR * abs(math.remainder(view.heading - last.heading, math.tau))
            again = near_any(points, earlier, SAME_PLACE + 3 * self._noise + blur * view.ranges[beams])
        self._lone.append(points)
        self._last = view._replace(ranges=view.ranges.copy())
        return beams[~again]


@kernel
def _gaps(outline: Outline, sensor: complex, view: PosedScan, noticed: float) -> np.ndarray:
    """How far outside the outline each return is; infinite if surely further than `noticed`."""
    gaps = np.full(len(view.ranges), np.inf)
    for beam in range(len(gaps)):
        if view.ranges[beam] <= outline.radius + abs(sensor) + noticed:
            gaps[beam] = gap_to_point(outline, sensor + cmath.rect(view.ranges[beam], view.angles[beam]))
    return gaps


@kernel
def _to_outline(outline: Outline, sensor: complex, angles: np.ndarray) -> np.ndarray:
    """How far each beam runs before it has left the outline for good."""
    distances = np.zeros(len(angles))
    for beam in range(len(angles)):
        back = cmath.rect(1.0, -angles[beam])
        start = (outline.corners[-1] - sensor) * back  # the beam is now the x axis
        for corner in outline.corners:
            end = (corner - sensor) * back
            if (start.imag > 0) != (end.imag > 0):
                distances[beam] = max(distances[beam], cross(start, end) / (end.imag - start.imag))
            if abs(end.imag) < outline.rounding:
                distances[beam] = max(distances[beam], end.real + math.sqrt(outline.rounding**2 - end.imag**2))
            start = end
    return distances


def _lone_returns(ranges: np.ndarray, spike: float) -> np.ndarray:
    """The beams that are well shorter than the known beam on either side."""
    known = np.flatnonzero(~np.isnan(ranges))
    padded = np.concatenate([[np.inf], ranges[known], [np.inf]])
    return known[padded[1:-1] + spike < np.minimum(padded[:-2], padded[2:])]
