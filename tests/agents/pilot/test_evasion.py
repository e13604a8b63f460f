"""A wheeled robot among walkers who do not look. `Reckless` avoids nothing, so every dodge here is the pilot's."""

import numpy as np
import pytest

from navgym.controllers import Controller
from navgym.robot.surroundings import MOVER
from navgym_agents.pilot.laser.cleaning import CleanScan
from navgym_agents.pilot.laser.recent import RecentObstacles
from navgym_agents.pilot.laser.tracks import followed
from navgym_agents.pilot.laser.view import PosedScan
from tests.agents.pilot.laser_robot import BOXY, Floor, Robot, WheeledRobot, box
from tests.agents.pilot.test_robots import BOTH, Reckless

HALL = box(3, 24, 12)
ANGLES = np.radians(np.linspace(-135, 135, 271))


@BOTH
@pytest.mark.parametrize(
    "walker", [(7 + 0.05j, 0.25, -0.8), (2.5 - 3j, 0.25, 0.9j), (5.5 + 3j, 0.25, -0.7 - 0.7j)], ids=str
)
@pytest.mark.parametrize("delay", [0.0, 0.3])
def test_it_gets_out_of_a_walkers_way_and_arrives(robot, walker, delay):
    driven = WheeledRobot(robot, Floor(HALL, [walker]), Reckless(), delay=delay).drive(6, 25, until="arrived")
    assert driven.gap > 0.1 and driven.pilot.status == "arrived" and "evading" in driven.statuses


def test_braking_alone_is_not_enough():
    floor = Floor(HALL, [(7 + 0.05j, 0.25, -0.8)])
    assert WheeledRobot(BOXY, floor, Reckless(), velocities=False, memory=False).drive(6, 8).gap < 0


def test_a_walker_far_from_its_way_changes_nothing():
    driven = WheeledRobot(BOXY, Floor(HALL, [(7 + 4j, 0.25, -0.8)]), Reckless()).drive(6, 15, until="arrived")
    assert "evading" not in driven.statuses and driven.pilot.status == "arrived"


@pytest.mark.parametrize(
    ("centre", "reach", "seconds", "is_kept"),
    [(-2, 9, 1, True), (-2, 9, 4, False), (2, 1, 1, True), (2, 9, 1, False)],
    ids=["behind the robot", "for too long", "behind a wall", "seen through"],
)
def test_a_mover_goes_on_while_it_is_hidden(centre, reach, seconds, is_kept):
    track = np.zeros(1, MOVER)
    track["centre"], track["velocity"], track["radius"] = centre, 0.2j, 0.25
    tracks = followed(track, track[:0], PosedScan(0j, 0.0, ANGLES, np.full(len(ANGLES), float(reach))), seconds)
    assert tracks["centre"].tolist() == [centre + 0.2j * seconds] * is_kept


@pytest.mark.parametrize(("reach", "kept"), [(0.4, [0.8]), (3.0, [])], ids=["hidden", "seen through"])
def test_a_corner_close_by_is_remembered_while_something_hides_it(reach, kept):
    obstacles, nothing = RecentObstacles(10.0, 0.01, lasting=1.0), np.empty(0, complex)
    view = PosedScan(0j, 0.0, ANGLES, np.full(len(ANGLES), reach))
    scan = CleanScan(view, np.zeros(len(ANGLES), bool), nothing, range_min=0.05, range_max=8.0)
    obstacles.update(scan, np.array([0.8 + 0j]), np.zeros(1, bool), 0.0)
    obstacles.update(scan, nothing, np.zeros(0, bool), 0.1)
    assert obstacles.places.tolist() == kept


@pytest.mark.parametrize(("walkers", "is_taken_over"), [([], True), ([(0.2 + 1.2j, 0.25, 0.4)], False)])
def test_a_holonomic_robots_controller_drives_the_last_stretch_while_a_walker_is_near(walkers, is_taken_over):
    class Standing(Controller):
        def act(self, team):
            return np.zeros((1, 2))

    driven = Robot(Standing(), Floor(HALL, walkers)).drive(None, 1).drive(0.4, 1.5)
    assert (abs(driven.place) > 0.2) == is_taken_over
