"""The social force model (Helbing and Molnar 1995), with the elliptical repulsion of Johansson et al. 2007."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from navgym.body.state import Bodies
from navgym.compiled import kernel, lean_kernel, run_on_cores
from navgym.controllers import Controller, Team, register_controller
from navgym.controllers.baselines import LADDERS, SYMMETRY_BREAKING
from navgym.controllers.tunable import Tuning
from navgym.errors import NavgymError, require_positive
from navgym.geometry import dot, length, scaled, unit, vector_at
from navgym.level.barriers import Barriers, gather, offset_from
from navgym.world.raycast.sweep import DROP

FADED = 6.0  # reaches, beyond which a wall's push is left out
MAX_WALLS = 256


class Forces(NamedTuple):
    relaxation: float
    strength: float
    reach: float
    horizon: float
    behind: float
    wall_strength: float
    wall_reach: float


class ForceRequest(NamedTuple):
    first: int
    visible: np.ndarray  # (W, B) bool
    velocity: np.ndarray  # (W, n, 2): the preferred ones, to be replaced by the new ones


@dataclass(frozen=True)
class SocialForce(Controller):
    """Is drawn to its preferred velocity, and pushed from bodies and walls by forces that fade with the gap."""

    relaxation: float = 0.5  # seconds in which it would regain its preferred velocity
    strength: float = 16.0  # m/s^2 from a body at contact
    reach: float = 0.25  # metres of gap over which that falls to 1/e
    horizon: float = 4.0  # seconds of relative motion that stretch a body's field; 0 leaves it round
    behind: float = 0.75  # the weight of a body behind, where one ahead has 1
    wall_strength: float = 8.0
    wall_reach: float = 0.06
    arrival_time: float = 0.5  # seconds before the goal at which slowing begins
    patience: float = 4.0  # differential drive: more waits longer to face the chosen velocity before driving off

    tuning = Tuning(
        {
            "strength": (0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0),
            "reach": (0.03, 0.06, 0.1, 0.15, 0.25, 0.4, 0.7, 1.2),
            "horizon": (0.0, 0.15, 0.3, 0.6, 1.0, 1.5, 2.5, 4.0, 6.0, 10.0),
            "behind": (0.0, 0.25, 0.5, 0.75, 1.0),
            "relaxation": (0.1, 0.2, 0.3, 0.5, 1.0),
            "wall_strength": (1.0, 2.0, 4.0, 8.0, 16.0, 32.0),
            "wall_reach": (0.015, 0.03, 0.06, 0.1, 0.2, 0.4),
            "arrival_time": (0.0, 0.5, 1.0),
            "patience": LADDERS["patience"],
        },
        [  # the first is its defaults
            {
                "strength": strength,
                "horizon": horizon,
                "behind": behind,
                "relaxation": relaxation,
                "wall_reach": wall_reach,
            },
            {"strength": 16.0, "reach": 0.1, "horizon": 0.3, "behind": 1.0, "relaxation": 0.1, "wall_reach": 0.03},
            {"strength": 1.0, "reach": 0.4, "horizon": 2.5, "wall_strength": 4.0, "wall_reach": 0.2},
            {"strength": 8.0, "reach": 0.15, "horizon": 1.5, "behind": 1.0, "relaxation": 0.2, "wall_strength": 16.0},
        ],
        for_walls=("wall_strength", "wall_reach"),
        for_bodies=("strength", "reach", "horizon", "behind"),
        for_wheels=("patience",),
    )

    def __post_init__(self) -> None:
        for name in (*Forces._fields, "arrival_time", "patience"):
            require_positive(name, getattr(self, name), or_zero=name not in ("relaxation", "reach", "wall_reach"))
        if self.behind > 1:
            raise NavgymError(f"behind is a weight from 0 to 1, not {self.behind!r}.")

    def act(self, team: Team) -> np.ndarray:
        velocity = team.preferred_velocity(self.arrival_time)
        if team.breaks_symmetry:
            velocity += SYMMETRY_BREAKING * team.max_speed[:, None] * team.random_normal(2)
        request = ForceRequest(team.first, team.visible, velocity.reshape(*team.shape, 2))
        forces = Forces(*(float(getattr(self, name)) for name in Forces._fields))
        run_on_cores(_accelerate, team.shape[0], team.bodies, team.barriers, request, forces)
        return team.actions_for(velocity, self.patience)


@kernel
def _accelerate(
    first_world: int, end_world: int, bodies: Bodies, walls: Barriers, request: ForceRequest, forces: Forces
) -> None:
    found = np.empty(MAX_WALLS, np.int64)
    for world in range(first_world, end_world):
        for member in range(request.velocity.shape[1]):
            body, preferred, dt = request.first + member, vector_at(request.velocity, world, member), bodies.dt[world]
            if not bodies.active[world, body]:
                continue
            push = _from_walls(bodies, world, body, walls, found, forces)
            for other in range(bodies.radius.shape[1]):
                if other != body and request.visible[world, other]:
                    push += _from_body(bodies, world, body, other, unit(preferred), forces)
            velocity = vector_at(bodies.velocity, world, body)
            velocity += scaled(preferred - velocity, min(dt / forces.relaxation, 1.0)) + scaled(push, dt)
            request.velocity[world, member, 0], request.velocity[world, member, 1] = velocity.real, velocity.imag


@lean_kernel
def _from_body(bodies: Bodies, world: int, body: int, other: int, way: complex, forces: Forces) -> complex:
    """Down the slope of a field whose contours are ellipses about where the other is and where it will be."""
    away = vector_at(bodies.position, world, body) - vector_at(bodies.position, world, other)
    step = scaled(vector_at(bodies.velocity, world, other) - vector_at(bodies.velocity, world, body), forces.horizon)
    to_foci = length(away) + length(away - step)
    half_width = math.sqrt(max(to_foci * to_foci - dot(step, step), 1e-6)) / 2
    gap = max(half_width - bodies.radius[world, body] - bodies.radius[world, other], -2 * forces.reach)
    weight = forces.behind + (1 - forces.behind) * (1 - dot(way, unit(away))) / 2
    size = weight * forces.strength * math.exp(-gap / forces.reach) * to_foci / (4 * half_width)
    return scaled(unit(away) + unit(away - step), size)


@lean_kernel
def _from_walls(bodies: Bodies, world: int, body: int, walls: Barriers, found: np.ndarray, forces: Forces) -> complex:
    """From the nearest barrier, and the nearest on another side; a sum over all would depend on how walls are cut."""
    here, radius, push, first = vector_at(bodies.position, world, body), bodies.radius[world, body], 0j, 0j
    count = gather(walls, bodies.level[world], here.real, here.imag, radius + FADED * forces.wall_reach, found)
    for _ in range(2):
        least, outward = np.inf, 0j
        for index in found[:count]:
            barrier = walls.barriers[index]
            dx, dy = offset_from(barrier, here.real, here.imag)
            gap = length(complex(dx, dy)) - barrier.thickness - (0.0 if barrier.kind == DROP else radius)
            faces_it = dx * barrier.along_y - dy * barrier.along_x >= 0
            if faces_it and gap < least and dot(unit(complex(dx, dy)), first) < 0.5:
                least, outward = gap, unit(complex(dx, dy))
        push, first = (
            push + scaled(outward, forces.wall_strength * math.exp(-max(least, 0.0) / forces.wall_reach)),
            outward,
        )
    return push


register_controller("social-force", SocialForce)
