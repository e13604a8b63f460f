"""learner.history, learner.critic and learner.network."""

import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import navgym
from navgym_agents import load_controller
from navgym_training import evaluate, load_torch, read_result, train
from navgym_training.cli import main
from navgym_training.learning.recipe import load_recipe
from navgym_training.learning.sb3.user_network import UserPolicy

SMALL = {"envs": 32, "levels": 8, "validation_cases": 4, "validations": 1, "rollout": 16, "batch": 128}
NETWORKS = """
import torch

class Plain(torch.nn.Linear):
    pass

class Looped(torch.nn.Module):
    memory_size = 4

    def __init__(self, inputs, outputs):
        super().__init__()
        self.cell, self.head = torch.nn.RNNCell(inputs, 4), torch.nn.Linear(4, outputs)

    def forward(self, observation, memory):
        memory = self.cell(observation, memory)
        return self.head(memory), memory

class Wide(torch.nn.Linear):
    def __init__(self, inputs, outputs):
        super().__init__(inputs, 3)
"""


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("own_networks.py").write_text(NETWORKS)
    yield
    sys.modules.pop("own_networks", None)


def trained(scenario="circle-crossing", out="run", **learner):
    return train(scenario, out, steps=1024, quiet=True, time_limit=3.0, learner=SMALL | learner)


@pytest.mark.parametrize("network", ["scorer", "mlp", "own_networks:Plain"])
def test_the_state_reaches_only_the_critic_and_a_history_the_policy(network):
    policy, seen = trained(network=network, critic="state", history=2), np.full((3, 107), 0.5, np.float32)
    assert policy.fan.history == 2 and policy.extras["critic.0.weight"].shape[1] > 107
    assert policy(seen) == pytest.approx(load_torch(policy)(torch.tensor(seen)).detach().numpy(), abs=1e-5)
    named = {"network": network} if ":" in network else {}
    plain = SMALL | named | {"critic": "observation"}
    tuned = train("circle-crossing", "next", steps=512, quiet=True, start_from="run", history=2, learner=plain)
    assert tuned.extras["critic.0.weight"].shape[1] == 107


def test_a_history_brings_the_critic_of_the_state_and_the_recipes_own_changes():
    Path("r.toml").write_text('scenario = "obstacles"\nlearner.steps = 9\nwith_history.learner.steps = 99')
    settings = [{}, {"history": 2}, {"history": 2, "learner.steps": 5, "learner.critic": "observation"}]
    learners = [load_recipe("r.toml", each).learner for each in settings]
    assert [(each.steps, each.critic) for each in learners] == [(9, "observation"), (99, "state"), (5, "observation")]


def test_a_recipe_file_takes_a_history_too():
    Path("r.toml").write_text('format = 2\nscenario = "obstacles"\nlearner.history = 4')
    assert load_recipe("r.toml").mix[0].make().fan.history == 4


def test_a_replayed_rollout_has_the_chances_with_which_it_was_drawn(monkeypatch):
    """Here episodes end within a rollout, and robots wait for the rest of their world."""
    ratios, evaluate_actions = [], UserPolicy.evaluate_actions

    def compare(policy, observations, actions):
        results = evaluate_actions(policy, observations, actions)
        ratios.append(results[1].detach())
        return results

    monkeypatch.setattr(UserPolicy, "evaluate_actions", compare)
    learner = SMALL | {"network": "own_networks:Looped", "learning_rate": 1e-12, "rollout": 64}
    train("tight-circle", "run", steps=6000, quiet=True, time_limit=4.0, learner=learner)
    rows = np.genfromtxt("run/metrics.csv", delimiter=",", names=True)
    assert sum(map(len, ratios)) < 2 * rows["steps"][-1] and len(rows) > 1 and rows["kl"].max() < 1e-7


def test_a_file_alone_imports_nothing():
    trained(network="own_networks:Looped")
    del sys.modules["own_networks"]
    with pytest.raises(navgym.NavgymError, match="name it too"):
        load_controller("run")
    with pytest.raises(navgym.NavgymError, match="If you trust it"):
        train("circle-crossing", "run", resume=True)
    assert "own_networks" not in sys.modules
    with pytest.raises(navgym.NavgymError, match="Has the class changed"):
        load_controller("run:network=own_networks:Plain")


def test_a_recurrent_policy_does_the_same_alone_in_a_batch_and_through_the_pilot():
    trained(network="own_networks:Looped")
    name, sample = (
        "run:network=own_networks:Looped,arrival=false,shield=false",
        {"world": "batched", "time_limit": 2.0, "walkers": 0},
    )
    batch = evaluate("circle-crossing", [name], episodes=3, **sample).episodes[0].measures["path_length"]
    for through in (None, "pilot"):
        alone = evaluate("circle-crossing", [name], episodes=1, through=through, **sample).episodes[0]
        assert batch == pytest.approx(np.full((3, 1), alone.measures["path_length"].item()), rel=1e-3)


def test_a_sweep_scores_a_users_network():
    words = [f"--set=learner.{name}={value}" for name, value in SMALL.items()]
    words += ["--grid=learner.network=own_networks:Plain,mlp", "--seeds=1", "--steps=512", "--episodes=2"]
    assert main(["sweep", "circle-crossing", "--out", "sweep", *words]) == 0
    assert len(read_result("sweep/sweep.json")["results"]) == 2


@pytest.mark.parametrize(("name", "words"), [("Wide", "must return the shapes"), ("Missing", "has no network")])
def test_a_network_that_does_not_fit_is_refused_before_the_run_begins(name, words):
    with pytest.raises(navgym.NavgymError, match=words):
        trained(network=f"own_networks:{name}")
    assert not Path("run/recipe.toml").exists()
