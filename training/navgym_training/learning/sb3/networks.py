"""stable-baselines3's actor-critic MLP, made to use two cores and the CPU's half precision."""

from collections.abc import Callable
from typing import Any

import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import MlpExtractor

from navgym.compiled import run_on_cores

# Only where the CPU does bfloat16 natively: there it halves the cost, elsewhere it multiplies it.
HAS_BFLOAT16 = bool(getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)())
WORTH_A_THREAD = 512  # rows


def _for_both(work: Callable[[int], None], rows: int) -> None:
    """One torch thread per network. torch's own threads spin, and run 8x slower as soon as a core is busy."""

    def some(first: int, end: int) -> None:
        for index in range(first, end):
            work(index)

    run_on_cores(some, 2, grain=1 if rows >= WORTH_A_THREAD else 2)


def _both_outputs(networks: list[torch.nn.Module], features: torch.Tensor, with_grad: bool) -> list[torch.Tensor]:
    outputs = [features, features]

    def run(index: int) -> None:
        with torch.set_grad_enabled(with_grad), torch.autocast("cpu", enabled=HAS_BFLOAT16):
            outputs[index] = networks[index](features).float()

    _for_both(run, len(features))
    return outputs


class _SideBySide(torch.autograd.Function):
    """Runs two networks that share no weights in two threads, backwards too."""

    @staticmethod
    def forward(context: Any, features: torch.Tensor, networks: list[torch.nn.Module], weight: torch.Tensor) -> Any:
        context.outputs = _both_outputs(networks, features, with_grad=True)
        return tuple(output.detach() for output in context.outputs)

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> Any:
        _for_both(lambda index: context.outputs[index].backward(gradients[index]), len(gradients[0]))
        return None, None, None


class TwinExtractor(MlpExtractor):
    def forward(self, features: torch.Tensor) -> Any:
        networks: list[torch.nn.Module] = [self.policy_net, self.value_net]
        if features.device.type != "cpu":
            return super().forward(features)
        if not torch.is_grad_enabled():
            return tuple(_both_outputs(networks, features, with_grad=False))
        # Passing a weight is what makes autograd call backward.
        return _SideBySide.apply(features, networks, self.value_net[0].weight)


class _OnObservation(torch.nn.Linear):
    """A first layer that leaves out what follows the observation."""

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return super().forward(values[:, : self.in_features])


class TwinPolicy(ActorCriticPolicy):
    """The critic reads a whole row, and the actor its first `observation_size` numbers."""

    def __init__(self, *arguments: Any, observation_size: int, **keywords: Any) -> None:
        self.observation_size = observation_size
        super().__init__(*arguments, **keywords)

    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = TwinExtractor(self.features_dim, self.net_arch, self.activation_fn, self.device)
        if self.observation_size < self.features_dim:
            layers: Any = self.mlp_extractor.policy_net
            layers[0] = _OnObservation(self.observation_size, layers[0].out_features)
