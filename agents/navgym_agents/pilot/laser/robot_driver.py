"""Driving a wheeled Robot: its scans fill the same surroundings that a simulated one reads its arcs from."""

import dataclasses
import math
from typing import Any

import numpy as np
import shapely

from navgym.body.drives import WHEELED, command_of
from navgym.errors import NavgymError, require_positive
from navgym.geometry import as_complex
from navgym.memory import Mobility
from navgym.robot import Robot, arc_fan
from navgym.robot.fleet import Fleet
from navgym.robot.surroundings import MOST_MOVERS, MOVER, STILL, Surroundings, coast_movers, lidar_pose
from navgym.world.fan import Fan
from navgym_agents.baselines.dwa import Dwa
from navgym_agents.loading import load_controller
from navgym_agents.pilot.laser.arrival import Approach, Wheels, stoppable
from navgym_agents.pilot.laser.evasion import Evader
from navgym_agents.pilot.laser.guard import Chassis, Situation, Verdict
from navgym_agents.pilot.laser.motion import STOP, Command, RobotState
from navgym_agents.pilot.laser.outline_guard import OutlineGuard, fit_body, place_body
from navgym_agents.pilot.laser.reader import NO_POINTS, LaserReader
from navgym_agents.pilot.laser.recent import SeenSpace
from navgym_agents.pilot.local_worlds import BOT, LocalWorlds
from navgym_agents.policy.runner import PolicyRunner

MARGIN, TOLERANCE = 0.01, 0.1  # metres
ARCS = Fan(sensor="arcs", range=3.0)  # for a controller that names no fan
TRAINED_STEPS = (0.08, 0.2)  # seconds
MOVER_DEPTH = 0.35  # of its width, by which a round thing's centre lies behind its visible side
HEADWAY, DETOUR = 0.03, 1.0  # metres by which the way gets shorter, and by which a new one is longer
SETTLE_TIME, GIVE_UP_TIME = 3.0, 10.0  # seconds without headway, beside a goal that is taken and anywhere
BESIDE = 0.3  # metres beyond the outline


