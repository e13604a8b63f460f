"""ScanPilot's first stage: all that the scans and the odometry tell of the robot and of what is round it."""

import cmath
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from navgym.compiled import kernel
from navgym.errors import NavgymError
from navgym.perception.local_map import HIDDEN, SUPPOSED
from navgym.perception.perception import (
    FIXED,
    Interest,
    Perception,
    Percepts,
    blank_scratch,
    forget,
    show_movers,
    suppose,
    suppose_unseen,
    take_scan,
    withdraw_supposed,
)
from navgym.perception.sweep import Sweep
from navgym.robot.outline import Outline, gaps_to_points
from navgym.robot.surroundings import Surroundings
from navgym_agents.pilot.laser.blind_walls import continued_walls
from navgym_agents.pilot.laser.cleaning import MAX_BEAMS, CleanScan, Mount, Readings, ScanCleaner
from navgym_agents.pilot.laser.clock import ScanClock, should_have_changed
from navgym_agents.pilot.laser.map_walls import MapWalls, Placement
from navgym_agents.pilot.laser.motion import MotionModel, RobotState
from navgym_agents.pilot.laser.seen_space import MOST_LIDARS, SeenSpace
from navgym_agents.pilot.laser.timing import SweepTiming
from navgym_agents.pilot.laser.view import PosedScan, beam_spread, near_any, widest_gap

LONGEST_PERIOD = 2.0  # seconds; a longer time between calls was a pause
LONGEST_SWEEP = 0.25  # seconds
SLACK_TIME = 0.1  # seconds of reaction allowed for besides the period and the measured delay
ASSUMED_DELAY = 0.5  # seconds, until it has been measured
SEEN_TIME = 5.0  # seconds for which space stays seen, besides the time of a full turn
JUMP = 0.5  # metres by which odometry may outrun the robot before it is taken to have been reset
POINT_REACH = 10.0  # metres
YAW_DOUBT, UNTIMED_YAW_DOUBT = 0.02, 0.1  # seconds of the robot's turn by which a beam may point elsewhere
NO_POINTS = np.empty(0, complex)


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


class SeenScan(NamedTuple):
    """A scan from the middle of its sweep, and what it hit."""

    beams: PosedScan
    hits: np.ndarray
    range_max: float
    time: float


class Feed:
    """One lidar."""

    def __init__(self, number: int, mount: Mount, settings: ScanSettings) -> None:
        self.number, self.mount, self.timing = number, mount, SweepTiming()
        self.cleaner = ScanCleaner(mount, settings.outline, settings.noise, settings.no_return)
        self.newest: SeenScan | None = None
        self.scanned_at = -math.inf


