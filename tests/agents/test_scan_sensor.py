"""sensor=scan: nothing but estimates reaches a controller."""

import dataclasses
from dataclasses import dataclass

import gymnasium
import numpy as np
import pytest

import navgym
from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play
from navgym_agents import load_controller
from navgym_training import evaluate
from navgym_training.evaluation.controller_spec import controller_spec

STAND = np.zeros(2)


class Passer(navgym.Scenario):
    """Somebody walks past at 1 m/s, perhaps behind a wall."""

    screened: bool = False
    walker_controller = "straight"

    def case(self, draw):
        walls = [navgym.Region("wall", [(-7, 1), (7, 1), (7, 1.2), (-7, 1.2)])] * self.screened
        level = navgym.Level([(-9, -9), (9, -9), (9, 9), (-9, 9)], regions=walls)
        people = navgym.Walkers(starts=[(-4, 2)], tours=[[(6, 2)]])
        return navgym.Case(level=level, starts=(0, 0), goals=(0, -4), walkers=people)


class Watcher(navgym.Controller):
    def __init__(self):
        self.seen = []

    def act(self, team):
        others = team.bodies.present[0, 1:]
        self.seen.append((team.bodies.position[0, 1:][others], team.bodies.velocity[0, 1:][others]))
        return np.zeros((len(team), 2))


@pytest.mark.parametrize("world", ["batched", "pymunk"])
def test_a_baseline_is_shown_a_walker_once_it_is_tracked_and_never_through_a_wall(world):
    plain, screened = Watcher(), Watcher()
    for watcher in (plain, screened):
        scenario = Passer(sensor="scan", screened=watcher is screened, time_limit=3.0)
        play(CasePool(scenario.cases("validation", [0])), watcher, world)
    assert not plain.seen[0][1].any()
    assert plain.seen[-1][0] == pytest.approx(np.array([[-1.1, 2]]), abs=0.15)
    assert plain.seen[-1][1] == pytest.approx(np.array([[1, 0]]), abs=0.1)
    assert not any(len(places) for places, _ in screened.seen)


def test_the_estimated_fan_comes_near_the_true_one_and_forgets_at_a_reset():
    navgym.register_scenario("passer", Passer)
    true, estimated = (gymnasium.make("navgym/Passer-v0", sensor=sensor) for sensor in ("walk", "scan"))
    true.reset(seed=0)
    first = estimated.reset(seed=0)[0]
    for _ in range(25):
        truth, estimate = true.step(STAND)[0], estimated.step(STAND)[0]
    assert (truth[32:64] != truth[:32]).any() and np.mean(np.abs(estimate - truth) < 0.03) > 0.95
    assert np.array_equal(first[:32], first[32:64]) and np.array_equal(estimated.reset(seed=0)[0], first)


@pytest.mark.parametrize("options", [{}, {"drive": "differential"}, {"latency": 0.35}, {"robot": "jackal"}])
def test_any_body_arrives_by_its_scans(options):
    summary = evaluate("obstacles", ["dwa"], episodes=4, world="batched", sensor="scan", **options).summary
    assert summary["results"][0]["success"] >= 0.75


def test_a_policy_that_trained_on_scans_is_scored_on_them():
    general = load_controller("general").policy
    on_scans = dataclasses.replace(general, fan=dataclasses.replace(general.fan, sensor="scan"))
    sample = {"episodes": 5, "world": "batched"}
    own, true = evaluate("circle-crossing", {"own": on_scans, "true": general}, **sample).summary["results"]
    (given,) = evaluate("circle-crossing", ["general"], sensor="scan", **sample).summary["results"]
    assert own["reads"] == given["reads"] == "laser scans; shield"
    assert own["path_length"] == pytest.approx(given["path_length"]) != true["path_length"]


@dataclass
class Paced(navgym.Controller):
    """It moves only while it is shown estimates, so its best pace can be found in no other way."""

    pace: float = 0.5
    tuning = {"pace": [0.3, 0.5, 1.0]}  # noqa: RUF012

    def act(self, team):
        return team.actions_for(self.pace * team.is_estimate * team.preferred_velocity())


class Open(navgym.Scenario):
    def case(self, draw):
        return navgym.Case(starts=(0, 0), goals=(1, 0))


@pytest.mark.parametrize(("name", "sensor"), [("scan:policy=paced-tuned,beams=40", "walk"), ("paced-tuned", "scan")])
def test_a_baseline_is_tuned_through_the_scan(name, sensor, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("navgym_agents.baselines.tuning.MOST_CASES", 6)
    navgym.register_controller("paced", Paced)
    (result,) = evaluate(Open(sensor=sensor), [name], episodes=1, world="batched").summary["results"]
    assert result["settings"].endswith("pace=1") and result["time"] < 1


def test_scan_passes_on_options_and_filters():
    inner = load_controller("scan:policy=orca:margin=0.2,shield=true").controller
    assert inner.margin == 0.2 and inner.shield


def test_a_planner_on_a_wheeled_robot_is_listed_as_reading_scans():
    scenario = make_scenario("moving-obstacles")
    reads = [controller_spec(f"{name}:shield=false", scenario).reads for name in ("dwa", "mppi", "orca")]
    assert reads == ["laser scans", "laser scans", "state"]
