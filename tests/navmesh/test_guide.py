import pickle

import numpy as np
import pytest
import shapely

from navgym.body import Body
from navgym.errors import NavgymError, NoPath
from navgym.level.barriers import compile_level
from navgym.level.generators import ragged, rooms
from navgym.level.level import Level, Region
from navgym.navmesh import Guide, NavMesh
from navgym.world.motion import slide
from tests.navmesh.levels import clearance, hills, jumble, ledge_level, room, wall

BODY = Body()
MAKERS = {
    "jumble": jumble,
    "far": lambda seed: jumble(seed, offset=5e6),
    "rooms": lambda seed: rooms(np.random.default_rng(seed)),
    "ragged": lambda seed: ragged(np.random.default_rng(seed)),
    "hills": hills,
}


def meshes_of(level):
    return NavMesh(level, 0.45, body=BODY), NavMesh(level, body=BODY)


def guide_for(level, start, goal):
    guide = Guide([meshes_of(level)], 1)
    guide.assign([0], [0], [start], [goal])
    return guide


def norms(vectors):
    return np.linalg.norm(vectors, axis=-1)


def drive(guide, level, starts, goals, step):
    """Step straight at the waypoints under the world's motion rule. Returns steps taken, touches and `remaining`."""
    barriers, positions = compile_level(level, BODY), np.array(starts, float)
    steps, touches, remaining = np.zeros(len(starts)), np.zeros(len(starts)), []
    for _ in range(round(150 / step)):
        active = norms(positions - goals) > max(0.3, 0.6 * step)
        waypoints, left = guide.update(positions, active)
        remaining.append(left)
        if not active.any():
            return steps, touches, np.array(remaining)
        for row in np.flatnonzero(active):
            way = waypoints[row] - positions[row]
            assert norms(way) >= 0.02
            *positions[row], touched = slide(barriers, 0, *positions[row], *(way * step / norms(way)), BODY.radius)
            steps[row], touches[row] = steps[row] + 1, touches[row] + bool(touched)
    raise AssertionError(f"Stuck at {positions[active]} on the way from {starts[active]} to {goals[active]}")


@pytest.mark.parametrize("step", [0.1, 0.25, 0.75])
@pytest.mark.parametrize("kind", MAKERS)
def test_agents_arrive_without_dithering(kind, step, seed=0):
    level = MAKERS[kind](seed)
    meshes = meshes_of(level)
    rng = np.random.default_rng(seed)
    starts, goals = meshes[0].sample(rng, 40), meshes[0].sample(rng, 40, "largest")
    lengths = Guide([meshes[:1]], 0).plan_ahead(0, starts, goals).lengths
    starts, goals, lengths = (values[lengths < np.inf] for values in (starts, goals, lengths))
    assert len(starts) >= 10
    guide = Guide([meshes], len(starts))
    guide.assign(range(len(starts)), 0, starts, goals)
    steps, touches, remaining = drive(guide, level, starts, goals, step)
    assert (steps * step <= lengths * (1 + step / 2) + 3 * step).all()
    if step == 0.1:
        roomy = np.isclose(guide.plan_ahead(0, starts, goals).lengths, lengths)  # the rest cut a long detour short
        assert roomy.mean() > 0.6
        assert not touches[roomy].any()
        assert np.abs(np.diff(remaining[:, roomy], axis=0)).max() < (
            0.5 if kind == "hills" else 0.3
        )  # drops are 0.4 m apart


@pytest.mark.parametrize("kind", ["jumble", "rooms", "ragged"])
def test_a_wandering_agent_sees_its_waypoint_and_is_told_the_true_length(kind, seed=0):
    level, rng = MAKERS[kind](seed), np.random.default_rng(seed)
    mesh, barriers = NavMesh(level), compile_level(level, BODY)
    positions, goals = mesh.sample(rng, 40, "largest").reshape(2, -1, 2)
    guide = Guide([(mesh, mesh)], len(positions))
    guide.assign(range(len(positions)), 0, positions, goals)
    headings, excess = rng.uniform(0, 2 * np.pi, len(positions)), []
    for _ in range(100):
        headings += rng.normal(0, 0.4, len(positions))
        for row, heading in enumerate(headings):
            positions[row] = slide(barriers, 0, *positions[row], 0.2 * np.cos(heading), 0.2 * np.sin(heading), 0.3)[:2]
        waypoints, remaining = guide.update(positions)
        lines = shapely.linestrings(np.stack([positions, waypoints], axis=1))
        assert shapely.distance(lines, level.unwalled.boundary).min() > 0.27
        excess += [left - mesh.path(*trip).length for left, *trip in zip(remaining, positions, goals, strict=True)]
    assert min(excess) > -0.03
    assert np.quantile(excess, 0.7) < 0.03  # at times the other side of an obstacle has become the shorter


