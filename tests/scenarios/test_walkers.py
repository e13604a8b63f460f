import numpy as np
import pytest

from navgym.controllers import Orca
from navgym.loading import make_controller
from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.simulation import Simulation


class AskedEveryStep(Orca):
    def act(self, team):
        return super().act(team)


def walked(pool, cases, steps, controller=None, thrifty=False):
    simulation, worlds = Simulation(pool, len(cases)), np.arange(len(cases))
    simulation.walker_driver.controller = controller or simulation.walker_controller
    if thrifty:
        simulation.walker_driver.save_on_far_walkers()
    simulation.reset(worlds, np.array(cases))
    for _ in range(steps):
        simulation.step(np.tile([0.0, 0.2], (len(cases), 1)))
    return simulation.bodies.position[:, 1:]


def pool_of(name, **options):
    return CasePool(make_scenario(name, **options).cases("train", range(3)))


def test_recorded_walkers_go_exactly_where_solved_ones_do_also_past_the_recordings_end():
    solved, pool = walked(pool_of("dense-crossing"), [0, 1, 1, 2], 30), pool_of("dense-crossing")
    walked(pool, [1], 12)
    assert pool.recording.length.tolist() == [0, 12, 0]
    for _ in range(2):
        assert np.array_equal(walked(pool, [0, 1, 1, 2], 30), solved)


@pytest.mark.parametrize(("name", "options"), [("dense-crossing", {}), ("obstacles", {"walkers": 6})])
def test_the_short_way_equals_asking_the_controller(name, options):
    pool = pool_of(name, **options)
    assert walked(pool, [0, 1, 2], 10) == pytest.approx(walked(pool, [0, 1, 2], 10, AskedEveryStep()), abs=1e-9)


def test_walkers_who_see_the_robot_are_never_recorded():
    pool = pool_of("circle-crossing", walkers_see_robot=True)
    walked(pool, [0, 1], 5, make_controller("orca"))
    assert not pool.recording.length.any()


def test_in_training_only_walkers_out_of_sight_decide_less_often():
    near, far = pool_of("obstacles", walkers=6, range=40.0), pool_of("obstacles", walkers=6, range=1.0)
    assert np.array_equal(walked(near, [0, 1, 2], 20, thrifty=True), walked(near, [0, 1, 2], 20))
    assert 0 < np.abs(walked(far, [0, 1, 2], 20, thrifty=True) - walked(far, [0, 1, 2], 20)).mean() < 0.1
