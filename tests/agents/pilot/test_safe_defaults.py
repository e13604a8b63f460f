"""What keeps a real robot safe without any option."""

import math

import numpy as np
import pytest

import navgym
from navgym_agents import ScanPilot
from tests.agents.pilot.laser_robot import BOXY, Floor, Laser, WheeledRobot, box
from tests.agents.pilot.test_fail_safe import beams_fail

ROOM = box(2, 9, 6)
ROUND = {"radius": 0.3, "max_speed": 0.8, "max_turn_rate": 1.5}


def test_a_lidar_that_fails_by_sending_inf_stops_the_robot_until_it_works_again():
    driven, fault = WheeledRobot(BOXY, Floor(ROOM)), beams_fail(1, 4, math.inf)
    driven.drive(5, 3.5, fault)
    assert driven.pilot.status == "blind" and not np.any(driven.commands[-20:])
    assert driven.drive(5, 15, fault, until="arrived").pilot.status == "arrived"


def test_walls_that_pass_out_of_range_are_no_failure():
    driven = WheeledRobot(BOXY, Floor([(-1 + 1j, 1 + 1j)]), laser={"range_max": 3.0}).drive(7, 20, until="arrived")
    assert driven.pilot.status == "arrived" and "blind" not in driven.statuses


@pytest.mark.parametrize(
    "change",
    [
        {"max_speed": 800},
        {"max_acceleration": 1000},
        {"max_turn_rate": 90},
        {"max_turn_acceleration": 115},
        {"lidar": {"range": 10000}},
        {"lidar": {"noise": 30}},
    ],
)
def test_millimetres_and_degrees_are_refused(change):
    with pytest.raises(navgym.NavgymError, match=r"not (millimetres|degrees)"):
        navgym.load_robot(ROUND | change)


def test_a_robot_that_states_no_acceleration_gets_its_policy_and_a_gentle_one():
    pilot = ScanPilot(robot=ROUND)
    speeds = [pilot.steer(np.full(360, 8.0), None, (6, 0), (0, 0, 0), time=1 + step / 10)[0] for step in range(5)]
    assert np.diff([0, *speeds]) == pytest.approx([0.05] * 5, abs=0.01)


def test_after_a_gap_in_the_calls_it_sets_off_from_rest():
    driven = WheeledRobot(BOXY, Floor(ROOM)).drive(6, 2)
    assert driven.commands[-1][0] > 0.6
    driven.time += 2
    driven.twist[:] = 0
    assert driven.drive(6, 0.1).commands[-1][0] <= 0.1 * driven.robot.max_acceleration + 1e-9


def test_a_plan_that_is_sent_again_slightly_shifted_goes_on():
    plan = np.column_stack([np.arange(0, 6, 0.05), np.zeros(120)])
    driven = WheeledRobot(BOXY, Floor(ROOM)).drive(plan, 4).drive(plan + np.array([0, 0.02]), 8, until="arrived")
    assert driven.pilot.status == "arrived" and np.diff(np.real(driven.path)).min() > -1e-3


def test_any_number_of_beams_is_taken_with_their_angles():
    driven = WheeledRobot("turtlebot3", Floor(box(0, 5, 5), [(0.8, 0.2)]))
    for step in range(150):
        driven.laser = Laser(beams=229 + step % 3, mount=driven.laser.mount)
        driven.drive(1.6, 0.1)
    assert driven.pilot.status == "arrived" and driven.gap > 0


def test_without_a_goal_it_brakes_within_its_limit():
    driven = WheeledRobot(BOXY, Floor(ROOM)).drive(6, 2).drive(None, 2)
    speeds = [speed for speed, _ in driven.commands]
    assert speeds[-1] == 0 and np.abs(np.diff(speeds)).max() <= 0.1 * driven.robot.max_acceleration + 1e-9
