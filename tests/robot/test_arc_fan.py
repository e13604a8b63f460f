import math

import numpy as np
import pytest
import shapely

from navgym import load_robot
from navgym.robot import arc_fan
from navgym.robot.arc_table import CELL, PADDINGS, ArcShape, arc_angles
from navgym.sim.case import Walkers
from tests.robot.scenes import FORK, robot, room, shape_of, started

ARCS, RANGE = 32, 3.0


def channels(simulation):
    return simulation.robots.observation[0, : ARCS * len(arc_fan.CHANNELS)].reshape(-1, ARCS)


def swept(own, angle, obstacles, padding):
    """How far the outline gets along an arc before it is within `padding` of the obstacles, and the arc's end."""
    turn_length = ArcShape.of(own).turn_length
    end = min(RANGE, math.pi * turn_length / max(abs(math.sin(angle)), 1e-9))
    along = np.arange(0, end, 0.003)
    yaws = along * math.sin(angle) / turn_length
    places = np.concatenate([[0], np.cumsum(0.003 * math.cos(angle) * np.exp(1j * (yaws[1:] + yaws[:-1]) / 2))])
    corners = own.corners * np.exp(1j * yaws)[:, None] + places[:, None]
    coordinates = np.stack([corners.real, corners.imag], axis=-1)
    shapes = shapely.polygons(coordinates) if own.footprint else shapely.points(coordinates[:, 0])
    near = shapely.dwithin(obstacles, shapes, padding + own.rounding)
    return along[near.argmax()] if near.any() else RANGE


@pytest.mark.parametrize(
    "own", [load_robot("jackal"), load_robot("f1tenth"), robot(footprint=FORK), load_robot("turtlebot4")], ids=str
)
def test_the_fan_agrees_with_shapely_sweeps_within_a_cell_and_never_lets_the_outline_touch(own):
    rng, simulation = np.random.default_rng(0), started(own, room())
    around, blocked = simulation.outlined.lidars.around, 0
    for _ in range(2):
        points = rng.uniform(-2.2, 2.2, (40, 2))
        points = points[shapely.distance(shape_of(own), shapely.points(points)) > PADDINGS[1] + CELL]
        around.points[0, 0, : len(points)], around.is_fixed[:], around.point_count[:] = (
            points @ [1, 1j],
            True,
            len(points),
        )
        obstacles = shapely.multipoints(points)
        shapely.prepare(obstacles)
        readings = channels(simulation)
        for padding, distances in zip(PADDINGS, readings[:2] ** 2 * RANGE, strict=True):
            for angle, distance in zip(arc_angles(ArcShape.of(own), ARCS), distances, strict=True):
                rounding = 2 * math.sqrt(distance * RANGE) / 255 + 0.01
                assert distance <= swept(own, angle, obstacles, max(padding - CELL, 0.0)) + 1e-6
                assert distance >= swept(own, angle, obstacles, padding + CELL) - rounding
                blocked += distance < RANGE
    assert blocked > 60


