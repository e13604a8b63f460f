"""A trained policy: its file, and inference with numpy alone."""

import dataclasses
import functools
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from threadpoolctl import ThreadpoolController

from navgym.controllers import Controller, Team
from navgym.controllers.observation import observation_size
from navgym.errors import NavgymError
from navgym.files import write_atomically
from navgym.world.fan import Fan
from navgym_agents.brake import brake_suits, braked

FORMAT = 1
POLICY_FILE = "policy.safetensors"  # its name in a run folder

_thread_pools = functools.cache(ThreadpoolController)


@dataclass(eq=False, repr=False)
class Policy(Controller):
    """An MLP with ReLU between its layers: action = clip(layers((observation - mean) / scale), -1, 1).

    With `brake`, that action is then shortened where the fan shows it to be blocked.
    """

    layers: list[tuple[np.ndarray, np.ndarray]]  # weight (out, in) and bias
    mean: np.ndarray
    scale: np.ndarray
    fan: Fan
    body: dict[str, Any]  # what it was trained with: drive, radius, speed, acceleration, turn_rate, dt
    about: dict[str, Any] = field(default_factory=dict)  # recipe, seed, steps, validation results
    extras: dict[str, np.ndarray] = field(default_factory=dict)  # tensors that only fine-tuning reads
    name: str = "policy"
    brake: bool = False

    def __post_init__(self) -> None:
        self.reads = "distances + velocities" if self.fan.sensor == "walk" else "distances"

    def __repr__(self) -> str:
        return f"Policy({self.name!r}, {self.drive}, {self.fan})"

    @property
    def drive(self) -> str:
        return self.body["drive"]

    @property
    def action_size(self) -> int:
        return len(self.layers[-1][1])

    def __call__(self, observation: Any) -> np.ndarray:
        """The action for one observation, or the actions for a batch."""
        values = np.asarray(observation, dtype=np.float32)
        if values.shape[-1:] != self.mean.shape:
            raise NavgymError(
                f"{self.name} reads observations of {len(self.mean)} numbers ({self.fan}), not of shape {values.shape}."
            )
        if not np.isfinite(values).all():
            raise NavgymError("An observation must be finite, not NaN or infinite.")
        if values.ndim == 1 or len(values) == 1:
            return self._actions(values)
        # Idle BLAS threads spin for a while after each product: at 10 Hz that costs a game a whole core.
        with _thread_pools().limit(limits=1, user_api="blas"):
            return self._actions(values)

    def _actions(self, observation: np.ndarray) -> np.ndarray:
        values = (observation - self.mean) / self.scale
        for weight, bias in self.layers[:-1]:
            values = np.maximum(values @ weight.T + bias, 0)
        weight, bias = self.layers[-1]
        action = np.minimum(np.maximum(values @ weight.T + bias, -1), 1)
        return braked(action, observation, self.fan.directions) if self.brake else action

    def act(self, team: Team) -> np.ndarray:
        self.check_fits(team.fan, team.drive, team.action_size)
        actions, active = np.zeros((len(team), self.action_size), np.float32), team.active
        actions[active] = self(team.observation[active])
        return actions

    def check_fits(self, fan: Fan, drive: str, action_size: int) -> None:
        if action_size != self.action_size:
            kinds = {1: "only turns (wander)", 2: "sets its speed too"}
            raise NavgymError(
                f"{self.name} is for a bot that {kinds[self.action_size]}, not one that {kinds[action_size]}."
            )
        if drive != self.drive:
            raise NavgymError(
                f"{self.name} was trained for a {self.drive} drive, not a {drive} one; "
                f"use --set drive={self.drive}, or another policy."
            )
        if fan != self.fan:
            raise NavgymError(
                f"{self.name} was trained with the fan {self.fan}, not {fan}; "
                "--set those options, or use another policy."
            )

    def save(self, path: str | os.PathLike[str]) -> None:
        tensors = dict(self.extras)
        for index, (weight, bias) in enumerate(self.layers):
            tensors[f"layer{index}.weight"], tensors[f"layer{index}.bias"] = weight, bias
        description = {
            "format": FORMAT,
            "fan": dataclasses.asdict(self.fan),
            "body": self.body,
            "brake": self.brake,
            "normalisation": {"mean": self.mean.tolist(), "scale": self.scale.tolist()},
            **self.about,
        }
        contiguous = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
        write_atomically(path, safetensors.numpy.save(contiguous, {"navgym": json.dumps(description)}))


def read_tensors(path: Path, what: str, newest_format: int) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The arrays in one of navgym's safetensors files, and its JSON description."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            description = json.loads((file.metadata() or {})["navgym"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        number = description["format"]
    except (safetensors.SafetensorError, OSError, ValueError, TypeError, RecursionError) as error:
        raise NavgymError(f"{path} is truncated, damaged or not a navgym {what}: {error}.") from error
    except KeyError:
        raise NavgymError(f"{path} is a safetensors file, but not a navgym {what}.") from None
    if number not in range(1, newest_format + 1):
        raise NavgymError(f"{path} has format {number!r}, and this navgym reads up to {newest_format}; upgrade navgym.")
    return tensors, description


def load_policy(source: str | os.PathLike[str]) -> Policy:
    """The policy in a file or a run folder."""
    path = Path(source) / POLICY_FILE if Path(source).is_dir() else Path(source)
    if not path.is_file():
        raise NavgymError(f"There is no policy at {path}; name a policy file, or a run that has reached a checkpoint.")
    tensors, about = read_tensors(path, "policy", FORMAT)
    try:
        del about["format"]
        layers: list[tuple[np.ndarray, np.ndarray]] = []
        while f"layer{len(layers)}.weight" in tensors:
            weight, bias = (tensors.pop(f"layer{len(layers)}.{part}").astype(np.float32) for part in ("weight", "bias"))
            layers.append((weight, bias))
        normalisation, fan, body = about.pop("normalisation"), Fan(**about.pop("fan")), about.pop("body")
        mean, scale = (np.array(normalisation[key], np.float32) for key in ("mean", "scale"))
        brake = about.pop("brake", False)
        policy = Policy(layers, mean, scale, fan, body, about, tensors, name=str(source), brake=brake)
        _check_sound(policy)
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise NavgymError(f"{path} is damaged or not a navgym policy: {error}.") from error
    return policy


def _check_sound(policy: Policy) -> None:
    width = observation_size(policy.fan)
    if policy.mean.shape != (width,) or policy.scale.shape != (width,) or not (policy.scale > 0).all():
        raise ValueError("its normalisation does not fit its fan")
    for weight, bias in policy.layers:
        if weight.shape != (*bias.shape, width):
            raise ValueError("its layers do not fit together")
        width = len(bias)
    if not all(np.isfinite(array).all() for layer in [*policy.layers, (policy.mean, policy.scale)] for array in layer):
        raise ValueError("it holds NaN or infinite numbers")
    if policy.action_size not in (1, 2) or policy.drive not in ("holonomic", "differential"):
        raise ValueError("its drive or its number of actions is unknown")
    if policy.brake is not False and not (policy.brake is True and brake_suits(policy.fan, policy.drive)):
        raise ValueError("its brake does not fit its fan or drive")
