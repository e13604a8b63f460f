"""Where a bag's lidar sits on its robot, and where the robot was at each scan."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from navgym.errors import NavgymError, unknown_name
from navgym_agents.pilot.ros.messages import MOST_TILT
from navgym_training.bags.reading import Bag, Link

BASE_FRAMES = ("base_link", "base_footprint")
SAME_CLOCK = 0.5  # seconds by which the scans' and the poses' stamps may differ in how late they are


class RecordedMount(NamedTuple):
    place: tuple[float, float, float]  # x, y and yaw
    upside_down: bool
    base_frame: str


class Poses(NamedTuple):
    at_scans: np.ndarray  # (scans, 3)
    source: str | None  # None where the bag has none, and the robot is taken to stand at the origin
    age: np.ndarray  # (scans,) seconds to the nearest recorded pose


def base_frame_of(bag: Bag, asked: str | None) -> str | None:
    frames = {bag.frame, *bag.links, *(link.parent for link in bag.links.values())}
    if asked is not None and asked.lstrip("/") not in frames:
        raise NavgymError(unknown_name("frame", asked, frames))
    usual = (frame for name in BASE_FRAMES for frame in _chain(bag, bag.frame) if frame.split("/")[-1] == name)
    return (asked or "").lstrip("/") or (bag.odometry_child if bag.odometry_child in frames else next(usual, None))


def mount_of(bag: Bag, base: str | None) -> RecordedMount | None:
    if base is None or (matrix := _between(bag, base, bag.frame)) is None:
        return None
    if abs(matrix[2, 2]) < math.cos(MOST_TILT):
        tilt = math.degrees(math.acos(abs(matrix[2, 2])))
        raise NavgymError(f"The lidar must scan level, but tf has {bag.frame} tilted by {tilt:.0f}° from {base}.")
    x, y, yaw = _planar(matrix).tolist()
    return RecordedMount((x, y, yaw), bool(matrix[2, 2] < 0), base)


def poses_of(bag: Bag, base: str | None) -> Poses:
    """From the odometry's messages, or else from tf."""
    link, child, source = bag.odometry, bag.odometry_child, bag.odometry_topic
    if not link.samples:
        children = (frame for frame in _chain(bag, base or bag.frame)[:-1] if "odom" in bag.links[frame].parent)
        if not (child := next(children, "")):
            return Poses(np.zeros((len(bag.scans), 3)), None, np.zeros(len(bag.scans)))
        link, source = bag.links[child], f"tf, {bag.links[child].parent} to {child}"
    offset = _between(bag, child, base or child)
    poses = _planar(_matrices(link) @ (np.eye(4) if offset is None else offset))
    poses[:, 2] = np.unwrap(poses[:, 2])
    known, wanted = _common_times(np.array(link.samples)[:, :2], np.array([scan[:2] for scan in bag.scans]))
    after = np.searchsorted(known, wanted).clip(max=len(known) - 1)
    age = np.minimum(np.abs(known[after] - wanted), np.abs(known[(after - 1).clip(0)] - wanted))
    return Poses(np.column_stack([np.interp(wanted, known, column) for column in poses.T]), source, age)


def _common_times(poses: np.ndarray, scans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of rows of (recorded, stamp): the stamps if all of them rise on one clock, and else the recorder's times."""
    rise = all((np.diff(each[:, 1]) > 0).all() for each in (poses, scans))
    column = int(rise and abs(np.median(np.diff(poses)) - np.median(np.diff(scans))) < SAME_CLOCK)
    return poses[:, column], scans[:, column]


def _chain(bag: Bag, frame: str) -> list[str]:
    """The frame and its ancestors."""
    chain = [frame]
    while chain[-1] in bag.links and bag.links[chain[-1]].parent not in chain:
        chain.append(bag.links[chain[-1]].parent)
    return chain


def _between(bag: Bag, outer: str, inner: str) -> np.ndarray | None:
    """The matrix of `inner` in `outer`, by each link's first sample."""
    chains = _chain(bag, outer), _chain(bag, inner)
    if chains[0][-1] != chains[1][-1]:
        return None
    from_root = [np.eye(4), np.eye(4)]
    for side, chain in enumerate(chains):
        for frame in chain[:-1]:
            from_root[side] = _matrices(bag.links[frame], 1)[0] @ from_root[side]
    return np.linalg.solve(*from_root)


def _matrices(link: Link, count: int | None = None) -> np.ndarray:
    samples = np.array(link.samples[:count])
    matrices = np.tile(np.eye(4), (len(samples), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = Rotation.from_quat(samples[:, 5:]).as_matrix(), samples[:, 2:5]
    return matrices


def _planar(matrices: np.ndarray) -> np.ndarray:
    return np.stack(
        [matrices[..., 0, 3], matrices[..., 1, 3], np.arctan2(matrices[..., 1, 0], matrices[..., 0, 0])], -1
    )
