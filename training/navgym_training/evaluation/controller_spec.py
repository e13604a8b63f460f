"""The controllers of an evaluation: loaded, checked against the scenario, and fit to be sent to a worker."""

import dataclasses
import glob
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from navgym.controllers import CONTROLLERS, Controller
from navgym.controllers.protocol import ObservationFunction, split_name
from navgym.errors import NavgymError
from navgym.loading import with_filters
from navgym.pipeline import PILOT_FILTERS, Filtered, bare, switches_of, with_shield
from navgym.sim.interface import Interface
from navgym.sim.scenario import Scenario
from navgym.world.fan import SENSORS, Fan
from navgym_agents.baselines.tuned import Tuned
from navgym_agents.loading import load_controller
from navgym_agents.pilot.laser.controller import ScanController
from navgym_agents.policy.runner import PolicyRunner
from navgym_training.evaluation.through_pilot import ThroughPilot, check_pilot_plays, scan_filters
from navgym_training.evaluation.trained_spans import outside_training
from navgym_training.learning.user_models import UserModel, WithOwnFan, is_sb3_model, user_model

SCANS = SENSORS["scan"].reads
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
    pattern: str | None = None  # that matched it, if it is one of several runs of a method
    outside_training: str | None = None  # in words, if a policy never trained at the scenario's step or latency

    @property
    def row(self) -> str:
        """The label of the table's row that it counts in."""
        return self.pattern or self.label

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
        if self.fan is None:
            return with_filters(inner, switches)
        filtered = with_filters(WithOwnFan(inner, self.fan), switches)
        return ScanController(filtered) if self.fan.kind.estimates else filtered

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
            row = replace(self._with_suffix(f" without {name}"), without=name, reads=reads)
            rows.append(replace(row, filters=tuple(each for each in filters if each != name)))
        if isinstance(bare(self.source), PolicyRunner):
            rows.append(replace(self._with_suffix(" with zero weights"), is_zeroed=True))
        return rows

    def _with_suffix(self, suffix: str) -> "ControllerSpec":
        return replace(self, label=self.label + suffix, pattern=self.pattern and self.pattern + suffix)


def controller_spec(described: Any, scenario: Scenario, through_pilot: bool = False) -> ControllerSpec:
    return controller_specs([(None, described)], scenario, {}, through_pilot)[0]


def teacher_spec(described: Any, scenario: Scenario) -> ControllerSpec:
    """It keeps its own fan, whatever the scenario's."""
    return _spec(described, _label(described, []), scenario, {}, through_pilot=False)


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
        runs = [_spec(run, run, scenario, interface_options, through_pilot) for run in _matches(described)]
        if len({(run.reads, run.filters, run.fan) for run in runs}) > 1:
            raise NavgymError(f"The runs that {described} matches are not one method: their fans or filters differ.")
        specs += [replace(run, pattern=label) for run in runs]
        if not runs:
            specs.append(_spec(described, label, scenario, interface_options, through_pilot))
    other = next((spec for spec in specs if spec.fan), None)
    is_used = any(spec.fan is None and ("distances" in spec.reads or SCANS in spec.reads) for spec in specs)
    if other and _fan_is_set(scenario) and not is_used:
        raise IncompatibleController(
            f"{other.label} was trained with the fan {other.fan}, not {scenario.fan}; "
            "leave those options out, or use another policy."
        )
    return specs


def _matches(described: Any) -> list[str]:
    """The runs that a pattern such as runs/seed* stands for, each with the pattern's options. Else none."""
    name = split_name(described)[0] if isinstance(described, str) else ""
    if glob.escape(name) == name or os.path.exists(name) or os.path.exists(described):
        return []
    found = sorted(glob.glob(os.path.expanduser(name)))
    runs = [path for path in found if os.path.isdir(path) or path.endswith(".safetensors")]
    if not runs:
        raise NavgymError(f"The pattern {name} matches no run folder and no policy file.")
    return [path + described.removeprefix(name) for path in runs]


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
    fan = fan if isinstance(fan, Fan) and not _senses_as(fan, scenario.fan, through_pilot) else None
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
        outside_training=outside_training(inner.policy, scenario) if isinstance(inner, PolicyRunner) else None,
    )


def _senses_as(own: Fan, scenarios: Fan, through_pilot: bool) -> bool:
    """A scenario's scan binds every controller. A policy's own scan binds it, unless a pilot does the sensing."""
    return own.reads_as(scenarios) and (scenarios.kind.estimates or through_pilot or not own.kind.estimates)


def _reads_and_filters(controller: Any, scenario: Scenario, through_pilot: bool) -> tuple[str, tuple[str, ...]]:
    inner = bare(controller)
    brake = ("brake",) if isinstance(inner, PolicyRunner) and inner.policy.brake else ()
    if through_pilot and scenario.robot is not None:
        return SCANS, (*brake, *scan_filters(controller, scenario))
    filtered = Filtered(controller, usual=PILOT_FILTERS if through_pilot else scenario.usual_filters)
    names, reads = filtered.names(scenario.drive), _reads(inner, scenario, through_pilot)
    if "shield" in names:
        reads = with_shield(reads, is_told_the_same=reads == SCANS or scenario.drive == "wheeled")
    return reads, (*brake, *names)


def _reads(controller: Any, scenario: Scenario, through_pilot: bool) -> str:
    has_lidar = scenario.drive == "wheeled" and getattr(controller, "reads_surroundings", False)
    if has_lidar or scenario.fan.kind.estimates:
        return SCANS
    reads = getattr(controller, "reads", "state")
    return SENSORS["walk"].reads if through_pilot and reads == SCANS else reads  # Pilot gives the true fan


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
