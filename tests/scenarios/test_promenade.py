import gymnasium
import numpy as np
import pytest

from navgym import Level, NavgymError
from navgym.loading import make_controller
from navgym.render.episode import Painter
from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play
from navgym_agents.steering import Steering

BEND = Level([(0, 0), (12, 0), (12, 12), (9, 12), (9, 3), (0, 3)])


def run(controller, watch=None, cases=(0,), **options):
    pool = CasePool(make_scenario("promenade", **options).cases("validation", cases))
    return play(pool, controller, "batched", watch)


def test_rvo_overlaps_a_tenth_as_often_and_walks_as_far():
    rvo, nearest = (run(Steering(avoid=avoid)).measures for avoid in ("rvo", "nearest"))
    assert 10 * rvo["overlaps"].sum() <= nearest["overlaps"].sum() > 0
    for name in ("distance", "path_length"):
        assert rvo[name].sum() >= 0.8 * nearest[name].sum()
    assert all(rvo[state].sum() > 0 for state in ("walking", "running", "congesting"))


def test_someone_alone_walks_to_and_fro_on_any_level():
    measures = run(make_controller("orca"), level=BEND, agents=1, joggers=0).measures
    assert measures["turns"] >= 3 and measures["walking"] == 1
    assert 55 < measures["distance"] <= 60 * 1.4


def test_standing_still_is_no_success():
    standing = make_controller(lambda observations: np.zeros((len(observations), 2)))
    assert run(standing, agents=3, time_limit=2).success == 0


def test_a_case_does_not_depend_on_its_batch():
    alone, together = (run(Steering(), cases=cases, agents=40, time_limit=4) for cases in ([1], [0, 1]))
    assert np.array_equal(alone.measures["distance"][0], together.measures["distance"][1])


def test_each_overlay_shows():
    pictures = set()

    def paint(simulation):
        if not simulation.running[0]:
            for overlays in (set(), {"density"}, {"flow"}, {"state"}):
                pictures.add(Painter(300, "", overlays).paint(simulation).tobytes())

    run(make_controller("orca"), paint, agents=10, time_limit=1)
    assert len(pictures) == 4


def test_gymnasium():
    env = gymnasium.make("navgym/Promenade-v0", agents=5, time_limit=0.1)
    env.reset(seed=0)
    *_, truncated, info = env.step(np.array([1, 0], np.float32))
    assert truncated and info["distance"] > 0


@pytest.mark.parametrize("options", [{"joggers": 2}, {"path": [[0, 0]]}, {"model": {"cel": 1}}, {"width": 0}])
def test_bad_options(options):
    with pytest.raises(NavgymError, match=next(iter(options))):
        make_scenario("promenade", **options)
