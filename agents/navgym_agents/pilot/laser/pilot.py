"""Driving a robot by its real laser scans."""

import math
import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from navgym.errors import NavgymError, require_positive
from navgym.geometry import as_pairs
from navgym.navmesh import NavMesh
from navgym.robot import Robot, load_robot
from navgym.robot.outline import Outline
from navgym.robot.surroundings import STILL
from navgym_agents.pilot.control_loop import Twist
from navgym_agents.pilot.laser.arrival import Alignment
from navgym_agents.pilot.laser.blind_walls import continued_walls
from navgym_agents.pilot.laser.cleaning import (
    CleanScan,
    Readings,
    ScanCleaner,
    as_mount,
    as_pose,
    as_readings,
    check_length,
)
from navgym_agents.pilot.laser.clock import ScanClock, should_have_changed
from navgym_agents.pilot.laser.disc_driver import DiscDriver, disc_loop, disc_round
from navgym_agents.pilot.laser.driver import Driver
from navgym_agents.pilot.laser.guard import FACING, Situation
from navgym_agents.pilot.laser.motion import STOP, Command, MotionModel
from navgym_agents.pilot.laser.reader import LaserScan
from navgym_agents.pilot.laser.recent import RecentObstacles, SeenSpace
from navgym_agents.pilot.laser.robot_driver import RobotDriver, movers_of
from navgym_agents.pilot.laser.routing import Goal, ScanRouter, as_goal
from navgym_agents.pilot.laser.shaping import TurnFilter
from navgym_agents.pilot.laser.view import PosedScan

TIMEOUT = 0.5  # seconds
LONGEST_PERIOD = 2.0  # seconds; a longer time between calls was a pause
SLACK_TIME = 0.2  # seconds of reaction allowed for besides the period and the measured delay
ASSUMED_DELAY = 0.5  # seconds, until it has been measured
SEEN_TIME = 5.0  # seconds for which space stays seen, besides the time of a full turn
LASTING = 0.5  # metres round a Robot within which it forgets no obstacle that is out of view
JUMP = 0.5  # metres by which odometry may outrun the robot before it is taken to have been reset
THIN_POINTS = 2
ONE = np.ones(1, bool)


