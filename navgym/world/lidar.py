"""A simulated lidar. Each surface shortens the few beams that span it, so a scan costs little more than its beams."""

import math
from typing import NamedTuple

import numpy as np

from navgym.body.state import Bodies
from navgym.compiled import lean_kernel
from navgym.geometry import cross, dot, length, rough_bearing, vector_at
from navgym.level.barriers import Barriers
from navgym.robot.robot import Lidar

BEARING_ERROR = 0.006  # radians, of `rough_bearing`


class Beams(NamedTuple):
    """Evenly spaced beams, counter-clockwise from `first`, which is an angle in the sensor's frame."""

    origin: complex
    facing: complex  # the unit vector of the sensor's x axis
    first: float
    step: float
    directions: np.ndarray  # (beams,) complex unit vectors in the sensor's frame
    reach: float


def beam_angles(fov: float, beams: int) -> np.ndarray:
    """Radians, from the right edge of `fov` degrees to its left."""
    return Lidar(fov=fov, beams=beams).angles


@lean_kernel
def cast_on_level(pool: Barriers, level: int, beams: Beams, ranges: np.ndarray) -> None:
    """Set `ranges` to each beam's distance to the first face or pillar, or to `reach`."""
    for beam in range(len(beams.directions)):
        ranges[beam] = beams.reach
    root, inverse = pool.roots[level], beams.facing.conjugate()
    index, x, y = root, beams.origin.real, beams.origin.imag
    while index < pool.nodes[root].skip:
        node = pool.nodes[index]
        if (node.x - x) ** 2 + (node.y - y) ** 2 > (node.radius + beams.reach) ** 2:
            index = node.skip
            continue
        index += 1
        for member in range(node.first, node.first if node.second else node.end):
            barrier = pool.barriers[member]
            start = complex(barrier.x - x, barrier.y - y) * inverse
            if barrier.length > 0:
                span = complex(barrier.along_x * barrier.length, barrier.along_y * barrier.length) * inverse
                cast_on_face(start, start + span, beams, ranges)
            elif barrier.thickness > 0:
                cast_on_disc(start, barrier.thickness, beams, ranges)


@lean_kernel
def cast_on_bodies(bodies: Bodies, world: int, own: int, beams: Beams, ranges: np.ndarray) -> None:
    """Shorten `ranges` by the discs of the present bodies other than `own`."""
    for other in range(bodies.present.shape[1]):
        if other != own and bodies.present[world, other]:
            centre = (vector_at(bodies.position, world, other) - beams.origin) * beams.facing.conjugate()
            cast_on_disc(centre, bodies.radius[world, other], beams, ranges)


@lean_kernel
def cast_on_face(start: complex, end: complex, beams: Beams, ranges: np.ndarray) -> None:
    """Shorten `ranges` by a face in the sensor's frame. It shows only its right side."""
    area = cross(start, end)
    if area >= 0:
        return
    right = rough_bearing(end)
    width = rough_bearing(start * end.conjugate())
    for lap in range(3):
        for beam in _spanned(right, width, lap, beams):
            way = beams.directions[beam]
            if cross(end, way) >= 0 and cross(way, start) >= 0:
                ranges[beam] = min(ranges[beam], area / cross(way, end - start))


@lean_kernel
def cast_on_disc(centre: complex, radius: float, beams: Beams, ranges: np.ndarray) -> None:
    """Shorten `ranges` by a disc in the sensor's frame."""
    distance = length(centre)
    if distance <= radius or distance - radius > beams.reach:
        return
    tangent_squared = distance * distance - radius * radius
    half = min(radius / math.sqrt(tangent_squared), math.pi / 2)  # a little over the true angle
    right = rough_bearing(centre) - half
    for lap in range(3):
        for beam in _spanned(right, 2 * half, lap, beams):
            along = dot(centre, beams.directions[beam])
            if along > 0 and along * along >= tangent_squared:
                ranges[beam] = min(ranges[beam], along - math.sqrt(along * along - tangent_squared))


@lean_kernel
def _spanned(right: float, width: float, lap: int, beams: Beams) -> range:
    """The beams in and just beside a span of bearings, taken one turn back, as it is, or one turn on."""
    low = right + (lap - 1) * math.tau - beams.first - BEARING_ERROR
    high, per_step = low + width + 3 * BEARING_ERROR, 1 / beams.step
    return range(max(math.ceil(low * per_step), 0), min(math.floor(high * per_step) + 1, len(beams.directions)))
