"""Sound bags in every form that ROS records, and a mount that the odometry contradicts."""

import cmath
import math

import pytest

from navgym import NavgymError
from navgym_training.bags.diagnosis import diagnose
from navgym_training.bags.reading import Selection, read_bag
from navgym_training.bags.replay import BagReplay
from tests.training.cli.test_drive import ANGLES, FLOOR, SCANS, START, Recorder, rosbag2


def written(path, storage="SQLITE3", compression=None, with_service=False):
    recorder = Recorder().drive()
    writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    with writer:
        link = writer.add_connection("/scan", "sensor_msgs/msg/LaserScan", typestore=recorder.store)
        if with_service:
            text = "bool data\n---\nbool success\n"
            events = writer.add_connection("/on/_service_event", "std_srvs/srv/SetBool_Event", msgdef=text, rihs01="0")
            writer.write(events, round(START * 1e9), bytes(8))
        for topic, time, message in recorder.messages:
            if topic == "/scan":
                writer.write(link, round(time * 1e9), recorder.store.serialize_cdr(message, message.__msgtype__))
    return path


def diagnosis_of(recorder, tmp_path):
    replay = BagReplay(read_bag(recorder.save(tmp_path / "bag"), Selection()), controller="dwa")
    decisions = list(replay.decisions())
    return " ".join(diagnose(replay, decisions).split()), {each.status for each in decisions}


@pytest.mark.parametrize(
    ("options", "inner"),
    [
        ({"storage": "MCAP"}, None),
        ({"with_service": True}, None),
        ({"compression": "MESSAGE"}, "*.db3"),
        ({"compression": "FILE"}, "*.zstd"),
        ({"storage": "MCAP", "compression": "STORAGE"}, "*.mcap"),
    ],
)
def test_a_sound_bag_is_read_in_any_form(options, inner, tmp_path):
    path = written(tmp_path / "hall.bag", **options)
    assert len(read_bag(next(path.glob(inner)) if inner else path, Selection()).scans) == SCANS


def test_a_format_that_cannot_be_read_is_named_and_not_called_damaged(tmp_path):
    metadata = written(tmp_path / "hall") / "metadata.yaml"
    metadata.write_text(metadata.read_text().replace("storage_identifier: sqlite3", "storage_identifier: parquet"))
    with pytest.raises(NavgymError, match="parquet") as refusal:
        read_bag(metadata.parent, Selection())
    assert "damaged" not in str(refusal.value)


def test_a_simulators_slow_clock_makes_no_scan_stale(tmp_path):
    recorder = Recorder()
    for step in range(40):
        recorder.scan(START + 0.4 * step, 5 + 0.1 * step, FLOOR.cast(0.001j * step, ANGLES))
    text, statuses = diagnosis_of(recorder, tmp_path)
    assert "stale" not in statuses and "use_sim_time" in text


@pytest.mark.parametrize(("stated_yaw", "is_noticed"), [(0.0, False), (0.3, True)])
def test_a_height_given_for_the_mounts_yaw_is_noticed(stated_yaw, is_noticed, tmp_path):
    recorder = Recorder()
    recorder.link("/tf_static", START, "base_link", "laser", 0.1, 0.0, stated_yaw)
    for step in range(80):
        time, place, yaw = START + 0.1 * step, complex(0.06 * step - 1, 0.0), 0.3 * math.sin(step / 8)
        recorder.odometry(time, place.real, place.imag, yaw)
        recorder.scan(time + 0.01, time, FLOOR.cast(place + cmath.rect(0.1, yaw), ANGLES + yaw))
    assert ("disagrees with the odometry" in diagnosis_of(recorder, tmp_path)[0]) == is_noticed
