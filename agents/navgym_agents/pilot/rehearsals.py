"""Tiny decisions that make the kernels of a Pilot's filters compile."""

import numpy as np

from navgym.compiling import Rehearsal
from navgym.crowd.teams.shield import shield_parties
from navgym.filters import DiscArrival, Dodge, Filter, Shield, Situation
from navgym.filters.dodge import dodge_parties
from navgym.sensing.local_worlds import LocalWorlds
from navgym.world.fan import Fan


def _shield() -> None:
    _decide(Shield())


def _dodge() -> None:
    _decide(Dodge(), DiscArrival())


def _decide(*filters: Filter) -> None:
    team = LocalWorlds(1, Fan(), "holonomic").team
    team.teammates = np.zeros_like(team.bodies.present)
    actions = np.zeros((1, 2))
    for stage in filters:
        stage(actions, Situation(team, actions, np.zeros(1, np.int64)))
    team.move(team.checked(actions))


FILTERS = (Rehearsal(_shield, shield_parties), Rehearsal(_dodge, dodge_parties))
