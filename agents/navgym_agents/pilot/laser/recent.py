"""What recent scans have shown close by: obstacles that have left the view, and space that was seen to be free."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.geometry import length
from navgym.robot.outline import Outline, gap_to_point
from navgym_agents.pilot.laser.cleaning import CleanScan
from navgym_agents.pilot.laser.view import beam_spread, near_any, room_behind, widest_gap

REACH = 3.0  # metres within which obstacles are remembered
MAX_POINTS = 2000
CELL = 0.01  # metres; one point is remembered in each
THINNEST = 0.01  # metres; a leg this thin is remembered while beams may be passing on both sides of it
SHADOW = 0.02  # metres behind a nearer surface from which a point is out of sight
THIN_MISSES = 2.0  # the hits that it should have had before it is forgotten
POINT = np.dtype([("place", "c16"), ("time", "f8"), ("misses_left", "f8")])

BEARINGS = 720
KEPT_SCANS = 128
KEEP_TURN, KEEP_TIME = 0.15, 0.5  # radians and seconds after which one more scan is kept
WIDEST_SHADOW = math.radians(20)  # of a part of the robot, which is taken to hide nothing
DROPOUT_TIME = 0.25  # seconds for which a bearing may be unknown and still count as in view
START_ROOM = 0.04  # metres round the first pose that are taken to be free
FOR_EVER = 1e9  # seconds
BEHIND_BEARINGS = np.arange(100, 261, 10) * BEARINGS // 360
BEHIND = np.exp(1j * math.tau * BEHIND_BEARINGS / BEARINGS)
BEHIND_STEP, BEHIND_STEPS = 0.08, 14  # metres each, outwards from the outline


class RecentObstacles:
    """Points of fixed things that the newest scan says nothing about."""

    def __init__(self, lifetime: float, noise: float, lasting: float = 0.0) -> None:
        """Those within `lasting` of the sensor are kept beyond their `lifetime`, and while something hides them."""
        self._lifetime, self._noise, self._lasting = lifetime, noise, lasting
        self._hidden, self._visible = np.empty(0, POINT), np.empty(0, POINT)

    @property
    def places(self) -> np.ndarray:
        return self._hidden["place"]

    def suppose(self, places: np.ndarray, time: float) -> None:
        """Take something to be at these places, until beams say otherwise."""
        self._hidden = np.append(self._hidden, np.array([(place, time, 0.0) for place in places], POINT))

    def update(self, scan: CleanScan, places: np.ndarray, thin: np.ndarray, time: float) -> None:
        """`places` are the scan's points that stand still, and `thin` says which belong to a thin thing."""
        view, old = scan.beams, np.concatenate([self._visible, self._hidden])
        distance = np.abs(old["place"] - view.sensor)
        too_near = distance < scan.range_min + 4 * self._noise
        least = room_behind(view, old["place"].copy())[0]
        is_shadowed = (distance < self._lasting) & (least < -SHADOW - 4 * self._noise)
        covered = ~np.isnan(least) & ~too_near & ~is_shadowed
        old["time"][too_near] = time  # some drivers report what is too near as no return
        old["time"][distance < self._lasting] = time
        spread = beam_spread(view.angles)
        old["misses_left"] -= covered * THINNEST / np.maximum(distance * spread, THINNEST)
        old = old[(old["misses_left"] >= 0) & (distance < REACH) & (time - old["time"] < self._lifetime)]
        if len(scan.own_points) and len(old):
            old = old[~near_any(old["place"].copy(), scan.own_points, np.full(len(old), 4 * self._noise))]
        cells = np.round(old["place"] / CELL)
        old = old[np.unique(cells, return_index=True)[1]]
        self._hidden = old[np.argsort(np.abs(old["place"] - view.sensor))[:MAX_POINTS]]

        self._visible = np.empty(len(places), POINT)
        self._visible["place"], self._visible["time"], self._visible["misses_left"] = places, time, thin * THIN_MISSES


class KeptScans(NamedTuple):
    """A ring of scans, each as the free range along evenly spread bearings."""

    centre: np.ndarray  # of the robot
    room: np.ndarray  # the radius about it that is free without being seen
    sensor: np.ndarray
    heading: np.ndarray
    time: np.ndarray
    free: np.ndarray  # (scans, BEARINGS); NaN where nothing is known


