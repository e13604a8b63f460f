"""The `scan` controller, which scores driving by a laser on simulated scans."""

import cmath
from typing import Any, NamedTuple

import numpy as np

from navgym.body.state import Bodies
from navgym.compiled import kernel, run_on_cores
from navgym.controllers import Controller, Team, register_controller
from navgym.geometry import vector_at
from navgym.perception.perception import Interest, Perception, Percepts, blank_scratch, forget, show_movers, take_scan
from navgym.perception.sweep import Sweep
from navgym.pipeline import bare
from navgym.world.fan import Fan
from navgym.world.raycast.fan_kernels import Scan
from navgym_agents.loading import load_controller
from navgym_agents.pilot.laser.pillars import Showing, shorten_blind, show
from navgym_agents.pilot.laser.view import beam_spread
from navgym_agents.pilot.local_worlds import BOT, LocalWorlds
from navgym_agents.policy.runner import PolicyRunner


class ThinScans(NamedTuple):
    """One for each bot."""

    ranges: np.ndarray
    directions: np.ndarray
    times: np.ndarray
    noise: np.ndarray
    range: float
    follows_movers: bool


class ScanController(Controller):
    """Gives another controller nothing but a simulated thin-ray scan and odometry, read as ScanPilot reads them."""

    reads = "distances"

    def __init__(
        self,
        policy: Any = "general",
        beams: int = 360,
        fov: float = 360.0,
        range: float = 10.0,
        velocities: bool = True,
    ) -> None:
        self.controller, self.velocities = load_controller(policy), bool(velocities)
        self.laser = Fan(rays=beams, fov=fov, range=range, sensor="laser")
        self._worlds = LocalWorlds(0, Fan(), "holonomic")

    @property
    def drive(self) -> str:
        return getattr(self.controller, "drive", "holonomic")

    def reset(self, mask: np.ndarray) -> None:
        self.controller.reset(mask)
        if len(self._worlds.team) == len(mask):
            for row in np.flatnonzero(mask).tolist():
                forget(self._perception.store, row)

    def act(self, team: Team) -> np.ndarray:
        own = self._own_team(team)
        for slot, source in zip((*own.bodies, *own.aims), (*team.bodies, *team.aims), strict=True):
            if slot.ndim > 1 and slot is not own.bodies.commands:
                slot[:, BOT] = team.rows(source)
        own.bodies.commands[:, BOT, 0] = team.rows(team.bodies.commands)[:, 0]
        own.bodies.dt[:] = np.repeat(team.bodies.dt, team.count)
        self._times += own.bodies.dt
        run_on_cores(_perceive, len(own), self._perception.store, own.bodies, self._simulate(team), grain=16)
        show(self._worlds, Showing(self._perception.surroundings(len(own)), beam_spread(self.laser.angles), 1.0))
        return own.decide(self.controller)

    def _own_team(self, team: Team) -> Team:
        if (len(self._worlds.team), self._worlds.team.drive) != (len(team), team.drive):
            fan = self.controller.fan if isinstance(bare(self.controller), PolicyRunner) else team.fan
            self._perception, self._times = Perception(len(team), self.laser.rays), np.zeros(len(team))
            self._worlds = LocalWorlds(len(team), fan, team.drive)
            self._worlds.team.sweep = self._sweep_known
        self._worlds.team.action_size = team.action_size
        return self._worlds.team

    def _sweep_known(self, scan: Scan) -> None:
        self._worlds.sweep(scan)
        count = len(self._times)
        shorten_blind(scan, self.laser.angles, np.ones((count, self.laser.rays), bool), np.zeros(count))

    def _simulate(self, team: Team) -> ThinScans:
        laser = self.laser
        distances = np.zeros((*team.shape, 1, laser.rays), np.float32)
        team.sweep(laser.scan(team.first, team.active.reshape(team.shape).copy(), distances))
        ranges = distances.reshape(len(team), laser.rays).astype(float)
        ranges[ranges >= laser.range * (1 - 1e-6)] = np.inf
        noise = np.zeros(len(team)) if team.noise is None else np.repeat(team.noise, team.count)
        if noise.any():
            ranges = np.maximum(ranges + noise[:, None] * team.random_normal(laser.rays), 0.0)
        order = np.argsort(laser.angles)
        directions = np.exp(1j * laser.angles[order])
        return ThinScans(ranges[:, order].copy(), directions, self._times, noise, float(laser.range), self.velocities)


@kernel
def _perceive(first: int, end: int, store: Percepts, bodies: Bodies, scans: ThinScans) -> None:
    scratch = blank_scratch(len(scans.directions))
    for row in range(first, end):
        if bodies.active[row, BOT]:
            origin, facing = vector_at(bodies.position, row, BOT), cmath.rect(1.0, bodies.heading[row, BOT])
            pose, beams = (scans.times[row], origin, facing, 0j, 0.0, 0.0, 0.0), (scans.directions, scans.ranges[row])
            sweep = Sweep(0, *pose, *beams, 0.0, scans.range, scans.noise[row], 0.0)
            take_scan(store, row, sweep, Interest(bodies.radius[row, BOT], scans.range, scans.follows_movers), scratch)
            show_movers(store, row, origin, sweep.time)


register_controller("scan", ScanController)
