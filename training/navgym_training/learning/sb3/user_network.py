"""A user's module as PPO's actor. A recurrent one learns through time, over each rollout."""

from collections.abc import Generator
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.torch_layers import MlpExtractor
from stable_baselines3.common.type_aliases import RolloutBufferSamples

from navgym_agents.policy.user_network import memory_size_of
from navgym_training.learning.sb3.buffer import ActedBuffer
from navgym_training.learning.sb3.networks import TwinPolicy
from navgym_training.learning.sb3.scorer import CRITIC


class UserActor(torch.nn.Module):
    """While PPO collects, it carries the memory from step to step, and notes it. While PPO learns, it replays."""

    def __init__(self, module: Any, observation_size: int) -> None:
        super().__init__()
        self.module, self.observation_size = module, observation_size
        self.memory_size = memory_size_of(module)
        self.memory = torch.zeros(0)
        self.replay: tuple[torch.Tensor, torch.Tensor] | None = None  # the first memory, and the (T, n) starts

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        values = values[:, : self.observation_size]
        if not self.memory_size:
            return self.module(values)
        if self.replay is None:
            actions, self.memory = self.module(values, self.memory)
            return actions
        (memory, starts), steps = self.replay, []
        for start, step in zip(starts, values.view(*starts.shape, -1), strict=True):
            actions, memory = self.module(step, memory.masked_fill(start[:, None], 0.0))
            steps.append(actions)
        return torch.cat(steps)


class UserPolicy(TwinPolicy):
    def __init__(self, *arguments: Any, module: torch.nn.Module, **keywords: Any) -> None:
        self._held = [module]  # in a list, since torch takes no member before its own start
        self.counted: torch.Tensor | None = None  # the rows of a replay in which the robot acted
        keywords["net_arch"] = {"pi": [], "vf": CRITIC}
        super().__init__(*arguments, **keywords)

    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = MlpExtractor(self.features_dim, self.net_arch, self.activation_fn, self.device)

    def _build(self, lr_schedule: Any) -> None:
        """The module comes in last, so that it keeps its own first weights."""
        super()._build(lr_schedule)
        self.action_net = UserActor(self._held[0], self.observation_size)
        rate: Any = {"lr": lr_schedule(1)}
        self.optimizer = self.optimizer_class(self.parameters(), **rate, **self.optimizer_kwargs)

    def evaluate_actions(self, obs: Any, actions: torch.Tensor) -> Any:
        results: Any = super().evaluate_actions(obs, actions)
        return results if self.counted is None else tuple(each[self.counted] for each in results)


class SequenceBuffer(ActedBuffer):
    """Gives whole rollouts of some robots at a time, and tells the policy how each began."""

    policy: Any

    def reset(self) -> None:
        super().reset()
        self._first_memory = self.policy.action_net.memory.clone() if hasattr(self, "policy") else None

    def add(self, *arguments: Any) -> None:  # type: ignore[override]
        super().add(*arguments)
        self.policy.action_net.memory[torch.from_numpy(self._env.done)] = 0.0

    def get(self, batch_size: int | None = None) -> Generator[RolloutBufferSamples, None, None]:
        assert self._first_memory is not None
        robots = np.random.permutation(np.flatnonzero(self._acted.any(axis=0)))
        count = round(len(robots) * self.buffer_size / (batch_size or 1))
        for some in np.array_split(robots, min(max(count, 1), len(robots))):
            acted = self._acted[:, some]
            seen = (each[:, some].reshape(acted.size, -1) for each in (self.observations, self.actions))
            scored = (each[:, some][acted] for each in (self.values, self.log_probs, self.advantages, self.returns))
            self.policy.action_net.replay = self._first_memory[some], self.to_torch(self.episode_starts[:, some] > 0)
            self.policy.counted = self.to_torch(acted.ravel())
            yield RolloutBufferSamples(*map(self.to_torch, (*seen, *scored)))
        self.policy.action_net.replay = self.policy.counted = None
