"""Which of a pilot's bots need no decision. A sleeping bot costs next to nothing."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.geometry import length
from navgym.planning.goal import is_at_goal
from navgym.sensing.local_worlds import BOT
from navgym.status import ARRIVED

NAP = 1.0  # seconds after which a bot that rests short of its goal looks for a better place
NUDGE = 1e-3  # of the radius


class Sleepers(NamedTuple):
    """A pilot's bots. Its arrays have a row for each."""

    rows: np.ndarray  # in the shared records
    motions: np.ndarray  # MOTION
    goals: np.ndarray  # in the space's units, and NaN for none
    is_active: np.ndarray  # (n, B), to be filled in


@kernel
def wake(bots: Sleepers, records: np.ndarray, piloted: np.ndarray, states: np.ndarray, reach: float) -> None:
    """`states` are pymunk's batch. Any body in it that nobody steers, and that moves within `reach`, wakes a bot."""
    is_piloted = np.zeros(len(states), np.bool_)
    for body in piloted:
        if body.index >= 0:
            is_piloted[body.index] = True
    movers, count = np.empty(len(states), np.complex128), 0
    for index in range(len(states)):
        if not is_piloted[index] and (states[index, 3] != 0 or states[index, 4] != 0):
            movers[count] = complex(states[index, 1], states[index, 2])
            count += 1
    for world in range(len(bots.rows)):
        bot, motion = records[bots.rows[world]], bots.motions[world]
        is_awake = not _may_sleep(bot, motion, bots.goals[world])
        for mover in movers[: 0 if is_awake else count]:
            is_awake |= length(mover - motion.origin) < reach
        bots.is_active[world, BOT] = is_awake


@lean_kernel
def _may_sleep(bot: np.record, motion: np.record, goal: complex) -> bool:
    """One that is cut off from its goal rests elsewhere, and so stays awake for the way to open."""
    is_same_goal = not bot.has_goal if cmath.isnan(goal) else length(goal / bot.scale - bot.goal) < NUDGE * bot.radius
    if bot.status != ARRIVED or bot.is_pushed or not is_same_goal:
        return False
    if motion.velocity != 0 or length(motion.origin / bot.scale - bot.position) > NUDGE * bot.radius:
        return False
    phase = bot.ticket + bot.position.real  # so that naps do not all end in one call
    naps_on = math.floor(phase + bot.now / NAP) == math.floor(phase + (bot.now - bot.elapsed) / NAP)
    return is_at_goal(bot.tolerance, bot.remaining, True) or (bot.held_at == bot.decided_at and naps_on)
