"""Prebuilt cases as arrays, so that resetting a world is a copy."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from navgym.body.state import resting_bodies
from navgym.navmesh import Guide, NavMesh, Routes
from navgym.robot.fleet import Fleet
from navgym.sim.case import Case
from navgym.world.compiled_level import compiled_level_of
from navgym.world.physics import LevelPool

RECORDING_BYTES = 256 << 20  # at most; memory is only taken as episodes fill it


class Recording(NamedTuple):
    """The velocities of the first cases' walkers, for as many steps as have been played."""

    velocity: np.ndarray  # (cases, steps, walkers) complex
    length: np.ndarray  # (cases,)


class WalkerKind(NamedTuple):
    controller: str
    sees_robot: bool


class CasePool:
    """Cases of one scenario. Those with fewer robots or walkers than the most are padded with absent bodies."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self.cases = cases
        self.scenario = cases[0].scenario
        self.robots = max(len(case.starts) for case in cases)
        crowds = [case.walkers for case in cases if case.walkers is not None]
        self.walkers = max((len(walkers.starts) for walkers in crowds), default=0)
        shape = (len(cases), self.robots + self.walkers)
        delay = max(case.scenario.latency / case.scenario.dt for case in cases)

        self.bodies = resting_bodies(*shape, remembered_commands=max(math.ceil(delay - 1e-9), 1) + 1)
        self.tours = np.zeros((*shape, max((walkers.tours.shape[1] for walkers in crowds), default=1), 2))
        self.shortest = np.zeros((len(cases), self.robots))
        robots = [case.scenario.real_robot for case in cases]
        self.fleet = Fleet([robot for robot in robots if robot]) if robots[0] else None
        for index, case in enumerate(cases):
            self._put_robots(index, case)
            self._put_walkers(index, case)
        self.bodies.active[:] = self.bodies.present
        self.time_limit = np.array([case.time_limit for case in cases])
        self.noise_seed = np.array([case.noise_seed for case in cases], np.uint64)
        self.dt, self.noise, self.tolerance, self.robots_seen = (
            np.array([getattr(case.scenario, name) for case in cases])
            for name in ("dt", "noise", "goal_tolerance", "walkers_see_robot")
        )
        self.bodies.dt[:] = self.dt
        self._compile_levels()
        # Empty unless some case says how its walkers behave. Then a (cases, walkers) mask for each kind.
        self.walker_kinds: dict[WalkerKind, np.ndarray] = {}
        if any(walkers.controller or walkers.sees_robot for walkers in crowds):
            for index, case in enumerate(cases):
                self._sort_walkers(index, case)

    def __len__(self) -> int:
        return len(self.cases)

    @cached_property
    def recording(self) -> Recording:
        steps = math.ceil((self.time_limit / self.dt).max())
        cases = 0 if self.robots_seen.all() else min(len(self), RECORDING_BYTES // (16 * steps * self.walkers))
        return Recording(np.zeros((cases, steps, self.walkers), complex), np.zeros(cases, np.int64))

    def _put_robots(self, index: int, case: Case) -> None:
        bodies, body, slots = self.bodies, case.scenario.body, (index, slice(len(case.starts)))
        bodies.position[slots], bodies.heading[slots], bodies.present[slots] = case.starts, case.headings, True
        bodies.radius[slots] = case.scenario.radius if case.radii is None else case.radii
        bodies.max_speed[slots] = body.max_speed if case.speeds is None else case.speeds
        bodies.max_acceleration[slots], bodies.max_turn_rate[slots] = body.max_acceleration, body.max_turn_rate
        bodies.latency[slots] = case.scenario.latency
        if self.fleet and (robot := case.scenario.real_robot):
            bodies.chassis[slots] = [self.fleet.chassis(robot, yaw) for yaw in bodies.heading[slots]]
        self.tours[slots], self.shortest[slots] = case.goals[:, None], case.shortest

    def _put_walkers(self, index: int, case: Case) -> None:
        if case.walkers is None:
            return
        bodies, walkers = self.bodies, case.walkers
        slots = (index, slice(self.robots, self.robots + len(walkers.starts)))
        bodies.position[slots], bodies.present[slots] = walkers.starts, True
        bodies.radius[slots], bodies.max_speed[slots] = walkers.radius, walkers.speeds
        self.tours[slots] = walkers.tours[:, np.arange(self.tours.shape[2]) % walkers.tours.shape[1]]

    def _sort_walkers(self, index: int, case: Case) -> None:
        if case.walkers is None:
            return
        unstated = [None] * len(case.walkers.starts)
        traits = zip(case.walkers.controller or unstated, case.walkers.sees_robot or unstated, strict=True)
        for walker, (controller, sees_robot) in enumerate(traits):
            kind = WalkerKind(
                controller or case.scenario.walker_controller,
                case.scenario.walkers_see_robot if sees_robot is None else sees_robot,
            )
            if kind not in self.walker_kinds:
                self.walker_kinds[kind] = np.zeros((len(self), self.walkers), bool)
            self.walker_kinds[kind][index, walker] = True

    def _compile_levels(self) -> None:
        """Cases with the same level and body share one entry."""
        keys = [(case.level, case.scenario.body, case.scenario.path_margin) for case in self.cases]
        places = dict(zip(keys, self.cases, strict=True))
        numbers = {place: number for number, place in enumerate(places)}
        self.bodies.level[:] = [numbers[key] for key in keys]
        self.levels = LevelPool([compiled_level_of(level, body) for level, body, _ in places])

        self.guided = np.zeros(self.bodies.present.shape[1], bool)
        if all(case.level is not None for case in self.cases):
            self.guided[: self.robots], self.guided[self.robots :] = self.scenario.guide == "navmesh", True
        self.meshes: list[list[NavMesh]] = []
        self.routes: Routes | None = None
        if self.guided.any():
            self.meshes = [case.scenario.guiding_meshes(case.level) for case in places.values() if case.level]
            starts, goals = self.bodies.position[:, self.guided], self.tours[:, self.guided, 0]
            levels = np.repeat(self.bodies.level, self.guided.sum())
            self.routes = Guide(self.meshes, 1).plan_ahead(levels, starts, goals)
