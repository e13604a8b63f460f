"""One round bot that decides alone, among posts and discs that it is told of. It is the exports' `Bot`."""

from typing import Any, NamedTuple

import numpy as np

from navgym.compiled import lean_kernel
from navgym.filters import DiscArrival, Dodge, Shield
from navgym.pipeline import PILOT_FILTERS, Filtered, Pipeline, switches_of
from navgym.sensing.local_worlds import BOT, WorldArrays, add_disc, add_wall, all_fitted, clear_world
from navgym.status import ARRIVED, MOVING, STATUSES
from navgym_agents.pilot.disc_bots import DiscBots, DiscSettings
from navgym_agents.pilot.roster import PilotRoster, SharedRecords, Standing


class Sighting(NamedTuple):
    """Places and velocities are complex, in the user's units."""

    position: complex
    velocity: complex
    goal: complex
    waypoint: complex
    remaining: float
    posts: np.ndarray
    discs: np.ndarray  # rows of (centre, velocity, radius)


class LoneBot:
    def __init__(self, controller: Any, settings: DiscSettings) -> None:
        self.bots = bots = DiscBots(controller, 1, settings)
        self._roster = PilotRoster(SharedRecords(), bots, [Standing(priority=1.0, hold=True, team=None)])
        filters = [DiscArrival(), Shield(), Dodge()]
        self.controller = Filtered(bots.controller, switches_of(controller), PILOT_FILTERS, filters, self._roster)
        self._pipeline = Pipeline(bots.team, self._perceive, self._route, bots.team.move, self.controller)
        self.reset()

    def reset(self) -> None:
        self.bots.worlds.forget()
        self.controller.reset(np.ones(1, bool))

    def steer(self, sighting: Sighting) -> tuple[complex, str]:
        """Its velocity and its status."""
        self._sighting, bots = sighting, self.bots
        self._pipeline.step()
        status = self._roster.shared.bots["status"][self._roster.rows[0]]
        if "arrival" not in self.controller.names(bots.drive):
            status = ARRIVED if sighting.remaining <= bots.tolerance[0] * bots.scale else MOVING
        return complex(*bots.team.bodies.commands[0, BOT, 0]) * bots.scale, str(STATUSES[status])

    def _perceive(self, moved: np.ndarray) -> None:
        worlds, sighting, scale = self.bots.worlds, self._sighting, self.bots.scale
        worlds.fill(_add_sighted, sighting.posts / scale, sighting.discs / scale)
        bodies, position, velocity = worlds.team.bodies, sighting.position / scale, sighting.velocity / scale
        bodies.position[0, BOT] = position.real, position.imag
        bodies.velocity[0, BOT] = velocity.real, velocity.imag
        worlds.arrays.peers[:, BOT] = self._roster.rows
        worlds.team.teammates = worlds.arrays.peers >= 0

    def _route(self, moved: np.ndarray) -> None:
        aims = self._sighting.goal, self._sighting.waypoint, self._sighting.remaining
        self.bots.worlds.aim(*(np.array([aim / self.bots.scale]) for aim in aims))
        self._roster.tell_time()


@lean_kernel
def _add_sighted(arrays: WorldArrays, posts: np.ndarray, discs: np.ndarray) -> bool:
    clear_world(arrays, 0)
    for post in posts:
        add_wall(arrays, 0, post, 0j, 0.0, 0j, 0j)
    for row in range(len(discs)):
        add_disc(arrays, 0, discs[row, 0], discs[row, 1], discs[row, 2].real, discs[row, 1] != 0)
    return all_fitted(arrays)
