"""The scorer as a policy of stable-baselines3, with a plain MLP for its critic."""

from collections.abc import Callable
from typing import Any

import torch
from stable_baselines3.common.distributions import CategoricalDistribution

from navgym_training.learning.sb3.networks import TwinExtractor, TwinPolicy

CRITIC = [128, 128]
CHUNK = 256  # rows at a time, so that the hidden layers stay in the cache


class _Chunked(torch.nn.Module):
    def __init__(self, scorer: torch.nn.Module, observation_size: int) -> None:
        super().__init__()
        self.scorer, self.observation_size = scorer, observation_size

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        values = values[:, : self.observation_size]
        parts = values.tensor_split(max(round(len(values) / CHUNK), 1)) if values.is_cpu else [values]
        return torch.cat([self.scorer(part) for part in parts])


class _Choices(CategoricalDistribution):
    """Leaves out the checks and spare passes of torch's Categorical, which cost as much as the scorer."""

    def proba_distribution_net(self, latent_dim: int) -> torch.nn.Module:
        return torch.nn.Identity()

    def proba_distribution(self, action_logits: torch.Tensor) -> "_Choices":
        # Tinier chances would become denormal numbers, on which a CPU is many times slower.
        self.log_chances = action_logits.log_softmax(1).clamp(min=-30.0)
        return self

    def log_prob(self, actions: torch.Tensor) -> torch.Tensor:
        return self.log_chances.gather(1, actions[:, None])[:, 0]

    def entropy(self) -> torch.Tensor:
        return -(self.log_chances.exp() * self.log_chances).sum(1)

    def sample(self) -> torch.Tensor:
        totals = self.log_chances.exp().cumsum(1)
        return torch.searchsorted(totals, torch.rand_like(totals[:, :1]) * totals[:, -1:])[:, 0]

    def mode(self) -> torch.Tensor:
        return self.log_chances.argmax(1)


class ScorerPolicy(TwinPolicy):
    def __init__(self, *arguments: Any, make_scorer: Callable[[], torch.nn.Module], **keywords: Any) -> None:
        self._make_scorer = make_scorer
        keywords["net_arch"] = {"pi": [], "vf": CRITIC}
        super().__init__(*arguments, **keywords)

    def _build_mlp_extractor(self) -> None:
        self.action_dist = _Choices(int(self.action_space.n))  # type: ignore[attr-defined]
        self.mlp_extractor = TwinExtractor(self.features_dim, self.net_arch, self.activation_fn, self.device)
        self.mlp_extractor.policy_net = torch.nn.Sequential(_Chunked(self._make_scorer(), self.observation_size))

    def _build(self, lr_schedule: Any) -> None:
        super()._build(lr_schedule)
        *_, last, context = self.scorer.linear
        with torch.no_grad():  # it begins as its prior
            last.weight *= 0.01
            context.weight *= 0.3
            context.weight[-1] = 0.0

    @property
    def scorer(self) -> Any:
        return self.mlp_extractor.policy_net[0].scorer
