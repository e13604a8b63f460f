"""The dynamic window's search. All candidates advance together, so that the inner loops become SIMD."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navgym.body.state import Aims, Bodies
from navgym.compiled import kernel, lean_kernel, vector_kernel
from navgym.geometry import vector_at
from navgym.level.barriers import Barriers, gather
from navgym.level.edges import Stop

f32 = np.float32
DROP = int(Stop.DROP)
MAX_WALLS = 512
STOPS = 20  # places checked along each path, closer together at its start
EARLY = 0.5  # the share of the horizon in which room counts
FAR = f32(1e3)
SLACK = 1e-4  # metres
INADMISSIBLE = 100.0  # outweighs every other term

# A segment from (x, y) over (span_x, span_y) that moves at (vx, vy), seen from the bot. Nearer than `contact` is a hit.
OBSTACLE = np.dtype([(name, "f4") for name in ("x", "y", "span_x", "span_y", "vx", "vy", "contact")])
# A candidate command, and what following it shows: the time until it hits anything, how near and how soon it passes a
# body, the time followed without a hit, the most metres gained on the waypoint, and the least gap to a wall early on.
PATH = np.dtype(
    [("velocity", "c16")] + [(name, "f8") for name in ("turn_rate", "free_time", "risk", "followed", "gain", "room")]
)


class Weights(NamedTuple):
    horizon: float
    margin: float
    body_margin: float
    comfort: float
    wariness: float
    heading: float
    distance: float
    speed: float
    room: float
    danger: float
    steadiness: float
    haste: float


class DiscRequest(NamedTuple):
    first: int
    per_world: int
    wheeled: bool
    predict: bool
    visible: np.ndarray  # (W, B) bool
    pattern: np.ndarray
    actions: np.ndarray  # (bots, 2), to be filled


class Bot(NamedTuple):
    """Directions and velocities are in the world's frame, and places are seen from where the bot starts its path."""

    origin: complex
    velocity: complex
    facing: complex
    waypoint: complex
    radius: float
    top_speed: float
    acceleration: float
    top_turn: float
    turn_rate: float
    dt: float
    latency: float


class Front(NamedTuple):
    """Where each candidate has got to, and its gaps there."""

    x: np.ndarray
    y: np.ndarray
    wall_gap: np.ndarray
    body_gap: np.ndarray


@kernel
def choose_commands(
    first: int, end: int, bodies: Bodies, aims: Aims, pool: Barriers, request: DiscRequest, weights: Weights
) -> None:
    paths, rows = np.empty(len(request.pattern), PATH), np.empty((4, len(request.pattern)), f32)
    front = Front(rows[0], rows[1], rows[2], rows[3])
    walls, others = np.empty(MAX_WALLS, OBSTACLE), np.empty(bodies.radius.shape[1], OBSTACLE)
    found = np.empty(MAX_WALLS, np.int64)
    for row in range(first, end):
        world, body = row // request.per_world, request.first + row % request.per_world
        if not bodies.active[world, body]:
            continue
        bot = _bot(bodies, aims, world, body, request.wheeled)
        horizon = max(weights.horizon, _stopping_time(bot, bot.top_speed))
        reach = bot.top_speed * horizon + bot.radius + weights.margin + weights.comfort
        near = gather(pool, bodies.level[world], bot.origin.real, bot.origin.imag, reach, found)
        wall_count = _see_walls(pool.barriers, found[:near], bot, weights.margin, walls)
        other_count = _see_bodies(bodies, world, body, bot, request, weights.body_margin, others)
        _open_window(bot, request, paths)
        _follow(bot, paths, front, walls[:wall_count], others[:other_count], horizon, weights)
        best = _best(bot, paths, request.wheeled, horizon, weights)
        share = paths[best].velocity / bot.facing / bodies.max_speed[world, body]
        if request.wheeled:
            request.actions[row, 0], request.actions[row, 1] = 2 * abs(share) - 1, paths[best].turn_rate / bot.top_turn
        else:
            share *= bot.facing / cmath.rect(1.0, bodies.heading[world, body])
            request.actions[row, 0], request.actions[row, 1] = share.real, share.imag


