"""Filling bots' worlds from laser scans alone."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel
from navgym.geometry import length
from navgym.world.raycast.fan_kernels import Scan
from navgym_agents.pilot.laser.tracking import CLUSTER, KNOT, Surfaces, find_clusters, smooth, track
from navgym_agents.pilot.laser.view import PosedScan, beam_spread
from navgym_agents.pilot.local_worlds import LocalWorlds, WorldArrays, add_disc, add_wall, all_fitted, clear_world

BLIND_DISTANCE = 0.5  # metres taken to be free along a heading that no beam reports on
LEAST_THICKNESS, MOST_THICKNESS = 0.002, 0.03  # metres; a point stands for the surface up to the next beam
NO_POINTS = np.empty(0, complex)


class LaserScan(NamedTuple):
    """One scan per bot, in metres."""

    ranges: np.ndarray  # (n, beams): infinite where nothing is in range, NaN where nothing is known
    angles: np.ndarray  # (beams,) rising, in the bot's frame
    sensor: np.ndarray  # (n,) complex: where it is on the floor
    heading: np.ndarray  # (n,) the bot's
    noise: np.ndarray  # (n,) standard deviation of a range
    elapsed: np.ndarray  # (n,) seconds since the last scan; 0 estimates no velocities
    wanted: np.ndarray  # (n,) bool


class Traces(NamedTuple):
    """One row per bot of what a scan showed."""

    points: np.ndarray
    knots: np.ndarray
    clusters: np.ndarray
    cluster_count: np.ndarray
    sensor: np.ndarray
    heading: np.ndarray
    angles: np.ndarray  # one row for all
    ranges: np.ndarray  # smoothed


class LaserReader:
    """Finds the points of each bot's scans, and shows them in its world: as thin pillars, or as discs if they move."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._now, self._before = self._blank(0), self._blank(0)

    def forget(self, mask: np.ndarray) -> None:
        self._now.cluster_count[mask] = 0

    def trace(self, sweep: LaserScan) -> None:
        """Find the scan's points and their velocities."""
        if len(self._before.angles) != len(sweep.angles):
            self._before = self._blank(len(sweep.angles))
        self._now, self._before = self._before, self._now
        self._now.angles[:], self._now.sensor[:], self._now.heading[:] = sweep.angles, sweep.sensor, sweep.heading
        _trace(sweep, self._now, self._before)

    def show(
        self, worlds: LocalWorlds, remembered: np.ndarray = NO_POINTS, lead: float = 0.0, scale: float = 1.0
    ) -> None:
        """Fill the worlds with the points as they will be in `lead` seconds, and with some `remembered` ones.

        `scale` is the real metres in one of the worlds'.
        """
        worlds.fill(_add_obstacles, self._now, remembered, float(lead), scale)

    def clusters(self, world: int) -> np.ndarray:
        return self._now.clusters[world, : self._now.cluster_count[world]]

    def points(self, world: int) -> tuple[np.ndarray, np.ndarray]:
        """One bot's points, and the cluster of each."""
        clusters = self.clusters(world)
        each = np.repeat(clusters, clusters["end_point"] - clusters["first_point"])
        return self._now.points[world, : len(each)], each

    def view(self, world: int) -> PosedScan:
        """One bot's smoothed scan."""
        now = self._now
        return PosedScan(now.sensor[world], now.heading[world], now.angles, now.ranges[world])

    def beams(self, world: int) -> np.ndarray:
        """The beam of each of one bot's points."""
        ranges = self._now.ranges[world]
        order = (np.arange(len(ranges)) + _first_beam(ranges)) % len(ranges)
        return order[ranges[order] < np.inf]

    def sweep_known(self, worlds: LocalWorlds, scan: Scan) -> None:
        """Sweep the fans, and cut short the headings that no beam reports on."""
        worlds.sweep(scan)
        if len(self._now.angles):
            _shorten_blind(scan, self._now, worlds.team.heading - self._now.heading)

    def _blank(self, beams: int) -> Traces:
        shape = (self._count, beams)
        return Traces(
            points=np.zeros(shape, complex),
            knots=np.zeros(shape, KNOT),
            clusters=np.zeros(shape, CLUSTER),
            cluster_count=np.zeros(self._count, int),
            sensor=np.zeros(self._count, complex),
            heading=np.zeros(self._count),
            angles=np.zeros(beams),
            ranges=np.zeros(shape),
        )


