"""`navgym drive`, on bags of a simulated robot that are written here, and on real ones."""

import cmath
import csv
import math
import sys

import numpy as np
import pytest
from PIL import Image

from navgym_training.bags import reading
from navgym_training.bags.diagnosis import diagnose
from navgym_training.bags.reading import Selection, read_bag
from navgym_training.bags.replay import BagReplay
from navgym_training.cli import main
from tests.agents.pilot.laser_robot import Floor, box

typesys = pytest.importorskip("rosbags.typesys")
from rosbags import rosbag1, rosbag2  # noqa: E402

ANGLES = np.linspace(-math.pi, math.pi, 180, endpoint=False)
FLOOR = Floor(box(2, 9, 3))
MOUNT, START, SCANS = (0.1, 0.05, math.pi / 2), 1000.0, 8
TF = "tf2_msgs/msg/TFMessage"


class Recorder:
    """A robot that drives along a curve in a hall, with its lidar turned a quarter turn."""

    def __init__(self, ros1=False):
        self.store = typesys.get_typestore(typesys.Stores.ROS1_NOETIC if ros1 else typesys.Stores.ROS2_JAZZY)
        self.store.register(typesys.get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF))
        self.ros1, self.messages = ros1, []

    def make(self, kind, *fields):
        return self.store.types[kind.replace("/", "/msg/")](*fields)

    def header(self, stamp, frame):
        time = self.make("builtin_interfaces/Time", int(stamp), round(stamp % 1 * 1e9))
        return self.make("std_msgs/Header", *[0] * self.ros1, time, frame)

    def placed(self, kind, vector, x, y, yaw, upside_down=False):
        cos, sin = math.cos(yaw / 2), math.sin(yaw / 2)
        turn = self.make("geometry_msgs/Quaternion", *((cos, sin, 0, 0) if upside_down else (0, 0, sin, cos)))
        return self.make(f"geometry_msgs/{kind}", self.make(f"geometry_msgs/{vector}", x, y, 0.0), turn)

    def link(self, topic, time, parent, child, *pose):
        transform = self.placed("Transform", "Vector3", *pose)
        stamped = self.make("geometry_msgs/TransformStamped", self.header(time, parent), child, transform)
        self.messages.append((topic, time, self.make("tf2_msgs/TFMessage", [stamped])))

    def odometry(self, time, *pose):
        still, covariance = self.make("geometry_msgs/Vector3", 0.0, 0.0, 0.0), np.zeros(36)
        pose = self.make("geometry_msgs/PoseWithCovariance", self.placed("Pose", "Point", *pose), covariance)
        twist = self.make("geometry_msgs/Twist", still, still)
        twist = self.make("geometry_msgs/TwistWithCovariance", twist, covariance)
        message = self.make("nav_msgs/Odometry", self.header(time, "odom"), "base_link", pose, twist)
        self.messages.append(("/odom", time, message))

    def scan(self, time, stamp, ranges, topic="/scan"):
        numbers = -math.pi, math.pi, math.tau / max(len(ranges), 1), 0.0, 0.1, 0.05, 12.0
        arrays = np.float32(ranges), np.float32([])
        message = self.make("sensor_msgs/LaserScan", self.header(stamp, "laser"), *numbers, *arrays)
        self.messages.append((topic, time, message))

    def drive(self, poses="odom", upside_down=False, spoil=lambda step, stamp, ranges: (stamp, ranges)):
        self.link("/tf_static", START, "base_link", "mast", 0.1, 0.0, math.pi / 2)
        self.link("/tf_static", START, "mast", "laser", 0.05, 0.0, 0.0, upside_down)
        for step in range(SCANS + 1):
            time = START + 0.1 * step
            if poses == "odom":
                self.odometry(time, *true_pose(time))
            else:
                self.link("/tf", time, "odom", "base_link", *true_pose(time))
        for step in range(SCANS):
            x, y, yaw = true_pose(time := START + 0.1 * step + 0.04)
            sensor = complex(x, y) + complex(*MOUNT[:2]) * cmath.rect(1, yaw)
            ranges = FLOOR.cast(sensor, yaw + MOUNT[2] + (-ANGLES if upside_down else ANGLES))
            self.scan(time + 0.03, *spoil(step, time, ranges))
        return self

    def save(self, path, storage="SQLITE3"):
        plugin = rosbag2.StoragePlugin[storage]
        writer = rosbag1.Writer(path) if self.ros1 else rosbag2.Writer(path, version=9, storage_plugin=plugin)
        serialize, links = self.store.serialize_ros1 if self.ros1 else self.store.serialize_cdr, {}
        with writer:
            for topic, time, message in sorted(self.messages, key=lambda each: each[1]):
                if topic not in links:
                    links[topic] = writer.add_connection(topic, message.__msgtype__, typestore=self.store)
                writer.write(links[topic], round(time * 1e9), serialize(message, message.__msgtype__))
        return path


