"""Users' own scenarios, reward terms and controllers."""

import sys

import gymnasium
import pytest

import navgym
from navgym.envs.single import NavEnv
from navgym.registry import Registry
from navgym.scenarios.registry import SCENARIOS
from navgym_training.cli import main

OWN = """
import numpy as np
import navgym

class Dash(navgym.Scenario):
    length: float = 2.0
    def case(self, draw):
        return navgym.Case(starts=(0, 0), goals=(self.length, 0))

class Creep(navgym.Controller):
    def __init__(self, share=1.0):
        self.share = share
    def act(self, team):
        return team.actions_for(self.share * team.preferred_velocity())

def ahead(observations):
    return np.tile([1.0, 0.0], (len(observations), 1))

def east(simulation):
    return simulation.bodies.position[:, :1, 0]

def misshapen(simulation):
    return np.zeros(3)

def endless(simulation):
    return np.full((1, 1), np.inf)
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    (tmp_path / "own.py").write_text(OWN)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    yield
    sys.modules.pop("own", None)


def test_a_scenario_and_controllers_are_named_on_the_command_line(own, capsys):
    words = "play own:Dash --set length=1.28 -c own:Creep:share=0.5 -c own:ahead --trajectories t.csv"
    assert main(words.split()) == 0
    assert "own:Creep:share=0.5: success after 2.00 s\nown:ahead: success after 1.00 s" in capsys.readouterr().out


def test_a_reward_term_is_added_to_the_defaults(own):
    env = NavEnv("own:Dash", rewards={"own:east": 10})
    env.reset()
    assert env.step([1, 0])[1] == pytest.approx(1.0)


@pytest.mark.parametrize(
    ("term", "complaint"), [("misshapen", r"misshapen must return .* \(1, 1\)"), ("endless", "finite")]
)
def test_a_broken_reward_term_is_reported(own, term, complaint):
    env = NavEnv("own:Dash", rewards={f"own:{term}": 1})
    env.reset()
    with pytest.raises(navgym.NavgymError, match=complaint):
        env.step([1, 0])


def test_a_registered_scenario_gets_a_gymnasium_id(own, monkeypatch):
    monkeypatch.setattr(SCENARIOS, "entries", dict(SCENARIOS.entries))
    navgym.register_scenario("short-dash", SCENARIOS.find("own:Dash"))
    try:
        assert gymnasium.make("navgym/ShortDash-v0", length=3).unwrapped.scenario.length == 3
        assert gymnasium.make_vec("navgym/ShortDash-v0", 2, levels=1).reset()[0].shape == (2, 75)
    finally:
        del gymnasium.registry["navgym/ShortDash-v0"]


@pytest.mark.parametrize(
    ("name", "complaint"),
    [("absent:Dash", "Cannot import"), ("own:Absent", "has no scenario named"), ("own:east", "subclass of navgym")],
)
def test_a_wrong_module_or_name_is_a_clear_error(own, name, complaint):
    with pytest.raises(navgym.NavgymError, match=complaint):
        NavEnv(name)


def test_names_are_plain_and_are_not_taken_over():
    registry = Registry("thing")
    registry.add("one", len)
    registry.add("one", len)
    for name, complaint in (("one", "already"), ("a:b", "letters")):
        with pytest.raises(navgym.NavgymError, match=complaint):
            registry.add(name, print)
    assert registry.find("one") is len
