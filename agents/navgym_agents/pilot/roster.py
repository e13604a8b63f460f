"""The records of all the pilots of one space, and the clock that they share."""

import math
import weakref
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel
from navgym.controllers import Team
from navgym.crowd.teams.state import BOT, forget, new_bots
from navgym.filters.roster import Parties
from navgym_agents.pilot.disc_bots import DiscBots

NO_TEAM = -1
MEASURABLE = 0.2  # of top speed
SMOOTHING = 0.3
INTERVALS = (0.01, 1.0)  # the least and most that a measured interval between decisions can be, as shares of dt


class Standing(NamedTuple):
    priority: float
    hold: bool
    team: Hashable


class SharedRecords:
    """One record for each bot of one or more pilots."""

    def __init__(self) -> None:
        self.bots = np.zeros(0, BOT)
        self.now = 0.0
        self.interval = np.nan  # the seconds between decisions that were last measured
        self._free: list[int] = []
        self._teams: dict[Hashable, int] = {}

    def number_of(self, team: Hashable) -> int:
        return self._teams.setdefault(team, len(self._teams))

    def post(self, bots: np.ndarray) -> np.ndarray:
        """Enter these records, and return their rows."""
        if len(self._free) < len(bots):
            before = len(self.bots)
            self.bots = np.concatenate([self.bots, np.zeros(before + len(bots), BOT)], dtype=BOT)
            self._free[:0] = range(len(self.bots) - 1, before - 1, -1)
        rows = np.sort([self._free.pop() for _ in bots])
        self.bots[rows] = bots
        return rows

    def release(self, rows: np.ndarray) -> None:
        self._free += rows.tolist()
        self.bots["team"][rows] = NO_TEAM


class PilotRoster:
    """One pilot's rows of the shared records, through which its bots plan with those of the others."""

    def __init__(self, shared: SharedRecords, bots: DiscBots, standings: Sequence[Standing]) -> None:
        team = bots.team
        self.shared, self._worlds, self._dt = shared, bots.worlds, float(team.bodies.dt[0])
        self.now, self.interval = shared.now, math.nan
        turn_rate = team.rows(team.bodies.max_turn_rate) if team.drive_kind.turns else np.inf
        acceleration = team.rows(team.bodies.max_acceleration)
        records = new_bots(team.radius, team.max_speed, self._dt, bots.tolerance, acceleration, turn_rate)
        records["scale"] = bots.scale
        records["now"] = self.now
        records["priority"] = [own.priority for own in standings]
        records["holds"] = [own.hold for own in standings]
        records["team"] = [shared.number_of(own.team) for own in standings]
        self.rows = shared.post(records)
        weakref.finalize(self, shared.release, self.rows)

    def reset(self, mask: np.ndarray) -> None:
        forget(self.shared.bots, self.rows[mask])

    def coming_time(self, team: Team) -> tuple[float, float]:
        """The interval between calls as it is now measured, or NaN if it is not; and the time of the next call."""
        shared, interval = self.shared, math.nan
        seen = measure_interval(team.bodies.position, team.bodies.velocity, shared.bots, self.rows)
        if seen > 0:
            seen = min(max(seen, INTERVALS[0] * self._dt), INTERVALS[1] * self._dt)
            interval = seen + (1 - SMOOTHING) * (self.interval - seen if self.interval > 0 else 0)
        elapsed = next(each for each in (interval, self.interval, shared.interval, self._dt) if each > 0)
        return interval, max(self.now + elapsed, shared.now)

    def tell_time(self) -> None:
        """A history is kept before the filters call the roll."""
        if self._worlds.team.fan.history > 1:
            self._worlds.set_time(self.coming_time(self._worlds.team)[1])

    def call(self, team: Team) -> Parties:
        shared = self.shared
        interval, self.now = self.coming_time(team)
        shared.now = self.now
        if interval > 0:
            self.interval = shared.interval = interval
        _let_time_pass(shared.bots, self.rows, team.bodies.active, self.now)
        return Parties(shared.bots[None], self._worlds.arrays.peers, np.array([self.now]))


@lean_kernel
def _let_time_pass(bots: np.ndarray, rows: np.ndarray, is_active: np.ndarray, now: float) -> None:
    """For those that sleep."""
    for world in range(len(rows)):
        bot = bots[rows[world]]
        if not is_active[world, 0]:
            bot.elapsed, bot.now = now - bot.now, now


@lean_kernel
def measure_interval(position: np.ndarray, velocity: np.ndarray, bots: np.ndarray, rows: np.ndarray) -> float:
    """The seconds since the last decision, by how far the bots that move freely have come; NaN if none does.

    A game may decide more often than it says, and pymunk keeps no clock.
    """
    total, count = 0.0, 0
    for world in range(len(rows)):
        bot, moving = bots[rows[world]], complex(velocity[world, 0, 0], velocity[world, 0, 1])
        if abs(moving) > MEASURABLE * bot.max_speed:
            seconds = (complex(position[world, 0, 0], position[world, 0, 1]) - bot.position) / moving
            if abs(seconds.imag) < 0.3 * seconds.real:
                total, count = total + seconds.real, count + 1
    return total / count if count else np.nan
