"""ScanPilot behind ROS messages. It imports nothing of ROS, and reads any objects that have the messages' fields."""

import cmath
import dataclasses
import math
import reprlib
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from navgym.errors import NavgymError
from navgym.robot import load_robot
from navgym_agents.pilot.arguments import Twist
from navgym_agents.pilot.laser.pilot import ScanPilot

KEPT_ODOMETRY = 200  # messages
LONGEST_EXTRAPOLATION = 0.1  # seconds
MOST_TILT = math.radians(15)


class Odometry(NamedTuple):
    stamp: float
    position: complex
    heading: float
    velocity: complex  # in the robot's frame
    turn_rate: float


class RosPilot:
    """Takes LaserScan, Odometry and PoseStamped messages, and fills in a Twist. `now` is the node's clock in seconds.

    controller: by default `general-robot` for a wheeled `robot`, `general` for a holonomic one, and
        `general-diffdrive` without one.
    laser: the geometry_msgs Transform of the scan's frame in the robot's. It takes the place of `mount` and
        `upside_down`, or of those of the robot's lidar.
    goal_heading: whether to turn to the goal's orientation on arrival, if the robot can.
    The other arguments are those of `ScanPilot`. A message that cannot be used stops the robot and raises NavgymError.
    """

    def __init__(
        self,
        controller: Any = None,
        *,
        robot: Any = None,
        laser: Any = None,
        goal_heading: bool = False,
        **options: Any,
    ) -> None:
        if laser is not None and {"mount", "upside_down"} & options.keys():
            raise NavgymError("Give either laser, or mount and upside_down.")
        mount = {} if laser is None else _mount_options(laser)
        if robot is not None:
            robot = load_robot(robot)
            robot, mount = dataclasses.replace(robot, lidar=dataclasses.replace(robot.lidar, **mount)), {}
        controller = "general-diffdrive" if controller is None and robot is None else controller
        self._pilot = ScanPilot(controller, robot=robot, **options, **mount)
        self._turns_at_goal = goal_heading and self._pilot.takes_heading
        self._odometry: deque[Odometry] = deque(maxlen=KEPT_ODOMETRY)
        self._odometry_frame = self._goal_frame = self._scan_frame = ""
        self._goal: np.ndarray | None = None
        self._command: tuple[float, float] = (0.0, 0.0)
        self._scanned_at = self._located_at = -math.inf

    def on_odometry(self, message: Any, now: float) -> None:
        self._located_at = -math.inf
        pose, twist = message.pose.pose, message.twist.twist
        position, velocity = complex(pose.position.x, pose.position.y), complex(twist.linear.x, twist.linear.y)
        odometry = Odometry(
            _stamp(message), position, _yaw("The odometry", pose.orientation), velocity, twist.angular.z
        )
        if not np.isfinite(odometry).all():
            raise NavgymError("The odometry's position and twist must be finite.")
        if self._odometry and odometry.stamp <= self._odometry[-1].stamp:  # the stamps cannot order them
            self._odometry.clear()
        self._odometry.append(odometry)
        self._odometry_frame, self._located_at = message.header.frame_id.lstrip("/"), now

    def on_goal(self, message: Any) -> None:
        """A PoseStamped or a nav_msgs Path in the odometry's frame. None, or an empty path, cancels the goal."""
        self._goal = None
        poses = [] if message is None else [each.pose for each in getattr(message, "poses", [message])]
        if not poses:
            return
        goal = np.array([(pose.position.x, pose.position.y) for pose in poses])
        if not np.isfinite(goal).all():
            raise NavgymError(f"The goal must be finite, not {reprlib.repr(goal.tolist())}.")
        quaternion = poses[-1].orientation
        if self._turns_at_goal and any((quaternion.x, quaternion.y, quaternion.z, quaternion.w)):  # ROS 1 leaves zeros
            goal = np.column_stack([goal, np.full(len(goal), _yaw("The goal", quaternion))])
        self._goal, self._goal_frame = goal, message.header.frame_id.lstrip("/")
        self._check_frames()

    def on_scan(self, message: Any, now: float) -> None:
        self._command, self._scanned_at = (0.0, 0.0), -math.inf
        self._check_scan_frame(message.header.frame_id.lstrip("/"))
        if not self._is_fresh(self._located_at, now):
            return
        self._check_frames()
        stamp = _stamp(message)
        angles = message.angle_min + message.angle_increment * np.arange(len(message.ranges))
        limits = {"range_min": message.range_min, "range_max": message.range_max}
        pose = self._pose_at(stamp)
        self._command = self._pilot.steer(message.ranges, angles, self._goal, pose, time=stamp, now=now, **limits)
        self._scanned_at = now - self._pilot.scan_age

    def status(self, now: float) -> str:
        """That of `ScanPilot`, or "no odometry"."""
        if not self._is_fresh(self._located_at, now):
            return "no odometry"
        if not self._is_fresh(self._scanned_at, now):
            return "stale"
        return "waiting" if self._goal is None else self._pilot.status

    def fill_twist(self, twist: Any, now: float) -> Any:
        """Write the command into a geometry_msgs Twist and return it. Call this on a timer too, in case scans stop."""
        halted = self._goal is None or self.status(now) in ("no odometry", "stale")
        first, second = (0.0, 0.0) if halted else map(float, self._command)
        left, turn_rate = (0.0, second) if isinstance(self._command, Twist) else (second, 0.0)
        twist.linear.x, twist.linear.y, twist.linear.z = first, left, 0.0
        twist.angular.x, twist.angular.y, twist.angular.z = 0.0, 0.0, turn_rate
        return twist

    def _is_fresh(self, time: float, now: float) -> bool:
        return math.isfinite(time) and abs(now - time) <= self._pilot.timeout  # a simulator's clock can jump back

    def _check_scan_frame(self, frame: str) -> None:
        self._scan_frame = self._scan_frame or frame
        if frame not in ("", self._scan_frame):
            raise NavgymError(
                f"A scan came from the frame {frame!r}, but only the mount of {self._scan_frame!r} is known. "
                "Give the pilot the scans of one lidar."
            )

    def _check_frames(self) -> None:
        if self._goal is not None and self._odometry_frame and self._goal_frame not in ("", self._odometry_frame):
            self._goal = None
            raise NavgymError(
                f"The goal is in the frame {self._goal_frame!r}, but must be in the odometry's, "
                f"{self._odometry_frame!r}. In RViz, make that the fixed frame."
            )

    def _pose_at(self, stamp: float) -> tuple[float, float, float]:
        """Where the robot was when it took the scan, or its newest pose if the stamps do not tell."""
        nearest = min(self._odometry, key=lambda odometry: abs(odometry.stamp - stamp))
        later = stamp - nearest.stamp
        if not stamp or abs(later) > LONGEST_EXTRAPOLATION:
            nearest, later = self._odometry[-1], 0.0
        position = nearest.position + nearest.velocity * cmath.rect(later, nearest.heading)
        return position.real, position.imag, nearest.heading + nearest.turn_rate * later


def _stamp(message: Any) -> float:
    return message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec


def _rotation(owner: str, quaternion: Any) -> Any:
    from scipy.spatial.transform import Rotation  # slow to import, and every command loads this module

    numbers = [quaternion.x, quaternion.y, quaternion.z, quaternion.w]
    if not 0.9 < math.hypot(*numbers) < 1.1:
        raise NavgymError(f"{owner}'s rotation must be a unit quaternion, not {numbers}.")
    return Rotation.from_quat(numbers)


def _yaw(owner: str, quaternion: Any) -> float:
    ahead = _rotation(owner, quaternion).apply([1, 0, 0])
    return math.atan2(ahead[1], ahead[0])


def _mount_options(transform: Any) -> dict[str, Any]:
    ahead, _, up = _rotation("The laser", transform.rotation).apply(np.eye(3))
    if abs(up[2]) < math.cos(MOST_TILT):
        raise NavgymError(f"The laser must scan level, but is tilted by {math.degrees(math.acos(abs(up[2]))):.0f}°.")
    place = transform.translation
    return {"mount": (place.x, place.y, math.atan2(ahead[1], ahead[0])), "upside_down": bool(up[2] < 0)}
