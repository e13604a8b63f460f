import numpy as np
import pytest
from numpy.testing import assert_allclose

from navgym import Level, NavgymError, Region
from navgym_agents.steering import (
    Vehicles,
    arrive,
    avoid_nearest,
    avoid_obstacles,
    avoid_rvo,
    by_priority,
    by_weights,
    follow_path,
    seek,
    separate,
)

HALL = [(-10, -10), (10, -10), (10, 10), (-10, 10)]
BOX = Level(HALL, [Region("wall", [(1, -2), (2, -2), (2, 0.5), (1, 0.5)])])


def test_a_step_is_forward_euler_within_both_limits():
    vehicles = Vehicles([(0, 0)] * 2, [(0, 0), (0.9, 0)], mass=2, max_force=5, dt=0.1)
    vehicles.step([(30, 40), (4, 0)])
    assert_allclose(vehicles.velocity, [(0.15, 0.2), (1, 0)])
    assert_allclose(vehicles.position, [(0.015, 0.02), (0.1, 0)])


def test_the_frame_follows_the_velocity_and_outlasts_a_stop():
    vehicles = Vehicles([(0, 0)], [(0.3, 0.4)], dt=0.5)
    vehicles.step([(-0.6, -0.8)])
    assert_allclose(vehicles.velocity, 0, atol=1e-12)
    assert_allclose([vehicles.forward[0], vehicles.side[0]], [(0.6, 0.8), (0.8, -0.6)])


def test_seek():
    assert_allclose(seek(Vehicles([(1, 1)], [(1, 0)], max_speed=2), (4, 5)), [(0.2, 1.6)])


def test_arrive_slows_in_proportion_to_the_distance():
    vehicles = Vehicles([(-9, 0), (-1, 0), (0, 0)], (0.5, 0), max_speed=2)
    assert_allclose(arrive(vehicles, (0, 0), slowing_distance=4), [(1.5, 0), (0, 0), (-0.5, 0)])


def test_path_following_corrects_only_those_who_stray_or_turn_back():
    vehicles = Vehicles([(2, 0.2), (2, 1), (2, 0)], [(1, 0), (1, 0), (-1, 0)])
    assert_allclose(follow_path(vehicles, [(0, 0), (10, 0)]), [(0, 0), (0.5**0.5 - 1, -(0.5**0.5)), (2, 0)])


def test_path_following_rounds_a_corner_and_stops_at_the_end():
    vehicles, passed = Vehicles([(0, 0)]), []
    for _ in range(250):
        vehicles.step(5 * follow_path(vehicles, [(0, 0), (6, 0), (6, 6)]))
        passed.append(vehicles.position[0])
    assert np.minimum(np.abs(np.array(passed)[:, 1]), np.abs(np.array(passed)[:, 0] - 6)).max() < 0.6
    assert_allclose(passed[-1], (6, 6), atol=0.01)


def test_separation_is_one_over_distance_within_the_neighbourhood():
    ahead, beside, behind, far = (0.5, 0), (0, 0.25), (-0.5, 0), (1.5, 0)
    vehicles = Vehicles([(0, 0), ahead, beside, behind, far], (1, 0))
    assert_allclose(separate(vehicles, distance=1, field_of_view=270)[0], (-2, -4))
    assert_allclose(separate(vehicles, distance=1, field_of_view=360)[0], (0, -4))


def test_only_the_soonest_collision_is_dodged():
    closer_but_later, sooner = (1.5, -0.2), (2.4, 0.2)
    vehicles = Vehicles([(0, 0), closer_but_later, sooner], [(1, 0), (0.5, 0), (-1, 0)])
    assert_allclose(avoid_nearest(vehicles)[0], (0, -1), atol=1e-12)
    assert_allclose(avoid_nearest(Vehicles([(0, 0), closer_but_later], [(1, 0), (0.5, 0)]))[0], (0, 1), atol=1e-12)
    assert not avoid_nearest(vehicles, horizon=0.5)[0].any()


def test_rvo_asks_nothing_of_those_who_will_miss():
    assert not avoid_rvo(Vehicles([(0, 0), (2, 1)], [(1, 0), (-1, 0)])).any()


def test_rvo_takes_both_just_out_of_the_cone():
    vehicles = Vehicles([(0, 0), (2, 0.1)], [(1, 0), (-1, 0)])
    velocity = vehicles.velocity + avoid_rvo(vehicles)
    closing = velocity[0] - velocity[1]
    miss = abs(2 * closing[1] - 0.1 * closing[0]) / np.hypot(*closing)
    assert 0.68 < miss < 0.9
    assert velocity[0, 1] == pytest.approx(-velocity[1, 1])  # so near head-on, the samples may favour either side


def test_rvo_passes_on_the_clearly_nearer_side():
    vehicles = Vehicles([(0, 0), (2, 0.3)], [(1, 0), (-1, 0)])
    velocity = vehicles.velocity + avoid_rvo(vehicles)
    assert velocity[0, 1] < 0 < velocity[1, 1]


def test_a_free_rectangle_asks_nothing():
    vehicles = Vehicles([(-3, 0), (0, 0.81), (0, 0.79)], (1, 0), level=BOX)
    steering = avoid_obstacles(vehicles, vehicles.position + np.array([9, 0]))
    assert steering.any(axis=1).tolist() == [False, False, True]


def test_a_blocked_vehicle_seeks_the_nearest_visible_node_ahead():
    behind, hidden, further, right = (-0.5, 0), (2.4, 0), (0.3, -4), (0.7, 2.4)
    steering = avoid_obstacles(Vehicles([(0, 0)], (1, 0), level=BOX), (9, 0), nodes=[behind, hidden, further, right])
    assert_allclose(steering, [(0.28 - 1, 0.96)])


def test_without_a_roadmap_the_nodes_are_off_the_corners():
    steering = avoid_obstacles(Vehicles([(0, 0)], (1, 0), level=BOX), (9, 0), margin=0.2)
    assert_allclose(steering, [np.array([0.5, 1]) / 1.25**0.5 - (1, 0)])


def test_combinations():
    urgent, usual = np.array([(0, 0), (0, 1)]), np.array([(1, 0), (1, 0)])
    assert_allclose(by_priority((3, urgent), (2, usual)), [(2, 0), (0, 3)])
    assert_allclose(by_weights((3, urgent), (np.array([2, 4]), usual)), [(2, 0), (4, 3)])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Vehicles([(0, 0)], mass=0), "mass"),
        (lambda: Vehicles([(0, np.nan)]), "finite"),
        (lambda: follow_path(Vehicles([(0, 0)]), [(1, 1), (1, 1)]), "two different"),
        (lambda: by_weights(np.zeros((1, 2))), "pairs"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(NavgymError, match=words):
        call()
