"""The arena as a stable-baselines3 VecEnv."""

from collections import deque
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from stable_baselines3.common.vec_env import VecEnv

from navgym.envs.front import spaces_of
from navgym_agents.brake import braked
from navgym_training.learning.arena import Arena

RECENT_EPISODES = 1000


class StableEnv(VecEnv):
    """Resets in the same step and normalises observations. A waiting robot is `done` at every step."""

    def __init__(self, arena: Arena, mean: np.ndarray, scale: np.ndarray, brake: bool = False) -> None:
        self.arena, self.mean, self.scale, self.brake = arena, mean, scale, brake
        self.render_mode = None
        super().__init__(len(arena), Box(-np.inf, np.inf, mean.shape, np.float32), spaces_of(arena.scenario)[1])
        self.acted = np.ones(len(arena), bool)
        self.successes: deque[bool] = deque(maxlen=RECENT_EPISODES)
        self.returns: deque[float] = deque(maxlen=RECENT_EPISODES)
        self._earned = np.zeros(len(arena))

    def reset(self) -> np.ndarray:
        return self._shown(self.arena.reset())

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = (
            braked(actions, self._observation, self.arena.scenario.fan.directions) if self.brake else actions
        )

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        step = self.arena.step(self._actions)
        self.acted, ended = step.acted, np.flatnonzero(step.ended)
        self._earned += step.reward
        self.successes.extend(step.succeeded[ended].tolist())
        self.returns.extend(self._earned[ended].tolist())
        self._earned[ended] = 0
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        for row, last in zip(ended.tolist(), (step.last_observation - self.mean) / self.scale, strict=True):
            infos[row] = {"terminal_observation": last, "TimeLimit.truncated": step.out_of_time[row]}
        return self._shown(step.observation), step.reward.astype(np.float32), step.ended | ~step.acted, infos

    def _shown(self, observation: np.ndarray) -> np.ndarray:
        self._observation = observation
        return (observation - self.mean) / self.scale

    def close(self) -> None:
        """There is nothing to release."""

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError("The robots of a batched world have no envs of their own.")

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any) -> list[Any]:
        raise NotImplementedError("The robots of a batched world have no envs of their own.")

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
