"""The training envs as a stable-baselines3 VecEnv."""

from collections import deque
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from stable_baselines3.common.vec_env import VecEnv

from navgym.sim.scenario import Scenario
from navgym_agents.policy.arcs import ArcChoices
from navgym_agents.policy.brake import braked
from navgym_agents.policy.headings import Headings
from navgym_training.learning.recipe import LearnerSettings
from navgym_training.learning.vec_env import MixedVecEnv

RECENT_EPISODES = 1000
STATE_SCALE = 0.5


class Sb3VecEnv(VecEnv):
    """Resets in the same step and normalises observations. A waiting robot is `done` at every step.

    After an observation comes the state that only the critic reads, if any.
    """

    def __init__(self, mix: MixedVecEnv, mean: np.ndarray, scale: np.ndarray, settings: LearnerSettings) -> None:
        self.mix, self.mean, self.scale, self.brake = mix, mean, scale, settings.brake
        self.render_mode, scenario = None, mix.scenario
        self.choices = _choices(scenario) if settings.network == "scorer" else None
        actions = Discrete(self.choices.count) if self.choices else Box(-1, 1, (scenario.action_size,))
        super().__init__(len(mix), Box(-np.inf, np.inf, (len(mean) + mix.state_size,), np.float32), actions)
        self._shift = np.pad(mean, (0, mix.state_size))
        self._spread = np.pad(scale, (0, mix.state_size), constant_values=STATE_SCALE)
        self.acted = np.ones(len(mix), bool)
        self.done = np.zeros(len(mix), bool)
        self.successes: deque[bool] = deque(maxlen=RECENT_EPISODES)
        self.returns: deque[float] = deque(maxlen=RECENT_EPISODES)
        self._earned = np.zeros(len(mix))

    def reset(self) -> np.ndarray:
        return self._shown(self.mix.reset())

    def step_async(self, actions: np.ndarray) -> None:
        actions = self.choices.chosen(actions, self._observation) if self.choices else actions
        self._actions = braked(actions, self._observation, self.mix.scenario.fan.directions) if self.brake else actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        step = self.mix.step(self._actions)
        self.acted, ended = step.acted, np.flatnonzero(step.ended)
        self._earned += step.reward
        self.successes.extend(step.succeeded[ended].tolist())
        self.returns.extend(self._earned[ended].tolist())
        self._earned[ended] = 0
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        for row, last in zip(ended.tolist(), self._normalised(step.last_observation), strict=True):
            infos[row] = {"terminal_observation": last, "TimeLimit.truncated": step.out_of_time[row]}
        self.done = step.ended | ~step.acted
        return self._shown(step.observation), step.reward.astype(np.float32), self.done, infos

    def _shown(self, observation: np.ndarray) -> np.ndarray:
        self._observation = observation[:, : len(self.mean)]
        return self._normalised(observation)

    def _normalised(self, rows: np.ndarray) -> np.ndarray:
        return (rows - self._shift) / self._spread

    def close(self) -> None:
        """There is nothing to release."""

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any) -> list[Any]:
        raise NotImplementedError("The robots of a batched world have no envs of their own.")

    set_attr = env_method  # type: ignore[assignment]

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


def _choices(scenario: Scenario) -> Headings | ArcChoices:
    if scenario.fan.kind.follows_arcs:
        return ArcChoices(scenario.fan)
    return Headings(scenario.fan, scenario.drive, scenario.action_size)
