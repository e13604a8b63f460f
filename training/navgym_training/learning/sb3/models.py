"""Reading a user's stable-baselines3 model: to let it act, and to take its actor out."""

import math
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecNormalize

from navgym.errors import NavgymError
from navgym.sim.interface import Interface
from navgym.sim.scenario import Scenario

CENTRED = 0.05
PLAIN_METHODS = ("_predict", "get_distribution", "_get_action_dist_from_latent", "extract_features")


class Sb3Model:
    """A model, or its `policy`, as a function of a batch of observations. A recurrent one has a state per row."""

    def __init__(self, model: Any) -> None:
        self.model, self.name = model, type(model).__name__
        is_whole = isinstance(model, BaseAlgorithm)
        self._policy = model.policy if is_whole else model
        normaliser: VecNormalize | None = model.get_vec_normalize_env() if is_whole else None
        self.normaliser = normaliser if normaliser is not None and normaliser.norm_obs else None
        if is_whole and _lacks_statistics(model, normaliser):
            raise NavgymError(
                f"This {self.name} trained under VecNormalize, and would act wrongly without its statistics. "
                'Save them with env.save("normalise.pkl"), and load both: '
                f'{self.name}.load(path, env=VecNormalize.load("normalise.pkl", env)).'
            )
        self._env = model.get_env() if is_whole else None
        self._state: Any = None
        self._starts = np.ones(0, bool)

    def trained_with(self) -> tuple[Scenario, Interface] | None:
        """What the model's env says, if it still has one of navgym's."""
        env = self._env
        if env is None or getattr(env.unwrapped, "closed", False) or not env.has_attr("interface"):
            return None
        return env.get_attr("scenario", [0])[0], env.get_attr("interface", [0])[0]

    def check_spaces(self, interface: Interface) -> None:
        own = (self.model.observation_space, self.model.action_space)
        for what, has, given in zip(("observations", "actions"), own, interface.spaces(), strict=True):
            if has != given:
                raise NavgymError(
                    f"{self.name} has the {what} {_space_text(has)}, but these options give {_space_text(given)}. "
                    "Repeat the options that it was trained with. Of the wrappers, only VecNormalize is followed."
                )

    def reset(self, mask: np.ndarray) -> None:
        if len(mask) != len(self._starts):
            self._state, self._starts = None, np.ones(len(mask), bool)
        self._starts |= mask

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        self.reset(np.zeros(len(observations), bool))
        seen = observations if self.normaliser is None else self.normaliser.normalize_obs(observations)
        actions, self._state = self.model.predict(seen, self._state, self._starts, deterministic=True)
        self._starts = np.zeros(len(observations), bool)
        return actions

    def normalisation(self) -> tuple[np.ndarray, np.ndarray, float] | None:
        """VecNormalize's mean and scale, and the limit to which it clips."""
        if self.normaliser is None:
            return None
        statistics: Any = self.normaliser.obs_rms
        return statistics.mean, np.sqrt(statistics.var + self.normaliser.epsilon), self.normaliser.clip_obs

    def actor(self) -> torch.nn.Module:
        """The layers that give its deterministic action, before that is clipped to [-1, 1]."""
        policy, actor = self._policy, getattr(self._policy, "actor", None)
        if hasattr(policy, "lstm_actor"):
            raise NavgymError(f"Cannot convert the LSTM of {self.name}: a policy file holds no state.")
        if not isinstance(self.model.action_space, Box):
            raise NavgymError(f"Cannot convert the discrete actions of {self.name}: a policy file's are continuous.")
        if isinstance(policy, ActorCriticPolicy):
            if any(getattr(type(policy), name) is not getattr(ActorCriticPolicy, name) for name in PLAIN_METHODS):
                raise NavgymError(f"Cannot convert {type(policy).__name__}: it chooses its actions in its own way.")
            extractor, layers = policy.pi_features_extractor, [_Actor(policy.mlp_extractor), policy.action_net]
            layers += [torch.nn.Tanh()] * policy.squash_output
        elif hasattr(actor, "latent_pi"):  # SAC and TQC
            extractor, layers = policy.actor.features_extractor, [policy.actor.latent_pi, policy.actor.mu]
            layers.append(torch.nn.Tanh())
        elif hasattr(actor, "mu"):  # TD3 and DDPG
            extractor, layers = policy.actor.features_extractor, [policy.actor.mu]
        else:
            raise NavgymError(f"Cannot convert {self.name}: {type(policy).__name__} is no known kind of MLP policy.")
        return torch.nn.Sequential(*([] if type(extractor) is FlattenExtractor else [extractor]), *layers)


def _lacks_statistics(model: BaseAlgorithm, normaliser: VecNormalize | None) -> bool:
    """Whether the model learned from normalised observations, and now has no VecNormalize, or a new one."""
    original: Any = model._last_original_obs  # it is set only under VecNormalize, and is saved with the model
    if original is None or not model.num_timesteps:
        return False
    if normaliser is not None:
        statistics: Any = normaliser.obs_rms if normaliser.norm_obs else None
        return getattr(statistics, "count", math.inf) < normaliser.num_envs + 1
    seen, space = model._last_obs, model.observation_space
    if not (isinstance(seen, np.ndarray) and isinstance(space, Box) and space.is_bounded()):
        return True
    # VecNormalize may have scaled the rewards alone. Else a feature is out of its bounds, or a constant one is 0.
    is_within = ((space.low <= seen) & (seen <= space.high)).all()
    is_centred = ((np.abs(seen) < CENTRED) & (np.abs(original) > CENTRED)).all(axis=0).any()
    return bool(is_centred or not is_within)


class _Actor(torch.nn.Module):
    def __init__(self, extractor: Any) -> None:
        super().__init__()
        self.extractor = extractor

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self.extractor.forward_actor(features)


def _space_text(space: Any) -> str:
    return f"{space.shape} in [{space.low.min():g}, {space.high.max():g}]" if isinstance(space, Box) else str(space)
