"""The controllers of an evaluation: loaded, checked against the scenario, and fit to be sent to a worker."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from navgym.controllers import CONTROLLERS, Controller
from navgym.controllers.protocol import ObservationFunction
from navgym.errors import NavgymError
from navgym.loading import with_filters
from navgym.pipeline import PILOT_FILTERS, Filtered, bare, switches_of
from navgym.sim.interface import Interface
from navgym.sim.scenario import Scenario
from navgym.world.fan import Fan
from navgym_agents.baselines.tuned import Tuned
from navgym_agents.loading import load_controller
from navgym_agents.policy.runner import PolicyRunner
from navgym_training.evaluation.through_pilot import ThroughPilot, check_pilot_plays, scan_filters
from navgym_training.learning.user_models import UserModel, WithOwnFan, is_sb3_model, user_model

OUR_PACKAGES = ("navgym", "navgym_agents")


class IncompatibleController(NavgymError):
    """A sound controller that was made for another body or fan, or that no pilot can play in the scenario."""


@dataclass(frozen=True)
class ControllerSpec:
    label: str
    source: Any  # a name, from which each chunk of cases gets a fresh controller, or else the controller itself
    reads: str
    learned: bool = False
    settings: str | None = None  # the plain controller that a tuned one came to
    own: bool = False  # the user's, not one that comes with navgym
    filters: tuple[str, ...] = ()  # those that run, in order
    fan: Fan | None = None  # where it is not the scenario's
    interface: Interface | None = None  # of a user's function or model
    through_pilot: bool = False
    without: str | None = None  # a filter that this row leaves out
    is_zeroed: bool = False  # whether this row has the network's weights at zero

    def controller(self) -> Controller:
        loaded = load_controller(self.source)
        inner, switches = bare(loaded), dict(switches_of(loaded))
        if self.interface is not None and isinstance(inner, ObservationFunction):
            inner = UserModel(inner.function, self.interface, learned=False)
        if self.is_zeroed:
            inner = PolicyRunner(inner.policy.zeroed())
        if self.without == "brake":
            inner = PolicyRunner(replace(inner.policy, filters=tuple(set(inner.policy.filters) - {"brake"})))
        elif self.without is not None:
            switches[self.without] = False
        if self.through_pilot:
            return ThroughPilot.playing(with_filters(inner, switches))
        return with_filters(inner if self.fan is None else WithOwnFan(inner, self.fan), switches)

    @property
    def search(self) -> Tuned | None:
        """The controller, if it is one that has yet to be tuned."""
        return bare(self.source) if isinstance(bare(self.source), Tuned) else None

    def needs_search(self, scenario: Scenario) -> bool:
        return self.search is not None and not self.search.is_tuned_for(scenario)

    def tuned_for(self, scenario: Scenario) -> "ControllerSpec":
        return self if self.search is None else self.with_settings(self.search.spelt_out_for(scenario))

    def with_settings(self, settings: str) -> "ControllerSpec":
        return replace(self, source=settings, settings=settings)

    def ablations(self, scenario: Scenario) -> list["ControllerSpec"]:
        """A row for each filter left out, and for a policy one with its weights at zero."""
        rows = []
        for name in self.filters:
            left_out = Filtered(load_controller(self.source), {name: False})
            reads, filters = _reads_and_filters(left_out, scenario, self.through_pilot)
            row = replace(self, label=f"{self.label} without {name}", without=name, reads=reads)
            rows.append(replace(row, filters=tuple(each for each in filters if each != name)))
        if isinstance(bare(self.source), PolicyRunner):
            rows.append(replace(self, label=f"{self.label} with zero weights", is_zeroed=True))
        return rows


def controller_spec(described: Any, scenario: Scenario, through_pilot: bool = False) -> ControllerSpec:
    return controller_specs([(None, described)], scenario, {}, through_pilot)[0]


def controller_specs(
    labelled: Iterable[tuple[str | None, Any]],
    scenario: Scenario,
    interface_options: Mapping[str, Any],
    through_pilot: bool = False,
) -> list[ControllerSpec]:
    """Each controller keeps its own fan, but a fan that the user has set must be used by one of them."""
    Interface(scenario, **interface_options)
    specs: list[ControllerSpec] = []
    for label, described in labelled:
        label = _label(described, [spec.label for spec in specs]) if label is None else label
        specs.append(_spec(described, label, scenario, interface_options, through_pilot))
    other = next((spec for spec in specs if spec.fan), None)
    if other and _fan_is_set(scenario) and not any(spec.fan is None and "distances" in spec.reads for spec in specs):
        raise IncompatibleController(
            f"{other.label} was trained with the fan {other.fan}, not {scenario.fan}; "
            "leave those options out, or use another policy."
        )
    return specs


def _spec(
    described: Any, label: str, scenario: Scenario, interface_options: Mapping[str, Any], through_pilot: bool
) -> ControllerSpec:
    loaded = described if is_sb3_model(described) else load_controller(described)
    inner, switches = bare(loaded), switches_of(loaded)
    if is_sb3_model(inner) or isinstance(inner, ObservationFunction):
        inner = user_model(getattr(inner, "function", inner), scenario, interface_options)
    if through_pilot and isinstance(inner, Tuned):
        switches = {"shield": True, **switches}  # it is tuned with the shield that the pilot will give it
    controller = with_filters(inner, switches)
    fan = getattr(inner, "fan", None)
    fan = fan if isinstance(fan, Fan) and fan != scenario.fan else None
    try:
        if isinstance(inner, UserModel):
            inner.interface.check_fits(label, scenario)
        elif hasattr(inner, "check_fits"):
            inner.check_fits(fan or scenario.fan, scenario.drive, scenario.action_size)
        if through_pilot:
            check_pilot_plays(scenario)
    except NavgymError as error:
        raise IncompatibleController(str(error)) from error
    learned = isinstance(inner, PolicyRunner) or (isinstance(inner, UserModel) and inner.learned)
    by_name = isinstance(described, str) and not learned and not isinstance(inner, Tuned)
    reads, filters = _reads_and_filters(controller, scenario, through_pilot)
    return ControllerSpec(
        label=label,
        source=described if by_name else controller,
        reads=reads,
        learned=learned,
        own=_is_own(inner),
        filters=filters,
        fan=fan,
        interface=inner.interface if isinstance(inner, UserModel) else None,
        through_pilot=through_pilot,
    )


def _reads_and_filters(controller: Any, scenario: Scenario, through_pilot: bool) -> tuple[str, tuple[str, ...]]:
    inner = bare(controller)
    brake = ("brake",) if isinstance(inner, PolicyRunner) and inner.policy.brake else ()
    if through_pilot and scenario.robot is not None:
        return "laser scans", (*brake, *scan_filters(controller, scenario))
    filtered = Filtered(controller, usual=PILOT_FILTERS if through_pilot else scenario.usual_filters)
    return str(filtered.reads_with(scenario.drive)), (*brake, *filtered.names(scenario.drive))


def _is_own(controller: Any) -> bool:
    if isinstance(controller, PolicyRunner):
        return controller.name not in CONTROLLERS.entries
    return type(controller).__module__.partition(".")[0] not in OUR_PACKAGES


def _fan_is_set(scenario: Scenario) -> bool:
    names = {option.name for option in dataclasses.fields(Fan)}
    options = [option for option in dataclasses.fields(scenario) if option.name in names]
    return any(getattr(scenario, option.name) != option.default for option in options)


def _label(described: Any, taken: list[str]) -> str:
    if isinstance(described, str | os.PathLike):
        return os.fspath(described)
    label = name = str(getattr(described, "name", getattr(described, "__name__", type(described).__name__)))
    for number in range(2, len(taken) + 2):
        label = f"{name} {number}" if label in taken else label
    return label
