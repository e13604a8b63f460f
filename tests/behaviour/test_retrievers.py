import numpy as np

from navgym import Level, Region
from navgym.behaviour import Bots, Retrievers, Roadmap

LEVEL = Level([(0, 0), (10, 0), (10, 6), (0, 6)], [Region("wall", [(5, 0), (5.3, 0), (5.3, 4.5), (5, 4.5)])])
ROADMAP = Roadmap(LEVEL, start=(1, 1))


def test_a_particle_is_unknown_until_it_is_in_sight():
    retrievers = Retrievers(ROADMAP, [(9, 1)], agents=2)
    retrievers.update([(4, 1), (6, 5.5)], 0.0)
    assert retrievers.states == ["exploring", "fetching"]
    assert retrievers.goals[1].tolist() == [9, 1]


def test_one_is_carried_at_a_time_and_nobody_is_told():
    retrievers = Retrievers(ROADMAP, [(9, 1), (9, 0.9)], agents=2)
    retrievers.update([(9, 2), (6, 5.5)], 0.0)
    retrievers.update([(9, 1), (4, 1)], 1.0)
    assert retrievers.states == ["homing", "fetching"] and retrievers.lying.tolist() == [False, True]
    assert retrievers.goals.tolist() == [[1, 1], [9, 1]]
    retrievers.update([(1, 1.5), (8, 5)], 2.0)
    assert retrievers.delivered.tolist() == [True, False] and retrievers.goals[1].tolist() == [9, 0.9]


def test_a_lost_agent_leaves_its_particle_to_the_others():
    retrievers = Retrievers(ROADMAP, [(9, 1)], agents=1)
    for time in (0.0, 1.0):
        retrievers.update([(9, 1)], time)
    assert not retrievers.lying[0]
    retrievers.lose(0)
    assert retrievers.lying[0] and not retrievers.done


def test_on_plain_arrays_all_that_a_body_can_touch_comes_home():
    in_a_corner, by_a_wall, in_a_wall = (9.99, 5.99), (9, 0.05), (5.15, -3)
    retrievers = Retrievers(ROADMAP, [(9, 1), by_a_wall, in_a_corner, in_a_wall], agents=2)
    bots = Bots([(1, 1), (2, 1)], controller="orca", level=LEVEL)
    while not retrievers.done and bots.time < 200:
        changed = retrievers.update(bots.positions, bots.time)
        bots.set_goals(retrievers.goals[changed], changed)
        bots.step()
    assert np.array_equal(retrievers.delivered, [True, True, False, False]) and retrievers.done


def test_an_explorer_that_gets_nowhere_steps_aside_and_at_last_tries_another_node():
    retrievers, goals = Retrievers(ROADMAP, [(5.15, -3)], agents=1), set()
    for time in range(300):
        retrievers.update([(2.5, 1)], time)
        goals.add(tuple(retrievers.goals[0]))
    nodes = set(map(tuple, ROADMAP.nodes))
    assert len(goals & nodes) > 1 and len(goals - nodes) > 10
    assert not retrievers.walked_edges.any()
