import cmath
import itertools
import math

import numpy as np
import pymunk
import pytest

import navgym
from navgym.loading import make_controller
from navgym.scenarios.registry import make_scenario
from navgym.sensing.pillars import BLIND_DISTANCE
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play
from navgym_agents.pilot.laser.pilot import ScanPilot
from tests.agents.pilot.handmade import heading_policy
from tests.agents.pilot.laser_robot import Floor

ANGLES = np.radians(np.arange(-180, 180, 0.5))
GOAL, ORIGIN = (100, 0), (0, 0, 0)


def laser(space, pose, angles=ANGLES):
    x, y, yaw = pose
    ends = [(x + 10 * math.cos(yaw + angle), y + 10 * math.sin(yaw + angle)) for angle in angles]
    hits = [space.segment_query_first((x, y), end, 0, pymunk.ShapeFilter()) for end in ends]
    return np.array([10 * hit.alpha if hit else math.inf for hit in hits])


def scene(*boxes):
    space = pymunk.Space()
    space.add(*(pymunk.Poly.create_box_bb(space.static_body, pymunk.BB(*box)) for box in boxes))
    return space


def robot(drive="holonomic", **options):
    return ScanPilot(heading_policy(drive), radius=0.3, margin=0, max_acceleration=math.inf, **options)


def test_points_become_the_distances_that_the_disc_can_walk():
    pilot = robot(mount=(0.2, 0))
    # A thin ray passes the near box, but the disc clips its corner. The robot faces +y, and its goal is along +x.
    ranges = laser(scene((2, 0.18, 3, 1), (-2, -5, -1.5, 5)), (0, 0.2, math.pi / 2))
    assert pilot.steer(ranges[::-1], ANGLES[::-1], GOAL, (0, 0, math.pi / 2)) == pytest.approx((0, -1))
    assert pilot.distances[:, [0, 8, 16]] == pytest.approx(np.array([[2 - 0.24, 5, 1.2]] * 2), abs=0.03)


def test_odd_readings_follow_ros():
    pilot, angles = robot("differential"), np.radians(np.arange(-135, 136))
    ranges = np.full(len(angles), math.inf)
    ranges[::7], ranges[1::7], ranges[2::7] = math.nan, 0.0, 4.0
    ranges[205:245] = math.nan
    command = pilot.steer(ranges, angles, GOAL, ORIGIN, range_min=0.1, range_max=4.0)
    assert command.speed > 0.5 and command.turn_rate == 0
    assert pilot.distances[0, [0, 28]] == pytest.approx([5, 5]) and pilot.distances[0, 8] <= BLIND_DISTANCE
    assert pilot.distances[0, 16] < 0.1  # it has never seen the ground behind it
    ranges[133:138] = -math.inf
    assert pilot.steer(ranges, angles, GOAL, ORIGIN, range_min=0.5, range_max=4.0).speed == 0
    assert pilot.distances[0, 0] < 0.01 and pilot.status == "blocked"


@pytest.mark.parametrize("round_shape", [True, False])
def test_a_mover_is_told_from_the_robots_own_motion(round_shape):
    space, mover = scene((1, 1.5, 1.6, 2.1), (-3, -3, 6, -2.5)), pymunk.Body(body_type=pymunk.Body.KINEMATIC)
    mover.position, mover.velocity, mover.angle = (4.5, 0), (-1, 0), math.pi / 4
    space.add(mover, pymunk.Circle(mover, 0.3) if round_shape else pymunk.Poly.create_box(mover, (0.5, 0.5)))
    pilot = robot()
    for step in range(5):
        space.step(0.2)
        pose = (0.1 * step, 0, 0.3 * step)
        pilot.steer(laser(space, pose), ANGLES, GOAL, pose, time=0.2 * step)
    still, moving = pilot.distances
    assert moving[0] == pytest.approx(still[0] / 2, rel=0.05)
    assert moving[3:30] == pytest.approx(still[3:30]) and still[5] < 2


def test_a_robot_gets_round_a_box_by_its_scans():
    space, pilot, pose = scene((2, -0.5, 2.5, 0.4)), ScanPilot("dwa", radius=0.2, drive="differential"), np.zeros(3)
    angles = np.radians(np.arange(-120, 121, 2))
    for _ in range(90):
        speed, turn_rate = pilot.steer(laser(space, pose, angles), angles, (5, 0), pose)
        step = cmath.rect(speed * 0.1, pose[2] + turn_rate * 0.05)
        pose += step.real, step.imag, turn_rate * 0.1
        assert space.point_query_nearest(tuple(pose[:2]), 0.2, pymunk.ShapeFilter()) is None
    assert math.dist(pose[:2], (5, 0)) < 0.06 and speed == 0


def test_estimated_velocities_pay_among_walkers():
    cases = CasePool(make_scenario("circle-crossing").cases("validation", range(40)))
    names = ("dwa", "scan:policy=dwa", "scan:policy=dwa,velocities=false")
    knowing, estimating, without = (play(cases, make_controller(name), "batched").success for name in names)
    assert estimating >= knowing - 0.1 and estimating > without + 0.1


