"""Slowing whoever would still touch. Teammates that decide together are checked along their stopping paths.

Standing is always safe, since the last decision left paths on which all could stop. So slowing comes to an end.
"""

import math
from typing import NamedTuple

import numpy as np

from navgym.body.drives import HOLONOMIC, STOPS, command_of, slowed
from navgym.compiled import kernel, lean_kernel
from navgym.crowd.teams.safe_cell import Cell, extent_of, find_cell, is_safe, nearest_on, path_corners, stopping_path
from navgym.crowd.teams.state import NO_PEER, Scene
from navgym.geometry import dot, length, scaled, unit

HALVINGS = 7
NOTCHES = 8  # by which a bot slows for a teammate
LEAST_GAP = 0.002  # metres


class Plans(NamedTuple):
    """Room for the steps of one party's bots."""

    actions: np.ndarray  # (n,) complex
    paths: np.ndarray  # (n, corners) the stopping path after each
    drifts: np.ndarray  # (n,) how far from its arc a wheeled bot ends, if its game moves it straight and then turns it
    notches: np.ndarray  # (n,) how often the bot has been slowed
    is_unchecked: np.ndarray  # (n,)
    cell: Cell
    trial: np.ndarray  # (2, corners)


@kernel
def blank_plans(scene: Scene, margin: float) -> Plans:
    count, corners, sides = scene.parties.shape[1], path_corners(scene), scene.bodies.radius.shape[1]
    return Plans(
        np.empty(count, np.complex128),
        np.empty((count, corners), np.complex128),
        np.empty(count),
        np.empty(count, np.int64),
        np.empty(count, np.bool_),
        Cell(np.empty(sides, np.complex128), np.empty(sides), margin),
        np.empty((2, corners), np.complex128),
    )


@lean_kernel
def cell_of(bot: np.record, bots: np.ndarray, scene: Scene, plans: Plans, all_teammates: bool) -> Cell:
    """Without sides towards the teammates that decide with the bot, or with `all_teammates` towards any."""
    sides = find_cell(bot, bots, scene, plans.cell, plans.trial, all_teammates)
    return Cell(plans.cell.normals[:sides], plans.cell.limits[:sides], plans.cell.margin)


@lean_kernel
def adopt(index: int, bots: np.ndarray, scene: Scene, plans: Plans, action: complex) -> None:
    bot = bots[index]
    command = command_of(scene.bodies, bot.world, bot.body, action, scene.drive)
    plans.actions[index] = action
    stopping_path(scene.bodies, bot.world, bot.body, command, scene.drive, plans.paths[index])
    turn = command.imag * scene.bodies.dt[bot.world] * (scene.drive != HOLONOMIC)
    plans.drifts[index] = abs(command.real * scene.bodies.dt[bot.world] * turn) / 2
    plans.is_unchecked[index] = True


@lean_kernel
def fastest_safe(bot: np.record, bots: np.ndarray, scene: Scene, plans: Plans, action: complex) -> complex:
    """The fastest share of the action that keeps to the cell and off the walls. A wheeled bot may still turn."""
    cell, stop = cell_of(bot, bots, scene, plans, False), STOPS[scene.drive]
    safe, share, step = stop, 1.0, 0.5
    for attempt in range(HALVINGS + 1):
        is_last_resort = attempt == HALVINGS and safe == stop
        tried = slowed(action, 0.0 if is_last_resort else share, scene.drive)
        if is_safe(bot, scene, tried, cell, plans.trial[0]):
            if not attempt:
                return tried
            safe = tried
            share += step
        else:
            share -= step
        step /= 2
    return safe


@lean_kernel
def keep_apart(bots: np.ndarray, scene: Scene, plans: Plans) -> None:
    """Of two that would touch, the one that closes in more is slowed by a notch, until none would."""
    is_done = False
    while not is_done:
        is_done = True
        for index in range(len(bots)):
            while bots[index].decides and plans.is_unchecked[index]:
                culprit = _culprit(index, bots, scene, plans)
                plans.is_unchecked[index] = culprit != NO_PEER
                if culprit != NO_PEER:
                    _slow(culprit, bots, scene, plans)
                    is_done = False


@lean_kernel
def _culprit(index: int, bots: np.ndarray, scene: Scene, plans: Plans) -> int:
    bot, own = bots[index], plans.paths[index]
    for other in scene.near[bot.first_near : bot.end_near]:
        mate = other.mate
        if mate == NO_PEER or not bots[mate].decides:
            continue
        towards = meeting(bot, bots[mate], scene, plans, other, own, plans.drifts[index])
        if towards == 0:
            continue
        theirs = plans.paths[mate]
        closes_more = dot(own[-1] - own[0], towards) >= -dot(theirs[-1] - theirs[0], towards)
        for suspect in (index, mate) if closes_more else (mate, index):
            if plans.actions[suspect] != STOPS[scene.drive]:
                return suspect
    return NO_PEER


@lean_kernel
def _slow(index: int, bots: np.ndarray, scene: Scene, plans: Plans) -> None:
    left, action = NOTCHES - plans.notches[index], STOPS[scene.drive]
    plans.notches[index] += 1
    if left > 0:
        slower = slowed(plans.actions[index], (left - 1) / left, scene.drive)
        action = fastest_safe(bots[index], bots, scene, plans, slower)
    adopt(index, bots, scene, plans, action)


@lean_kernel
def meeting(
    bot: np.record,
    mate: np.record,
    scene: Scene,
    plans: Plans,
    other: np.record,
    own: np.ndarray,
    drift: float,
) -> complex:
    """Where a teammate would be, as a direction from the bot on the path `own`, as the two come too near; else 0."""
    theirs, least = plans.paths[other.mate], other.contact + LEAST_GAP + plans.cell.margin
    apart, drift = theirs[0] - own[0], drift + plans.drifts[other.mate]
    if length(apart) - extent_of(own) - extent_of(theirs) > least + drift:
        return 0j
    least = min(least, length(apart) - 1e-12)
    dt = scene.bodies.dt[bot.world]
    own_loss, their_loss = bot.max_acceleration * dt * dt, mate.max_acceleration * dt * dt
    for step in range(1, len(own) - 1 + max(_braking_steps(own, own_loss), _braking_steps(theirs, their_loss))):
        before, apart = apart, _place_at(theirs, their_loss, step) - _place_at(own, own_loss, step)
        nearest = nearest_on(before, apart)
        if min(length(nearest), length(apart) - drift) < least:
            return unit(nearest)
    return 0j


@lean_kernel
def _braking_steps(path: np.ndarray, loss: float) -> int:
    """Those of a stopping path's last leg, if each step is shorter than the one before by `loss`."""
    return math.floor(length(path[-2] - path[-3]) / loss)


@lean_kernel
def _place_at(path: np.ndarray, loss: float, step: int) -> complex:
    if step <= len(path) - 2:
        return path[step]
    braked = step - (len(path) - 2)
    if braked >= _braking_steps(path, loss):
        return path[-1]
    stride = length(path[-2] - path[-3])
    return path[-2] + scaled(unit(path[-1] - path[-2]), braked * (stride - loss * (braked + 1) / 2))