@lean_kernel
def _trace(sweep: LaserScan, now: Traces, before: Traces) -> None:
    for world in range(len(sweep.ranges)):
        if not sweep.wanted[world]:
            now.cluster_count[world] = 0
            continue
        noise, points = sweep.noise[world], now.points[world]
        smooth(sweep.ranges[world], noise, now.ranges[world])
        view = PosedScan(now.sensor[world], now.heading[world], now.angles, now.ranges[world])
        knots, clusters = now.knots[world], now.clusters[world]
        count = _place_points(view, points)
        now.cluster_count[world] = found = find_clusters(points[:count], noise, Surfaces(knots, clusters, view))
        earlier = before.clusters[world, : before.cluster_count[world]]
        if sweep.elapsed[world] > 0 and len(earlier):
            last_view = PosedScan(before.sensor[world], before.heading[world], before.angles, before.ranges[world])
            surfaces = Surfaces(before.knots[world, : earlier[-1].end_knot], earlier, last_view)
            track(Surfaces(knots, clusters[:found], view), surfaces, sweep.elapsed[world], noise)


@lean_kernel
def _place_points(view: PosedScan, points: np.ndarray) -> int:
    start, count = _first_beam(view.ranges), 0
    for step in range(len(view.ranges)):
        beam = (start + step) % len(view.ranges)
        if view.ranges[beam] < np.inf:
            points[count] = view.sensor + cmath.rect(view.ranges[beam], view.heading + view.angles[beam])
            count += 1
    return count


@lean_kernel
def _first_beam(ranges: np.ndarray) -> int:
    """The longest, so that the seam of a full circle cuts nothing in two."""
    longest = 0
    for beam in range(len(ranges)):
        if not ranges[beam] <= ranges[longest]:
            longest = beam
        if not ranges[longest] < np.inf:
            break
    return longest


@lean_kernel
def _add_obstacles(arrays: WorldArrays, traces: Traces, remembered: np.ndarray, lead: float, scale: float) -> bool:
    spread = beam_spread(traces.angles)
    for world in range(len(traces.ranges)):
        clear_world(arrays, world)
        sensor = traces.sensor[world]
        for cluster in traces.clusters[world, : traces.cluster_count[world]]:
            velocity = cluster.velocity / scale
            for point in traces.points[world, cluster.first_point : cluster.end_point]:
                thickness = _thickness(point - sensor, spread) / scale
                if cluster.age:
                    add_disc(arrays, world, point / scale + velocity * lead, velocity, thickness, False)
                else:
                    add_wall(arrays, world, point / scale, 0j, thickness, 0j, 0j)
        for point in remembered:
            add_wall(arrays, world, point / scale, 0j, _thickness(point - sensor, spread) / scale, 0j, 0j)
    return all_fitted(arrays)


@lean_kernel
def _thickness(offset: complex, spread: float) -> float:
    return min(max(length(offset) * spread / 2, LEAST_THICKNESS), MOST_THICKNESS)


@lean_kernel
def _shorten_blind(scan: Scan, traces: Traces, turned: np.ndarray) -> None:
    """`turned` is the angle from each scan's frame to the fan's, which for a holonomic bot faces its waypoint."""
    rays = scan.directions.shape[1]
    least_cosine = math.cos(max(math.pi / max(rays, 16), math.pi / len(traces.angles) + 1e-6))
    for world in range(len(traces.ranges)):
        for ray in range(rays if scan.wanted[world, 0] else 0):
            angle = math.atan2(scan.directions[1, ray], scan.directions[0, ray]) + turned[world]
            if not _is_reported(traces.ranges[world], traces.angles, angle, least_cosine):
                for channel in range(scan.distances.shape[2]):
                    scan.distances[world, 0, channel, ray] = min(scan.distances[world, 0, channel, ray], BLIND_DISTANCE)


@lean_kernel
def _is_reported(ranges: np.ndarray, angles: np.ndarray, angle: float, least_cosine: float) -> bool:
    """Whether a beam near this angle knows anything. The search goes outwards from where an even spread puts it."""
    share = (angle - angles[0]) % math.tau / max(angles[-1] - angles[0], 1e-9)
    guess = int(min(share, 1.0) * (len(angles) - 1))
    for step in range(len(angles)):
        beam = (guess + (step + 1) // 2 * (1 if step % 2 else -1)) % len(angles)
        if not math.isnan(ranges[beam]) and math.cos(angles[beam] - angle) >= least_cosine:
            return True
    return False
