"""What many robots make of their scans."""

import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.geometry import length, scaled
from navgym.perception.local_map import MOST_HIDDEN, NOTE, SLOTS, SUPPOSED, MapPoints, add_returns, keep_hidden
from navgym.perception.shapes import MOST_SHAPES, SHAPE, find_shapes
from navgym.perception.sweep import Returns, Sweep, straighten
from navgym.perception.tracks import MOST_TRACKS, NO_TRACK, TRACK, follow, is_body, is_mover
from navgym.perception.views import HIT, KEPT_VIEWS, VIEW, fill_view, keep_view
from navgym.robot.outline import Outline, gap_to_point
from navgym.robot.surroundings import MOST_MOVERS, MOVER, STILL, Surroundings

FIXED, STANDING, MOVING = range(3)  # what a beam hit
START_PATIENCE = 3.0  # seconds, besides those that it takes to drive its own radius
UNSEEN_GAP, UNSEEN_POINTS = 0.045, 96  # metres round the outline that are taken to be free at the start


class Percepts(NamedTuple):
    """One row per robot."""

    views: np.ndarray  # (n, lidars, KEPT_VIEWS)
    tracks: np.ndarray
    track_count: np.ndarray
    points: np.ndarray
    is_fixed: np.ndarray
    notes: np.ndarray
    point_count: np.ndarray
    hits: np.ndarray  # (n, beams) of the newest scan
    movers: np.ndarray
    mover_count: np.ndarray


class ScanScratch(NamedTuple):
    ranges: np.ndarray
    places: np.ndarray
    is_moving: np.ndarray
    newest: np.ndarray
    shapes: np.ndarray
    slots: np.ndarray


class Interest(NamedTuple):
    """What a robot needs of a scan."""

    size: float  # metres from the sensor to the far side of the robot
    reach: float  # within which it needs points
    follows_movers: bool


class Perception:
    """A local map and tracks for each of `count` robots. Kernels fill its `store`, by `take_scan` and `show_movers`."""

    def __init__(self, count: int, beams: int, lidars: int = 1) -> None:
        room = (count, MOST_HIDDEN + UNSEEN_POINTS + lidars * beams)
        self.store = Percepts(
            views=np.zeros((count, lidars, KEPT_VIEWS), VIEW),
            tracks=np.zeros((count, MOST_TRACKS), TRACK),
            track_count=np.zeros(count, np.int64),
            points=np.zeros(room, complex),
            is_fixed=np.zeros(room, bool),
            notes=np.zeros(room, NOTE),
            point_count=np.zeros(count, np.int64),
            hits=np.zeros((count, beams), np.int8),
            movers=np.zeros((count, MOST_MOVERS), MOVER),
            mover_count=np.zeros(count, np.int64),
        )
        self.store.views["time"] = -np.inf

    def surroundings(self, worlds: int) -> Surroundings:
        """A view of the store, for robots that are spread evenly over some worlds."""
        parts = (getattr(self.store, name) for name in Surroundings._fields)
        return Surroundings(*(part.reshape(worlds, -1, *part.shape[1:]) for part in parts))


@kernel
def blank_scratch(beams: int) -> ScanScratch:
    return ScanScratch(
        np.empty(beams),
        np.empty(beams, np.complex128),
        np.empty(beams, np.bool_),
        np.empty(1, VIEW),
        np.empty(MOST_SHAPES, SHAPE),
        np.empty(SLOTS, np.int64),
    )


@lean_kernel
def forget(store: Percepts, row: int) -> None:
    store.track_count[row] = store.point_count[row] = store.mover_count[row] = 0
    for views in store.views[row]:
        for view in views:
            view.time = -np.inf


@lean_kernel
def suppose_unseen(store: Percepts, row: int, outline: Outline, centre: complex, facing: complex) -> None:
    """Before the first scan, line the flanks and the tail with points, so that neither moves over unseen ground.

    Scans remove those that they see through. A round robot sweeps nothing as it turns, so it needs only those behind.
    """
    front = -outline.rounding / 2
    for corner in outline.corners if len(outline.corners) > 1 else outline.corners[:0]:
        front = max(front, corner.real)
    for step in range(UNSEEN_POINTS):
        way = complex(math.cos(math.tau * step / UNSEEN_POINTS), math.sin(math.tau * step / UNSEEN_POINTS))
        distance = outline.radius + UNSEEN_GAP
        for _ in range(8):
            distance -= gap_to_point(outline, scaled(way, distance)) - UNSEEN_GAP
        if way.real * distance < front:
            suppose(store, row, centre + scaled(way * facing, distance), SUPPOSED)


