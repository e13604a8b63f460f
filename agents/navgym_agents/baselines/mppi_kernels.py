"""One iteration of MPPI, in the bot's frame. All samples take each step together, which the compiler turns into SIMD.

A plan's controls are a speed and a turn rate, or for a holonomic bot a velocity in the world's frame.
"""

import cmath
import math
from typing import Any, NamedTuple

import numpy as np

from navgym.body.drives import DIFFERENTIAL, HOLONOMIC, WHEELED, action_for, action_of, twist_of
from navgym.body.state import Bodies
from navgym.compiled import inline_kernel, kernel, lean_kernel, vector_kernel
from navgym.filters.evasive_plans import SPACING
from navgym.geometry import length, vector_at
from navgym.robot.surroundings import MOST_MOVERS, MOVER
from navgym_agents.baselines.mppi_scene import BEAMS, CELLS, MppiScene, draw_costmap, list_movers

f32: Any = np.float32
PATH_POINTS = 48
SETTLING, LEAST_NOISE = 2.0, 0.3  # within these metres of its goal, the noise of the speed shrinks to this share
TOUCH = 200.0  # the cost of a second in touch with something. It fades over the plan, since there is time to plan again
CRITIC_STEPS = 2  # between two looks at the costmap
PATH_STEPS = 8  # and at the path
BODY_INFLATION, WIDEST_CELL = 0.6, 0.04  # metres
JOINING = 5  # points beyond the nearest, at which a sample is taken to join the path
X, Y, COS, SIN, A, B, COST, GAP, NEAREST = range(9)  # the rows of the samples' state; A and B are their motion


class Critics(NamedTuple):
    step_time: float
    temperature: float
    gamma: float
    inflation: float
    margin: float
    body_margin: float
    nearness: float
    danger: float
    alignment: float
    following: float
    heading: float
    reversing: float


class Request(NamedTuple):
    first: int
    per_world: int
    drive: int
    predict: bool
    noise: tuple[float, float]  # as shares of the top speed and the top turn rate
    normals: np.ndarray  # (steps, 2, samples)
    paths: np.ndarray  # (bots, PATH_POINTS) complex, evenly spaced
    path_counts: np.ndarray
    plans: np.ndarray  # (bots, 2, steps), to be improved
    actions: np.ndarray  # (bots, 2), to be filled


class StepLimits(NamedTuple):
    top: float
    reverse: float
    turn: float
    change: float  # of the speed in a step
    turn_change: float
    curvature: float
    noise_a: float
    noise_b: float


class Work(NamedTuple):
    state: np.ndarray  # (9, samples) float32
    controls: np.ndarray  # (steps, 2, samples)
    costmap: np.ndarray
    ranges: np.ndarray
    movers: np.ndarray
    path: np.ndarray


@kernel
def improve_plans(first: int, end: int, bodies: Bodies, scene: MppiScene, request: Request, critics: Critics) -> None:
    work = Work(
        np.empty((9, request.normals.shape[2]), f32),
        np.empty(request.normals.shape, f32),
        np.empty(CELLS * CELLS, f32),
        np.empty(BEAMS),
        np.empty(max(MOST_MOVERS, scene.visible.shape[1]), MOVER),
        np.empty(PATH_POINTS, np.complex128),
    )
    for row in range(first, end):
        world, body = row // request.per_world, request.first + row % request.per_world
        if bodies.active[world, body]:
            _roll_out(bodies, world, body, row, scene, request, critics, work)
            command = _average(request.plans[row], work, critics, bodies.dt[world])
            action = _action(bodies, world, body, command, request.drive)
            request.actions[row, 0], request.actions[row, 1] = action.real, action.imag


@lean_kernel
def _limits(bodies: Bodies, world: int, body: int, request: Request, step_time: float) -> StepLimits:
    chassis, top = bodies.chassis[world, body], bodies.max_speed[world, body] * bodies.pace[world, body]
    turn, is_robot = bodies.max_turn_rate[world, body], request.drive == WHEELED
    # Samples that overshoot a near goal would hit the wall behind it, and their mean would keep away from both.
    left = request.path_counts[world * request.per_world + body - request.first] * SPACING
    noise = request.noise[0] * top * min(max(left / SETTLING, LEAST_NOISE), 1.0)
    return StepLimits(
        top,
        chassis.max_reverse_speed if is_robot else 0.0,
        turn,
        min(bodies.max_acceleration[world, body] * step_time, 2 * top),
        min(chassis.max_turn_acceleration * step_time, 2 * turn) if is_robot else 2 * turn,
        1 / chassis.min_turn_radius if is_robot and chassis.min_turn_radius else 0.0,
        noise,
        noise if request.drive == HOLONOMIC else request.noise[1] * turn,
    )


