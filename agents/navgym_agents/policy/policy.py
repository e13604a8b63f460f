"""A trained policy, and inference with numpy alone."""

import functools
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from navgym.errors import NavgymError
from navgym.world.fan import Fan
from navgym_agents.policy.brake import braked
from navgym_agents.policy.fan_shield import FanShield
from navgym_agents.policy.networks import Mlp, Network, freeze
from navgym_agents.policy.user_network import UserNetwork

TRAINED_FILTERS = ("brake", "shield", "dodge", "lookahead")

_thread_pools = functools.cache(ThreadpoolController)


@dataclass(frozen=True, eq=False, repr=False)
class Policy:
    """A pure function: action = network((observation - mean) / scale). It never changes, so any number can share it.

    The brake is part of that function. So is the shield for a bare observation, for which a pipeline has a better one.
    """

    network: Network
    mean: np.ndarray
    scale: np.ndarray
    fan: Fan
    body: dict[str, Any]  # what it was trained with: drive, radius, speed, acceleration, turn_rate, dt
    about: dict[str, Any] = field(default_factory=dict)  # recipe, seed, steps, validation results
    extras: dict[str, np.ndarray] = field(default_factory=dict)  # tensors that only fine-tuning reads
    name: str = "policy"
    filters: tuple[str, ...] = ()  # those of TRAINED_FILTERS that it trained with

    def __post_init__(self) -> None:
        freeze(self.mean, self.scale, *self.extras.values())

    def __repr__(self) -> str:
        return f"Policy({self.name!r}, {self.drive}, {self.fan})"

    @property
    def drive(self) -> str:
        return self.body["drive"]

    @property
    def brake(self) -> bool:
        return "brake" in self.filters

    @property
    def shield(self) -> bool:
        return "shield" in self.filters

    @property
    def layers(self) -> tuple[tuple[np.ndarray, np.ndarray], ...]:
        return self.network.layers

    @property
    def action_size(self) -> int:
        return self.network.action_size

    @property
    def fan_shield(self) -> FanShield:
        return FanShield(self.fan, self.drive, self.body["radius"])

    @property
    def memory_size(self) -> int:
        return self.network.memory_size if isinstance(self.network, UserNetwork) else 0

    def __call__(self, observation: Any, memory: np.ndarray | None = None) -> np.ndarray:
        """The action for one observation, or the actions for a batch. A recurrent network updates `memory`."""
        action = self.unshielded(observation, memory)
        if not self.shield:
            return action
        return self.fan_shield(action, np.asarray(observation, dtype=np.float32), self.fan.directions)

    def with_shield(self, is_on: bool) -> "Policy":
        if is_on and self.action_size != 2:
            raise NavgymError(f"{self.name} only turns, so it cannot slow down, and can have no shield.")
        others = tuple(name for name in self.filters if name != "shield")
        return replace(self, filters=(*others, "shield") if is_on else others)

    def unshielded(self, observation: Any, memory: np.ndarray | None = None) -> np.ndarray:
        values = np.asarray(observation, dtype=np.float32)
        if values.shape[-1:] != self.mean.shape:
            raise NavgymError(
                f"{self.name} reads observations of {len(self.mean)} numbers ({self.fan}), not of shape {values.shape}."
            )
        if not np.isfinite(values).all():
            raise NavgymError("An observation must be finite, not NaN or infinite.")
        if values.ndim == 1 or len(values) == 1:
            return self._actions(values, memory)
        # Idle BLAS threads spin for a while after each product: at 10 Hz that costs a game a whole core.
        with _thread_pools().limit(limits=1, user_api="blas"):
            return self._actions(values, memory)

    def _actions(self, observation: np.ndarray, memory: np.ndarray | None) -> np.ndarray:
        values, network = (observation - self.mean) / self.scale, self.network
        if isinstance(network, UserNetwork):
            action = network(values, observation, memory)
        else:
            action = network(values, observation)
        return braked(action, observation, self.fan.directions) if self.brake else action

    def heading_scores(self, observation: np.ndarray) -> np.ndarray | None:
        """(n, rays) for a batch: a scorer's score for each heading at its best speed, from 1 (best) to 0 (median)."""
        if isinstance(self.network, Mlp | UserNetwork):
            return None
        logits = self.network.logits((observation - self.mean) / self.scale, observation)
        scores = logits[:, :-1].reshape(len(logits), -1, self.fan.rays).max(axis=1)
        scores -= np.median(scores, axis=1, keepdims=True)
        return np.maximum(scores / np.maximum(scores.max(axis=1, keepdims=True), 1e-9), 0)

    def zeroed(self) -> "Policy":
        """With every weight at zero, so that only a scorer's prior is left."""
        zeros = {name: np.zeros_like(tensor) for name, tensor in self.network.tensors().items()}
        return replace(self, network=type(self.network).from_tensors(zeros, self.fan, **self.network.options()))

    def check_fits(self, fan: Fan, drive: str, action_size: int) -> None:
        if action_size != self.action_size:
            kinds = {1: "only turns (wander)", 2: "sets its speed too"}
            raise NavgymError(
                f"{self.name} is for a bot that {kinds[self.action_size]}, not one that {kinds[action_size]}."
            )
        if drive != self.drive:
            remedy = f"use --set drive={self.drive}, or another policy"
            if "wheeled" in (drive, self.drive):
                fits = "general-robot" if drive == "wheeled" else "general" if drive == "holonomic" else None
                remedy = f"use {fits}" if fits else "give a differential or car-like robot, such as robot=jackal"
            raise NavgymError(f"{self.name} was trained for {_in_words(self.drive)}, not {_in_words(drive)}; {remedy}.")
        if not fan.reads_as(self.fan):
            raise NavgymError(
                f"{self.name} was trained with the fan {self.fan}, not {fan}; "
                "--set those options, or use another policy."
            )


def _in_words(drive: str) -> str:
    return "a wheeled robot's drive, with an outline and a lidar" if drive == "wheeled" else f"a {drive} drive"
