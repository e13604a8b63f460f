"""Each model's row is checked against a plain loop over the Gymnasium env."""

import gymnasium
import numpy as np
import pytest
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

import navgym
from navgym_agents import Pilot
from navgym_training import evaluate, save_policy, sb3_vec_env, train
from navgym_training.evaluation import scoring

SHORT = {"time_limit": 3.0}
CASES = 3


def env(**options):
    return sb3_vec_env("circle-crossing", num_envs=2, levels=2, **SHORT, **options)


def ppo(on):
    model = PPO("MlpPolicy", on, n_steps=8, batch_size=8, seed=0)
    model.policy.action_net.weight.data *= 100  # so that its actions depend on what it sees
    return model


def paths_in_the_env(new_player, **options):
    single, lengths = gymnasium.make("navgym/CircleCrossing-v0", **SHORT, **options), []
    for case in range(CASES):
        (observation, info), player = single.reset(options={"case": case}), new_player()
        while not info:
            observation, *_, info = single.step(player(observation))
        lengths.append(single.unwrapped.simulation.score.path_length.item())
    assert len(set(lengths)) > 1
    return pytest.approx(lengths, abs=1e-3)


def paths_in_the_table(model, **options):
    return [row["path_length"] for row in evaluate("circle-crossing", model, episodes=CASES, **SHORT, **options).rows()]


def predicting(model, prepare=lambda observation: observation):
    def new_player():
        state = None

        def player(observation):
            nonlocal state
            action, state = model.predict(prepare(observation), state, deterministic=True)
            return action

        return player

    return new_player


@pytest.mark.parametrize("options", [{}, {"rays": 8, "range": 3.0}, {"observation": "neighbours:k=2"}], ids=str)
def test_a_model_is_given_what_it_was_trained_with(options, tmp_path):
    model = ppo(env(**options))
    expected = paths_in_the_env(predicting(model), **options)
    assert paths_in_the_table(model) == expected
    model.save(tmp_path / "model")
    assert paths_in_the_table(PPO.load(tmp_path / "model"), **options) == expected
    assert paths_in_the_table(model.policy, **options) == expected


def test_a_model_on_a_single_env_is_too():
    model = ppo(gymnasium.make("navgym/CircleCrossing-v0", rays=8))
    assert paths_in_the_table(model) == paths_in_the_env(predicting(model), rays=8)


def test_vec_normalize_is_followed():
    normaliser = VecNormalize(env())
    model = ppo(normaliser).learn(16)
    assert paths_in_the_table(model) == paths_in_the_env(predicting(model, normaliser.normalize_obs))


def test_a_recurrent_model_starts_each_case_afresh(monkeypatch):
    monkeypatch.setattr(scoring, "CHUNK_CASES", 1)
    small = {"lstm_hidden_size": 8}
    model = pytest.importorskip("sb3_contrib").RecurrentPPO("MlpLstmPolicy", env(), policy_kwargs=small, seed=0)
    model.policy.action_net.weight.data *= 100
    expected = paths_in_the_env(predicting(model))
    assert paths_in_the_table(model) == expected
    monkeypatch.setattr(scoring, "CHUNK_CASES", 2)
    assert paths_in_the_table(model) == expected
    assert paths_in_the_table(lambda seen: model.predict(seen, deterministic=True)[0]) != expected


def test_discrete_models_and_modules():
    options = {"actions": np.random.default_rng(0).uniform(-0.7, 0.7, (40, 2))}
    model = DQN("MlpPolicy", env(**options), buffer_size=10, seed=0, policy_kwargs={"net_arch": []})
    expected = paths_in_the_env(predicting(model), **options)
    assert paths_in_the_table(model) == expected
    assert paths_in_the_table(model.q_net.q_net, **options) == expected


def test_a_torch_module_acts_in_eval_mode_and_is_left_as_it_was():
    torch.manual_seed(0)
    linear = torch.nn.Linear(75, 2).double()
    module = torch.nn.Sequential(torch.nn.Dropout(), linear)
    expected = paths_in_the_env(lambda: lambda seen: linear(torch.tensor(seen).double()).detach().numpy())
    assert paths_in_the_table(module) == expected and module[0].training


def test_different_fans_share_a_table_that_leads_with_the_users_own():
    widths = set()

    def narrow(observations):
        widths.add(observations.shape[1])
        return np.tile([1.0, 0.0], (len(observations), 1))

    narrow.fan = navgym.Fan(rays=4, sensor="still")
    options = {"episodes": 2, "walker_controller": "general", **SHORT}
    evaluation = evaluate("circle-crossing", ["straight", "general", narrow, ppo(env()), ppo(env())], **options)
    results, printed = evaluation.summary["results"], str(evaluation)
    assert [result["controller"] for result in results] == ["straight", "general", "narrow", "PPO", "PPO 2"]
    assert [result["own"] for result in results] == [False, False, True, True, True]
    assert widths == {4 + 11} and results[2]["reads"] == "distances"
    assert "narrow minus" in printed and "narrow senses with its own fan: rays=4" in printed
    alone = evaluate("circle-crossing", ["general"], **options)
    mixed = evaluate("circle-crossing", ["general", narrow], rays=4, sensor="still", episodes=2, **SHORT)
    assert mixed.summary["results"][0]["fan"] == str(navgym.Fan()) and alone.summary["results"][0]["fan"] is None


