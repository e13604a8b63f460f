"""Giving a bag's scans to a pilot. The recorded robot does not obey it, so this shows decisions and not driving."""

import cmath
import csv
import dataclasses
import io
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from navgym.errors import NavgymError, unknown_name
from navgym.robot import Robot
from navgym_agents import ScanPilot
from navgym_agents.pilot.laser.cleaning import as_readings
from navgym_agents.pilot.laser.pilot import POLICIES
from navgym_training.bags.frames import base_frame_of, mount_of, poses_of
from navgym_training.bags.reading import Bag, RecordedScan

PLAIN_ROBOT = Robot(
    radius=0.2, max_speed=0.5, max_turn_rate=2.0, max_acceleration=1.0, max_turn_acceleration=4.0, name="a round one"
)
PILOT_OPTIONS = ("no_return", "noise", "timeout", "margin", "tolerance", "velocities", "memory")
AHEAD = 3.0  # metres to the goal, unless one is given
USUAL_PERIOD, PERIODS = 0.1, (0.005, 2.0)  # seconds
DRIFT = 0.1  # seconds, between the first and the last third of a bag
COLUMNS = ("time", "stamp", "x", "y", "yaw", "goal_x", "goal_y", "speed", "left", "turn_rate", "status", "movers")


class Decision(NamedTuple):
    time: float  # seconds into the bag
    scan: RecordedScan
    pose: np.ndarray
    goal: complex
    velocity: complex  # in the robot's frame
    turn_rate: float
    status: str
    movers: np.ndarray  # rows of (x, y, vx, vy, radius)


