"""Taking in a scan: forget the points that it sees through, and remember those that it hits."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.geometry import dot, length, scaled
from navgym.memory.state import MAX_POINTS, REACH, Store, locate
from navgym.planning.follower import LOOKAHEAD
from navgym.planning.points import COMFORT, clearance_of, cost_at

SPACING = 0.25  # radii: the side of a cell that holds one point
SIGHT = 100.0  # radii; further returns are left for later
SECTORS = 1024
WIDEST_GAP = 0.2  # radians between two beams, beyond which nothing is known of what lies between them
THINNEST = 0.5  # radii; a point is forgotten only where the beams are close enough to hit something this wide
NEAR = LOOKAHEAD + 8.0  # radii, with room to move until the next scan


class Scans(NamedTuple):
    """One scan each for some bots, in metres and radians."""

    rows: np.ndarray  # (n,) whose they are
    sensor: np.ndarray  # (n,) complex: where it is
    heading: np.ndarray  # (n,) where the angle 0 points
    angles: np.ndarray  # (beams,) rising
    ranges: np.ndarray  # (n, beams): `range` or more where nothing was hit, NaN where nothing is known
    moving: np.ndarray  # (n, beams) bool: what the beam hit is moving, and not worth remembering
    range: np.ndarray  # (n,)
    noise: np.ndarray  # (n,) the standard deviation of a range


@kernel
def take_scans(first: int, end: int, store: Store, scans: Scans, directions: np.ndarray) -> None:
    """`directions` are the beams' angles as unit vectors."""
    free = np.empty(SECTORS, np.float32)
    taken = np.empty((int(2 * SIGHT / SPACING) + 4) ** 2 // 8 + 1, np.uint8)
    for scan in range(first, end):
        row = scans.rows[scan]
        bot, sensor = store.bot[row], locate(store, row, scans.sensor[scan])
        sight = min(scans.range[scan] / bot.radius, SIGHT)
        _find_free(scans, scan, directions, bot.radius, free)
        _forget(store, row, sensor, cmath.rect(1.0, -scans.heading[scan]), free)
        _make_room(store, row, sensor, min(len(directions), MAX_POINTS // 2))
        known = bot.points
        _remember(store, scans, scan, directions, sensor, sight, taken)
        _reassess_route(store, row, known)
        _put_near_first(store, row, sensor)


@lean_kernel
def _sector(direction: complex) -> int:
    """Rises with the angle, like atan2 at a tenth of the cost."""
    share = direction.real / (abs(direction.real) + abs(direction.imag) + 1e-12)
    return min(int((1 - share if direction.imag >= 0 else 3 + share) * (SECTORS / 4)), SECTORS - 1)


@lean_kernel
def _find_free(scans: Scans, scan: int, directions: np.ndarray, radius: float, free: np.ndarray) -> None:
    """How far each sector is surely empty: as far as the shortest beam in it or next to it. Negative if unknown."""
    ranges, beams, before = scans.ranges[scan], len(directions), -1
    margin = SPACING + 2 * scans.noise[scan] / radius
    free[:] = -1.0
    for beam in range(beams):
        if not math.isnan(ranges[beam]):
            before = beam
    for beam in range(beams):
        if math.isnan(ranges[beam]):
            continue
        gap = scans.angles[beam] - scans.angles[before] + (math.tau if before >= beam else 0.0)
        if 0 < gap < WIDEST_GAP:
            shorter = min(ranges[before], ranges[beam], scans.range[scan]) / radius
            distance = max(min(shorter - margin, THINNEST / gap), 0.0)
            start = _sector(directions[before])
            for step in range((_sector(directions[beam]) - start) % SECTORS + 1):
                sector = (start + step) % SECTORS
                free[sector] = distance if free[sector] < 0 else min(free[sector], distance)
        before = beam


@lean_kernel
def _forget(store: Store, row: int, sensor: complex, into_scan: complex, free: np.ndarray) -> None:
    bot, x, y, kept, furthest = store.bot[row], store.x[row], store.y[row], 0, 0.0
    for distance in free:
        furthest = max(furthest, distance)
    for point in range(bot.points):
        offset = complex(x[point], y[point]) - sensor
        squared = dot(offset, offset)
        if squared < furthest**2 and squared < max(free[_sector(offset * into_scan)], 0.0) ** 2:
            bot.forgotten += 1
        elif max(abs(offset.real), abs(offset.imag)) < REACH:
            x[kept], y[kept], kept = x[point], y[point], kept + 1
    bot.points = kept


@lean_kernel
def _make_room(store: Store, row: int, sensor: complex, wanted: int) -> None:
    """Forget the furthest points."""
    bot, x, y, reach = store.bot[row], store.x[row], store.y[row], 1.5 * REACH
    while bot.points + wanted > MAX_POINTS:
        kept, reach = 0, 0.9 * reach
        for point in range(bot.points):
            if length(complex(x[point], y[point]) - sensor) < reach:
                x[kept], y[kept], kept = x[point], y[point], kept + 1
        bot.points = kept


@lean_kernel
def _remember(
    store: Store, scans: Scans, scan: int, directions: np.ndarray, sensor: complex, sight: float, taken: np.ndarray
) -> None:
    """Add the returns whose cells are empty. `taken` has a bit for each cell in sight."""
    row, side = scans.rows[scan], int(2 * sight / SPACING) + 4
    bot, x, y = store.bot[row], store.x[row], store.y[row]
    corner = complex(math.floor((sensor.real - sight) / SPACING), math.floor((sensor.imag - sight) / SPACING))
    taken[: side * side // 8 + 1] = 0
    for point in range(bot.points):
        _take_cell(taken, side, corner, x[point], y[point])
    turn = cmath.rect(1 / bot.radius, scans.heading[scan])
    limit = min(scans.range[scan] * (1 - 1e-6), sight * bot.radius)
    for beam in range(len(directions)):
        if 0 < scans.ranges[scan, beam] < limit and not scans.moving[scan, beam] and bot.points < MAX_POINTS:
            place = sensor + scaled(directions[beam] * turn, scans.ranges[scan, beam])
            x[bot.points], y[bot.points] = place.real, place.imag
            bot.points += _take_cell(taken, side, corner, x[bot.points], y[bot.points])


@lean_kernel
def _take_cell(taken: np.ndarray, side: int, corner: complex, x: float, y: float) -> bool:
    """Whether the cell was empty."""
    column, line = x / SPACING - corner.real, y / SPACING - corner.imag
    if not (0 <= column < side and 0 <= line < side):
        return False
    cell = int(line) * side + int(column)
    was_empty = not taken[cell >> 3] & (1 << (cell & 7))
    taken[cell >> 3] |= 1 << (cell & 7)
    return was_empty


@lean_kernel
def _reassess_route(store: Store, row: int, first_new: int) -> None:
    bot, route = store.bot[row], store.route[row]
    x, y = store.x[row, first_new : bot.points], store.y[row, first_new : bot.points]
    index = bot.passed
    while len(x) and index < bot.path_points:
        point = route[index]
        clearance = clearance_of(x, y, point.place, point.place)
        if clearance < point.clearance:
            bot.added_cost += (cost_at(clearance) - cost_at(point.clearance)) / 2
            if clearance < 1 <= point.clearance:
                bot.first_blocked = min(bot.first_blocked, index)
            point.clearance = clearance
        index += max(int(clearance - COMFORT), 1)  # the route's points are less than a radius apart


@lean_kernel
def _put_near_first(store: Store, row: int, sensor: complex) -> None:
    bot, x, y, near = store.bot[row], store.x[row], store.y[row], 0
    for point in range(bot.points):
        if (x[point] - sensor.real) ** 2 + (y[point] - sensor.imag) ** 2 < NEAR**2:
            x[near], y[near], x[point], y[point] = x[point], y[point], x[near], y[near]
            near += 1
    bot.near = near