class ScanPerception:
    """Lengths are in metres, in the odometry's frame."""

    state: RobotState  # when the next command takes effect
    period: float  # seconds since the last call
    reaction_time: float  # for which that command may be obeyed before another stops it
    around: Surroundings  # then, with the map's walls
    _first_view: PosedScan | None  # of the newest ranges, from where they first came

    def __init__(self, settings: ScanSettings) -> None:
        self.settings, self.feeds = settings, {settings.mount: Feed(0, settings.mount, settings)}
        self.walls: MapWalls | None = None
        self.map_frame = Placement()
        self._store = Perception(1, MAX_BEAMS, MOST_LIDARS).store
        self.reset()

    def reset(self) -> None:
        settings = self.settings
        self.clock = ScanClock(settings.dt)
        self.motion = MotionModel(settings.top_speed, settings.max_turn_rate, settings.max_acceleration)
        self.feeds = {settings.mount: self.feeds[settings.mount]}
        self._forget_places()

    @property
    def has_scan(self) -> bool:
        return self._first_view is not None

    @property
    def scan_age(self) -> float:
        """Of the lidar that has been silent for longest."""
        others = (self.clock.time - feed.scanned_at for feed in self.feeds.values() if feed.number)
        return max([self.clock.age, *others])

    @property
    def actual(self) -> RobotState:
        """The robot now."""
        assert self.motion.state is not None
        return self.motion.state

    @property
    def points(self) -> np.ndarray:
        return self.around.points[0, 0]

    @property
    def known_points(self) -> np.ndarray:
        """Without those that it only supposes round its start."""
        kinds = self._store.notes["lidar"][0, : self._store.point_count[0]]
        return np.delete(self.points, np.flatnonzero(kinds == SUPPOSED))

    @property
    def bodies(self) -> np.ndarray:
        """The movers and the people who stand, as they will be when the next command takes effect."""
        return self.around.movers[0, 0]

    @property
    def spread(self) -> float:
        newest = self.feeds[self.settings.mount].newest
        return 0.0 if newest is None else beam_spread(newest.beams.angles)

    def movers(self) -> np.ndarray:
        """The tracks of the things in sight that have moved of late."""
        tracks = self._store.tracks[0, : self._store.track_count[0]]
        return tracks[(tracks["moved_at"] > -math.inf) & (tracks["time"] - tracks["seen_at"] < 0.25)]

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
        if self._is_new:
            feed = self.feeds[self.settings.mount]
            scan = feed.cleaner.clean(readings, pose)
            if not self.has_scan and self.settings.max_turn_rate:
                self._suppose_unseen(scan.beams)
            self._read(feed, scan, self.clock.time, self.clock.interval)
            self._first_view = self._repeated or scan.beams
        self._gather()

    def take_other_scan(self, readings: Readings, pose: np.ndarray, mount: Mount, stamp: float | None) -> None:
        if mount not in self.feeds:
            if len(self.feeds) == MOST_LIDARS:
                raise NavgymError(f"A pilot takes at most {MOST_LIDARS} lidars, each always with the same mount.")
            self.feeds[mount] = Feed(len(self.feeds), mount, self.settings)
        feed, time = self.feeds[mount], self.clock.time_of(stamp)
        if not self.has_scan:  # there is no clock yet
            feed.scanned_at = self.clock.time
        elif time != feed.scanned_at:
            self._read(feed, feed.cleaner.clean(readings, pose), time, time - feed.scanned_at)

    def withdraw_supposed(self) -> None:
        """No longer take the unseen ground round the start to be blocked."""
        withdraw_supposed(self._store, 0)

    def _suppose_unseen(self, beams: PosedScan) -> None:
        outline, state = self.settings.outline, self.actual
        if beams.angles[-1] - beams.angles[0] + widest_gap(beams.angles) < math.tau:
            walls = continued_walls(beams, state.position, outline) if len(outline.corners) > 1 else NO_POINTS
            _suppose(self._store, outline, state.position, cmath.rect(1.0, state.heading), walls)

    def _read(self, feed: Feed, scan: CleanScan, time: float, interval: float) -> None:
        (sensor, heading, angles, ranges), settings, store = scan.beams, self.settings, self._store
        interval = min(interval, LONGEST_SWEEP)
        if scan.delays is None and settings.velocities:
            feed.timing.learn(scan.beams, interval)
        first, last = scan.delays or feed.timing.delays(interval)
        (velocity, turn_rate), facing = self.motion.just_after(), cmath.rect(1.0, heading)
        velocity = (velocity + 1j * turn_rate * feed.mount.place) * facing
        doubt = abs(turn_rate) * (YAW_DOUBT if scan.delays or feed.timing.is_settled else UNTIMED_YAW_DOUBT)
        if not self.has_scan:  # one pose does not tell how it turns
            doubt = settings.max_turn_rate * UNTIMED_YAW_DOUBT
        motion = velocity, float(turn_rate), first, last
        limits = scan.range_min, scan.range_max, settings.noise, float(doubt)
        sweep = Sweep(feed.number, time, sensor, facing, *motion, np.exp(1j * angles), ranges, *limits)
        size = settings.outline.radius + abs(feed.mount.place)
        _take(store, sweep, Interest(size, POINT_REACH, bool(settings.velocities)))
        if not self.has_scan:  # its shapes may be askew, and would seem to travel
            store.track_count[0] = 0

        if len(scan.own_points):  # noise may have carried a part of the robot outside its outline
            points = store.points[0, : store.point_count[0]]
            is_own = near_any(points, scan.own_points, np.full(len(points), 4 * settings.noise))
            self._drop(is_own & (store.notes["lidar"][0, : len(points)] == HIDDEN))
        hits = store.hits[0, : len(ranges)].copy()
        feed.cleaner.expect(scan.beams, hits == FIXED)
        turned = angles + turn_rate * np.linspace(first, last, len(angles))
        beams = PosedScan(sensor + velocity * (first + last) / 2, heading, np.maximum.accumulate(turned), ranges)
        self.seen.update(feed.number, scan._replace(beams=beams), self.actual.position, time)
        feed.newest, feed.scanned_at = SeenScan(beams, hits, scan.range_max, time), time

    def _drop(self, is_dropped: np.ndarray) -> None:
        store, kept = self._store, np.flatnonzero(~is_dropped)
        for each in (store.points, store.is_fixed, store.notes):
            each[0, : len(kept)] = each[0, kept]
        store.point_count[0] = len(kept)

    def _gather(self) -> None:
        store, position = self._store, self.state.position
        show_movers(store, 0, position, self.clock.time + (self.motion.delay or 0.0))
        count, movers = store.point_count[0], store.movers[0, : store.mover_count[0]]
        self.around = surroundings_of(store.points[0, :count], store.is_fixed[0, :count], movers)
        if (walls := self.walls) is not None:
            self.around = with_points(self.around, self._outside(walls.near(position, self.map_frame)))

    def _outside(self, points: np.ndarray) -> np.ndarray:
        """A correction may put a wall of the map across the robot, which must then be able to drive off it."""
        state = self.actual
        local = (points - state.position) * cmath.rect(1.0, -state.heading)
        return points[gaps_to_points(self.settings.outline, local) > 0]

    def _forget_places(self) -> None:
        settings, turns = self.settings, self.settings.max_turn_rate > 0
        self.motion.state = None
        forget(self._store, 0)
        for feed in self.feeds.values():
            feed.cleaner.forget()
            feed.timing.forget()
            feed.newest = None
        lifetime = SEEN_TIME + (math.tau / settings.max_turn_rate if turns else 0.0)
        self.seen = SeenSpace(settings.outline, lifetime, settings.noise, keeps_old=turns)
        self.around = surroundings_of(NO_POINTS, np.empty(0, bool), self._store.movers[0, :0])
        self._first_view = None


def surroundings_of(points: np.ndarray, is_fixed: np.ndarray, movers: np.ndarray) -> Surroundings:
    """Those of one robot."""
    counts = np.array([[[len(points)]], [[len(movers)]]])
    return Surroundings(points[None, None], is_fixed[None, None], counts[0], movers[None, None], counts[1])


def with_points(around: Surroundings, points: np.ndarray) -> Surroundings:
    """One robot's surroundings, with more fixed points."""
    is_fixed = np.concatenate([around.is_fixed[0, 0], np.ones(len(points), bool)])
    return surroundings_of(np.concatenate([around.points[0, 0], points]), is_fixed, around.movers[0, 0])


@kernel
def _take(store: Percepts, sweep: Sweep, interest: Interest) -> None:
    take_scan(store, 0, sweep, interest, blank_scratch(len(sweep.ranges)))


@kernel
def _suppose(store: Percepts, outline: Outline, centre: complex, facing: complex, walls: np.ndarray) -> None:
    suppose_unseen(store, 0, outline, centre, facing)
    for place in walls:
        suppose(store, 0, place, HIDDEN)
