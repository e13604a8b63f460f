"""Keeping time by stamps that may be missing or stuck, and telling a new scan from one that is given again."""

import math
from typing import Any

import numpy as np

from navgym.errors import NavgymError
from navgym_agents.pilot.arguments import as_numbers
from navgym_agents.pilot.laser.view import PosedScan, room_behind

SHORTEST_STEP = 1e-3  # seconds
MISPLACED = 0.05  # metres, besides noise, by which a point must have changed its range
MISPLACED_POINTS = 3


class ScanClock:
    """`time` only ever rises: by the caller's clock if there is one, else by the stamps, else by `dt` a call."""

    def __init__(self, dt: float) -> None:
        self._dt = dt
        self.time = 0.0
        self.step = dt  # seconds since the call before
        self.interval = dt  # between the two newest scans; 0 if unknown
        self._ranges = np.empty(0)
        self._stamp: float | None = None
        self._now: float | None = None
        self._stamps_work = False
        self._stamped_scan = False  # whether the newest scan had a stamp of its own
        self._stamped_at = self._scanned_at = 0.0

    @property
    def age(self) -> float:
        """Of the newest scan, in seconds."""
        waited = self.time - self._scanned_at
        if self._stamps_work and self._now is not None and self._stamp is not None:
            return max(waited, self._now - self._stamp)
        return waited

    def time_of(self, stamp: Any) -> float:
        """That of another lidar's scan: by its stamp if stamps work, and else just after the last call."""
        stamp = _as_seconds("time", stamp)
        if not (stamp and self._stamp and self._stamps_work):
            return self.time + self._dt
        return self._stamped_at + stamp - self._stamp

    def repeats(self, ranges: np.ndarray) -> bool:
        return np.array_equal(ranges, self._ranges, equal_nan=True)

    def tick(self, ranges: np.ndarray, stamp: Any, now: Any, frozen: bool) -> bool:
        """Whether the scan is a new one. `frozen` says that it should have changed, and has not."""
        stamp, now = _as_seconds("time", stamp), _as_seconds("now", now)
        first, same = not len(self._ranges), self.repeats(ranges)
        stamped = 0.0 if stamp is None or self._stamp is None else stamp - self._stamp
        if now is not None and self._now is not None and now >= self._now:
            self.step = now - self._now
        else:
            self.step = self._stamped_at + stamped - self.time if stamped > 0 else self._dt
        self.step = max(self.step, SHORTEST_STEP)
        self.time += self.step

        if first or stamp != self._stamp:
            self._stamps_work, self._stamped_at = bool(stamp) and (first or self._stamped_scan), self.time
        elif not same:
            self._stamps_work = False
        is_new = not same or not (frozen or (self._stamps_work and stamp == self._stamp))
        if is_new:
            waited = self.time - self._scanned_at
            by_stamps = stamped > 0 and self._stamped_scan
            self.interval = 0.0 if stamped < 0 else stamped if by_stamps else waited
            self._scanned_at, self._stamped_scan = self.time, first or stamped > 0
        self._ranges, self._stamp, self._now = ranges, stamp, now
        return is_new


def should_have_changed(then: PosedScan, sensor: complex, heading: float, noise: float) -> bool:
    """Whether the same ranges cannot come from this other place. Along a bare corridor they can."""
    finite = np.isfinite(then.ranges)
    if not finite.any():
        return False
    points = then.points(then.ranges < then.ranges[finite].max())  # some drivers clip at their longest range
    least, most = room_behind(then._replace(sensor=sensor, heading=heading), points)
    slack = MISPLACED + 3 * noise
    return int(np.count_nonzero((least > slack) | (most < -slack))) >= MISPLACED_POINTS


def _as_seconds(name: str, value: Any) -> float | None:
    if value is None:
        return None
    number = as_numbers(value)
    if number.shape or not math.isfinite(number):
        raise NavgymError(f"{name} must be a finite number of seconds, not {value!r}.")
    return float(number)
