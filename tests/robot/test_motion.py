import dataclasses
import math

import numpy as np
import pytest
import shapely

from navgym import Region, load_robot
from navgym.filters import Shield
from navgym.level.generators import obstacle_field
from navgym.scenarios.registry import SCENARIOS, make_scenario
from navgym.sim.score import Outcome
from navgym_agents import load_controller
from tests.envs import scenes
from tests.robot.scenes import FORK, robot, room, shape_of, standing, started

WORLDS = pytest.mark.parametrize("world", ["batched", "pymunk"])


def drive(simulation, action, steps):
    for _ in range(steps):
        simulation.step(np.tile(action, (len(simulation.robots), 1)))
    return simulation.bodies.position[0, 0], simulation.bodies.heading[0, 0], simulation.score.outcome[0, 0]


def test_speed_and_turn_rate_keep_their_limits_also_in_reverse():
    simulation = started(robot(max_acceleration=1.0, max_turn_acceleration=2.0), room())
    assert drive(simulation, (-1, 0), 10)[0] == pytest.approx([-(0.1 + 0.2 + 0.3 + 0.4 + 6 * 0.5) / 10, 0])
    drive(simulation, (0, 0), 5)
    assert drive(simulation, (0, 1), 12)[1] == pytest.approx((sum(range(11)) * 0.2 + 2 * 2.0) / 10)


def test_a_car_drives_its_turning_circle_and_cannot_turn_on_the_spot():
    simulation = started(load_robot("f1tenth"), room())
    assert drive(simulation, (0, 1), 5)[1] == 0
    places = [drive(simulation, (0.2, 1), 1)[0].copy() for _ in range(100)]
    assert np.hypot(*(np.array(places) - (0, 0.74)).T) == pytest.approx(0.74, abs=1e-3)


@WORLDS
@pytest.mark.parametrize(("door", "outcome"), [(0.46, Outcome.RUNNING), (0.43, Outcome.COLLISION)])
def test_the_width_decides_at_a_door(world, door, outcome):
    simulation = started(robot(), room((1, door / 2, 1.2, 8), (1, -8, 1.2, -door / 2)), world)
    place, _, result = drive(simulation, (1, 0), 20)
    assert (result, place[0]) == (outcome, pytest.approx(2 if door > 0.44 else 1 - 0.31, abs=0.006))


@WORLDS
def test_a_corner_touches_a_wall_while_turning_on_the_spot(world):
    _, yaw, outcome = drive(started(robot(), room((-2, 0.3, 2, 1)), world), (0, 1), 8)
    touching = math.asin(0.3 / math.hypot(0.31, 0.22)) - math.atan2(0.22, 0.31)
    assert (outcome, yaw) == (Outcome.COLLISION, pytest.approx(touching, abs=0.015))


@WORLDS
def test_a_post_goes_between_the_prongs_of_a_fork(world):
    place, _, outcome = drive(started(robot(footprint=FORK), room(pillars=[(1, 0, 0.05)]), world), (1, 0), 12)
    assert (outcome, place[0]) == (Outcome.COLLISION, pytest.approx(1 - 0.05 - 0.1, abs=0.006))


@WORLDS
@pytest.mark.parametrize(
    ("kind", "height", "outcome", "reach"),
    [
        ("hazard", None, Outcome.HAZARD, 0.31),
        ("floor", 1.0, Outcome.COLLISION, 0.31),
        ("floor", -3.0, Outcome.FALL, 0.0),
    ],
)
def test_terrain_stops_an_outline(world, kind, height, outcome, reach):
    level = room(regions=[Region(kind, shapely.box(1, -2, 3, 2), height=height)])
    place, _, result = drive(started(robot(), level, world), (0.7, 0), 20)
    assert (result, place[0]) == (outcome, pytest.approx(1 - reach, abs=0.006))


def test_a_holonomic_outline_keeps_its_yaw():
    simulation = started(robot(drive="holonomic"), room((-2, 1, 2, 2)), headings=math.pi / 2)
    for _ in range(12):
        simulation.step(simulation.robots.actions_for(np.array([[0.0, 1.0]])))
    assert simulation.bodies.position[0, 0] == pytest.approx([0, 1 - 0.31], abs=0.006)


@pytest.mark.parametrize(("side", "outcome"), [(0.53, Outcome.RUNNING), (0.51, Outcome.COLLISION)])
def test_the_outline_decides_beside_a_person(side, outcome):
    assert drive(started(robot(), room(), walkers=standing((2, side))), (1, 0), 35)[2] == outcome


