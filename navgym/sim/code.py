"""The classes and functions that decide what happens in a scenario."""

from typing import Any

from navgym.controllers.protocol import CONTROLLERS, split_name
from navgym.loading import TUNED, names_a_file
from navgym.sim.rewards import weighted_terms
from navgym.sim.scenario import Scenario


def code_of(scenario: Scenario) -> list[Any]:
    terms = [term for term, _ in weighted_terms(scenario.reward_weights)]
    others = [name for name in (scenario.walker_controller, scenario.teammates) if name != "self"]
    return [type(scenario), *terms, *(entry for name in others for entry in code_of_controller(name))]


def code_of_controller(described: str) -> list[Any]:
    """Also of a controller that one of its options names, as in scan:policy=mine:Bot."""
    name, options = split_name(described)
    if names_a_file(described) or names_a_file(name):
        return []
    inner = [options[key] for key in ("policy", "controller") if isinstance(options.get(key), str)]
    own = CONTROLLERS.find(name if name in CONTROLLERS.entries else name.removesuffix(f"-{TUNED}"))
    return [own, *(entry for each in inner for entry in code_of_controller(each))]
