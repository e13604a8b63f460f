"""From a laser's ranges to points, and from two scans in a row to the points' velocities.

A scan is cut into clusters at jumps and notches. A small cluster that does not lie on the last scan's surfaces is
slid onto the cluster that it fits best (point-to-line ICP); the slide over the time between is its velocity.
It starts to move only if it has entered or left space that the other scan saw to be free.
Places are complex numbers, in a frame that is fixed to the floor.
"""

import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel
from navgym.geometry import length
from navgym_agents.pilot.laser.view import PosedScan, ranges_towards

JUMP = 0.2  # metres between neighbouring points of different things
NOTCH = 0.1  # metres by which the range peaks between two things that touch
SPACING = 0.06  # metres; the points of a cluster are averaged into knots at least this far apart
WIDEST_MOVER = 1.5  # metres
THINNEST_MOVER = 0.05  # metres; the range of a thinner thing jumps as beams fall partly past it
FASTEST_MOVER = 3.0  # metres a second
MISFIT = 0.12  # metres; a knot further than this from a surface is not on it
EXACT = 0.004  # metres of misfit that even a perfect sensor shows
STIFFNESS = 0.03  # holds a slide to its first guess in directions that the outline says nothing of
SEEN_SHARE = 0.5  # of its slide, the least by which the other scan must see past a thing that starts to move
SLIDES = 4
SMOOTHED_BEAMS = 3  # on either side

KNOT = np.dtype([("place", "c16"), ("normal", "c16")])  # the normal of a lone knot is 0
CLUSTER = np.dtype(
    [("centre", "c16"), ("velocity", "c16"), ("width", "f8"), ("age", "i8")]
    + [(name, "i8") for name in ("first_point", "end_point", "first_knot", "end_knot")]
)


class Surfaces(NamedTuple):
    """One scan's surfaces."""

    knots: np.ndarray
    clusters: np.ndarray
    beams: PosedScan


@lean_kernel
def smooth(ranges: np.ndarray, noise: float, smoothed: np.ndarray) -> None:
    """Average each range with those beside it that noise could account for, as many on one side as on the other."""
    for beam in range(len(ranges)):
        total, count = ranges[beam], 1
        for step in range(1, min(SMOOTHED_BEAMS, beam, len(ranges) - 1 - beam) + 1):
            left, right = ranges[beam - step], ranges[beam + step]
            if not (abs(left - ranges[beam]) < 4 * noise and abs(right - ranges[beam]) < 4 * noise):
                break
            total, count = total + left + right, count + 2
        smoothed[beam] = total / count


@lean_kernel
def find_clusters(points: np.ndarray, noise: float, outline: Surfaces) -> int:
    """Cut the points, which are in order of their beams, into clusters, and count those."""
    count, first, notch = 0, 0, NOTCH + 2 * noise
    while first < len(points):
        end = _end_of_cluster(points, first, outline.beams.sensor, JUMP + 2 * noise, notch)
        cluster = outline.clusters[count]
        cluster.first_point, cluster.end_point, cluster.velocity, cluster.age = first, end, 0j, 0
        cluster.first_knot = outline.clusters[count - 1].end_knot if count else 0
        _tie_knots(points[first:end], SPACING + 2 * noise, cluster, outline.knots)
        count, first = count + 1, end
    return count


@lean_kernel
def _end_of_cluster(points: np.ndarray, first: int, sensor: complex, jump: float, notch: float) -> int:
    low = high = length(points[first] - sensor)
    peak = first
    for index in range(first + 1, len(points)):
        if length(points[index] - points[index - 1]) > jump:
            return index
        distance = length(points[index] - sensor)
        if high - low > notch and high - distance > notch:
            return peak + 1
        if distance < low:
            low = high = distance
        elif distance > high:
            high, peak = distance, index
    return len(points)


@lean_kernel
def _tie_knots(points: np.ndarray, spacing: float, cluster: np.record, knots: np.ndarray) -> None:
    end, first, total, centre = cluster.first_knot, 0, 0j, 0j
    for index in range(len(points)):
        total += points[index]
        if index + 1 == len(points) or length(points[index + 1] - points[first]) > spacing:
            knots[end].place = total / (index + 1 - first)
            centre += knots[end].place
            end, first, total = end + 1, index + 1, 0j
    for index in range(cluster.first_knot, end):
        along = knots[min(index + 1, end - 1)].place - knots[max(index - 1, cluster.first_knot)].place
        knots[index].normal = 1j * along / max(length(along), 1e-12)
    cluster.end_knot, cluster.centre, cluster.width = end, centre / (end - cluster.first_knot), 0.0
    for point in points:
        cluster.width = max(cluster.width, 2 * length(point - cluster.centre))


