"""Playing a scenario's robots through the real pilots, each given only what a game or a robot would give it."""

import cmath
import copy
import math
from typing import Any

import numpy as np
import pymunk

from navgym.body.drives import action_of
from navgym.body.state import yaw_of
from navgym.controllers import Controller, Team
from navgym.errors import NavgymError
from navgym.pipeline import PILOT_FILTERS, Filtered, bare
from navgym.planning.goal import TOLERANCE
from navgym.sim.case import Case
from navgym.sim.scenario import Scenario
from navgym.sim.simulation import Simulation
from navgym_agents import Pilot, ScanPilot, add_walls
from navgym_agents.pilot.laser.pilot import NOISE
from navgym_agents.pilot.laser.wheeled_base import TOLERANCE as ROBOT_TOLERANCE
from navgym_agents.policy.runner import PolicyRunner


def check_pilot_plays(scenario: Scenario) -> None:
    """Refuse what a pilot would not heed, since its score would then be for another task."""
    if scenario.turn_only:
        raise NavgymError("A pilot steers to goals, so it cannot play a scenario in which a bot only turns.")
    if scenario.robot is not None:
        return
    if scenario.fan.kind.estimates:
        raise NavgymError("Pilot reads a pymunk space exactly, so it cannot play with sensor=scan. A robot= can.")
    if scenario.noise or "noise" in scenario.vary:
        raise NavgymError("Pilot reads a pymunk space exactly, so it cannot play with noise. A robot= can.")
    if scenario.guide == "memory":
        raise NavgymError("Pilot knows its whole space, so it cannot play with guide=memory. A robot= can.")
    _require_flat(scenario.cases("validation", [0])[0])


def _require_flat(case: Case) -> None:
    if case.level is not None and not case.level.is_flat:
        raise NavgymError("A pymunk space has no slopes, roofs or water, so Pilot cannot play a level with terrain.")


def scan_filters(controller: Any, scenario: Scenario) -> list[str]:
    return ScanPilot(controller, robot=scenario.real_robot, dt=scenario.dt).filters


