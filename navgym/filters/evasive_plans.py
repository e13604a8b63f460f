"""The search for a way past movers. A twist is speed + 1j * turn rate.

A plan holds one twist for a while, and then follows the route, goes straight on or stands. Its cost is in seconds:
those that it leaves to the route's end, plus a price for the risk of a touch. No plan reverses. That is too slow to
escape a walker, and most lidars do not see who comes from behind.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navgym.body.wheels import Rolling, Wheels, rolled, steerable
from navgym.compiled import kernel, lean_kernel
from navgym.geometry import dot, length, scaled, unit
from navgym.robot.outline import Outline, gap_to_point

STEP, STEPS = 0.2, 20  # seconds, and how many a plan has
HOLDS = (1, 2, 4, 6, 9, 13)  # steps for which the first twist is held
SPEEDS, TURNS = (1.0, 0.5, 0.0), (0.0, 0.4, -0.4, 1.0, -1.0)  # shares of the limits
FOLLOW, STRAIGHT, STAND = range(3)
SPACING, LOOKAHEAD = 0.2, 3  # metres between the route's points, and how many points on a plan joins it
ROUTE_POINTS = 31
CELL, REACH = 0.05, 4.0  # metres, of the grid of distances to fixed points
WALL_GAP, TURNING_GAP = 0.05, 0.08  # metres round the outline at which the shield brakes, and round its disc to turn

DOUBT, DOUBT_GROWTH = 0.07, 0.06  # metres by which a mover's place is uncertain, and more each second
HIDDEN_DOUBT = 0.1  # and more again for each second that it has not been seen
FORESIGHT, TURN_FORESIGHT = 3.0, 4.0  # seconds; a later touch or turn counts less, as there is time to plan again
DRIVING_INTO = 3.0  # a touch counts this many times more, if the robot heads into it at top speed
LINGERING = 0.3  # what a second in a mover's way adds to the chance of a touch
COMMITTED = 0.7  # seconds for which the robot cannot help going on, when a mover turns
ESCAPE_TIME, ESCAPE_DOUBT = 0.9, 0.3  # seconds that it then needs to get out of the way, give or take these metres
TURNING_TIME = 1.0  # and seconds more if it faces along the mover's line, since it cannot step aside
TURNING_BACK = 0.7  # by this share a mover is likelier to turn right round than sideways
HEEDED = 3.0  # metres of gap beyond which a mover is no danger
WALL_COST, WALL_FORESIGHT = 10.0, 0.7  # of meeting a wall at top speed, and the seconds over which that fades
CRAMPED_COST = 1.0  # for each second without room to turn, as a robot beside a wall cannot get away
IN_THE_WAY_COST = 7.0  # of ending where a mover will come, or running ahead of one would seem to be an escape
IN_THE_WAY_DOUBT = 0.24  # metres
OFF_ROUTE_COST = 1.2  # for each second's drive beside the route, where someone unseen may be overtaking
OWN_HOLD = 2  # steps for which the wanted twist is held at least, as the controller may not give it up
LEAST_GAIN = 0.1  # in risk; to save time alone is left to the controller
HARMLESS, PREFERENCE = 0.3, 0.3  # the risk below which the wanted twist stays, and what another must save


class Encounter(NamedTuple):
    start: Rolling
    wheels: Wheels
    outline: Outline
    rim: np.ndarray  # points round the outline
    points: np.ndarray
    is_fixed: np.ndarray
    movers: np.ndarray  # MOVER
    route: np.ndarray  # points from the robot on
    tolerance: float  # from the route's end, where a plan ends
    touch_cost: float
    turn_chance: float


class Cost(NamedTuple):
    risk: float
    total: float


@lean_kernel
def could_meet(place: complex, radius: float, top_speed: float, movers: np.ndarray) -> bool:
    for mover in movers:
        reach = radius + mover.radius + (top_speed + length(mover.velocity)) * STEP * STEPS
        if mover.velocity != 0 and length(mover.centre - place) < reach:
            return True
    return False


@lean_kernel
def space_evenly(start: complex, route: np.ndarray, spaced: np.ndarray) -> int:
    """Fill `spaced` with points along a route, the last of them its end if that is in reach, and count them."""
    total, before = 0.0, start
    for point in route:
        total, before = total + length(point - before), point
    total = min(total, SPACING * (len(spaced) - 1))
    count, along, before, leg = min(int(total / SPACING) + 1, len(spaced)), 0.0, start, 0
    for index in range(count):
        wanted = total - SPACING * (count - 1 - index)
        while leg < len(route) - 1 and along + length(route[leg] - before) < wanted:
            along, before, leg = along + length(route[leg] - before), route[leg], leg + 1
        spaced[index] = before + scaled(unit(route[leg] - before), wanted - along)
    return count


@kernel
def best_twist(encounter: Encounter, wanted: complex) -> complex:
    if _cost(encounter, np.empty((0, 0), np.float32), wanted, OWN_HOLD, FOLLOW, np.inf).risk < HARMLESS:
        return wanted
    room, wheels = _room_grid(encounter), encounter.wheels
    own = _least_cost(encounter, room, wanted, OWN_HOLD, np.inf)
    best, least = wanted, Cost(own.risk, own.total - PREFERENCE)
    for speed in SPEEDS:
        for turn in TURNS:
            twist = steerable(wheels, complex(speed * wheels.max_speed, turn * wheels.max_turn_rate))
            cost = _least_cost(encounter, room, twist, 1, least.total)
            if cost.total < least.total and cost.risk < own.risk - LEAST_GAIN:
                best, least = twist, cost
    return best


@kernel
def _room_grid(encounter: Encounter) -> np.ndarray:
    """The distance to the nearest fixed point from each cell round the robot, as far as it can matter."""
    side, most = 2 * round(REACH / CELL) + 1, encounter.outline.radius + WALL_GAP + CELL
    room, span = np.full((side, side), np.float32(most * most)), math.ceil(most / CELL)
    last = complex(np.inf, np.inf)
    for index, point in enumerate(encounter.points):
        if not encounter.is_fixed[index] or length(point - last) < CELL / 2:
            continue
        last = point
        place = (point - encounter.start.place + complex(REACH, REACH)) / CELL
        for x in range(max(round(place.real) - span, 0), min(round(place.real) + span + 1, side)):
            for y in range(max(round(place.imag) - span, 0), min(round(place.imag) + span + 1, side)):
                room[x, y] = min(room[x, y], ((x - place.real) ** 2 + (y - place.imag) ** 2) * CELL**2)
    return np.sqrt(room)


@lean_kernel
def _least_cost(encounter: Encounter, room: np.ndarray, twist: complex, least_hold: int, bound: float) -> Cost:
    least = Cost(np.inf, bound)
    for hold in HOLDS:
        for then in (FOLLOW, STRAIGHT, STAND):
            if hold >= least_hold:
                cost = _cost(encounter, room, twist, hold, then, least.total)
                least = cost if cost.total < least.total else least
    return least


@lean_kernel
def _cost(encounter: Encounter, room: np.ndarray, first: complex, hold: int, then: int, bound: float) -> Cost:
    """It gives up on a plan once that costs more than `bound`."""
    wheels, is_stuck = encounter.wheels, False
    place, facing, twist = encounter.start
    least_room = min(_rim_room(encounter, room, place, facing) - 0.01, WALL_GAP)
    chance = last_chance = hindrance = 0.0
    for step in range(STEPS):
        if not is_stuck:
            target = first if step < hold else _later_twist(encounter, then, place, facing)
            ahead = rolled(wheels, Rolling(place, facing, twist), target, STEP)
            is_stuck = _rim_room(encounter, room, ahead.place, ahead.facing) < least_room
            if is_stuck:
                hindrance += WALL_COST * abs(twist.real) / wheels.max_speed * math.exp(-step * STEP / WALL_FORESIGHT)
            else:
                place, facing = ahead.place, ahead.facing
            twist = ahead.twist
        lacking = encounter.outline.radius + TURNING_GAP - _room_at(encounter, room, place)
        hindrance += CRAMPED_COST * STEP * min(max(lacking / (2 * TURNING_GAP), 0.0), 1.0)
        time, committed = (step + 1) * STEP, place + scaled(facing, 0.0 if is_stuck else COMMITTED * twist.real)
        meeting = _meeting_chance(encounter, place, facing, 0.0 if is_stuck else twist.real, time)
        chance += max(meeting - last_chance, 0.0) + LINGERING * meeting * STEP  # each encounter counts by its peak
        chance += encounter.turn_chance * STEP * _turn_danger(encounter, committed, facing, time)
        last_chance, risk = meeting, encounter.touch_cost * chance
        way_left = length(encounter.route[-1] - place) - encounter.tolerance
        if risk + hindrance + step * STEP + way_left / wheels.max_speed > bound:
            return Cost(np.inf, np.inf)
        if way_left < abs(twist.real) * STEP:
            return Cost(risk, risk + hindrance + (step + 1) * STEP)
    risk += IN_THE_WAY_COST * _in_the_way(encounter, place)
    return Cost(risk, risk + hindrance + STEPS * STEP + _time_left(encounter, place, facing))


@lean_kernel
def _later_twist(encounter: Encounter, then: int, place: complex, facing: complex) -> complex:
    wheels = encounter.wheels
    if then != FOLLOW:
        return complex(wheels.max_speed if then == STRAIGHT else 0.0)
    joining = min(_nearest(encounter.route, place) + LOOKAHEAD, len(encounter.route) - 1)
    bearing = cmath.phase((encounter.route[joining] - place) * facing.conjugate())
    stoppable = math.sqrt(2 * wheels.max_acceleration * length(encounter.route[-1] - place))
    share = max(math.cos(bearing), 0.5 if wheels.min_turn_radius else 0.0)
    return steerable(wheels, complex(min(wheels.max_speed * share, stoppable), 2 * bearing))


@lean_kernel
def _nearest(route: np.ndarray, place: complex) -> int:
    nearest, least = 0, np.inf
    for index in range(len(route)):
        square = dot(route[index] - place, route[index] - place)
        if square < least:
            nearest, least = index, square
    return nearest


@lean_kernel
def _time_left(encounter: Encounter, place: complex, facing: complex) -> float:
    route, nearest = encounter.route, _nearest(encounter.route, place)
    joining = min(nearest + LOOKAHEAD, len(route) - 1)
    offset = (route[joining] - place) * facing.conjugate()
    metres = length(offset) + (len(route) - 1 - joining) * SPACING + OFF_ROUTE_COST * length(route[nearest] - place)
    return metres / encounter.wheels.max_speed + abs(cmath.phase(offset)) / encounter.wheels.max_turn_rate


@lean_kernel
def _room_at(encounter: Encounter, room: np.ndarray, place: complex) -> float:
    """Beyond the grid there is as much room as can matter."""
    cell = (place - encounter.start.place + complex(REACH, REACH)) * (1 / CELL) + (0.5 + 0.5j)
    if not (0 <= cell.real < len(room) and 0 <= cell.imag < len(room)):
        return np.inf
    return room[int(cell.real), int(cell.imag)]


@lean_kernel
def _rim_room(encounter: Encounter, room: np.ndarray, place: complex, facing: complex) -> float:
    least = _room_at(encounter, room, place) - encounter.outline.radius
    if least > WALL_GAP:
        return least
    least = np.inf
    for point in encounter.rim:
        least = min(least, _room_at(encounter, room, place + point * facing))
    return least


@lean_kernel
def _meeting_chance(encounter: Encounter, place: complex, facing: complex, speed: float, time: float) -> float:
    """That a mover who keeps its course touches the robot at this time. It counts more if the robot drives into it."""
    chance = 0.0
    for mover in encounter.movers:
        age, offset = time + mover.unseen_for, mover.centre + scaled(mover.velocity, time) - place
        doubt = DOUBT + DOUBT_GROWTH * age + HIDDEN_DOUBT * mover.unseen_for
        if mover.velocity != 0 and dot(offset, offset) < (encounter.outline.radius + mover.radius + 5 * doubt) ** 2:
            gap = gap_to_point(encounter.outline, offset * facing.conjugate()) - mover.radius
            closing = max(speed * dot(facing, unit(offset)), 0.0) / encounter.wheels.max_speed
            chance += _within(gap, doubt) * math.exp(-age / FORESIGHT) * (1 + DRIVING_INTO * closing)
    return chance


@lean_kernel
def _turn_danger(encounter: Encounter, place: complex, facing: complex, time: float) -> float:
    """The chance that a mover who turns at this time heads for this place, and is there before the robot is away."""
    chance = 0.0
    for mover in encounter.movers:
        offset, reach = mover.centre + scaled(mover.velocity, time) - place, encounter.outline.radius + mover.radius
        if mover.velocity == 0 or dot(offset, offset) > (reach + HEEDED) ** 2:
            continue
        distance, speed = max(length(offset), reach), length(mover.velocity)
        heads_here = reach / (2 * distance) * (1 + TURNING_BACK * dot(offset, mover.velocity) / (distance * speed))
        escape_time = ESCAPE_TIME + TURNING_TIME * (dot(offset, facing) / distance) ** 2
        is_in_time = _within(distance - reach - escape_time * speed, ESCAPE_DOUBT)
        chance += heads_here * is_in_time * math.exp(-(time + mover.unseen_for) / TURN_FORESIGHT)
    return chance


@lean_kernel
def _in_the_way(encounter: Encounter, place: complex) -> float:
    """How surely a mover comes to this place soon after the plan has ended."""
    chance, end = 0.0, STEPS * STEP
    for mover in encounter.movers:
        time = dot(place - mover.centre, mover.velocity) / max(dot(mover.velocity, mover.velocity), 1e-9)
        if time > end:
            gap = length(mover.centre + mover.velocity * time - place) - mover.radius - encounter.outline.radius
            chance += _within(gap, IN_THE_WAY_DOUBT) * math.exp((end - time - mover.unseen_for) / FORESIGHT)
    return chance


@lean_kernel
def _within(gap: float, deviation: float) -> float:
    """Nearly the chance that a normal error closes the gap."""
    return 1 / (1 + math.exp(1.7 * gap / deviation))
