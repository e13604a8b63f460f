import gymnasium
import numpy as np
import pytest

from navgym import Level, NavgymError, Region
from navgym.loading import make_controller
from navgym.render.episode import Painter
from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play
from navgym_agents.steering import Steering

WALLS = [[(5, 0), (5.3, 0), (5.3, 2.5), (5, 2.5)], [(5, 3.4), (5.3, 3.4), (5.3, 6), (5, 6)]]
SLOTTED = [[(10, 0), (10.3, 0), (10.3, 2.8), (10, 2.8)], [(10, 3.2), (10.3, 3.2), (10.3, 6), (10, 6)]]
LEVEL = Level([(0, 0), (13, 0), (13, 6), (0, 6)], [Region("wall", wall) for wall in WALLS + SLOTTED])


def run(controller, world="batched", watch=None, **options):
    scenario = make_scenario("retrieval", level=LEVEL, drop_off=[1, 1], **options)
    return play(CasePool(scenario.cases("validation", [0])), controller, world, watch)


@pytest.mark.parametrize("controller", [Steering(), make_controller("orca")])
def test_everything_comes_home_through_a_door_for_one(controller):
    episodes = run(controller, agents=5, particles=12)
    assert episodes.success == 1 and episodes.measures["retrieved"].mean() == 1
    assert np.allclose(episodes.measures["time_to_retrieve_all"], episodes.measures["time"])


def test_an_unreachable_particle_is_reported_and_the_run_ends():
    episodes = run(make_controller("orca"), "pymunk", agents=2, particles=[[8, 3], [12, 3]])
    figures = {name: values.mean() for name, values in episodes.measures.items()}
    assert (episodes.success, figures["retrieved"], figures["unreachable"]) == (1, 1, 1)
    assert figures["time"] < 60


def test_running_out_of_time():
    episodes = run(make_controller("orca"), agents=1, particles=[[2, 2], [9, 5]], time_limit=5)
    assert episodes.success == 0 and episodes.measures["retrieved"] == 0.5
    assert np.isnan(episodes.measures["time_to_retrieve_all"]).all()


def test_particles_are_drawn():
    pictures = []

    def paint(simulation):
        pictures.append(np.array(Painter(300, "", set()).paint(simulation)))

    run(make_controller("orca"), watch=paint, agents=1, particles=[[9, 5]], time_limit=0.1)
    assert (pictures[0] == (235, 150, 20)).all(axis=2).sum() > 10


def test_gymnasium():
    env = gymnasium.make("navgym/Retrieval-v0", level=LEVEL, agents=2, time_limit=0.1)
    env.reset(seed=0)
    *_, truncated, info = env.step(np.zeros(2, np.float32))
    assert truncated and info["retrieved"] == 0


@pytest.mark.parametrize("options", [{"particles": 0}, {"particles": [1, 2, 3]}, {"bias": -1}, {"drop_off": [1]}])
def test_bad_options(options):
    with pytest.raises(NavgymError, match=next(iter(options))):
        make_scenario("retrieval", **options)