def true_pose(time):
    return time - START, 0.2 * (time - START), 0.5 * (time - START)


def drive(bag, *words):
    return main(["drive", "--bag", str(bag), "--out", str(bag.parent / "out"), "-c", "dwa", *words])


def findings(tmp_path, spoil, **options):
    replay = BagReplay(read_bag(Recorder().drive(spoil=spoil).save(tmp_path / "bag"), Selection()), **options)
    return " ".join(diagnose(replay, list(replay.decisions())).split())


@pytest.mark.parametrize(
    ("name", "storage", "poses", "upside_down"),
    [("hall.bag", "SQLITE3", "tf", False), ("hall", "SQLITE3", "odom", True), ("hall", "MCAP", "odom", False)],
)
def test_the_mount_and_the_poses_put_every_return_on_a_wall(tmp_path, name, storage, poses, upside_down):
    path = Recorder(name.endswith(".bag")).drive(poses, upside_down).save(tmp_path / name, storage)
    replay = BagReplay(read_bag(path, Selection()), controller="dwa")
    assert replay.robot.lidar.mount == pytest.approx(MOUNT) and replay.robot.lidar.upside_down == upside_down
    decisions = list(replay.decisions())
    for each in decisions:
        assert each.pose == pytest.approx(true_pose(each.scan.stamp), abs=1e-4)
        points = complex(*each.pose[:2]) + replay.points(each.scan) * cmath.rect(1, each.pose[2])
        assert np.minimum(np.abs(np.abs(points.real - 2) - 4.5), np.abs(np.abs(points.imag) - 1.5)).max() < 1e-3
    assert len(decisions) == SCANS and not any(len(each.movers) for each in decisions)
    assert diagnose(replay, decisions).count("No fault found") == 3


@pytest.mark.parametrize("robot", ["jackal", "holonomic.toml"])
def test_it_writes_commands_a_film_and_a_diagnosis(tmp_path, capsys, monkeypatch, robot):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "holonomic.toml").write_text('drive = "holonomic"\nradius = 0.2\nmax_speed = 0.5')
    assert drive(Recorder().drive().save(tmp_path / "hall"), "--robot", robot, "--goal", "5,-1", "--start", "0.2") == 0
    rows = list(csv.DictReader((tmp_path / "out/commands.csv").open()))
    assert len(rows) == SCANS - 2 and rows[-1]["status"] == "moving" and float(rows[-1]["speed"]) > 0
    assert float(rows[-1]["turn_rate" if robot == "jackal" else "left"]) < 0
    assert Image.open(tmp_path / "out/replay.gif").n_frames == len(rows)
    text = (tmp_path / "out/diagnosis.txt").read_text(encoding="utf-8")
    assert text in capsys.readouterr().out and "beams = 180" in " ".join(text.split()) and "mend which" in text


def covered(reading, beams=slice(90, 100)):
    """These beams are from 90° to 108° on the robot."""

    def spoil(step, stamp, ranges):
        ranges[beams] = reading
        return stamp, ranges

    return spoil


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (covered(0.0), ["5.6% 0", "invalid: 90° to 108°", "no_return=0"]),
        (covered(math.nan), ["5.6% NaN", "no_return=nan"]),
        (covered(0.01), ["5.6% below range_min"]),
        (covered(-math.inf), ["100.0% of the scans have -inf", "90° to 108°"]),
        (covered(math.nan, slice(None)), ["no valid beam", "blind"]),
        (covered(0.08), ["5.6% of the beams end inside", "most scans at 90° to 108°"]),
        (covered(0.22), ["0.09 m outside the outline at 90° to 108°", "move with the robot"]),
        (lambda step, stamp, ranges: (0.0, ranges), ["8 of 8 stamps are 0", "moving 100"]),
        (lambda step, stamp, ranges: (START, ranges), ["7 of 8 stamps repeat"]),
        (lambda step, stamp, ranges: (stamp - (step == 4), ranges), ["1 of 8 stamps go back"]),
        (lambda step, stamp, ranges: (stamp - 900, ranges), ["900.03 s behind", "moving 100"]),
        (lambda step, stamp, ranges: (stamp, np.full(180, 2.0)), ["7 scans have just the ranges"]),
        (lambda step, stamp, ranges: (stamp, ranges[step == 3 :]), ["from 179 to 180 beams", "moving 100"]),
        (lambda step, stamp, ranges: (stamp, ranges[: 180 * (step != 3)]), ["1 scans were refused", "refused 12.5%"]),
    ],
)
def test_each_fault_is_found_and_placed(tmp_path, spoil, words):
    text = findings(tmp_path, spoil, controller="dwa")
    assert [word for word in words if word not in text] == []