def test_the_waypoint_is_the_furthest_in_sight_and_a_wall_forces_a_new_plan():
    level = room(wall(4, 2, 6, 7))
    guide = guide_for(level, (1, 5), (9, 5))
    assert guide.update([(1, 5)])[0][0] == pytest.approx((3.7, 7.3), abs=0.2)
    assert guide.update([(2, 9.3)])[0][0] == pytest.approx((6.2, 7.4), abs=0.2)
    assert guide.update([(6, 9.3)])[0][0] == pytest.approx((9, 5))
    waypoints, remaining = guide.update([(3, 1)])
    assert waypoints[0] == pytest.approx((6.2, 1.6), abs=0.2)
    assert remaining[0] == pytest.approx(NavMesh(level, 0.45).path((3, 1), (9, 5)).length, abs=1e-4)
    route = np.vstack([(3, 1), guide.route(0)])
    assert route[[1, -1]] == pytest.approx(np.array([waypoints[0], (9, 5)]))
    assert norms(np.diff(route, axis=0)).sum() == pytest.approx(remaining[0])


@pytest.mark.parametrize(("door", "kept"), [(1.0, 0.45), (0.75, 0.35), (0.65, 0.3)])
def test_each_trip_takes_the_roomiest_mesh_that_has_a_path(door, kept):
    level = room(wall(5, 0, 5.2, 7), wall(5, 7 + door, 5.2, 10))
    guide = Guide([[NavMesh(level, radius) for radius in (0.45, 0.35, 0.3)]], 1)
    guide.assign([0], [0], [(1, 1)], [(9, 1)])
    assert clearance(level, [(1, 1), *guide.route(0)]) == pytest.approx(kept, abs=0.012)


def test_a_trip_changes_to_the_roomy_mesh_past_a_narrow_door_unless_that_is_a_detour():
    door, block = [wall(3, 0, 3.2, 1), wall(3, 1.7, 3.2, 10)], wall(6, 0, 7, 3)
    narrow_short_cut = [wall(6, 0, 7, 1), wall(6, 1.7, 7, 8)]
    for walls, kept in (([block], 0.45), (narrow_short_cut, 0.35)):
        guide = guide_for(room(*door, *walls), (1, 1.35), (9, 1.35))
        for x in np.linspace(1, 4.5, 36):
            guide.update([(x, 1.35)])
        assert clearance(room(*walls), [(4.5, 1.35), *guide.route(0)]) == pytest.approx(kept, abs=0.02)


def test_ends_within_the_margin_keep_the_roomy_path():
    level, start, goal = room(wall(4, 0, 6, 7)), (0.31, 0.31), (6.31, 1)
    guide = guide_for(level, start, goal)
    assert clearance(level, guide.route(0)[:-1]) > 0.449
    assert not drive(guide, level, np.array([start]), np.array([goal]), 0.1)[1].any()


@pytest.mark.parametrize("goal", [(9, 5), (500, 5)])
def test_an_agent_without_a_path_is_led_as_near_as_it_can_get_and_told_so(goal):
    guide = guide_for(room(wall(5, -1, 6, 11)), (1, 5), goal)
    for _ in range(20):
        waypoints, remaining = guide.update([(2, 5)])
        assert waypoints[0] == pytest.approx([4.6, 5], abs=0.11) and remaining[0] == pytest.approx(goal[0] - 2)
    assert guide.route(0)[-1] == pytest.approx([4.7, 5], abs=1e-3) == guide.ends[0]
    assert not guide.has_path[0] and guide_for(room(), (1, 5), (9, 5)).has_path[0]


def test_an_agent_far_off_the_mesh_is_not_sent_through_the_walls():
    guide = guide_for(room(), (-20, 5), (5, 5))
    assert guide.update([(-20, 5)])[0].tolist() == [[-20, 5]] and not guide.has_path[0]
    for _ in range(10):
        waypoints, _ = guide.update([(1, 5)])
    assert waypoints[0] == pytest.approx([5, 5]) and guide.has_path[0]


