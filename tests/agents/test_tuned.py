from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import pytest

import navgym
from navgym.controllers import CONTROLLERS
from navgym.loading import make_controller
from navgym.pipeline import bare
from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play
from navgym_agents.baselines import tuned, tuning
from navgym_training.evaluation import evaluate


@pytest.fixture
def searches(monkeypatch, tmp_path):
    """The searches made, each of them brief, starting from an empty cache."""
    made = []

    def brief(method, scenario):
        made.append(method)
        return tuning.tune(method, scenario, effort=0.005)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(tuned, "_remembered", {})
    monkeypatch.setattr(tuned, "tune", brief)
    return made


def test_tuned_orca_beats_the_best_published_margin():
    scenario = make_scenario("circle-crossing")
    pool = CasePool(scenario.cases("test", range(500)))
    settings = tuning.tune("orca", scenario, effort=0.15)
    episodes = play(pool, make_controller(tuning.spelt_out("orca", settings)), "batched")
    assert episodes.success > 0.936 and episodes.time < 12.52


def test_giving_up_early_never_changes_the_winner():
    pool = CasePool(make_scenario("circle-crossing").cases("validation", range(12)))
    search = tuning.LocalSearch("rvo", pool, 4e5)
    search.explore()
    tried = [dict(zip(search.knobs, values, strict=True)) for values in search.tried]
    assert len(tried) > 10
    assert search.merit == min(tuning.Trial("rvo", pool, tuning.HOPELESS).run(settings) for settings in tried)


def test_tuning_sees_only_generated_validation_cases(monkeypatch):
    asked, cases = set(), navgym.Scenario.cases

    def spy(scenario, split, indices):
        asked.add((split, scenario.data))
        return cases(scenario, split, indices)

    monkeypatch.setattr(navgym.Scenario, "cases", spy)
    search = partial(tuning.tune, "orca", make_scenario("replay", data="never-opened.txt"), effort=0.005)
    assert search() == search()
    assert asked == {("validation", None)}


def test_generated_maps_are_played_several_times_with_other_trips(monkeypatch):
    monkeypatch.setattr(tuning, "MOST_MAPS", 2)
    scenario = make_scenario("level")
    cases = tuning._extended(scenario.cases("validation", range(2)), scenario, 6)
    assert len({case.level for case in cases}) == 2 and len({case.starts.tobytes() for case in cases}) == 6


def test_a_search_is_made_once_per_scenario_and_redone_if_its_file_is_damaged(searches, tmp_path):
    scenario = make_scenario("circle-crossing")
    settings = tuned.tuned_settings("orca", scenario)
    tuned._remembered.clear()
    assert tuned.tuned_settings("orca", replace(scenario, noise=0.1)) == settings and len(searches) == 1
    tuned._remembered.clear()
    next(tmp_path.rglob("*.json")).write_text('{"format": 1, "settings": {"margin": "wide"}}')
    assert tuned.tuned_settings("orca", scenario) == settings and len(searches) == 2
    tuned.tuned_settings("orca", replace(scenario, walkers=6))
    assert len(searches) == 3


def test_it_works_with_no_writable_cache(searches, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    scenario = make_scenario("circle-crossing")
    assert tuned.tuned_settings("hrvo", scenario) == tuned.tuned_settings("hrvo", scenario) and searches == ["hrvo"]


def test_the_settings_that_eval_shows_are_those_that_it_plays_with(searches):
    evaluation = evaluate("circle-crossing", ["rvo-tuned"], episodes=8)
    settings = evaluation.summary["results"][0]["settings"]
    assert f"rvo-tuned is {settings}" in str(evaluation)
    pool = CasePool(make_scenario("circle-crossing").cases("test", range(8)))
    for name in ("rvo-tuned", settings):
        assert (play(pool, make_controller(name)).measures["time"] == evaluation.episodes[0].measures["time"]).all()


def test_tuned_walkers_do_not_wait_for_their_own_tuning(searches):
    assert evaluate("circle-crossing", "straight", episodes=1, walker_controller="orca-tuned").summary["episodes"] == 1
    assert searches == ["orca"]


@dataclass(frozen=True)
class Dawdler(navgym.Controller):
    pace: float = 0.3
    tuning: ClassVar = {"pace": [0.2, 0.4, 0.6, 0.8, 1.0]}

    def act(self, team):
        return team.actions_for(self.pace * team.preferred_velocity())


def test_a_users_controller_that_declares_its_options_can_be_tuned(searches, monkeypatch):
    monkeypatch.setitem(CONTROLLERS.entries, "dawdler", Dawdler)
    evaluation = evaluate("circle-crossing", ["dawdler-tuned", "dawdler-tuned:shield=true"], episodes=2, walkers=0)
    settings = [result["settings"] for result in evaluation.summary["results"]]
    assert settings == ["dawdler:pace=1", "dawdler:shield=true,pace=1"]
    with pytest.raises(navgym.NavgymError, match="straight declares nothing to tune"):
        make_controller("straight-tuned")


@pytest.mark.parametrize("name", ["dwa", "social-force"])
def test_a_search_begins_at_the_controllers_defaults(name):
    assert bare(make_controller(tuning.spelt_out(name, tuning.usual_settings(name)))) == bare(make_controller(name))
