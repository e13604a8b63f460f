"""Which ground recent scans have shown to be free."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.geometry import length
from navgym.robot.outline import Outline, gap_to_point
from navgym_agents.pilot.laser.cleaning import CleanScan
from navgym_agents.pilot.laser.view import widest_gap

MOST_LIDARS = 4
BEARINGS = 720
ANGLES = np.arange(BEARINGS) * math.tau / BEARINGS
KEPT_SCANS = 128
KEEP_TURN, KEEP_TIME = 0.15, 0.5  # radians and seconds after which one more scan is kept
WIDEST_SHADOW = math.radians(20)  # of a part of the robot, which is taken to hide nothing
DROPOUT_TIME = 0.25  # seconds for which a bearing may be unknown and still count as in view
START_ROOM = 0.04  # metres round the first pose that are taken to be free
FOR_EVER = 1e9  # seconds
BEHIND_BEARINGS = np.arange(100, 261, 10) * BEARINGS // 360
BEHIND = np.exp(1j * math.tau * BEHIND_BEARINGS / BEARINGS)
BEHIND_STEP, BEHIND_STEPS = 0.08, 14  # metres each, outwards from the outline


class KeptScans(NamedTuple):
    """For each lidar a ring of scans, each as the free range along evenly spread bearings."""

    centre: np.ndarray  # of the robot
    room: np.ndarray  # the radius about it that is free without being seen
    sensor: np.ndarray
    heading: np.ndarray
    time: np.ndarray
    free: np.ndarray  # (lidars, scans, BEARINGS); NaN where nothing is known


class SeenQuery(NamedTuple):
    scans: KeptScans
    newest: np.ndarray
    since: float
    outline: Outline
    is_strict: bool  # unseen ground is free only where the outline has stood


class SeenSpace:
    """Which places a scan has shown to be free within the last `lifetime` seconds."""

    def __init__(self, outline: Outline, lifetime: float, noise: float, keeps_old: bool = False) -> None:
        """With `keeps_old`, no scan is dropped while the robot stands, so that it can back out the way it came."""
        self._outline, self._radius, self._lifetime, self._slack = outline, outline.radius, lifetime, 3 * noise
        self._keep_time = FOR_EVER if keeps_old else KEEP_TIME
        shape = (MOST_LIDARS, KEPT_SCANS)
        self._scans = KeptScans(
            centre=np.zeros(shape, complex),
            room=np.zeros(shape),
            sensor=np.zeros(shape, complex),
            heading=np.zeros(shape),
            time=np.full(shape, -np.inf),
            free=np.zeros((*shape, BEARINGS), np.float32),
        )
        self._newest, self._time = np.zeros(MOST_LIDARS, np.int64), -np.inf
        self._known_at, self._is_blind = np.full(BEARINGS, -np.inf), np.zeros(MOST_LIDARS, bool)
        self._start: complex | None = None

    def update(self, lidar: int, scan: CleanScan, centre: complex, time: float) -> None:
        scans, view, newest = KeptScans(*(each[lidar] for each in self._scans)), scan.beams, self._newest[lidar]
        if (
            abs(scans.centre[newest] - scans.centre[newest - 1]) > self._radius / 2
            or abs(math.remainder(scans.heading[newest] - scans.heading[newest - 1], math.tau)) > KEEP_TURN
            or scans.time[newest] > scans.time[newest - 1] + self._keep_time
        ):
            self._newest[lidar] = newest = (newest + 1) % KEPT_SCANS
        self._start = centre if self._start is None else self._start
        at_start = abs(centre - self._start) < START_ROOM
        scans.centre[newest] = self._start if at_start else centre
        scans.room[newest] = max(self._radius, abs(view.sensor - centre)) + START_ROOM if at_start else self._radius
        scans.sensor[newest], scans.heading[newest], scans.time[newest] = view.sensor, view.heading, time
        _resample(scan, scans.free[newest])
        scans.free[newest] += self._slack
        is_known = ~np.isnan(scans.free[newest])
        self._known_at[is_known], self._is_blind[lidar], self._time = time, not is_known.any(), max(self._time, time)

    def start_at(self, centre: complex) -> None:
        """Take the ground right round this place to be free, as that round the first pose is."""
        self._start = centre

    @property
    def is_blind(self) -> bool:
        """Whether the newest scan of some lidar shows nothing at all."""
        return bool(self._is_blind.any())

    @property
    def known(self) -> np.ndarray:
        """Which of the ANGLES of the robot's frame a sensor reports on."""
        return self._known_at >= self._time - DROPOUT_TIME

    def in_view(self, bearing: float) -> bool:
        """Whether the sensor reports on this direction of the robot's frame."""
        return bool(self._known_at[_bearing_index(bearing)] >= self._time - DROPOUT_TIME)

    def first_unseen(
        self, places: np.ndarray, *, within: float | None = None, reversing: bool = False
    ) -> complex | None:
        """Scans count for `within` seconds, or else the lifetime. For `reversing`, the room to turn in does not."""
        index = _first_unseen(self._query(within or self._lifetime, reversing), places)
        return None if index < 0 else complex(places[index])

    def unseen_behind(self, centre: complex, heading: float, turns: bool) -> np.ndarray:
        """Where space that was never seen begins behind the robot. One that `turns` on the spot is left room to."""
        ways = BEHIND[self._known_at[BEHIND_BEARINGS] < self._time - DROPOUT_TIME]
        return _edge_of_seen(self._query(FOR_EVER, reversing=True), centre, cmath.rect(1.0, heading), ways, turns)

    def _query(self, within: float, reversing: bool) -> SeenQuery:
        return SeenQuery(self._scans, self._newest, self._time - within, self._outline, reversing)


