"""Trimming steps so that bots never touch each other or a wall."""

import math
from typing import Any

import numpy as np

from navgym.body.drives import HOLONOMIC, command_of, slowed
from navgym.body.state import Bodies
from navgym.compiled import kernel, lean_kernel, run_on_cores
from navgym.controllers.dodge import dodged
from navgym.controllers.outline_shield import OutlineRequest, shield_outlines
from navgym.controllers.safe_cell import Cell, Paths, ShieldRequest, find_cell, is_safe, stopping_path, worst_side
from navgym.controllers.team import Team
from navgym.errors import NavgymError
from navgym.geometry import dot, scaled, vector_at
from navgym.level.barriers import Barriers

SLIDES, HALVINGS = 3, 7
READS = "shield: positions + velocities"


def shielded(team: Team, actions: object, dodges: bool = True) -> np.ndarray:
    """The actions, trimmed as far as safety needs: a holonomic bot slides past a body, and all else is slowed.

    With `dodges`, a holonomic bot also swerves from a body that is no teammate and is about to touch it.
    """
    if team.action_size != 2:
        raise NavgymError("A bot that only turns, as in wander, cannot slow down, so it cannot have the shield.")
    if team.drive == "wheeled" and team.fleet and team.surroundings:
        outlines = OutlineRequest(team.first, team.fleet.models, team.surroundings, team.checked(actions))
        run_on_cores(shield_outlines, team.shape[0], team.bodies, outlines, grain=64)
        return outlines.actions.reshape(len(team), 2)
    visible = team.visible
    teammates = visible if team.teammates is None else team.teammates
    drive = team.drive_kind
    dodges = dodges and team.teammates is not None and drive.code == HOLONOMIC
    request = ShieldRequest(team.first, drive.code, drive.stop, visible, teammates, team.checked(actions), dodges)
    run_on_cores(_shield_worlds, team.shape[0], team.bodies, team.barriers, request, grain=max(2048 // team.count, 1))
    return request.actions.reshape(len(team), 2)


class Shielded:
    """Any controller, with the shield after it. It also has that controller's members."""

    shield = True

    def __init__(self, controller: Any) -> None:
        self.controller, self.reads = controller, f"{getattr(controller, 'reads', 'state')}; {READS}"

    def __getattr__(self, name: str) -> Any:
        if name == "controller" or name.startswith("_"):  # while it is being copied or unpickled
            raise AttributeError(name)
        return getattr(self.controller, name)

    def act(self, team: Team) -> np.ndarray:
        return shielded(team, self.controller.act(team))


@kernel
def _shield_worlds(first_world: int, end_world: int, bodies: Bodies, walls: Barriers, request: ShieldRequest) -> None:
    count, corners = bodies.radius.shape[1], bodies.commands.shape[2] + 2
    paths, trial = np.empty((count, corners), np.complex128), np.empty(corners, np.complex128)
    normals, limits, extents = np.empty(count, np.complex128), np.empty(count), np.zeros(count)
    for world in range(first_world, end_world):
        for body in range(count):
            if request.visible[world, body] or bodies.active[world, body]:
                extents[body] = stopping_path(bodies, world, body, 0j, request.drive, paths[body])
        for member in range(request.actions.shape[1]):
            body = request.first + member
            if not bodies.active[world, body]:
                continue
            sides = find_cell(bodies, world, body, request, Paths(paths, extents), Cell(normals, limits))
            cell = Cell(normals[:sides], limits[:sides])
            action = wanted = vector_at(request.actions, world, member)
            if request.drive == HOLONOMIC and sides:
                action = _slid(bodies, world, body, action, cell, trial)
            safe, share, step = request.stop, 1.0, 0.5
            for attempt in range(HALVINGS + 1):
                tried = slowed(action, share if attempt < HALVINGS or safe != request.stop else 0.0, request.drive)
                command = command_of(bodies, world, body, tried, request.drive)
                passes = is_safe(bodies, world, body, command, request.drive, cell, trial, walls)
                safe = tried if passes else safe
                if passes and not attempt:
                    break
                share, step = share + (step if passes else -step), step / 2
            if request.dodges and wanted != 0:
                safe = dodged(bodies, world, body, request, wanted, safe, cell, trial, walls)
            request.actions[world, member, 0], request.actions[world, member, 1] = safe.real, safe.imag


@lean_kernel
def _slid(bodies: Bodies, world: int, body: int, action: complex, cell: Cell, trial: np.ndarray) -> complex:
    """The action without its part that leaves the cell, so that a bot keeps its speed along a neighbour."""
    action, heading = slowed(action, 1.0, HOLONOMIC), bodies.heading[world, body]
    stride = bodies.max_speed[world, body] * bodies.dt[world]
    for _ in range(SLIDES):
        stopping_path(bodies, world, body, command_of(bodies, world, body, action, HOLONOMIC), HOLONOMIC, trial)
        normal, excess = worst_side(trial, cell)
        if excess == 0:
            break
        normal *= complex(math.cos(heading), -math.sin(heading))
        action -= scaled(normal, min(excess / stride, max(dot(action, normal), 0.0)) + 1e-9)
    return action
