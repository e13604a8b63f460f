"""The path of one decision, which training, evaluation and the pilots all take."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from navgym.controllers import Team
from navgym.errors import NavgymError
from navgym.filters import Filter, Situation, standard_filters
from navgym.filters.roster import Roster, TeamRoster
from navgym.options import build
from navgym.status import MOVING

Switches = Mapping[str, Any]  # by a filter's name: False, True, or a table of its settings
SHIELD_READS = "shield: positions + velocities"
PILOT_FILTERS = ("arrival", "shield")  # what every controller has in a game, unless it is switched off


@dataclass
class Pipeline:
    """perceive -> route -> controller -> filters -> drive, for the bots of one team."""

    team: Team
    perceive: Callable[[np.ndarray], None]  # brings the team's picture of the world up to date, for a (W, B) mask
    route: Callable[[np.ndarray], None]  # and then its waypoints
    drive: Callable[[np.ndarray], Any]  # carries out (W, n, 2) actions
    controller: "Filtered | None" = None  # None in a Gymnasium env, whose actions are given

    def observe(self, moved: np.ndarray) -> None:
        self.perceive(moved)
        self.route(moved)
        self.team.face_waypoints(moved)

    def decide(self) -> np.ndarray:
        return self.team.decide(self.controller)

    def step(self) -> Any:
        """A simulation takes these one by one, since it judges a step by what is observed after it."""
        self.observe(self.team.bodies.active)
        return self.drive(self.team.checked(self.decide()))


class Filtered:
    """A controller with filters after it. It is a controller itself, and has the inner one's members.

    A filter runs if the user's `switches` say so. Else it runs if the controller asks for it, or if it is `usual`
    where the controller is used.
    """

    def __init__(
        self,
        controller: Any,
        switches: Switches | None = None,
        usual: Sequence[str] = (),
        filters: Sequence[Filter] | None = None,
        roster: Roster | None = None,
    ) -> None:
        """`filters` are all that can be switched on, in order. A Filtered `controller` brings its switches along."""
        self.controller = bare(controller)
        self.switches = {
            name: _checked(name, value) for name, value in {**switches_of(controller), **(switches or {})}.items()
        }
        self.usual = tuple(usual)
        self.filters = _with_settings(standard_filters() if filters is None else filters, self.switches)
        self._roster = roster or TeamRoster()
        self.situation: Situation | None = None  # of the last decision
        self._running: dict[str, list[Filter]] = {}

    def __getattr__(self, name: str) -> Any:
        if name == "controller" or name.startswith("_"):  # while it is being copied or unpickled
            raise AttributeError(name)
        return getattr(self.controller, name)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"situation": None}

    def __repr__(self) -> str:
        return repr(self.controller)

    def __call__(self, observation: Any) -> np.ndarray:
        """A policy's action for one observation, or its actions for a batch. Only its own shield can act on these."""
        if "shield" in self.switches and hasattr(self.controller, "with_shield"):
            policy = self.controller.with_shield(self.switches["shield"] is not False)
            return policy(observation, self.controller.memory_for(observation))
        return self.controller(observation)

    def reset(self, mask: np.ndarray) -> None:
        self.controller.reset(mask)
        self._roster.reset(mask)
        for stage in self.filters:
            stage.reset(mask)

    def act(self, team: Team) -> np.ndarray:
        actions = self.controller.act(team)
        filters = self.running(team.drive)
        if not filters:
            return actions
        if team.action_size != 2:
            raise NavgymError("A bot that only turns, as in wander, cannot slow down, so it can have no filter.")
        actions = team.checked(actions).reshape(len(team), 2)
        self.situation = situation = Situation(team, actions, np.full(len(team), MOVING), roster=self._roster)
        for stage in filters:
            actions = stage(actions, situation)
        return actions

    def running(self, drive: str) -> list[Filter]:
        """The filters that run for this kind of drive, in order."""
        if drive not in self._running:
            suited = {stage.name: stage for stage in self.filters if drive in stage.drives}
            for name, value in self.switches.items():
                if value is not False and name not in suited:
                    raise NavgymError(f"A {drive} drive has no filter {name} here; it has {', '.join(suited)}.")
            asked = {*self.usual, *own_filters(self.controller, drive)}
            self._running[drive] = [stage for stage in suited.values() if self._is_on(stage, asked)]
        return self._running[drive]

    def names(self, drive: str) -> list[str]:
        return [stage.name for stage in self.running(drive)]

    @property
    def reads(self) -> str:
        """What the controller and its shield are told."""
        reads = getattr(self.controller, "reads", "state")
        is_wheeled = getattr(self.controller, "drive", "holonomic") == "wheeled"
        return with_shield(reads, is_told_the_same=is_wheeled) if self.shield else reads

    @property
    def shield(self) -> bool:
        return "shield" in self.names(getattr(self.controller, "drive", "holonomic"))

    def _is_on(self, stage: Filter, asked: set[str]) -> bool:
        for name in (stage.name, stage.comes_with):
            if name in self.switches:
                return self.switches[name] is not False
            if name in asked:
                return True
        return False


def with_shield(reads: str, *, is_told_the_same: bool) -> str:
    """What a controller reads, and then its shield."""
    return f"{reads}; shield" if is_told_the_same else f"{reads}; {SHIELD_READS}"


def bare(controller: Any) -> Any:
    """The controller without its filters."""
    return controller.controller if isinstance(controller, Filtered) else controller


def switches_of(controller: Any) -> Switches:
    return controller.switches if isinstance(controller, Filtered) else {}


def own_filters(controller: Any, drive: str) -> Sequence[str]:
    return controller.filters_for(drive) if hasattr(controller, "filters_for") else ()


def _checked(name: str, value: Any) -> Any:
    if isinstance(value, Mapping):
        return value
    if value not in (True, False):
        raise NavgymError(f"The option {name} must be true or false, not {value!r}.")
    return bool(value)


def _with_settings(filters: Sequence[Filter], switches: Switches) -> list[Filter]:
    named = {stage.name: stage for stage in filters}
    for name, value in switches.items():
        if isinstance(value, Mapping) and name in named:
            if not dataclasses.is_dataclass(named[name]):
                raise NavgymError(f"The filter {name} has no settings; it is true or false.")
            named[name] = build(type(named[name]), value, name)
    return list(named.values())
