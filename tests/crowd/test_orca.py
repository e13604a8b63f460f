"""ORCA against RVO2, the reference implementation."""

import numpy as np
import pytest
import shapely

from navgym.crowd import Crowd
from navgym.crowd.avoid import Agents, Avoidance, avoid
from navgym.level.barriers import compile_edges
from navgym.level.edges import Edges, Stop
from navgym.level.level import Level, Region

pyrvo = pytest.importorskip("pyrvo")

BODIES = 20


def pair(vector):
    return vector.x, vector.y


def random_state(rng, area=None):
    """Some agents overlap each other or a wall, and many have no velocity that meets every constraint."""
    points = rng.uniform(-1, 1, (20 * BODIES, 2)) * rng.uniform(3, 7)
    points = points if area is None else points[~shapely.intersects_xy(area, points)]
    speed = rng.uniform(0.5, 2, BODIES)
    velocity = rng.uniform(-0.7, 0.7, (BODIES, 2)) * speed[:, None]
    return points[:BODIES], velocity, rng.uniform(0.15, 0.45, BODIES), speed, rng.uniform(-1.5, 1.5, (BODIES, 2))


def rvo2_step(state, wall_horizon=5.0, obstacles=()):
    simulator = pyrvo.RVOSimulator(0.25, 5.0, 10, 5.0, wall_horizon, 0.3, 1.0)
    for obstacle in obstacles:
        simulator.add_obstacle(shapely.orient_polygons(obstacle).exterior.coords[:-1])
    simulator.process_obstacles()
    for position, velocity, radius, speed, preferred in zip(*state, strict=True):
        index = simulator.add_agent(tuple(position))
        simulator.set_agent_velocity(index, tuple(velocity))
        simulator.set_agent_radius(index, radius)
        simulator.set_agent_max_speed(index, speed)
        simulator.set_agent_pref_velocity(index, tuple(preferred))
    simulator.do_step()
    return simulator, np.array([pair(simulator.get_agent_velocity(index)) for index in range(BODIES)])


def star(rng, centre, size):
    """A polygon with both convex and concave corners."""
    corners = rng.integers(4, 10)
    angles = (np.arange(corners) + rng.uniform(0, 0.8, corners)) * 2 * np.pi / corners
    return shapely.Polygon(centre + size * rng.uniform(0.4, 1, (corners, 1)) * np.c_[np.cos(angles), np.sin(angles)])


def stars(rng):
    return [star(rng, centre, 2.0) for centre in np.array([(-2.5, -2), (2.5, -2), (0, 2.5)])]


def agreement(ours, theirs):
    errors = np.linalg.norm(np.concatenate(ours) - np.concatenate(theirs), axis=1)
    assert len(errors) == 10_000
    return np.mean(errors < 1e-3)


def test_agrees_in_the_open():
    rng, ours, theirs = np.random.default_rng(0), [], []
    for _ in range(500):
        position, velocity, radius, speed, preferred = state = random_state(rng)
        crowd = Crowd(position, radius, speed, velocities=velocity)
        crowd.step(preferred)
        ours.append(crowd.velocities)
        theirs.append(rvo2_step(state)[1])
    assert agreement(ours, theirs) >= 0.999


def crowd_step(state, obstacles, **options):
    position, velocity, radius, speed, preferred = state
    level = Level(shapely.box(-50, -50, 50, 50), [Region("wall", obstacle) for obstacle in obstacles])
    crowd = Crowd(position, radius, speed, level=level, velocities=velocity, **options)
    crowd.step(preferred)
    return crowd.velocities


def test_agrees_around_a_box():
    rng, ours, theirs = np.random.default_rng(1), [], []
    for _ in range(500):
        box = shapely.affinity.rotate(
            shapely.box(*-rng.uniform(0.3, 2, 2), *rng.uniform(0.3, 2, 2)), rng.uniform(0, 90)
        )
        state = random_state(rng, box)
        ours.append(crowd_step(state, [box]))
        theirs.append(rvo2_step(state, 5.0, [box])[1])
    assert agreement(ours, theirs) >= 0.999


def test_agrees_among_walls_cut_as_rvo2_cuts_them():
    """RVO2's tree cuts some faces in two, which changes its answer. Given the same pieces, ours follows."""
    rng, ours, uncut, theirs = np.random.default_rng(2), [], [], []
    for _ in range(500):
        obstacles, wall_horizon = stars(rng), rng.uniform(0.5, 5)
        state = random_state(rng, shapely.union_all(obstacles))
        simulator, velocities = rvo2_step(state, wall_horizon, obstacles)
        vertex, following = simulator.get_obstacle_vertex, simulator.get_next_obstacle_vertex
        pieces = [(pair(vertex(i)), pair(vertex(following(i)))) for i in range(simulator.get_num_obstacle_vertices())]
        *per_agent, preferred = (values[None] for values in state)
        everyone = np.ones((1, BODIES), bool)
        agents = Agents(*per_agent, np.ones((1, BODIES)), everyone, np.zeros(1, np.int64), np.full(1, 0.25))
        walls = compile_edges([Edges(Stop.WALL, np.array(pieces))])
        ours.append(avoid(agents, preferred, everyone, walls, Avoidance(wall_horizon=wall_horizon))[0])
        uncut.append(crowd_step(state, obstacles, wall_horizon=wall_horizon))
        theirs.append(velocities)
    assert agreement(ours, theirs) >= 0.999
    assert agreement(uncut, theirs) >= 0.99
