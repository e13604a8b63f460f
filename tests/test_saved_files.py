"""Files saved by earlier releases must keep opening. Never regenerate a fixture; add a folder for a new format."""

import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

import navgym
from navgym_agents import load_controller
from navgym_training import read_result
from navgym_training.learning.recipe import load_recipe
from navgym_training.learning.training import train
from navgym_training.sweep.runs import plan_runs

FORMAT_1 = Path(__file__).parent / "fixtures" / "format1"
SWEEP_RUN = FORMAT_1 / "sweep" / "seed0-4b3c098824"
FORMAT_2 = FORMAT_1.with_name("format2")


def test_a_policy_gives_the_action_it_gave():
    assert load_controller(FORMAT_1 / "run")(np.linspace(0, 1, 75)) == pytest.approx([0.02448429, 0.03754044], abs=1e-7)


def test_a_recipe_keeps_its_settings():
    recipe = load_recipe(FORMAT_1 / "run" / "recipe.toml")
    assert (recipe.learner.hidden, recipe.learner.steps) == ((8,), 4096)
    assert recipe.mix[0].make().rewards == {"collision": -3.0}


def test_an_interrupted_run_resumes(tmp_path):
    run = shutil.copytree(FORMAT_1 / "run", tmp_path / "run")
    progress = train(load_recipe(run / "recipe.toml"), run, resume=True, quiet=True)
    assert [row["steps"] for row in progress.metrics] == [1024, 2048, 3072, 4096]


def test_a_level_keeps_every_kind_of_region():
    level = navgym.load_level(FORMAT_1 / "level.toml")
    kinds = ["wall", "floor", "ramp", "stairs", "hazard", "water", "ceiling"]
    assert [region.kind for region in level.regions] == kinds
    assert (level.regions[3].steps, level.regions[3].end, level.regions[6].height) == (3, (8, 0, 0.6), 1.0)
    assert level.pillars.tolist() == [[17, 3, 0.5]]


def test_a_result_opens():
    first = read_result(FORMAT_1 / "result.json")["results"][0]
    assert first["success"] + first["collision"] + first["timeout"] == pytest.approx(1)


def test_a_scorer_and_its_recipe_of_format_2_open():
    policy, recipe = load_controller(FORMAT_2), load_recipe(FORMAT_2 / "recipe.toml")
    assert policy.unshielded(np.linspace(0, 1, 75)) == pytest.approx([0.75610954, 0.00053102], abs=1e-6)
    assert (policy.network.kind, policy.shield) == (recipe.learner.network, recipe.learner.shield) == ("scorer", True)


def test_an_arc_scorer_of_format_2_opens_with_its_robot():
    policy = load_controller(FORMAT_2 / "arcs.safetensors")
    assert policy.unshielded(np.linspace(1, 0.2, 363)) == pytest.approx([0.440111, 0.373402], abs=1e-5)
    assert navgym.load_robot(policy.about["recipe"]["mix"][0]["options"]["robot"]).max_speed == 0.8


def test_a_policy_with_a_brake_still_brakes():
    policy, squeezed = load_controller(SWEEP_RUN), np.linspace(0, 1, 75)
    squeezed[:64], squeezed[-3] = 0.05, 0.9
    assert policy.brake and not policy.shield
    assert policy(squeezed) == pytest.approx([0.00142925, 0.00038992], abs=1e-7)


def test_a_recipe_of_format_1_is_written_in_todays_format_and_means_the_same(tmp_path):
    recipe = load_recipe(SWEEP_RUN / "recipe.toml")
    (tmp_path / "again.toml").write_text(recipe.as_toml())
    assert tomllib.loads(recipe.as_toml())["format"] == 2 and load_recipe(tmp_path / "again.toml") == recipe
    assert (recipe.learner.network, recipe.learner.filters) == ("mlp", ("brake",))


def test_a_sweep_knows_the_runs_that_it_named_after_recipes_of_format_1():
    learner = {"envs": 16, "levels": 8, "validation_cases": 4, "validations": 1, "network": "mlp", "brake": True}
    settings, grid = {"time_limit": 12, "learner": learner}, {"learner.hidden": [[4], [5]]}
    same, other = plan_runs("circle-crossing", settings, grid, [0], SWEEP_RUN.parent, steps=600)
    assert same.folder == SWEEP_RUN and not other.folder.exists()
    assert read_result(SWEEP_RUN.parent / "sweep.json")["results"][0]["success"] == 0


def test_a_run_resumes_though_the_policy_that_it_started_from_is_gone(tmp_path):
    run = shutil.copytree(FORMAT_1 / "run", tmp_path / "run")
    text = (run / "recipe.toml").read_text()
    (run / "recipe.toml").write_text(text.replace('start_from = ""', 'start_from = "general-v1"'))
    recipe = load_recipe(run / "recipe.toml")
    assert recipe.start_from == "general-v1" and train(recipe, run, resume=True, quiet=True).steps == 4096


def test_a_policy_of_format_3_names_its_filters():
    policy = load_controller(FORMAT_1.with_name("format3"))
    assert policy.policy.filters == ("shield",) and policy.names("holonomic") == ["shield", "dodge"]
    assert policy.unshielded(np.linspace(0, 1, 75)) == pytest.approx([0.75610954, 0.00053102], abs=1e-6)


def test_a_run_of_format_2_has_its_diagnostics(tmp_path):
    run = shutil.copytree(FORMAT_2 / "run", tmp_path / "run")
    progress = train(load_recipe(run / "recipe.toml"), run, resume=True, quiet=True)
    assert progress.metrics[0]["kl"] is None  # it began in format 1
    assert progress.metrics[-1]["kl"] > 0 and progress.metrics[-1]["value_loss"] > 0
    assert progress.straight["parts"][0]["cases"] == progress.best["parts"][0]["cases"]