@lean_kernel
def _bot(bodies: Bodies, aims: Aims, world: int, body: int, wheeled: bool) -> Bot:
    """The bot as it will be when a command given now takes effect."""
    latency, turn_rate = bodies.latency[world, body], bodies.turn_rate[world, body] if wheeled else 0.0
    velocity = vector_at(bodies.velocity, world, body)
    origin = vector_at(bodies.position, world, body) + velocity * latency
    return Bot(
        origin,
        velocity,
        cmath.rect(1.0, bodies.heading[world, body] + turn_rate * latency),
        vector_at(aims.waypoint, world, body) - origin,
        bodies.radius[world, body],
        bodies.max_speed[world, body] * bodies.pace[world, body],
        bodies.max_acceleration[world, body],
        bodies.max_turn_rate[world, body],
        turn_rate,
        bodies.dt[world],
        latency,
    )


@lean_kernel
def _stopping_time(bot: Bot, speed: float) -> float:
    """The time at this speed that covers one step and the braking distance."""
    return bot.dt + bot.latency / 2 + speed / (2 * bot.acceleration)


@lean_kernel
def _see_walls(barriers: np.ndarray, found: np.ndarray, bot: Bot, margin: float, walls: np.ndarray) -> int:
    """The pillars, and the faces turned to the bot, whose ends are the corners."""
    count = 0
    for index in found:
        barrier, wall = barriers[index], walls[count]
        x, y = barrier.x - bot.origin.real, barrier.y - bot.origin.imag
        if barrier.thickness == 0 and (barrier.length == 0 or x * barrier.along_y - y * barrier.along_x > 0):
            continue
        wall.x, wall.y, wall.vx, wall.vy = x, y, 0.0, 0.0
        wall.span_x, wall.span_y = barrier.along_x * barrier.length, barrier.along_y * barrier.length
        along = min(max(-x * barrier.along_x - y * barrier.along_y, 0.0), barrier.length)
        now = math.hypot(x + along * barrier.along_x, y + along * barrier.along_y)
        # A bot that is within the margin already may do anything but go deeper.
        wall.contact = min(barrier.thickness + margin + (0.0 if barrier.kind == DROP else bot.radius), now - SLACK)
        count += 1
    return count


@lean_kernel
def _see_bodies(
    bodies: Bodies, world: int, body: int, bot: Bot, request: DiscRequest, margin: float, others: np.ndarray
) -> int:
    count = 0
    for index in range(len(others)):
        if index == body or not request.visible[world, index]:
            continue
        velocity = vector_at(bodies.velocity, world, index) * request.predict
        offset = vector_at(bodies.position, world, index) - bot.origin
        offset += velocity * bot.latency
        other = others[count]
        other.x, other.y, other.vx, other.vy = offset.real, offset.imag, velocity.real, velocity.imag
        other.span_x = other.span_y = 0.0
        other.contact = min(bot.radius + bodies.radius[world, index] + margin, abs(offset) - SLACK)
        count += 1
    return count


@lean_kernel
def _open_window(bot: Bot, request: DiscRequest, paths: np.ndarray) -> None:
    """Spread the candidates over the commands that the body can reach within one step."""
    change = min(bot.acceleration * bot.dt, 2 * bot.top_speed)
    fastest = min(abs(bot.velocity) + change, bot.top_speed)
    slowest = min(max(abs(bot.velocity) - change, 0.0), fastest)
    ahead = bot.waypoint / abs(bot.waypoint) if bot.waypoint else bot.facing
    for index in range(len(request.pattern)):
        share, turn = request.pattern[index, 0], request.pattern[index, 1]
        if request.wheeled:
            paths[index].velocity = bot.facing * (slowest + share * (fastest - slowest))
            paths[index].turn_rate = turn * bot.top_turn
        else:
            wish = ahead * cmath.rect(share * bot.top_speed, turn) - bot.velocity
            paths[index].velocity = bot.velocity + wish * (change / max(abs(wish), change))
            paths[index].turn_rate = 0.0


