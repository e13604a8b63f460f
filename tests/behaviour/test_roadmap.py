from types import SimpleNamespace

import numpy as np
import pytest
import shapely

from navgym import Level, NoPath, Region, load_level
from navgym.behaviour import Roadmap, cover_time
from navgym.behaviour.exploring import Trails
from navgym.level.edges import outline
from navgym.level.generators import rooms


def reachable_area(level, radius, point):
    """All that a disc can touch, from shapely's own buffers."""
    parts = shapely.get_parts(level.walkable.buffer(-radius))
    return min(parts, key=shapely.Point(point).distance).buffer(radius).intersection(level.walkable)


def share_seen(level, nodes, area):
    """Exactly: from each node, every wall that faces it casts a shadow."""
    unseen, (start, end) = area, outline(level.walkable, blocks_inside=False).transpose(1, 0, 2)
    far = 4 * np.hypot(*np.ptp(start, axis=0))
    for node in nodes:
        a, b = start - node, end - node
        facing = a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0] < -1e-9
        a, b = a[facing], b[facing]
        rays = [ends / np.hypot(*ends.T)[:, None] for ends in (a, b)]
        middle = (rays[0] + rays[1]) / np.hypot(*(rays[0] + rays[1]).T)[:, None]
        shadows = shapely.polygons(node + np.stack([a, b, far * rays[1], far * middle, far * rays[0]], axis=1))
        shadows = shadows[shapely.intersects(unseen, shadows)]
        unseen = unseen.intersection(shapely.union_all(shapely.buffer(shadows, 1e-6, quad_segs=1)))
    return 1 - unseen.area / area.area


def check(level, radius):
    roadmap = Roadmap(level, radius)
    assert share_seen(level, roadmap.nodes, reachable_area(level, radius, roadmap.nodes[0])) >= 0.999
    for (a, b), path in zip(roadmap.edges, roadmap.paths, strict=True):
        assert np.allclose(path[[0, -1]], roadmap.nodes[[a, b]], atol=1e-6)
        line = shapely.LineString(path)
        assert level.walkable.contains(line) and level.walkable.boundary.distance(line) > 0.98 * radius
    joined = {0}
    for _ in roadmap.nodes:
        joined |= {other for node in joined for _, other in roadmap.links[node]}
    assert len(joined) == len(roadmap.nodes)


def test_the_oracle_knows_a_shadow():
    level = Level([(0, 0), (4, 0), (4, 2), (2, 2), (2, 4), (0, 4)])
    assert share_seen(level, np.array([(3.0, 1.0)]), level.walkable) == pytest.approx(1 - 2 / 12, abs=1e-4)


@pytest.mark.parametrize("seed", range(2))
def test_generated_rooms_are_seen_and_walkable(seed):
    check(rooms(np.random.default_rng(seed), 24.0), 0.3)


@pytest.mark.parametrize(("name", "radius"), [("ros/turtlebot3_world/map.yaml", 0.15), ("movingai/den312d.map", 0.3)])
def test_real_maps_are_seen_and_walkable(shared_data, name, radius):
    check(load_level(shared_data / name), radius)


def test_a_convex_room_needs_one_node():
    roadmap = Roadmap(Level([(0, 0), (4, 0), (4, 4), (0, 4)]))
    assert np.allclose(roadmap.nodes, [(2, 2)], atol=0.05) and cover_time(roadmap) == 0


def test_a_pit_with_no_way_back_is_left_out():
    level = Level([(0, 0), (9, 0), (9, 4), (0, 4)], [Region("floor", [(6, 0), (9, 0), (9, 4), (6, 4)], height=-1)])
    assert Roadmap(level).area.bounds[2] <= 6


def test_no_room():
    with pytest.raises(NoPath, match="room"):
        Roadmap(Level([(0, 0), (1, 0), (1, 1)]), 2.0)


def test_an_edge_is_chosen_by_inverse_square_weight_and_then_weighs_more():
    star = SimpleNamespace(edges=range(3), links=[[(0, 1), (1, 2), (2, 3)]])
    trails, chosen = Trails(star, np.random.default_rng(0), bias=2), np.zeros(3)
    assert trails.weights.tolist() == [1, 1, 1]
    for _ in range(4000):
        trails.weights[:] = 1, 2, 4
        trails.choose(0)
        chosen += trails.weights - (1, 2, 4)
    assert np.allclose(chosen / 4000, np.array([16, 4, 1]) / 21, atol=0.02)


def test_weights_cover_the_edges_at_least_twice_as_soon_as_chance():
    roadmap = Roadmap(rooms(np.random.default_rng(2), 24.0))
    weighted, uniform = (np.mean([cover_time(roadmap, 8, bias, seed) for seed in range(50)]) for bias in (2, 0))
    assert uniform >= 2 * weighted
