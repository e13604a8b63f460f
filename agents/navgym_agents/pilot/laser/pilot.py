"""Driving a robot by its real laser scans."""

import cmath
import dataclasses
import math
import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from navgym.errors import NavgymError, require_positive
from navgym.filters import Dodge, Lookahead, Shield
from navgym.geometry import as_pairs
from navgym.navmesh import NavMesh
from navgym.pipeline import Filtered, Pipeline, bare, switches_of
from navgym.planning.goal import TOLERANCE
from navgym.robot import Robot, load_robot
from navgym.robot.outline import gaps_to_points
from navgym.status import ALIGNING, ARRIVED, BLOCKED, EVADING, MOVING, STATUSES
from navgym_agents.loading import load_controller
from navgym_agents.pilot.arguments import Twist
from navgym_agents.pilot.disc_bots import DiscSettings
from navgym_agents.pilot.laser.arrival import Arrival
from navgym_agents.pilot.laser.base import Base
from navgym_agents.pilot.laser.cleaning import Mount, Readings, as_mount, as_pose, as_readings, check_length
from navgym_agents.pilot.laser.disc_view import DiscView
from navgym_agents.pilot.laser.holonomic_base import HolonomicBase, disc_and_core
from navgym_agents.pilot.laser.map_walls import Placement
from navgym_agents.pilot.laser.motion import STOP, Command
from navgym_agents.pilot.laser.perception import ScanPerception, ScanSettings
from navgym_agents.pilot.laser.rehearsal import Ahead, rehearsal
from navgym_agents.pilot.laser.routing import Goal, ScanRouter, as_goal
from navgym_agents.pilot.laser.sight import HolonomicSight, WheeledSight
from navgym_agents.pilot.laser.wheeled_base import WheeledBase

TIMEOUT = 0.5  # seconds
GENTLE_ACCELERATION, GENTLE_TURN_ACCELERATION = 0.5, 1.0  # m/s² and rad/s², where a robot states none
NOISE, USUAL_RANGE = 0.01, 3.0  # metres
UNBLOCKED = 0.15  # metres by which a robot that was blocked must have come nearer to its goal
POLICIES = {"wheeled": "general-robot", "holonomic": "general"}  # by the robot's drive
SCAN_FILTERS = ("arrival", "shield", "sight")  # what every controller has on a robot, unless it is switched off

SPARE_ROBOT = {"radius": 0.3, "max_speed": 1.0, "max_reverse_speed": 0.3, "max_turn_rate": 2.0}

_rehearsed: set[bool] = set()


