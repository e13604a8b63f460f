"""Showing what Perception knows to a controller for discs: points as thin pillars, and movers as discs."""

import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel
from navgym.geometry import dot, length, scaled, vector_at
from navgym.robot.surroundings import Surroundings
from navgym.sensing.local_worlds import BOT, LocalWorlds, WorldArrays, add_disc, add_wall, all_fitted, clear_world
from navgym.world.raycast.fan_kernels import Scan

BLIND_DISTANCE = 0.5  # metres taken to be free along a heading that no beam reports on
LEAST_THICKNESS, MOST_THICKNESS = 0.002, 0.03  # metres; a point stands for the surface up to the next beam
CORE_REACH = 2.0  # metres beyond its core, within which a robot that is not round sees more than one pillar for a point
POINT = np.zeros(1, complex)


class Showing(NamedTuple):
    around: Surroundings  # of one robot in each world
    spread: float  # the angle between beams
    scale: float  # real metres in one of the worlds'
    # A robot that is not round is these places, from its centre, grown by its disc. An obstacle is shown once for each.
    core: np.ndarray = POINT


def show(worlds: LocalWorlds, showing: Showing) -> None:
    worlds.fill(_add_obstacles, showing)


@lean_kernel
def _add_obstacles(arrays: WorldArrays, showing: Showing) -> bool:
    around, per_metre, size = showing.around, 1 / showing.scale, 0.0
    for place in showing.core:
        size = max(size, length(place))
    for world in range(len(around.points)):
        clear_world(arrays, world)
        centre = scaled(vector_at(arrays.bodies.position, world, BOT), showing.scale)
        for mover in around.movers[world, 0, : around.mover_count[world, 0]]:
            place = scaled(mover.centre - _towards(showing.core, mover.centre - centre), per_metre)
            add_disc(arrays, world, place, scaled(mover.velocity, per_metre), mover.radius * per_metre, False)
        for index in range(around.point_count[world, 0]):
            point, offset = around.points[world, 0, index], around.points[world, 0, index] - centre
            if not around.is_fixed[world, 0, index]:
                continue
            thickness = min(max(length(offset) * showing.spread / 2, LEAST_THICKNESS), MOST_THICKNESS) * per_metre
            if length(offset) > size + CORE_REACH:
                add_wall(
                    arrays, world, scaled(point - _towards(showing.core, offset), per_metre), 0j, thickness, 0j, 0j
                )
                continue
            for place in showing.core:
                add_wall(arrays, world, scaled(point - place, per_metre), 0j, thickness, 0j, 0j)
    return all_fitted(arrays)


@lean_kernel
def _towards(core: np.ndarray, offset: complex) -> complex:
    """The place of the core that is nearest to an offset."""
    nearest = core[0]
    for place in core:
        if dot(offset - place, offset - place) < dot(offset - nearest, offset - nearest):
            nearest = place
    return nearest


@lean_kernel
def shorten_blind(scan: Scan, angles: np.ndarray, is_known: np.ndarray, turned: np.ndarray) -> None:
    """Cut short the headings that no beam reports on. `turned` is the angle from each scan's frame to the fan's."""
    rays = scan.directions.shape[1]
    least_cosine = math.cos(max(math.pi / max(rays, 16), math.pi / len(angles) + 1e-6))
    for world in range(len(is_known)):
        for ray in range(rays if scan.wanted[world, 0] else 0):
            angle = math.atan2(scan.directions[1, ray], scan.directions[0, ray]) + turned[world]
            if not _is_reported(is_known[world], angles, angle, least_cosine):
                for channel in range(scan.distances.shape[2]):
                    scan.distances[world, 0, channel, ray] = min(scan.distances[world, 0, channel, ray], BLIND_DISTANCE)


@lean_kernel
def _is_reported(is_known: np.ndarray, angles: np.ndarray, angle: float, least_cosine: float) -> bool:
    """Whether a beam near this angle knows anything. The search goes outwards from where an even spread puts it."""
    share = (angle - angles[0]) % math.tau / max(angles[-1] - angles[0], 1e-9)
    guess = int(min(share, 1.0) * (len(angles) - 1))
    for step in range(len(angles)):
        beam = (guess + (step + 1) // 2 * (1 if step % 2 else -1)) % len(angles)
        if is_known[beam] and math.cos(angles[beam] - angle) >= least_cosine:
            return True
    return False
