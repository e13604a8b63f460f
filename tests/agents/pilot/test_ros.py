"""RosPilot on message objects from rosbags, each sent through ROS 2's wire format."""

import dataclasses
import math

import numpy as np
import pytest

from navgym import NavgymError
from navgym_agents import RosPilot
from tests.agents.pilot.handmade import heading_policy
from tests.agents.pilot.laser_robot import BOXY, TURTLEBOT4, Floor, Laser, Robot, WheeledRobot, box

typesys = pytest.importorskip("rosbags.typesys")
STORE = typesys.get_typestore(typesys.Stores.ROS2_JAZZY)
ANGLES = Laser().angles
FLOOR = Floor([*box(2, 9, 6), (2 - 0.5j, 2 + 1j)])
OPTIONS = {"radius": 0.2, "max_speed": 0.5, "max_turn_rate": 2.0}


def blank(kind):
    """A message with ROS's defaults."""
    name = kind if "/msg/" in kind else kind.replace("/", "/msg/")
    fields = {}
    for field, (node, detail) in STORE.fielddefs[name][1]:
        if node.name == "NAME":
            fields[field] = blank(detail)
        elif node.name == "BASE":
            fields[field] = "" if detail[0] == "string" else 0.0 if "float" in detail[0] else 0
        else:
            fields[field] = np.zeros(detail[1], detail[0][1][0])
    return STORE.types[name](**fields)


def sent(message, stamp, frame):
    message.header.stamp.sec, message.header.stamp.nanosec = int(stamp), int(stamp % 1 * 1e9)
    message.header.frame_id = frame
    return STORE.deserialize_cdr(STORE.serialize_cdr(message, message.__msgtype__), message.__msgtype__)


def scan(stamp, ranges=(5.0, 6.0) * 180, angles=ANGLES):
    message = dataclasses.replace(blank("sensor_msgs/LaserScan"), range_min=0.05, range_max=8.0)
    message.ranges, message.angle_min, message.angle_increment = np.float32(ranges), angles[0], angles[1] - angles[0]
    return sent(message, stamp, "laser")


def odometry(stamp, x=0.0, y=0.0, yaw=0.0, turn_rate=0.0):
    message = blank("nav_msgs/Odometry")
    pose, message.twist.twist.angular.z = message.pose.pose, turn_rate
    pose.position.x, pose.position.y, pose.orientation.z, pose.orientation.w = (
        x,
        y,
        math.sin(yaw / 2),
        math.cos(yaw / 2),
    )
    return sent(message, stamp, "odom")


def goal(x, y, frame="odom", yaw=None):
    message = blank("geometry_msgs/PoseStamped")
    message.pose.position.x, message.pose.position.y = x, y
    if yaw is not None:
        message.pose.orientation.z, message.pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
    return sent(message, 0, frame)


def transform(x, y, yaw, upside_down=False):
    message, cos, sin = blank("geometry_msgs/Transform"), math.cos(yaw / 2), math.sin(yaw / 2)
    message.translation.x, message.translation.y = x, y
    message.rotation = type(message.rotation)(*((cos, sin, 0.0, 0.0) if upside_down else (0.0, 0.0, sin, cos)))
    return message


def command(pilot, now):
    twist = pilot.fill_twist(blank("geometry_msgs/Twist"), now)
    return twist.linear.x, twist.linear.y, twist.angular.z


def moving(drive="differential", to=(4, 0)):
    pilot = RosPilot(heading_policy(drive), radius=0.2, max_acceleration=math.inf)
    pilot.on_goal(goal(*to))
    pilot.on_odometry(odometry(10), 10)
    pilot.on_scan(scan(10), 10)
    assert pilot.status(10) == "moving" and any(command(pilot, 10))
    return pilot


class ByMessages:
    """Stands in for a simulated robot's ScanPilot."""

    def __init__(self, pilot):
        self.ros = pilot

    def steer(self, ranges, angles, pose, time, **_):
        self.ros.on_odometry(odometry(time, *pose), time)
        self.ros.on_scan(scan(time, ranges, angles), time + 0.02)
        self.status = self.ros.status(time + 0.02)
        return command(self.ros, time + 0.02)[::2]


