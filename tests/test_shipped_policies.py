"""The weights, the code and the figures in docs/results.md must agree."""

import re
from pathlib import Path

import numpy as np
import pytest
import tomli_w

from navgym.options import parse_assignments
from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play
from navgym.world.observation import OWN_FEATURES
from navgym_agents import load_controller
from navgym_agents.loading import SHIPPED
from navgym_training.bench.table_rows import FIRST_UNSEEN_CASE
from navgym_training.learning.recipe import load_recipe

RESULTS = (Path(__file__).parents[1] / "docs" / "results.md").read_text()


def played(policy, case, cases):
    name, *options = case.split()
    pool = CasePool(make_scenario(name, **parse_assignments(options)).cases("test", cases))
    return play(pool, load_controller(policy), "batched")


def documented(policy, case):
    """Success and time from the policy's line among those of a scenario."""
    lines = re.search(rf"^\| `{case}`, .*\n(?:\|  \|.*\n)*", RESULTS[RESULTS.index("<!-- trained") :], re.M)[0]
    success, time = re.search(rf"\| `{policy}` \|[^|]*\|[^|]*\| ([\d.]+) [^|]*\|[^|]*\| ([\d.]+)", lines).groups()
    return float(success), float(time)


@pytest.mark.parametrize(
    ("policy", "case", "count", "success_within", "time_within"),
    [
        ("general", "open-crowd", 500, 0.01, 0.02),
        ("general", "dense-crossing", 500, 0.012, 0.02),
        ("general", "dense-crossing noise=0.05 latency=0.1", 500, 0.01, 0.01),
        ("general", "terrain", 60, 0.05, 0.08),
        ("general", "obstacles", 150, 0.014, 0.05),
        ("general", "bridge", 3, 0.005, 0.08),
        ("general-diffdrive", "robot-circle", 15, 0.02, 0.02),
    ],
)
def test_a_sample_of_test_cases_scores_as_documented(policy, case, count, success_within, time_within):
    episodes = played(policy, case, range(FIRST_UNSEEN_CASE, FIRST_UNSEEN_CASE + count))
    success, time = documented(policy, case)
    assert episodes.success == pytest.approx(success, abs=success_within)
    assert episodes.time == pytest.approx(time, rel=time_within)


@pytest.mark.parametrize(
    ("policy", "case", "count", "success", "time"),
    [
        ("general", "circle-crossing", 500, pytest.approx(0.998, abs=0.006), pytest.approx(9.96, rel=0.005)),
        ("general", "doorway width=1.0", 10, pytest.approx(1.0, abs=0.01), pytest.approx(16.57, rel=0.15)),
        (
            "general",
            "obstacles noise=0.05 latency=0.1",
            150,
            pytest.approx(0.996, abs=0.014),
            pytest.approx(15.31, rel=0.05),
        ),
        (
            "general-diffdrive",
            "obstacles drive=differential",
            100,
            pytest.approx(1.0, abs=0.04),
            pytest.approx(15.69, rel=0.06),
        ),
    ],
)
def test_scenarios_that_no_table_compares_keep_their_scores(policy, case, count, success, time):
    episodes = played(policy, case, range(count))
    assert (episodes.success, episodes.time) == (success, time)


@pytest.mark.parametrize("side", [1, -1])
def test_before_a_pillar_general_keeps_to_its_last_command_while_its_velocity_lags(side):
    """Were it to follow the velocity, a step of latency would lock it into stepping left and right."""
    policy = load_controller("general")
    ahead, aside = policy.fan.directions * 1.2  # the pillar's centre, along and across each heading
    hit = (ahead > 0) & (abs(aside) < 0.9)
    distances = np.where(hit, ahead - np.sqrt(np.maximum(0.9**2 - aside**2, 0)), 5.0)
    own = dict.fromkeys(OWN_FEATURES, 1.0) | {"waypoint_left": 0, "waypoint_distance": 0.8, "remaining_distance": 0.8}
    own |= {"motion_a": 0, "motion_b": -side, "command_a": 0, "command_b": side, "stride": 0.14}
    assert side * policy([*np.tile(np.sqrt(distances / 5), 2), *own.values()])[1] > 0.5


@pytest.mark.parametrize("name", ["general", "general-diffdrive"])
def test_a_shipped_policy_is_small_and_comes_from_its_recipe(name, tmp_path):
    (tmp_path / "recorded.toml").write_text(tomli_w.dumps(load_controller(name).about["recipe"]))
    assert load_recipe(tmp_path / "recorded.toml") == load_recipe(name)
    assert (SHIPPED / f"{name}.safetensors").stat().st_size < 1_000_000