def test_the_simulated_lidar_feeds_the_fan_through_its_mount():
    own = robot(lidar={"mount": [0.2, -0.1, 2.0], "beams": 720})
    free = channels(started(own, room((1.5, -3, 2, 3), (-1.3, -3, -1, 3))))[arc_fan.FREE_WAY] ** 2 * RANGE
    assert free[[0, ARCS // 2]] == pytest.approx([1.5 - 0.33, 1 - 0.33], abs=CELL + 0.01)


def test_a_wall_within_the_padding_closes_only_the_arcs_that_lead_into_it():
    readings = channels(started(robot(), room((0.318, -3, 1, 3))))
    assert readings[arc_fan.SPEED, 0] == 0 and readings[arc_fan.SPEED, ARCS // 2] == -1


def test_an_arcs_action_is_the_fastest_from_which_the_robot_stops():
    simulation = started(robot(max_speed=3.0, max_acceleration=1.0), room((1.33, -3, 2, 3)))
    speed = channels(simulation)[arc_fan.SPEED, 0] * 3
    assert speed * 0.1 + speed**2 / 2 == pytest.approx(1.0, abs=0.04)


def test_a_car_has_only_the_arcs_that_it_can_steer():
    readings = channels(started(load_robot("f1tenth"), room()))
    speeds = readings[arc_fan.SPEED] * np.where(readings[arc_fan.SPEED] > 0, 2.0, 1.0)
    radii = np.abs(speeds) / np.maximum(np.abs(readings[arc_fan.TURN]) * 2 / 0.74, 1e-9)
    assert radii.min() == pytest.approx(0.74) and (speeds < 0).any()


@pytest.mark.parametrize(("goal", "meets"), [((2, 7), True), ((2, -7), False)])
def test_a_walker_counts_where_it_will_be(goal, meets):
    simulation = started(
        robot(),
        room(),
        walkers=Walkers(starts=[(2, -2 - np.sign(goal[1]))], tours=[[goal]], speeds=1.0, radius=0.3),
        walkers_see_robot=False,
    )
    for _ in range(10):
        simulation.step(np.zeros((1, 2)))
    readings = channels(simulation)
    assert readings[arc_fan.FREE_WAY, 0] == 1 and (readings[arc_fan.PASSING, 0] < 0.3) == meets


def test_noise_and_dropouts_are_as_the_file_says():
    clean, noisy = (
        started(robot(lidar={"beams": 4000, **keys}), room((1, -8, 2, 8))).outlined.lidars.rig.ranges[0, 0]
        for keys in ({}, {"noise": 0.02, "dropouts": 0.1})
    )
    assert clean[2000] == pytest.approx(1) and clean[0] == np.inf
    assert np.isnan(noisy).mean() == pytest.approx(0.1, abs=0.015)
    assert np.nanstd(noisy[1500:2500] - clean[1500:2500]) == pytest.approx(0.02, rel=0.1)


def test_a_walker_is_estimated_from_its_legs_and_taken_to_go_on_out_of_view():
    walker = Walkers(starts=[(2.5, 1.5)], tours=[[(-7, 1.5)]], speeds=1.0, radius=0.3)
    simulation = started(robot(lidar={"fov": 180}), room(), walkers=walker, walkers_see_robot=False)
    around, counts = simulation.outlined.lidars.around, []
    for step in range(65):
        simulation.step(np.zeros((1, 2)))
        counts.append(around.mover_count[0, 0])
        if 10 <= step < 35:
            mover, place = around.movers[0, 0, 0], simulation.bodies.position[0, 1] @ [1, 1j]
            assert abs(mover["centre"] - place) < 0.4 and abs(mover["velocity"] + 1) < 0.35
    assert counts[0] == 0 and counts[10:50] == [1] * 40 and counts[-1] == 0


def test_a_sweep_that_takes_time_bends_the_scan_but_not_what_the_robot_makes_of_it():
    own = robot(lidar={"sweep_time": 0.1, "age": 0.05})
    simulation = started(own, room((2, -8, 3, 8)))
    for _ in range(3):
        simulation.step(np.array([[0.0, 1.0]]))
    lidars, yaw = simulation.outlined.lidars, simulation.bodies.heading[0, 0]
    raw = lidars.rig.ranges[0, 0] * np.exp(1j * (own.lidar.angles + yaw))
    points = lidars.around.points[0, 0, : lidars.around.point_count[0, 0]]
    assert np.abs(raw[np.abs(raw) < 3].real - 2).max() > 0.2
    assert np.abs(points[np.abs(points) < 3].real - 2).max() < 0.02


def test_drifting_odometry_moves_what_the_robot_remembers():
    def remembered_post(drift):
        simulation = started(robot(lidar={"fov": 180}, odometry_drift=drift), room(pillars=[(1, 1, 0.1)]))
        for _ in range(25):
            simulation.step(np.array([[1.0, 0.0]]))
        around = simulation.outlined.lidars.around
        points = around.points[0, 0, : around.point_count[0, 0]]
        return np.abs(np.abs(points[np.abs(points - (1 + 1j)) < 0.6] - (1 + 1j)) - 0.1).max()

    assert remembered_post(0.0) < 0.005 < 0.02 < remembered_post(0.1)
