"""Compiling while a program does something else."""

import math

import numpy as np
import pymunk

from navgym.compiled import core_count
from navgym.compiling import Rehearsal, compile_ahead
from navgym.envs.rehearsals import STEP, WALKERS
from navgym.errors import require_choice
from navgym.filters.outline_shield import shield_outlines
from navgym_agents.pilot import Pilot, ScanPilot
from navgym_agents.pilot.rehearsals import FILTERS
from navgym_agents.pilot.space.routes import follow_routes


def warm_up(use: str = "game", *, wait: bool = False) -> None:
    """Compile the kernels for a "game" (Pilot), a "robot" (ScanPilot) or an "env", if that has not been done before.

    Other processes do the work, and this returns at once. With `wait`, it returns when the kernels are loaded.
    """
    require_choice("use", use, USES)
    if not wait:
        compile_ahead(USES[use], core_count())
        return
    compile_ahead(USES[use][1:])
    for rehearsal in USES[use]:
        rehearsal.play()


def _game() -> None:
    space, body = pymunk.Space(), pymunk.Body(1, math.inf)
    space.add(body, pymunk.Circle(body, 0.3), pymunk.Segment(space.static_body, (1, -1), (1, 1), 0.1))
    Pilot(space, body).steer((2, 0))


def _robot() -> None:
    ScanPilot("general-robot", robot="turtlebot3").steer(np.full(360, 2.0), None, (5, 0), (0, 0, 0))


USES = {
    "game": (Rehearsal(_game, follow_routes), *FILTERS),
    "robot": (Rehearsal(_robot, shield_outlines),),
    "env": (STEP, WALKERS),
}
