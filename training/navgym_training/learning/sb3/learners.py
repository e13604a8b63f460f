"""PPO and SAC from stable-baselines3, and their weights as plain arrays."""

import copy
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.logger import Logger

from navgym.errors import NavgymError
from navgym_agents.policy.arcs import ArcChoices
from navgym_agents.policy.networks import Layers, Mlp, Network, Tensors
from navgym_agents.policy.policy import Policy
from navgym_agents.policy.user_network import UserNetwork, make_module, memory_size_of
from navgym_training.learning.learner import Learner
from navgym_training.learning.recipe import LearnerSettings
from navgym_training.learning.sb3.adam import Adam
from navgym_training.learning.sb3.buffer import ActedBuffer
from navgym_training.learning.sb3.networks import TwinPolicy
from navgym_training.learning.sb3.scorer import ScorerPolicy
from navgym_training.learning.sb3.user_network import SequenceBuffer, UserPolicy
from navgym_training.learning.sb3.vec_env import Sb3VecEnv
from navgym_training.learning.torch_arc_scorer import ArcLogits
from navgym_training.learning.torch_scorer import ScorerLogits

FINE_TUNING_LOG_STD = -1.5
REPLAY_SIZE = 1_000_000
TANH_KNOTS = np.linspace(-3, 3, 25)


def check_device(name: str) -> None:
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0].split(". ")[0]
        raise NavgymError(f"The device {name!r} is not available ({cause}); use --device cpu.") from error


class _QuietPPO(PPO):
    def _update_info_buffer(self, *_: Any) -> None:  # type: ignore[override]
        """Sb3VecEnv keeps the episode figures, without a Python loop over envs."""


class _Sb3Learner:
    model: Any
    optimisers: dict[str, Any]
    rollout = 1  # steps per robot between updates

    def __init__(self, settings: LearnerSettings, seed: int, device: str) -> None:
        torch.set_num_threads(1)
        torch.distributions.Distribution.set_default_validate_args(False)
        self._rate = settings.learning_rate
        self._shared: dict[str, Any] = {
            "learning_rate": lambda _: self._rate,
            "gamma": settings.gamma,
            "seed": seed,
            "device": device,
        }
        self._layers = {"net_arch": list(settings.hidden), "activation_fn": torch.nn.ReLU}

    def learn(self, learning_rate: float) -> int:
        self._rate, steps = learning_rate, self.rollout * self.model.n_envs
        self.model.set_logger(Logger(None, []))
        self.model.learn(steps, log_interval=None, reset_num_timesteps=False)
        return steps

    def diagnostics(self) -> dict[str, float | None]:
        logged = {name.removeprefix("train/"): float(value) for name, value in self.model.logger.name_to_value.items()}
        return {
            "kl": logged.get("approx_kl"),
            "entropy": -logged["entropy_loss"] if "entropy_loss" in logged else None,
            "value_loss": logged.get("value_loss", logged.get("critic_loss")),
        }

    def state(self) -> Tensors:
        """stable-baselines3's own files would have to be unpickled."""
        state = {f"weights.{name}": value for name, value in self.model.policy.state_dict().items()}
        for name, optimiser in self.optimisers.items():
            for index, moments in optimiser.state_dict()["state"].items():
                state |= {f"optimiser.{name}.{index}.{key}": value for key, value in moments.items()}
        return {name: _array(value) for name, value in state.items()}

    def restore(self, state: Tensors) -> None:
        self.model.policy.load_state_dict(_under("weights.", state))
        for name, optimiser in self.optimisers.items():
            moments: dict[int, dict[str, torch.Tensor]] = {}
            for key, value in _under(f"optimiser.{name}.", state).items():
                index, moment = key.split(".")
                moments.setdefault(int(index), {})[moment] = value
            optimiser.load_state_dict({"state": moments, "param_groups": optimiser.state_dict()["param_groups"]})


class _PpoLearner(_Sb3Learner):
    buffer: type[ActedBuffer] = ActedBuffer

    def _make_model(self, kind: Any, own: dict[str, Any], settings: LearnerSettings, env: Sb3VecEnv) -> None:
        self.rollout = settings.rollout
        self.model = _QuietPPO(
            kind,
            env,
            n_steps=settings.rollout,
            batch_size=env.num_envs * settings.rollout,
            n_epochs=settings.epochs,
            gae_lambda=settings.gae_lambda,
            ent_coef=settings.entropy,
            rollout_buffer_class=self.buffer,
            rollout_buffer_kwargs={"env": env},
            policy_kwargs=self._layers | {"optimizer_class": Adam, "observation_size": len(env.mean)} | own,
            **self._shared,
        )
        self.model.batch_size = settings.batch  # set late: the buffer evens out batches, so PPO would warn wrongly
        policy = self.model.policy
        self._critic = torch.nn.Sequential(*_linear([*policy.mlp_extractor.value_net, policy.value_net]))
        self.optimisers = {"policy": policy.optimizer}

    def extras(self) -> Tensors:
        return {f"critic.{name}": _array(value).astype(np.float16) for name, value in self._critic.state_dict().items()}

    def start_from(self, policy: Policy) -> None:
        critic = _under("critic.", policy.extras)
        if critic and critic["0.weight"].shape == self._critic[0].weight.shape:  # else it read something else
            self._critic.load_state_dict(critic)


