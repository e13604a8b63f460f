"""Scenarios by name."""

import dataclasses
from typing import Any

from navgym.errors import NavgymError
from navgym.options import build
from navgym.registry import Registry
from navgym.scenarios.barn import Barn
from navgym.scenarios.chase import Chase
from navgym.scenarios.circles import RobotCircle, Swap, TightCircle
from navgym.scenarios.crossing import CircleCrossing, DenseCrossing
from navgym.scenarios.errands import Errands
from navgym.scenarios.gather import Gather
from navgym.scenarios.level import OwnLevel
from navgym.scenarios.obstacles import Obstacles
from navgym.scenarios.open_crowd import OpenCrowd
from navgym.scenarios.passages import Corridor, Crossroads, Doorway
from navgym.scenarios.promenade import Promenade
from navgym.scenarios.replay import Replay
from navgym.scenarios.retrieval import Retrieval
from navgym.scenarios.rooms import Rooms
from navgym.scenarios.terrain import Terrain
from navgym.scenarios.wander import Wander
from navgym.sim.options import SET_BY_ROBOT
from navgym.sim.scenario import Scenario

SCENARIOS: Registry[type[Scenario]] = Registry("scenario")
SCENARIOS.add("obstacles", Obstacles)
SCENARIOS.add("wander", Wander)
SCENARIOS.add("rooms", Rooms)
SCENARIOS.add("level", OwnLevel)
SCENARIOS.add("terrain", Terrain)
SCENARIOS.add("barn", Barn)
SCENARIOS.add("circle-crossing", CircleCrossing)
SCENARIOS.add("dense-crossing", DenseCrossing)
SCENARIOS.add("open-crowd", OpenCrowd)
SCENARIOS.add("replay", Replay)
SCENARIOS.add("robot-circle", RobotCircle)
SCENARIOS.add("tight-circle", TightCircle)
SCENARIOS.add("swap", Swap)
SCENARIOS.add("corridor", Corridor)
SCENARIOS.add("doorway", Doorway)
SCENARIOS.add("crossroads", Crossroads)
SCENARIOS.add("retrieval", Retrieval)
SCENARIOS.add("promenade", Promenade)
SCENARIOS.add("gather", Gather)
SCENARIOS.add("chase", Chase)
SCENARIOS.add("errands", Errands)


def make_scenario(scenario: str | Scenario, /, **options: Any) -> Scenario:
    """A scenario by its name or as `module:Class`, with its options checked."""
    if isinstance(scenario, Scenario):
        kept = {option.name: getattr(scenario, option.name) for option in dataclasses.fields(scenario)}
        made = build(type(scenario), kept | options, "scenario") if options else scenario
    else:
        made = build(checked_scenario(scenario, SCENARIOS.find(scenario)), options, scenario)
    for name in SET_BY_ROBOT if made.robot else ():
        if options.get(name, getattr(made, name)) != getattr(made, name):
            raise NavgymError(f"The robot {made.robot} sets {name}; leave that option out, or change the robot's file.")
    return made


def checked_scenario(name: str, scenario: Any) -> type[Scenario]:
    if not (isinstance(scenario, type) and issubclass(scenario, Scenario)):
        raise NavgymError(f"The scenario {name} must be a subclass of navgym.Scenario, not {scenario!r}.")
    return scenario
