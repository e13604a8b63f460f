"""ScanPilot with a Robot, in closed loop. `Reckless` heads for its waypoint whatever is there."""

import math

import numpy as np
import pytest
import shapely

import navgym
from navgym.controllers import Controller
from navgym.sim.pool import CasePool
from navgym.sim.simulation import Simulation
from navgym_agents import ScanPilot
from tests.agents.pilot.laser_robot import BOXY, Floor, WheeledRobot, box
from tests.agents.pilot.test_fail_safe import beams_fail, freezes

ROOM = box(2, 9, 6)
WALL = [(2 - 3j, 2 + 3j)]
CAR = navgym.load_robot("f1tenth").as_table() | {"max_speed": 1.0, "lidar": {"mount": [0.275, 0], "fov": 270}}
BOTH = pytest.mark.parametrize("robot", [BOXY, CAR], ids=["differential", "car"])


class Reckless(Controller):
    def act(self, team):
        return team.actions_for(team.preferred_velocity())


class Reversing(Controller):
    def act(self, team):
        return np.array([[-1.0, 0.0]])


def rests_at(robot, goal):
    robot.drive(goal, 1.5)
    is_still = not np.any(robot.commands[-5:]) and robot.pilot.status == "arrived"
    return is_still and abs(robot.place - (goal if np.isscalar(goal) else complex(*goal[:2]))) < 0.15 and robot.gap > 0


@pytest.mark.parametrize(
    ("robot", "width"), [(BOXY, 0.69), (CAR, 0.56), ("turtlebot4", 0.59)], ids=["box", "car", "round"]
)
def test_it_passes_a_door_25_cm_wider_than_itself(robot, width):
    floor = Floor([*ROOM, (2 + 0.5j * width, 2 + 3j), (2 - 0.5j * width, 2 - 3j)])
    assert rests_at(WheeledRobot(robot, floor, place=0.5j).drive(3.5 + 0.5j, 20, until="arrived"), 3.5 + 0.5j)


@BOTH
def test_commands_keep_within_the_limits(robot):
    driven = WheeledRobot(robot, Floor(ROOM, [(2 + 0.1j, 0.4)])).drive(4, 4)
    (speed, turn_rate), limits = np.array([(0, 0), *driven.commands]).T, driven.robot
    assert 0.7 * limits.max_speed < speed.max() <= limits.max_speed + 1e-9
    assert np.abs(np.diff(speed)).max() <= limits.max_acceleration * driven.dt + 1e-9
    assert np.abs(np.diff(turn_rate)).max() <= limits.max_turn_acceleration * driven.dt + 1e-9
    most = np.abs(speed) / limits.min_turn_radius if limits.drive == "car" else limits.max_turn_rate
    assert (np.abs(turn_rate) <= most + 1e-9).all()


@BOTH
@pytest.mark.parametrize(
    ("fault", "status"),
    [
        (lambda: beams_fail(1, 3, math.nan), "blind"),
        (lambda: beams_fail(1, 3, math.nan, 0.5), "unknown ahead"),
        (lambda: freezes(1, 3, "ranges", "time"), "stale"),
    ],
    ids=["dead", "front", "same-message"],
)
def test_a_failed_laser_stops_it_until_it_recovers(robot, fault, status):
    driven = WheeledRobot(robot, Floor(ROOM), Reckless()).drive(3, 2.9, fault())
    assert driven.pilot.status == status and driven.commands[-1] == (0, 0) and abs(driven.place) < 1.7
    assert rests_at(driven.drive(3, 8, until="arrived"), 3)


@BOTH
@pytest.mark.parametrize(
    ("floor", "options"),
    [
        (Floor(WALL), {"delay": 0.5, "laser": {"noise": 0.01, "dropouts": 0.3, "speckle": 0.01}}),
        (Floor(ROOM, [(1.5 + 0.13j, 0.006)]), {}),
        (Floor(WALL), {"laser": {"range_min": 0.45}, "dt": 0.3}),
    ],
    ids=["late-dirty", "chair-leg", "too-near"],
)
def test_a_reckless_controller_touches_nothing(robot, floor, options):
    driven = WheeledRobot(robot, floor, Reckless(), memory=False, **options).drive(4, 6)
    assert driven.gap > 0 and abs(driven.place) > 0.7


