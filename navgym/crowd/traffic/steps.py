"""Short straight moves among walls and bodies, taken as they stand now."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import lean_kernel
from navgym.crowd.traffic.state import Vicinity
from navgym.geometry import cross, dot, length, scaled, unit
from navgym.status import WAITING
from navgym.world.raycast.sweep import sweep_level

WALL_SKIN, BODY_SKIN = 0.04, 0.17  # of the radius
CREEP = 1e-6  # of top speed: only a direction
HEADINGS = 24
TURN = cmath.rect(1.0, math.tau / HEADINGS)
STEADINESS = 0.25  # how much more a move counts for keeping to the last direction


class Move(NamedTuple):
    way: complex  # a unit vector
    length: float
    gain: float  # how much nearer to the target it ends


@lean_kernel
def free_of_walls(bot: np.record, view: Vicinity, way: complex, reach: float) -> float:
    x, y, radius = view.position.real, view.position.imag, bot.radius * (1 + WALL_SKIN)
    return sweep_level(view.walls, view.level, x, y, way.real, way.imag, reach, radius)[0]


@lean_kernel
def sight(view: Vicinity, offset: complex) -> float:
    """How far a thin ray gets along the offset."""
    x, y, way = view.position.real, view.position.imag, unit(offset)
    return sweep_level(view.walls, view.level, x, y, way.real, way.imag, length(offset), 1e-4)[0]


@lean_kernel
def sees(view: Vicinity, offset: complex) -> bool:
    return sight(view, offset) >= length(offset)


@lean_kernel
def first_body(bot: np.record, view: Vicinity, way: complex, reach: float) -> tuple[float, int]:
    """How far the bot gets before it meets a body, and that body's place in `view.near`, or -1."""
    met = -1
    for index in range(len(view.near)):
        other = view.near[index]
        ahead, aside = dot(other.offset, way), cross(way, other.offset)
        chord = (other.contact + BODY_SKIN * bot.radius) ** 2 - aside * aside
        if ahead > 0 and chord > 0 and ahead - math.sqrt(chord) < reach:
            reach, met = max(ahead - math.sqrt(chord), 0.0), index
    return reach, met


@lean_kernel
def free_distance(bot: np.record, view: Vicinity, way: complex, reach: float) -> float:
    reach = first_body(bot, view, way, reach)[0]
    return free_of_walls(bot, view, way, reach) if reach > 0 else 0.0


@lean_kernel
def best_move(bot: np.record, view: Vicinity, offset: complex, reach: float) -> Move:
    """The move of at most `reach` that ends nearest to a target at `offset`."""
    distance, straight = length(offset), unit(offset)
    free = free_distance(bot, view, straight, min(distance, reach))
    best, merit, turn = Move(straight, free, free), free * (1 + STEADINESS * dot(straight, bot.way)), 1 + 0j
    if free >= min(distance, reach):
        return best
    for _ in range(HEADINGS // 4 - 1):
        turn *= TURN
        for way in (straight * turn.conjugate(), straight * turn):
            free = free_distance(bot, view, way, min(dot(offset, way), reach))
            gain = distance - length(offset - scaled(way, free))
            if gain * (1 + STEADINESS * dot(way, bot.way)) > merit:
                best, merit = Move(way, free, gain), gain * (1 + STEADINESS * dot(way, bot.way))
    return best


@lean_kernel
def go(bot: np.record, way: complex, distance: float) -> None:
    """Steer that way, at a speed from which the bot can stop within `distance` with room to spare."""
    speed = min(bot.max_speed, distance / bot.arrival_time, math.sqrt(bot.max_acceleration * max(distance, 1e-12)))
    bot.way, bot.velocity, bot.steered = way, scaled(way, speed), True


@lean_kernel
def wait(bot: np.record, view: Vicinity) -> None:
    """A wheeled bot uses the time to turn towards its waypoint."""
    bot.velocity, bot.steered, bot.status = 0j, True, WAITING
    if bot.sluggishness > 0 and bot.remaining > bot.size:
        bot.velocity = scaled(unit(bot.waypoint - view.position), CREEP * bot.max_speed)


@lean_kernel
def stand(bot: np.record, status: int) -> None:
    bot.velocity, bot.steered, bot.status = 0j, True, status