class ScanPilot:
    """Steers a robot by its laser scans and its odometry. Lengths are in metres and angles in radians.

    robot: a Robot, a preset's name or a file. It gives the outline, the drive, the limits and the lidar. Without one,
        the robot is a disc of this `radius`.
    memory: whether to remember all scans and plan through the unknown; by default only with a `robot`.
    navmesh: a map to plan on, in the odometry's frame.
    mount: the sensor's (x, y) or (x, y, yaw) in the robot's frame, where x is ahead and y to the left.
    upside_down: whether the sensor is rolled over, so that its angles run clockwise.
    no_return: the reading, or readings, that the driver gives when nothing is in range, such as 0 or NaN.
    timeout: the seconds after which a scan is stale; by default 0.5, or three times `dt` if that is longer.
    noise: the standard deviation of a range.
    velocities: whether to estimate them from successive scans; else all is taken to stand still.
    The other arguments are those of `Pilot`.
    """

    def __init__(
        self,
        controller: Any = "general",
        *,
        radius: float | None = None,
        max_speed: float = 1.0,
        dt: float = 0.1,
        drive: str | None = None,
        max_acceleration: float = math.inf,
        max_turn_rate: float | None = None,
        margin: float | None = None,
        tolerance: float | None = None,
        mount: ArrayLike = (0.0, 0.0),
        noise: float = 0.01,
        velocities: bool = True,
        upside_down: bool = False,
        no_return: ArrayLike | None = None,
        timeout: float | None = None,
        robot: Any = None,
        memory: bool | None = None,
        navmesh: NavMesh | None = None,
    ) -> None:
        require_positive("noise", noise, or_zero=True)
        require_positive("dt", dt)
        self.timeout = max(TIMEOUT, 3 * dt) if timeout is None else timeout
        require_positive("timeout", self.timeout, or_infinite=True)
        self._mount, self._noise = as_mount(mount, upside_down), float(noise)
        self._dt, self._velocities = float(dt), velocities
        body: dict[str, Any] = {"radius": radius, "max_speed": max_speed, "drive": drive}
        body |= {"max_acceleration": max_acceleration, "max_turn_rate": max_turn_rate}
        self.robot = None if robot is None else load_robot(robot)
        if self.robot is not None:
            _refuse_repeats(body | {"mount": self._mount[:2], "upside_down": upside_down})
            body, lidar = disc_round(self.robot), self.robot.lidar
            self._mount, self._noise = as_mount(lidar.mount, lidar.upside_down), max(self._noise, lidar.noise)
        elif radius is None:
            raise NavgymError("ScanPilot needs a robot, such as robot='jackal', or the radius of a round one.")

        self._driver: Driver
        if self.robot is not None and self.robot.drive_kind == "wheeled":
            self._driver = RobotDriver(controller, self.robot, self._dt, margin, tolerance)
        else:
            loop = disc_loop(controller, dt=dt, margin=margin, tolerance=tolerance, **body)
            self._driver = DiscDriver(loop, float(np.max(body["max_acceleration"])), self._mount.place)
        if max_turn_rate is not None and self._driver.wheels is None:
            warnings.warn(
                "max_turn_rate is ignored: this pilot is holonomic, so steer() returns the velocity (ahead, left), "
                "not (speed, turn_rate). For a wheeled robot use 'general-diffdrive', or drive='differential'.",
                stacklevel=2,
            )
        self._reader, self._outline = self._driver.reader, _outline_of(self.robot, self._driver.chassis.radius)
        self._cleaner = ScanCleaner(self._mount, self._outline, self._noise, no_return)
        self._router = ScanRouter(self._driver.mobility, robot is not None if memory is None else memory, navmesh)
        self.reset()

    def reset(self) -> None:
        """Forget all scans and commands, as after a pause or a jump of the odometry. A path begins again."""
        chassis, wheels = self._driver.chassis, self._driver.wheels
        top_speed = max(self._driver.mobility.max_speed, wheels.max_reverse_speed if wheels else 0.0)
        self._clock, self._status = ScanClock(self._dt), "waiting"
        self._motion = MotionModel(top_speed, chassis.max_turn_rate, chassis.max_acceleration)
        self._router.cancel()
        self._forget_places()

    def steer(
        self,
        ranges: ArrayLike,
        angles: ArrayLike | None,
        goal: Any,
        pose: ArrayLike,
        *,
        time: float | None = None,
        range_min: float = 0.0,
        range_max: float = math.inf,
        now: float | None = None,
    ) -> Any:
        """The velocity (ahead, left) in the robot's frame; for a wheeled robot, a Twist (speed, turn_rate).

        `angles` are the sensor's own; None takes those of the robot's lidar. `pose` (x, y, yaw) and `goal` are in the
        odometry's frame. `goal` is (x, y), (x, y, yaw), a path as a list of either, or None.
        `time` is the scan's stamp in seconds, and `now` the time of this call on the same clock; without either, calls
        are taken to be `dt` apart. Readings follow REP 117: inf is free, -inf too near to measure, and NaN unknown.
        """
        if self.robot is not None:
            check_length(ranges, self.robot)
            angles = self.robot.lidar.angles if angles is None else angles
            range_max = self.robot.lidar.range if range_max == math.inf else range_max
        readings, pose, target = as_readings(ranges, angles, range_min, range_max), as_pose(pose), as_goal(goal)
        if target is not None and target.heading is not None and not self.takes_heading:
            raise NavgymError(
                "This pilot cannot turn its robot at the goal, so the goal must be (x, y), without a yaw."
            )
        self._sense(readings, pose, time, now)
        command, self._status = self._decide(target)
        self._motion.send(command)
        self._driver.send(command, float(pose[2]))
        if self._driver.wheels:
            return Twist(float(command.velocity.real), float(command.turn_rate))
        return command.velocity.real, command.velocity.imag

    @property
    def takes_heading(self) -> bool:
        """Whether a goal may have a yaw. Not for a holonomic robot, nor for a car that cannot reverse."""
        wheels = self._driver.wheels
        return wheels is not None and (not wheels.min_turn_radius or wheels.max_reverse_speed > 0)

    @property
    def status(self) -> str:
        """What the last command was for, or why it was to stop.

        moving, evading, aligning, arrived, waiting, blocked, looking, creeping, unknown ahead, goal out of view, blind
        or stale.
        """
        return self._status

    @property
    def scan_age(self) -> float:
        """How old the newest scan was at the last call, in seconds."""
        return self._clock.age

    @property
    def distances(self) -> np.ndarray:
        """The walkable metres along each heading of the fan: `still`, then `moving`. Unknown headings are cut short.

        The first heading is straight ahead for a differential drive, and else towards the goal. For a wheeled `robot`
        they are the free metres along each arc, with 2 cm and then with 9 cm of padding.
        """
        return self._driver.distances()

    @property
    def movers(self) -> np.ndarray:
        """Rows of (x, y, vx, vy, radius) for what moves in the newest scan, in the odometry's frame."""
        state, clusters = self._motion.state, self._reader.clusters(0)
        seen = movers_of(clusters, state.position if state else 0j, 0.0)
        return np.column_stack([as_pairs(seen["centre"]), as_pairs(seen["velocity"]), seen["radius"]])

    @property
    def route(self) -> np.ndarray:
        """The (k, 2) points that the robot has yet to pass, from its waypoint to its goal."""
        return self._router.route

    @property
    def remembered(self) -> np.ndarray:
        """The (k, 2) points on obstacles that its `memory` holds."""
        return self._router.remembered

    def _forget_places(self) -> None:
        driver, wheels, self._motion.state = self._driver, self._driver.wheels, None
        self._reader.forget(ONE)
        self._cleaner.forget()
        self._router.forget()
        lifetime = SEEN_TIME + (math.tau / wheels.max_turn_rate if wheels else 0.0)
        self._seen = SeenSpace(self._outline, lifetime, self._noise, keeps_old=isinstance(driver, RobotDriver))
        lasting = 0.0 if self.robot is None else self._outline.radius + abs(self._mount.place) + LASTING
        self._obstacles = RecentObstacles(4 * lifetime, self._noise, lasting)
        driver.reset(self._seen)
        self._alignment = wheels and Alignment(wheels, driver.tolerance)
        self._filter = TurnFilter(driver.chassis.max_turn_rate)
        self._points = np.empty(0, complex)
        self._first_view: PosedScan | None = None  # of the newest ranges, from where they first came
        self._reached: complex | None = None

    def _sense(self, readings: Readings, pose: np.ndarray, stamp: float | None, now: float | None) -> None:
        clock, position, heading = self._clock, complex(pose[0], pose[1]), float(pose[2])
        first = self._first_view if clock.repeats(readings.ranges) else None
        frozen = first is not None and should_have_changed(first, self._mount.seen_from(pose), heading, self._noise)
        is_new = clock.tick(readings.ranges, stamp, now, frozen)
        furthest = JUMP + 2 * self._driver.mobility.max_speed * clock.step
        if (last := self._motion.state) and abs(position - last.position) > furthest:
            self._forget_places()
        self._motion.observe(position, heading, clock.step)
        if is_new:
            scan = self._cleaner.clean(readings, pose)
            self._read(scan, position)
            if self._first_view is None and self._driver.wheels and len(self._outline.corners) > 1:
                self._obstacles.suppose(continued_walls(self._reader.view(0), position, self._outline), clock.time)
            self._first_view = first or scan.beams

    def _read(self, scan: CleanScan, position: complex) -> None:
        (sensor, heading, angles, ranges), clock = scan.beams, self._clock
        noise, elapsed = np.array([self._noise]), np.array([clock.interval * self._velocities])
        self._reader.trace(
            LaserScan(ranges[None], angles, np.array([sensor]), np.array([heading]), noise, elapsed, ONE)
        )
        points, clusters = self._reader.points(0)
        still = np.abs(clusters["velocity"]) < STILL  # noisy odometry gives fixed things a little speed
        thin = clusters["end_point"] - clusters["first_point"] <= THIN_POINTS
        self._obstacles.update(scan, points[still], thin[still], clock.time)
        self._seen.update(scan, position, clock.time)
        self._points = np.concatenate([points, self._obstacles.places])
        self._router.sense(self._reader, still, scan.range_max, self._noise, clock.time)

    def _decide(self, goal: Goal | None) -> tuple[Command, str]:
        if goal is None:
            self._router.cancel()
        if self._clock.age > self.timeout or self._first_view is None:
            return STOP, "stale"
        clock, state, delay, actual = self._clock, self._motion.predict(), self._motion.delay, self._motion.state
        assert actual is not None
        self._driver.show(state, self._obstacles.places, delay or 0.0)
        if self._seen.is_blind:
            return STOP, "blind"
        if goal is None:
            return STOP, "waiting"
        step = min(clock.step, LONGEST_PERIOD)
        period = max(self._dt, step)
        reaction_time = period + SLACK_TIME + (ASSUMED_DELAY if delay is None else 0.0)
        course = self._router.course(goal, state.position, state.heading, self._points, step)
        way = goal.end, course.waypoint, course.remaining
        now = Situation(clock.time, state, actual.heading, *way, self._points, step, reaction_time, lambda: self.route)
        is_there = course.is_last_leg and self._has_reached(goal.end, actual.position, state.position)
        if is_there or (self._alignment and self._alignment.is_under_way(goal.end, state.position)):
            return self._align(now, goal.heading)
        wanted, status = self._driver.wanted(now)
        if status == "arrived" and abs(state.position - actual.position) > self._driver.tolerance / 2:
            status = "moving"  # on commands that are still under way
        if status == "arrived" and goal.heading is not None:
            return self._align(now, goal.heading)
        command, held = self._driver.check(now, wanted if wanted == STOP else self._filter.apply(wanted, now))
        return command, held or status

    def _has_reached(self, goal: complex, position: complex, predicted: complex) -> bool:
        """Once there, it takes more than noisy odometry to set off again."""
        tolerance = self._driver.tolerance
        stays = self._reached is not None and abs(goal - self._reached) < tolerance / 2
        reached = max(abs(goal - position), abs(goal - predicted)) <= tolerance * (2 if stays else 1)
        if reached or not (self._alignment and self._alignment.is_under_way(goal, predicted)):
            self._reached = (self._reached if stays else goal) if reached else None
        return reached

    def _align(self, now: Situation, heading: float | None) -> tuple[Command, str]:
        if not self._alignment or (wanted := self._alignment.command(now, heading)) is None:
            is_turning = heading is not None and abs(math.remainder(now.state.heading - now.heading, math.tau)) > FACING
            return STOP, "aligning" if is_turning else "arrived"
        command, held = self._driver.check(now, wanted)
        if held in ("blocked", "unknown ahead"):
            self._alignment.turn_back(wanted)
        return command, held or "aligning"


def _refuse_repeats(given: dict[str, Any]) -> None:
    defaults = {"max_speed": 1.0, "max_acceleration": math.inf, "mount": (0j, 0.0), "upside_down": False}
    for name, value in given.items():
        if not np.array_equal(value, defaults.get(name)):  # type: ignore[arg-type]
            raise NavgymError(f"The robot gives {name}, so leave that keyword out, or change it in the robot.")


def _outline_of(robot: Robot | None, radius: float) -> Outline:
    if robot is None:
        return Outline(np.zeros(1, complex), radius, radius)
    return Outline(robot.corners, float(robot.rounding), robot.outer_radius)