class MlpLearner(_PpoLearner):
    def __init__(self, settings: LearnerSettings, env: Sb3VecEnv, seed: int, device: str) -> None:
        super().__init__(settings, seed, device)
        self._make_model(TwinPolicy, {"log_std_init": settings.log_std}, settings, env)
        self._actor = _linear([*self.model.policy.mlp_extractor.policy_net, self.model.policy.action_net])

    def network(self) -> Mlp:
        return Mlp(_weights(self._actor))

    def start_from(self, policy: Policy) -> None:
        if policy.network.options() != Mlp(()).options():
            raise NavgymError(
                f"Only ReLU networks can be fine-tuned, and {policy.name} has {policy.network.options()}."
            )
        super().start_from(policy)
        for layer, (weight, bias) in zip(self._actor, policy.layers, strict=True):
            layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
        self.model.policy.log_std.data.clamp_(max=FINE_TUNING_LOG_STD)


class ScorerLearner(_PpoLearner):
    def __init__(self, settings: LearnerSettings, env: Sb3VecEnv, seed: int, device: str) -> None:
        super().__init__(settings, seed, device)
        logits: Any = ArcLogits if isinstance(env.choices, ArcChoices) else ScorerLogits
        scorer = partial(logits, env.choices, settings.hidden, env.mean, env.scale)
        self._make_model(ScorerPolicy, {"make_scorer": scorer}, settings, env)

    def network(self) -> Network:
        return self.model.policy.scorer.as_network(_weights(self.model.policy.scorer.linear))

    def start_from(self, policy: Policy) -> None:
        super().start_from(policy)
        self.model.policy.scorer.load(policy.network)


class UserLearner(_PpoLearner):
    def __init__(self, settings: LearnerSettings, env: Sb3VecEnv, seed: int, device: str) -> None:
        super().__init__(settings, seed, device)
        torch.manual_seed(seed)
        self._name, self._action_size = settings.network, env.mix.scenario.action_size
        self._module = make_module(self._name, len(env.mean), self._action_size)
        self.buffer = SequenceBuffer if memory_size_of(self._module) else ActedBuffer
        own = {"module": self._module, "log_std_init": settings.log_std, "optimizer_class": torch.optim.Adam}
        self._make_model(UserPolicy, own, settings, env)
        actor = self.model.policy.action_net
        actor.memory = torch.zeros(env.num_envs, actor.memory_size, device=device)
        self.model.rollout_buffer.policy = self.model.policy

    def network(self) -> UserNetwork:
        return UserNetwork(copy.deepcopy(self._module).cpu(), self._name, self._action_size)

    def start_from(self, policy: Policy) -> None:
        super().start_from(policy)
        assert isinstance(policy.network, UserNetwork)
        self._module.load_state_dict(policy.network.module.state_dict())
        self.model.policy.log_std.data.clamp_(max=FINE_TUNING_LOG_STD)


class SacLearner(_Sb3Learner):
    def __init__(self, settings: LearnerSettings, env: Sb3VecEnv, seed: int, device: str) -> None:
        super().__init__(settings, seed, device)
        self.model = SAC(
            "MlpPolicy",
            env,
            buffer_size=REPLAY_SIZE,
            learning_starts=20 * env.num_envs,
            batch_size=settings.batch,
            gradient_steps=settings.epochs,
            tau=0.02,
            ent_coef=settings.entropy or "auto_0.02",
            policy_kwargs=self._layers | {"optimizer_kwargs": {"fused": True}},
            **self._shared,
        )
        model = self.model
        learnt = {"temperature": model.ent_coef_optimizer} if model.ent_coef_optimizer else {}
        self.optimisers = {"actor": model.actor.optimizer, "critic": model.critic.optimizer, **learnt}

    def network(self) -> Mlp:
        """SAC ends in tanh. One more ReLU layer draws that within 0.007, so that it saves as any other MLP."""
        *hidden, (weight, bias) = _weights(_linear([*self.model.actor.latent_pi, self.model.actor.mu]))
        bends = np.diff(np.diff(np.tanh(TANH_KNOTS)) / np.diff(TANH_KNOTS), prepend=0, append=0)
        spread = (np.repeat(weight, len(TANH_KNOTS), axis=0), (bias[:, None] - TANH_KNOTS).ravel())
        gather = (np.kron(np.eye(len(bias)), bends), np.full(len(bias), np.tanh(TANH_KNOTS[0])))
        return Mlp((*hidden, *((one.astype(np.float32), other.astype(np.float32)) for one, other in (spread, gather))))

    def extras(self) -> Tensors:
        return {}

    def start_from(self, policy: Policy) -> None:
        raise NavgymError("Fine-tuning needs the algorithm ppo.")

    def state(self) -> Tensors:
        learnt = self.model.log_ent_coef
        return super().state() | ({} if learnt is None else {"temperature": _array(learnt)})

    def restore(self, state: Tensors) -> None:
        super().restore(state)
        if "temperature" in state:
            self.model.log_ent_coef.data.copy_(torch.tensor(state["temperature"]))


LEARNERS: dict[tuple[str, str], Any] = {
    ("ppo", "scorer"): ScorerLearner,
    ("ppo", "mlp"): MlpLearner,
    ("sac", "mlp"): SacLearner,
}


def make_learner(settings: LearnerSettings, env: Sb3VecEnv, seed: int, device: str) -> Learner:
    kind = UserLearner if settings.own_network else LEARNERS[settings.algorithm, settings.network]
    return kind(settings, env, seed, device)


def _linear(modules: Iterable[torch.nn.Module]) -> list[torch.nn.Linear]:
    return [module for module in modules if isinstance(module, torch.nn.Linear)]


def _weights(linear: Iterable[torch.nn.Linear]) -> Layers:
    return tuple((_array(layer.weight), _array(layer.bias)) for layer in linear)


def _array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy().copy()


def _under(prefix: str, arrays: Tensors) -> dict[str, torch.Tensor]:
    return {name.removeprefix(prefix): torch.tensor(value) for name, value in arrays.items() if name.startswith(prefix)}
