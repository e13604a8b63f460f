"""A simulated robot that starts `navgym ros` and talks to it over real topics. It prints what happened as JSON.

It keeps the clock, and moves on only when the node has answered, so that a busy machine changes nothing.
"""

import cmath
import json
import math
import subprocess
import sys
import time

import numpy as np
import rclpy
import shapely
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseArray, PoseStamped, TransformStamped, Twist, TwistStamped
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Float64, String
from tf2_ros import transform

from tests.agents.pilot.laser_robot import BOXY, Floor, Laser, box, pairs

FLOOR = Floor(box(3, 10, 6), [(4.6 + 1.2j, 0.25)])  # in the map's frame, like all that is true
ZONE = shapely.box(2, -3, 3, 0.5)  # which no lidar sees
LIDARS = {
    "front": Laser(fov=180, beams=181, mount=(0.3, 0, 0)),
    "rear": Laser(fov=220, beams=221, mount=(-0.3, 0, math.pi)),
}
AXLE = 0.2  # metres by which the odometry's child frame lies behind base_link
DT, PATIENCE = 0.1, 240.0


class Robot:
    def __init__(self, is_stamped):
        self.node = node = rclpy.create_node("robot")
        self.place, self.yaw, self.twist, self.time = 0j, 0.0, (0.0, 0.0), 50.0
        self.odom_origin, self.odom_yaw = 1 - 2j, 0.7  # where the odometry's frame truly lies
        self.error = 0j  # of the localisation
        self.commands, self.statuses, self.results, self.trail, self.drawn = [], [], [], [], {}
        self.rng = np.random.default_rng(0)
        kinds = {"clock": Clock, "odom": Odometry, "goal_pose": PoseStamped, "max_speed": Float64}
        kinds |= {"transforms": TransformStamped} | dict.fromkeys(LIDARS, LaserScan)
        self.out = {topic: node.create_publisher(kind, topic, 50) for topic, kind in kinds.items()}
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.out["mask"] = node.create_publisher(OccupancyGrid, "keepout_filter_mask", latched)
        node.create_subscription(TwistStamped if is_stamped else Twist, "cmd_vel", self.on_command, 50)
        node.create_subscription(String, "pilot_status", lambda message: self.statuses.append(message.data), 50)
        node.create_subscription(String, "pilot_result", lambda message: self.results.append(message.data), 50)
        for topic, kind in (("pilot_route", Path), ("pilot_arc", Path), ("pilot_movers", PoseArray)):
            node.create_subscription(kind, topic, lambda message, topic=topic: self.on_picture(topic, message), 50)
        self.decisions = 0

    def on_command(self, message):
        twist = getattr(message, "twist", message)
        self.twist = twist.linear.x, twist.angular.z
        self.commands.append(self.twist)

    def on_picture(self, topic, message):
        self.drawn[topic] = max(self.drawn.get(topic, 0), len(message.poses))
        self.decisions += topic == "pilot_movers"

    def wait(self, is_done, seconds=PATIENCE):
        end = time.monotonic() + seconds
        while not is_done() and time.monotonic() < end:
            rclpy.spin_once(self.node, timeout_sec=0.005)
        return is_done()

    def stamped(self, message, frame):
        message.header.stamp = Time(sec=int(self.time), nanosec=int(self.time % 1 * 1e9))
        message.header.frame_id = frame
        return message

    def publish_frames(self):
        axle = (self.place - cmath.rect(AXLE, self.yaw) - self.odom_origin) * cmath.rect(1, -self.odom_yaw)
        pose = transform("odom", "axle", axle, self.yaw - self.odom_yaw)
        links = [transform("map", "odom", self.odom_origin + self.error, self.odom_yaw), pose]
        links += [transform("axle", "base_link", AXLE, 0)]
        links += [transform("base_link", name, laser.mount[0], laser.mount[2]) for name, laser in LIDARS.items()]
        odometry = self.stamped(Odometry(child_frame_id="/axle"), "/odom")
        self.out["clock"].publish(Clock(clock=odometry.header.stamp))
        for link in links:
            self.out["transforms"].publish(link)
        odometry.pose.pose.position.x, odometry.pose.pose.position.y = axle.real, axle.imag
        odometry.pose.pose.orientation = pose.transform.rotation
        self.out["odom"].publish(odometry)

    def step(self, lidars=LIDARS, patience=PATIENCE):
        self.time += DT
        self.publish_frames()
        self.wait(lambda: False, 0.01)
        due = self.decisions + len(lidars)
        for name in lidars:
            laser = LIDARS[name]
            ranges = laser.scan(FLOOR, self.place, self.yaw, self.time, self.rng).tolist()
            step = float(laser.angles[1] - laser.angles[0])
            scan = LaserScan(ranges=ranges, angle_min=float(laser.angles[0]), angle_increment=step, range_max=8.0)
            self.out[name].publish(self.stamped(scan, f"/{name}"))
        has_answered = self.wait(lambda: self.decisions >= due, patience)
        self.wait(lambda: False, 0.003 if lidars else 0.1)
        speed, turn_rate = self.twist
        self.place += cmath.rect(speed * DT, self.yaw + turn_rate * DT / 2)
        self.yaw += turn_rate * DT
        self.trail.append(self.place + np.array(BOXY["footprint"]) @ (1, 1j) * cmath.rect(1, self.yaw))
        return has_answered

    def run(self, steps, until=lambda: False, **options):
        """The speeds."""
        speeds = []
        while len(speeds) < steps and not until():
            assert self.step(**options), "The node did not answer."
            speeds.append(self.twist[0])
        return speeds

    def send_goal(self, place):
        goal = self.stamped(PoseStamped(), "/map")
        goal.pose.position.x, goal.pose.position.y, goal.pose.orientation.w = place.real, place.imag, 1.0
        self.out["goal_pose"].publish(goal)

    def send_zone(self):
        x, y = np.meshgrid(np.arange(-1.95, 8, 0.1), np.arange(-2.95, 3, 0.1))
        mask = self.stamped(OccupancyGrid(data=(100 * shapely.contains_xy(ZONE, x, y)).ravel().tolist()), "map")
        mask.info.height, mask.info.width = x.shape
        mask.info.resolution, mask.info.origin.position.x, mask.info.origin.position.y = 0.1, -2.0, -3.0
        self.out["mask"].publish(mask)


