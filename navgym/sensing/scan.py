"""Bots that know nothing but their laser scans and their own motion."""

import cmath
from typing import NamedTuple

import numpy as np

from navgym.body.state import Bodies
from navgym.compiled import kernel, run_on_cores
from navgym.controllers import Team
from navgym.geometry import vector_at
from navgym.perception.perception import Interest, Perception, Percepts, blank_scratch, forget, show_movers, take_scan
from navgym.perception.sweep import Sweep
from navgym.robot.surroundings import Surroundings
from navgym.sensing.local_worlds import BOT, LocalWorlds
from navgym.sensing.pillars import Showing, shorten_blind, show
from navgym.world.fan import Fan
from navgym.world.raycast.fan_kernels import Scan

LASER = Fan(rays=360, fov=360.0, range=10.0, sensor="laser")


class ThinScans(NamedTuple):
    """One for each bot."""

    is_due: np.ndarray
    is_first: np.ndarray  # of its episode
    ranges: np.ndarray
    directions: np.ndarray
    times: np.ndarray
    noise: np.ndarray
    range: float
    follows_movers: bool


class ScanSensing:
    """Estimates a team's surroundings. A scan is taken when an estimate is asked for, and once after each move.

    A disc gets the thin rays of `laser`. A Robot has its own lidar, whose scans the simulation has read already.
    """

    def __init__(self, team: Team, fan: Fan, laser: Fan = LASER, follows_movers: bool = True) -> None:
        self.team, self._laser, self._follows_movers = team, laser, follows_movers
        self._order = np.argsort(laser.angles)
        self._perception = Perception(len(team), laser.rays)
        self._times = np.zeros(len(team))
        self._is_due, self._is_first = np.ones((2, len(team)), bool)
        self._worlds = LocalWorlds(len(team), fan, team.drive)
        own = self._worlds.team
        own.action_size, own.scenario, own.goal_tolerance = team.action_size, team.scenario, team.goal_tolerance
        own.is_estimate = True
        if team.route is not None:
            own.route = self._route
        if laser.fov < 360:
            own.sweep = self._sweep_known

    def reset(self, mask: np.ndarray) -> None:
        self._is_first |= mask
        self._is_due |= mask

    def note_moves(self, mask: np.ndarray) -> None:
        self._is_due |= mask

    def estimate(self) -> Team:
        """The bots, each alone in a world of what it has made out."""
        self._copy_bots()
        if self._is_due.any():
            spread = np.radians(self._laser.fov) / self._laser.rays
            show(self._worlds, Showing(self._surroundings(), float(spread), 1.0))
            self._is_due[:] = self._is_first[:] = False
            self._worlds.team.teammates = np.zeros(self._worlds.team.bodies.present.shape, bool)
        return self._worlds.team

    def _copy_bots(self) -> None:
        team, own = self.team, self._worlds.team
        if own.bodies.commands.shape[2] != team.bodies.commands.shape[2]:
            self._worlds.remember_commands(team.bodies.commands.shape[2])
        for slot, source in zip((*own.bodies, *own.aims), (*team.bodies, *team.aims), strict=True):
            if slot.ndim > 1:
                slot[:, BOT] = team.rows(source)
        own.bodies.dt[:] = np.repeat(team.bodies.dt, team.count)
        own.goals = None if team.goals is None else team.rows(team.goals)[:, None]
        own.now = None if team.now is None else np.repeat(team.now, team.count)
        if team.rng_counter is not None:
            own.rng_counter = np.repeat(team.rng_counter, team.count)

    def _surroundings(self) -> Surroundings:
        team, bodies = self.team, self._worlds.team.bodies
        if team.surroundings is not None:
            return Surroundings(*(team.rows(part)[:, None].copy() for part in team.surroundings))
        self._times = np.where(self._is_first, 0.0, self._times + bodies.dt * self._is_due)
        run_on_cores(_perceive, len(team), self._perception.store, bodies, self._scans(), grain=16)
        return self._perception.surroundings(len(team))

    def _scans(self) -> ThinScans:
        team, laser = self.team, self._laser
        distances = np.zeros((*team.shape, 1, laser.rays), np.float32)
        team.sweep(laser.scan(team.first, self._is_due.reshape(team.shape), distances))
        ranges = distances.reshape(len(team), laser.rays).take(self._order, axis=1).astype(float)
        ranges[ranges >= laser.range * (1 - 1e-6)] = np.inf
        noise = np.zeros(len(team)) if team.noise is None else np.repeat(team.noise, team.count)
        if noise.any():
            ranges = np.maximum(ranges + noise[:, None] * team.random_normal(laser.rays), 0.0)
        beams = ranges, np.exp(1j * laser.angles[self._order])
        return ThinScans(
            self._is_due, self._is_first, *beams, self._times, noise, float(laser.range), self._follows_movers
        )

    def _sweep_known(self, scan: Scan) -> None:
        self._worlds.sweep(scan)
        count = len(self._times)
        shorten_blind(scan, self._laser.angles, np.ones((count, self._laser.rays), bool), np.zeros(count))

    def _route(self, row: int, _: int) -> np.ndarray:
        assert self.team.route is not None
        world, member = divmod(row, self.team.count)
        return self.team.route(world, self.team.first + member)


@kernel
def _perceive(first: int, end: int, store: Percepts, bodies: Bodies, scans: ThinScans) -> None:
    scratch = blank_scratch(len(scans.directions))
    for row in range(first, end):
        if scans.is_first[row]:
            forget(store, row)
        if scans.is_due[row]:
            origin, facing = vector_at(bodies.position, row, BOT), cmath.rect(1.0, bodies.heading[row, BOT])
            pose, beams = (scans.times[row], origin, facing, 0j, 0.0, 0.0, 0.0), (scans.directions, scans.ranges[row])
            sweep = Sweep(0, *pose, *beams, 0.0, scans.range, scans.noise[row], 0.0)
            take_scan(store, row, sweep, Interest(bodies.radius[row, BOT], scans.range, scans.follows_movers), scratch)
            show_movers(store, row, origin, sweep.time)
