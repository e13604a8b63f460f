"""PPO and SAC from stable-baselines3, and their weights as plain arrays."""

from collections.abc import Callable, Generator, Iterable
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.type_aliases import RolloutBufferSamples

from navgym.errors import NavgymError
from navgym_agents.policy import Policy
from navgym_training.learning.networks import TwinPolicy
from navgym_training.learning.stable_env import StableEnv
from navgym_training.recipe import Learner

Layers = list[tuple[np.ndarray, np.ndarray]]
Arrays = dict[str, np.ndarray]

FINE_TUNING_LOG_STD = -1.5
REPLAY_SIZE = 1_000_000
TANH_KNOTS = np.linspace(-3, 3, 25)


def check_device(name: str) -> None:
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0].split(". ")[0]
        raise NavgymError(f"The device {name!r} is not available ({cause}); use --device cpu.") from error


class _ActedBuffer(RolloutBuffer):
    """Learns nothing from the steps in which a robot only waited for its world to finish."""

    def __init__(self, *arguments: Any, env: StableEnv, **keywords: Any) -> None:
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


class _QuietPPO(PPO):
    def _update_info_buffer(self, *_: Any) -> None:  # type: ignore[override]
        """StableEnv keeps the episode figures, without a Python loop over envs."""


def make_model(learner: Learner, env: StableEnv, rate: Callable[[float], float], seed: int, device: str) -> PPO | SAC:
    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)
    network = {"net_arch": list(learner.hidden), "activation_fn": torch.nn.ReLU}
    shared: dict[str, Any] = {"learning_rate": rate, "gamma": learner.gamma, "seed": seed, "device": device}
    model: PPO | SAC
    if learner.algorithm == "sac":
        model = SAC(
            "MlpPolicy",
            env,
            buffer_size=REPLAY_SIZE,
            learning_starts=20 * env.num_envs,
            batch_size=learner.batch,
            gradient_steps=learner.epochs,
            tau=0.02,
            ent_coef=learner.entropy or "auto_0.02",
            policy_kwargs=network | {"optimizer_kwargs": {"fused": True}},
            **shared,
        )
    else:
        model = _QuietPPO(
            TwinPolicy,
            env,
            n_steps=learner.rollout,
            batch_size=env.num_envs * learner.rollout,
            n_epochs=learner.epochs,
            gae_lambda=learner.gae_lambda,
            ent_coef=learner.entropy,
            rollout_buffer_class=_ActedBuffer,
            rollout_buffer_kwargs={"env": env},
            policy_kwargs=network | {"log_std_init": learner.log_std, "optimizer_kwargs": {"eps": 1e-5, "fused": True}},
            **shared,
        )
        model.batch_size = learner.batch  # set late: the buffer evens out batches, so PPO's warning would be wrong
    model.set_logger(Logger(None, []))
    return model


def _linear(modules: Iterable[torch.nn.Module]) -> list[torch.nn.Linear]:
    return [module for module in modules if isinstance(module, torch.nn.Linear)]


def _array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy().copy()


def actor_layers(model: Any) -> Layers:
    """The noiseless policy as a ReLU network whose output is clipped."""
    if isinstance(model, PPO):
        linear = _linear([*model.policy.mlp_extractor.policy_net, model.policy.action_net])
        return [(_array(layer.weight), _array(layer.bias)) for layer in linear]
    linear = _linear([*model.actor.latent_pi, model.actor.mu])
    *hidden, (weight, bias) = [(_array(layer.weight), _array(layer.bias)) for layer in linear]
    # SAC ends in tanh. One more ReLU layer draws that within 0.007, so that all policy files have one form.
    knots = len(TANH_KNOTS)
    bends = np.diff(np.diff(np.tanh(TANH_KNOTS)) / np.diff(TANH_KNOTS), prepend=0, append=0)
    spread = (np.repeat(weight, knots, axis=0), (bias[:, None] - TANH_KNOTS).ravel())
    gather = (np.kron(np.eye(len(bias)), bends), np.full(len(bias), np.tanh(TANH_KNOTS[0])))
    return hidden + [(weight.astype(np.float32), bias.astype(np.float32)) for weight, bias in (spread, gather)]


def _critic(model: PPO) -> torch.nn.Module:
    return torch.nn.Sequential(*_linear([*model.policy.mlp_extractor.value_net, model.policy.value_net]))


def critic_arrays(model: Any) -> Arrays:
    """PPO's value network, which fine-tuning starts from."""
    if not isinstance(model, PPO):
        return {}
    return {f"critic.{name}": _array(value).astype(np.float16) for name, value in _critic(model).state_dict().items()}


def start_from(model: Any, policy: Policy) -> None:
    actor = _linear([*model.policy.mlp_extractor.policy_net, model.policy.action_net])
    with torch.no_grad():
        for layer, (weight, bias) in zip(actor, policy.layers, strict=True):
            layer.weight.copy_(torch.tensor(weight))
            layer.bias.copy_(torch.tensor(bias))
        model.policy.log_std.clamp_(max=FINE_TUNING_LOG_STD)
    if critic := _under("critic.", policy.extras):
        _critic(model).load_state_dict(critic)


def _optimisers(model: Any) -> dict[str, torch.optim.Optimizer]:
    if isinstance(model, PPO):
        return {"policy": model.policy.optimizer}
    every = {"actor": model.actor.optimizer, "critic": model.critic.optimizer, "temperature": model.ent_coef_optimizer}
    return {name: optimiser for name, optimiser in every.items() if optimiser is not None}


def model_state(model: Any) -> Arrays:
    """Weights and optimiser moments. stable-baselines3's own files would have to be unpickled."""
    state = {f"weights.{name}": value for name, value in model.policy.state_dict().items()}
    if getattr(model, "log_ent_coef", None) is not None:
        state["temperature"] = model.log_ent_coef
    for name, optimiser in _optimisers(model).items():
        for index, moments in optimiser.state_dict()["state"].items():
            state |= {f"optimiser.{name}.{index}.{key}": value for key, value in moments.items()}
    return {name: _array(value) for name, value in state.items()}


def restore_model(model: Any, state: Arrays) -> None:
    model.policy.load_state_dict(_under("weights.", state))
    if "temperature" in state:
        model.log_ent_coef.data.copy_(torch.tensor(state["temperature"]))
    for name, optimiser in _optimisers(model).items():
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for key, value in _under(f"optimiser.{name}.", state).items():
            index, moment = key.split(".")
            moments.setdefault(int(index), {})[moment] = value
        optimiser.load_state_dict({"state": moments, "param_groups": optimiser.state_dict()["param_groups"]})


def _under(prefix: str, arrays: Arrays) -> dict[str, torch.Tensor]:
    return {name.removeprefix(prefix): torch.tensor(value) for name, value in arrays.items() if name.startswith(prefix)}
