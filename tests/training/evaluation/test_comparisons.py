"""Verdicts, several seeds as one method, and grids."""

import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import navgym
from navgym_agents.policy.file import read_policy, write_policy
from navgym_agents.policy.networks import Mlp
from navgym_training import evaluate, read_result


class Lane(navgym.Scenario):
    one_in: int = 25

    def case(self, draw):
        pillars = [] if draw.index % self.one_in else [(3, 2, 0.3)]
        level = navgym.Level([(0, 0), (6, 0), (6, 4), (0, 4)], pillars=pillars)
        return navgym.Case(level=level, starts=(1, 2), goals=(5, 2))


class Detour(navgym.Controller):
    def act(self, team):
        aim = np.where(team.position[:, :1] < 2.9, [3.0, 3.0], team.waypoint) - team.position
        return team.actions_for(aim / np.linalg.norm(aim, axis=1, keepdims=True))


@pytest.mark.parametrize(
    ("one_in", "verdict"),
    [(10, "no winner: rash takes less time, but collides more often"), (5, "safe succeeds more often")],
)
def test_a_controller_that_collides_more_often_never_wins(one_in, verdict):
    for controllers in ({"safe": Detour(), "rash": "straight"}, {"rash": "straight", "safe": Detour()}):
        assert verdict in str(evaluate(Lane(one_in=one_in), controllers, episodes=30, world="batched"))


@pytest.fixture
def seeds(save_policy, tmp_path):
    """Three runs, which head for the goal at these shares of top speed."""
    policy, paces = read_policy(tmp_path / save_policy()), [1.0, 0.8, 0.5]
    for seed, pace in enumerate(paces):
        network = Mlp([(policy.layers[0][0], np.array([pace, 0], np.float32))])
        write_policy(dataclasses.replace(policy, network=network), tmp_path / f"runs/seed{seed}/policy.safetensors")
    (tmp_path / "runs/seed0.log").write_text("not a run")
    return paces


def test_a_pattern_is_one_method_with_its_interval_across_seeds(command, seeds):
    words = "--set walkers=0 --episodes 8 --json r.json --report r.html --plots p.svg --table t.csv"
    status, printed = command("eval", "circle-crossing", "-c", "runs/seed*", "-c", "straight", *words.split())
    summary = json.loads(Path("r.json").read_text())
    method, _ = summary["results"]
    times = [run["time"] for run in method["runs"]]
    assert status == 0 and "runs/seed* is the mean of 3 runs" in printed
    assert times == pytest.approx([7.7 / pace for pace in seeds], abs=0.25)
    assert method["intervals"]["time"] == pytest.approx(stats.t.interval(0.95, 2, np.mean(times), stats.sem(times)))
    assert summary["paired"][0]["p_values"]["time"] < 0.05 and "no clear difference" in printed  # the seeds differ


def test_a_pattern_takes_options_and_must_match(command, seeds):
    printed = command("eval", "circle-crossing", "-c", "runs/seed[01]:shield=true", "--episodes", 1, "--ablate")[1]
    assert "is the mean of 2 runs" in printed and "runs/seed[01]:shield=true without shield" in printed
    assert "matches no run" in command("eval", "circle-crossing", "-c", "run/seed*")[1]


def test_a_grid_has_the_figures_of_separate_runs(command):
    words = "-c straight -c orca --episodes 10 --world batched --json r.json --report r.html --plots p.svg"
    status, printed = command("eval", "circle-crossing", "--grid", "walkers=4,0", *words.split())
    saved = read_result("r.json")
    alone = evaluate("circle-crossing", ["straight", "orca"], episodes=10, world="batched", walkers=4)
    assert status == 0 and "walkers=0" in printed and saved["grid"] == {"walkers": [4, 0]}
    assert saved["scenarios"][0]["paired"] == alone.summary["paired"]
    assert saved["scenarios"][1]["results"][0]["success"] == 1
    assert ">walkers</text>" in Path("p-grid.svg").read_text() and Path("p-walkers-4-outcomes.svg").exists()
    assert 'alt="Success against walkers"' in Path("r.html").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--grid walkers=1,2 --grid dt=0.1,0.2", "takes one option"),
        ("--grid walkers=1,2 --set walkers=3", "in both"),
        ("--grid walkers=1,1", "twice"),
        ("--grid walkers=1,many", "With walkers=many"),
    ],
)
def test_a_bad_grid_is_refused(command, words, message):
    status, printed = command("eval", "circle-crossing", "-c", "orca", *words.split())
    assert status == 2 and message in printed


def test_a_note_names_a_step_or_latency_outside_the_training():
    def scored(**options):
        return str(evaluate("circle-crossing", ["general"], episodes=1, world="batched", **options))

    assert "outside its training" not in scored(dt=0.1, latency=0.1)
    assert "dt is 0.5 s here, and was 0.05 to 0.3 s; latency is 0.4 s here" in scored(dt=0.5, latency=0.4)