def drive(robot, node):
    robot.send_zone()
    topics = ("cmd_vel", "pilot_status", "pilot_result", "pilot_movers")
    robot.wait(lambda: node.poll() is not None or all(each.get_subscription_count() for each in robot.out.values()))
    assert node.poll() is None, "The node has ended."
    robot.wait(lambda: all(robot.node.count_publishers(topic) for topic in topics))
    while not robot.step(patience=2.0) or robot.statuses[-1:] != ["waiting"]:
        assert node.poll() is None, "The node has ended."
    robot.run(15)
    seen = {"idle_commands": len(robot.commands)}

    robot.send_goal(6 + 0j)
    robot.run(25)
    robot.error = 0.15 - 0.1j
    robot.out["max_speed"].publish(Float64(data=0.4))
    seen["limited_speed"] = max(robot.run(25)[10:])
    robot.out["max_speed"].publish(Float64(data=0.0))
    seen["in_gap"] = robot.run(10, lidars=())[-1], robot.statuses[-1]
    seen["without_rear"] = robot.run(10, lidars=("front",))[-1]
    robot.error = -0.2 + 0.25j
    seen["top_speed"] = max(robot.run(400, lambda: robot.results))
    seen["miss"] = abs(robot.place + robot.error - 6)

    robot.run(10)
    count = len(robot.commands)
    robot.run(10)
    seen["commands_at_rest"] = len(robot.commands) - count
    robot.send_goal(5 - 2j)
    robot.run(100, lambda: robot.twist[0] > 0.3)
    seen["speed_before_signal"] = robot.twist[0]
    node.terminate()
    robot.wait(lambda: node.poll() is not None and robot.twist == (0, 0), 20)
    outlines = shapely.multipolygons(shapely.polygons(pairs(np.array(robot.trail))))
    seen |= {"gap_to_zone": ZONE.distance(outlines), "gap_to_walls": float(FLOOR.gap_to(outlines))}
    return seen | {
        "last_command": robot.twist,
        "results": robot.results,
        "drawn": robot.drawn,
    }


if __name__ == "__main__":
    rclpy.init()
    own = Robot(is_stamped=True)
    with subprocess.Popen(sys.argv[1:], stdout=sys.stderr) as pilot:
        try:
            print(json.dumps(drive(own, pilot)))
        finally:
            pilot.kill()