@lean_kernel
def _follow(
    bot: Bot, paths: np.ndarray, front: Front, walls: np.ndarray, others: np.ndarray, horizon: float, weights: Weights
) -> None:
    """Move along every path until it hits something. An arc goes straight on after a quarter turn."""
    for index in range(len(paths)):
        paths[index].free_time, paths[index].risk = FAR, 0.0
        paths[index].gain, paths[index].room, paths[index].followed = 0.0, weights.comfort, 0.0
    before, distance = 0.0, abs(bot.waypoint)
    for stop in range(1, STOPS + 1):
        time = horizon * (stop / STOPS) ** 1.5
        discount = 1 / (1 + weights.haste * time / horizon)
        for index in range(len(paths)):
            place = paths[index].velocity * _unit_path(paths[index].turn_rate, time)
            front.x[index], front.y[index] = place.real, place.imag
        travel = bot.top_speed * time + max(weights.comfort, weights.wariness)
        _measure_gaps(front.x, front.y, walls, f32(time), f32(travel), front.wall_gap)
        _measure_gaps(front.x, front.y, others, f32(time), f32(travel), front.body_gap)
        for index in range(len(paths)):
            if paths[index].free_time < FAR:
                continue
            closeness = min(max(1 - front.body_gap[index] / weights.wariness, 0.0), 1.0)
            paths[index].risk = max(paths[index].risk, closeness**2 * (1 - before / horizon))
            if time <= EARLY * horizon:
                paths[index].room = min(paths[index].room, max(front.wall_gap[index], 0.0))
            if min(front.wall_gap[index], front.body_gap[index]) < 0:
                paths[index].free_time = before
                continue
            dx, dy = bot.waypoint.real - front.x[index], bot.waypoint.imag - front.y[index]
            paths[index].gain = max(paths[index].gain, (distance - math.sqrt(dx * dx + dy * dy)) * discount)
            paths[index].followed = time
        before = time


@lean_kernel
def _unit_path(turn_rate: float, time: float) -> complex:
    """Where a bot that starts along +x at unit speed has got to."""
    angle = turn_rate * time
    if abs(angle) < 1e-6:
        return complex(time, 0.0)
    if abs(angle) < math.pi / 2:
        return complex(math.sin(angle) / turn_rate, (1 - math.cos(angle)) / turn_rate)
    return complex(1 / abs(turn_rate), (1 + abs(angle) - math.pi / 2) / turn_rate)


@vector_kernel
def _measure_gaps(
    x: np.ndarray, y: np.ndarray, obstacles: np.ndarray, time: np.float32, travel: np.float32, gaps: np.ndarray
) -> None:
    zero, one = f32(0), f32(1)
    for index in range(len(gaps)):
        gaps[index] = FAR
    for obstacle in obstacles:
        start_x, start_y = obstacle.x + obstacle.vx * time, obstacle.y + obstacle.vy * time
        span_x, span_y, contact = obstacle.span_x, obstacle.span_y, obstacle.contact
        per_square = one / max(span_x * span_x + span_y * span_y, f32(1e-12))
        along = min(max(-(start_x * span_x + start_y * span_y) * per_square, zero), one)
        if (start_x + along * span_x) ** 2 + (start_y + along * span_y) ** 2 > (travel + contact) ** 2:
            continue
        for index in range(len(gaps)):
            dx, dy = x[index] - start_x, y[index] - start_y
            along = min(max((dx * span_x + dy * span_y) * per_square, zero), one)
            dx, dy = dx - along * span_x, dy - along * span_y
            gaps[index] = min(gaps[index], math.sqrt(dx * dx + dy * dy) - contact)


@lean_kernel
def _best(bot: Bot, paths: np.ndarray, wheeled: bool, horizon: float, weights: Weights) -> int:
    possible = max(min(abs(bot.waypoint), bot.top_speed * horizon), 1e-6)
    best, best_score = 0, -np.inf
    for index in range(len(paths)):
        velocity, turn_rate = paths[index].velocity, paths[index].turn_rate
        pace = abs(velocity) / bot.top_speed
        facing = bot.facing * cmath.rect(1.0, turn_rate * 2 * bot.dt) if wheeled else velocity
        error = abs(cmath.phase(bot.waypoint * facing.conjugate())) if facing else math.pi / 2
        change = abs(velocity - bot.velocity) / bot.top_speed / 2
        if wheeled:
            change = abs(turn_rate - bot.turn_rate) / bot.top_turn / 2
        score = (
            paths[index].gain / possible
            - weights.heading * error / math.pi
            + weights.distance * min(pace * paths[index].followed * bot.top_speed / possible, 1.0)
            + weights.speed * pace
            + weights.room * paths[index].room / weights.comfort
            - weights.danger * paths[index].risk
            - weights.steadiness * change
        )
        # Where no command is safe, the one that is least short of time to stop wins.
        shortfall = _stopping_time(bot, abs(velocity)) - paths[index].free_time
        if shortfall > 0:
            score -= INADMISSIBLE * (1 + shortfall)
        if score > best_score:
            best, best_score = index, score
    return best