@pytest.mark.parametrize(("side", "outcome"), [(0.45, Outcome.RUNNING), (0.43, Outcome.COLLISION)])
def test_two_outlines_pass_or_touch(side, outcome):
    simulation = started(robot(), room(), starts=[(0, 0), (1.9, side)], headings=[0, math.pi])
    assert drive(simulation, (1, 0), 20)[2] == outcome


@pytest.mark.parametrize("own", [load_robot("f1tenth"), robot(footprint=FORK), load_robot("turtlebot4")], ids=str)
def test_both_worlds_stop_where_shapely_sees_a_touch(own):
    rng = np.random.default_rng(1)
    level = room((0.8, -2, 1, 0.2), (-1.2, -1, -0.7, 2), (-2, 0.9, 2, 1), pillars=[(0.2, -0.7, 0.1), (0.75, 0.5, 0.03)])
    solid = shapely.union_all(
        [level.unwalled.boundary, *(shapely.Point(x, y).buffer(r, 64) for x, y, r in level.pillars)]
    )
    actions, ends = rng.uniform(-1, 1, (4, 12, 2)).repeat(15 if own.footprint else 60, axis=0), []
    for world in ("batched", "pymunk"):
        simulation = started(own, level, world, copies=12)
        for action in actions:
            simulation.step(action)
        bodies, touched = simulation.bodies, simulation.score.outcome[:, 0] == Outcome.COLLISION
        poses = zip(bodies.position[:, 0] @ [1, 1j], bodies.heading[:, 0], strict=True)
        gaps = np.array([shape_of(own, *pose).distance(solid) for pose in poses])
        assert touched.sum() >= 3 and gaps.min() > 0 and gaps[touched].max() < 0.006
        assert simulation.score.wall_gap[~touched, 0] == pytest.approx(gaps[~touched], abs=1e-3)
        ends.append(bodies.position.copy())
    assert ends[0] == pytest.approx(ends[1], abs=0.006)


@pytest.mark.parametrize("name", ["jackal", "f1tenth", "turtlebot4"])
@pytest.mark.parametrize("latency", [0.0, 0.25])
def test_a_shielded_robot_that_sees_all_round_touches_nothing_whatever_it_is_told(name, latency):
    rng, own = np.random.default_rng(2), load_robot(name)
    own = dataclasses.replace(own, lidar=dataclasses.replace(own.lidar, fov=360, beams=720, noise=0.0))
    level = obstacle_field(np.random.default_rng(0), 6, 7.0)
    start = make_scenario("obstacles", robot=own).mesh(level, 0.05).sample(rng, 1)[0]
    outcomes = []
    for guard in (Shield().trimmed, lambda _, actions: actions):
        simulation = started(own, level, starts=start, copies=16, latency=latency, time_limit=99.0)
        for actions in rng.uniform((-0.6, -1), 1, (20, 16, 2)).repeat(10, axis=0):
            simulation.step(guard(simulation.robots, actions))
        outcomes.append(((simulation.score.outcome == Outcome.COLLISION).sum(), simulation.score.path_length.mean()))
    (touches, travelled), (unshielded, _) = outcomes
    assert touches == 0 and travelled > 1 and unshielded >= 4


def test_a_robot_does_not_back_into_what_it_has_not_seen_or_has_left_behind():
    own = robot(lidar={"fov": 180, "mount": [0.3, 0]}, max_acceleration=2.0)
    simulation = started(own, room((-1, -2, -0.5, 2), (1.2, -2, 1.4, 2)), time_limit=99.0)

    def go(action, steps):
        for _ in range(steps):
            simulation.step(Shield().trimmed(simulation.robots, np.array([action])))
        return simulation.bodies.position[0, 0, 0]

    assert -0.13 < go((-1, 0), 20) <= 0
    go((0.1, 0), 5)
    go((0, 0), 10)  # it has not got away, so now it may turn where it has not seen
    go((0, 1), 16)  # half a turn
    assert go((-1, 0), 40) > 0.8 and 0 < simulation.score.wall_gap[0, 0] < 0.06
    assert simulation.score.outcome[0, 0] == Outcome.RUNNING


@pytest.mark.parametrize("name", [name for name in SCENARIOS.entries if name not in ("wander", "bridge")])
def test_every_scenario_takes_a_robot(name):
    simulation = scenes.started(make_scenario(name, robot="turtlebot4", **scenes.quick(name)).cases("test", [0]))
    controller, start = load_controller("general-robot"), simulation.bodies.position.copy()
    controller.reset(np.ones(len(simulation.robots), bool))
    for _ in range(25):
        simulation.step(simulation.robots.decide(controller))
    assert np.abs(simulation.robots.observation).max() <= 1 and np.isfinite(simulation.rewards()).all()
    assert np.abs(simulation.bodies.position - start)[:, : simulation.pool.robots].max() > 0.05