@lean_kernel
def suppose(store: Percepts, row: int, place: complex, kind: int) -> None:
    """Take something to be at this place, until beams say otherwise."""
    index = min(store.point_count[row], store.points.shape[1] - 1)
    note = store.notes[row, index]
    note.lidar, note.misses_left, note.time = kind, 0.0, np.inf
    store.points[row, index], store.is_fixed[row, index], store.point_count[row] = place, True, index + 1


@lean_kernel
def withdraw_supposed(store: Percepts, row: int) -> None:
    """For a robot that has not got away from its start within START_PATIENCE. The next scan drops them."""
    for index in range(store.point_count[row]):
        store.is_fixed[row, index] &= store.notes[row, index].lidar != SUPPOSED


@lean_kernel
def take_scan(store: Percepts, row: int, sweep: Sweep, interest: Interest, scratch: ScanScratch) -> None:
    beams = len(sweep.ranges)
    returns = Returns(
        sweep, scratch.ranges[:beams], scratch.places[:beams], scratch.newest, store.views[row, sweep.lidar]
    )
    straighten(sweep, returns.ranges, returns.places)
    fill_view(returns.newest[0], sweep, returns.ranges, returns.places)
    hits = store.hits[row, :beams]
    for beam in range(beams):
        hits[beam] = FIXED
    if interest.follows_movers:
        shapes = scratch.shapes[: find_shapes(returns, scratch.shapes)]
        store.track_count[row] = follow(store.tracks[row], store.track_count[row], shapes, returns)
        _mark_hits(store.tracks[row], shapes, hits)
        keep_view(returns.earlier, returns.newest[0])
    for beam in range(beams):
        scratch.is_moving[beam] = hits[beam] == MOVING
    places, is_fixed, notes = store.points[row], store.is_fixed[row], store.notes[row]
    count = keep_hidden(
        MapPoints(places, is_fixed, notes, store.point_count[row], interest.size), returns, scratch.slots
    )
    kept = MapPoints(places, is_fixed, notes, count, interest.size)
    store.point_count[row] = add_returns(kept, returns, scratch.is_moving, interest.reach)


@lean_kernel
def _mark_hits(tracks: np.ndarray, shapes: np.ndarray, hits: np.ndarray) -> None:
    """A track that has strayed onto a box must not make the map forget it, so what was there before stands."""
    for shape in shapes:
        if shape.track != NO_TRACK and is_body(tracks[shape.track]):
            moves = _velocity(tracks[shape.track]) != 0 and shape.past != HIT
            for beam in range(shape.first, shape.end):
                hits[beam % len(hits)] = MOVING if moves else STANDING


@lean_kernel
def _velocity(track: np.record) -> complex:
    return track.velocity if is_mover(track) and length(track.velocity) >= STILL else 0j


@lean_kernel
def show_movers(store: Percepts, row: int, centre: complex, time: float) -> None:
    """List the movers and standing people that are nearest to a place, where they will be at a time."""
    movers, count = store.movers[row], 0
    for track in store.tracks[row, : store.track_count[row]]:
        if not is_body(track):
            continue
        place, slot = track.centre + scaled(_velocity(track), time - track.time), count
        if count == len(movers):
            slot = _furthest(movers, centre)
            if length(movers[slot].centre - centre) < length(place - centre):
                continue
        mover = movers[slot]
        mover.centre, mover.velocity, mover.radius = place, _velocity(track), track.radius
        mover.unseen_for = track.time - track.seen_at
        count = min(count + 1, len(movers))
    store.mover_count[row] = count


@lean_kernel
def _furthest(movers: np.ndarray, centre: complex) -> int:
    furthest = 0
    for index in range(len(movers)):
        if length(movers[index].centre - centre) > length(movers[furthest].centre - centre):
            furthest = index
    return furthest
