"""ScanPilot's first stage: all that the scans and the odometry tell of the robot and of what is round it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from navgym.robot.outline import Outline
from navgym.robot.surroundings import MOST_MOVERS, MOVER, STILL
from navgym_agents.pilot.laser.blind_walls import continued_walls
from navgym_agents.pilot.laser.cleaning import CleanScan, Mount, Readings, ScanCleaner
from navgym_agents.pilot.laser.clock import ScanClock, should_have_changed
from navgym_agents.pilot.laser.motion import MotionModel, RobotState
from navgym_agents.pilot.laser.reader import LaserReader, LaserScan
from navgym_agents.pilot.laser.recent import RecentObstacles, SeenSpace
from navgym_agents.pilot.laser.view import PosedScan

LONGEST_PERIOD = 2.0  # seconds; a longer time between calls was a pause
SLACK_TIME = 0.2  # seconds of reaction allowed for besides the period and the measured delay
ASSUMED_DELAY = 0.5  # seconds, until it has been measured
SEEN_TIME = 5.0  # seconds for which space stays seen, besides the time of a full turn
LASTING = 0.5  # metres round the robot within which it forgets no obstacle that is out of view
JUMP = 0.5  # metres by which odometry may outrun the robot before it is taken to have been reset
THIN_POINTS = 2
MOVER_DEPTH = 0.35  # of its width, by which a round thing's centre lies behind its visible side
ONE = np.ones(1, bool)


@dataclass(frozen=True, kw_only=True)
class ScanSettings:
    outline: Outline
    mount: Mount
    top_speed: float  # ahead or in reverse
    max_turn_rate: float  # 0 for a holonomic robot
    max_acceleration: float
    dt: float
    noise: float
    no_return: Any
    velocities: bool


class ScanPerception:
    """Lengths are in metres, in the odometry's frame."""

    state: RobotState  # when the next command takes effect
    period: float  # seconds since the last call
    reaction_time: float  # for which that command may be obeyed before another stops it
    _first_view: PosedScan | None  # of the newest ranges, from where they first came

    def __init__(self, settings: ScanSettings) -> None:
        self.settings, self.reader = settings, LaserReader(1)
        self._cleaner = ScanCleaner(settings.mount, settings.outline, settings.noise, settings.no_return)
        self.reset()

    def reset(self) -> None:
        settings = self.settings
        self.clock = ScanClock(settings.dt)
        self.motion = MotionModel(settings.top_speed, settings.max_turn_rate, settings.max_acceleration)
        self._forget_places()

    @property
    def has_scan(self) -> bool:
        return self._first_view is not None

    @property
    def actual(self) -> RobotState:
        """The robot now."""
        assert self.motion.state is not None
        return self.motion.state

    def take_pose(self, readings: Readings, pose: np.ndarray, stamp: float | None, now: float | None) -> bool:
        """The first half of a call. Returns whether the odometry has jumped, so that all places are forgotten."""
        clock, settings = self.clock, self.settings
        position, heading = complex(pose[0], pose[1]), float(pose[2])
        self._repeated = self._first_view if clock.repeats(readings.ranges) else None
        is_frozen = self._repeated is not None and should_have_changed(
            self._repeated, settings.mount.seen_from(pose), heading, settings.noise
        )
        self._is_new = clock.tick(readings.ranges, stamp, now, is_frozen)
        last = self.motion.state
        has_jumped = last is not None and abs(position - last.position) > JUMP + 2 * settings.top_speed * clock.step
        if has_jumped:
            self._forget_places()
        self.motion.observe(position, heading, clock.step)
        self.state = self.motion.predict()
        self.period = min(clock.step, LONGEST_PERIOD)
        self.reaction_time = max(settings.dt, self.period) + SLACK_TIME
        if self.motion.delay is None:
            self.reaction_time += ASSUMED_DELAY
        return has_jumped

    def take_scan(self, readings: Readings, pose: np.ndarray) -> None:
        """The second half. A scan that came before is not read again."""
        if not self._is_new:
            return
        outline, position = self.settings.outline, self.actual.position
        scan = self._cleaner.clean(readings, pose)
        self._read(scan)
        if not self.has_scan and self.settings.max_turn_rate and len(outline.corners) > 1:
            self.hidden.suppose(continued_walls(self.reader.view(0), position, outline), self.clock.time)
        self._first_view = self._repeated or scan.beams

    def movers(self, position: complex, lead: float) -> np.ndarray:
        """The clusters that move and are nearest to a place, as discs where they will be in `lead` seconds."""
        clusters = self.reader.clusters(0)
        moving = clusters[np.abs(clusters["velocity"]) >= STILL]
        moving = moving[np.argsort(np.abs(moving["centre"] - position))[:MOST_MOVERS]]
        away = np.exp(1j * np.angle(moving["centre"] - position))
        movers = np.zeros(len(moving), MOVER)
        movers["centre"] = moving["centre"] + MOVER_DEPTH * moving["width"] * away + lead * moving["velocity"]
        movers["velocity"] = moving["velocity"]
        movers["radius"] = moving["width"] / 2
        return movers

    def _read(self, scan: CleanScan) -> None:
        (sensor, heading, angles, ranges), clock, settings = scan.beams, self.clock, self.settings
        noise, elapsed = np.array([settings.noise]), np.array([clock.interval if settings.velocities else 0.0])
        self.reader.trace(LaserScan(ranges[None], angles, np.array([sensor]), np.array([heading]), noise, elapsed, ONE))
        self.visible, clusters = self.reader.points(0)
        self.is_still = np.abs(clusters["velocity"]) < STILL  # noisy odometry gives fixed things a little speed
        is_thin = clusters["end_point"] - clusters["first_point"] <= THIN_POINTS
        self.hidden.update(scan, self.visible[self.is_still], is_thin[self.is_still], clock.time)
        self.seen.update(scan, self.actual.position, clock.time)
        self.points = np.concatenate([self.visible, self.hidden.places])
        self.range_max = scan.range_max
        self.scanned_at = clock.time

    def _forget_places(self) -> None:
        settings, turns = self.settings, self.settings.max_turn_rate > 0
        self.motion.state = None
        self.reader.forget(ONE)
        self._cleaner.forget()
        lifetime = SEEN_TIME + (math.tau / settings.max_turn_rate if turns else 0.0)
        lasting = settings.outline.radius + abs(settings.mount.place) + LASTING
        self.seen = SeenSpace(settings.outline, lifetime, settings.noise, keeps_old=turns)
        self.hidden = RecentObstacles(4 * lifetime, settings.noise, lasting)
        self.points = np.empty(0, complex)  # those of the newest scan, and then the hidden ones
        self._first_view = None
