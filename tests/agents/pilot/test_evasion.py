"""A wheeled robot among walkers who do not look. `Reckless` avoids nothing, so every dodge here is the pilot's."""

import numpy as np
import pytest

from navgym.controllers import Controller
from tests.agents.pilot.laser_robot import BOXY, Floor, Robot, WheeledRobot, box
from tests.agents.pilot.test_robots import BOTH, Reckless

HALL = box(3, 24, 12)


@BOTH
@pytest.mark.parametrize(
    "walker", [(7 + 0.05j, 0.25, -0.8), (2.5 - 3j, 0.25, 0.9j), (5.5 + 3j, 0.25, -0.7 - 0.7j)], ids=str
)
@pytest.mark.parametrize("delay", [0.0, 0.3])
def test_it_gets_out_of_a_walkers_way_and_arrives(robot, walker, delay):
    driven = WheeledRobot(robot, Floor(HALL, [walker]), Reckless(), delay=delay).drive(6, 25, until="arrived")
    assert driven.gap > 0.1 and driven.pilot.status == "arrived" and "evading" in driven.statuses


@pytest.mark.parametrize(("start", "speed"), [(5, 0.3), (7, 0.3), (9, 0.7)])
def test_it_never_backs_away_from_a_walker_since_another_may_be_behind_it(start, speed):
    lane = Floor(box(3, 24, 1.5), [(start, 0.25, -speed)])
    driven = WheeledRobot(BOXY, lane, Reckless()).drive(9, 12)
    assert min(ahead for ahead, _ in driven.commands) > -1e-6


def test_braking_alone_is_not_enough():
    floor = Floor(HALL, [(7 + 0.05j, 0.25, -0.8)])
    assert WheeledRobot(BOXY, floor, Reckless(), velocities=False, memory=False).drive(6, 8).gap < 0


def test_a_walker_far_from_its_way_changes_nothing():
    driven = WheeledRobot(BOXY, Floor(HALL, [(7 + 4j, 0.25, -0.8)]), Reckless()).drive(6, 15, until="arrived")
    assert "evading" not in driven.statuses and driven.pilot.status == "arrived"


@pytest.mark.parametrize(("walkers", "is_taken_over"), [([], True), ([(0.2 + 1.2j, 0.25, 0.4)], False)])
def test_a_holonomic_robots_controller_drives_the_last_stretch_while_a_walker_is_near(walkers, is_taken_over):
    class Standing(Controller):
        def act(self, team):
            return np.zeros((1, 2))

    driven = Robot(Standing(), Floor(HALL, walkers)).drive(None, 1).drive(0.4, 1.5)
    assert (abs(driven.place) > 0.2) == is_taken_over


def test_it_passes_a_walker_slowly_or_widely():
    walker = (6 + 0.7j, 0.25, -0.5)
    driven = WheeledRobot(BOXY, Floor(HALL, [walker]), Reckless()).drive(6, 15, until="arrived")
    path = np.array(driven.path)
    beside = np.abs(path - (walker[0] + walker[2] * driven.dt * np.arange(len(path)))).argmin()
    speeds = np.abs(np.diff(path)) / driven.dt
    gap = abs(path[beside].imag - walker[0].imag) - 0.25 - 0.22
    assert (speeds[beside] < 0.6 or gap > 0.35) and speeds.max() > 0.75 and driven.pilot.status == "arrived"


def test_it_waits_short_of_a_door_in_which_a_person_stands_and_then_goes_through():
    walls = [*box(2, 8, 4), (3 - 2j, 3 - 0.45j), (3 + 0.45j, 3 + 2j)]
    driven = WheeledRobot(BOXY, Floor(walls, [(3 + 0.1j, 0.06), (3 - 0.1j, 0.06)])).drive(5, 25)
    assert driven.pilot.status == "blocked" and driven.gap > 0.2
    driven.floor = Floor(walls)
    assert driven.drive(5, 20, until="arrived").pilot.status == "arrived"


@pytest.mark.parametrize("aside", [-0.15, 0.05, 0.15])
def test_it_passes_a_person_who_stands_slowly_or_widely_and_does_not_circle_them(aside):
    shins = [(complex(4, aside + side), 0.06) for side in (-0.1, 0.1)]
    driven = WheeledRobot(BOXY, Floor(box(4, 12, 2.4), shins)).drive(7, 20, until="arrived")
    path = np.array(driven.path)
    speeds = np.abs(np.diff(path)) / driven.dt
    is_beside = np.abs(path[1:].real - 4) < 0.3
    assert driven.pilot.status == "arrived"
    assert driven.gap > 0.25 or speeds[is_beside].max() < 0.3
