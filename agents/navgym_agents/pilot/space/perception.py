"""Pilot's first stage: the world of each bot that is awake is filled with the shapes and the bots near it."""

import cmath
from collections import deque
from collections.abc import Sequence

import numpy as np
import pymunk

from navgym.compiled import lean_kernel
from navgym.errors import NavgymError
from navgym.level.barriers import Barriers
from navgym.sensing.local_worlds import BOT
from navgym_agents.pilot.disc_bots import DiscBots
from navgym_agents.pilot.space.obstacles import MarkedGround, OtherBots, add_obstacles
from navgym_agents.pilot.space.reader import SpaceReader
from navgym_agents.pilot.space.shapes import motion_of
from navgym_agents.pilot.space.shared import SharedSpace
from navgym_agents.pilot.space.sleep import Sleepers, wake

SLEEPERS_CHECKED = 16  # in each call, for a change of their collision filters


class SpacePerception:
    def __init__(
        self, shared: SharedSpace, bodies: Sequence[pymunk.Body], bots: DiscBots, rows: np.ndarray, ledges: Barriers
    ) -> None:
        """`rows` are the bots' own in the shared records."""
        self._shared, self._bodies, self._bots, self._rows = shared, bodies, bots, rows
        reach = bots.team.fan.range + float(bots.radius.max() + bots.margin.max())
        self._ground = MarkedGround(1 / bots.scale, reach, ledges, np.zeros(len(ledges.barriers), np.int64))
        self._turns = deque(bodies)
        self.reader = SpaceReader(shared.cache, bodies)
        self.goals = np.full(len(bodies), complex(np.nan, np.nan))  # set them before each call
        self.shapes_read = 0  # in the last call

    def __call__(self, moved: np.ndarray) -> None:
        shared, worlds, team = self._shared, self._bots.worlds, self._bots.team
        cache, records, reach = shared.cache, shared.records.bots, self._ground.reach * self._bots.scale
        read_before = cache.reads
        self.reader.refresh(shared.records.now, self._rows)
        motions = self._motions()
        sleepers = Sleepers(self._rows, motions, self.goals, team.bodies.active)
        wake(sleepers, records, shared.piloted.table, cache.states, reach)
        if cache.placed:  # the batch shows no velocity for these
            team.bodies.active[:, BOT] = True
        awake = np.flatnonzero(team.bodies.active[:, BOT]).tolist()
        self._read_filters(awake)
        nearby = self.reader.read_nearby(awake, motions["origin"], reach)
        self.shapes_read = cache.reads - read_before
        others = OtherBots(self._rows, motions, shared.piloted.table, records)
        worlds.fill(add_obstacles, nearby, self._ground, others)
        worlds.arrays.peers[:, BOT] = self._rows
        team.teammates = worlds.arrays.peers >= 0

    def _motions(self) -> np.ndarray:
        own = self._shared.piloted.table[self._rows]
        motions, needs_reading = own["motion"].copy(), np.empty(len(own), bool)
        if _find_unusual(own, needs_reading):
            for bot in np.flatnonzero(needs_reading).tolist():
                x, y, vx, vy, angle, spin = motion = motion_of(self._bodies[bot])
                if not cmath.isfinite(sum(motion)):
                    body = self._bodies[bot]
                    raise NavgymError(f"The position or velocity of {body} is not finite; check its mass and moment.")
                motions[bot] = complex(x, y), complex(vx, vy), angle, spin
        if self._shared.cache.placed:
            self._take_commands_as_obeyed(motions)
        return motions

    def _read_filters(self, awake: list[int]) -> None:
        bodies = [self._bodies[bot] for bot in awake]
        for _ in range(min(SLEEPERS_CHECKED, len(self._bodies) - len(awake))):
            self._turns.rotate()
            bodies.append(self._turns[0])
        self._shared.piloted.read_filters(bodies)

    def _take_commands_as_obeyed(self, motions: np.ndarray) -> None:
        """For bots that the game moves by setting their position. How far they have come then tells the time."""
        team, placed = self._bots.team, self._shared.cache.placed
        for motion, body, (first, second) in zip(motions, self._bodies, team.bodies.commands[:, BOT, 0], strict=True):
            if placed.rates_of(body.id) is None or body.velocity != (0, 0):
                continue
            if team.drive_kind.turns:
                motion["velocity"] = cmath.rect(first * self._bots.scale, motion["angle"])
                motion["spin"] = second
            else:
                motion["velocity"] = complex(first, second) * self._bots.scale


@lean_kernel
def _find_unusual(bodies: np.ndarray, found: np.ndarray) -> bool:
    """Those that the batch does not tell of. It gives the velocity of the centre of gravity, which a spin moves."""
    is_any = False
    for bot in range(len(bodies)):
        motion = bodies[bot].motion
        is_finite = cmath.isfinite(motion.origin + motion.velocity + motion.angle)
        found[bot] = bodies[bot].index < 0 or motion.spin != 0 or not is_finite
        is_any |= found[bot]
    return is_any
