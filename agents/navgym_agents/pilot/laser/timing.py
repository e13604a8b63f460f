"""When a lidar takes its beams, where its driver does not say. A wrong guess bends the walls as the robot turns."""

import cmath
import math
from collections import deque
from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel
from navgym.geometry import length, scaled
from navgym_agents.pilot.laser.view import PosedScan

# The delays of the first and the last beam that are tried, in periods: from the stamp, up to it, or all at once.
SPANS = (0.25, 0.5, 0.75, 1.0)
GUESSES = np.array(
    [(0.0, 0.0), (-0.5, -0.5), (0.5, 0.5)]
    + [pair for span in SPANS for pair in ((0.0, span), (span, 0.0), (-span, 0.0), (0.0, -span))]
)
COMPARED_BACK, PROBES = 4, 60  # scans between the two that are compared, and returns of the newer
TELLING_TURN = 0.15  # radians a second by which their turn rates must differ
WORST_MISFIT = 0.15  # metres
MEMORY, ENOUGH = 0.98, 2.0  # what is left of older evidence after a comparison, and the comparisons that settle it
CLEARLY_BETTER = 0.93  # of the misfit without any delay


class MovingScan(NamedTuple):
    beams: PosedScan
    velocity: complex  # of the sensor, until the next scan
    turn_rate: float


class SweepTiming:
    """Keeps the guess under which scans that were taken at different turn rates have agreed best."""

    def __init__(self) -> None:
        self._misfits, self._comparisons = np.zeros(len(GUESSES)), 0.0
        self.forget()

    def forget(self) -> None:
        self._scans: deque[MovingScan] = deque(maxlen=COMPARED_BACK + 1)
        self._newest: PosedScan | None = None

    @property
    def is_settled(self) -> bool:
        return self._comparisons >= ENOUGH

    def delays(self, period: float) -> tuple[float, float]:
        """Seconds from the pose to the first beam, in the order of the angles, and to the last."""
        best = int(np.argmin(self._misfits))
        first, last = GUESSES[best if self._misfits[best] < CLEARLY_BETTER * self._misfits[0] else 0] * period
        return float(first), float(last)

    def learn(self, beams: PosedScan, period: float) -> None:
        before, self._newest = self._newest, beams
        if before is None or period <= 0:
            return
        turn_rate = math.remainder(beams.heading - before.heading, math.tau) / period
        self._scans.append(MovingScan(before, (beams.sensor - before.sensor) / period, turn_rate))
        if abs(turn_rate - self._scans[0].turn_rate) > TELLING_TURN:
            self._misfits = MEMORY * self._misfits + misfits(self._scans[-1], self._scans[0], GUESSES * period)
            self._comparisons += 1


@kernel
def misfits(newer: MovingScan, older: MovingScan, guesses: np.ndarray) -> np.ndarray:
    totals, beams, angles = np.zeros(len(guesses)), newer.beams, older.beams.angles
    for beam in range(0, len(beams.ranges) if len(angles) > 1 else 0, max(len(beams.ranges) // PROBES, 1)):
        for guess in range(len(guesses) if beams.ranges[beam] < np.inf else 0):
            first, span = guesses[guess, 0], guesses[guess, 1] - guesses[guess, 0]
            delay = first + span * beam / max(len(beams.ranges) - 1, 1)
            bearing = beams.heading + beams.angles[beam] + newer.turn_rate * delay
            place = beams.sensor + scaled(newer.velocity, delay) + cmath.rect(beams.ranges[beam], bearing)
            share = 0.5
            for _ in range(2):
                delay = first + span * min(share, 1.0)
                offset = place - older.beams.sensor - scaled(older.velocity, delay)
                bearing = cmath.phase(offset) - older.beams.heading - older.turn_rate * delay
                share = (bearing - angles[0]) % math.tau / (angles[-1] - angles[0])
            totals[guess] += _misfit(older.beams.ranges, share * (len(angles) - 1), length(offset))
    return totals


@kernel
def _misfit(ranges: np.ndarray, beam: float, distance: float) -> float:
    if not 0 <= beam < len(ranges) - 1:
        return WORST_MISFIT
    right, left = ranges[int(beam)], ranges[int(beam) + 1]
    error = abs(right + (left - right) * (beam - int(beam)) - distance)
    return error if error < WORST_MISFIT else WORST_MISFIT
