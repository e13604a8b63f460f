"""The traffic records of all the pilots of one space, and the clock that they share."""

import math
import weakref

import numpy as np

from navgym.compiled import lean_kernel
from navgym.controllers import Team
from navgym.crowd.traffic.state import BOT, TIE, forget, new_bots
from navgym.geometry import as_complex
from navgym_agents.pilot.disc_bots import DiscBots

MEASURABLE = 0.2  # of top speed
SMOOTHING = 0.3
INTERVALS = (0.01, 1.0)  # the least and most that a measured interval between decisions can be, as shares of dt


class SharedRecords:
    """One traffic record for each bot of one or more pilots."""

    def __init__(self) -> None:
        self.bots = np.zeros(0, BOT)
        self.now = 0.0
        self.interval = np.nan  # the seconds between decisions that were last measured
        self._free: list[int] = []

    def post(self, bots: np.ndarray) -> np.ndarray:
        """Enter these records, and return their rows."""
        if len(self._free) < len(bots):
            before = len(self.bots)
            self.bots = np.resize(self.bots, 2 * before + len(bots))
            self._free[:0] = range(len(self.bots) - 1, before - 1, -1)
        rows = np.array([self._free.pop() for _ in bots], np.int64)
        self.bots[rows] = bots
        return rows

    def release(self, rows: np.ndarray) -> None:
        self._free += rows.tolist()


class PilotRoster:
    """One pilot's rows of the shared records, through which its bots give way to those of the others."""

    def __init__(self, shared: SharedRecords, bots: DiscBots) -> None:
        team = bots.team
        self.shared, self._worlds, self._dt = shared, bots.worlds, float(team.bodies.dt[0])
        self.now, self.interval = shared.now, math.nan
        turn_rate = team.rows(team.bodies.max_turn_rate) if team.drive_kind.turns else np.inf
        acceleration = team.rows(team.bodies.max_acceleration)
        records = new_bots(bots.radius, team.max_speed, self._dt, bots.tolerance, 0.0, acceleration, turn_rate)
        records["scale"] = bots.scale
        records["now"] = self.now
        self.rows = shared.post(records)
        shared.bots["lot"][self.rows] = TIE * self.rows / (self.rows + 100)
        weakref.finalize(self, shared.release, self.rows)

    def reset(self, mask: np.ndarray) -> None:
        forget(self.shared.bots, self.rows[mask])

    def call(self, team: Team) -> tuple[np.ndarray, np.ndarray]:
        shared = self.shared
        seen = measure_interval(team.bodies.position, team.bodies.velocity, shared.bots, self.rows)
        if seen > 0:
            seen = min(max(seen, INTERVALS[0] * self._dt), INTERVALS[1] * self._dt)
            self.interval = seen + (1 - SMOOTHING) * (self.interval - seen if self.interval > 0 else 0)
            shared.interval = self.interval
        elapsed = self.interval if self.interval > 0 else shared.interval if shared.interval > 0 else self._dt
        self.now = shared.now = max(self.now + elapsed, shared.now)
        shared.bots["now"][self.rows] = self.now
        return shared.bots, self._worlds.arrays.peers

    def keep_time(self, team: Team) -> None:
        """In place of the traffic rules, where those are off."""
        self.call(team)
        self.shared.bots["last_position"][self.rows] = as_complex(team.position)


@lean_kernel
def measure_interval(position: np.ndarray, velocity: np.ndarray, bots: np.ndarray, rows: np.ndarray) -> float:
    """The seconds since the last decision, by how far the bots that move freely have come; NaN if none does.

    A game may decide more often than it says, and pymunk keeps no clock.
    """
    total, count = 0.0, 0
    for world in range(len(rows)):
        bot, moving = bots[rows[world]], complex(velocity[world, 0, 0], velocity[world, 0, 1])
        if abs(moving) > MEASURABLE * bot.max_speed:
            seconds = (complex(position[world, 0, 0], position[world, 0, 1]) - bot.last_position) / moving
            if abs(seconds.imag) < 0.3 * seconds.real:
                total, count = total + seconds.real, count + 1
    return total / count if count else np.nan
