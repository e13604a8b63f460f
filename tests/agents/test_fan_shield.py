"""The shield that a policy has when it is called on an observation alone."""

import numpy as np
import pytest
import torch

from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play
from navgym.world.fan import Fan
from navgym.world.observation import MOTION
from navgym_agents import load_controller
from navgym_agents.policy.fan_shield import FanShield
from navgym_training import load_torch

FAN = Fan()


def before_a_wall(gap, agility=1.0):
    """The wall is straight ahead, and a step at top speed is 0.1 m."""
    free = np.where(np.cos(FAN.angles) > 1e-6, gap / np.maximum(np.cos(FAN.angles), 1e-6), 5).clip(max=5)
    return np.r_[np.tile(np.sqrt(free / 5), 2), np.zeros(8), np.sqrt(0.1 / 5), agility, 1].astype(np.float32)


def shielded(action, observation, drive="holonomic"):
    return FanShield(FAN, drive, 0.3)(np.array(action, np.float32), observation, FAN.directions)


def test_a_step_closes_under_half_of_the_gap_and_a_free_one_is_left_alone():
    assert shielded([1, 0], before_a_wall(0.105))[0] == pytest.approx(0.49, abs=0.01)
    assert shielded([1, 0.3], before_a_wall(0.105), "differential") == pytest.approx([2 * 0.49 - 1, 0.3], abs=0.01)
    assert shielded([-0.6, 0.8], before_a_wall(0.105)) == pytest.approx([-0.6, 0.8])


def test_the_braking_distance_counts():
    """At 0.5 m/s², a speed of v needs v²/1 m less half a step."""
    observation = before_a_wall(1.0, agility=0.025)
    observation[MOTION] = 1, 0
    speed = shielded([1, 0], observation)[0]
    assert 0.4 < 0.1 * speed + speed**2 - 0.05 * speed < 0.52


@pytest.mark.parametrize("options", [{}, {"acceleration": 2.0}])
def test_a_team_passes_a_door_without_a_touch_only_with_it(options):
    pool = CasePool(make_scenario("doorway", **options).cases("validation", range(6)))
    touches = []
    for name in ("general", "general:shield=false"):
        policy = load_controller(name)
        episodes = play(pool, load_controller(lambda observations, policy=policy: policy(observations)), "batched")
        touches.append(episodes.measures["closest_approach"].min() <= 0)
        assert (episodes.success > 0.9) == (name == "general")
    assert touches == [False, True]


@pytest.mark.parametrize("name", ["general", "general-robot", "general-diffdrive:shield=true"])
def test_torch_has_it_as_numpy_does(name):
    policy = load_controller(name)
    observations = np.random.default_rng(0).uniform(0, 1, (64, len(policy.mean))).astype(np.float32)
    actions = load_torch(name)(torch.from_numpy(observations)).detach().numpy()
    assert actions == pytest.approx(policy(observations), abs=1e-4)
    assert np.abs(actions - policy.unshielded(observations)).max() > 0.01
