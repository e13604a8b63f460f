import numpy as np
import pytest
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from navgym import Fan, NavgymError
from navgym_agents import load_controller
from navgym_training import load_torch, save_policy, sb3_vec_env

SEEN = np.random.default_rng(0).uniform(0, 1, (64, 75)).astype(np.float32)


def env(**options):
    return sb3_vec_env("circle-crossing", num_envs=2, levels=2, **options)


def ppo(on=None, **policy_kwargs):
    sde = "squash_output" in policy_kwargs
    return sb3.PPO("MlpPolicy", on or env(), n_steps=8, batch_size=16, use_sde=sde, policy_kwargs=policy_kwargs, seed=0)


class Extractor(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 9)
        self.layer = nn.Linear(75, 9)

    def forward(self, observation):
        return self.layer(observation).tanh()


class Written(nn.Module):
    def __init__(self, forward):
        super().__init__()
        self.first, self.middle, self.last, self.steps = nn.Linear(75, 9), nn.Linear(9, 9), nn.Linear(9, 2), forward
        self.register_buffer("mean", torch.rand(75))

    def forward(self, observation):
        return self.steps(self, observation)


@pytest.mark.parametrize(
    "make",
    [
        ppo,
        lambda: ppo(activation_fn=nn.ELU, net_arch={"pi": [5, 6, 7], "vf": []}),
        lambda: ppo(squash_output=True),
        lambda: ppo(features_extractor_class=Extractor),
        lambda: ppo(VecNormalize(env(), clip_obs=2.0)).learn(16),
        lambda: sb3.SAC("MlpPolicy", env(), buffer_size=10),
        lambda: sb3.TD3("MlpPolicy", env(), buffer_size=10),
    ],
)
def test_a_saved_model_acts_as_the_model_does(make, tmp_path):
    torch.manual_seed(0)
    model = make()
    normaliser = model.get_vec_normalize_env()
    seen = normaliser.normalize_obs(SEEN) if normaliser else SEEN
    if hasattr(model.policy, "action_net"):
        model.policy.action_net.weight.data *= 100
        latent = model.policy.mlp_extractor.forward_actor(model.policy.extract_features(torch.as_tensor(seen)))
        model.policy.action_net.bias.data -= model.policy.action_net(latent).mean(0)  # else an action is always clipped
    save_policy(model, tmp_path / "mine.safetensors")
    expected, _ = model.predict(seen, deterministic=True)
    assert expected.std(axis=0).min() > 1e-3
    assert load_controller(tmp_path / "mine.safetensors")(SEEN) == pytest.approx(expected, abs=1e-5)
    assert load_torch(tmp_path / "mine.safetensors")(torch.tensor(SEEN)).detach() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.Linear(75, 2),
        lambda: nn.Sequential(nn.Flatten(), nn.Linear(75, 9), nn.ReLU(True), nn.Dropout(), nn.Linear(9, 2), nn.Tanh()),
        lambda: nn.Sequential(nn.BatchNorm1d(75), nn.Linear(75, 9), nn.LeakyReLU(), nn.Linear(9, 2), nn.Hardtanh()),
        lambda: Written(lambda own, x: own.last(own.first(x).clamp(-0.1, 0.2))),
        lambda: Written(lambda own, x: own.last(own.middle(torch.relu(own.first((x - own.mean) / 0.3)))).clamp(-1, 1)),
        lambda: Written(lambda own, x: 3 * torch.tanh(own.last(torch.tanh(own.first(x))))),
        lambda: Written(lambda own, x: own.last(nn.functional.relu(own.first(x), inplace=True)).tanh() * 1.0 + 0.0),
    ],
)
def test_a_saved_module_acts_as_the_module_does(make, tmp_path):
    torch.manual_seed(0)
    module = make()
    module(torch.tensor(SEEN))  # batch normalisation learns its statistics
    save_policy(module, tmp_path / "mine.safetensors", scenario="obstacles", radius=0.2, levels=5)
    assert module.training and next(module.parameters()).dtype == torch.float32
    policy, expected = load_controller(tmp_path / "mine.safetensors"), module.eval()(torch.tensor(SEEN)).detach()
    assert policy(SEEN) == pytest.approx(expected.clamp(-1, 1), abs=1e-5)
    assert policy.body["radius"] == 0.2


