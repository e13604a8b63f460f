"""What MPPI plans among: a costmap of the distances to walls round the bot, and the discs that move."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navgym.body.state import Bodies
from navgym.compiled import lean_kernel
from navgym.controllers import Team
from navgym.geometry import length, vector_at
from navgym.level.barriers import Barriers
from navgym.robot.surroundings import MOVER, Surroundings
from navgym.world.lidar import Beams, cast_on_level

CELLS, BEAMS = 160, 360  # along a side of the costmap, and round a disc
DIRECTIONS = np.exp(1j * np.linspace(-math.pi, math.pi, BEAMS, endpoint=False))
DISC = np.zeros((1, 1), complex)
PROBES = 8  # places on an outline at which the costmap is read


class MppiScene(NamedTuple):
    """A wheeled Robot has `around`. A disc has the barriers and the visible bodies, and empty surroundings."""

    around: Surroundings
    probes: np.ndarray  # (models, k) complex
    rounding: np.ndarray  # (models,) metres round them; NaN for a disc's own radius
    barriers: Barriers
    visible: np.ndarray
    directions: np.ndarray


def robot_scene(team: Team) -> MppiScene:
    assert team.fleet is not None and team.surroundings is not None
    robots = team.fleet.robots
    is_round = all(robot.footprint is None for robot in robots)
    probes = np.array([_probes(robot.corners, 1 if is_round else PROBES) for robot in robots])
    return MppiScene(
        team.surroundings, probes, team.fleet.models.each["rounding"].copy(), team.barriers, team.visible, DIRECTIONS
    )


def _probes(corners: np.ndarray, count: int) -> np.ndarray:
    """The corners that stick out furthest, and the middles of the edges."""
    places = np.concatenate([corners, (corners + np.roll(corners, 1)) / 2])
    return np.resize(places[np.argsort(-np.abs(places))], count)


def disc_scene(team: Team) -> MppiScene:
    counts = np.zeros((0, 0), np.int64)
    nothing = Surroundings(
        np.zeros((0, 0, 0), complex), np.zeros((0, 0, 0), bool), counts, np.zeros((0, 0, 0), MOVER), counts
    )
    return MppiScene(nothing, DISC, np.full(1, np.nan), team.barriers, team.visible, DIRECTIONS)


@lean_kernel
def draw_costmap(
    scene: MppiScene,
    bodies: Bodies,
    world: int,
    body: int,
    cell: float,
    most: float,
    costmap: np.ndarray,
    ranges: np.ndarray,
) -> bool:
    """Fill it with distances up to `most`, in the bot's frame. False if no wall is on it. `ranges` is scratch."""
    costmap[:] = most * most
    centre, facing = vector_at(bodies.position, world, body), cmath.rect(1.0, bodies.heading[world, body])
    around, reach, last, has_walls = scene.around, CELLS * cell / 2, complex(np.inf, np.inf), False
    if len(around.points):
        for index in range(around.point_count[world, body]):
            place = (around.points[world, body, index] - centre) * facing.conjugate()
            if around.is_fixed[world, body, index] and length(place - last) > cell / 2:
                last, has_walls = place, True
                _stamp(costmap, place / cell, cell, most)
    else:
        beams = Beams(centre, facing, -math.pi, math.tau / BEAMS, scene.directions, reach)
        cast_on_level(scene.barriers, bodies.level[world], beams, ranges)
        for beam in range(BEAMS):
            if ranges[beam] < reach:
                has_walls = True
                _stamp(costmap, scene.directions[beam] * (ranges[beam] / cell), cell, most)
    for index in range(len(costmap)):
        costmap[index] = math.sqrt(costmap[index])
    return has_walls


@lean_kernel
def _stamp(costmap: np.ndarray, place: complex, cell: float, most: float) -> None:
    x, y, span = place.real + CELLS / 2 - 0.5, place.imag + CELLS / 2 - 0.5, math.ceil(most / cell)
    for row in range(max(round(y) - span, 1), min(round(y) + span + 1, CELLS - 1)):
        for column in range(max(round(x) - span, 1), min(round(x) + span + 1, CELLS - 1)):
            index = np.uint64(row * CELLS + column)
            costmap[index] = min(costmap[index], np.float32(((column - x) ** 2 + (row - y) ** 2) * cell * cell))


@lean_kernel
def list_movers(scene: MppiScene, bodies: Bodies, world: int, body: int, movers: np.ndarray) -> int:
    """Fill `movers` in the bot's frame, and count them."""
    centre, inverse = vector_at(bodies.position, world, body), cmath.rect(1.0, -bodies.heading[world, body])
    count = 0
    if len(scene.around.points):
        for mover in scene.around.movers[world, body, : scene.around.mover_count[world, body]]:
            own = movers[count]
            own.centre, own.velocity, own.radius = (
                (mover.centre - centre) * inverse,
                mover.velocity * inverse,
                mover.radius,
            )
            count += 1
        return count
    for other in range(scene.visible.shape[1]):
        if other != body and scene.visible[world, other]:
            own = movers[count]
            own.centre = (vector_at(bodies.position, world, other) - centre) * inverse
            own.velocity, own.radius = vector_at(bodies.velocity, world, other) * inverse, bodies.radius[world, other]
            count += 1
    return count
