from dataclasses import replace

import numpy as np
import pytest

from navgym import NavgymError
from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play
from navgym.sim.score import Outcome
from navgym.world.fan import Fan
from navgym_agents import load_controller
from navgym_agents.policy.brake import braked
from navgym_agents.policy.file import write_policy
from navgym_agents.policy.runner import PolicyRunner
from tests.agents.pilot.handmade import heading_policy, random_policy


def seeing(still, moving):
    """Metres free straight ahead, for a bot whose step is 0.1 m. All other headings are open."""
    observation = np.ones(75, np.float32)
    observation[[0, 32, -3]] = np.sqrt(np.array([still, moving, 0.1]) / 5)
    return observation


@pytest.mark.parametrize(
    ("still", "moving", "action", "expected"),
    [
        (0.055, 0.055, (1, 0), (0.4, 0)),
        (0.055, 0.055, (0.3, 0), (0.3, 0)),
        (0.0, 0.0, (1, 0), (0, 0)),
        (0.0, 0.0, (0, 0), (0, 0)),
        (0.0, 0.0, (0, 1), (0, 1)),
        (0.0, 0.0, (-1, 0), (-1, 0)),
        (0.02, 5.0, (1, 0), (1, 0)),
        (0.5, 0.5, (1, 0), (1, 0)),
    ],
)
def test_only_a_blocked_step_is_shortened(still, moving, action, expected):
    result = braked(np.array(action, np.float32), seeing(still, moving), Fan().directions)
    assert result == pytest.approx(expected, abs=1e-5)


def test_a_bot_that_avoids_nothing_stops_short_of_every_wall():
    pool = CasePool(make_scenario("obstacles", time_limit=20).cases("train", range(30)))
    blind = heading_policy("holonomic")
    crashes = [
        (play(pool, PolicyRunner(replace(blind, filters=filters)), "batched").outcome == Outcome.COLLISION).sum()
        for filters in ((), ("brake",))
    ]
    assert crashes[0] > 20 and crashes[1] == 0


def test_the_file_keeps_the_brake_and_refuses_one_that_cannot_work(tmp_path):
    write_policy(replace(random_policy(), filters=("brake",)), tmp_path / "policy.safetensors")
    assert load_controller(tmp_path).brake
    write_policy(replace(random_policy(drive="differential"), filters=("brake",)), tmp_path / "policy.safetensors")
    with pytest.raises(NavgymError, match="brake does not fit"):
        load_controller(tmp_path)
