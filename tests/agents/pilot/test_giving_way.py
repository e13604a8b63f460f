"""Arriving and giving way."""

import math

import numpy as np
import pymunk
import pytest
import shapely
from scipy.spatial.distance import pdist

from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play as play_cases
from navgym_agents import load_controller
from tests.agents.pilot.games import DRIVERS, HALL, Play, divided

every_driver = pytest.mark.parametrize("controller", DRIVERS)


@every_driver
@pytest.mark.parametrize(
    ("goal", "nearest"),
    [((7.9, 0), (7.7, 0)), ((7.95, 3.95), (7.7, 3.7)), ((9.5, 1), (7.7, 1)), ((3.2, 3), (3.2, 1.7))],
)
def test_a_goal_in_or_by_a_wall_ends_in_rest_at_the_nearest_place(controller, goal, nearest):
    play = Play(HALL - shapely.box(0, 2, 6, 4), [(4, -1)], controller)
    play.run([goal], 20)  # a policy may look for a way round until it gives up
    assert play.rests([goal]) and math.dist(play.positions[0], nearest) < 0.25


@every_driver
def test_it_rests_beside_a_body_on_its_goal_and_takes_the_place_when_that_leaves(controller):
    play = Play(HALL, [(-3, 0)], controller)
    player = play.disc((0, 0), pymunk.Body.KINEMATIC)
    play.run([(0, 0)], 6)
    assert play.rests([(0, 0)]) and play.status == ["arrived"] and 0.6 < math.hypot(*play.positions[0]) < 0.8
    player.velocity = 1, 0
    play.run([(0, 0)], 4)
    assert math.hypot(*play.positions[0]) < 0.1
    assert play.arrives([(-2, 2)], 8)


@every_driver
def test_thirty_bots_settle_round_one_goal(controller):
    play, goals = Play(HALL, [(x, y) for x in range(-7, -1) for y in range(-2, 3)], controller), [(3, 0)] * 30
    play.run(goals, 30, until_arrived=True)
    play.run(goals, 2)
    assert play.rests(goals) and set(play.status) == {"arrived"}
    assert pdist(play.positions).max() + 0.6 < 2 * 0.6 * math.sqrt(30 / 0.907)
    assert play.least_gap > 0


@pytest.mark.parametrize("goal", [None, math.nan, (math.nan, math.nan), (1, math.nan), [None, (math.nan, math.nan)]])
def test_none_or_nan_is_no_goal(goal):
    (pilot,) = Play(HALL, [(0, 0), (2, 0)]).pilots
    assert pilot.steer((5, 3)).any() and pilot.status == ["moving"] * 2
    assert not pilot.steer(goal).any() and pilot.status == ["arrived"] * 2


@every_driver
@pytest.mark.parametrize(("length", "each", "rate"), [(0.1, False, 10), (0.1, True, 30), (5.0, False, 10)])
def test_a_symmetric_stand_off_ends(controller, length, each, rate):
    play = Play(divided(length, 0.9), [(-4, 0), (4, 0)], controller, each=each)
    play.bots[1].angle = math.pi
    assert play.arrives([(4, 0), (-4, 0)], 45, rate=rate)
    assert play.least_gap > 0


@every_driver
@pytest.mark.parametrize(("length", "goal"), [(0.1, (0, 0)), (0.1, None), (3.0, (0, 0))])
def test_a_resting_bot_steps_out_of_a_passage_and_returns(controller, length, goal):
    play = Play(divided(length), [(-4, 0.3), (0, 0)], controller)
    play.run([(5, 0), goal], 30)
    assert np.abs(play.positions - [(5, 0), (0, 0)]).max() < 0.15 and "waiting" in play.seen


@every_driver
def test_a_bot_in_a_dead_end_comes_out_to_let_another_in(controller):
    area = shapely.box(-8, -4, 0, 4) | shapely.box(0, -0.45, 4, 0.45)
    plays = [Play(area, [(-3, y), (2, 0)], controller) for y in np.linspace(-1, 1, 9)]
    assert all(play.arrives([(3.5, 0), (1, 0)], 60) for play in plays)