class ScanPilot:
    """Steers a robot by its laser scans and its odometry. Lengths are in metres and angles in radians.

    controller: by default `general-robot` for a wheeled `robot`, and else `general`.
    robot: a Robot, a preset's name or a file. It gives the outline, the drive, the limits and the lidar. Without one,
        the robot is a disc of this `radius`.
    max_speed: 1 m/s by default. Beside a `robot`, it can only lower that robot's limit.
    memory: whether to remember all scans and plan through the unknown; by default only with a `robot`.
    navmesh: a map to plan on, whose walls the robot never enters. `map_pose` says where it lies.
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
        controller: Any = None,
        *,
        radius: float | None = None,
        max_speed: float | None = None,
        dt: float = 0.1,
        drive: str | None = None,
        max_acceleration: float | None = None,
        max_turn_rate: float | None = None,
        margin: float | None = None,
        tolerance: float | None = None,
        mount: ArrayLike | None = None,
        noise: float = NOISE,
        velocities: bool = True,
        upside_down: bool | None = None,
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
        robot = None if robot is None else load_robot(robot)
        if controller is None:
            controller = POLICIES[robot.drive_kind if robot else "holonomic"]
        controller = load_controller(controller)
        body = {"radius": radius, "drive": drive, "max_acceleration": max_acceleration, "max_turn_rate": max_turn_rate}
        common = {"dt": dt, "margin": margin, "tolerance": tolerance}
        self.robot = None
        if robot is not None:
            _refuse_repeats(body | {"mount": mount, "upside_down": upside_down})
            self.robot = _braking_gently(robot)
            sensor = as_mount(self.robot.lidar.mount, self.robot.lidar.upside_down)
            noise = max(noise, self.robot.lidar.noise + USUAL_RANGE * self.robot.lidar.noise_growth)
            base = _base_of_robot(bare(controller), self.robot, **common)
        elif radius is not None:
            sensor = as_mount((0.0, 0.0) if mount is None else mount, upside_down or False)
            given: dict[str, Any] = {name: value for name, value in (body | common).items() if value is not None}
            given.setdefault("max_acceleration", GENTLE_ACCELERATION)
            base = _round_base(
                controller, DiscSettings(max_speed=1.0 if max_speed is None else max_speed, **given), sensor
            )
        else:
            raise NavgymError("ScanPilot needs a robot, such as robot='jackal', or the radius of a round one.")
        if max_turn_rate is not None and base.wheels is None:
            warnings.warn(
                "max_turn_rate is ignored: this pilot is holonomic, so steer() returns the velocity (ahead, left), "
                "not (speed, turn_rate). For a wheeled robot use 'general-diffdrive', or drive='differential'.",
                stacklevel=2,
            )

        settings = ScanSettings(
            outline=base.outline,
            mount=sensor,
            top_speed=max(base.mobility.max_speed, base.wheels.max_reverse_speed if base.wheels else 0.0),
            max_turn_rate=base.wheels.max_turn_rate if base.wheels else 0.0,
            max_acceleration=base.max_acceleration,
            dt=float(dt),
            noise=float(noise),
            no_return=no_return,
            velocities=velocities,
        )
        self._base = base
        self._perception = perception = ScanPerception(settings)
        self._router = router = ScanRouter(base, perception, robot is not None if memory is None else memory, navmesh)
        base.team.route = self._route_of
        sight = WheeledSight(base, perception) if isinstance(base, WheeledBase) else HolonomicSight(base, perception)
        filters = [Arrival(base, perception, router, sight), Lookahead(), Shield(), Dodge(), sight]
        self._controller = Filtered(base.controller, switches_of(controller), SCAN_FILTERS, filters)
        self._pipeline = Pipeline(base.team, self._perceive, router, self._drive, self._controller)
        self.max_speed = base.mobility.max_speed if max_speed is None else max_speed
        self.reset()

    def reset(self) -> None:
        """Forget all scans and commands, as after a pause or a jump of the odometry. A path begins again."""
        self._status, self._blocked_at = "waiting", -math.inf
        self._perception.reset()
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
        time_increment: float | None = None,
    ) -> Any:
        """The velocity (ahead, left) in the robot's frame; for a wheeled robot, a Twist (speed, turn_rate).

        `angles` are the sensor's own; None takes those of the robot's lidar. `pose` (x, y, yaw) and `goal` are in the
        odometry's frame. `goal` is (x, y), (x, y, yaw), a path as a list of either, or None.
        `time` is the scan's stamp in seconds, and `now` the time of this call on the same clock; without either, calls
        are taken to be `dt` apart. `time_increment` is the seconds from one beam to the next; without it, the pilot
        finds that out as it turns. Readings follow REP 117: inf is free, -inf too near to measure, and NaN unknown.
        """
        if self.robot is not None:
            if angles is None:
                check_length(ranges, self.robot)
                angles = self.robot.lidar.angles
            range_max = self.robot.lidar.range if range_max == math.inf else range_max
        readings, pose, target = (
            as_readings(ranges, angles, range_min, range_max, time_increment),
            as_pose(pose),
            as_goal(goal),
        )
        if target is not None and target.heading is not None and not self.takes_heading:
            raise NavgymError(
                "This pilot cannot turn its robot at the goal, so the goal must be (x, y), without a yaw."
            )
        self._rehearse()
        return self._steer(readings, pose, target, time, now)

    def _steer(
        self, readings: Readings, pose: np.ndarray, target: Goal | None, time: Any = None, now: Any = None
    ) -> Any:
        perception = self._perception
        if perception.take_pose(readings, pose, time, now):
            self._forget_places()
        if perception.clock.step > self.timeout:  # it was not called, so something else has halted the robot
            self._base.send(STOP)
            perception.period = perception.settings.dt
        perception.take_scan(readings, pose)
        self._router.remember()
        command, self._status = self._decide(target)
        perception.motion.send(command)
        self._base.send(command)
        if self._base.wheels:
            return Twist(float(command.velocity.real), float(command.turn_rate))
        return command.velocity.real, command.velocity.imag

    def sense(
        self,
        ranges: ArrayLike,
        angles: ArrayLike,
        pose: ArrayLike,
        *,
        mount: ArrayLike,
        upside_down: bool = False,
        time: float | None = None,
        range_min: float = 0.0,
        range_max: float = math.inf,
        time_increment: float | None = None,
    ) -> None:
        """Take a scan of another lidar, which is known by its `mount`. From then on, its scans must keep coming."""
        readings = as_readings(ranges, angles, range_min, range_max, time_increment)
        self._perception.take_other_scan(readings, as_pose(pose), as_mount(mount, upside_down), time)

    @property
    def max_speed(self) -> float:
        """It can be lowered at any time, and raised again up to the robot's own."""
        return self._max_speed

    @max_speed.setter
    def max_speed(self, speed: float) -> None:
        require_positive("max_speed", speed, or_infinite=True)
        self._max_speed = min(float(speed), self._perception.settings.top_speed)
        self._base.limit_speed(self._max_speed)

    @property
    def navmesh(self) -> NavMesh | None:
        """The map. It can be replaced at any time."""
        return self._router.navmesh

    @navmesh.setter
    def navmesh(self, navmesh: NavMesh | None) -> None:
        self._router.use_map(navmesh)

    @property
    def map_pose(self) -> tuple[float, float, float]:
        """The (x, y, yaw) of the map's origin in the odometry's frame. Set it whenever the localisation corrects it."""
        return self._perception.map_frame.pose

    @map_pose.setter
    def map_pose(self, pose: ArrayLike) -> None:
        x, y, yaw = as_pose(pose).tolist()
        self._perception.map_frame = Placement(complex(x, y), cmath.rect(1.0, yaw))

    @property
    def passing_radius(self) -> float:
        """Half of the narrowest gap that it passes, which suits a navmesh for it."""
        return float(self._base.mobility.radius)

    @property
    def takes_heading(self) -> bool:
        """Whether a goal may have a yaw. Not for a holonomic robot, nor for a car that cannot reverse."""
        wheels = self._base.wheels
        return wheels is not None and (not wheels.min_turn_radius or wheels.max_reverse_speed > 0)

    @property
    def status(self) -> str:
        """What the last command was for, or why it was to stop.

        moving, evading, aligning, arrived, waiting, blocked, looking, creeping, unknown ahead, goal out of view, blind
        or stale.
        """
        return self._status

    @property
    def filters(self) -> list[str]:
        """The names of those that follow the controller, in order."""
        return self._controller.names(self._base.team.drive)

    @property
    def scan_age(self) -> float:
        """How old the newest scan was at the last call, in seconds."""
        return self._perception.scan_age

    @property
    def distances(self) -> np.ndarray:
        """The walkable metres along each heading of the fan: `still`, then `moving`. Unknown headings are cut short.

        The first heading is straight ahead for a differential drive, and else towards the goal. For a wheeled `robot`
        they are the free metres along each arc, with 2 cm and then with 9 cm of padding.
        """
        return self._base.distances()

    @property
    def movers(self) -> np.ndarray:
        """Rows of (x, y, vx, vy, radius) for what is in sight and has moved of late, in the odometry's frame."""
        seen = self._perception.movers()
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
        self._router.forget()
        self._base.reset()
        self._controller.reset(np.ones(1, bool))

    def _decide(self, goal: Goal | None) -> tuple[Command, str]:
        perception = self._perception
        if goal is None:
            self._router.cancel()
            self._blocked_at = -math.inf
        if perception.scan_age > self.timeout or not perception.has_scan:
            return STOP, "stale"
        if perception.seen.is_blind or goal is None:
            self._base.show(perception)  # for `distances`
            return (STOP, "blind") if perception.seen.is_blind else (self._base.limited(STOP), "waiting")
        self._router.goal = goal
        return self._pipeline.step()

    def _rehearse(self) -> None:
        is_wheeled = self._base.wheels is not None
        if is_wheeled not in _rehearsed:
            _rehearsed.add(is_wheeled)
            gaps_to_points(self._base.outline, np.zeros(1, complex))
            spare = ScanPilot(Ahead(), robot=SPARE_ROBOT | {"drive": "differential" if is_wheeled else "holonomic"})
            for readings, pose, goal in rehearsal(0.3):
                spare._steer(readings, pose, goal)

    def _perceive(self, moved: np.ndarray) -> None:
        self._base.show(self._perception)

    def _route_of(self, world: int, body: int) -> np.ndarray:
        return self._router.route

    def _drive(self, actions: np.ndarray) -> tuple[Command, str]:
        command, situation = self._base.command_of(actions), self._controller.situation
        status = MOVING if situation is None else situation.status[0]
        if command == STOP and status == MOVING and situation is not None and situation.wanted.any():
            status = BLOCKED
        share = self._max_speed / max(abs(command.velocity), self._max_speed)
        command = self._base.limited(Command(command.velocity * share, command.turn_rate * share))
        if status == ARRIVED and command != STOP:
            status = MOVING
        return command, str(STATUSES[self._still_blocked(status)])

    def _still_blocked(self, status: int) -> int:
        """Tries that gain nothing do not end it."""
        remaining = self._router.course.remaining
        if status in (ARRIVED, ALIGNING) or abs(remaining - self._blocked_at) > UNBLOCKED:
            self._blocked_at = -math.inf
        if status == BLOCKED and self._blocked_at < 0:
            self._blocked_at = remaining
        return BLOCKED if self._blocked_at >= 0 and status != EVADING else status


