"""How each robot's episode is going, and when it ends."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from navgym.body.state import Bodies, gap_during_step
from navgym.compiled import lean_kernel
from navgym.level.barriers import Barriers
from navgym.level.edges import Stop
from navgym.world.raycast.small_levels import prefetch_next_blocks, room_in_small_level
from navgym.world.raycast.sweep import prefetch_next_level, room_in_level


class Outcome(IntEnum):
    RUNNING = 0
    SUCCESS = 1
    COLLISION = 2
    TIMEOUT = 3
    HAZARD = 4
    FALL = 5
    ABSENT = 6  # no robot, in a batch whose worlds differ in their number of robots


NOTICED_GAP = 1.0  # metres; wider gaps read as this
SUCCESS, COLLISION, TIMEOUT, HAZARD, FALL = (
    int(Outcome[name]) for name in ("SUCCESS", "COLLISION", "TIMEOUT", "HAZARD", "FALL")
)
STOPPED_BY_HAZARD, STOPPED_BY_DROP = int(Stop.HAZARD), int(Stop.DROP)


class Score(NamedTuple):
    """(W, R) arrays unless noted."""

    # Of the episode so far:
    outcome: np.ndarray  # an Outcome
    time: np.ndarray
    path_length: np.ndarray
    closest: np.ndarray  # the least gap to a body or barrier
    velocity_change: np.ndarray  # the sum of |change of velocity|
    touches: np.ndarray  # how often contact began
    # Of the last step:
    acted: np.ndarray  # bool: the robot's episode was running
    out_of_time: np.ndarray  # bool: the time limit ended it
    touching: np.ndarray  # bool
    body_gap: np.ndarray
    wall_gap: np.ndarray
    gained: np.ndarray  # metres by which the way to the goal got shorter
    jolt: np.ndarray  # |change of velocity|
    discovered: np.ndarray  # things found, as the scenario's task counts them
    # (W,), of the case:
    time_limit: np.ndarray
    tolerance: np.ndarray


class Step(NamedTuple):
    """What judging a step needs besides the bodies as they are now."""

    goal: np.ndarray  # (W, B, 2)
    touched: np.ndarray  # (W, B) the kind of barrier
    velocity_before: np.ndarray  # (W, B, 2)
    remaining_before: np.ndarray  # (W, B) metres to the goal
    remaining: np.ndarray  # (W, B)
    bubbles: np.ndarray  # (W, B) the room around each robot when it was last judged
    blocks: np.ndarray  # the physics'
    ends_at_goal: bool
    ends_at_touch: bool
    has_outlines: bool  # then the score's gaps have been measured already


def blank_score(worlds: int, robots: int) -> Score:
    kinds = {"outcome": np.int64, "acted": bool, "out_of_time": bool, "touching": bool}
    shapes = {"time_limit": (worlds,), "tolerance": (worlds,)}
    return Score(*(np.zeros(shapes.get(name, (worlds, robots)), kinds.get(name, float)) for name in Score._fields))


@lean_kernel
def judge(first_world: int, end_world: int, bodies: Bodies, pool: Barriers, step: Step, score: Score) -> None:
    for world in range(first_world, end_world):
        if step.blocks.size:
            prefetch_next_blocks(pool, step.blocks, bodies.level, world)
        else:
            prefetch_next_level(pool, bodies.level, world)
        for robot in range(score.outcome.shape[1]):
            score.acted[world, robot] = bodies.active[world, robot]
            score.out_of_time[world, robot] = False
            # A new plan can change the way's length by any amount, which is no doing of the robot's.
            stride = bodies.max_speed[world, robot] * bodies.dt[world]
            gained = step.remaining_before[world, robot] - step.remaining[world, robot]
            score.gained[world, robot] = min(max(gained, -stride), stride)
            if bodies.active[world, robot]:
                _measure_motion(bodies, step, score, world, robot)
                _measure_gaps(bodies, pool, step, score, world, robot)
                score.outcome[world, robot] = _outcome(bodies, step, score, world, robot)
                score.out_of_time[world, robot] = score.outcome[world, robot] == TIMEOUT


@lean_kernel
def _measure_motion(bodies: Bodies, step: Step, score: Score, world: int, robot: int) -> None:
    vx, vy = bodies.velocity[world, robot, 0], bodies.velocity[world, robot, 1]
    jolt = math.sqrt(
        (vx - step.velocity_before[world, robot, 0]) ** 2 + (vy - step.velocity_before[world, robot, 1]) ** 2
    )
    score.time[world, robot] += bodies.dt[world]
    score.path_length[world, robot] += math.sqrt(vx * vx + vy * vy) * bodies.dt[world]
    score.jolt[world, robot] = jolt
    score.velocity_change[world, robot] += jolt


@lean_kernel
def _measure_gaps(bodies: Bodies, pool: Barriers, step: Step, score: Score, world: int, robot: int) -> None:
    x, y, radius = bodies.position[world, robot, 0], bodies.position[world, robot, 1], bodies.radius[world, robot]
    level, bubble = bodies.level[world], step.bubbles[world, robot]
    if step.has_outlines:
        body_gap, wall_gap = score.body_gap[world, robot], score.wall_gap[world, robot]
    else:
        body_gap = min(gap_during_step(bodies, world, robot), NOTICED_GAP)
        if step.touched[world, robot]:
            wall_gap = 0.0
        elif step.blocks.size:
            wall_gap = room_in_small_level(pool, step.blocks, level, x, y, radius, NOTICED_GAP)
        else:
            wall_gap = room_in_level(pool, level, x, y, radius, NOTICED_GAP)
    bubble.x, bubble.y, bubble.room = x, y, wall_gap
    touching = body_gap < 0 or step.touched[world, robot] != 0
    score.touches[world, robot] += touching and not score.touching[world, robot]
    score.body_gap[world, robot], score.wall_gap[world, robot] = body_gap, wall_gap
    score.touching[world, robot] = touching
    score.closest[world, robot] = min(score.closest[world, robot], max(min(body_gap, wall_gap), 0.0))


@lean_kernel
def _outcome(bodies: Bodies, step: Step, score: Score, world: int, robot: int) -> int:
    if step.touched[world, robot] == STOPPED_BY_HAZARD:
        return HAZARD
    if step.touched[world, robot] == STOPPED_BY_DROP:
        return FALL
    if step.ends_at_touch and score.touching[world, robot]:
        return COLLISION
    dx = step.goal[world, robot, 0] - bodies.position[world, robot, 0]
    dy = step.goal[world, robot, 1] - bodies.position[world, robot, 1]
    if step.ends_at_goal and dx * dx + dy * dy < score.tolerance[world] ** 2:
        return SUCCESS
    return TIMEOUT if score.time[world, robot] >= score.time_limit[world] - 1e-6 else 0