@pytest.mark.parametrize(
    ("controller", "drive", "longest"), [("general", "holonomic", 14.0), ("general-diffdrive", "differential", 17.0)]
)
def test_no_office_jams_whose_doors_lie_close_together(controller, drive, longest):
    """Bots from the sides must not hold one in a doorway, nor a resting one in the corner beside it."""
    offices = make_scenario("errands", drive=drive).cases("validation", [45, 76, 110])
    played = play_cases(CasePool(offices), load_controller(controller), "batched")
    assert played.measures["longest_stall"].mean() < longest


def test_a_resting_bot_steps_aside_for_a_player():
    play = Play(HALL, [(0, 0)], "general")
    player = play.disc((-4, 0), pymunk.Body.KINEMATIC)
    player.velocity, gaps = (1, 0), []
    for _ in range(80):
        play.run([None], 0.1)
        gaps.append(math.dist(player.position, play.positions[0]) - 0.6)
    assert min(gaps) > 0 and math.hypot(*play.positions[0]) < 0.15


def test_time_is_measured_when_steer_is_called_more_often_than_dt_says():
    waits = []
    for rate in (10, 30):
        play, frames = Play(divided(width=0.3), [(-2, 0)], plan=False), 0
        while play.status != ["blocked"] and frames < 30 * rate:
            frames += 1
            play.run([(4, 0)], 1 / rate, rate)
        waits.append(frames / rate)
    assert 10 < waits[0] < 20 and waits[1] == pytest.approx(waits[0], abs=1.5)


@every_driver
def test_a_squad_with_one_goal_files_through_a_door(controller):
    play = Play(divided(1.0), [(x, y) for x in (-3, -2, -1) for y in (-2.5, -1.5, 1.5, 2.5)], controller)
    play.run([(5, 2)] * 12, 60, until_arrived=True)
    assert set(play.status) == {"arrived"} and play.positions[:, 0].min() > 2


@pytest.mark.parametrize("controller", ["general", "straight"])
def test_six_against_six_get_through_a_long_lane_that_is_one_bot_wide(controller):
    area = shapely.box(-26, -4, -20, 4) | shapely.box(-21, -0.4, 21, 0.4) | shapely.box(20, -4, 26, 4)
    starts = np.array([(side * x, y) for side in (-1, 1) for x in (22, 24) for y in (-2, 0.1, 2)])
    play = Play(area, starts, controller, max_speed=3.0)
    assert play.arrives(-starts, 120) and play.least_gap > 0


@pytest.mark.parametrize("controller", ["general", "straight"])
@pytest.mark.parametrize("seed", range(4))
def test_a_group_leaves_the_door_free_that_is_just_before_its_goal(controller, seed):
    block = [(x, y) for x in range(-6, -1) for y in range(-2, 3)]
    starts = block + np.random.default_rng(seed).uniform(-0.1, 0.1, (25, 2))
    play = Play(divided(0.1, 1.2), starts, controller, max_speed=2.0)
    play.run([(2, 0)] * 25, 60, until_arrived=True)
    assert set(play.status) == {"arrived"} and play.positions[:, 0].min() > 0.3


def test_a_group_settles_soon_at_a_goal_by_a_wall():
    play = Play(HALL, [(x, y) for x in range(-2, 2) for y in range(-2, 3)], "general")
    assert play.run([(7.9, 0)] * 20, 30, until_arrived=True) < 20


def test_bots_that_overlap_move_apart():
    play = Play(HALL, [(0, 0), (0, 0), (0.2, 0.1)])
    play.run([None] * 3, 4)
    assert pdist(play.positions).min() > 0.6 and play.rests([None] * 3)


def test_a_jammed_bridge_sends_bots_to_a_free_one():
    field = shapely.box(-14, -4, 14, 12) - shapely.box(-3, -4, 3, 12)
    starts = np.array([(side * x, y) for side in (-1, 1) for x in range(6, 11) for y in (-1, 0, 1)])
    play, northmost = Play(field | shapely.box(-4, -0.5, 4, 0.5) | shapely.box(-4, 5, 4, 11), starts, max_speed=2.0), 0
    for _ in range(25):
        play.run(starts * (-1, 1), 1)
        northmost = np.maximum(northmost, play.positions[:, 1])
    assert (northmost > 5).sum() >= 8 and play.arrives(starts * (-1, 1), 30)
