"""gather, chase, errands and bridge."""

import numpy as np
import pytest
import shapely

from navgym import Controller, NavgymError
from navgym.loading import make_controller
from navgym.scenarios.errands import office
from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play
from navgym.sim.score import Outcome
from tests.envs.scenes import hall

CAREFUL = "orca:margin=0.03,horizon=1,shield=true"


def played(name, controller=CAREFUL, watch=None, **options):
    pool = CasePool(make_scenario(name, **options).cases("validation", [0, 1]))
    return play(pool, make_controller(controller), "batched", watch)


class ToAndFro(Controller):
    sign = 1

    def act(self, team):
        self.sign = -self.sign
        return team.actions_for(np.tile([0.1 * self.sign, 0], (len(team), 1)))


@pytest.mark.parametrize(("controller", "drive"), [(CAREFUL, "holonomic"), ("general-diffdrive", "differential")])
def test_a_group_rests_with_the_filters_of_a_game_and_resting_costs_nothing(controller, drive):
    rewards = []
    episodes = played("gather", controller, lambda simulation: rewards.append(simulation.rewards()), drive=drive)
    assert episodes.success == 1 and 1 < episodes.measures["group_width"].max() < 2
    assert np.median(rewards[-1]) == 0


def test_a_group_that_swarms_fails():
    episodes = played("gather", "straight", assist=False, agents=6, level=hall(), time_limit=25)
    assert (episodes.outcome == Outcome.COLLISION).all() and episodes.measures["touches"].min() >= 1


def test_figures_of_a_robot_that_only_shakes():
    episodes = played("errands", ToAndFro(), assist=False, agents=1, time_limit=31)
    assert (episodes.outcome == Outcome.TIMEOUT).all() and not episodes.measures["goals_per_minute"].any()
    assert episodes.measures["reversals_per_second"] == pytest.approx(10, abs=0.1)
    assert episodes.measures["longest_stall"] == pytest.approx(31, abs=0.2)


def test_followers_keep_up_and_rest_while_the_player_does():
    moves = []
    episodes = played("chase", watch=lambda simulation: moves.append(simulation.bodies.velocity[0].any(axis=1)))
    player, followers = np.array(moves)[:, 3], np.array(moves)[:, :3]
    assert player[1:99].any() and not player[102:199].any() and not followers[-30:].any()
    assert episodes.success == 1 and episodes.measures["share_near"].min() > 0.5


def test_errands_go_on_through_narrow_doors_and_are_counted():
    goals = []
    episodes = played(
        "errands", "general", lambda s: goals.append(s.guidance.tours.goal.copy()), time_limit=90, pause=0
    )
    changes = (np.diff(goals, axis=0) != 0).any(axis=3).sum(axis=0)
    assert episodes.success == 1 and changes.mean() > 2
    assert episodes.measures["goals_per_minute"] == pytest.approx(changes / 1.5)


@pytest.mark.parametrize("seed", range(3))
def test_all_nine_rooms_are_joined_by_doors_of_the_given_width(seed):
    floor = office(np.random.default_rng(seed), 18, 1.0).walkable
    assert [len(shapely.get_parts(floor.buffer(-half))) for half in (0.49, 0.51)] == [1, 9]


@pytest.mark.parametrize(("name", "options"), [("errands", {"door": 0.6}), ("chase", {"walkers": 0})])
def test_bad_options_are_named(name, options):
    with pytest.raises(NavgymError, match=next(iter(options))):
        make_scenario(name, **options)


def test_bridge_has_the_field_and_the_units_of_its_protocol():
    cases = make_scenario("bridge").cases("validation", range(10))
    assert cases[0].level.bounds.bounds == (-35, -20, 35, 20) and cases[0].level.bounds.area == 60 * 40 + 10 * 6
    kinds, counts = np.unique(np.hstack([[case.radii, case.speeds] for case in cases]).T, axis=0, return_counts=True)
    assert kinds == pytest.approx(np.array([(0.3, 4.5), (0.45, 3.5), (0.7, 2.5)]))
    assert counts / 1000 == pytest.approx([0.6, 0.3, 0.1], abs=0.04)
    assert (cases[0].goals - cases[0].starts).tolist() == [pytest.approx((42, 0))] * 50 + [pytest.approx((-42, 0))] * 50


def test_on_the_bridge_a_unit_has_the_time_of_its_own_arrival_and_no_correction_without_need():
    options = {"agents": 6, "one_way": True, "width": 30.0, "spacing": 3.0, "guide": "none", "length": 1.0}
    speeds = np.array([case.speeds for case in make_scenario("bridge", **options).cases("validation", [0, 1])])
    episodes = played("bridge", "straight", **options | {"mixed": False})
    assert episodes.success == 1 and episodes.measures["correction"].max() < 0.01
    mixed = played("bridge", "straight", **options)
    assert mixed.measures["time"] == pytest.approx(33 / speeds, rel=0.1) and len(np.unique(speeds)) > 1
    assert mixed.measures["time_for_most"][:, 0] == pytest.approx(mixed.measures["time"].max(axis=1))


@pytest.mark.parametrize("agents", [100, 200])
def test_armies_that_head_straight_all_get_over_the_bridge(agents):
    assert played("bridge", "straight", agents=agents).success == 1