def test_the_file_has_the_fan_and_the_body_of_the_models_env(tmp_path):
    save_policy(ppo(env(rays=8, drive="differential")), tmp_path / "mine.safetensors")
    policy = load_controller(tmp_path / "mine.safetensors")
    assert (policy.fan, policy.drive, policy.body["dt"]) == (Fan(rays=8), "differential", 0.25)


def between(*layers):
    return nn.Sequential(nn.Linear(75, 9), *layers, nn.Linear(9, 2))


def diverged():
    module = between()
    module[0].weight.data[0] = torch.nan
    return module


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda: between(nn.GELU()), "the layer GELU"),
        (lambda: between(nn.LayerNorm(9)), "the layer LayerNorm"),
        (lambda: between(nn.LeakyReLU(0.2)), r"LeakyReLU\(negative_slope=0.2"),
        (lambda: between(nn.Hardswish()), "the layer Hardswish"),
        (lambda: between(nn.ReLU(), nn.Linear(9, 9), nn.Tanh()), "mix of relu and tanh"),
        (lambda: nn.Linear(40, 2), "does not fit observations of 75"),
        (lambda: nn.Linear(75, 4), "4 outputs"),
        (lambda: Written(lambda own, x: own.last((h := own.first(x)) + own.middle(h))), "branches"),
        (lambda: Written(lambda own, x: (own.last(own.first(x)), x)), "two outputs"),
        (lambda: Written(lambda own, x: own.last(own.first(x)).sin()), "the operation sin"),
        (lambda: Written(lambda own, x: own.last(own.first(x)) if x.sum() > 0 else x), "no fixed chain"),
        (lambda: Written(lambda own, x: own.last(own.first(x).tanh()).clamp(-0.01, 0.01)), "clamp"),
        (lambda: Written(lambda own, x: own.last(own.first(1 / (x + 2)))), "would differ"),
        (diverged, "diverged"),
        (lambda: pytest.importorskip("sb3_contrib").RecurrentPPO("MlpLstmPolicy", env()), "the LSTM"),
        (lambda: ppo(env(actions="discrete")), "discrete actions"),
        (lambda: ppo(env(observation="neighbours")), "observes neighbours"),
        (lambda: ppo(env(drive="differential")), "differential drive"),
        (lambda: np.tanh, "or a torch module"),
    ],
)
def test_what_cannot_be_converted_is_named(make, complaint, tmp_path):
    with pytest.raises(NavgymError, match=complaint):
        save_policy(make(), tmp_path / "mine.safetensors", scenario="circle-crossing")
    assert not list(tmp_path.iterdir())


def test_it_needs_a_scenario_and_a_policy_files_name(tmp_path):
    with pytest.raises(NavgymError, match="Name the scenario"):
        save_policy(between(), tmp_path / "mine.safetensors")
    with pytest.raises(NavgymError, match=r"ends in \.safetensors"):
        save_policy(between(), tmp_path / "model.zip", scenario="obstacles")


def test_sac_with_state_dependent_noise_converts_with_the_limit_on_its_mean(tmp_path):
    model = sb3.SAC("MlpPolicy", env(), use_sde=True, buffer_size=10, seed=0)
    model.policy.actor.mu[0].weight.data *= 100
    save_policy(model, tmp_path / "sac.safetensors")
    actions = load_controller(tmp_path / "sac.safetensors")(SEEN)
    assert actions == pytest.approx(model.predict(SEEN, deterministic=True)[0], abs=1e-4)
    assert np.abs(actions).max() == pytest.approx(np.tanh(2), abs=1e-5)
