"""Tiny decisions that make the kernels of a Pilot's filters compile."""

import numpy as np

from navgym.compiling import Rehearsal
from navgym.crowd.traffic.rules import apply_rules
from navgym.filters import Dodge, Filter, Shield, Situation, Traffic
from navgym.filters.shield import shield_worlds
from navgym.world.fan import Fan
from navgym_agents.pilot.local_worlds import LocalWorlds


def _traffic() -> None:
    _decide(Traffic())


def _shield() -> None:
    _decide(Shield(), Dodge())


def _decide(*filters: Filter) -> None:
    team = LocalWorlds(1, Fan(), "holonomic").team
    team.teammates = np.zeros_like(team.bodies.present)
    actions = np.zeros((1, 2))
    for stage in filters:
        stage(actions, Situation(team, actions, np.zeros(1, np.int64)))
    team.move(team.checked(actions))


FILTERS = (Rehearsal(_traffic, apply_rules), Rehearsal(_shield, shield_worlds))
