"""Trimming steps so that bots never touch each other or a wall."""

import math
from dataclasses import dataclass

import numpy as np

from navgym.body.drives import HOLONOMIC, command_of, slowed
from navgym.body.state import Bodies
from navgym.compiled import kernel, lean_kernel, run_on_cores
from navgym.controllers import Team
from navgym.errors import require_positive
from navgym.filters.outline_shield import OutlineRequest, shield_outlines
from navgym.filters.protocol import Filter, Situation
from navgym.filters.safe_cell import (
    Cell,
    ShieldRequest,
    blank_paths,
    find_cell,
    find_stopping_paths,
    is_safe,
    shield_request,
    stopping_path,
    worst_side,
)
from navgym.geometry import dot, scaled, vector_at
from navgym.level.barriers import Barriers

SLIDES, HALVINGS = 3, 7


@dataclass(frozen=True)
class Shield(Filter):
    """Trims each step as far as safety needs: a holonomic bot slides past a body, and all else is slowed."""

    name = "shield"

    margin: float = 0.0  # metres to keep from walls and bodies, besides a few millimetres

    def __post_init__(self) -> None:
        require_positive("shield.margin", self.margin, or_zero=True)

    def __call__(self, actions: np.ndarray, situation: Situation) -> np.ndarray:
        situation.wanted = actions
        situation.margin = self.margin
        return self.trimmed(situation.team, actions)

    def trimmed(self, team: Team, actions: np.ndarray) -> np.ndarray:
        if team.drive == "wheeled" and team.fleet and team.surroundings:
            own = np.array(actions, float).reshape(*team.shape, 2)
            outlines = OutlineRequest(
                team.first, team.fleet.models, team.surroundings, own, float(self.margin), team.extra_steps
            )
            run_on_cores(shield_outlines, team.shape[0], team.bodies, outlines, grain=64)
            return own.reshape(len(team), 2)
        request = shield_request(team, actions, self.margin)
        grain = max(2048 // team.count, 1)
        run_on_cores(shield_worlds, team.shape[0], team.bodies, team.barriers, request, grain=grain)
        return request.actions.reshape(len(team), 2)


@kernel
def shield_worlds(first_world: int, end_world: int, bodies: Bodies, walls: Barriers, request: ShieldRequest) -> None:
    paths, room, trial = blank_paths(bodies, request)
    for world in range(first_world, end_world):
        find_stopping_paths(bodies, world, request, paths)
        for member in range(request.actions.shape[1]):
            body = request.first + member
            if not bodies.active[world, body]:
                continue
            sides = find_cell(bodies, world, body, request, paths, room)
            cell = Cell(room.normals[:sides], room.limits[:sides], room.margin)
            action = vector_at(request.actions, world, member)
            if request.drive == HOLONOMIC and sides:
                action = _slid(bodies, world, body, action, request, cell, trial)
            action = _slowed(bodies, world, body, action, request, cell, trial, walls)
            request.actions[world, member, 0] = action.real
            request.actions[world, member, 1] = action.imag


@lean_kernel
def _slowed(
    bodies: Bodies,
    world: int,
    body: int,
    action: complex,
    request: ShieldRequest,
    cell: Cell,
    trial: np.ndarray,
    walls: Barriers,
) -> complex:
    """The fastest safe share of the action, by bisection. A differential drive that cannot move may still turn."""
    safe, share, step = request.stop, 1.0, 0.5
    for attempt in range(HALVINGS + 1):
        is_last_resort = attempt == HALVINGS and safe == request.stop
        tried = slowed(action, 0.0 if is_last_resort else share, request.drive)
        command = command_of(bodies, world, body, tried, request.drive)
        if is_safe(bodies, world, body, command, request.drive, cell, trial, walls):
            if not attempt:
                return tried
            safe = tried
            share += step
        else:
            share -= step
        step /= 2
    return safe


@lean_kernel
def _slid(
    bodies: Bodies, world: int, body: int, action: complex, request: ShieldRequest, cell: Cell, trial: np.ndarray
) -> complex:
    """The action without its part that leaves the cell, so that a bot keeps its speed along a neighbour."""
    action, heading = slowed(action, 1.0, HOLONOMIC), bodies.heading[world, body]
    stride = bodies.max_speed[world, body] * bodies.dt[world] * (1 + request.extra_steps)
    for _ in range(SLIDES):
        stopping_path(bodies, world, body, command_of(bodies, world, body, action, HOLONOMIC), HOLONOMIC, trial)
        normal, excess = worst_side(trial, cell)
        if excess == 0:
            break
        normal *= complex(math.cos(heading), -math.sin(heading))
        action -= scaled(normal, min(excess / stride, max(dot(action, normal), 0.0)) + 1e-9)
    return action
