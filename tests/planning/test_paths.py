"""The grid A* and its follower, against the navmesh's exact paths."""

import math

import numpy as np
import pymunk
import pytest
import shapely

import navgym
from navgym.geometry import as_complex
from navgym.planning.from_goal import new_goal_search, path_from, resume
from navgym.planning.search import SEARCHING, pop, push
from navgym.planning.segments import SEGMENT
from navgym_agents import Pilot
from navgym_agents.pilot.space.fixed_shapes import FixedShapes
from navgym_agents.pilot.space.planner import Planner
from tests.memory.test_memory import RADIUS, Bot, ranges_to


def random_walls(rng, count=5):
    middles, halves = rng.uniform(-3, 3, (count, 2)), rng.uniform(-2, 2, (count, 2))
    return np.stack([middles - halves, middles + halves], axis=1)


def shortest(walls, start, goal, radius):
    regions = [navgym.Region("wall", shapely.LineString(wall).buffer(1e-3)) for wall in walls]
    return navgym.NavMesh(navgym.Level(shapely.box(-999, -999, 999, 999), regions), radius).path(start, goal).length


def search_among(walls, radius):
    segments = np.zeros(len(walls), SEGMENT)
    segments["start"], segments["span"] = as_complex(walls[:, 0]), as_complex(walls[:, 1] - walls[:, 0])
    return new_goal_search(Planner(FixedShapes(pymunk.Space(), bool), radius, bool, segments).search.walls)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("start_at", "goal_at"), [(5.5, 5.5), (5.5, 12), (12, 5.5), (40, 900)])
def test_paths_among_walls_are_clear_and_nearly_shortest_wherever_their_ends_lie(seed, start_at, goal_at):
    rng = np.random.default_rng(seed)
    walls, way = random_walls(rng), np.exp(1j * rng.uniform(0, math.tau))
    start, goal, search = -start_at * way, goal_at * way, search_among(walls, 0.2)
    first = SEARCHING
    while first == SEARCHING:
        search.search.frontier["budget"] = 20  # so that it is taken up again and again
        first = resume(search, start, goal)
    places = path_from(search, start, first)["place"]
    line = shapely.LineString(np.column_stack([places.real, places.imag]))
    assert (places[0], places[-1]) == (start, goal)
    assert line.distance(shapely.MultiLineString(walls.tolist())) > 0.195
    exact = shortest(walls, (start.real, start.imag), (goal.real, goal.imag), 0.3)
    assert line.length < exact + 0.08 * min(exact, 15)


@pytest.mark.parametrize("seed", range(4))
def test_so_are_paths_among_points_on_the_same_walls(seed):
    rng = np.random.default_rng(seed)
    walls, bot = random_walls(rng), Bot()
    for place in 0.9 * np.add.outer(np.arange(-6, 7), 1j * np.arange(-6, 7)).ravel():
        bot.position = place
        bot.sense(ranges_to(walls, place))
    bot.position = -5.5 + 0j
    bot.aim(5.5)
    assert bot.route.distance(shapely.MultiLineString(walls.tolist())) > RADIUS
    assert bot.route.length < 1.1 * shortest(walls, (-5.5, 0), (5.5, 0), 2 * RADIUS)


def walked(walls, start, goal, seconds):
    space, body = pymunk.Space(), pymunk.Body(1, math.inf)
    body.position, track = start, [start]
    space.add(body, pymunk.Circle(body, 0.3), *(pymunk.Segment(space.static_body, *wall, 0) for wall in walls))
    pilot = Pilot(space, body, "general", max_speed=3)
    while pilot.status != "arrived" and len(track) < 10 * seconds:
        body.velocity = pilot.steer(goal)
        space.step(0.1)
        track.append(tuple(body.position))
    assert pilot.status == "arrived" and math.dist(body.position, goal) < 0.1
    return shapely.LineString(track)


@pytest.mark.parametrize(("start", "goal"), [((0, 0), (20, 0)), ((-40, 2), (11, 0)), ((9, 0), (70, -30))])
def test_a_bot_goes_round_a_lone_wall_to_a_goal_far_beyond_it(start, goal):
    wall = [((10, -10), (10, 3))]
    assert walked(wall, start, goal, 40).length < 1.05 * shortest(wall, start, goal, 0.3) + 1


def test_a_bot_never_enters_a_dead_end_that_it_knows_of():
    bay = [((10, -10), (30, -10)), ((30, -10), (30, 10)), ((30, 10), (10, 10))]
    assert not walked(bay, (0, 0), (33, 0), 30).intersects(shapely.box(10, -10, 30, 10))


def test_the_heap_sorts():
    keys, heap = np.random.default_rng(0).integers(0, 50, 200), np.empty(200, np.int64)
    for size, key in enumerate(keys):
        push(heap, size, key)
    assert [pop(heap, size) for size in range(200, 0, -1)] == sorted(keys)
