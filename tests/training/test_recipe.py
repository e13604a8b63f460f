import numpy as np
import pytest

from navgym import NavgymError
from navgym_training.learning.recipe import RECIPES, load_recipe

OWN = 'format = 1\nscenario = "obstacles"\n\n[options]\nradius = 0.2\n\n[learner]\nsteps = 5000\n'


@pytest.mark.parametrize("path", sorted(RECIPES.glob("*.toml")), ids=lambda path: path.stem)
def test_a_shipped_recipe_survives_being_resolved_and_uses_no_real_data(path, tmp_path):
    recipe = load_recipe(path.stem)
    (tmp_path / "resolved.toml").write_text(recipe.as_toml())
    assert load_recipe(tmp_path / "resolved.toml") == recipe
    for stage in filter(None, (recipe, recipe.pretraining)):
        assert not any({"level", "data"} & set(part.options) for part in stage.mix + stage.validation)


def test_settings_reach_every_part_and_stop_its_variation():
    recipe = load_recipe("general", {"radius": 0.25, "learner.gamma": 0.9, "rewards": {"jolt": -0.1}}, seed=3)
    assert (recipe.seed, recipe.learner.gamma) == (3, 0.9)
    shipped = load_recipe("general")
    collisions = [part.make().rewards["collision"] for part in shipped.pretraining.mix + shipped.mix]
    assert len(set(collisions)) > 1
    for part, collision in zip(recipe.pretraining.mix + recipe.mix, collisions, strict=True):
        scenario = part.make()
        assert scenario.radius == 0.25
        assert "radius" not in scenario.vary
        assert (scenario.rewards["jolt"], scenario.rewards["collision"]) == (-0.1, collision)


def test_a_length_is_shared_between_the_stages(tmp_path):
    stages = 'scenario = "swap"\n[learner]\nsteps = 100\n[pretraining]\nscenario = "rooms"\nlearner.steps = 300'
    (tmp_path / "two.toml").write_text(stages)
    recipe = load_recipe(tmp_path / "two.toml", {"drive": "holonomic"}, seed=7, steps=1000)
    assert (recipe.pretraining.learner.steps, recipe.learner.steps, recipe.pretraining.seed) == (750, 250, 7)
    timed = load_recipe(tmp_path / "two.toml", {"drive": "holonomic"}, minutes=2)
    assert (timed.pretraining.learner.minutes, timed.learner.minutes, timed.pretraining.learner.steps) == (1.5, 0.5, 0)
    assert load_recipe(tmp_path / "two.toml", start_from="general").pretraining is None


def test_a_recipe_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "clean.toml").write_text(OWN)
    (tmp_path / "My Recipe.TOML").write_bytes(b"\xef\xbb\xbf" + OWN.replace("\n", "\r\n").encode())
    assert load_recipe(tmp_path / "My Recipe.TOML") == load_recipe(tmp_path / "clean.toml")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (OWN.replace("steps", "stpes"), "Did you mean 'steps'"),
        (OWN.replace("radius", "raduis"), "Did you mean 'radius'"),
        (OWN.replace("[learner]", "[lerner]"), "Did you mean 'learner'"),
        (OWN.replace("5000", '"many"'), "steps must be a whole number"),
        (OWN.replace("format = 1", "format = 3"), "upgrade navgym"),
        (OWN[:20], "Cannot read the recipe"),
        ("format = 1", "needs scenario"),
        ("scenario = 3", "must be text"),
        ('learner = 3\nscenario = "obstacles"', "must be a table"),
        ('[[mix]]\nscenario = "obstacles"\n[[mix]]\nscenario = "barn"', "one kind of drive"),
        ('scenario = "barn"\noptions.data = "worlds"', "test cases"),
    ],
)
def test_a_bad_recipe_names_its_fault(text, complaint, tmp_path):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(NavgymError, match=complaint):
        load_recipe(tmp_path / "bad.toml")


def test_corrupted_recipes_load_or_are_refused_clearly(tmp_path):
    rng, clean, refused = np.random.default_rng(0), (RECIPES / "robot-circle.toml").read_bytes(), 0
    for _ in range(200):
        damaged = bytearray(clean)
        damaged[rng.integers(len(clean))] = rng.choice(list(b'0-.[]{}="x \n\xff'))
        (tmp_path / "damaged.toml").write_bytes(damaged)
        try:
            load_recipe(tmp_path / "damaged.toml")
        except NavgymError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    ("head", "network", "rate"), [("", "mlp", 1.5e-3), ("format = 1", "mlp", 1.5e-3), ("format = 2", "scorer", 3e-3)]
)
def test_only_format_2_means_the_scorer_and_a_saved_recipe_keeps_its_network(head, network, rate, tmp_path):
    (tmp_path / "own.toml").write_text(f'{head}\nscenario = "obstacles"')
    recipe = load_recipe(tmp_path / "own.toml")
    assert (recipe.learner.network, recipe.learner.learning_rate) == (network, rate)
    (tmp_path / "saved.toml").write_text(recipe.as_toml())
    assert load_recipe(tmp_path / "saved.toml") == recipe


def test_choosing_the_other_network_takes_its_own_settings_and_keeps_the_rest():
    learner = load_recipe("circle-crossing", {"learner.network": "mlp"}).learner
    assert (learner.network, learner.hidden, learner.steps, learner.levels) == ("mlp", (128, 128), 3_000_000, 1000)
    assert load_recipe("rooms", {"learner.network": "scorer"}).learner.hidden == (16, 16)


@pytest.mark.parametrize("number", [1, 2])
def test_a_file_that_a_recipe_names_is_found_beside_it(number, tmp_path, monkeypatch):
    folder = tmp_path / "recipes"
    folder.mkdir()
    (folder / "own.toml").write_text(f'format = {number}\nscenario = "level"\noptions.level = "room.wkt"')
    (folder / "room.wkt").write_text("POLYGON ((0 0, 9 0, 9 9, 0 9, 0 0))")
    monkeypatch.chdir(tmp_path)
    assert load_recipe("recipes/own.toml").mix[0].make().given_level.bounds.area == 81
    (tmp_path / "room.wkt").write_text("POLYGON ((0 0, 5 0, 5 5, 0 5, 0 0))")  # what format 1 meant
    assert load_recipe("recipes/own.toml").mix[0].make().given_level.bounds.area == {1: 25, 2: 81}[number]


@pytest.mark.parametrize(
    "setting", [{"envs": 1e9}, {"rollout": 1e6}, {"levels": 1e9}, {"envs": 60_000, "rollout": 10_000}]
)
def test_a_size_past_its_limit_is_refused(setting):
    with pytest.raises(NavgymError, match="at most"):
        load_recipe("obstacles", {"learner": setting})
