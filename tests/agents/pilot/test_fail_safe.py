"""ScanPilot in closed loop. `reckless` heads for its goal whatever is there, so the safety is the pilot's own."""

import math

import numpy as np
import pytest

from tests.agents.pilot.handmade import heading_policy
from tests.agents.pilot.laser_robot import TURTLEBOT4, Floor, Laser, Robot, box

ROOM = box(2, 9, 6)
WALL = [(2 - 3j, 2 + 3j)]
PILLAR = [(2 + 0.1j, 0.4)]
DRIVES = ["differential", "holonomic"]


def reckless(drive, floor, laser=None, **options):
    turning = {"max_turn_rate": 2.0} if drive == "differential" else {}
    return Robot(heading_policy(drive), floor, laser, **turning | options)


def wheeled(floor, laser=None, **options):
    return Robot("general-diffdrive", floor, laser, **{"max_turn_rate": 2.0} | options)


def rests_at(robot, goal):
    robot.drive(goal, 2)
    still = not np.any(robot.commands[-10:])
    return still and abs(robot.place - goal) < 0.1 and robot.gap > 0 and robot.pilot.status == "arrived"


def beams_fail(start, end, reading, width=math.pi):
    def fault(time, told):
        if start <= time < end:
            told["ranges"][np.abs(told["angles"]) <= width] = reading

    return fault


def freezes(start, end, *names):
    kept = {}

    def fault(time, told):
        if start <= time < end:
            told.update({name: kept.setdefault(name, told[name]) for name in names})

    return fault


@pytest.mark.parametrize("drive", DRIVES)
@pytest.mark.parametrize(
    ("fault", "options", "status", "coast"),
    [
        (lambda: beams_fail(1, 4, math.nan), {}, "blind", 0.06),
        (lambda: beams_fail(1, 4, 0.0), {}, "blind", 0.06),
        (lambda: beams_fail(1, 4, 0.0), {"no_return": 0}, "blind", 0.06),
        (lambda: beams_fail(1, 4, -math.inf), {}, "blind", 0.06),
        (lambda: beams_fail(1, 4, 0.1), {}, "blind", 0.06),
        (lambda: beams_fail(1, 4, math.nan, 0.5), {}, None, 0.35),
        (lambda: freezes(1, 4, "ranges", "time"), {}, "stale", 0.4),
        (lambda: freezes(1, 4, "ranges"), {}, "stale", 0.45),
    ],
    ids=["nan", "zero", "zero-as-no-return", "too-near", "covered", "front", "same-message", "same-ranges"],
)
def test_a_failed_laser_stops_the_robot_until_it_recovers(drive, fault, options, status, coast):
    robot, fault = reckless(drive, Floor(ROOM), Laser(noise=0.005), **options), fault()
    before = robot.drive(3, 1, fault).place
    robot.drive(3, 2.9, fault)
    assert abs(robot.place - before) < coast and robot.commands[-1] == pytest.approx((0, 0), abs=0.05)
    assert robot.pilot.status == (status or {"differential": "unknown ahead", "holonomic": "goal out of view"}[drive])
    assert rests_at(robot.drive(3, 8, fault, until="arrived"), 3)


def test_a_scan_that_is_old_by_the_callers_clock_is_stale():
    def late(time, told):
        told["now"] = told["time"] + (0.1 if time < 0.95 else 0.7)

    assert reckless("holonomic", Floor(ROOM)).drive(3, 2, late).statuses == ["moving"] * 10 + ["stale"] * 10