@pytest.mark.parametrize("laser", [Laser(**TURTLEBOT4), Laser(fov=240, mount=(0.1, 0.05, 0.5), upside_down=True)])
def test_messages_drive_a_robot_round_a_wall(laser):
    robot = Robot("general-diffdrive", FLOOR, laser, delay=0.2, **OPTIONS)
    robot.pilot = ByMessages(RosPilot(laser=transform(*laser.mount, laser.upside_down), **OPTIONS))
    robot.pilot.ros.on_goal(goal(4, 0))
    robot.drive(4, 15, until="arrived")
    assert robot.pilot.status == "arrived" and abs(robot.place - 4) < 0.1 and robot.gap > 0


@pytest.mark.parametrize("goal_heading", [True, False])
def test_messages_drive_a_robot_with_an_outline_along_a_path_to_a_pose(goal_heading):
    robot = WheeledRobot(BOXY, FLOOR, laser={"mount": (0.1, 0.0, 0.5)})  # the robot's file has another mount
    robot.pilot = ByMessages(RosPilot(robot=BOXY, laser=transform(*robot.laser.mount), goal_heading=goal_heading))
    path = dataclasses.replace(blank("nav_msgs/Path"), poses=[goal(2, 2), goal(4, 0, yaw=2.0)])
    robot.pilot.ros.on_goal(sent(path, 0, "odom"))
    robot.drive(None, 20, until="arrived")
    assert abs(robot.place - 4) < 0.12 and robot.gap > 0 and np.abs(np.array(robot.path) - (2 + 2j)).min() < 0.6
    assert (abs(math.remainder(robot.yaw - 2, math.tau)) < 0.1) == goal_heading


def test_each_drive_fills_its_own_fields():
    assert command(moving("holonomic", (0, 4)), 10) == pytest.approx((0, 1, 0))
    _, left, turn_rate = command(moving("differential", (0, 4)), 10)
    assert left == 0 and turn_rate > 1


def test_it_stops_when_scans_stop_and_goes_on_when_they_return():
    pilot = moving()
    pilot.on_odometry(odometry(10.4), 10.4)
    assert command(pilot, 10.45)[0] > 0
    assert command(pilot, 10.55) == (0, 0, 0) and pilot.status(10.55) == "stale"
    pilot.on_scan(scan(10.6), 10.6)
    assert command(pilot, 10.6)[0] > 0


def test_a_scan_that_comes_late_goes_stale_sooner():
    pilot = moving()
    pilot.on_odometry(odometry(10.5), 10.5)
    pilot.on_scan(scan(10.1), 10.5)
    assert command(pilot, 10.55)[0] > 0 and command(pilot, 10.65) == (0, 0, 0)


def test_it_stops_without_odometry_or_when_the_clock_jumps_back():
    assert command(moving(), 2) == (0, 0, 0)
    pilot = moving()
    pilot.on_scan(scan(11), 11)
    assert command(pilot, 11) == (0, 0, 0) and pilot.status(11) == "no odometry"


def test_stamps_of_zero_are_timed_by_arrival():
    pilot = RosPilot(heading_policy("differential"), radius=0.2)
    pilot.on_goal(goal(4, 0))
    for now in (10, 10.1, 10.2):
        pilot.on_odometry(odometry(0, yaw=now - 10), now)
        pilot.on_scan(scan(0, np.full(360, np.inf)), now)
    assert command(pilot, 10.3)[2] < 0 and command(pilot, 10.8) == (0, 0, 0)


def test_a_scan_is_paired_with_the_pose_of_its_stamp():
    pilot = RosPilot(heading_policy(), radius=0.2, max_acceleration=math.inf)
    pilot.on_goal(goal(4, 0))
    for stamp in (10.0, 10.1, 10.2):
        pilot.on_odometry(odometry(stamp, yaw=2 * (stamp - 10), turn_rate=2.0), stamp)
    pilot.on_scan(scan(10.04), 10.2)
    assert command(pilot, 10.2) == pytest.approx((math.cos(0.08), -math.sin(0.08), 0), abs=1e-4)


@pytest.mark.parametrize(
    ("feed", "words"),
    [
        (lambda pilot: pilot.on_goal(goal(4, 0, "map")), "'map'.*'odom'"),
        (lambda pilot: pilot.on_goal(goal(math.nan, 0)), "finite"),
        (lambda pilot: pilot.on_odometry(odometry(10.1, x=math.inf), 10.1), "finite"),
        (lambda pilot: pilot.on_odometry(blank("nav_msgs/Odometry"), 10.1), "quaternion"),
        (lambda pilot: pilot.on_scan(scan(10.1, []), 10.1), "beams"),
    ],
)
def test_a_bad_message_stops_the_robot_and_is_explained(feed, words):
    pilot = moving()
    with pytest.raises(NavgymError, match=words):
        feed(pilot)
    assert command(pilot, 10.1) == (0, 0, 0)


