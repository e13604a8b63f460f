"""The logic of the ROS node."""

import cmath
import dataclasses
import math
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from navgym.errors import NavgymError
from navgym.navmesh import NavMesh
from navgym.robot import load_robot
from navgym_agents.pilot.arguments import Twist
from navgym_agents.pilot.laser.map_walls import Placement
from navgym_agents.pilot.laser.pilot import ScanPilot
from navgym_agents.pilot.ros.goals import FramedGoal
from navgym_agents.pilot.ros.grids import Occupancy, level_of, read_grid
from navgym_agents.pilot.ros.messages import (
    Lookup,
    frame_in,
    frame_of,
    mount_options,
    plane_frame,
    stamp_of,
    time_increment_of,
)

KEPT_ODOMETRY = 200  # messages
LONGEST_EXTRAPOLATION = 0.1  # seconds
USUAL_BASE_FRAME = "base_link"


class Odometry(NamedTuple):
    """Of its child frame."""

    stamp: float
    pose: Placement
    velocity: complex  # in that frame
    turn_rate: float


class RosPilot:
    """Takes scans, odometry, goals and maps as messages, and fills in a Twist. `now` is the node's clock in seconds.

    controller: by default `general-robot` for a wheeled `robot`, `general` for a holonomic one, and
        `general-diffdrive` without one.
    laser: the geometry_msgs Transform of the scan's frame in the robot's. It takes the place of `mount` and
        `upside_down`, or of those of the robot's lidar.
    lookup: a function from two frames' names to the newest Transform of the second in the first, or to None. With it,
        goals and maps may be in any frame, and scans may come from several lidars.
    base_frame: that of the robot's turning point. By default base_link, or else the odometry's child frame.
    goal_heading: whether to turn to the goal's orientation on arrival, if the robot can.
    The other arguments are those of `ScanPilot`. A message that cannot be used stops the robot and raises NavgymError.
    """

    def __init__(
        self,
        controller: Any = None,
        *,
        robot: Any = None,
        laser: Any = None,
        lookup: Lookup | None = None,
        base_frame: str | None = None,
        goal_heading: bool = False,
        **options: Any,
    ) -> None:
        if laser is not None and {"mount", "upside_down"} & options.keys():
            raise NavgymError("Give either laser, or mount and upside_down.")
        self._controller = "general-diffdrive" if controller is None and robot is None else controller
        self._robot, self._options = None if robot is None else load_robot(robot), options
        self.pilot = self._pilot_with({} if laser is None else mount_options(laser))
        self._lookup, self._given_base = lookup, (base_frame or "").lstrip("/")
        self._needs_mount = lookup is not None and laser is None and "mount" not in options
        self._turns_at_goal = goal_heading and self.pilot.takes_heading
        self.odometry_frame = self.base_frame = self._child_frame = ""
        self._odometry: deque[Odometry] = deque(maxlen=KEPT_ODOMETRY)
        self._base_in_child = Placement()
        self._scan_frame: str | None = None
        self._mounts: dict[str, dict[str, Any]] = {}  # of the other lidars
        self._goal: FramedGoal | None = None
        self._grids: dict[str, Occupancy] = {}
        self._mapped: dict[str, Occupancy] = {}  # those that the pilot has
        self._mapping: Future[None] | None = None
        self._mapper = ThreadPoolExecutor(1)
        self._command: tuple[float, float] = (0.0, 0.0)
        self._lacks = ""  # what it waits for
        self._scanned_at = self._located_at = -math.inf

    def on_odometry(self, message: Any, now: float) -> None:
        self._located_at = -math.inf
        pose, twist = message.pose.pose, message.twist.twist
        frame = plane_frame("The odometry", pose.position, pose.orientation)
        odometry = Odometry(stamp_of(message), frame, complex(twist.linear.x, twist.linear.y), twist.angular.z)
        if not cmath.isfinite(odometry.velocity + odometry.turn_rate):
            raise NavgymError("The odometry's twist must be finite.")
        if self._odometry and odometry.stamp <= self._odometry[-1].stamp:  # the stamps cannot order them
            self._odometry.clear()
        self._odometry.append(odometry)
        self.odometry_frame, self._child_frame = frame_of(message), message.child_frame_id.lstrip("/")
        self._located_at = now

    def on_goal(self, message: Any) -> None:
        """A PoseStamped or a nav_msgs Path. None, or an empty path, cancels the goal."""
        command, self._goal, self._command = self._command, None, (0.0, 0.0)
        if message is not None and len(getattr(message, "poses", [message])):
            self._goal = FramedGoal(message, self._turns_at_goal)
            self._check_goal_frame()
        self._command = command

    def on_map(self, message: Any) -> None:
        """An OccupancyGrid to plan on. The robot waits while the first is read, but not for later ones."""
        self._grids["map"] = read_grid(message)

    def on_keep_out(self, message: Any) -> None:
        """An OccupancyGrid whose occupied cells the robot never enters. It waits while a new one is read."""
        self._grids["keep-out"] = read_grid(message)

    def on_scan(self, message: Any, now: float) -> None:
        command, scanned_at = self._command, self._scanned_at
        self._command, self._scanned_at = (0.0, 0.0), -math.inf
        frame = frame_of(message)
        if not (self._is_fresh(self._located_at, now) and self._place_lidar(frame)):
            return
        stamp, count = stamp_of(message), len(message.ranges)
        angles = message.angle_min + message.angle_increment * np.arange(count)
        tick = time_increment_of(message)
        scan = {"time": stamp, "range_min": message.range_min, "range_max": message.range_max, "time_increment": tick}
        if frame in self._mounts:
            self.pilot.sense(message.ranges, angles, self._pose_at(stamp), **self._mounts[frame], **scan)
            self._command, self._scanned_at = command, scanned_at
            return
        self._command = self.pilot.steer(
            message.ranges, angles, self._placed_goal(), self._pose_at(stamp), now=now, **scan
        )
        self._scanned_at = now - self.pilot.scan_age

    def status(self, now: float) -> str:
        """That of `ScanPilot`, or "no odometry", "no transform" or "reading map"."""
        if not self._is_fresh(self._located_at, now):
            return "no odometry"
        if self._lacks:
            return self._lacks
        if not self._is_fresh(self._scanned_at, now):
            return "stale"
        return "waiting" if self._goal is None else self.pilot.status

    def fill_twist(self, twist: Any, now: float) -> Any:
        """Write the command into a geometry_msgs Twist and return it. Call this on a timer too, in case scans stop."""
        is_halted = not (self._is_fresh(self._located_at, now) and self._is_fresh(self._scanned_at, now))
        first, second = (0.0, 0.0) if is_halted else map(float, self._command)
        left, turn_rate = (0.0, second) if isinstance(self._command, Twist) else (second, 0.0)
        twist.linear.x, twist.linear.y, twist.linear.z = first, left, 0.0
        twist.angular.x, twist.angular.y, twist.angular.z = 0.0, 0.0, turn_rate
        return twist

    def _pilot_with(self, mount: dict[str, Any]) -> ScanPilot:
        if self._robot is None:
            return ScanPilot(self._controller, **self._options, **mount)
        robot = dataclasses.replace(self._robot, lidar=dataclasses.replace(self._robot.lidar, **mount))
        return ScanPilot(self._controller, robot=robot, **self._options)

    def _is_fresh(self, time: float, now: float) -> bool:
        return math.isfinite(time) and abs(now - time) <= self.pilot.timeout  # a simulator's clock can jump back

    def _place_lidar(self, frame: str) -> bool:
        """False while tf does not say where it is. The first lidar's scans time the decisions."""
        if self._scan_frame is None:
            self._lacks = "" if self._place_base() and self._place_first_lidar(frame) else "no transform"
            return not self._lacks
        if frame not in ("", self._scan_frame, *self._mounts) and self._scan_frame:
            transform = None if self._lookup is None else self._lookup(self.base_frame, frame)
            if transform is None:
                raise NavgymError(
                    f"A scan came from the frame {frame!r}, but only the mount of {self._scan_frame!r} is known. "
                    "Publish its transform, or give the pilot the scans of one lidar."
                )
            self._mounts[frame] = mount_options(transform)
        self._scan_frame = self._scan_frame or frame
        return True

    def _place_base(self) -> bool:
        if self._lookup is None:
            return True
        for name in (self._given_base,) if self._given_base else (USUAL_BASE_FRAME, self._child_frame):
            if (frame := frame_in(self._lookup, self._child_frame, name)) is not None:
                self.base_frame, self._base_in_child = name, frame
                return True
        return False

    def _place_first_lidar(self, frame: str) -> bool:
        if self._needs_mount and self._lookup is not None:
            transform = self._lookup(self.base_frame, frame or self.base_frame)
            if transform is None:
                return False
            limit, self.pilot = self.pilot.max_speed, self._pilot_with(mount_options(transform))
            self.pilot.max_speed = limit
        self._scan_frame = frame
        return True

    def _check_goal_frame(self) -> None:
        goal, own = self._goal, self.odometry_frame
        if self._lookup is None and goal is not None and own and goal.frame not in ("", own):
            self._goal = None
            raise NavgymError(f"The goal is in the frame {goal.frame!r}. Without a lookup, it must be in {own!r}.")

    def _placed_goal(self) -> np.ndarray | None:
        """None makes the robot brake, as it must while it lacks a frame or a map."""
        self._check_goal_frame()
        self._lacks = self._follow_grids()
        if self._goal is None or self._lacks:
            return None
        goal = self._goal.placed(self._lookup, self.odometry_frame, self.base_frame)
        self._lacks = "no transform" if goal is None else ""
        return goal

    def _follow_grids(self) -> str:
        """Place the map, and have changed grids read in the background. Returns what the robot must wait for."""
        if not self._grids:
            return ""
        frame = self._grids.get("keep-out", self._grids.get("map")).frame  # type: ignore[union-attr]
        places = [frame_in(self._lookup, frame, grid.frame) for grid in self._grids.values()]
        in_odometry = frame_in(self._lookup, self.odometry_frame, frame)
        if in_odometry is None or None in places:
            return "no transform"
        self.pilot.map_pose = in_odometry.pose
        if self._mapping is not None and self._mapping.done():
            self._mapping.result()  # an error is raised again at each scan, and so the robot stands
            self._mapping = None
        if self._mapping is None and self._grids != self._mapped:
            self._mapping = self._mapper.submit(self._read_grids, dict(self._grids), places)
        is_ready = self._mapped.keys() == self._grids.keys() and self._mapped.get("keep-out") == self._grids.get(
            "keep-out"
        )
        return "" if is_ready else "reading map"

    def _read_grids(self, grids: dict[str, Occupancy], places: list[Any]) -> None:
        level = level_of(list(zip(grids.values(), places, strict=True)))
        self.pilot.navmesh = None if level is None else NavMesh(level, self.pilot.passing_radius)
        self._mapped = grids

    def _pose_at(self, stamp: float) -> tuple[float, float, float]:
        """Where the robot was when it took the scan, or its newest pose if the stamps do not tell."""
        nearest = min(self._odometry, key=lambda odometry: abs(odometry.stamp - stamp))
        later = stamp - nearest.stamp
        if not stamp or abs(later) > LONGEST_EXTRAPOLATION:
            nearest, later = self._odometry[-1], 0.0
        moved = Placement(nearest.velocity * later, cmath.rect(1.0, nearest.turn_rate * later))
        return nearest.pose.holding(moved).holding(self._base_in_child).pose
