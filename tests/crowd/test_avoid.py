import numpy as np
import pytest
import shapely

from navgym.body import Body
from navgym.compiled import limit_threads
from navgym.crowd.avoid import METHODS, Agents, Avoidance, avoid
from navgym.errors import NavgymError
from navgym.level.barriers import compile_edges, compile_level, join_levels
from navgym.level.edges import Edges, Stop
from navgym.level.level import Level, Region

OPEN = compile_level(None, Body())
every_method = pytest.mark.parametrize("method", METHODS)


def agents_at(position, velocity=None):
    position = np.array(position, float)
    shape = position.shape[:2]
    velocity = np.zeros_like(position) if velocity is None else np.array(velocity, float)
    levels, dt = np.zeros(shape[0], np.int64), np.full(shape[0], 0.1)
    return Agents(
        position, velocity, np.full(shape, 0.3), np.ones(shape), np.ones(shape), np.ones(shape, bool), levels, dt
    )


def decide(agents, preferred, barriers=OPEN, **settings):
    preferred = np.broadcast_to(np.array(preferred, float), agents.position.shape).copy()
    return avoid(agents, preferred, np.ones_like(agents.visible), barriers, Avoidance(**settings))


@every_method
def test_a_free_agent_gets_what_it_prefers_within_its_speed(method):
    chosen = decide(agents_at([[(0, 0), (0, 50)]]), [(0.31, -0.2), (3, 4)], method=method)
    np.testing.assert_allclose(chosen[0], [(0.31, -0.2), (0.6, 0.8)], atol=1e-12)


@every_method
def test_unseen_bodies_are_not_avoided_and_only_deciders_decide(method):
    agents = agents_at([[(0, 0), (2, 0), (np.nan, np.nan)]], [[(1, 0), (-1, 0), (0, 0)]])
    agents.visible[0, 1:] = False
    chosen = avoid(agents, agents.velocity, np.array([[True, True, False]]), OPEN, Avoidance(method))[0]
    assert chosen[0].tolist() == [1, 0] and chosen[2].tolist() == [0, 0]
    assert abs(chosen[1, 1]) > 0.1


@every_method
@pytest.mark.parametrize(("worlds", "bodies"), [(64, 12), (3, 300)])
def test_a_world_depends_on_neither_other_worlds_nor_threads(method, worlds, bodies):
    rng = np.random.default_rng(0)
    levels = [Level(shapely.box(-9, -9, 9, 9), pillars=[(x, 0, 1)]) for x in (-2, 2)]
    barriers = join_levels([compile_level(level, Body()) for level in levels])
    agents = agents_at(rng.uniform(-8, 8, (worlds, bodies, 2)), rng.uniform(-0.7, 0.7, (worlds, bodies, 2)))
    agents.level[1::2] = 1
    with limit_threads(3):
        together = decide(agents, (1, 0), barriers, method=method)
    assert np.linalg.norm(together, axis=2).max() <= 1 + 1e-6
    for world in range(3):
        alone = Agents(*(values[world : world + 1] for values in agents))._replace(level=np.zeros(1, np.int64))
        with limit_threads(1):
            chosen = decide(alone, (1, 0), compile_level(levels[world % 2], Body()), method=method)
        np.testing.assert_array_equal(chosen[0], together[world])


@every_method
def test_velocities_keep_clear_of_ragged_walls_and_pillars_until_the_wall_horizon(method):
    rng = np.random.default_rng(1)
    pixels = shapely.union_all([shapely.box(x, y, x + 1, y + 1) for x, y in rng.integers(-14, 14, (500, 2))])
    walls = shapely.transform(pixels, lambda points: points * 0.05)
    level = Level(shapely.box(-3, -3, 3, 3), [Region("wall", walls)], [(1.8, 1.8, 0.4)])
    edge, starts = level.unwalled.boundary, rng.uniform(-2.7, 2.7, (1500, 2))
    starts = starts[shapely.intersects_xy(level.walkable.buffer(-0.31), starts)]
    agents = agents_at(starts[:, None], rng.uniform(-0.7, 0.7, (len(starts), 1, 2)))
    preferred = rng.uniform(-1, 1, agents.position.shape)
    chosen = decide(agents, preferred, compile_level(level, Body()), method=method, penalty_weight=5)[:, 0]
    sweeps = shapely.linestrings(np.stack([starts, starts + chosen + 1e-9], axis=1))
    assert shapely.distance(sweeps, edge).min() > 0.298
    assert shapely.distance(sweeps, shapely.Point(1.8, 1.8)).min() > 0.698
    assert np.linalg.norm(chosen, axis=1).mean() > 0.5


@every_method
def test_a_rise_stops_from_one_side_and_can_be_left_by_an_agent_that_overlaps_it(method):
    rise = compile_edges([Edges(Stop.RISE, np.array([[(-5.0, 0), (5, 0)]]))])
    agents = agents_at([[(0, -0.1)], [(0, -0.1)], [(0, 0.5)], [(5.2, -0.8)]])
    chosen = decide(agents, [[(0, -1)], [(0.6, 0.8)], [(0, -1)], [(0, 1)]], rise, method=method)[:, 0]
    np.testing.assert_allclose(chosen[:3], [(0, -1), (0.6, 0), (0, -1)], atol=0.12)
    assert chosen[1, 1] < 1e-6
    past_the_free_end = shapely.LineString([(5.2, -0.8), chosen[3] + (5.2, -0.8)])
    assert past_the_free_end.distance(shapely.Point(5, 0)) > 0.299


@pytest.mark.parametrize(
    ("settings", "speed"), [({}, 0.7), ({"margin": 0.2}, 0.5), ({"margin": 0.2, "wall_margin": 0.1}, 0.6)]
)
def test_margins_keep_an_agent_further_from_a_wall(settings, speed):
    room = compile_level(Level(shapely.box(-9, -9, 1, 9)), Body())
    np.testing.assert_allclose(decide(agents_at([[(0, 0)]]), (1, 0), room, **settings)[0, 0], (speed, 0), atol=1e-9)


@pytest.mark.parametrize(("share", "priority", "speed"), [(0.5, 1, 0.24), (1, 1, 0.48), (0.5, 3, 0.12), (1, 3, 0.48)])
def test_orca_closes_its_share_of_a_gap_over_the_horizon(share, priority, speed):
    agents = agents_at([[(0, 0), (3, 0)]])
    agents.priority[0, 0] = priority
    np.testing.assert_allclose(decide(agents, (1, 0), share=share)[0, 0], (speed, 0), atol=1e-9)


def test_rvo_without_a_preference_keeps_its_velocity_until_that_is_unsafe():
    agents = agents_at([[(0, 0), (0, 3)], [(0, 0), (3, 0)]], [[(0.5, 0), (0, 0)]] * 2)
    chosen = decide(agents, (-1, 0), method="rvo", preference_weight=0)[:, 0]
    assert chosen[0].tolist() == [0.5, 0]
    assert 0 < np.linalg.norm(chosen[1] - (0.5, 0)) < 0.1


@pytest.mark.parametrize(
    "settings",
    [{"method": "ocra"}, {"horizon": 0}, {"share": 1.5}, {"margin": -1}, {"max_neighbors": 2.5}, {"samples": 0}],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(NavgymError, match=next(iter(settings))):
        Avoidance(**settings)