@lean_kernel
def _roll_out(
    bodies: Bodies, world: int, body: int, row: int, scene: MppiScene, request: Request, critics: Critics, work: Work
) -> None:
    limits, state, steps = _limits(bodies, world, body, request, critics.step_time), work.state, len(request.normals)
    centre, inverse = vector_at(bodies.position, world, body), cmath.rect(1.0, -bodies.heading[world, body])
    model = bodies.chassis[world, body].model if request.drive == WHEELED else 0
    probes = scene.probes[model]
    rounding = scene.rounding[model] if request.drive == WHEELED else bodies.radius[world, body]
    reach = limits.top * critics.step_time * steps + bodies.radius[world, body]
    cell = min(2 * reach / CELLS, WIDEST_CELL)
    has_walls = draw_costmap(scene, bodies, world, body, cell, rounding + critics.inflation, work.costmap, work.ranges)
    movers = work.movers[: list_movers(scene, bodies, world, body, work.movers)]
    path = work.path[: request.path_counts[row]]
    for index in range(len(path)):
        path[index] = (request.paths[row, index] - centre) * inverse

    if request.drive == HOLONOMIC:
        motion = vector_at(bodies.velocity, world, body) * inverse
    else:
        motion = twist_of(bodies, world, body)
    for part, value in ((X, 0.0), (Y, 0.0), (COS, 1.0), (SIN, 0.0), (A, motion.real), (B, motion.imag), (COST, 0.0)):
        state[part, :] = value
    _gaps_to_walls(state, work.costmap, probes, cell)
    least = min(rounding + critics.margin, state[GAP, 0] - cell / 2)  # or a bot that is too near already would freeze
    for step in range(steps):
        plan, time = complex(request.plans[row, 0, step], request.plans[row, 1, step]), (step + 1) * critics.step_time
        if request.drive == HOLONOMIC:
            _slide(state, work.controls[step], request.normals[step], plan, inverse, limits, critics)
        else:
            _roll(state, work.controls[step], request.normals[step], plan, limits, critics)
        if step % CRITIC_STEPS == CRITIC_STEPS - 1:
            seconds, touch = CRITIC_STEPS * critics.step_time, TOUCH * 0.5 ** (time / 1.5)
            if has_walls:
                _gaps_to_walls(state, work.costmap, probes, cell)
                _pay(state, least, critics.inflation, critics.nearness * seconds, touch * seconds)
            reach = limits.top * time + bodies.radius[world, body]
            if _gaps_to_movers(state, movers, probes, time if request.predict else 0.0, reach):
                _pay(state, rounding + critics.body_margin, BODY_INFLATION, critics.danger * seconds, touch * seconds)
        if step % PATH_STEPS == PATH_STEPS - 1 or step == steps - 1:
            _pay_for_path(state, path, limits.top * time, critics, PATH_STEPS / steps, request.drive != HOLONOMIC)


