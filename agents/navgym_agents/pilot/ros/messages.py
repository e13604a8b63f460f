"""Stamps, frames and poses of ROS messages, as seconds and plane geometry."""

import cmath
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from navgym.errors import NavgymError
from navgym_agents.pilot.laser.map_walls import Placement

LONGEST_SWEEP = 0.5  # seconds
MOST_TILT = math.radians(15)

Lookup = Callable[[str, str], Any]  # the newest Transform of the second frame in the first, or None


def stamp_of(message: Any) -> float:
    return message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec


def time_increment_of(scan: Any) -> float | None:
    """None if the driver gives none, or one that cannot be meant."""
    return scan.time_increment if 0 < abs(scan.time_increment) * len(scan.ranges) < LONGEST_SWEEP else None


def frame_of(message: Any) -> str:
    return message.header.frame_id.lstrip("/")


def yaw_of(owner: str, quaternion: Any) -> float:
    return cmath.phase(complex(*_axes(owner, quaternion)[0, :2]))


def plane_frame(owner: str, place: Any, quaternion: Any) -> Placement:
    if not math.isfinite(place.x + place.y):
        raise NavgymError(f"{owner}'s position must be finite.")
    return Placement(complex(place.x, place.y), cmath.rect(1.0, yaw_of(owner, quaternion)))


def frame_in(lookup: Lookup | None, outer: str, inner: str) -> Placement | None:
    """None if it is not known. A frame without a name is taken to be the other."""
    if inner in ("", outer) or not outer:
        return Placement()
    transform = None if lookup is None else lookup(outer, inner)
    return None if transform is None else plane_frame(f"The frame {inner}", transform.translation, transform.rotation)


def mount_options(transform: Any) -> dict[str, Any]:
    ahead, _, up = _axes("The laser", transform.rotation)
    if abs(up[2]) < math.cos(MOST_TILT):
        raise NavgymError(f"The laser must scan level, but is tilted by {math.degrees(math.acos(abs(up[2]))):.0f}°.")
    place = transform.translation
    return {"mount": (place.x, place.y, math.atan2(ahead[1], ahead[0])), "upside_down": bool(up[2] < 0)}


def _axes(owner: str, quaternion: Any) -> np.ndarray:
    from scipy.spatial.transform import Rotation  # slow to import, and every command loads this module

    numbers = [quaternion.x, quaternion.y, quaternion.z, quaternion.w]
    if not 0.9 < math.hypot(*numbers) < 1.1:
        raise NavgymError(f"{owner}'s rotation must be a unit quaternion, not {numbers}.")
    return Rotation.from_quat(numbers).as_matrix().T
