"""Getting a wheeled Robot out of the way of movers, who may not look. The shield alone would only brake."""

import cmath
from dataclasses import dataclass

import numpy as np

from navgym.body.drives import WHEELED, action_of, command_of, twist_of
from navgym.body.wheels import Rolling
from navgym.controllers import Team
from navgym.errors import require_positive
from navgym.filters.evasive_plans import SPACING, Encounter, best_twist
from navgym.filters.protocol import Filter, Situation
from navgym.geometry import as_complex
from navgym.robot.surroundings import STILL
from navgym.status import ALIGNING, ARRIVED, EVADING, WAITING

ROUTE_LENGTH = 6.0  # metres


@dataclass(frozen=True)
class Lookahead(Filter):
    """Where the command runs a risk of a touch within seconds, takes a simple plan that is clearly better."""

    name = "lookahead"
    drives = ("wheeled",)
    comes_with = "shield"

    touch_cost: float = 40.0  # the seconds that a certain touch is worth
    turn_chance: float = 0.1  # that a mover turns towards the robot

    def __post_init__(self) -> None:
        require_positive("lookahead.touch_cost", self.touch_cost)
        require_positive("lookahead.turn_chance", self.turn_chance, or_zero=True)

    def __call__(self, actions: np.ndarray, situation: Situation) -> np.ndarray:
        team, actions = situation.team, actions.copy()
        assert team.surroundings is not None
        for row in np.flatnonzero(team.active & (team.rows(team.surroundings.mover_count) > 0)).tolist():
            if situation.status[row] in (ARRIVED, ALIGNING, WAITING):
                continue
            world, member = divmod(row, team.count)
            body = team.first + member
            wanted = command_of(team.bodies, world, body, complex(*actions[row]), WHEELED)
            twist = self.best_twist(team, world, body, wanted)
            if twist != wanted:
                action = action_of(team.bodies, world, body, twist)
                actions[row] = action.real, action.imag
                situation.status[row] = EVADING
        return actions

    def best_twist(self, team: Team, world: int, body: int, wanted: complex) -> complex:
        bodies, around = team.bodies, team.surroundings
        assert around is not None and team.fleet is not None and team.route is not None
        robot = team.fleet.robots[bodies.chassis[world, body]["model"]]
        place = complex(*bodies.position[world, body])
        points = slice(around.point_count[world, body])
        movers = around.movers[world, body, : around.mover_count[world, body]]
        encounter = Encounter(
            start=Rolling(place, cmath.rect(1.0, bodies.heading[world, body]), twist_of(bodies, world, body)),
            wheels=robot.wheels,
            outline=robot.outline,
            rim=robot.rim,
            fixed=around.points[world, body, points][around.is_fixed[world, body, points]],
            movers=movers[np.abs(movers["velocity"]) >= STILL],
            route=_evenly_spaced(np.append(place, as_complex(team.route(world, body)))),
            tolerance=float(team.goal_tolerance),
            touch_cost=float(self.touch_cost),
            turn_chance=float(self.turn_chance),
        )
        return best_twist(encounter, wanted)


def _evenly_spaced(route: np.ndarray) -> np.ndarray:
    along = np.abs(np.diff(route, prepend=route[0])).cumsum()
    end = min(along[-1], ROUTE_LENGTH)
    return np.interp(end - SPACING * np.arange(int(end / SPACING), -1, -1), along, route)
