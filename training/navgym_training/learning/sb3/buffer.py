"""PPO's store of a rollout."""

from collections.abc import Generator
from typing import Any

import numpy as np
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.type_aliases import RolloutBufferSamples

from navgym_training.learning.sb3.vec_env import Sb3VecEnv


class ActedBuffer(RolloutBuffer):
    """Learns nothing from the steps in which a robot only waited for its world to finish."""

    def __init__(self, *arguments: Any, env: Sb3VecEnv, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._env, self._acted = env, np.zeros((self.buffer_size, self.n_envs), bool)

    def add(self, *arguments: Any) -> None:  # type: ignore[override]
        self._acted[self.pos] = self._env.acted
        super().add(*arguments)

    def get(self, batch_size: int | None = None) -> Generator[RolloutBufferSamples, None, None]:
        rows = np.random.permutation(np.flatnonzero(self._acted))
        arrays = (self.observations, self.actions, self.values, self.log_probs, self.advantages, self.returns)
        flat = [array.reshape(self._acted.size, *array.shape[2:]) for array in arrays]
        for batch in np.array_split(rows, max(round(len(rows) / (batch_size or len(rows))), 1)):
            yield RolloutBufferSamples(*(self.to_torch(array.take(batch, axis=0), copy=False) for array in flat))