@inline_kernel
def _clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@vector_kernel
def _roll(
    state: np.ndarray, controls: np.ndarray, normals: np.ndarray, plan: complex, limits: StepLimits, critics: Critics
) -> None:
    dt, change, turn_change = f32(critics.step_time), f32(limits.change), f32(limits.turn_change)
    plan_a, plan_b, noise_a, noise_b = f32(plan.real), f32(plan.imag), f32(limits.noise_a), f32(limits.noise_b)
    stray_a = f32(critics.gamma * plan.real / limits.noise_a) * dt
    stray_b = f32(critics.gamma * plan.imag / limits.noise_b) * dt
    free_turn, curvature = f32(0.0 if limits.curvature else limits.turn), f32(limits.curvature)
    top, reverse, top_turn = f32(limits.top), f32(limits.reverse), f32(limits.turn)
    reversing = f32(critics.reversing) * dt
    x, y, cos, sin, speed, turn, cost = state[X], state[Y], state[COS], state[SIN], state[A], state[B], state[COST]
    for k in range(len(x)):
        controls[0, k] = plan_a + noise_a * normals[0, k]
        controls[1, k] = plan_b + noise_b * normals[1, k]
        cost[k] += stray_a * normals[0, k] + stray_b * normals[1, k]
    for k in range(len(x)):
        speed[k] += _clip(_clip(controls[0, k], -reverse, top) - speed[k], -change, change)
        most = min(free_turn + curvature * abs(speed[k]), top_turn)
        turn[k] = _clip(turn[k] + _clip(controls[1, k] - turn[k], -turn_change, turn_change), -most, most)
        cost[k] += reversing * max(-speed[k], f32(0))
    for k in range(len(x)):
        angle = turn[k] * dt
        along = f32(1) - angle * angle / f32(2)
        cos[k], sin[k] = cos[k] * along - sin[k] * angle, sin[k] * along + cos[k] * angle
    for k in range(len(x)):
        x[k] += speed[k] * dt * cos[k]
        y[k] += speed[k] * dt * sin[k]
    for k in range(len(x)):
        controls[0, k] = _clip(controls[0, k], -f32(1.5) * reverse, f32(1.5) * top)
        controls[1, k] = _clip(controls[1, k], -top_turn, top_turn)


@vector_kernel
def _slide(
    state: np.ndarray,
    controls: np.ndarray,
    normals: np.ndarray,
    plan: complex,
    inverse: complex,
    limits: StepLimits,
    critics: Critics,
) -> None:
    dt, change, top, noise = f32(critics.step_time), f32(limits.change), f32(limits.top), f32(limits.noise_a)
    plan_a, plan_b, cos, sin = f32(plan.real), f32(plan.imag), f32(inverse.real), f32(inverse.imag)
    stray = f32(critics.gamma / limits.noise_a) * dt
    x, y, vx, vy, cost = state[X], state[Y], state[A], state[B], state[COST]
    for k in range(len(x)):
        a, b = plan_a + noise * normals[0, k], plan_b + noise * normals[1, k]
        share = f32(1.5) * top / max(math.sqrt(a * a + b * b), f32(1.5) * top)
        controls[0, k], controls[1, k] = a * share, b * share
    for k in range(len(x)):
        a, b = controls[0, k], controls[1, k]
        share = top / max(math.sqrt(a * a + b * b), top)
        dx, dy = (a * cos - b * sin) * share - vx[k], (a * sin + b * cos) * share - vy[k]
        share = change / max(math.sqrt(dx * dx + dy * dy), change)
        vx[k] += dx * share
        vy[k] += dy * share
    for k in range(len(x)):
        x[k] += vx[k] * dt
        y[k] += vy[k] * dt
    for k in range(len(x)):
        cost[k] += stray * (plan_a * normals[0, k] + plan_b * normals[1, k])


@vector_kernel
def _gaps_to_walls(state: np.ndarray, costmap: np.ndarray, probes: np.ndarray, cell: float) -> None:
    x, y, cos, sin, gap, per_metre = state[X], state[Y], state[COS], state[SIN], state[GAP], f32(1 / cell)
    gap[:] = 1e3
    for probe in probes:
        ahead, left = f32(probe.real), f32(probe.imag)
        for k in range(len(x)):
            column = _clip((x[k] + ahead * cos[k] - left * sin[k]) * per_metre + f32(CELLS / 2), f32(0), f32(CELLS - 1))
            line = _clip((y[k] + ahead * sin[k] + left * cos[k]) * per_metre + f32(CELLS / 2), f32(0), f32(CELLS - 1))
            gap[k] = min(gap[k], costmap[np.uint32(np.int32(line) * np.int32(CELLS) + np.int32(column))])


