"""What keeps a real robot safe without any option."""

import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import navgym
from navgym_agents import ScanPilot
from tests.agents.pilot.laser_robot import BOXY, Floor, Laser, Robot, WheeledRobot, box, pairs
from tests.agents.pilot.test_fail_safe import beams_fail

ROOM = box(2, 9, 6)
ROUND = {"radius": 0.3, "max_speed": 0.8, "max_turn_rate": 1.5}


class FullAhead(navgym.Controller):
    def act(self, team):
        return np.array([[1.0, 0.0]])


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


def test_down_an_empty_corridor_it_steers_without_chatter():
    driven = WheeledRobot(BOXY, Floor(box(9, 30, 2.4)), place=0.2j, laser={"noise": 0.0}).drive(12, 12)
    turns = np.array([turn for _, turn in driven.commands])
    assert driven.place.real > 8 and np.count_nonzero(np.diff(np.sign(turns[np.abs(turns) > 0.01]))) <= 5


def test_the_speed_limit_can_be_lowered_and_raised_while_it_drives():
    driven = WheeledRobot(BOXY, Floor(box(6, 18, 6))).drive(12, 2)
    driven.pilot.max_speed = 0.3
    assert 0.25 < driven.drive(12, 1).commands[-1][0] <= 0.3 + 1e-9
    driven.pilot.max_speed = 5.0
    assert 0.7 < driven.drive(12, 2).commands[-1][0] <= BOXY["max_speed"] + 1e-9


@pytest.mark.parametrize("map_pose", [(0, 0, 0), (1, -2, 0.5)])
def test_glass_that_only_the_map_shows_binds_a_reckless_controller(map_pose):
    to_map = np.exp(-1j * map_pose[2])
    room, glass = ([(wall[0] - complex(*map_pose[:2])) * to_map for wall in each] for each in (ROOM, box(2, 0.05, 7)))
    level = navgym.Level(pairs(np.array(room)), [navgym.Region("wall", pairs(np.array(glass)))])
    driven = WheeledRobot(BOXY, Floor(ROOM), FullAhead(), navmesh=navgym.NavMesh(level, 0.22))
    driven.pilot.map_pose = map_pose
    driven.drive(5, 16)
    assert 1 < np.real(driven.path).max() < 2 - 0.31 and driven.pilot.status == "blocked"


def test_a_second_lidar_guards_the_tail_and_must_keep_coming():
    rear, floor = Laser(fov=180, mount=(-0.3, 0.0, math.pi)), Floor(ROOM, [(-1, 0.1)])
    driven = WheeledRobot(BOXY, floor, laser={"fov": 180})

    def with_rear(time, told):
        ranges = rear.scan(floor, driven.place, driven.yaw, time, driven.rng)
        driven.pilot.sense(ranges, rear.angles, told["pose"], mount=rear.mount, time=told["time"])

    driven.drive(None, 1, with_rear)
    assert np.abs(driven.pilot.remembered @ [1, 1j] + 0.9).min() < 0.05
    assert driven.drive(-2, 15, with_rear, until="arrived").pilot.status == "arrived" and driven.gap > 0
    assert driven.drive(3, 1).pilot.status == "stale"


def test_its_tail_does_not_swing_into_a_post_that_it_has_not_seen():
    floor = Floor(ROOM, [(-0.22 - 0.31j, 0.03)])
    driven = WheeledRobot(BOXY, floor, laser={"fov": 180}).drive(2j, 20, until="arrived")
    assert driven.gap > 0 and driven.pilot.status == "arrived"


def test_a_holonomic_robot_passes_a_door_that_only_its_outline_fits():
    robot = {"drive": "holonomic", "footprint": BOXY["footprint"], "max_speed": 0.6, "max_acceleration": 1.0}
    driven = Robot("general", Floor([*ROOM, (2 - 3j, 2 - 0.33j), (2 + 0.33j, 2 + 3j)]), place=0.5j)
    driven.pilot = ScanPilot(robot=robot)
    driven.drive(4, 25, until="arrived")
    in_door = [place.imag for place in driven.path if abs(place.real - 2) < 0.31]
    assert driven.pilot.status == "arrived" and np.abs(in_door).max() < 0.33 - 0.22


def test_a_car_without_reverse_comes_round_to_a_goal_beside_it():
    car = navgym.load_robot("f1tenth").as_table() | {"max_speed": 1.0, "max_reverse_speed": 0.0}
    driven = WheeledRobot(car, Floor(box(0, 12, 12))).drive(0.2 + 0.6j, 30, until="arrived")
    assert driven.pilot.status == "arrived" and abs(driven.place - (0.2 + 0.6j)) < 0.2


def test_nothing_compiles_once_the_robot_moves():
    program = """
import math, numba.extending, sys
from tests.agents.pilot.laser_robot import BOXY, Floor, WheeledRobot, box
from tests.agents.pilot.test_fail_safe import beams_fail

def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith("navgym")]
    kernels = {each for module in modules for each in vars(module).values() if numba.extending.is_jitted(each)}
    return {each.__name__: len(each.signatures) for each in kernels if each.signatures}

driven = WheeledRobot(BOXY, Floor(box(2, 9, 6), [(6, 0.25, -0.8)])).drive((5, 0, 2), 0.1)
before = compiled()
driven.drive((5, 0, 2), 25, beams_fail(1, 1.3, -math.inf, 0.1), until="arrived")
assert driven.pilot.status == "arrived" and compiled() == before, compiled().items() - before.items()
"""
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=Path(__file__).parents[3], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
