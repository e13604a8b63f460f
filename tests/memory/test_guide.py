"""guide=memory in the simulation."""

import numpy as np
import pytest
import shapely

import navgym
from navgym.level.level import Region
from navgym.loading import make_controller
from navgym.scenarios.registry import make_scenario
from navgym.sim.case import Walkers
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play
from navgym.sim.simulation import Simulation

TRAP = shapely.box(8, 6, 12, 14).difference(shapely.box(7, 6.5, 11.5, 13.5))


def pool_of(*regions, walkers=None, **options):
    class Trip(navgym.Scenario):
        def case(self, draw):
            level = navgym.Level(shapely.box(0, 0, 40, 20), regions)
            return navgym.Case(level=level, starts=(9, 10), goals=(35, 10), walkers=walkers)

    return CasePool(Trip(**{"guide": "memory"} | options).cases("validation", [0]))


def started(pool):
    simulation = Simulation(pool, 1)
    simulation.reset(np.zeros(1, int), np.zeros(1, int))
    return simulation


@pytest.mark.parametrize("world", ["pymunk", "batched"])
@pytest.mark.parametrize("region", [Region("wall", TRAP), Region("hazard", TRAP), Region("floor", TRAP, height=-3.0)])
def test_it_leads_out_of_a_trap(region, world):
    assert play(pool_of(region), make_controller("orca"), world).success == 1


def test_without_it_the_trap_holds():
    assert play(pool_of(Region("wall", TRAP), guide="none"), make_controller("orca"), "batched").success == 0


@pytest.mark.parametrize("unseen", [shapely.box(25, 2, 26, 20), shapely.box(12.5, 7, 13, 13)], ids=["far", "hidden"])
def test_what_has_not_been_sensed_changes_nothing(unseen):
    bare, more = (started(pool_of(Region("wall", TRAP), *extra)) for extra in ([], [Region("wall", unseen)]))
    np.testing.assert_array_equal(bare.guidance.route(0, 0), more.guidance.route(0, 0))


@pytest.mark.parametrize(("speed", "is_remembered"), [(1e-6, True), (1.0, False)])
def test_only_bodies_that_stand_are_remembered(speed, is_remembered):
    simulation = started(pool_of(walkers=Walkers(starts=[(12, 10)], tours=[[(12, 18)]], speeds=speed, radius=0.3)))
    for _ in range(25):
        simulation.step(np.zeros((1, 2)))
    offsets = simulation.guidance.remembered(0, 0) - (12, 10)
    assert (np.abs(offsets[:, 0]) < 0.4)[np.abs(offsets[:, 1]) < 5].any() == is_remembered


def test_the_time_limit_is_twice_the_usual_unless_given():
    assert pool_of().time_limit == pytest.approx(2 * pool_of(guide="none").time_limit)
    assert pool_of(time_limit=50.0).time_limit == 50


def test_a_case_does_not_depend_on_its_batch_or_on_the_episode_before():
    pool = CasePool(make_scenario("rooms", guide="memory", agents=2).cases("validation", range(2)))
    orca, positions = make_controller("orca"), []
    for worlds, episodes in ((2, [[0, 1]]), (1, [[0], [1]])):
        simulation = Simulation(pool, worlds)
        for cases in episodes:
            simulation.reset(np.arange(worlds), np.array(cases))
            for _ in range(60):
                simulation.step(simulation.robots.decide(orca))
        positions.append(simulation.bodies.position[-1])
    np.testing.assert_array_equal(*positions)


def test_a_robot_remembers_what_its_own_lidar_shows():
    lidar = {"mount": [0.1, 0.05, 1.0], "fov": 90, "beams": 200, "range": 3.4}
    simulation = started(
        pool_of(Region("wall", TRAP), robot={"radius": 0.2, "max_speed": 1, "max_turn_rate": 2, "lidar": lidar})
    )
    points = simulation.guidance.remembered(0, 0)
    offsets = (points - (9.1, 10.05)) @ (1, 1j)
    assert len(points) > 20 and shapely.distance(TRAP.boundary, shapely.points(points)).max() < 1e-4
    assert np.abs(offsets).max() < 3.4 and np.abs(np.angle(offsets) - 1).max() < np.pi / 4 + 1e-4


def test_robots_with_different_lidars_share_a_batch():
    pool = CasePool(make_scenario("barn", guide="memory", robot="random").cases("validation", range(3)))
    simulation = Simulation(pool, 3)
    simulation.reset(np.arange(3), np.arange(3))
    assert len({case.scenario.real_robot.lidar.beams for case in pool.cases}) > 1
    for world, case in enumerate(pool.cases):
        points = shapely.points(simulation.guidance.remembered(world, 0))
        pillars = shapely.multipoints(case.level.pillars[:, :2])
        gaps = np.minimum(
            shapely.distance(pillars, points) - 0.075, shapely.distance(case.level.bounds.boundary, points)
        )
        assert len(gaps) > 20 and np.abs(gaps).max() < 0.05


@pytest.mark.parametrize("name", ["chase", "circle-crossing", "gather", "swap"])
def test_it_serves_teams_moving_goals_and_the_open_plane(name):
    simulation = started(CasePool(make_scenario(name, guide="memory").cases("validation", [0])))
    for _ in range(5):
        simulation.step(np.full((len(simulation.robots), simulation.scenario.action_size), 0.5))
    robots = simulation.robots
    assert np.isfinite(robots.observation).all()
    assert (robots.rows(simulation.aims.remaining) > np.hypot(*(robots.waypoint - robots.position).T) - 1e-3).all()
