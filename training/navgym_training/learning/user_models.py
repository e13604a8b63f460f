"""A user's function, torch module or stable-baselines3 model as a controller. Nothing here imports torch unasked."""

import contextlib
import dataclasses
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from navgym.controllers import Controller, Team
from navgym.envs.common import INFO_OPTIONS, split_options
from navgym.errors import NavgymError
from navgym.pipeline import own_filters
from navgym.sim.interface import Interface
from navgym.sim.scenario import Scenario
from navgym.world.fan import Fan

TRAINING_OPTIONS = (*INFO_OPTIONS, "levels", "pool_seed")  # an env's keywords that change no action

Function = Callable[[np.ndarray], Any]


def split_env_options(scenario: str | Scenario, options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Of the keywords that made an env: those of its Interface, and the scenario's."""
    return split_options(scenario, split_options(scenario, options, TRAINING_OPTIONS)[1], Interface.OPTIONS)


def is_sb3_model(thing: Any) -> bool:
    return _descends_from(thing, "stable_baselines3.") and hasattr(thing, "predict")


def is_torch_module(thing: Any) -> bool:
    return _descends_from(thing, "torch.nn.")


def _descends_from(thing: Any, package: str) -> bool:
    return any(kind.__module__.startswith(package) for kind in type(thing).__mro__)


@contextlib.contextmanager
def in_eval_mode(module: Any) -> Iterator[Any]:
    modes = [(part, part.training) for part in module.modules()]
    try:
        yield module.eval()
    finally:
        for part, training in modes:
            part.training = training


def _reset(model: Any, mask: Any) -> None:
    """A model that has a memory has `reset(mask)`."""
    if not inspect.isroutine(reset := getattr(model, "reset", None)):
        return
    try:
        inspect.signature(reset).bind(mask)
    except TypeError:
        raise NavgymError(
            f"{type(model).__name__}.reset must take a mask. Each row of a batch is a bot of its own, "
            "and the mask is true for those whose memory must be cleared."
        ) from None
    reset(mask)


class TorchFunction:
    """A module from a batch of observations to actions, or to a score for each discrete action."""

    def __init__(self, module: Any, is_discrete: bool = False) -> None:
        self.module, self.is_discrete = module, is_discrete

    def reset(self, mask: np.ndarray) -> None:
        import torch

        with torch.no_grad():
            _reset(self.module, torch.tensor(mask, device=next(self.module.parameters(), torch.empty(0)).device))

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        import torch

        module, name = self.module, type(self.module).__name__
        like = next(module.parameters(), torch.empty(0))
        try:
            with torch.no_grad(), in_eval_mode(module):
                output = module(torch.tensor(observations, dtype=like.dtype, device=like.device))
        except (RuntimeError, TypeError) as error:
            raise NavgymError(f"{name} fails on observations of shape {observations.shape}: {error}") from error
        if not isinstance(output, torch.Tensor):
            raise NavgymError(f"{name} must return one tensor of actions, not a {type(output).__name__}.")
        if self.is_discrete and output.ndim == 2:
            output = output.argmax(-1)
        return (output.double() if output.is_floating_point() else output).cpu().numpy()


class UserModel(Controller):
    """Gives a function the observations that it learned from, and turns its actions into continuous ones."""

    def __init__(self, function: Function, interface: Interface, learned: bool) -> None:
        self.function, self.interface, self.learned = function, interface, learned
        self.fan, self.drive = interface.fan, interface.drive
        self.reads = interface.fan.kind.reads if interface.reads_fan else "state"

    def reset(self, mask: np.ndarray) -> None:
        _reset(self.function, mask)

    def act(self, team: Team) -> np.ndarray:
        interface, active = self.interface, team.bodies.active[:, team.members]
        observations = team.observation if interface.reads_fan else interface.observe(team, active)
        return interface.continuous(self.function(observations), (len(team),))


def user_model(model: Any, scenario: Scenario, options: Mapping[str, Any]) -> UserModel:
    """`options` are an Interface's. What the model's env or its own attributes say comes before them."""
    if is_sb3_model(model):
        from navgym_training.learning.sb3.models import Sb3Model

        function = Sb3Model(model)
        known = function.trained_with()
        interface = known[1] if known else _stated_interface(model, scenario, options)
        function.check_spaces(interface)
        return UserModel(function, interface, learned=True)
    interface = _stated_interface(model, scenario, options)
    if is_torch_module(model):
        return UserModel(TorchFunction(model, interface.action_table is not None), interface, learned=True)
    return UserModel(model, interface, learned=False)


def _stated_interface(model: Any, scenario: Scenario, options: Mapping[str, Any]) -> Interface:
    # A module may well have a layer called `actions`.
    stated = {name: value for name in Interface.OPTIONS if isinstance(value := getattr(model, name, None), str)}
    interface = Interface(scenario, **{**options, **stated})
    interface.fan, interface.drive = getattr(model, "fan", scenario.fan), getattr(model, "drive", scenario.drive)
    if not isinstance(interface.fan, type(scenario.fan) | Fan):
        raise NavgymError(f"A controller's fan must be a navgym.Fan, as in Fan(rays=16), not {interface.fan!r}.")
    return interface


class WithOwnFan(Controller):
    """Lets a controller sense with another fan than the scenario's. Walkers and pictures keep the scenario's."""

    def __init__(self, controller: Controller, fan: Fan) -> None:
        self.controller, self.fan, self.reads = controller, fan, getattr(controller, "reads", "state")

    def filters_for(self, drive: str) -> tuple[str, ...]:
        return tuple(own_filters(self.controller, drive))

    def reset(self, mask: np.ndarray) -> None:
        self.controller.reset(mask)

    def act(self, team: Team) -> np.ndarray:
        return dataclasses.replace(team, fan=self.fan).decide(self.controller)
