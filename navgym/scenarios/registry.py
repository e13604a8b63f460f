"""Scenarios by name."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

from navgym.errors import NavgymError
from navgym.options import build
from navgym.registry import Registry
from navgym.scenarios.barn import Barn
from navgym.scenarios.bridge import Bridge
from navgym.scenarios.chase import Chase
from navgym.scenarios.circles import RobotCircle, Swap, TightCircle
from navgym.scenarios.crossing import CircleCrossing, DenseCrossing
from navgym.scenarios.errands import Errands
from navgym.scenarios.gather import Gather
from navgym.scenarios.level import OwnLevel
from navgym.scenarios.moving_obstacles import MovingObstacles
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
SCENARIOS.add("moving-obstacles", MovingObstacles)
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
SCENARIOS.add("bridge", Bridge)


def make_scenario(scenario: str | Scenario, /, **options: Any) -> Scenario:
    """A scenario by its name or as `module:Class`, with its options checked."""
    made = build_scenario(scenario, options)
    for name, reason in ignored_among(made, options).items():
        label = scenario if isinstance(scenario, str) else type(scenario).__name__
        raise NavgymError(f"{label} would ignore {name}: {reason}.")
    if options.get("range", made.range) != made.range:  # a wheeled robot took it for the default, and chose its own
        return dataclasses.replace(made, range=float(options["range"]))
    return made


def ignored_among(scenario: Scenario, options: Mapping[str, Any]) -> dict[str, str]:
    """Why each of these options, or of their vary.NAME, has no effect. One that repeats the default is left out."""
    reasons = {}
    for group in scenario.ignored():
        for name in () if group.unless in options else group.names:
            if name in options and getattr(scenario, name) != _default(scenario, name):
                reasons[name] = group.reason
            if name in options.get("vary", ()):
                reasons[f"vary.{name}"] = group.reason
    return reasons


def heeded(scenario: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Of options that were given for several scenarios at once, those that this one reads."""
    ignored = ignored_among(build_scenario(scenario, options), options)
    kept = {name: value for name, value in options.items() if name not in ignored}
    if "vary" in kept:
        kept["vary"] = {name: span for name, span in kept["vary"].items() if f"vary.{name}" not in ignored}
    return kept


def require_heeded(settings: Mapping[str, Any], uses: Iterable[tuple[str, Mapping[str, Any]]]) -> None:
    """Refuse a setting that has no effect in any of these scenarios, each of which comes with all its options."""
    each = [ignored_among(build_scenario(scenario, options), options) for scenario, options in uses]
    for name in (*settings, *(f"vary.{name}" for name in settings.get("vary", ()))):
        if all(name in ignored for ignored in each):
            raise NavgymError(f"Every scenario here would ignore {name}: {each[0][name]}.")


def _default(scenario: Scenario, name: str) -> Any:
    [option] = (option for option in dataclasses.fields(scenario) if option.name == name)
    return option.default if option.default_factory is dataclasses.MISSING else option.default_factory()


def build_scenario(scenario: str | Scenario, options: Mapping[str, Any]) -> Scenario:
    """As `make_scenario`, but it lets options pass that have no effect."""
    if isinstance(scenario, Scenario):
        kept = {option.name: getattr(scenario, option.name) for option in dataclasses.fields(scenario)}
        made = build(type(scenario), {**kept, **options}, "scenario") if options else scenario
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