def test_a_heavy_robot_that_was_held_still_does_not_run_on_when_let_go():
    heavy = BOXY | {"max_speed": 2.0, "max_acceleration": 0.5}
    driven = WheeledRobot(heavy, Floor(WALL), Reckless(), memory=False)
    driven.move = lambda *command: setattr(driven, "time", driven.time + driven.dt)  # as by an emergency stop
    del driven.drive(6, 5).move
    assert driven.drive(6, 6).gap > 0 and driven.place.real > 1


def test_its_corners_do_not_swing_into_a_wall_that_runs_on_out_of_view():
    driven = WheeledRobot(BOXY, Floor([(-3 + 0.3j, 3 + 0.3j)]), Reckless(), memory=False).drive(-2 - 0.1j, 4)
    assert driven.gap > 0 and abs(driven.yaw) > 0.05


@BOTH
def test_it_does_not_back_into_what_it_has_never_seen(robot):
    post = min(x for x, _ in robot["footprint"]) - 0.15
    assert WheeledRobot(robot, Floor(ROOM, [(post, 0.03)]), Reversing()).drive(-2, 5).gap > 0


@BOTH
def test_after_standing_for_long_in_a_narrow_place_it_creeps_back_the_way_it_came(robot):
    class InAndOut(Controller):
        def act(self, team):
            return np.array([[1.0 if team.waypoint[0, 0] > 0 else -1.0, 0.0]])

    driven = WheeledRobot(robot, Floor(box(2, 9, 0.7)), InAndOut(), memory=False, dt=0.2).drive(2, 16).drive(-2, 3)
    assert driven.pilot.status == "creeping" and driven.commands[-1] == pytest.approx((-0.1, 0))


def test_returns_count_as_its_own_only_inside_the_outline():
    posts = {"posts": ((0.28 + 0.19j, 0.01), (0.1 - 0.15j, 0.02))}
    assert rests_at(WheeledRobot(BOXY, Floor(ROOM), laser=posts).drive(2, 8, until="arrived"), 2)
    beside = WheeledRobot(BOXY, Floor(discs=[(0.1 + 0.3j, 0.02)])).drive(None, 0.1)  # within its disc
    assert np.abs(beside.pilot.remembered - (0.1, 0.3)).max() < 0.05


@BOTH
@pytest.mark.parametrize(("goal", "delay"), [((2, 1, 2.5), 0.0), ((0.1, 0.4, -1.5), 0.5)])
def test_it_comes_to_rest_at_a_pose(robot, goal, delay):
    driven = WheeledRobot(robot, Floor(ROOM), delay=delay, jitter=0.002).drive(goal, 40, until="arrived")
    assert rests_at(driven, goal) and abs(math.remainder(driven.yaw - goal[2], math.tau)) < 0.1


def test_a_car_shunts_to_a_goal_beside_it_between_two_walls():
    driven = WheeledRobot(CAR | {"lidar": {}}, Floor(box(0.15, 1.3, 6))).drive(0.7j, 30, until="arrived")
    assert rests_at(driven, 0.7j)


def test_a_slow_turner_does_not_orbit():
    driven = WheeledRobot(BOXY | {"max_turn_rate": 0.3}, Floor()).drive(0.8j, 30, until="arrived")
    assert driven.time < 12 and abs(driven.yaw) < math.pi


def test_a_goal_in_a_wall_ends_in_rest():
    driven = WheeledRobot(BOXY, Floor(ROOM), place=4.5).drive(6.48, 12)
    assert driven.pilot.status == "arrived" and not np.any(driven.commands[-10:])
    assert driven.gap > 0 and abs(driven.place - 6.48) < 0.45


