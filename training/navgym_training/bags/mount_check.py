"""The mount under which a bag's scans agree best with its odometry."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import KDTree

from navgym.geometry import as_pairs
from navgym_training.bags.reading import RecordedScan

MOST_PAIRS, LEAST_PAIRS, PROBES = 16, 3, 100
APART, TURNED, LONGEST_WAIT = 0.6, 0.6, 5.0  # metres or radians between the scans of a pair, and seconds
WORST = 0.3  # metres by which a return can miss
CLEARLY, NOTABLY = 0.6, 0.02  # the share of the misfit that another mount leaves, and the metres that it saves


class Pair(NamedTuple):
    earlier: KDTree  # of returns in the lidar's frame
    later: np.ndarray
    move: complex  # of the robot, in its earlier frame
    turn: complex


def better_mount(
    scans: list[RecordedScan], poses: np.ndarray, mount: tuple[float, ...], upside_down: bool
) -> tuple[np.ndarray, bool] | None:
    """An (x, y, yaw), and whether the lidar is upside down. None if the given ones do about as well."""
    pairs = _pairs(scans, poses)
    if len(pairs) < LEAST_PAIRS:
        return None
    given = _misfit(np.array(mount), upside_down, pairs)
    yaws = mount[2] + np.linspace(-math.pi, math.pi, 36, endpoint=False)
    tried = [(np.array([*mount[:2], yaw]), flipped) for yaw in yaws for flipped in (upside_down, not upside_down)]
    start, flipped = min(
        tried, key=lambda each: _misfit(each[0], each[1], pairs) + NOTABLY / 4 * (each[1] != upside_down)
    )
    options = {"initial_simplex": start + 0.1 * np.eye(4, 3, -1), "xatol": 0.005, "fatol": 1e-4, "maxfev": 120}
    best = minimize(_misfit, start, (flipped, pairs), "Nelder-Mead", options=options)
    if best.fun > min(CLEARLY * given, given - NOTABLY):
        return None
    return np.array([*best.x[:2], math.remainder(best.x[2], math.tau)]), flipped


def _pairs(scans: list[RecordedScan], poses: np.ndarray) -> list[Pair]:
    places, ends, first = poses[:, 0] + 1j * poses[:, 1], [], 0
    for index, scan in enumerate(scans):
        if scan.recorded - scans[first].recorded > LONGEST_WAIT:
            first = index
        elif abs(places[index] - places[first]) > APART or abs(poses[index, 2] - poses[first, 2]) > TURNED:
            ends.append((first, index))
            first = index
    pairs = []
    for first, last in ends[:: len(ends) // MOST_PAIRS + 1]:
        earlier, later, back = _returns(scans[first]), _returns(scans[last]), np.exp(-1j * poses[first, 2])
        if min(len(earlier), len(later)) >= PROBES // 4:
            probes, turn = later[:: len(later) // PROBES + 1], np.exp(1j * poses[last, 2]) * back
            pairs.append(Pair(KDTree(as_pairs(earlier)), probes, (places[last] - places[first]) * back, turn))
    return pairs


def _returns(scan: RecordedScan) -> np.ndarray:
    is_return = (scan.ranges > max(scan.range_min, 0.0)) & (scan.ranges < scan.range_max)
    return scan.ranges[is_return] * np.exp(1j * scan.angles[is_return])


def _misfit(mount: np.ndarray, upside_down: bool, pairs: list[Pair]) -> float:
    place, facing, misses = complex(*mount[:2]), np.exp(1j * mount[2]), []
    for pair in pairs:
        on_robot = place + (pair.later.conj() if upside_down else pair.later) * facing
        seen = (pair.move + on_robot * pair.turn - place) / facing
        distances = pair.earlier.query(as_pairs(seen.conj() if upside_down else seen), distance_upper_bound=WORST)[0]
        misses.append(np.minimum(distances, WORST).mean())
    return float(np.mean(misses))