@lean_kernel
def _bearing_index(bearing: float) -> int:
    return round(bearing * BEARINGS / math.tau) % BEARINGS


@lean_kernel
def _resample(scan: CleanScan, free: np.ndarray) -> None:
    """Between two known beams the longer counts, as the points say where a surface is; across a gap, the shorter."""
    angles, ranges = scan.beams.angles, scan.beams.ranges
    free[:] = np.nan
    last, shadowed = -1, False
    for step in range(2 * len(angles)):  # on into a second round, to close a full circle
        beam = step % len(angles)
        if math.isnan(ranges[beam]):
            shadowed |= scan.own[beam]
            continue
        if last >= 0:
            start, end = angles[last], angles[beam] + (math.tau if step >= len(angles) else 0.0)
            if end - start <= max(widest_gap(angles), WIDEST_SHADOW * shadowed):
                reach = max(ranges[last], ranges[beam]) if step == last + 1 else min(ranges[last], ranges[beam])
                for index in range(round(start * BEARINGS / math.tau), round(end * BEARINGS / math.tau) + 1):
                    free[index % BEARINGS] = min(reach, scan.range_max)
        if step >= len(angles):
            return
        last, shadowed = beam, False


@lean_kernel
def _first_unseen(query: SeenQuery, places: np.ndarray) -> int:
    for index in range(len(places)):
        if not _was_seen(query, places[index]):
            return index
    return -1


@kernel
def _edge_of_seen(query: SeenQuery, centre: complex, facing: complex, ways: np.ndarray, turns: bool) -> np.ndarray:
    """The first unseen place along each of these ways, which are in the robot's frame."""
    edge, count, outline = np.empty(len(ways), np.complex128), 0, query.outline
    for way in ways:
        distance = outline.radius
        while not turns and gap_to_point(outline, way * distance) > BEHIND_STEP / 4:
            distance -= BEHIND_STEP / 4
        for step in range(1, BEHIND_STEPS + 1):
            edge[count] = centre + way * facing * (distance + step * BEHIND_STEP)
            if not _was_seen(query, edge[count]):
                count += 1
                break
    return edge[:count]


@lean_kernel
def _was_seen(query: SeenQuery, place: complex) -> bool:
    for lidar in range(len(query.newest)):  # noqa: SIM110 (a kernel takes no generator)
        if _was_seen_by(query, lidar, place):
            return True
    return False


@lean_kernel
def _was_seen_by(query: SeenQuery, lidar: int, place: complex) -> bool:
    scans = query.scans
    for age in range(KEPT_SCANS):
        scan = (lidar, (query.newest[lidar] - age) % KEPT_SCANS)
        if scans.time[scan] < query.since:
            return False
        offset, apart = place - scans.sensor[scan], place - scans.centre[scan]
        free = scans.free[scan][_bearing_index(math.atan2(offset.imag, offset.real) - scans.heading[scan])]
        if length(offset) <= free:
            return True
        if length(apart) <= scans.room[scan] + 1e-3:
            beyond = scans.room[scan] - query.outline.radius + 1e-3
            if (
                not query.is_strict
                or gap_to_point(query.outline, apart * cmath.rect(1.0, -scans.heading[scan])) < beyond
            ):
                return True
    return False
