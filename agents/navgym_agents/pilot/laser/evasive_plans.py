"""The search for a way past movers. A twist is speed + 1j * turn rate.

A plan holds one twist for a while, and then follows the route, goes straight on, stands or reverses. Its cost is in
seconds: those that it leaves to the route's end, plus a price for the risk of a touch.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.geometry import dot, length
from navgym.robot.outline import Outline, gap_to_point
from navgym_agents.pilot.laser.arrival import Wheels
from navgym_agents.pilot.laser.motion import RobotState

STEP, STEPS = 0.2, 20  # seconds, and how many a plan has
HOLDS = (1, 2, 4, 6, 9, 13)  # steps for which the first twist is held
SPEEDS, TURNS = (1.0, 0.5, 0.0, -1.0), (0.0, 0.4, -0.4, 1.0, -1.0)  # shares of the limits
FOLLOW, STRAIGHT, STAND, REVERSE = range(4)
SPACING, LOOKAHEAD = 0.2, 3  # metres between the route's points, and how many points on a plan joins it
CELL, REACH = 0.05, 4.0  # metres, of the grid of distances to fixed points
WALL_GAP, TURNING_GAP = 0.05, 0.08  # metres round the outline at which the guard brakes, and round its disc to turn

DOUBT, DOUBT_GROWTH = 0.12, 0.12  # metres by which a mover's place is uncertain, and more each second
FORESIGHT = 3.0  # seconds; a later touch counts less, as there is time to plan again
TURN_CHANCE, TURN_TIME = 0.1, 2.1  # that a mover turns towards the robot, and the seconds for which that is feared

TOUCH_COST = 40.0
WALL_COST, WALL_FORESIGHT = 10.0, 0.7  # of meeting a wall at top speed, and the seconds over which that fades
CRAMPED_COST = 1.0  # for each second without room to turn, as a robot beside a wall cannot get away
REVERSING_COST = 0.7  # for each second, as most lidars do not see who comes from behind
IN_THE_WAY_COST = 5.0  # of ending where a mover will come, or backing away from one would seem to be an escape
OFF_ROUTE_COST = 0.3  # for each second's drive beside the route
HARMLESS, PREFERENCE = 0.3, 0.3  # the risk below which the wanted twist stays, and what another must save


class Scene(NamedTuple):
    state: RobotState
    wheels: Wheels
    outline: Outline
    rim: np.ndarray  # points round the outline
    fixed: np.ndarray  # points
    movers: np.ndarray  # MOVER
    route: np.ndarray  # points from the robot on
    tolerance: float  # from the route's end, where a plan ends


class Cost(NamedTuple):
    risk: float
    total: float


@kernel
def best_twist(scene: Scene, wanted: complex) -> complex:
    room, wheels = _room_grid(scene), scene.wheels
    if _cost(scene, room, wanted, 2, FOLLOW, np.inf).risk < HARMLESS:
        return wanted
    best, least = wanted, _least_cost(scene, room, wanted, np.inf) - PREFERENCE
    for speed in SPEEDS:
        for turn in TURNS:
            top_speed = wheels.max_speed if speed > 0 else wheels.max_reverse_speed
            twist = _steerable(wheels, speed * top_speed, turn * wheels.max_turn_rate)
            cost = _least_cost(scene, room, twist, least)
            if cost < least:
                best, least = twist, cost
    return best


@kernel
def _room_grid(scene: Scene) -> np.ndarray:
    """The distance to the nearest fixed point from each cell round the robot, as far as it can matter."""
    side, most = 2 * round(REACH / CELL) + 1, scene.outline.radius + WALL_GAP + CELL
    room, span = np.full((side, side), np.float32(most * most)), math.ceil(most / CELL)
    for point in scene.fixed:
        place = (point - scene.state.position + complex(REACH, REACH)) / CELL
        for x in range(max(round(place.real) - span, 0), min(round(place.real) + span + 1, side)):
            for y in range(max(round(place.imag) - span, 0), min(round(place.imag) + span + 1, side)):
                room[x, y] = min(room[x, y], ((x - place.real) ** 2 + (y - place.imag) ** 2) * CELL**2)
    return np.sqrt(room)


@lean_kernel
def _least_cost(scene: Scene, room: np.ndarray, twist: complex, least: float) -> float:
    for hold in HOLDS:
        for then in (FOLLOW, STRAIGHT, STAND, REVERSE):
            least = min(least, _cost(scene, room, twist, hold, then, least).total)
    return least


@lean_kernel
def _cost(scene: Scene, room: np.ndarray, first: complex, hold: int, then: int, bound: float) -> Cost:
    """It gives up on a plan once that costs more than `bound`."""
    wheels, (place, heading, velocity, turn_rate) = scene.wheels, scene.state
    twist, facing, is_stuck = complex(velocity.real, turn_rate), cmath.rect(1.0, heading), False
    least_room = min(_rim_room(scene, room, place, facing) - 0.01, WALL_GAP)
    worst = exposure = hindrance = 0.0
    for step in range(STEPS):
        if not is_stuck:
            last = twist
            twist = _ramped(wheels, twist, first if step < hold else _later_twist(scene, then, place, facing))
            turn = cmath.rect(1.0, (last.imag + twist.imag) * STEP / 4)
            ahead = place + facing * turn * ((last.real + twist.real) * STEP / 2)
            is_stuck = _rim_room(scene, room, ahead, facing * turn * turn) < least_room
            if is_stuck:
                hindrance += WALL_COST * abs(last.real) / wheels.max_speed * math.exp(-step * STEP / WALL_FORESIGHT)
            else:
                place, facing = ahead, facing * turn * turn
        lacking = scene.outline.radius + TURNING_GAP - _room_at(scene, room, place)
        hindrance += CRAMPED_COST * STEP * min(max(lacking / (2 * TURNING_GAP), 0.0), 1.0)
        hindrance += REVERSING_COST * STEP * (twist.real < 0 and not is_stuck)
        chance = _touch_chance(scene, place, facing, (step + 1) * STEP)
        worst, exposure = max(worst, chance), exposure + chance * STEP
        risk = TOUCH_COST * (worst + exposure)
        if risk + hindrance > bound:
            return Cost(np.inf, np.inf)
        if length(scene.route[-1] - place) < scene.tolerance + abs(twist.real) * STEP:
            return Cost(risk, risk + hindrance + (step + 1) * STEP)
    hindrance += IN_THE_WAY_COST * _in_the_way(scene, place)
    return Cost(risk, risk + hindrance + STEPS * STEP + _time_left(scene, place, facing))


@lean_kernel
def _later_twist(scene: Scene, then: int, place: complex, facing: complex) -> complex:
    wheels = scene.wheels
    if then != FOLLOW:
        return complex(wheels.max_speed * (then == STRAIGHT) - wheels.max_reverse_speed * (then == REVERSE), 0.0)
    joining = min(_nearest(scene.route, place) + LOOKAHEAD, len(scene.route) - 1)
    bearing = cmath.phase((scene.route[joining] - place) * facing.conjugate())
    stoppable = math.sqrt(2 * wheels.max_acceleration * length(scene.route[-1] - place))
    share = max(math.cos(bearing), 0.5 if wheels.min_turn_radius else 0.0)
    return _steerable(wheels, min(wheels.max_speed * share, stoppable), 2 * bearing)


@lean_kernel
def _nearest(route: np.ndarray, place: complex) -> int:
    nearest, least = 0, np.inf
    for index in range(len(route)):
        square = dot(route[index] - place, route[index] - place)
        if square < least:
            nearest, least = index, square
    return nearest


@lean_kernel
def _time_left(scene: Scene, place: complex, facing: complex) -> float:
    route, nearest = scene.route, _nearest(scene.route, place)
    joining = min(nearest + LOOKAHEAD, len(route) - 1)
    offset = (route[joining] - place) * facing.conjugate()
    metres = length(offset) + (len(route) - 1 - joining) * SPACING + OFF_ROUTE_COST * length(route[nearest] - place)
    return metres / scene.wheels.max_speed + abs(cmath.phase(offset)) / scene.wheels.max_turn_rate


@lean_kernel
def _steerable(wheels: Wheels, speed: float, turn_rate: float) -> complex:
    most = min(abs(speed) / wheels.min_turn_radius if wheels.min_turn_radius else np.inf, wheels.max_turn_rate)
    return complex(speed, min(max(turn_rate, -most), most))


@lean_kernel
def _ramped(wheels: Wheels, twist: complex, wanted: complex) -> complex:
    change = wanted - twist
    seconds = max(abs(change.real) / wheels.max_acceleration, abs(change.imag) / wheels.max_turn_acceleration)
    return twist + change * (STEP / max(seconds, STEP))


@lean_kernel
def _room_at(scene: Scene, room: np.ndarray, place: complex) -> float:
    """Beyond the grid there is as much room as can matter."""
    cell = (place - scene.state.position + complex(REACH, REACH)) * (1 / CELL) + (0.5 + 0.5j)
    if not (0 <= cell.real < len(room) and 0 <= cell.imag < len(room)):
        return np.inf
    return room[int(cell.real), int(cell.imag)]


@lean_kernel
def _rim_room(scene: Scene, room: np.ndarray, place: complex, facing: complex) -> float:
    least = _room_at(scene, room, place) - scene.outline.radius
    if least > WALL_GAP:
        return least
    least = np.inf
    for point in scene.rim:
        least = min(least, _room_at(scene, room, place + point * facing))
    return least


@lean_kernel
def _touch_chance(scene: Scene, place: complex, facing: complex, time: float) -> float:
    chance, radius = 0.0, scene.outline.radius
    for mover in scene.movers:
        age = time + mover.unseen_for
        offset, doubt = mover.centre + mover.velocity * time - place, DOUBT + DOUBT_GROWTH * age
        if dot(offset, offset) < (radius + mover.radius + 5 * doubt) ** 2:
            gap = gap_to_point(scene.outline, offset * facing.conjugate()) - mover.radius
            chance += _within(gap, doubt) * math.exp(-age / FORESIGHT)
        # It may turn part of the way along, and go anywhere from there.
        gap = length(mover.centre + mover.velocity * (0.4 * time) - place) - mover.radius - 0.8 * radius
        doubt = DOUBT + 0.5 * length(mover.velocity) * time
        if time < TURN_TIME and gap < 4 * doubt:
            chance += TURN_CHANCE * _within(gap, doubt) * math.exp(-mover.unseen_for / FORESIGHT)
    return chance


@lean_kernel
def _in_the_way(scene: Scene, place: complex) -> float:
    """How surely a mover comes to this place soon after the plan has ended."""
    chance, end = 0.0, STEPS * STEP
    for mover in scene.movers:
        time = dot(place - mover.centre, mover.velocity) / max(dot(mover.velocity, mover.velocity), 1e-9)
        if time > end:
            gap = length(mover.centre + mover.velocity * time - place) - mover.radius - scene.outline.radius
            chance += _within(gap, 2 * DOUBT) * math.exp((end - time - mover.unseen_for) / FORESIGHT)
    return chance


@lean_kernel
def _within(gap: float, deviation: float) -> float:
    """Nearly the chance that a normal error closes the gap."""
    return 1 / (1 + math.exp(1.7 * gap / deviation))