class RobotDriver:
    def __init__(self, controller: Any, robot: Robot, dt: float, margin: float | None, tolerance: float | None) -> None:
        margin, self.tolerance = MARGIN if margin is None else margin, TOLERANCE if tolerance is None else tolerance
        require_positive("margin", margin, or_zero=True)
        require_positive("tolerance", self.tolerance)
        self._controller, fan = _wheeled_controller(controller, robot)
        self.robot = _padded(robot, margin)
        self._fleet, self._dt = Fleet([self.robot]), float(dt)
        limits = robot.top_turn_rate, robot.max_acceleration, robot.max_turn_acceleration, robot.min_turn_radius or 0.0
        self._wheels = wheels = Wheels(*map(float, (robot.max_speed, robot.max_reverse_speed, *limits)))
        self.wheels: Wheels | None = wheels
        sensor = complex(*robot.lidar.mount[:2])
        self.chassis = Chassis(robot.outer_radius, margin, wheels.max_acceleration, wheels.max_turn_rate, sensor)
        self.mobility = Mobility(
            self.robot.passing_radius, wheels.max_speed, wheels.max_turn_rate, wheels.min_turn_radius
        )

        worlds = LocalWorlds(1, fan, "wheeled")
        self.reader, self.team, self.team.fleet = LaserReader(worlds), worlds.team, self._fleet
        fit_body(self.team.bodies, self._fleet)
        self.team.bodies.dt[:] = np.clip(dt, *TRAINED_STEPS)
        self._needs_pillars = not isinstance(self._controller, PolicyRunner | Dwa)  # those read the surroundings
        if isinstance(self._controller, PolicyRunner):
            self._fleet.arcs(fan.rays, float(fan.range))  # so that the first decision is not slow

    def reset(self, seen: SeenSpace) -> None:
        self._controller.reset(np.ones(1, bool))
        self._seen, self._guard = seen, OutlineGuard(self.chassis, seen, self._fleet)
        self._approach, self._headway = Approach(self._wheels, self.chassis.radius, self.tolerance), Headway()
        self._evader = Evader(self.robot, self._wheels, self._guard.rim, self.tolerance)
        self.team.surroundings = _surroundings(NO_POINTS, np.empty(0, MOVER))
        self.send(STOP, 0.0)

    def show(self, state: RobotState, hidden: np.ndarray, delay: float) -> None:
        place_body(self.team.bodies, state)
        points, clusters = self.reader.points(0)
        is_fixed = np.abs(clusters["velocity"]) < STILL
        self._movers = movers_of(self.reader.clusters(0), state.position, delay)
        movers = np.concatenate([self._movers, self._unseen_movers()])[:MOST_MOVERS]
        reverses, turns = self._wheels.max_reverse_speed > 0, not self._wheels.min_turn_radius
        unseen = self._seen.unseen_behind(state.position, state.heading, turns) if reverses else NO_POINTS
        self.team.surroundings = around = _surroundings(np.concatenate([points, hidden, unseen]), movers)
        around.is_fixed[0, 0, : len(points)] = is_fixed
        self._guard.around = around._replace(point_count=around.point_count - len(unseen))
        if self._needs_pillars:
            self.reader.show(np.concatenate([hidden, unseen]), delay)

    def wanted(self, now: Situation) -> tuple[Command, str]:
        stalled = self._headway.seconds_without(now)
        if stalled > (GIVE_UP_TIME if self._approach.is_shunting else SETTLE_TIME) and self._is_beside_taken_goal(now):
            return STOP, "arrived"
        wanted, around = self._approaching(now) or self._controlled(now), self.team.surroundings
        assert around is not None
        self._evader.follow(self._movers, self.reader.view(0), now.time)
        as_told = now._replace(state=RobotState(*now.state[:2], *self._sent))
        if evasive := self._evader.command(as_told, wanted, around):
            self._guard.stop_looking()
            return evasive, "evading"
        return wanted, "blocked" if stalled > GIVE_UP_TIME else "moving"

    def check(self, now: Situation, wanted: Command) -> Verdict:
        """Commands slow down from the last one, so a robot that lags behind it counts as moving that fast."""
        state, sent = now.state, self._sent
        velocity, turn_rate = max(state.velocity, sent.velocity, key=abs), max(state.turn_rate, sent.turn_rate, key=abs)
        now = now._replace(state=state._replace(velocity=velocity, turn_rate=turn_rate))
        command, status = self._guard.check(now, self._steerable(wanted))
        return Verdict(self._ramped(command, now.period), status)

    def send(self, command: Command, heading: float) -> None:
        self._sent = command
        self.team.bodies.commands[0, BOT] = command.velocity.real, command.turn_rate

    def distances(self) -> np.ndarray:
        fan = self.team.fan
        channels = self.team.observe(np.ones((1, 1), bool))[0, : fan.channels * fan.rays].reshape(-1, fan.rays)
        return channels[[arc_fan.FREE_WAY, arc_fan.ROOMY_WAY]] ** 2 * fan.range

    def _unseen_movers(self) -> np.ndarray:
        bodies, around, model = self.team.bodies, self.team.surroundings, self._fleet.models.each[0]
        movers = np.empty(0, MOVER) if around is None else around.movers[0, 0].copy()
        view = *lidar_pose(bodies, 0, BOT, model), float(model["first_angle"])
        return movers[: coast_movers(movers, *view, self._dt)]

    def _is_beside_taken_goal(self, now: Situation) -> bool:
        radius, room = self.robot.outer_radius, np.abs(now.points - now.goal).min(initial=np.inf)
        return bool(now.remaining < radius + BESIDE + self.tolerance and room < radius + HEADWAY)

    def _approaching(self, now: Situation) -> Command | None:
        for _ in range(2):
            if (command := self._approach.command(now)) is None or self._guard.allows(now, command):
                return command
            if self._is_beside_taken_goal(now) and not self._approach.is_shunting:
                return STOP
            self._approach.try_otherwise(command, now)
        self._approach.pause(now)
        return None

    def _controlled(self, now: Situation) -> Command:
        team = self.team
        team.aims.waypoint[0, BOT], team.aims.remaining[0, BOT] = (now.waypoint.real, now.waypoint.imag), now.remaining
        team.bodies.latency[0, BOT] = max(now.reaction_time - team.bodies.dt[0], 0.0)  # to ask for speeds that pass
        team.bodies.chassis["max_reverse_speed"] = self._wheels.max_reverse_speed * self._guard.lets_reverse(now)
        action = as_complex(team.checked(team.decide(self._controller)))[0, 0]
        twist = command_of(team.bodies, 0, BOT, action, WHEELED)
        top_speed = stoppable(now.remaining, self._wheels.max_acceleration, now.reaction_time)
        twist *= min(top_speed / max(abs(twist.real), 1e-9), 1.0)
        return Command(complex(twist.real), twist.imag)

    def _steerable(self, command: Command) -> Command:
        most = abs(command.velocity) / radius if (radius := self._wheels.min_turn_radius) else math.inf
        return command._replace(turn_rate=min(max(command.turn_rate, -most), most))

    def _ramped(self, command: Command, period: float) -> Command:
        """Speed and turn rate change in step, as the guard assumes, whatever the robot's own motor controller does."""
        sent, wheels = self._sent, self._wheels
        speeding, turning = command.velocity - sent.velocity, command.turn_rate - sent.turn_rate
        steps = max(abs(speeding) / wheels.max_acceleration, abs(turning) / wheels.max_turn_acceleration) / period
        if steps <= 1:
            return command
        return self._steerable(Command(sent.velocity + speeding / steps, sent.turn_rate + turning / steps))


