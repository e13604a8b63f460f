"""A policy as a torch module."""

from typing import TYPE_CHECKING, Any

from navgym_agents.loading import load_learned

if TYPE_CHECKING:
    import torch


def load_torch(source: Any) -> "torch.nn.Sequential":
    """The MLP of a run folder, a policy file or a shipped policy, from raw observations to actions in [-1, 1].

    Its first part normalises, with buffers `mean` and `scale`, and its last part clamps. A policy's brake acts after
    that. It is in eval mode.
    """
    policy = load_learned(source)
    from navgym_training.torch_layers import build_network

    return build_network(policy)