def _refuse_repeats(given: dict[str, Any]) -> None:
    for name, value in given.items():
        if value is not None:
            raise NavgymError(f"The robot gives {name}, so leave that keyword out, or change it in the robot.")


def _braking_gently(robot: Robot) -> Robot:
    """No real robot stops at once. A car's turn rate follows its speed, so it needs no limit of its own."""
    if math.isinf(robot.max_acceleration):
        robot = dataclasses.replace(robot, max_acceleration=GENTLE_ACCELERATION)
    if math.isinf(robot.max_turn_acceleration) and robot.drive == "differential":
        robot = dataclasses.replace(robot, max_turn_acceleration=GENTLE_TURN_ACCELERATION)
    return robot


def _base_of_robot(controller: Any, robot: Robot, **common: Any) -> Base:
    if robot.drive_kind == "wheeled":
        return WheeledBase(controller, robot, **common)
    limits = {"max_speed": robot.max_speed, "max_acceleration": robot.max_acceleration}
    radius, core = disc_and_core(robot.outline)
    common["tolerance"] = common["tolerance"] or TOLERANCE * robot.outer_radius
    settings = DiscSettings(radius=radius, drive="holonomic", **limits, **common)
    return HolonomicBase(DiscView(controller, settings, core), robot.outline)


def _round_base(controller: Any, settings: DiscSettings, sensor: Mount) -> Base:
    """One that turns is a round Robot like any other. Only its controller takes it for a disc."""
    view = DiscView(controller, settings)
    if not view.team.drive_kind.turns:
        return HolonomicBase(view, None)
    robot = Robot(
        radius=view.radius,
        max_speed=view.max_speed,
        max_turn_rate=view.max_turn_rate,
        max_acceleration=view.max_acceleration,
        lidar={"mount": (sensor.place.real, sensor.place.imag, sensor.yaw)},
    )
    return WheeledBase(view, robot, settings.dt, view.clearance, view.tolerance)
