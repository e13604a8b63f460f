"""The scorer in torch, for training and for export. navgym_agents.policy.networks.Scorer describes it."""

import itertools
from collections.abc import Sequence

import numpy as np
import torch

from navgym_agents.policy.headings import COMMAND, GAIN, Headings
from navgym_agents.policy.networks import Layers, Scorer


class ScorerLogits(torch.nn.Module):
    """From normalised observations to the logits of the choices."""

    features: torch.Tensor
    constants: torch.Tensor
    along: torch.Tensor
    prior: torch.Tensor

    def __init__(self, headings: Headings, hidden: Sequence[int], mean: np.ndarray, scale: np.ndarray) -> None:
        super().__init__()
        widths = itertools.pairwise([headings.feature_count, *hidden, 2])
        self.layers = torch.nn.ModuleList(torch.nn.Linear(*pair) for pair in widths)
        self.context, self.headings = torch.nn.Linear(len(mean), hidden[0] + 1), headings
        # One product gives the constants and, with the normalisation undone, the last command along each heading.
        along = np.concatenate([np.zeros((len(headings.constants), 2)), headings.along * scale[COMMAND]])
        constants = np.concatenate([headings.constants, headings.along @ mean[COMMAND, None]])
        for name, array in (("along", along), ("constants", constants), ("prior", headings.prior)):
            self.register_buffer(name, torch.tensor(array, dtype=torch.float32), persistent=False)
        self.register_buffer("features", torch.tensor(headings.features.T.ravel()), persistent=False)

    @property
    def linear(self) -> list[torch.nn.Linear]:
        return [*self.layers, self.context]  # type: ignore[list-item]

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        """Headings go first and rows last, which makes the products several times quicker on a CPU."""
        first, *others, _ = self.linear
        rays, columns = self.headings.fan.rays, values.T
        inputs = torch.cat([columns, torch.addmm(self.constants, self.along, columns[COMMAND])])
        features = inputs.index_select(0, self.features).view(rays, first.in_features, -1)
        context = torch.addmm(self.context.bias[:, None], self.context.weight, columns)
        hidden = torch.baddbmm(context[:-1] + first.bias[:, None], first.weight.expand(rays, -1, -1), features)
        for layer in others:
            hidden = torch.baddbmm(layer.bias[:, None], layer.weight.expand(rays, -1, -1), hidden.relu_())
        return GAIN * torch.cat([hidden[:, 0], hidden[:, 1], context[-1:]]).T + self.prior

    def as_network(self, weights: Layers) -> Scorer:
        """`weights` are those of `linear`."""
        return Scorer(weights[:-1], weights[-1], self.headings)

    def load(self, scorer: Scorer) -> None:
        for layer, (weight, bias) in zip(self.linear, [*scorer.layers, scorer.context], strict=True):
            layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
