"""The scans, odometry and transforms of a ROS 1 or ROS 2 bag."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from navgym.errors import NavgymError, unknown_name
from navgym_agents.pilot.ros.messages import stamp_of, time_increment_of
from navgym_training.bags.opening import OpenBag, opened

SCAN, ODOMETRY = "sensor_msgs/msg/LaserScan", "nav_msgs/msg/Odometry"
TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
MOST_SCANS = 30_000
LEAD_IN = 1.0  # seconds before and after the scans, in which poses are read too


class RecordedScan(NamedTuple):
    recorded: float  # by the recorder's clock
    stamp: float
    ranges: np.ndarray
    first_angle: float
    angle_step: float
    range_min: float
    range_max: float
    time_increment: float | None

    @property
    def angles(self) -> np.ndarray:
        return self.first_angle + self.angle_step * np.arange(len(self.ranges))


class Link(NamedTuple):
    """Where a frame is in its parent. Each sample is (recorded, stamp, x, y, z) and a quaternion (x, y, z, w)."""

    parent: str
    samples: list[tuple[float, ...]]


class Selection(NamedTuple):
    topic: str | None = None
    odometry_topic: str | None = None
    start: float = 0.0  # seconds into the bag
    duration: float = math.inf


@dataclass
class Bag:
    topic: str
    odometry_topic: str | None
    began: float  # by the recorder's clock
    frame: str = ""
    scans: list[RecordedScan] = field(default_factory=list)
    links: dict[str, Link] = field(default_factory=dict)  # by the child frame
    odometry: Link = field(default_factory=lambda: Link("", []))
    odometry_child: str = ""


def read_bag(path: Path, selection: Selection) -> Bag:
    with opened(path) as source:
        bag = _read(source, selection)
    if not bag.scans:
        raise NavgymError(f"The topic {bag.topic} has no scans within --start and --duration.")
    return bag


def _read(source: OpenBag, selection: Selection) -> Bag:
    reader = source.reader
    links = [link for link in reader.connections if link.msgcount]
    topic = _chosen(links, SCAN, selection.topic, "--topic")
    if topic is None:
        held = ", ".join(sorted({f"{link.topic} ({link.msgtype})" for link in links})[:12]) or "no messages"
        raise NavgymError(f"The bag has no LaserScan messages. It holds {held}.")
    bag = Bag(topic, _chosen(links, ODOMETRY, selection.odometry_topic, "--odom-topic"), reader.start_time / 1e9)
    wanted = {(topic, SCAN), (bag.odometry_topic, ODOMETRY)}
    links = [link for link in links if (link.topic, link.msgtype) in wanted or link.msgtype in TRANSFORMS]
    share = min(selection.duration, reader.duration / 1e9 - selection.start) / max(reader.duration / 1e9, 1e-9)
    _check_count(share * sum(link.msgcount for link in links if link.msgtype == SCAN))
    for link, nanoseconds, data in reader.messages(links):
        recorded, late = nanoseconds / 1e9, (nanoseconds - reader.start_time) / 1e9 - selection.start
        if late > selection.duration + LEAD_IN:
            break
        if link.msgtype == SCAN:
            if 0 <= late <= selection.duration:
                _add_scan(bag, source.deserialize(data, SCAN), recorded)
        elif late >= -LEAD_IN or link.topic.endswith("tf_static"):
            _add_poses(bag, source.deserialize(data, link.msgtype), recorded)
    return bag


def _chosen(links: Sequence[Any], kind: str, asked: str | None, flag: str) -> str | None:
    """The topic that was asked for, or the only one of its kind, or the one that has the usual name."""
    topics = {link.topic.lstrip("/"): link.topic for link in links if link.msgtype == kind}
    name, usual = kind.split("/")[-1], "scan" if kind == SCAN else "odom"
    if asked is not None and asked.lstrip("/") not in topics:
        raise NavgymError(unknown_name(f"{name} topic", asked, topics.values()))
    if asked is None and len(topics) > 1 and usual not in topics:
        raise NavgymError(f"The bag has several {name} topics: {', '.join(topics.values())}. Choose one with {flag}.")
    return topics.get((asked or usual).lstrip("/"), next(iter(topics.values()), None))


def _check_count(scans: float) -> None:
    if scans > MOST_SCANS:
        raise NavgymError(f"That is over {MOST_SCANS:,} scans. Replay a part, with --start and --duration.")


def _add_scan(bag: Bag, message: Any, recorded: float) -> None:
    with np.errstate(invalid="ignore"):  # some drivers send signalling NaNs
        ranges = np.where(np.isnan(message.ranges), np.float32(np.nan), message.ranges)
    numbers = message.angle_min, message.angle_increment, message.range_min, message.range_max
    bag.scans.append(RecordedScan(recorded, stamp_of(message), ranges, *numbers, time_increment_of(message)))
    bag.frame = message.header.frame_id.lstrip("/")
    _check_count(len(bag.scans))


def _add_poses(bag: Bag, message: Any, recorded: float) -> None:
    if hasattr(message, "pose"):
        bag.odometry_child, pose = message.child_frame_id.lstrip("/"), message.pose.pose
        bag.odometry.samples.extend(_sample(recorded, message, pose.position, pose.orientation))
    for each in getattr(message, "transforms", ()):
        parent, child = each.header.frame_id.lstrip("/"), each.child_frame_id.lstrip("/")
        for sample in _sample(recorded, each, each.transform.translation, each.transform.rotation):
            if (link := bag.links.setdefault(child, Link(parent, []))).parent == parent:
                link.samples.append(sample)


def _sample(recorded: float, message: Any, place: Any, turn: Any) -> list[tuple[float, ...]]:
    """One sample, or none if it is no pose."""
    sample = (recorded, stamp_of(message), place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w)
    return [sample] if math.isfinite(sum(sample)) and 0.9 < math.hypot(*sample[5:]) < 1.1 else []