class Headway:
    """Times how long the way to the goal has not got shorter."""

    def __init__(self) -> None:
        self._goal, self._least, self._gained_at = complex(math.inf), math.inf, 0.0
        self._asked_at = -math.inf

    def seconds_without(self, now: Situation) -> float:
        is_new_trip = abs(now.goal - self._goal) > HEADWAY or now.remaining > self._least + DETOUR
        has_paused, self._asked_at = now.time - self._asked_at > SETTLE_TIME, now.time
        if is_new_trip or has_paused or now.remaining < self._least - HEADWAY:
            self._goal, self._least, self._gained_at = now.goal, now.remaining, now.time
        return now.time - self._gained_at


def _wheeled_controller(source: Any, robot: Robot) -> tuple[Any, Fan]:
    controller = load_controller(source)
    if not isinstance(controller, PolicyRunner):
        return controller, ARCS
    if controller.drive != "wheeled":
        raise NavgymError(
            f"{controller.name} was trained for a round body with a {controller.drive} drive, not for the "
            f"{robot.drive} robot {robot}; use general-robot, or a policy trained with robot=."
        )
    return controller.with_shield(False), controller.fan  # the guard is that shield, with more time to react


def _padded(robot: Robot, margin: float) -> Robot:
    if robot.footprint is None:
        return dataclasses.replace(robot, radius=robot.rounding + margin)
    outline = shapely.Polygon(robot.footprint).buffer(margin, join_style="mitre")
    return dataclasses.replace(robot, footprint=outline.exterior.coords[:])


def movers_of(clusters: np.ndarray, position: complex, lead: float) -> np.ndarray:
    """The nearest clusters that move, as discs where they will be in `lead` seconds."""
    moving = clusters[np.abs(clusters["velocity"]) >= STILL]
    moving = moving[np.argsort(np.abs(moving["centre"] - position))[:MOST_MOVERS]]
    movers, away = np.zeros(len(moving), MOVER), np.exp(1j * np.angle(moving["centre"] - position))
    movers["centre"] = moving["centre"] + MOVER_DEPTH * moving["width"] * away + lead * moving["velocity"]
    movers["velocity"], movers["radius"] = moving["velocity"], moving["width"] / 2
    return movers


def _surroundings(points: np.ndarray, movers: np.ndarray) -> Surroundings:
    """With all points fixed, and without the ranges, which only a simulation reads."""
    return Surroundings(
        ranges=np.empty((1, 1, 0)),
        points=points[None, None],
        is_fixed=np.ones((1, 1, len(points)), bool),
        point_count=np.full((1, 1), len(points)),
        movers=movers[None, None],
        mover_count=np.full((1, 1), len(movers)),
    )