class ThroughPilot(Controller):
    """One Pilot for each world's robots, or a ScanPilot for each `robot=`."""

    def __init__(self, controller: Any) -> None:
        self._controller = controller

    @classmethod
    def playing(cls, controller: Any) -> Any:
        """The pilots have their own filters, so the scenario must add none."""
        return Filtered(cls(controller), dict.fromkeys(PILOT_FILTERS, False))

    def join(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._hosts: dict[int, GameWorld | ScanningRobots] = {}
        if simulation.outlined is not None:
            simulation.outlined.scans_far = True

    def reset(self, mask: np.ndarray) -> None:
        for world in np.flatnonzero(mask.reshape(self._simulation.worlds, -1).any(axis=1)).tolist():
            self._hosts.pop(world, None)

    def act(self, team: Team) -> np.ndarray:
        simulation = self._simulation
        commands = np.zeros((*team.shape, 2))
        for world in np.flatnonzero(simulation.running).tolist():
            if world not in self._hosts:
                kind = GameWorld if simulation.outlined is None else ScanningRobots
                self._hosts[world] = kind(simulation, world, self._controller)
            self._hosts[world].steer(commands[world])
        if not team.drive_kind.turns:
            return team.actions_for(commands.reshape(-1, 2))
        for world, robot in np.argwhere(team.bodies.active[:, team.members]).tolist():
            commands[world, robot] = _wheeled_action(team, world, robot, complex(*commands[world, robot]))
        return commands.reshape(-1, 2)


def _wheeled_action(team: Team, world: int, robot: int, twist: complex) -> tuple[float, float]:
    bodies = team.bodies
    if team.drive == "differential":
        return 2 * twist.real / bodies.max_speed[world, robot] - 1, twist.imag / bodies.max_turn_rate[world, robot]
    action = action_of(bodies, world, robot, twist)
    return action.real, action.imag


def _own_copy(controller: Any) -> Any:
    """A policy has no memory, so all pilots may share it."""
    return controller if isinstance(bare(controller), PolicyRunner) else copy.deepcopy(controller)


def _case(simulation: Simulation, world: int) -> Case:
    return simulation.pool.cases[simulation.case[world]]


class GameWorld:
    """One world as a game's pymunk space. The simulation moves the bodies, so the space is never stepped."""

    def __init__(self, simulation: Simulation, world: int, controller: Any) -> None:
        self._simulation, self._world = simulation, world
        case, self._space = _case(simulation, world), pymunk.Space()
        _require_flat(case)
        if case.level is not None:
            add_walls(self._space, case.level)
        radii = simulation.bodies.radius[world]
        self._bodies = [pymunk.Body(1, math.inf) for _ in radii]
        self._discs = [pymunk.Circle(body, radius) for body, radius in zip(self._bodies, radii, strict=True)]
        self._mirror()
        self._steered = np.flatnonzero(simulation.bodies.active[world, : simulation.pool.robots]).tolist()
        scenario = case.scenario
        self._pilot = Pilot(
            self._space,
            [self._bodies[robot] for robot in self._steered],
            _own_copy(controller),
            max_speed=simulation.bodies.max_speed[world, self._steered],
            dt=scenario.dt,
            drive=scenario.drive,
            max_acceleration=scenario.acceleration,
            max_turn_rate=scenario.turn_rate,
            tolerance=np.minimum(TOLERANCE * radii[self._steered], scenario.goal_tolerance / 2),
            plan=scenario.guide == "navmesh",
        )

    def steer(self, commands: np.ndarray) -> None:
        """Write a command for each robot whose episode still runs."""
        simulation = self._simulation
        self._mirror()
        for robot in [robot for robot in self._steered if not simulation.bodies.active[self._world, robot]]:
            self._pilot.remove(self._bodies[robot])
            self._steered.remove(robot)
        commands[self._steered] = self._pilot.steer(simulation.guidance.tours.goal[self._world, self._steered])

    def _mirror(self) -> None:
        bodies, world = self._simulation.bodies, self._world
        is_visible = bodies.present[world] & self._simulation.known_to_robots[world]
        is_visible[: self._simulation.pool.robots] = bodies.present[world, : self._simulation.pool.robots]
        for index, (body, disc) in enumerate(zip(self._bodies, self._discs, strict=True)):
            if is_visible[index] != (body.space is not None):
                (self._space.add if is_visible[index] else self._space.remove)(body, disc)
            if is_visible[index]:
                body.position = bodies.position[world, index].tolist()
                body.velocity = bodies.velocity[world, index].tolist()
                body.angle = bodies.heading[world, index]
                body.angular_velocity = bodies.turn_rate[world, index]
                disc.unsafe_set_radius(bodies.radius[world, index])
                self._space.reindex_shapes_for_body(body)


class ScanningRobots:
    """One world's robots, each with a pilot that gets its scan, its pose and its goal."""

    def __init__(self, simulation: Simulation, world: int, controller: Any) -> None:
        self._simulation, self._world = simulation, world
        case = _case(simulation, world)
        scenario = case.scenario
        assert scenario.real_robot is not None
        self._lidar = scenario.real_robot.lidar
        self._pilots = [
            ScanPilot(
                _own_copy(controller),
                robot=scenario.real_robot,
                dt=scenario.dt,
                noise=max(scenario.noise, NOISE),
                tolerance=min(ROBOT_TOLERANCE, scenario.goal_tolerance / 2),
                memory=scenario.guide == "memory",
                navmesh=scenario.mesh(case.level) if case.level and scenario.guide == "navmesh" else None,
            )
            for _ in case.starts
        ]

    def steer(self, commands: np.ndarray) -> None:
        """Write a twist, or else a velocity in the world's frame, for each robot whose episode still runs."""
        simulation, world, lidar = self._simulation, self._world, self._lidar
        bodies, turns = simulation.bodies, simulation.robots.drive_kind.turns
        assert simulation.outlined is not None
        angles, late = -lidar.angles if lidar.upside_down else lidar.angles, lidar.age + lidar.sweep_time
        for robot, pilot in enumerate(self._pilots):
            if not bodies.active[world, robot]:
                continue
            yaw, goal = yaw_of(bodies, world, robot), simulation.guidance.tours.goal[world, robot]
            position = bodies.position[world, robot] - late * bodies.velocity[world, robot]
            pose = (*position, yaw - late * bodies.turn_rate[world, robot] * turns)
            ranges, tick = simulation.outlined.lidars.rig.ranges[world, robot], lidar.sweep_time / (len(angles) - 1)
            command = complex(*pilot.steer(ranges[: len(angles)], angles, goal, pose, time_increment=tick))
            if not turns:
                command *= cmath.rect(1.0, yaw)
            commands[robot] = command.real, command.imag
