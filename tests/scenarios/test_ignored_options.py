"""Each option of each scenario either changes what happens, or is refused."""

import dataclasses
import hashlib

import numpy as np
import pytest

import navgym
from navgym.scenarios.registry import SCENARIOS, make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.simulation import Simulation
from navgym_agents import load_controller
from navgym_training.evaluation.scoring import Sample
from navgym_training.evaluation.suite import plan_suite
from navgym_training.learning.recipe import load_recipe

SHIPPED = [name for name, kind in SCENARIOS.entries.items() if kind.__module__.startswith("navgym.")]
# For each option, values of which the first that is not the scenario's own is tried.
OTHER_VALUES = {
    **{"robot": ["turtlebot4"], "drive": ["differential", "holonomic"], "radius": [0.11], "speed": [0.7]},
    **{"acceleration": [0.5], "turn_rate": [0.4], "dt": [0.2], "latency": [0.3]},
    **{"step_height": [5.0], "safe_drop": [0.01], "modes": [("walk",)]},
    **{"sensor": ["still"], "rays": [8], "fov": [90], "range": [2], "noise": [0.1], "history": [2]},
    **{"guide": ["memory"], "path_margin": [0.5], "goal_tolerance": [60], "time_limit": [0.3]},
    **{"walkers": [3], "walker_controller": ["social-force"], "walkers_see_robot": [True, False], "teammates": ["dwa"]},
    **{"rewards": [{"time": -3}], "vary": [{"speed": [0.2, 0.3]}], "agents": [4], "obstacles": [3], "size": [26]},
    **{"circle_radius": [7], "min_path": [20], "max_path": [5], "layout": ["hallways"], "rate": [2]},
    **{"width": [2.2], "spare": [1.5], "assist": [False], "door": [2], "pause": [1], "particles": [4], "bias": [3]},
    **{"path": [[[-20, -9], [20, -9]]], "joggers": [1], "model": [{"critical_density": 0.1}], "drop_off": [(3, 3)]},
    **{"length": [4], "distance": [25], "spacing": [2.5], "one_way": [True], "mixed": [False]},
    **{"legs": [True, False], "bystanders": [2], "difficulty": [3]},
    **{"level": ["room.toml"], "reader": [{"y_down": True}], "part": [(3, 3)], "data": ["missing"]},
}
# These act only after more steps than are played here, and their own tests show that they do.
ACT_LATER = {("retrieval", "bias"), ("chase", "walkers_see_robot")}


def fingerprint(name, **options):
    scenario = make_scenario(name, **options)
    simulation, first = Simulation(CasePool(cases := scenario.cases("validation", [0])), 1), np.zeros(1, int)
    simulation.reset(first, first)
    simulation.use(load_controller("straight"))
    arrays = [simulation.physics.barriers.barriers, *(each for each in cases[0].extras.values() if np.ndim(each))]
    for _ in range(12):
        team = simulation.robots
        simulation.step(team.actions_for(team.preferred_velocity())[:, -team.action_size :] + 0.3)
        arrays += [team.observation.copy(), simulation.rewards(), simulation.bodies.position.copy()]
        arrays.append(simulation.score.outcome.copy())
    others = scenario.teammates * (scenario.robots > 1), scenario.usual_filters  # only an env or a controller has these
    return hashlib.sha256(b"".join(each.tobytes() for each in arrays)).digest(), others


@pytest.mark.parametrize("name", SHIPPED)
def test_every_option_has_an_effect_or_is_refused(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    navgym.save_level(navgym.Level([(0, 0), (30, 0), (30, 20), (0, 20)]), "room.toml")
    scenario, plain, ignored = make_scenario(name), fingerprint(name), set()
    for option in (field.name for field in dataclasses.fields(scenario)):
        value = next(value for value in OTHER_VALUES[option] if value != getattr(scenario, option))
        try:
            if fingerprint(name, **{option: value}) == plain:
                ignored.add((name, option))
        except navgym.NavgymError:
            continue
    assert ignored <= ACT_LATER


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("replay", {"walkers": 40}, "ignore walkers: its people walk as they were recorded"),
        ("replay", {"vary": {"walkers": [1, 9]}}, "ignore vary.walkers"),
        ("obstacles", {"walker_controller": "rvo"}, "set walkers too"),
        ("gather", {"level": "room.toml", "obstacles": 3}, "level= replaces"),
        ("doorway", {"spare": 0.5, "width": 2}, "spare sets the width"),
    ],
)
def test_a_refusal_says_why(name, options, words):
    with pytest.raises(navgym.NavgymError, match=words):
        make_scenario(name, **options)


def test_the_end_of_a_comparison_is_no_fault():
    assert make_scenario("obstacles", walkers=0, walker_controller="rvo").walkers == 0
    assert make_scenario("obstacles", drive="holonomic", turn_rate=1).turn_rate == 1


def test_an_option_for_many_scenarios_must_act_in_one_of_them():
    plans = plan_suite({"step_height": 0.1}, ["straight"], Sample(1))
    assert [label for label, plan in plans.items() if plan.options.get("step_height")] == ["terrain"]
    assert load_recipe("general", {"step_height": 0.1}).mix[0].make().step_height == 0.1
    with pytest.raises(navgym.NavgymError, match="would ignore step_height"):
        load_recipe("circle-crossing", {"step_height": 0.1})
    with pytest.raises(navgym.NavgymError, match="would ignore turn_rate"):
        load_recipe("obstacles", {"turn_rate": 1})


def test_a_robots_range_is_the_one_that_was_set():
    assert [make_scenario("barn", robot="jackal", **each).range for each in ({}, {"range": 5})] == [3, 5]
    assert load_recipe("barn", {"robot": "jackal", "range": 5}).mix[0].make().range == 5
