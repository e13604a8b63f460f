"""Bots that come and go, copies, and threads."""

import copy
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from navgym import NavgymError
from navgym_agents.pilot import Pilot
from tests.agents.pilot.games import HALL, Play, divided


def test_bots_come_and_go_while_the_others_keep_their_way():
    play = Play(divided(), [(-4, 3), (-4, -3)])
    (pilot,), goals = play.pilots, [(4, 3), (4, -3), (6, 0)]
    play.run(goals, 5)
    play.bots.append(play.disc((-6, 0)))
    pilot.add(play.bots[2], max_speed=2)
    pilot.remove(play.bots[0])
    play.space.remove(play.bots[0], *play.bots[0].shapes)
    play.run(goals, 20, until_arrived=True)
    assert pilot.bodies == play.bots[1:] and play.top_speed > 1.5
    assert np.abs(play.positions[1:] - goals[1:]).max() < 0.15
    pilot.remove(pilot.bodies)
    assert pilot.steer((0, 0)).shape == (0, 2) and pilot.status == []
    pilot.add(play.bots[1])
    assert pilot.steer((6, -3)).any()


def test_a_refused_change_leaves_the_pilot_as_it_was():
    play = Play(HALL, [(0, 0)])
    (pilot,), other = play.pilots, play.disc((3, 0))
    for call in (lambda: pilot.add(play.bots[0]), lambda: pilot.add(other, -1), lambda: pilot.remove(other)):
        with pytest.raises(NavgymError):
            call()
    assert pilot.bodies == play.bots and play.arrives([(0, 2)], 5)


def test_a_body_that_leaves_the_space_stands_until_it_is_back():
    play = Play(divided(), [(-3, 0), (0, 0)])
    gone, goals = [play.bots[1], *play.bots[1].shapes], [(4, 0), (0, 0.1)]
    play.run(goals, 0.1)
    play.space.remove(*gone)
    play.run(goals, 12)
    assert play.status == ["arrived", "blocked"] and not play.pilots[0].steer([None, (5, 3)]).any()
    play.space.add(*gone)
    assert play.arrives([(4, 0), (-3, 0)], 8)


@pytest.mark.parametrize("controller", ["general", "orca"])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))])
def test_a_copy_goes_on_as_the_original_does_in_its_own_space(controller, clone):
    play, goals = Play(divided(), [(-2, 3), (3, -3)], controller), [(4, 3), (-4, -3)]
    play.bots[0].pilot = play.pilots[0]
    play.run(goals, 3)
    twin, before = clone(play), play.positions
    twin.run(goals, 0.5)
    assert (play.positions == before).all()
    play.run(goals, 0.5)
    assert twin.positions == pytest.approx(play.positions, abs=0.05)
    assert twin.arrives(goals, 25)


def test_a_shallow_copy_steers_the_same_bodies_and_has_its_own_members():
    play = Play(HALL, [(0, 0), (3, 0)])
    twin = copy.copy(play.pilots[0])
    assert twin.steer((0, 3)) == pytest.approx(play.pilots[0].steer((0, 3)))
    twin.remove(play.bots[0])
    assert play.pilots[0].bodies == play.bots


def test_pilots_of_one_space_agree_from_two_threads():
    play = Play(divided(), [(-0.8, y) for y in (-3, -1.5, 1.5, 3)])
    pilots = [Pilot(play.space, bot, "dwa:shield=false", plan=False, dt=1e-3) for bot in play.bots]
    expected, interval = [pilot.steer((4, 3)) for pilot in pilots], sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            commands = list(pool.map(lambda pilot: [pilot.steer((4, 3)) for _ in range(100)], pilots))
    finally:
        sys.setswitchinterval(interval)
    assert np.abs(np.array(commands) - np.array(expected)[:, None]).max() < 1e-6
