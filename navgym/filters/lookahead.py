"""A wheeled Robot among people: it slows beside them, and gets out of the way of those who may not look."""

import cmath
from dataclasses import dataclass

import numpy as np

from navgym.body.drives import WHEELED, action_of, command_of, twist_of
from navgym.body.state import Bodies
from navgym.body.wheels import Rolling, rolled, wheels_of
from navgym.compiled import kernel, lean_kernel
from navgym.controllers import Team
from navgym.errors import require_positive
from navgym.filters.evasive_plans import ROUTE_POINTS, Encounter, best_twist, could_meet, space_evenly
from navgym.filters.protocol import Filter, Situation
from navgym.geometry import as_complex, length, scaled, vector_at
from navgym.robot.fleet import Models, outline_of
from navgym.robot.outline import Outline, gap_to_point
from navgym.robot.surroundings import Surroundings
from navgym.status import ALIGNING, ARRIVED, EVADING, WAITING

CLOSE, CLOSE_SPEED, SPEED_PER_METRE = 0.2, 0.27, 3.0  # metres from a person, the speed there, and its rise beyond
STEP, STEPS = 0.15, 10  # seconds, of the path along which it looks for people


@dataclass(frozen=True)
class Lookahead(Filter):
    """Where the command runs a risk of a touch within seconds, takes a simple plan that is clearly better."""

    name = "lookahead"
    drives = ("wheeled",)
    comes_with = "shield"

    touch_cost: float = 40.0  # the seconds that a certain touch is worth
    turn_chance: float = 0.17  # that a mover changes its course within a second

    def __post_init__(self) -> None:
        require_positive("lookahead.touch_cost", self.touch_cost)
        require_positive("lookahead.turn_chance", self.turn_chance, or_zero=True)

    def __call__(self, actions: np.ndarray, situation: Situation) -> np.ndarray:
        team, actions = situation.team, np.array(actions, float)
        assert team.surroundings is not None and team.fleet is not None
        is_driving = team.active & (situation.status != ARRIVED) & (situation.status != ALIGNING)
        rows = np.flatnonzero(is_driving & (situation.status != WAITING))
        rows = rows[
            _slow_down(team.bodies, team.fleet.models, team.surroundings, rows, team.first, team.count, actions)
        ]
        if len(rows):
            costs = float(team.goal_tolerance), float(self.touch_cost), float(self.turn_chance)
            places = np.column_stack([rows, rows // team.count, team.first + rows % team.count])
            routes = [_route(team, world, body) for _, world, body in places.tolist()]
            ends = np.cumsum([0, *map(len, routes)])
            around, models = team.surroundings, team.fleet.models
            evades = _evade(team.bodies, models, around, places, np.concatenate(routes), ends, costs, actions)
            situation.status[rows[evades]] = EVADING
        return actions


def _route(team: Team, world: int, body: int) -> np.ndarray:
    assert team.route is not None
    return as_complex(team.route(world, body))


@kernel
def _slow_down(
    bodies: Bodies, models: Models, around: Surroundings, rows: np.ndarray, first: int, count: int, actions: np.ndarray
) -> np.ndarray:
    """Returns which of the rows have a mover that could reach them."""
    is_threatened = np.zeros(len(rows), np.bool_)
    for index, row in enumerate(rows):
        world, body = row // count, first + row % count
        people = around.movers[world, body, : around.mover_count[world, body]]
        if len(people):
            wanted = command_of(bodies, world, body, complex(actions[row, 0], actions[row, 1]), WHEELED)
            share = _polite_share(bodies, world, body, models, people, wanted)
            actions[row, 0] *= share
            actions[row, 1] *= share
            radius = bodies.radius[world, body]
            place, top_speed = vector_at(bodies.position, world, body), bodies.max_speed[world, body]
            is_threatened[index] = could_meet(place, radius, top_speed, people)
    return is_threatened


@lean_kernel
def _polite_share(bodies: Bodies, world: int, body: int, models: Models, people: np.ndarray, wanted: complex) -> float:
    """Of the wanted speed, from which the robot can brake to a polite one wherever its arc passes a person."""
    wheels, outline = wheels_of(bodies, world, body), outline_of(models, bodies.chassis[world, body].model)
    now = Rolling(vector_at(bodies.position, world, body), cmath.rect(1.0, bodies.heading[world, body]), wanted)
    most = max(abs(wanted.real), 1e-9)
    for step in range(STEPS):
        braking = wheels.max_acceleration * STEP * (step - 1) if step > 1 else 0.0
        for person in people:
            offset = person.centre + scaled(person.velocity, STEP * step) - now.place
            if length(offset) < outline.radius + person.radius + CLOSE + most / SPEED_PER_METRE:
                gap = gap_to_point(outline, offset * now.facing.conjugate()) - person.radius
                most = min(most, CLOSE_SPEED + SPEED_PER_METRE * max(gap - CLOSE, 0.0) + braking)
        now = rolled(wheels, now, wanted, STEP)
    return most / max(abs(wanted.real), 1e-9)


@kernel
def _evade(
    bodies: Bodies,
    models: Models,
    around: Surroundings,
    places: np.ndarray,
    routes: np.ndarray,
    ends: np.ndarray,
    costs: tuple[float, float, float],
    actions: np.ndarray,
) -> np.ndarray:
    """`places` has rows of (row, world, body), whose routes lie end to end. Returns which of them evade."""
    evades, spaced = np.zeros(len(places), np.bool_), np.empty(ROUTE_POINTS, np.complex128)
    for index in range(len(places)):
        row, world, body = places[index]
        place, model = vector_at(bodies.position, world, body), models.each[bodies.chassis[world, body].model]
        count = around.point_count[world, body]
        encounter = Encounter(
            Rolling(place, cmath.rect(1.0, bodies.heading[world, body]), twist_of(bodies, world, body)),
            wheels_of(bodies, world, body),
            Outline(models.corners[model.first_corner : model.end_corner], model.rounding, model.radius),
            models.rims[bodies.chassis[world, body].model],
            around.points[world, body, :count],
            around.is_fixed[world, body, :count],
            around.movers[world, body, : around.mover_count[world, body]],
            spaced[: space_evenly(place, routes[ends[index] : ends[index + 1]], spaced)],
            *costs,
        )
        wanted = command_of(bodies, world, body, complex(actions[row, 0], actions[row, 1]), WHEELED)
        twist = best_twist(encounter, wanted)
        if twist != wanted:
            action = action_of(bodies, world, body, twist)
            actions[row, 0], actions[row, 1], evades[index] = action.real, action.imag, True
    return evades
