"""What the node shows in RViz."""

import cmath
import math
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose, PoseArray, PoseStamped, Twist
from nav_msgs.msg import Path
from std_msgs.msg import Header

from navgym.geometry import as_complex
from navgym_agents import RosPilot

ARC_STEP, ARC_STEPS = 0.1, 20  # seconds
MOST_ROUTE_POINTS = 200


class Pictures:
    def __init__(self, node: Any) -> None:
        self._node = node
        self._route = node.create_publisher(Path, "pilot_route", 1)
        self._arc = node.create_publisher(Path, "pilot_arc", 1)
        self._movers = node.create_publisher(PoseArray, "pilot_movers", 1)

    def publish(self, ros: RosPilot, twist: Twist) -> None:
        stamp = self._node.get_clock().now().to_msg()
        header = Header(stamp=stamp, frame_id=ros.odometry_frame)
        if self._route.get_subscription_count():
            route = as_complex(ros.pilot.route)
            self._route.publish(_path(header, route[:: -(len(route) // MOST_ROUTE_POINTS + 1)][::-1]))
        if self._arc.get_subscription_count():
            facing = np.exp(1j * twist.angular.z * ARC_STEP * (np.arange(ARC_STEPS) + 0.5))
            arc = np.cumsum([0j, *(complex(twist.linear.x, twist.linear.y) * facing * ARC_STEP)])
            self._arc.publish(_path(Header(stamp=stamp, frame_id=ros.base_frame), arc))
        if self._movers.get_subscription_count():
            poses = [_pose(complex(x, y), complex(vx, vy)) for x, y, vx, vy, _ in ros.pilot.movers.tolist()]
            self._movers.publish(PoseArray(header=header, poses=poses))


def _path(header: Header, places: np.ndarray) -> Path:
    return Path(header=header, poses=[PoseStamped(header=header, pose=_pose(place, 1)) for place in places.tolist()])


def _pose(place: complex, way: complex) -> Pose:
    pose, half = Pose(), cmath.phase(way) / 2
    pose.position.x, pose.position.y = place.real, place.imag
    pose.orientation.z, pose.orientation.w = math.sin(half), math.cos(half)
    return pose