def test_a_tilted_laser_is_refused():
    tilted = transform(0, 0, 0)
    tilted.rotation.y, tilted.rotation.w = math.sin(0.25), math.cos(0.25)
    with pytest.raises(NavgymError, match="tilted by 29"):
        RosPilot(laser=tilted, radius=0.2)


def test_recorded_messages_are_accepted(shared_data):
    from rosbags.highlevel import AnyReader

    pilot, speeds = RosPilot(**OPTIONS), []
    pilot.on_goal(goal(3, 0))
    with AnyReader([shared_data / "scans" / "demo_stationary_simple_environment.bag"]) as bag:
        for (link, _, data), _ in zip(bag.messages(), range(40), strict=False):
            message = bag.deserialize(data, link.msgtype)
            now = message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec + 0.1
            pilot.on_odometry(odometry(now), now)
            pilot.on_scan(message, now)
            speeds.append(command(pilot, now)[0])
    assert np.median(speeds) > 0.3 and command(pilot, now + 1) == (0, 0, 0)


def test_a_scan_from_another_frame_is_not_read_as_the_first_lidars():
    pilot = RosPilot(**OPTIONS)
    pilot.on_odometry(odometry(1), 1)
    pilot.on_scan(sent(scan(1), 1, "/laser"), 1)
    pilot.on_scan(scan(1.1), 1.1)
    with pytest.raises(NavgymError, match="'rear_laser', but only the mount of 'laser'"):
        pilot.on_scan(sent(scan(1.2), 1.2, "rear_laser"), 1.2)


def frames(**poses):
    """A lookup over frames that are given by their (x, y, yaw) in odom. They may be changed."""

    def lookup(outer, inner):
        known = poses | {"odom": (0, 0, 0)}
        if {outer, inner} - known.keys():
            return None
        (x, y, yaw), (inner_x, inner_y, inner_yaw) = known[outer], known[inner]
        offset = complex(inner_x - x, inner_y - y) * np.exp(-1j * yaw)
        return transform(offset.real, offset.imag, inner_yaw - yaw)

    return lookup, poses


def stepped(pilot, now, x=0.0, child="base_link"):
    message = odometry(now, x)
    message.child_frame_id = child
    pilot.on_odometry(message, now)
    pilot.on_scan(scan(now), now)
    return pilot.pilot.route[-1].tolist() if pilot.status(now) == "moving" else pilot.status(now)


def test_a_goal_waits_for_its_frame_and_then_stays_fixed_in_it():
    lookup, poses = frames(base_link=(0, 0, 0), laser=(0, 0, 0))
    pilot = RosPilot(lookup=lookup, **OPTIONS)
    pilot.on_goal(goal(3, 0, "/map"))
    assert stepped(pilot, 1.0) == "no transform"
    poses["map"] = (1, 0, 0)
    assert stepped(pilot, 1.1) == pytest.approx([4, 0])
    poses["map"] = (1, 0.2, 0.1)
    assert stepped(pilot, 1.2) == pytest.approx([1 + 3 * math.cos(0.1), 0.2 + 3 * math.sin(0.1)])


def test_a_goal_in_the_robots_own_frame_does_not_run_ahead_of_it():
    lookup, poses = frames(base_link=(0, 0, 0), laser=(0, 0, 0))
    pilot = RosPilot(lookup=lookup, **OPTIONS)
    pilot.on_goal(goal(2, 0, "base_link"))
    assert stepped(pilot, 1.0) == pytest.approx([2, 0])
    poses["base_link"] = poses["laser"] = (0.04, 0, 0)
    assert stepped(pilot, 1.1, 0.04) == pytest.approx([2, 0])


def test_odometry_of_another_frame_on_the_robot_is_carried_to_the_turning_point():
    lookup, _ = frames(base_link=(0, 0, 0), laser=(0, 0, 0), camera=(0.3, 0, 0))
    pilot = RosPilot(lookup=lookup, **OPTIONS)
    pilot.on_goal(goal(0, 0))
    assert stepped(pilot, 1.0, 0.3, "camera") == "arrived"