@pytest.mark.parametrize(
    "stamp",
    [lambda time: 0.0, lambda time: 7.0, lambda time: None, lambda time: 9 + time // 1, lambda time: 9 + time % 1.3],
    ids=["zero", "stuck", "none", "whole-seconds", "jumping-back"],
)
def test_new_scans_are_used_whatever_their_stamps(stamp):
    robot = wheeled(Floor(ROOM, PILLAR)).drive(4, 10, lambda time, told: told.update(time=stamp(time)))
    assert robot.pilot.status == "arrived" and robot.gap > 0 and "stale" not in robot.statuses


def test_a_timer_may_give_each_scan_several_times():
    kept = {}

    def slow_laser(time, told):
        told.update(kept.setdefault(round(time / 0.05) // 4, {name: told[name] for name in ("ranges", "time")}))

    robot = wheeled(Floor(ROOM, PILLAR), dt=0.05).drive(4, 10, slow_laser)
    assert set(robot.statuses) == {"moving", "arrived"} and robot.gap > 0.03


def test_equal_scans_along_a_bare_corridor_are_not_stale():
    corridor = Floor([(-50 + 1j, 50 + 1j), (-50 - 1j, 50 - 1j)])
    robot = reckless("holonomic", corridor).drive(5, 4, freezes(0, 9, "ranges"))
    assert set(robot.statuses) == {"moving"}


@pytest.mark.parametrize("nothing", [0.0, math.nan])
def test_no_return_is_free_only_if_the_pilot_is_told_so(nothing):
    floor, laser = Floor(discs=[(2 + 0.8j, 0.3)]), Laser(range_max=3.5, nothing=nothing)
    assert rests_at(wheeled(floor, laser, no_return=nothing).drive(4, 10, until="arrived"), 4)
    untold = wheeled(floor, laser).drive(4, 3)
    assert abs(untold.place) < 0.1 and untold.pilot.status == "unknown ahead"


@pytest.mark.parametrize("drive", DRIVES)
@pytest.mark.parametrize(
    ("floor", "laser", "options"),
    [
        (Floor(WALL), Laser(), {}),
        (Floor(WALL), Laser(noise=0.01, dropouts=0.3, speckle=0.01), {"delay": 0.5, "max_speed": 1.5}),
        (Floor(WALL), Laser(), {"max_speed": 2.0, "max_acceleration": 0.8, "delay": 0.2}),
        (Floor(WALL), Laser(fov=87, range_min=0.45), {}),
        (Floor(WALL), Laser(range_min=0.45, nothing=0.0), {"dt": 0.3}),
        (Floor(ROOM, [(2 + 0.03j, 0.006)]), Laser(noise=0.005, speckle=0.01), {"max_speed": 1.0}),
    ],
    ids=["wall", "late-dirty", "heavy", "too-near", "slow-scans", "chair-leg"],
)
def test_a_reckless_controller_touches_nothing(drive, floor, laser, options):
    assert reckless(drive, floor, laser, **options).drive(4, 7).gap > 0


def test_a_wall_that_has_come_too_near_to_measure_is_not_forgotten():
    laser = Laser(range_min=0.45, nothing=0.0, too_near=0.0, noise=0.01, beams=180)
    assert reckless("holonomic", Floor([(1 - 3j, 1 + 3j)]), laser, no_return=0, dt=0.2).drive(4, 30).gap > 0


@pytest.mark.parametrize(
    "laser",
    [
        Laser(**TURTLEBOT4, noise=0.01),
        Laser(fov=270, mount=(0.1, 0.05, 0.4), upside_down=True),
        Laser(posts=((0.1, 0.01), (0.21j, 0.01)), noise=0.01),
        Laser(fov=60, beams=120, mount=(0.15, 0.05, 0)),
        Laser(fov=87, beams=120, mount=(0.22, 0, 0)),
    ],
    ids=["turtlebot4", "upside-down", "own-frame", "narrow", "beyond-the-rim"],
)
def test_real_mounts_get_round_a_wall(laser):
    robot = wheeled(Floor([*ROOM, (2 - 0.5j, 2 + 1j)]), laser, yaw=2.0)
    assert rests_at(robot.drive(4, 35, until="arrived"), 4)


@pytest.mark.parametrize("left", [1j, -1j])
def test_a_wheeled_robot_finds_a_wall_that_ends_just_out_of_view(left):
    assert reckless("differential", Floor([(0.25 + 0.17 * left, 0.25 + 2 * left)]), Laser(fov=60)).drive(4, 5).gap > 0


def test_a_wheeled_robot_looks_before_it_goes():
    robot = wheeled(Floor(ROOM), Laser(fov=60)).drive(3, 5)
    start = next(step for step, place in enumerate(robot.path) if abs(place) > 0.15)
    headings = np.cumsum([turn_rate for _, turn_rate in robot.commands[:start]]) * robot.dt
    assert "looking" in robot.statuses and np.ptp(headings) > 0.5 and abs(robot.place) > 1


@pytest.mark.parametrize(("fov", "goal"), [(87, -3), (87, 3j), (180, -2 + 1j), (270, -3), (120, 1 + 3j)])
def test_a_holonomic_robot_never_drifts_from_a_goal_out_of_view(fov, goal):
    robot = Robot("general", Floor(box(0, 9, 9)), Laser(fov=fov)).drive(goal, 6)
    assert np.diff(np.abs(np.array(robot.path) - goal)).max() <= 1e-9
    assert robot.pilot.status in ("goal out of view", "creeping")


def test_a_holonomic_robot_creeps_until_it_has_seen_its_flanks():
    robot = Robot("general", Floor(ROOM), Laser(fov=87)).drive(3, 12, until="arrived")
    assert robot.statuses[0] == "creeping" and math.hypot(*robot.commands[0]) <= 0.101 and rests_at(robot, 3)


@pytest.mark.parametrize("controller", ["general", "general-diffdrive"])
@pytest.mark.parametrize(("delay", "goal"), [(0.2, 2 + 1j), (0.5, -2 + 1j), (0.5, 0.3j)])
def test_it_comes_to_rest_when_commands_are_late(controller, delay, goal):
    turning = {"max_turn_rate": 2.0} if controller == "general-diffdrive" else {}
    robot = Robot(controller, Floor(box(0, 9, 9)), delay=delay, jitter=0.003, max_speed=1.0, **turning)
    assert rests_at(robot.drive(goal, 6), goal)
    assert np.abs(np.diff(robot.path)).sum() < 1.25 * abs(goal) + 0.1


@pytest.mark.parametrize(("goal", "delay"), [(0.8j, 0.0), (-1 + 0.5j, 0.0), (0.3 - 0.4j, 0.5)])
def test_a_slow_turner_does_not_orbit(goal, delay):
    robot = wheeled(Floor(), max_turn_rate=0.3, delay=delay).drive(goal, 30, until="arrived")
    assert robot.time < 1.5 * (abs(np.angle(goal)) / 0.3 + abs(goal) / 0.5) + 2 * delay
    assert np.abs(robot.commands)[:, 1].max() <= 0.3 + 1e-9


@pytest.mark.parametrize(("moved", "remembers"), [(0.1, True), (0.7, False)])
def test_what_left_the_view_is_remembered_unless_the_odometry_jumps(moved, remembers):
    pilot, angles = wheeled(Floor()).pilot, np.radians(np.arange(-30, 31))
    pilot.steer(Floor(discs=[(0.5, 0.1)]).cast(0j, angles), angles, (4, 0), (0, 0, 0))
    pilot.steer(np.full(61, np.inf), angles, (4, 0), (0.1, moved - 0.1, math.pi))
    assert (np.abs(pilot._perception.known_points - 0.4) < 0.05).any() == remembers


@pytest.mark.parametrize("drive", DRIVES)
def test_a_goal_in_a_wall_ends_in_rest(drive):
    turning = {"max_turn_rate": 2.0} if drive == "differential" else {}
    robot = Robot("dwa", Floor(WALL), drive=drive, delay=0.2, max_acceleration=math.inf, **turning).drive(1.98, 10)
    assert robot.pilot.status == "arrived" and not np.any(robot.commands[-10:]) and 0 < robot.gap < 0.1


def test_without_a_goal_it_waits():
    robot = wheeled(Floor(ROOM)).drive(3, 1).drive(None, 1.1)
    assert robot.commands[-1] == (0, 0) and robot.pilot.status == "waiting"