def test_following_the_advice_ends_the_finding(tmp_path):
    assert findings(tmp_path, covered(0.0), controller="dwa", options={"no_return": 0}).count("No fault found") == 3


def test_gaps_in_the_scans_and_the_odometry_are_found(tmp_path, capsys):
    recorder = Recorder().drive()
    recorder.scan(START + 2.77, START + 2.74, np.full(180, 2.0))
    assert drive(recorder.save(tmp_path / "hall")) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "longest is 2.00 s, from 0.8 s" in text and "1 scans have no pose" in text


@pytest.mark.parametrize(("name", "storage"), [("a.bag", "SQLITE3"), ("a", "SQLITE3"), ("a", "MCAP")])
@pytest.mark.parametrize("kept", [0.0, 0.5])
def test_a_bag_that_is_cut_short_is_refused(tmp_path, capsys, name, storage, kept):
    path = Recorder(name.endswith(".bag")).drive().save(tmp_path / name, storage)
    file = next(path.glob("a*")) if path.is_dir() else path
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    assert drive(path) == 2 and "is damaged" in capsys.readouterr().err and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--bag", "nowhere.bag"], "no bag nowhere.bag"),
        (["--bag", __file__], "is no bag"),
        (["--topic", "scam"], "Did you mean '/scan'"),
        (["--odom-topic", "/scan"], "Unknown Odometry topic"),
        (["--base-frame", "base"], "Unknown frame"),
        (["--start", "60"], "no scans within"),
        (["--duration", "nan"], "--duration must be"),
        (["--set", "noize=0"], "Did you mean 'noise'"),
        (["-c", "general"], "use general-robot"),
    ],
)
def test_bad_input_is_explained(tmp_path, capsys, words, message):
    assert drive(Recorder().drive().save(tmp_path / "hall"), *words) == 2 and message in capsys.readouterr().err


def test_a_bag_needs_one_topic_of_scans(tmp_path, capsys):
    recorder = Recorder()
    recorder.odometry(START, 0.0, 0.0, 0.0)
    assert drive(recorder.save(tmp_path / "none")) == 2 and "It holds /odom" in capsys.readouterr().err
    for topic in ("/front", "/rear"):
        recorder.scan(START, START, np.full(180, 2.0), topic)
    assert drive(recorder.save(tmp_path / "two")) == 2 and "/front, /rear" in capsys.readouterr().err
    assert drive(tmp_path / "two", "--topic", "rear") == 0


def test_too_many_scans_are_refused_but_a_part_is_not(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(reading, "MOST_SCANS", 5)
    path = Recorder().drive().save(tmp_path / "hall")
    assert drive(path) == 2 and "--duration" in capsys.readouterr().err and drive(path, "--duration", "0.3") == 0


def test_no_output_replaces_the_bag(tmp_path, capsys):
    path = Recorder(ros1=True).drive().save(tmp_path / "hall.bag")
    before = path.read_bytes()
    (tmp_path / "out").mkdir()
    (tmp_path / "out/replay.gif").symlink_to(path)
    assert drive(path) == 2 and "reads it" in capsys.readouterr().err and path.read_bytes() == before


def test_it_says_how_to_get_rosbags(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "rosbags", None)
    assert drive(tmp_path / "hall.bag") == 2 and "[bags]" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "walker"), [("positive_1", (-17, 5)), ("demo_stationary_simple_environment", (-72, 76))]
)
def test_real_scans_have_movers_only_where_people_walk(name, walker, shared_data):
    bag, shares = read_bag(shared_data / "scans" / f"{name}.bag", Selection(duration=15.0)), []
    bearings = np.degrees(bag.scans[0].angles)
    for frozen in (False, (bearings > walker[0]) & (bearings < walker[1])):
        bag.scans = [scan._replace(ranges=np.where(frozen, bag.scans[0].ranges, scan.ranges)) for scan in bag.scans]
        speeds = (np.hypot(*each.movers[:, 2:4].T) for each in BagReplay(bag, goal=5 + 0j).decisions())
        shares.append(np.mean([(each > 0.5).any() for each in speeds]))
    assert shares[0] > 0.2 and shares[1] <= 0.02
