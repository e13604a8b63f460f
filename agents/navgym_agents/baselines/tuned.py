"""Any controller in its strongest form: tuned for the scenario that it is asked to play."""

import contextlib
import dataclasses
import hashlib
import json
import os
import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from navgym.controllers import Controller, Team, register_controller
from navgym.controllers.protocol import split_name
from navgym.errors import NavgymError
from navgym.files import write_atomically
from navgym.loading import TUNED, make_controller
from navgym.options import assignments
from navgym.pipeline import Switches, bare, own_filters
from navgym.sim.code import code_of, code_of_controller
from navgym.sim.scenario import Scenario
from navgym.sources import own_code_digest, users_code
from navgym_agents.baselines import (
    mppi,  # noqa: F401 (it registers its controller)
    social_force,  # noqa: F401 (it registers its controller)
    tuning,
)
from navgym_agents.baselines.tuning import Settings, spelt_out, tune, usual_settings
from navgym_agents.policy.runner import PolicyRunner

FORMAT = 1
UNHEEDED_OPTIONS = ("rewards", "reader", "teammates")  # these change no score

_remembered: dict[str, Settings] = {}


class Tuned(Controller):
    """The controller with the settings that do best on the scenario's validation cases; NAME-tuned for short.

    It tunes itself at its first decision in a scenario. Outside of one, it uses settings that suit most.
    """

    def __init__(self, controller: str = "orca", **fixed: Any) -> None:
        options = assignments(fixed)
        self.method = f"{controller}:{options}" if options else controller
        self._scenario: Scenario | None = None
        self._controller = bare(make_controller(self.spelt_out_for(None)))
        self.reads = getattr(self._controller, "reads", "state")
        self.reads_surroundings = getattr(self._controller, "reads_surroundings", False)

    def tuned_with(self, switches: Switches) -> "Tuned":
        """It is tuned with the filters that it will have."""
        name, fixed = split_name(self.method)
        return Tuned(name, **{**fixed, **switches})

    def filters_for(self, drive: str) -> tuple[str, ...]:
        return tuple(own_filters(self._controller, drive))

    def reset(self, mask: np.ndarray) -> None:
        self._controller.reset(mask)

    def spelt_out_for(self, scenario: Scenario | None) -> str:
        """The plain controller that this one stands for, as in orca:margin=0.2,horizon=3."""
        settings = usual_settings(self.method) if scenario is None else tuned_settings(self.method, scenario)
        return spelt_out(self.method, settings)

    def is_tuned_for(self, scenario: Scenario) -> bool:
        name = _cache_name(self.method, scenario)
        return name in _remembered or _read_cached(name, self.method) is not None

    def act(self, team: Team) -> np.ndarray:
        if team.scenario is not self._scenario:
            self._scenario = team.scenario
            self._controller = bare(make_controller(self.spelt_out_for(team.scenario)))
            self._controller.reset(np.ones(len(team), bool))
        return self._controller.act(team)


def tuned_settings(method: str, scenario: Scenario) -> Settings:
    """The outcome of the search, which is made once and then kept in the user's cache folder."""
    name = _cache_name(method, scenario)
    if name not in _remembered:
        _remembered[name] = _read_cached(name, method) or _write_cached(name, tune(method, scenario))
    return dict(_remembered[name])


def _cache_name(method: str, scenario: Scenario) -> str:
    return f"{re.sub('[^a-z-]', '', split_name(method)[0])}-{_digest(method, scenario.generated())}.json"


def _digest(method: str, scenario: Scenario) -> str:
    """A hash of the scenario's options, of navgym's code, and of the user's code and walkers' policy."""
    unheeded = UNHEEDED_OPTIONS if tuning.reads_scans(method, scenario) else (*UNHEEDED_OPTIONS, "noise")
    names = [option.name for option in dataclasses.fields(scenario) if option.name not in unheeded]
    options = {name: getattr(scenario, name) for name in names}
    code = sorted(users_code([*code_of(scenario), *code_of_controller(method)]).items())
    own_code = own_code_digest("navgym", "navgym_agents")
    digest = hashlib.sha256(repr((own_code, code, method, type(scenario).__qualname__, options)).encode())
    if isinstance(walkers := bare(make_controller(scenario.walker_controller)), PolicyRunner):
        for tensor in walkers.policy.network.tensors().values():
            digest.update(tensor.tobytes())
    return digest.hexdigest()[:20]


def _cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "navgym" / "tuned"


def _read_cached(name: str, method: str) -> Settings | None:
    with contextlib.suppress(OSError, RuntimeError, ValueError, LookupError, TypeError, AttributeError):
        saved = json.loads((_cache_folder() / name).read_bytes())
        ladders = tuning.tuning_of(method).ladders
        if saved["format"] == FORMAT and all(value in ladders[key] for key, value in saved["settings"].items()):
            return saved["settings"]
    return None


def _write_cached(name: str, settings: Settings) -> Settings:
    with contextlib.suppress(NavgymError, RuntimeError):  # no writable home, or none at all
        write_atomically(_cache_folder() / name, json.dumps({"format": FORMAT, "settings": settings}))
    return settings


register_controller(TUNED, Tuned)
for _name in ("rvo", "hrvo", "orca", "dwa", "mppi", "social-force"):  # so that `navgym list` shows them
    register_controller(f"{_name}-{TUNED}", _factory := partial(Tuned, _name))
    _factory.__doc__ = f"{_name} with the settings that do best on the scenario's validation cases."