@lean_kernel
def track(now: Surfaces, before: Surfaces, elapsed: float, noise: float) -> None:
    """Give the clusters that have moved their velocities."""
    for cluster in now.clusters:
        if cluster.width > WIDEST_MOVER or cluster.end_point - cluster.first_point < 2:
            continue
        knots = now.knots[cluster.first_knot : cluster.end_knot]
        source, shift, least = -1, 0j, MISFIT / 2
        for index in range(len(before.clusters)):
            earlier = before.clusters[index]
            step = cluster.centre - earlier.centre
            if earlier.width > WIDEST_MOVER or length(step) > FASTEST_MOVER * elapsed + cluster.width / 2:
                continue
            surface = before.knots[earlier.first_knot : earlier.end_knot]
            slide = _slide_onto(knots, surface, earlier.velocity * elapsed if earlier.age else step)
            misfit = _misfit(knots, surface, slide) + 0.1 * length(slide - earlier.velocity * elapsed)
            if misfit < least and length(slide) < FASTEST_MOVER * elapsed:
                source, shift, least = index, slide, misfit
        if source < 0:
            continue
        earlier = before.clusters[source]
        # A thing that was moving needs less proof than one that starts to.
        proof = 0.0 if earlier.age else EXACT + 0.4 * noise
        surface = before.knots[earlier.first_knot : earlier.end_knot]
        depth = max(EXACT + noise, SEEN_SHARE * length(shift))
        crossed = _seen_through(knots, before.beams, depth) + _seen_through(surface, now.beams, depth) >= 1
        if not (earlier.age or (crossed and cluster.width >= THINNEST_MOVER)):
            continue
        fit = _misfit(knots, surface, shift)
        if _misfit(knots, before.knots, 0j) > (0.8 if earlier.age else 1.5) * fit + proof:
            trust = max(1 / (earlier.age + 1), elapsed / (elapsed + 5 * noise))
            cluster.velocity = earlier.velocity + trust * (shift / elapsed - earlier.velocity)
            cluster.age = earlier.age + 1


@lean_kernel
def _seen_through(knots: np.ndarray, other: PosedScan, depth: float) -> float:
    """How surely the other scan saw past these places: 1 if it hit something behind one.

    No return behind any of them counts a half, since dark and shiny surfaces drop out.
    """
    empty = 0
    for knot in knots:
        reach = ranges_towards(other, knot.place)[0]
        if length(knot.place - other.sensor) + depth < reach < np.inf:
            return 1.0
        empty += reach == np.inf
    return 0.5 if empty == len(knots) else 0.0


@lean_kernel
def _offset_from(surface: np.ndarray, place: complex) -> tuple[float, complex]:
    """The signed distance from the surface along its normal, and that normal; 0 for a place that is past its end."""
    nearest, least = 0, np.inf
    for index in range(len(surface)):
        offset = place - surface[index].place
        square = offset.real * offset.real + offset.imag * offset.imag
        if square < least:
            nearest, least = index, square
    if least > (2 * MISFIT) ** 2:
        return MISFIT, 0j
    offset, normal = place - surface[nearest].place, surface[nearest].normal
    if normal == 0:
        return math.sqrt(least), 0j
    return offset.real * normal.real + offset.imag * normal.imag, normal


@lean_kernel
def _misfit(knots: np.ndarray, surface: np.ndarray, shift: complex) -> float:
    total = 0.0
    for knot in knots:
        total += min(abs(_offset_from(surface, knot.place - shift)[0]), MISFIT)
    return total / len(knots)


@lean_kernel
def _slide_onto(knots: np.ndarray, surface: np.ndarray, guess: complex) -> complex:
    """The shift that, taken away, lays the knots on the surface: least squares, damped towards the guess."""
    shift = guess
    for _ in range(SLIDES):
        xx, xy, yy, pull = STIFFNESS, 0.0, STIFFNESS, STIFFNESS * (guess - shift)
        for knot in knots:
            distance, normal = _offset_from(surface, knot.place - shift)
            weight = 1 / (1 + (4 * distance / MISFIT) ** 2)
            xx, yy = xx + weight * normal.real**2, yy + weight * normal.imag**2
            xy, pull = xy + weight * normal.real * normal.imag, pull + weight * distance * normal
        shift += complex(yy * pull.real - xy * pull.imag, xx * pull.imag - xy * pull.real) / (xx * yy - xy * xy)
    return shift