def test_a_named_function_keeps_its_observation_behind_the_shield(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "neighbourly.py").write_text(
        "def act(seen):\n    assert seen.shape[1] == 7 + 11\n    return seen[:, -11:-9]\n\n"
        "act.observation = 'neighbours:k=1'\n"
    )
    evaluation = evaluate("circle-crossing", ["straight", "neighbourly:act:shield=true"], episodes=1, walkers=0)
    result = evaluation.summary["results"][1]
    assert (result["success"], result["own"], result["shield"], result["observation"]) == (1, 1, 1, "neighbours:k=1")


def test_a_function_tells_a_pilot_its_fan():
    import pymunk

    def ahead(observations):
        assert observations.shape == (1, 8 + 11)
        return [[1.0, 0.0]]

    ahead.fan = navgym.Fan(rays=8, sensor="still")
    space, body = pymunk.Space(), pymunk.Body(1, 1)
    space.add(body, pymunk.Circle(body, 0.3))
    velocity = Pilot(space, body, controller=ahead, radius=0.3, max_speed=1.0, dt=0.1).steer((0, 9))
    assert tuple(velocity) == pytest.approx((0, 1), abs=1e-6)


def with_fan(fan):
    def function(observations):
        return observations[:, :2]

    function.fan = fan
    return function


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda: ppo(VecFrameStack(env(), 2)), r"observations \(150,\)"),
        (lambda: ppo(env(rays=8)).policy, "Repeat the options"),
        (lambda: ppo(env(drive="differential")), "differential drive"),
        (lambda: torch.nn.Linear(9, 2), r"Linear fails on observations of shape \(3, 75\)"),
        (lambda: torch.nn.LSTM(75, 2), "one tensor"),
        (lambda: with_fan(16), "must be a navgym.Fan"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(make, complaint):
    with pytest.raises(navgym.NavgymError, match=complaint):
        paths_in_the_table(make())


def test_train_returns_the_policy_of_its_run(tmp_path):
    small = {"envs": 8, "rollout": 4, "levels": 1, "validations": 1, "validation_cases": 2}
    policy = train("circle-crossing", tmp_path / "run", steps=32, seed=4, quiet=True, learner=small, rays=16)
    assert (policy.about["seed"], policy.fan.rays) == (4, 16)
    assert paths_in_the_table(policy) == paths_in_the_table(tmp_path / "run")
    assert train("circle-crossing", tmp_path / "run", resume=True, quiet=True).about == policy.about
    with pytest.raises(navgym.NavgymError, match="not swap"):
        train("swap", tmp_path / "run", resume=True)


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("normalises", [True, False])
def test_a_model_that_has_lost_its_statistics_is_refused(count, normalises, tmp_path):
    def plain():
        return sb3_vec_env("circle-crossing", num_envs=count, levels=2, **SHORT)

    trained = ppo(wrapped := VecNormalize(plain(), norm_obs=normalises)).learn(64)
    trained.save(tmp_path / "model")
    wrapped.save(tmp_path / "statistics")
    expected = paths_in_the_table([trained])
    whole = PPO.load(tmp_path / "model", env=VecNormalize.load(tmp_path / "statistics", plain()))
    assert paths_in_the_table([whole]) == expected
    if not normalises:
        assert paths_in_the_table([PPO.load(tmp_path / "model")]) == expected
        return
    for given in (None, plain(), VecNormalize(plain())):
        with pytest.raises(navgym.NavgymError, match=r"trained under VecNormalize.*VecNormalize\.load"):
            paths_in_the_table([PPO.load(tmp_path / "model", env=given)])
    with pytest.raises(navgym.NavgymError, match="VecNormalize"):
        save_policy(PPO.load(tmp_path / "model"), tmp_path / "wrong.safetensors", "circle-crossing")


class Tiring(torch.nn.Module):
    """Walks for the first four steps of an episode."""

    def reset(self, mask):
        self.steps = torch.zeros(len(mask)) if mask.all() else self.steps * ~mask

    def forward(self, observations):
        self.steps = self.steps + 1
        return torch.stack([(self.steps <= 4).float(), 0 * self.steps], 1)


def test_a_modules_memory_is_cleared_for_each_case():
    rows = evaluate("circle-crossing", [Tiring()], episodes=120, walkers=0, **SHORT).rows()
    assert [row["path_length"] for row in rows] == pytest.approx([1.0] * 120)
    with pytest.raises(navgym.NavgymError, match="reset must take a mask"):
        evaluate("circle-crossing", [type("Forgetful", (Tiring,), {"reset": lambda self: None})()], episodes=1)