class BagReplay:
    """`robot` is fitted with the bag's lidar. `options` are ScanPilot's."""

    def __init__(
        self,
        bag: Bag,
        robot: Robot | None = None,
        controller: Any = None,
        goal: complex | None = None,
        base_frame: str | None = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.bag, self.given_robot, self.options = bag, robot, options or {}
        for name in self.options.keys() - set(PILOT_OPTIONS):
            raise NavgymError(unknown_name("pilot option", name, PILOT_OPTIONS))
        base = base_frame_of(bag, base_frame)
        self.mount, self.poses = mount_of(bag, base), poses_of(bag, base)
        self.faults = [_fault(scan) for scan in bag.scans]
        usable = [scan for scan, fault in zip(bag.scans, self.faults, strict=True) if not fault]
        if not usable:
            raise NavgymError(f"No scan of {bag.topic} can be used: {self.faults[0]}")
        beams = Counter(len(scan.ranges) for scan in usable).most_common(1)[0][0]
        self.usual = next(scan for scan in usable if len(scan.ranges) == beams)
        self.robot = self._fitted(robot or PLAIN_ROBOT)
        recorded, stamps = np.array([scan[:2] for scan in bag.scans]).T
        self.is_simulated = _runs_apart(recorded, stamps)
        self.times = recorded = stamps if self.is_simulated else recorded  # of the scans' arrivals
        self.period = float(np.clip(np.median(np.diff(recorded)), *PERIODS)) if len(recorded) > 1 else USUAL_PERIOD
        self.lateness = float(np.median((recorded - stamps)[stamps > 0])) if (stamps > 0).any() else 0.0
        self.controller = controller or POLICIES[self.robot.drive_kind]
        # A memory takes a robot that does not obey to be stuck, and keeps sending it other ways.
        options = {"memory": False, **self.options}
        self.pilot = ScanPilot(self.controller, robot=self.robot, dt=self.period, **options)
        self._goals = _goals_along(self.poses.at_scans) if goal is None else [goal] * len(bag.scans)

    def decisions(self) -> Iterator[Decision]:
        """The pilot is as it was after each, until the next is asked for."""
        self.pilot.reset()
        each = zip(self.bag.scans, self.faults, self.poses.at_scans, self._goals, self.times.tolist(), strict=True)
        for scan, fault, pose, goal, arrival in each:
            time = scan.recorded - self.bag.began
            if fault:
                yield Decision(time, scan, pose, goal, 0j, 0.0, "refused", np.empty((0, 5)))
                continue
            scan = _resampled(scan, len(self.usual.ranges))
            limits: dict[str, Any] = {
                name: getattr(scan, name) for name in ("range_min", "range_max", "time_increment")
            }
            times = {"time": scan.stamp, "now": arrival - self.lateness}  # the recorder's clock may be another
            first, second = self.pilot.steer(scan.ranges, scan.angles, (goal.real, goal.imag), pose, **limits, **times)
            way, turn = (complex(first, second), 0.0) if self.robot.drive == "holonomic" else (complex(first), second)
            is_stalled = self.pilot.status == "blocked" and (way or turn)  # as the recorded robot does not obey
            yield Decision(
                time, scan, pose, goal, way, turn, "moving" if is_stalled else self.pilot.status, self.pilot.movers
            )

    def directions(self, scan: RecordedScan) -> np.ndarray:
        """Each beam's unit vector in the robot's frame."""
        lidar = self.robot.lidar
        return np.exp(1j * (lidar.mount[2] + (-scan.angles if lidar.upside_down else scan.angles)))

    def points(self, scan: RecordedScan) -> np.ndarray:
        """Each beam's return in the robot's frame, or NaN."""
        is_return = (scan.ranges >= scan.range_min) & (scan.ranges > 0) & (scan.ranges < scan.range_max)
        return complex(*self.robot.lidar.mount[:2]) + np.where(is_return, scan.ranges, np.nan) * self.directions(scan)

    def _fitted(self, robot: Robot) -> Robot:
        fields: dict[str, Any] = {"beams": len(self.usual.ranges)}
        if self.mount is not None:
            fields |= {"mount": self.mount.place, "upside_down": self.mount.upside_down}
            if self.given_robot is None and abs(complex(*self.mount.place[:2])) > robot.outer_radius + 0.5:
                raise NavgymError(
                    "By tf, the lidar is far from the robot's turning point. Give --robot, or --base-frame."
                )
        return dataclasses.replace(robot, lidar=dataclasses.replace(robot.lidar, **fields))


def commands_csv(decisions: list[Decision]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, "unix", quoting=csv.QUOTE_MINIMAL)
    writer.writerow(COLUMNS)
    for each in decisions:
        numbers = each.time, each.scan.stamp, *each.pose, each.goal.real, each.goal.imag
        numbers += each.velocity.real, each.velocity.imag, each.turn_rate
        writer.writerow([*(f"{number:z.4f}" for number in numbers), each.status, len(each.movers)])
    return text.getvalue()


def _runs_apart(recorded: np.ndarray, stamps: np.ndarray) -> bool:
    """Whether the stamps are from a clock of another speed than the recorder's, as a simulator's is."""
    if len(stamps) < 3 or not (stamps[0] > 0 and (np.diff(stamps) > 0).all()):
        return False
    early, *_, late = (np.median(part) for part in np.array_split(recorded - stamps, 3))
    return bool(abs(late - early) > DRIFT)


def _fault(scan: RecordedScan) -> str | None:
    """Why a pilot would refuse the scan."""
    try:
        as_readings(scan.ranges, scan.angles, scan.range_min, scan.range_max)
    except NavgymError as error:
        return str(error)
    return None if scan.angle_step and len(scan.ranges) > 1 else "all of its beams have one angle."


def _resampled(scan: RecordedScan, beams: int) -> RecordedScan:
    """Some drivers give another number of beams at each turn."""
    if len(scan.ranges) == beams:
        return scan
    nearest = np.linspace(0, len(scan.ranges) - 1, beams)
    ranges, tick = scan.ranges[nearest.round().astype(int)], scan.time_increment and scan.time_increment * nearest[1]
    return scan._replace(ranges=ranges, angle_step=scan.angle_step * nearest[1], time_increment=tick)


def _goals_along(poses: np.ndarray) -> list[complex]:
    """Places that the recorded robot reached later, each kept until it is half way there; then one beyond its last."""
    places, goals, target = poses[:, 0] + 1j * poses[:, 1], [], 0
    route = [*places.tolist(), places[-1] + cmath.rect(AHEAD, poses[-1, 2])]
    for place in places:
        if abs(route[target] - place) < AHEAD / 2:
            while target < len(places) and abs(route[target] - place) < AHEAD:
                target += 1
        goals.append(complex(route[target]))
    return goals
