"""Priority, hold and team, changing them, and bots that sleep."""

import copy

import numpy as np
import pytest

from navgym import NavgymError
from navgym.controllers import Straight
from navgym_agents.pilot import Pilot
from tests.agents.pilot.games import HALL, Play, divided


@pytest.mark.parametrize("each", [False, True])
@pytest.mark.parametrize("winner", [0, 1])
def test_the_bot_with_priority_goes_first_through_a_lane(winner, each):
    play, goals = Play(divided(5.0, 0.9), [(-1, 0), (1, 0)], "general", each=each), [(5, 0), (-5, 0)]
    play.pilots[winner * each].set(play.bots[winner], priority=2)
    while "arrived" not in play.status:
        play.run(goals, 0.1)
    assert play.status[winner] == "arrived" != play.status[1 - winner]
    assert play.arrives(goals, 30) and play.least_gap > 0


@pytest.mark.parametrize("each", [False, True])
@pytest.mark.parametrize(("guard", "gives_way"), [({}, True), ({"hold": True}, False), ({"team": "red"}, False)])
def test_a_guard_leaves_its_door_only_for_its_own_team_and_never_if_it_holds(guard, gives_way, each):
    play, strayed = Play(divided(), [(-3, 0), (0, 0)], "general", each=each), 0.0
    play.pilots[-1].set(play.bots[1], **guard)
    for _ in range(40):
        play.run([(4, 0), None], 1)
        strayed = max(strayed, np.hypot(*play.positions[1]))
    assert (play.positions[0, 0] > 3, strayed > 0) == (gives_way, gives_way) and play.least_gap > 0
    assert play.status == ["arrived" if gives_way else "blocked", "arrived"]


def test_a_bot_that_holds_is_not_turned_from_its_way():
    play = Play(HALL, [(-4, 0), (4, 0.1), (0, -0.1)], "straight", hold=[True, False, False])
    for _ in range(80):
        play.run([(5, 0), (-5, 0), None], 0.1)
        assert play.positions[0, 1] == pytest.approx(0, abs=1e-3)
    assert play.positions[0, 0] > 3 and play.least_gap > 0


def test_set_changes_only_the_bodies_named_and_keeps_their_rest():
    play, goals = Play(HALL, [(-6, -2), (-6, 0), (-6, 2)], "straight"), [(7, -2), (7, 0), None]
    (pilot,) = play.pilots
    play.run(goals, 1)
    pilot.set(play.bots[1:], max_speed=[0.25, 2])
    assert pilot.status == ["moving", "moving", "arrived"]
    assert np.hypot(*pilot.steer(goals).T) == pytest.approx([1, 0.25, 0])
    assert np.hypot(*copy.deepcopy(pilot).steer(goals).T) == pytest.approx([1, 0.25, 0])


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"max_sped": 1}, "max_speed"),
        ({"max_speed": -1}, "max_speed"),
        ({"priority": 0}, "priority"),
        ({"hold": "no"}, "True or False"),
        ({"team": 1.5}, "team must be a name"),
        ({"team": ["red", "blue"]}, "one for each"),
    ],
)
def test_a_bad_setting_is_named_and_changes_nothing(settings, complaint):
    play = Play(HALL, [(0, 0)], "straight")
    with pytest.raises(NavgymError, match=complaint):
        play.pilots[0].set(play.bots[0], **settings)
    assert play.pilots[0].steer((5, 0))[0] == pytest.approx((1, 0))
    with pytest.raises(NavgymError, match="does not steer"):
        play.pilots[0].set(play.disc((3, 3)), hold=True)


class Counting(Straight):
    awake = None

    def act(self, team):
        Counting.awake = int(team.active.sum())
        return super().act(team)


def test_resting_bots_sleep_until_something_concerns_them():
    play = Play(HALL, [(x, y) for x in range(-6, 7, 2) for y in (-3, 0, 3)])
    play.pilots, goals = [Pilot(play.space, play.bots, Counting())], [None] * 21
    play.run(goals, 1)
    assert Counting.awake == 0

    goals[1], counts = (7, 0), []
    for _ in range(200):
        play.run(goals, 0.1)
        counts.append(Counting.awake)
    assert 1 < max(counts) <= 5 and counts[-1] == 0 and play.least_gap > 0
    assert play.positions[1] == pytest.approx((7, 0), abs=0.1) and play.positions[4] == pytest.approx((-4, 0), abs=0.15)

    play.bots[0].velocity = 5, 0
    play.space.step(0.1)
    play.run(goals, 0.1)
    assert Counting.awake == 1 and play.bots[0].velocity.x < 0


def test_a_teammate_that_the_game_keeps_still_is_not_walked_through():
    play = Play(HALL, [(-2, 0), (0, 0.01)], "straight")
    (pilot,), (follower, stunned) = play.pilots, play.bots
    for _ in range(40):
        follower.velocity = tuple(pilot.steer([(6, 0), (7, 0)])[0])
        follower.position += follower.velocity * 0.1
        assert (follower.position - stunned.position).length > 0.6
    assert follower.position.x > -0.7


@pytest.mark.parametrize("rate", [10, 30])
def test_a_block_marches_straight(rate):
    starts = np.array([(1.1 * rank - 7, 1.1 * file - 2.2) for rank in range(4) for file in range(5)])
    play, aside = Play(HALL.buffer(20), starts, "general", max_speed=2), []
    for _ in range(14):
        play.run(starts + np.array([12, 0]), 0.5, rate)
        aside.append(np.abs(play.positions - starts)[:, 1].max())
    assert max(aside) < 0.45 and set(play.status) == {"arrived"}
