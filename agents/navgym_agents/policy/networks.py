"""The kinds of network that a policy can have, in numpy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from navgym.errors import require_choice, require_positive
from navgym.world.fan import Fan
from navgym.world.observation import observation_size
from navgym_agents.policy.arc_kernel import ArcWeights, lone_action
from navgym_agents.policy.arcs import SHARES, ArcChoices, arc_prior, blended_arcs
from navgym_agents.policy.headings import COMMAND, GAIN, Headings, blended
from navgym_agents.policy.user_network import UserNetwork

Tensors = dict[str, np.ndarray]
Layers = tuple[tuple[np.ndarray, np.ndarray], ...]  # weight (out, in) and bias

CHUNK = 128  # rows
ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "relu": lambda values: np.maximum(values, 0),
    "tanh": np.tanh,
    "elu": lambda values: np.maximum(values, np.expm1(np.minimum(values, 0))),
    "leaky_relu": lambda values: np.maximum(values, 0.01 * values),
}


def freeze(*arrays: np.ndarray) -> None:
    for array in arrays:
        array.flags.writeable = False


def _read_layers(tensors: Tensors, inputs: int, name: str = "layer") -> Layers:
    layers: list[tuple[np.ndarray, np.ndarray]] = []
    while f"{name}{len(layers)}.weight" in tensors or not layers:
        weight, bias = (tensors[f"{name}{len(layers)}.{part}"].astype(np.float32) for part in ("weight", "bias"))
        if weight.shape != (*bias.shape, len(layers[-1][1]) if layers else inputs):
            raise ValueError("its layers do not fit together")
        layers.append((weight, bias))
    return tuple(layers)


def _layer_tensors(layers: Layers, name: str = "layer") -> Tensors:
    named = (zip(("weight", "bias"), layer, strict=True) for layer in layers)
    return {f"{name}{index}.{part}": array for index, layer in enumerate(named) for part, array in layer}


@dataclass(frozen=True, eq=False)
class Mlp:
    """Linear layers with an activation between them. The output is clipped to [-1, 1], or with `squash` its tanh."""

    layers: Layers
    activation: str = "relu"
    squash: bool = False
    input_limit: float | None = None  # the normalised observation is clipped to this, as VecNormalize does
    kind: ClassVar[str] = "mlp"

    def __post_init__(self) -> None:
        require_choice("activation", self.activation, ACTIVATIONS)
        if self.input_limit is not None:
            require_positive("input_limit", self.input_limit)
        freeze(*self.tensors().values())

    @classmethod
    def from_tensors(cls, tensors: Tensors, fan: Fan, **options: Any) -> Self:
        return cls(_read_layers(tensors, observation_size(fan)), **options)

    def tensors(self) -> Tensors:
        return _layer_tensors(self.layers)

    def options(self) -> dict[str, Any]:
        return {"activation": self.activation, "squash": self.squash, "input_limit": self.input_limit}

    @property
    def action_size(self) -> int:
        return len(self.layers[-1][1])

    def __call__(self, values: np.ndarray, observation: np.ndarray) -> np.ndarray:
        """`values` is the normalised `observation`."""
        if self.input_limit is not None:
            values = values.clip(-self.input_limit, self.input_limit)
        for weight, bias in self.layers[:-1]:
            values = ACTIVATIONS[self.activation](values @ weight.T + bias)
        weight, bias = self.layers[-1]
        values = values @ weight.T + bias
        return np.tanh(values) if self.squash else np.minimum(np.maximum(values, -1), 1)


@dataclass(frozen=True, eq=False)
class Scorer:
    """One small MLP that scores each heading of the fan, at full and at half speed.

    It reads the heading's own features, and `context`, a linear map of the whole observation, is added to its first
    layer. The last row of `context` scores standing still. Choices are in the order of `Headings.actions`.
    """

    layers: Layers
    context: tuple[np.ndarray, np.ndarray]
    headings: Headings
    kind: ClassVar[str] = "scorer"

    def __post_init__(self) -> None:
        freeze(*self.tensors().values())

    @classmethod
    def from_tensors(cls, tensors: Tensors, fan: Fan, drive: str, action_size: int) -> Self:
        headings = Headings(fan, drive, action_size)
        layers = _read_layers(tensors, headings.feature_count)
        weight, bias = (tensors[f"context.{part}"].astype(np.float32) for part in ("weight", "bias"))
        rows = len(layers[0][1]) + 1
        if (weight.shape, bias.shape, len(layers[-1][1])) != ((rows, observation_size(fan)), (rows,), 2):
            raise ValueError("its layers do not fit together")
        return cls(layers, (weight, bias), headings)

    def tensors(self) -> Tensors:
        return _layer_tensors(self.layers) | {"context.weight": self.context[0], "context.bias": self.context[1]}

    def options(self) -> dict[str, Any]:
        return {"drive": self.headings.drive, "action_size": self.action_size}

    @property
    def action_size(self) -> int:
        return self.headings.action_size

    def logits(self, values: np.ndarray, observation: np.ndarray) -> np.ndarray:
        """(n, choices) for a batch. Rows go last, and a few at a time, which keeps every product in the cache."""
        parts = [
            self._logits(values[first : first + CHUNK].T, observation[first : first + CHUNK].T)
            for first in range(0, max(len(values), 1), CHUNK)
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _logits(self, values: np.ndarray, observation: np.ndarray) -> np.ndarray:
        headings, count, rays = self.headings, values.shape[1], self.headings.fan.rays
        (weight, bias), *others = self.layers
        context = self.context[0] @ values + self.context[1][:, None]
        inputs = np.concatenate([values, headings.constants.repeat(count, 1), headings.along @ observation[COMMAND]])
        hidden = (weight @ inputs[headings.features].reshape(weight.shape[1], -1)).reshape(len(bias), rays, count)
        hidden += (context[:-1] + bias[:, None])[:, None]
        scores = _later_layers(others, hidden).reshape(2 * rays, count)
        return GAIN * np.concatenate([scores, context[-1:]]).T + headings.prior

    def __call__(self, values: np.ndarray, observation: np.ndarray) -> np.ndarray:
        batch = (each.reshape(-1, values.shape[-1]) for each in (values, observation))
        headings = self.headings
        actions = blended(self.logits(*batch), headings.actions, headings.speeds, headings.keeps_speed)
        return actions.reshape(*values.shape[:-1], self.action_size)


@dataclass(frozen=True, eq=False)
class ArcScorer:
    """The scorer of a wheeled robot: one small MLP that scores each arc at three speeds.

    `summary`, a ReLU layer over the whole observation, leads to `context`. The first half of that is added to every
    arc's first layer, the second with the sign of the arc's side, and its last row scores standing still.
    """

    layers: Layers
    summary: tuple[np.ndarray, np.ndarray]
    context: tuple[np.ndarray, np.ndarray]
    choices: ArcChoices
    kind: ClassVar[str] = "arc-scorer"
    action_size: ClassVar[int] = 2

    def __post_init__(self) -> None:
        freeze(*self.tensors().values())

    @classmethod
    def from_tensors(cls, tensors: Tensors, fan: Fan, drive: str) -> Self:
        choices = ArcChoices(fan)
        layers = _read_layers(tensors, choices.feature_count)
        summary, context = _read_layers(tensors, observation_size(fan), "context")
        if not fan.kind.follows_arcs or (len(context[1]), len(layers[-1][1])) != (
            2 * len(layers[0][1]) + 1,
            len(SHARES),
        ):
            raise ValueError("its layers do not fit together")
        return cls(layers, summary, context, choices)

    def tensors(self) -> Tensors:
        return _layer_tensors(self.layers) | _layer_tensors((self.summary, self.context), "context")

    def options(self) -> dict[str, Any]:
        return {"drive": self.choices.drive}

    def logits(self, values: np.ndarray, observation: np.ndarray) -> np.ndarray:
        """(n, choices) for a batch."""
        parts = [self._scores(values[first : first + CHUNK].T) for first in range(0, max(len(values), 1), CHUNK)]
        return GAIN * np.concatenate(parts) + arc_prior(observation, self.choices.fan.rays)

    def _scores(self, values: np.ndarray) -> np.ndarray:
        ((weight, bias), *others), count, rays = self.layers, values.shape[1], self.choices.fan.rays
        summary = np.maximum(self.summary[0] @ values + self.summary[1][:, None], 0)
        context = self.context[0] @ summary + self.context[1][:, None]
        hidden = (weight @ values[self.choices.features].reshape(weight.shape[1], -1)).reshape(len(bias), rays, count)
        hidden += (context[: len(bias)] + bias[:, None])[:, None]
        hidden += context[len(bias) : -1, None] * self.choices.sides[:, None]
        return np.concatenate([_later_layers(others, hidden).reshape(len(SHARES) * rays, count), context[-1:]]).T

    def __call__(self, values: np.ndarray, observation: np.ndarray) -> np.ndarray:
        if values.size == values.shape[-1]:
            choices = self.choices.features, self.choices.sides, self.choices.blends
            weights = ArcWeights(self.layers, self.summary, self.context, *choices)
            return lone_action(weights, values.ravel(), observation.flatten()).reshape(*values.shape[:-1], 2)
        batch, seen = (each.reshape(-1, values.shape[-1]) for each in (values, observation))
        return blended_arcs(self.logits(batch, seen), seen, self.choices.blends).reshape(*values.shape[:-1], 2)


def _later_layers(layers: Sequence[tuple[np.ndarray, np.ndarray]], hidden: np.ndarray) -> np.ndarray:
    """From a scorer's first layer, with its units on the first axis, to its outputs."""
    hidden = hidden.reshape(len(hidden), -1)
    for weight, bias in layers:
        hidden = weight @ np.maximum(hidden, 0, out=hidden)
        hidden += bias[:, None]
    return hidden


Network = Mlp | Scorer | ArcScorer | UserNetwork
NETWORKS: dict[str, Any] = {network.kind: network for network in (Mlp, Scorer, ArcScorer, UserNetwork)}
