"""The `scan` controller, which scores driving by a laser on simulated scans."""

from functools import partial
from typing import Any

import numpy as np

from navgym.controllers import Controller, Team, register_controller
from navgym.geometry import as_complex
from navgym.pipeline import bare
from navgym.world.fan import Fan
from navgym_agents.loading import load_controller
from navgym_agents.pilot.laser.reader import LaserReader, LaserScan
from navgym_agents.pilot.local_worlds import BOT, LocalWorlds
from navgym_agents.policy.runner import PolicyRunner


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
        self._reader, self._worlds = LaserReader(0), LocalWorlds(0, Fan(), "holonomic")

    @property
    def drive(self) -> str:
        return getattr(self.controller, "drive", "holonomic")

    def reset(self, mask: np.ndarray) -> None:
        self.controller.reset(mask)
        if len(self._worlds.team) == len(mask):
            self._reader.forget(mask)

    def act(self, team: Team) -> np.ndarray:
        own = self._own_team(team)
        for slot, source in zip((*own.bodies, *own.aims), (*team.bodies, *team.aims), strict=True):
            if slot.ndim > 1 and slot is not own.bodies.commands:
                slot[:, BOT] = team.rows(source)
        own.bodies.commands[:, BOT, 0] = team.rows(team.bodies.commands)[:, 0]
        own.bodies.dt[:] = np.repeat(team.bodies.dt, team.count)
        self._reader.trace(self._simulate(team, own.bodies.dt * self.velocities))
        self._reader.show(self._worlds)
        return own.decide(self.controller)

    def _own_team(self, team: Team) -> Team:
        if (len(self._worlds.team), self._worlds.team.drive) != (len(team), team.drive):
            fan = self.controller.fan if isinstance(bare(self.controller), PolicyRunner) else team.fan
            self._reader, self._worlds = LaserReader(len(team)), LocalWorlds(len(team), fan, team.drive)
            self._worlds.team.sweep = partial(self._reader.sweep_known, self._worlds)
        self._worlds.team.action_size = team.action_size
        return self._worlds.team

    def _simulate(self, team: Team, elapsed: np.ndarray) -> LaserScan:
        laser, active = self.laser, team.active.copy()
        distances = np.zeros((*team.shape, 1, laser.rays), np.float32)
        team.sweep(laser.scan(team.first, active.reshape(team.shape), distances))
        ranges = distances.reshape(len(team), laser.rays).astype(float)
        ranges[ranges >= laser.range * (1 - 1e-6)] = np.inf
        noise = np.zeros(len(team)) if team.noise is None else np.repeat(team.noise, team.count)
        if noise.any():
            ranges = np.maximum(ranges + noise[:, None] * team.random_normal(laser.rays), 0.0)
        return LaserScan(ranges, laser.angles, as_complex(team.position), team.heading.copy(), noise, elapsed, active)


register_controller("scan", ScanController)
