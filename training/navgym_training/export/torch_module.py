"""A policy as a torch module."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from navgym_agents.loading import load_learned
from navgym_agents.policy.brake import braked
from navgym_agents.policy.headings import Headings, blended
from navgym_agents.policy.networks import ArcScorer, Mlp, Scorer
from navgym_agents.policy.policy import Policy
from navgym_agents.policy.user_network import UserNetwork
from navgym_training.learning.torch_arc_scorer import ArcActions, ArcLogits
from navgym_training.learning.torch_scorer import ScorerLogits

ACTIVATIONS = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh, "elu": torch.nn.ELU, "leaky_relu": torch.nn.LeakyReLU}


class Normalise(torch.nn.Module):
    mean: torch.Tensor
    scale: torch.Tensor

    def __init__(self, mean: np.ndarray, scale: np.ndarray) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean, dtype=torch.float32))
        self.register_buffer("scale", torch.tensor(scale, dtype=torch.float32))

    def forward(self, observation: torch.Tensor) -> torch.Tensor:
        return (observation - self.mean) / self.scale


class FilteredNetwork(torch.nn.Sequential):
    """Its layers' action then passes the brake and the shield, which also read the observation."""

    directions: torch.Tensor
    filters: tuple[Callable[..., torch.Tensor], ...] = ()  # a slice of the layers has none

    def forward(self, observation: torch.Tensor) -> torch.Tensor:
        return self.filtered(super().forward(observation), observation)

    def filtered(self, action: torch.Tensor, observation: torch.Tensor) -> torch.Tensor:
        for stage in self.filters:
            action = stage(action, observation, self.directions, torch)
        return action


class Blend(torch.nn.Module):
    """From a scorer's logits to its action."""

    actions: torch.Tensor
    speeds: torch.Tensor

    def __init__(self, headings: Headings) -> None:
        super().__init__()
        self.keeps_speed = headings.keeps_speed
        self.register_buffer("actions", torch.tensor(headings.actions))
        self.register_buffer("speeds", torch.tensor(headings.speeds))

    def forward(self, logits: torch.Tensor) -> torch.Tensor:
        batch = logits.reshape(-1, len(self.actions))
        action = blended(batch, self.actions, self.speeds, self.keeps_speed, torch)
        return action if logits.ndim == 2 else action.reshape(*logits.shape[:-1], -1)


class AnyShapeLogits(ScorerLogits):
    """Takes one observation, or batches of batches, as a Linear layer does."""

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        if values.ndim == 2:
            return super().forward(values)
        return super().forward(values.reshape(-1, values.shape[-1])).reshape(*values.shape[:-1], -1)


class RecurrentNetwork(torch.nn.Module):
    """From raw observations and a memory to actions and the next memory."""

    def __init__(self, normalise: Normalise, module: torch.nn.Module, ending: FilteredNetwork) -> None:
        super().__init__()
        self.normalise, self.module, self.ending = normalise, module, ending

    def forward(self, observation: torch.Tensor, memory: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        action, memory = self.module(self.normalise(observation), memory)
        return self.ending.filtered(action.clamp(-1, 1), observation), memory


def load_torch(source: Any) -> Any:
    """The network of a run folder, a policy file or a shipped policy, from raw observations to actions in [-1, 1].

    Its first part normalises, with buffers `mean` and `scale`. An MLP's last part clamps, and a scorer's turns logits
    into the action. A policy's brake and shield act after that. It is in eval mode. A recurrent network also takes and
    returns its memory.
    """
    policy = load_learned(source)
    normalise, network = Normalise(policy.mean, policy.scale), policy.network
    with torch.random.fork_rng(devices=[]):  # new layers would move the caller's generator on
        if isinstance(network, UserNetwork):
            own = [copy.deepcopy(network.module).requires_grad_(), torch.nn.Hardtanh(-1.0, 1.0)]
        else:
            own = _mlp(network) if isinstance(network, Mlp) else _scorer(network, policy)
    if policy.memory_size:
        return RecurrentNetwork(normalise, own[0], _filtered([], policy)).eval()
    return (_filtered([normalise, *own], policy) if policy.filters else torch.nn.Sequential(normalise, *own)).eval()


def _filtered(parts: list[torch.nn.Module], policy: Policy) -> FilteredNetwork:
    network = FilteredNetwork(*parts)
    stages: dict[str, Any] = {"brake": braked, "shield": policy.fan_shield}
    network.filters = tuple(stages[name] for name in policy.filters if name in stages)
    network.register_buffer("directions", torch.tensor(policy.fan.directions), persistent=policy.brake)
    return network


def _scorer(scorer: Scorer | ArcScorer, policy: Policy) -> list[torch.nn.Module]:
    hidden = [len(bias) for _, bias in scorer.layers[:-1]]
    if isinstance(scorer, ArcScorer):
        arc_logits = ArcLogits(scorer.choices, hidden, policy.mean, policy.scale)
        arc_logits.load(scorer)
        return [ArcActions(arc_logits)]
    logits = AnyShapeLogits(scorer.headings, hidden, policy.mean, policy.scale)
    logits.load(scorer)
    return [logits, Blend(scorer.headings)]


def _mlp(mlp: Mlp) -> list[torch.nn.Module]:
    parts: list[torch.nn.Module] = [torch.nn.Hardtanh(-mlp.input_limit, mlp.input_limit)] if mlp.input_limit else []
    for weight, bias in mlp.layers:
        linear = torch.nn.Linear(weight.shape[1], weight.shape[0])
        linear.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
        parts += [linear, ACTIVATIONS[mlp.activation]()]
    return [*parts[:-1], torch.nn.Tanh() if mlp.squash else torch.nn.Hardtanh(-1.0, 1.0)]