def test_a_walker_is_a_mover_and_is_not_remembered():
    driven = WheeledRobot(BOXY, Floor(discs=[(2 - 1j, 0.25, 1j)])).drive(None, 1)
    around = driven.pilot._base.team.surroundings
    (mover,) = around.movers[0, 0]
    assert mover.item()[:3] == pytest.approx((2 - 0.1j, 1j, 0.25), abs=0.08)
    is_on_walker = np.abs(around.points[0, 0] - mover["centre"]) < 0.35
    assert is_on_walker.sum() > 10 and not around.is_fixed[0, 0, is_on_walker].any()
    assert not len(driven.drive(None, 1).pilot.remembered)


def test_noisy_odometry_makes_no_movers_of_fixed_things():
    floor = Floor(ROOM + box(1.5 + 1.2j, 0.6, 0.5, 0.3), [(2 - 0.4j, 0.3), (1 - 0.9j, 0.1)])
    driven = WheeledRobot(BOXY, floor, jitter=0.002, laser={"noise": 0.0})
    assert not any(driven.drive(None, 0.1).pilot._base.team.surroundings.mover_count[0, 0] for _ in range(30))


def test_real_and_simulated_scans_give_the_same_arcs():
    robot = BOXY | {"lidar": {"mount": [0.2, 0.08, 0.7]}}
    pillars = [(1.2, 0.3, 0.2), (-0.9, -0.6, 0.1), (0.3, -0.8, 0.25)]

    class Pillars(navgym.Scenario):
        def case(self, draw):
            return navgym.Case(level=navgym.Level(shapely.box(-9, -9, 9, 9), [], pillars), starts=(0, 0), goals=(5, 0))

    simulation = Simulation(CasePool(Pillars(robot=robot).cases("validation", [0])), 1)
    simulation.reset(np.zeros(1, int), np.zeros(1, int))
    floor = Floor(discs=[(complex(x, y), radius) for x, y, radius in pillars])
    real = WheeledRobot(robot, floor, margin=0, noise=0).drive(None, 0.1).pilot.distances
    assert real.min() < 1 and real.ravel() == pytest.approx(simulation.robots.observation[0, :64] ** 2 * 3, abs=0.03)


def test_a_holonomic_robot_gets_a_velocity():
    ranges = np.full(360, 5.0)
    holonomic = ScanPilot(robot={"drive": "holonomic", "footprint": BOXY["footprint"], "max_speed": 0.6})
    assert holonomic.steer(ranges, None, (0, 3), (0, 0, 0)) == pytest.approx((0, 0.05), abs=0.01)  # gently


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"controller": "general", "robot": "jackal"}, "use general-robot"),
        ({"controller": "general-diffdrive", "robot": "f1tenth"}, "not for the car robot f1tenth"),
        ({"controller": "general-robot", "radius": 0.2}, "robot='jackal'"),
        ({"controller": "general-robot", "robot": {"drive": "holonomic", "radius": 0.2, "max_speed": 1}}, "general"),
        ({"controller": "general-robot", "robot": "jackel"}, "jackal"),
        ({}, "needs a robot"),
        ({"radius": 0.2, "drive": "wheeled"}, "drive"),
        *(
            ({"controller": "general-robot", "robot": "jackal", name: value}, f"gives {name}")
            for name, value in {"radius": 0.2, "max_acceleration": 0.5, "mount": (0.1, 0), "max_turn_rate": 1}.items()
        ),
    ],
)
def test_what_does_not_fit_the_robot_is_explained(options, words):
    with pytest.raises(navgym.NavgymError, match=words):
        ScanPilot(**options)


def test_a_scan_of_the_wrong_length_is_explained():
    with pytest.raises(navgym.NavgymError, match=r"359 ranges.*360 beams"):
        ScanPilot("general-robot", robot=BOXY).steer(np.ones(359), None, (1, 0), (0, 0, 0))


@pytest.mark.parametrize(("given", "expected"), [(1.0, 1.0), (0.4, 0.4), (9.0, 2.0)])
def test_max_speed_beside_a_robot_can_only_lower_its_limit(given, expected):
    driven = WheeledRobot("jackal", Floor(), max_speed=given).drive(30, 3)
    assert max(speed for speed, _ in driven.commands) == pytest.approx(expected, rel=0.05)