class SeenQuery(NamedTuple):
    scans: KeptScans
    newest: int
    since: float
    outline: Outline
    is_strict: bool  # unseen ground is free only where the outline has stood


class SeenSpace:
    """Which places a scan has shown to be free within the last `lifetime` seconds."""

    def __init__(self, outline: Outline, lifetime: float, noise: float, keeps_old: bool = False) -> None:
        """With `keeps_old`, no scan is dropped while the robot stands, so that it can back out the way it came."""
        self._outline, self._radius, self._lifetime, self._slack = outline, outline.radius, lifetime, 3 * noise
        self._keep_time = FOR_EVER if keeps_old else KEEP_TIME
        self._scans = KeptScans(
            centre=np.zeros(KEPT_SCANS, complex),
            room=np.zeros(KEPT_SCANS),
            sensor=np.zeros(KEPT_SCANS, complex),
            heading=np.zeros(KEPT_SCANS),
            time=np.full(KEPT_SCANS, -np.inf),
            free=np.zeros((KEPT_SCANS, BEARINGS), np.float32),
        )
        self._newest, self._known_at = 0, np.full(BEARINGS, -np.inf)
        self._start: complex | None = None

    def update(self, scan: CleanScan, centre: complex, time: float) -> None:
        scans, view, newest = self._scans, scan.beams, self._newest
        if (
            abs(scans.centre[newest] - scans.centre[newest - 1]) > self._radius / 2
            or abs(math.remainder(scans.heading[newest] - scans.heading[newest - 1], math.tau)) > KEEP_TURN
            or scans.time[newest] > scans.time[newest - 1] + self._keep_time
        ):
            self._newest = newest = (newest + 1) % KEPT_SCANS
        self._start = centre if self._start is None else self._start
        at_start = abs(centre - self._start) < START_ROOM
        scans.centre[newest] = self._start if at_start else centre
        scans.room[newest] = max(self._radius, abs(view.sensor - centre)) + START_ROOM if at_start else self._radius
        scans.sensor[newest], scans.heading[newest], scans.time[newest] = view.sensor, view.heading, time
        _resample(scan, scans.free[newest])
        scans.free[newest] += self._slack
        self._known_at[~np.isnan(scans.free[newest])] = time

    def start_at(self, centre: complex) -> None:
        """Take the ground right round this place to be free, as that round the first pose is."""
        self._start = centre

    @property
    def is_blind(self) -> bool:
        """Whether the newest scan shows nothing at all."""
        return bool(np.isnan(self._scans.free[self._newest]).all())

    def in_view(self, bearing: float) -> bool:
        """Whether the sensor reports on this direction of the robot's frame."""
        return bool(self._known_at[_bearing_index(bearing)] >= self._scans.time[self._newest] - DROPOUT_TIME)

    def first_unseen(self, places: np.ndarray, *, ever: bool = False, reversing: bool = False) -> complex | None:
        """With `ever`, old scans count too. For `reversing`, the room to turn round in does not."""
        index = _first_unseen(self._query(ever, reversing), places)
        return None if index < 0 else complex(places[index])

    def unseen_behind(self, centre: complex, heading: float, turns: bool) -> np.ndarray:
        """Where space that was never seen begins behind the robot. One that `turns` on the spot is left room to."""
        ways = BEHIND[self._known_at[BEHIND_BEARINGS] < self._scans.time[self._newest] - DROPOUT_TIME]
        return _edge_of_seen(self._query(ever=True, reversing=True), centre, cmath.rect(1.0, heading), ways, turns)

    def _query(self, ever: bool, reversing: bool) -> SeenQuery:
        since = self._scans.time[self._newest] - (FOR_EVER if ever else self._lifetime)
        return SeenQuery(self._scans, self._newest, since, self._outline, reversing)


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
    scans = query.scans
    for age in range(KEPT_SCANS):
        scan = (query.newest - age) % KEPT_SCANS
        if scans.time[scan] < query.since:
            return False
        offset, apart = place - scans.sensor[scan], place - scans.centre[scan]
        free = scans.free[scan, _bearing_index(math.atan2(offset.imag, offset.real) - scans.heading[scan])]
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
