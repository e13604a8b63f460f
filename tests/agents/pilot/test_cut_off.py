"""A goal that the map has no path to. Nobody heads for it through the wall, or says that it has arrived."""

import numpy as np
import pymunk
import pytest
import shapely

import navgym
from navgym_agents import Pilot
from tests.agents.pilot.laser_robot import Floor, WheeledRobot

SPLIT = navgym.Level(shapely.box(-3, -3, 2, 3) | shapely.box(2.2, -3, 9, 3))


@pytest.mark.parametrize("plan", [False, True])
def test_a_bot_stops_before_a_wall_that_only_its_navmesh_has(plan):
    space, body = pymunk.Space(), pymunk.Body(1, 1)
    space.add(body, pymunk.Circle(body, 0.3))
    pilot = Pilot(space, body, navmesh=navgym.NavMesh(SPLIT, 0.3), plan=plan)
    for _ in range(100):
        body.velocity = pilot.steer((8, 0))
        space.step(0.1)
    assert 1.2 < body.position.x < 1.75 and pilot.status == "blocked"


def test_so_does_a_robot_before_glass_on_its_map():
    driven = WheeledRobot("jackal", Floor(), navmesh=navgym.NavMesh(SPLIT, 0.35)).drive(8, 10)
    assert 0.8 < max(np.real(driven.path)) < 1.7 and driven.pilot.status == "blocked"
    assert driven.commands[-1] == (0, 0)


def test_an_agent_of_a_crowd_rests_there():
    crowd = navgym.Crowd([(-2, 1)], level=SPLIT, goals=[(8, 0)])
    for _ in range(100):
        crowd.step()
    assert crowd.positions[0] == pytest.approx([1.7, 0], abs=0.15) and crowd.status == ["blocked"]
    assert not crowd.velocities.any()
