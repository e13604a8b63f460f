"""Making paths pay for ground on which bots are held up, so that they take another way if there is one."""

import math

import numpy as np

from navgym.compiled import kernel, lean_kernel
from navgym.geometry import length
from navgym.planning.grid import PLACED, Grid, cell_at, centre_of
from navgym.planning.segments import Walls, place_node

SLOW, SLOWEST = 0.5, 0.1  # of top speed: the pace below which a bot is in a jam, and the least that counts
NEAR_GOAL = 10.0  # radii within which a bot looks for no other way
RETHINKING = 3.0  # seconds between two searches for one bot
SPREAD = 2.0  # radii round a bot in which the ground costs more

# `rate` is the cost of a unit of length there.
JAM = np.dtype([("place", "c16"), ("radius", "f8"), ("rate", "f8")])


@lean_kernel
def _is_jammed(bot: np.record) -> bool:
    return bot.has_company and not bot.rests and bot.pace < SLOW


@lean_kernel
def find_rethinkers(bots: np.ndarray, rows: np.ndarray, chosen: np.ndarray) -> bool:
    """Mark those of a pilot's bots that should look for another way now. Whether there are any."""
    is_any = False
    for index in range(len(rows)):
        bot = bots[rows[index]]
        phase = bot.now / RETHINKING + index / len(rows)  # so that they search in turn
        is_due = math.floor(phase) != math.floor(phase - bot.elapsed / RETHINKING)
        chosen[index] = is_due and _is_jammed(bot) and bot.has_goal and bot.remaining > NEAR_GOAL * bot.radius
        is_any |= chosen[index]
    return is_any


@kernel
def find_jams(bots: np.ndarray, piloted: np.ndarray) -> np.ndarray:
    """A JAM, in the space's units, for each bot of any pilot that is in one or holds its post."""
    jams, count = np.empty(len(piloted), JAM), 0
    for row in range(len(piloted)):
        bot, jam = bots[row], jams[count]
        if piloted[row].index >= 0 and (_is_jammed(bot) or (bot.holds and bot.rests)):
            jam.place, jam.radius = piloted[row].motion.origin, SPREAD * bot.radius * bot.scale
            jam.rate = 1 / (SLOWEST if bot.rests else max(bot.pace, SLOWEST))
            count += 1
    return jams[:count]


@lean_kernel
def charge(walls: Walls, grid: Grid, jams: np.ndarray, is_over: bool) -> None:
    """Raise the rates of the nodes in these jams or, once they are over, work them out anew."""
    layout = walls.layout
    for jam in jams:
        reach = jam.radius + layout.clearance
        left, bottom = cell_at(layout, jam.place - complex(reach, reach))
        right, top = cell_at(layout, jam.place + complex(reach, reach))
        for row in range(bottom, top + 1):
            for column in range(left, right + 1):
                if length(centre_of(layout, float(column), float(row)) - jam.place) > reach:
                    continue
                index = row * layout.columns + column
                if is_over:
                    grid.flags[index] &= ~PLACED
                place_node(walls, grid, index)
                if not is_over:
                    grid.nodes[index].rate = max(grid.nodes[index].rate, jam.rate)