def test_an_agent_recovers_from_being_anywhere():
    guide = guide_for(room(wall(4, 2, 6, 7)), (1, 5), (9, 5))
    expected = guide.update([(1, 5)])[1]
    for place in [(5, 5), (np.nan, 1), (-1e9, 1e300), (np.inf, 0), (4, 7), (3.7, 5)]:
        guide.update([place])
        assert [guide.update([(1, 5)])[1] for _ in range(10)][-1] == pytest.approx(expected, abs=1e-4)


def test_an_agent_that_slips_off_a_ledge_is_led_to_the_stairs():
    level, goal = ledge_level(stairs=True), (7, 1)
    guide = guide_for(level, (7.7, 5), goal)
    for x in np.arange(7.7, 8.03, 0.04):
        waypoints, remaining = guide.update([(x, 5)])
    assert waypoints[0, 0] > 10
    assert remaining[0] > 14
    assert not drive(guide, level, np.array([(8.02, 5)]), np.array([goal]), 0.1)[1].any()


def test_a_route_of_many_hundred_turns():
    walls = [wall(2 * i, 1.5 * (i % 2), 2 * i + 0.2, 2.5 + 1.5 * (i % 2)) for i in range(1, 150)]
    level = room(*walls, size=(300, 4))
    guide = guide_for(level, (1, 1), (3, 1))
    guide.update([(299, 2)])
    guide.assign([0], [0], [(1, 1)], [(299, 2)])
    assert guide.update([(1, 1)])[1][0] == pytest.approx(NavMesh(level, 0.45).path((1, 1), (299, 2)).length, abs=0.01)
    assert len(guide.route(0)) > 500


def test_a_pool_of_levels_with_routes_planned_ahead_agrees_with_single_searches():
    rng = np.random.default_rng(0)
    meshes = pickle.loads(pickle.dumps([meshes_of(level) for level in (jumble(0), hills(1), jumble(2, offset=5e6))]))
    levels = np.repeat(range(3), 10)
    starts, goals = (np.vstack([roomy.sample(rng, 10, "largest") for roomy, _ in meshes]) for _ in range(2))
    expected = np.array(
        [meshes[level][0].path(*trip).length for level, *trip in zip(levels, starts, goals, strict=True)]
    )
    guide, trips = Guide(meshes, 5000), rng.integers(30, size=5000)
    routes = guide.plan_ahead(levels, starts, goals)
    guide.assign(np.arange(5000), levels[trips], starts[trips], goals[trips], routes[trips])
    np.testing.assert_allclose(routes.lengths, expected, atol=1e-4)
    np.testing.assert_allclose(guide.update(starts[trips], np.ones(5000, bool))[1], expected[trips], atol=0.05)
    with pytest.raises(NavgymError, match="other meshes"):
        Guide(meshes[:1], 1).assign([0], [0], starts[:1], goals[:1], routes[0])
    with pytest.raises(NavgymError, match="from 0 to 2"):
        guide.assign([0], [3], starts[:1], goals[:1])


def test_a_guide_and_a_mesh_agree_on_what_is_reachable_over_terrain():
    mesh = NavMesh(ledge_level())
    lengths = Guide([(mesh,)], 0).plan_ahead(0, [(2, 2), (16, 2)], [(16, 2), (2, 2)]).lengths
    assert lengths.tolist() == [pytest.approx(mesh.path((2, 2), (16, 2)).length, abs=1e-4), np.inf]
    with pytest.raises(NoPath):
        mesh.path((16, 2), (2, 2))


@pytest.mark.parametrize(("far_gap", "through_the_narrow_one"), [(4, False), (25, True)])
def test_room_is_not_worth_a_long_detour(far_gap, through_the_narrow_one):
    walls = [shapely.box(4, 0, 5, 1.65), shapely.box(4, 2.35, 5, far_gap)]
    level = Level(shapely.box(0, 0, 9, 30), [Region("wall", wall) for wall in walls])
    guide = Guide([(NavMesh(level, 0.4), NavMesh(level, 0.3))], 1)
    length = guide.plan_ahead([0], [(1, 2)], [(8, 2)]).lengths[0]
    assert length < 10
    assert (length == pytest.approx(7)) == through_the_narrow_one
