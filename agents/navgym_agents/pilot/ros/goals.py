"""A goal or a plan that stays fixed in its own frame, however the localisation moves that."""

import cmath
import reprlib
from typing import Any

import numpy as np

from navgym.errors import NavgymError
from navgym.geometry import as_pairs
from navgym_agents.pilot.laser.map_walls import Placement
from navgym_agents.pilot.ros.messages import Lookup, frame_in, frame_of, yaw_of


class FramedGoal:
    def __init__(self, message: Any, takes_heading: bool) -> None:
        """`message` is a PoseStamped, or a Path that has poses."""
        poses = [each.pose for each in getattr(message, "poses", [message])]
        self.frame = frame_of(message)
        self._points = np.array([complex(pose.position.x, pose.position.y) for pose in poses])
        if not np.isfinite(self._points).all():
            raise NavgymError(f"The goal must be finite, not {reprlib.repr(as_pairs(self._points).tolist())}.")
        turn = poses[-1].orientation
        has_heading = takes_heading and any((turn.x, turn.y, turn.z, turn.w))  # ROS 1 leaves zeros
        self._heading = yaw_of("The goal", turn) if has_heading else None
        self._in_odometry: Placement | None = None
        self._first_on_robot: Placement | None = None

    def placed(self, lookup: Lookup | None, odometry_frame: str, base_frame: str) -> np.ndarray | None:
        """Its rows for ScanPilot, or None while its frame is not known.

        A frame that is fixed to the robot is taken as it was at first, or the goal would run ahead for ever.
        """
        on_robot = frame_in(lookup, base_frame, self.frame)
        if self._in_odometry is None:
            self._first_on_robot = on_robot
        if self._in_odometry is None or on_robot is None or on_robot != self._first_on_robot:
            self._in_odometry = frame_in(lookup, odometry_frame, self.frame) or self._in_odometry
        if self._in_odometry is None:
            return None
        rows = as_pairs(self._in_odometry.outer(self._points))
        if self._heading is None:
            return rows
        return np.column_stack([rows, np.full(len(rows), self._heading + cmath.phase(self._in_odometry.facing))])
