"""The arc scorer in torch, for training and for export. navgym_agents.policy.networks.ArcScorer describes it."""

import itertools
from collections.abc import Sequence

import numpy as np
import torch

from navgym_agents.policy.arcs import SHARES, ArcChoices, arc_prior, blended_arcs
from navgym_agents.policy.headings import GAIN
from navgym_agents.policy.networks import ArcScorer, Layers

SUMMARY = 64  # units through which the whole observation reaches each arc


class ArcLogits(torch.nn.Module):
    """From normalised observations to the logits of the choices."""

    features: torch.Tensor
    sides: torch.Tensor
    mean: torch.Tensor
    scale: torch.Tensor

    def __init__(self, choices: ArcChoices, hidden: Sequence[int], mean: np.ndarray, scale: np.ndarray) -> None:
        super().__init__()
        widths = itertools.pairwise([choices.feature_count, *hidden, len(SHARES)])
        self.layers, self.choices = torch.nn.ModuleList(torch.nn.Linear(*pair) for pair in widths), choices
        self.summary, self.context = torch.nn.Linear(len(mean), SUMMARY), torch.nn.Linear(SUMMARY, 2 * hidden[0] + 1)
        for name, array in (("sides", choices.sides[:, None, None]), ("mean", mean), ("scale", scale)):
            self.register_buffer(name, torch.tensor(array, dtype=torch.float32), persistent=False)
        self.register_buffer("features", torch.tensor(choices.features.T.ravel()), persistent=False)

    @property
    def linear(self) -> list[torch.nn.Linear]:
        return [self.summary, *self.layers, self.context]  # type: ignore[list-item]

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        """Arcs go first and rows last, which makes the products several times quicker on a CPU."""
        _, first, *others, _ = self.linear
        rays, width = self.choices.fan.rays, first.out_features
        features = values.T.contiguous().index_select(0, self.features).view(rays, first.in_features, -1)
        context = torch.addmm(self.context.bias[:, None], self.context.weight, self.summary(values).relu().T)
        shared = torch.addcmul(context[:width] + first.bias[:, None], self.sides, context[width:-1])
        hidden = torch.baddbmm(shared, first.weight.expand(rays, -1, -1), features)
        for layer in others:
            hidden = torch.baddbmm(layer.bias[:, None], layer.weight.expand(rays, -1, -1), hidden.relu_())
        own = torch.cat([*hidden.unbind(1), context[-1:]]).T
        return GAIN * own.float() + arc_prior(values * self.scale + self.mean, rays, torch)

    def as_network(self, weights: Layers) -> ArcScorer:
        """`weights` are those of `linear`."""
        return ArcScorer(weights[1:-1], weights[0], weights[-1], self.choices)

    def load(self, scorer: ArcScorer) -> None:
        for layer, (weight, bias) in zip(self.linear, [scorer.summary, *scorer.layers, scorer.context], strict=True):
            layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})


class ArcActions(torch.nn.Module):
    """From normalised observations, in any number of batches, to actions."""

    blends: torch.Tensor

    def __init__(self, logits: ArcLogits) -> None:
        super().__init__()
        self.logits = logits
        self.register_buffer("blends", torch.tensor(logits.choices.blends))

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        batch = values.reshape(-1, values.shape[-1])
        action = blended_arcs(self.logits(batch), batch * self.logits.scale + self.logits.mean, self.blends, torch)
        return action if values.ndim == 2 else action.reshape(*values.shape[:-1], -1)