@vector_kernel
def _gaps_to_movers(state: np.ndarray, movers: np.ndarray, probes: np.ndarray, time: float, reach: float) -> bool:
    """From the box round the probes. False if none is near."""
    x, y, cos, sin, gap, is_near = state[X], state[Y], state[COS], state[SIN], state[GAP], False
    back = front = side = f32(0)
    for probe in probes:
        back, front, side = min(back, f32(probe.real)), max(front, f32(probe.real)), max(side, f32(abs(probe.imag)))
    gap[:] = 1e3
    for mover in movers:
        place, radius = mover.centre + mover.velocity * time, f32(mover.radius)
        if length(place) > reach + radius + 2 * BODY_INFLATION:
            continue
        is_near, place_x, place_y = True, f32(place.real), f32(place.imag)
        for k in range(len(x)):
            ahead = (place_x - x[k]) * cos[k] + (place_y - y[k]) * sin[k]
            left = (place_y - y[k]) * cos[k] - (place_x - x[k]) * sin[k]
            along, across = ahead - _clip(ahead, back, front), max(abs(left) - side, f32(0))
            gap[k] = min(gap[k], math.sqrt(along * along + across * across) - radius)
    return is_near


@vector_kernel
def _pay(state: np.ndarray, least: float, inflation: float, nearness: float, touch: float) -> None:
    gap, cost, lowest, per_metre = state[GAP], state[COST], f32(least), f32(1 / inflation)
    for k in range(len(gap)):
        near = _clip(f32(1) - (gap[k] - lowest) * per_metre, f32(0), f32(2))
        cost[k] += f32(nearness) * near * near * near * near + (f32(touch) * near * near if gap[k] < lowest else f32(0))


@vector_kernel
def _pay_for_path(state: np.ndarray, path: np.ndarray, due: float, critics: Critics, share: float, turns: bool) -> None:
    """`due` is the metres of it that top speed would have covered."""
    x, y, cos, sin, cost = state[X], state[Y], state[COS], state[SIN], state[COST]
    least, nearest = state[GAP], state[NEAREST]
    least[:] = 1e3
    target = min(int(due / SPACING) + 2, len(path) - 1)
    for index in range(target + 1):
        point_x, point_y, number = f32(path[index].real), f32(path[index].imag), f32(index)
        for k in range(len(x)):
            square = (point_x - x[k]) ** 2 + (point_y - y[k]) ** 2
            nearest[k] = number if square < least[k] else nearest[k]
            least[k] = min(least[k], square)
    alignment, following = critics.alignment * share, critics.following * share
    heading = critics.heading * share if turns else 0.0
    for k in range(len(x)):
        joining = min(int(nearest[k]) + JOINING, target)
        offset = path[joining] - complex(x[k], y[k])
        facing_away = (length(offset) - offset.real * cos[k] - offset.imag * sin[k]) / max(length(offset), 0.5)
        lag = length(offset) + (target - joining) * SPACING
        cost[k] += alignment * math.sqrt(least[k]) + following * lag + heading * facing_away


@lean_kernel
def _average(plan: np.ndarray, work: Work, critics: Critics, dt: float) -> complex:
    """Make the weighted mean the plan, move that on by `dt`, and return its control for that time."""
    cost, weight, least, total = work.state[COST], work.state[GAP], np.inf, 0.0
    for each in cost:
        least = min(least, each)
    for k in range(len(cost)):
        weight[k] = math.exp(max((least - cost[k]) / critics.temperature, -50.0))
        total += weight[k]
    steps, passed = plan.shape[1], min(max(round(dt / critics.step_time), 1), plan.shape[1])
    for step in range(steps):
        for part in range(2):
            plan[part, step] = _dot(weight, work.controls[step, part]) / total
    command = 0j
    for step in range(passed):
        command += complex(plan[0, step], plan[1, step]) / passed
    for step in range(steps):  # each is smoothed with its neighbours
        for part in range(2):
            later = min(step + passed, steps - 1)
            plan[part, step] = (
                plan[part, max(later - 1, step)] + 2 * plan[part, later] + plan[part, min(later + 1, steps - 1)]
            ) / 4
    return command


@vector_kernel
def _dot(one: np.ndarray, other: np.ndarray) -> float:
    total = f32(0)
    for k in range(len(one)):
        total += one[k] * other[k]
    return total


@lean_kernel
def _action(bodies: Bodies, world: int, body: int, command: complex, drive: int) -> complex:
    if drive == HOLONOMIC:
        return action_for(bodies, world, body, command, HOLONOMIC, 0.0)
    if drive == DIFFERENTIAL:
        action = complex(
            2 * command.real / bodies.max_speed[world, body] - 1, command.imag / bodies.max_turn_rate[world, body]
        )
    else:
        action = action_of(bodies, world, body, command)
    return complex(min(max(action.real, -1.0), 1.0), min(max(action.imag, -1.0), 1.0))
