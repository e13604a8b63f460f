"""Scenarios by name, each with a Gymnasium id."""

import dataclasses
from typing import Any

import gymnasium

from navgym.errors import NavgymError
from navgym.options import build
from navgym.registry import Registry
from navgym.scenarios.barn import Barn
from navgym.scenarios.circles import RobotCircle, Swap, TightCircle
from navgym.scenarios.crossing import CircleCrossing, DenseCrossing
from navgym.scenarios.level import OwnLevel
from navgym.scenarios.obstacles import Obstacles
from navgym.scenarios.passages import Corridor, Crossroads, Doorway
from navgym.scenarios.promenade import Promenade
from navgym.scenarios.replay import Replay
from navgym.scenarios.retrieval import Retrieval
from navgym.scenarios.rooms import Rooms
from navgym.scenarios.scenario import Scenario
from navgym.scenarios.terrain import Terrain
from navgym.scenarios.wander import Wander

SCENARIOS: Registry[type[Scenario]] = Registry("scenario")


def env_id(name: str) -> str:
    """circle-crossing is navgym/CircleCrossing-v0."""
    return f"navgym/{''.join(word.capitalize() for word in name.replace('_', '-').split('-'))}-v0"


def register_scenario(name: str, scenario: type[Scenario]) -> None:
    """Make a Scenario subclass known by `name`, and to Gymnasium as navgym/Name-v0."""
    SCENARIOS.add(name, _checked(name, scenario))
    if env_id(name) not in gymnasium.registry:
        gymnasium.register(
            env_id(name),
            entry_point="navgym.envs.single:NavEnv",
            vector_entry_point="navgym.envs.vector:NavVectorEnv",
            kwargs={"scenario": name},
        )


def make_scenario(scenario: str | Scenario, /, **options: Any) -> Scenario:
    """A scenario by its name or as `module:Class`, with its options checked."""
    if isinstance(scenario, Scenario):
        kept = {option.name: getattr(scenario, option.name) for option in dataclasses.fields(scenario)}
        return build(type(scenario), kept | options, "scenario") if options else scenario
    return build(_checked(scenario, SCENARIOS.find(scenario)), options, scenario)


def _checked(name: str, scenario: Any) -> type[Scenario]:
    if not (isinstance(scenario, type) and issubclass(scenario, Scenario)):
        raise NavgymError(f"The scenario {name} must be a subclass of navgym.Scenario, not {scenario!r}.")
    return scenario


register_scenario("obstacles", Obstacles)
register_scenario("wander", Wander)
register_scenario("rooms", Rooms)
register_scenario("level", OwnLevel)
register_scenario("terrain", Terrain)
register_scenario("barn", Barn)
register_scenario("circle-crossing", CircleCrossing)
register_scenario("dense-crossing", DenseCrossing)
register_scenario("replay", Replay)
register_scenario("robot-circle", RobotCircle)
register_scenario("tight-circle", TightCircle)
register_scenario("swap", Swap)
register_scenario("corridor", Corridor)
register_scenario("doorway", Doorway)
register_scenario("crossroads", Crossroads)
register_scenario("retrieval", Retrieval)
register_scenario("promenade", Promenade)