def test_the_controller_runs_in_both_worlds_alike():
    cases = CasePool(make_scenario("obstacles", time_limit=2.0).cases("validation", range(2)))
    controller = make_controller("scan:policy=dwa,beams=90")
    lengths = [play(cases, controller, world).measures["path_length"] for world in ("pymunk", "batched")]
    assert lengths[0] == pytest.approx(lengths[1], abs=0.05) and lengths[0].min() > 1


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"ranges": [1.0]}, "same"),
        ({"ranges": [], "angles": []}, "beams"),
        ({"angles": [-90, 90]}, "radians"),
        ({"pose": (0, 0)}, "yaw"),
        ({"time": math.nan}, "time"),
        ({"now": "soon"}, "now"),
        ({"range_min": 5, "range_max": 4}, "range_min"),
    ],
)
def test_bad_input_is_explained(changes, words):
    with pytest.raises(navgym.NavgymError, match=words):
        robot().steer(**{"ranges": [1, 1], "angles": [0, 1], "goal": GOAL, "pose": ORIGIN} | changes)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"mount": (0, 0, 90)}, "radians"),
        ({"mount": (0.1,)}, "mount"),
        ({"upside_down": "no"}, "upside_down"),
        ({"no_return": True}, "no_return"),
        ({"no_return": "zero"}, "no_return"),
        ({"timeout": 0}, "timeout"),
    ],
)
def test_bad_options_are_explained(options, words):
    with pytest.raises(navgym.NavgymError, match=words):
        robot(**options)


def test_a_turn_rate_for_a_holonomic_pilot_gets_a_warning():
    with pytest.warns(UserWarning, match=r"\(ahead, left\)"):
        robot(max_turn_rate=2.0)


@pytest.mark.parametrize("yaw", [math.pi / 2, -2.5])
@pytest.mark.parametrize("upside_down", [False, True])
def test_the_mount_turns_and_mirrors_the_scan(yaw, upside_down):
    space, upright = scene((1, 0.1, 2, 1), (-2, -3, -1, -0.5)), robot("differential", mount=(0.1, 0.05))
    mounted = robot("differential", mount=(0.1, 0.05, yaw), upside_down=upside_down)
    upright.steer(laser(space, (0.1, 0.05, 0)), ANGLES, GOAL, ORIGIN)
    mounted.steer(laser(space, (0.1, 0.05, yaw), -ANGLES if upside_down else ANGLES), ANGLES, GOAL, ORIGIN)
    assert mounted.distances == pytest.approx(upright.distances, abs=0.05) and upright.distances[0, 0] < 1


def test_a_reading_of_range_min_is_a_measurement():
    pilot, ranges = robot("differential"), np.where(np.abs(ANGLES) < 0.1, np.float32(0.45), np.inf)
    pilot.steer(ranges, ANGLES, GOAL, ORIGIN, range_min=0.45)
    assert pilot.distances[0, 0] == pytest.approx(0.15, abs=0.01)


def test_speckle_is_dropped_and_a_return_that_comes_again_is_kept():
    pilot, ahead = robot("differential"), []
    for reading in (math.inf, 1.0, 2.0, 0.6, 1.5, 1.5, math.inf):
        pilot.steer(np.where(np.abs(ANGLES) < 1e-6, reading, np.inf), ANGLES, GOAL, ORIGIN)
        ahead.append(pilot.distances[0, 0])
    assert ahead == pytest.approx([5, 5, 5, 5, 5, 1.2, 1.2], abs=0.02)


@pytest.mark.parametrize("radius", [0.1, 0.6])
def test_a_walkers_speed_does_not_depend_on_the_robots_size(radius):
    pilot = ScanPilot(heading_policy(), radius=radius, max_speed=radius * 3)
    for step in range(6):
        x = 2 - 0.15 * step
        pilot.steer(Floor(discs=[(x, 0.3)]).cast(0j, ANGLES), ANGLES, GOAL, ORIGIN)
    still, moving = pilot.distances[:, 0]
    assert moving == pytest.approx(still * radius * 3 / (radius * 3 + 1.5), rel=0.1)


@pytest.mark.parametrize(
    ("name", "walker"), [("positive_1", (-17, 5)), ("demo_stationary_simple_environment", (-72, 76))]
)
def test_real_scans_of_a_still_room_give_steady_commands_and_no_movers(name, walker, shared_data):
    with pytest.importorskip("rosbags.highlevel").AnyReader([shared_data / "scans" / f"{name}.bag"]) as bag:
        scans = [bag.deserialize(data, link.msgtype) for link, _, data in itertools.islice(bag.messages(), 300)]
    angles = scans[0].angle_min + scans[0].angle_increment * np.arange(len(scans[0].ranges))
    frozen = (np.degrees(angles) > walker[0]) & (np.degrees(angles) < walker[1])
    pilot, turns, movers = ScanPilot("general-diffdrive", radius=0.2, max_speed=0.5, max_turn_rate=2.0), [], []
    for scan in scans:
        stamp = scan.header.stamp.sec + 1e-9 * scan.header.stamp.nanosec
        limits = {"range_min": scan.range_min, "range_max": scan.range_max}
        ranges = np.where(frozen, scans[0].ranges, scan.ranges)
        turns.append(pilot.steer(ranges, angles, (5, 0), ORIGIN, time=stamp, **limits).turn_rate)
        movers.append((np.hypot(*pilot.movers[:, 2:4].T) > 0.5).any())
    assert np.std(turns[45:]) <= 0.1 and np.mean(movers) <= 0.02  # at first it turns, to see what is behind it
