"""RosPilot on ROS 2's topics. docs/ros.md lists them."""

import math
from collections.abc import Callable
from typing import Any

import rclpy
from geometry_msgs.msg import PoseStamped, Twist
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Float64, String
from tf2_ros import Buffer, TransformException, TransformListener

from navgym.errors import NavgymError, require_positive
from navgym_agents import RosPilot
from navgym_training.ros.commands import Commands
from navgym_training.ros.pictures import Pictures

ROUND_ROBOT = {"radius": 0.2, "max_speed": 0.3, "max_turn_rate": 1.5}  # unless a robot is named
PERIOD, LOOK_PERIOD = 0.05, 0.5  # seconds between commands, and between looks at who takes them
PATIENCE = 60.0  # seconds
UNDER_WAY = ("moving", "evading", "aligning", "looking", "creeping", "reading map")
SENSED = QoSProfile(depth=4, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
KINDS = {float: "a number", bool: "true or false", str: "text", list: "a list of texts"}


class PilotNode(Node):
    def __init__(self, robot: str | None, controller: str | None) -> None:
        super().__init__("navgym_pilot")
        self._transforms = Buffer()
        self._listener = TransformListener(self._transforms, self)
        self._lacked = ""  # the last transform that tf did not know
        self._ros = self._new_pilot(robot, controller)
        self._patience = self._parameter("patience", float, PATIENCE)
        require_positive("patience", self._patience, or_infinite=True)
        self._under_way_at: float | None = None  # None without a goal
        self._result = ""  # of the last trip, until the next

        self._commands = Commands(self, self._parameter("stamped", bool))
        self._statuses = self.create_publisher(String, "pilot_status", 1)
        self._results = self.create_publisher(String, "pilot_result", 10)
        self._pictures = Pictures(self)
        for topic in self._parameter("scan_topics", list, ["scan"]):
            self._subscribe(LaserScan, topic, self._on_scan, SENSED)
        self._subscribe(Odometry, "odom", lambda message: self._ros.on_odometry(message, self._now()), SENSED)
        self._subscribe(PoseStamped, "goal_pose", self._on_goal, 1)
        self._subscribe(Path, "plan", self._on_goal, 1)
        self._subscribe(Float64, "max_speed", lambda message: self._limit_speed(message.data), 1)
        for topic, take in (("map", self._ros.on_map), ("keepout_filter_mask", self._ros.on_keep_out)):
            for quality in (LATCHED, 1):  # a latched subscription gets nothing from a publisher that is not
                self._subscribe(OccupancyGrid, topic, take, quality)
        self.add_on_set_parameters_callback(self._on_parameters)
        self.create_timer(PERIOD, self._publish)
        self.create_timer(LOOK_PERIOD, self._commands.follow_base)

    def stop(self) -> None:
        self._commands.stop(self._ros.base_frame)

    def _parameter(self, name: str, kind: type, default: Any = None) -> Any:
        """ROS tells 1 from 1.0, and users do not."""
        value = self.declare_parameter(name, default, ParameterDescriptor(dynamic_typing=True)).value
        value = [value] if kind is list and isinstance(value, str) else value
        if kind is float and type(value) is int:
            return float(value)
        if value is not None and not isinstance(value, kind):
            raise NavgymError(f"The parameter {name} must be {KINDS[kind]}, not {value!r}.")
        return default if value == "" else value

    def _new_pilot(self, robot: str | None, controller: str | None) -> RosPilot:
        options = {
            "robot": self._parameter("robot", str, robot),
            "controller": self._parameter("controller", str, controller),
            "dt": self._parameter("dt", float, 0.1),
            "memory": self._parameter("memory", bool, True),
            "goal_heading": self._parameter("goal_heading", bool, True),
            "base_frame": self._parameter("base_frame", str),
            "no_return": 0.0 if self._parameter("zero_is_no_return", bool, False) else None,
        }
        for name in (*ROUND_ROBOT, "max_acceleration"):
            options[name] = self._parameter(name, float, None if options["robot"] else ROUND_ROBOT.get(name))
        return RosPilot(lookup=self._lookup, **{name: value for name, value in options.items() if value is not None})

    def _subscribe(self, kind: type, topic: str, take: Callable[[Any], None], quality: Any) -> None:
        def on_message(message: Any) -> None:
            try:
                take(message)
            except NavgymError as error:
                self.get_logger().error(str(error), throttle_duration_sec=2.0)

        self.create_subscription(kind, topic, on_message, quality)

    def _lookup(self, outer: str, inner: str) -> Any:
        try:
            return self._transforms.lookup_transform(outer, inner, Time()).transform
        except TransformException as error:
            self._lacked = f"Waiting for tf to place {inner} in {outer}: {error}"
            return None

    def _now(self) -> float:
        return self.get_clock().now().nanoseconds * 1e-9

    def _on_scan(self, message: LaserScan) -> None:
        self._ros.on_scan(message, self._now())
        self._judge_trip()
        self._pictures.publish(self._ros, self._publish())

    def _on_goal(self, message: Any) -> None:
        was_under_way_at, self._under_way_at, self._result = self._under_way_at, None, ""
        self._ros.on_goal(message)
        if len(getattr(message, "poses", [message])):  # a plan that is sent again and again earns no more patience
            self._under_way_at = was_under_way_at if was_under_way_at and isinstance(message, Path) else self._now()

    def _limit_speed(self, speed: float) -> None:
        self._ros.pilot.max_speed = speed or math.inf  # as in Nav2, 0 lifts the limit

    def _on_parameters(self, parameters: list[Any]) -> SetParametersResult:
        for parameter in parameters:
            if parameter.name not in ("max_speed", "use_sim_time"):
                return SetParametersResult(reason=f"{parameter.name} is read only at the start.")
            try:
                if parameter.name == "max_speed":
                    self._limit_speed(parameter.value)
            except NavgymError as error:
                return SetParametersResult(reason=str(error))
        return SetParametersResult(successful=True)

    def _judge_trip(self) -> None:
        now = self._now()
        status = self._ros.status(now)
        if self._under_way_at is None:
            return
        if status in UNDER_WAY:
            self._under_way_at = now
        elif status == "arrived" or now - self._under_way_at > self._patience:
            self._result, self._under_way_at = "arrived" if status == "arrived" else "given up", None
            self._ros.on_goal(None)
            self._results.publish(String(data=self._result))

    def _publish(self) -> Twist:
        self._judge_trip()
        now = self._now()
        twist, status = self._ros.fill_twist(Twist(), now), self._ros.status(now)
        self._commands.send(twist, self._ros.base_frame, self._under_way_at is not None)
        self._statuses.publish(String(data=self._result if status == "waiting" and self._result else status))
        if status == "no transform":
            self.get_logger().warning(self._lacked, throttle_duration_sec=5.0)
        return twist


def spin(robot: str | None, controller: str | None, ros_arguments: list[str]) -> None:
    # With rclpy's own handlers, a signal would close the context before a stop could be sent.
    rclpy.init(args=["navgym", "--ros-args", *ros_arguments], signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = PilotNode(robot, controller)
        try:
            while rclpy.ok():
                rclpy.spin_once(node, timeout_sec=0.1)
        finally:
            node.stop()
    finally:
        rclpy.try_shutdown()
