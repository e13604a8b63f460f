"""Pilot's first stage: each bot's world is filled with the shapes near it."""

import cmath
from collections.abc import Sequence

import numpy as np
import pymunk

from navgym.level.barriers import Barriers
from navgym_agents.pilot.disc_bots import DiscBots
from navgym_agents.pilot.local_worlds import BOT
from navgym_agents.pilot.space.obstacles import MarkedGround, add_obstacles
from navgym_agents.pilot.space.reader import SpaceReader
from navgym_agents.pilot.space.shared import SharedSpace


class SpacePerception:
    def __init__(
        self, shared: SharedSpace, bodies: Sequence[pymunk.Body], bots: DiscBots, rows: np.ndarray, ledges: Barriers
    ) -> None:
        """`rows` are the bots' own in the traffic records."""
        self._shared, self._bodies, self._bots, self._rows = shared, bodies, bots, rows
        reach = bots.team.fan.range + float(bots.radius.max() + bots.margin.max())
        self._ground = MarkedGround(1 / bots.scale, reach, ledges, np.zeros(len(ledges.barriers), np.int64))
        self.reader = SpaceReader(shared.cache, bodies)
        self.shapes_read = 0  # in the last call

    def __call__(self, moved: np.ndarray) -> None:
        cache, worlds = self._shared.cache, self._bots.worlds
        read_before = cache.reads
        nearby = self.reader.read_nearby(self._ground.reach * self._bots.scale, self._shared.records.now)
        if cache.placed:
            self._take_commands_as_obeyed(nearby.bots)
        self.shapes_read = cache.reads - read_before
        worlds.fill(add_obstacles, nearby, self._ground, self._shared.records.bots)
        worlds.arrays.peers[:, BOT] = self._rows
        worlds.team.teammates = worlds.arrays.peers >= 0

    def _take_commands_as_obeyed(self, motions: np.ndarray) -> None:
        """For bots that the game moves by setting their position. How far they have come then tells the time."""
        team = self._bots.team
        for motion, body, (first, second) in zip(motions, self._bodies, team.bodies.commands[:, BOT, 0], strict=True):
            if motion["velocity"] or self._shared.cache.placed.rates_of(body) is None:
                continue
            if team.drive_kind.turns:
                motion["velocity"] = cmath.rect(first * self._bots.scale, motion["angle"])
                motion["spin"] = second
            else:
                motion["velocity"] = complex(first, second) * self._bots.scale
