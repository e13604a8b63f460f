import numpy as np
import pytest
import shapely
from scipy.spatial.distance import pdist

from navgym.crowd import Crowd, places
from navgym.crowd.avoid import METHODS
from navgym.errors import NavgymError
from navgym.level.formats import load_level
from navgym.level.level import Level, Region

ROOM = [(-6, -6), (6, -6), (6, 6), (-6, 6)]
BOX = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
every_method = pytest.mark.parametrize("method", METHODS)


def arrivals(crowd, seconds, level=None):
    """The share of agents that come within 0.3 m of their goals, none having left the level."""
    arrived, goals = np.zeros(len(crowd), bool), crowd.goals
    end = crowd.time + seconds
    while crowd.time < end and not arrived.all():
        crowd.step()
        arrived |= np.linalg.norm(crowd.positions - goals, axis=1) < 0.3
        assert level is None or shapely.intersects_xy(level.walkable, crowd.positions).all()
    return arrived.mean()


@every_method
@pytest.mark.parametrize(("count", "seconds"), [(2, 12), (4, 60), (16, 120)])
def test_an_exact_head_on_pair_and_perfect_circles_arrive(method, count, seconds):
    angles = 2 * np.pi * np.arange(count) / count
    starts = 4 * np.c_[np.cos(angles), np.sin(angles)].round(12)
    assert arrivals(Crowd(starts, method=method, goals=-starts), seconds) == 1


def test_given_velocities_get_no_noise_and_goal_seeking_follows_its_seed():
    def end(seed, preferred):
        crowd = Crowd([(-2, 0), (2, 0)], goals=[(2, 0), (-2, 0)], seed=seed)
        for _ in range(10):
            crowd.step(preferred)
        return crowd.positions.tolist()

    assert end(0, [(1, 0), (-1, 0)]) == end(1, [(1, 0), (-1, 0)])
    assert end(0, None) == end(0, None) != end(1, None)


@every_method
@pytest.mark.parametrize("obstacle", [{"pillars": [(0, 0, 1)]}, {"regions": [Region("wall", BOX)]}])
def test_an_agent_rounds_what_stands_squarely_before_its_goal(method, obstacle):
    level = Level(ROOM, **obstacle)
    assert arrivals(Crowd([(-4, 0)], method=method, level=level, goals=[(1.35, 0)]), 12, level) == 1


@every_method
@pytest.mark.parametrize("winding", [1, -1])
def test_walls_hold_a_crowd_that_is_driven_into_them(method, winding):
    level = Level(ROOM[::winding], [Region("wall", BOX[::winding])], [(3, 3, 0.5)])
    crowd = Crowd(places(level, 40), max_speed=4, method=method, level=level, penalty_weight=0.01)
    for step in range(60):
        crowd.step(crowd.positions * (-9 if step < 30 else 9))
        points = shapely.points(crowd.positions)
        assert level.walkable.contains(points).all() and level.unwalled.boundary.distance(points).min() > 0.295


@every_method
@pytest.mark.parametrize("starts", [[(0, 0), (0, 0)], [(0, 0), (0.1, 0), (0.2, 0)], [(1, 1)] * 12])
def test_overlapped_agents_separate(method, starts):
    crowd = Crowd(starts, method=method)
    for _ in range(40):
        crowd.step()
    assert pdist(crowd.positions).min() > 0.595


def test_an_agent_that_is_moved_off_its_path_finds_another():
    level = Level(ROOM, [Region("wall", shapely.box(-0.2, -4, 0.2, 6))])
    crowd = Crowd([(2, 0)], level=level, goals=[(4, 4)])
    crowd.step()
    crowd.positions = [(-2, 4)]
    assert arrivals(crowd, 25, level) == 1


def test_an_agent_at_rest_in_a_doorway_makes_way():
    level = Level(ROOM, [Region("wall", shapely.box(-1, y, 1, y + 5.5)) for y in (-6, 0.5)])
    crowd = Crowd([(-4, 0), (0, 0)], level=level, goals=[(5, 0), (0, 0)])
    assert arrivals(crowd, 60, level) == 1


def test_agents_of_many_sizes_come_and_go_while_others_keep_their_goals():
    level = Level(ROOM, [Region("wall", BOX)])
    crowd = Crowd([], level=level)
    crowd.step()
    for index, y in enumerate(np.linspace(-5, 5, 7)):
        assert crowd.add((-5, y), radius=0.2 + index / 37, goals=(5, -y)).tolist() == [index]
        crowd.step()
    crowd.remove([0, 3])
    crowd.add((0, 5), goals=(0, -5))
    crowd.set_goals((3, 0), rows=1)
    assert crowd.ids.tolist() == [1, 2, 4, 5, 6, 7]
    assert crowd.goals[[1, 4, 5]].tolist() == [[3, 0], [5, -5], [0, -5]]
    assert arrivals(crowd, 60, level) == 1


def test_neither_given_nor_returned_arrays_change():
    starts = np.zeros((1, 2))
    crowd = Crowd(starts)
    before = crowd.positions
    crowd.step([(1, 0)])
    assert not starts.any() and not before.any() and crowd.positions.tolist() == [[0.25, 0]]


@pytest.mark.parametrize("path", ["ros/nav2_depot/depot.yaml", "movingai/den520d.map"])
def test_two_hundred_agents_cross_a_real_map(shared_data, path):
    level, shares = load_level(shared_data / path), []
    for seed in range(3):
        starts, goals = (places(level, 200, spacing=0.8, seed=2 * seed + end) for end in range(2))
        assert pdist(goals).min() >= 0.8
        crowd = Crowd(starts, level=level, goals=goals, seed=seed)
        shares.append(arrivals(crowd, 600, level))
    assert np.mean(shares) >= 0.98


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"radius": -0.3}, "radius must be .* -0.3"),
        ({"radius": [0.3] * 3}, "each of the 2 agents"),
        ({"positions": [(0, 0), (np.nan, 0)]}, "finite.*row 1"),
        ({"positions": [(0, 0), (1,)]}, "rows of equal length"),
        ({"positions": np.zeros((2, 3))}, "shape"),
        ({"velocities": [(0, np.inf)] * 2}, "velocities must be finite"),
        ({"priority": 0}, "priority"),
        ({"dt": 0}, "dt"),
        ({"marign": 0.1}, "Did you mean 'margin'"),
        ({"level": "map.yaml"}, "load_level"),
        ({"level": Level(ROOM, [Region("wall", BOX)])}, "row 0.*in an obstacle"),
        ({"level": Level(ROOM), "goals": (9, 9)}, "goals.*outside the level"),
    ],
)
def test_bad_input_gets_a_clear_error(options, message):
    with pytest.raises(NavgymError, match=message):
        Crowd(**{"positions": [(0, 0), (3, 0)], **options})


def test_a_refused_call_changes_nothing():
    crowd = Crowd([(0, 0), (3, 0)])
    for call in (lambda: crowd.step((np.nan, 0)), lambda: crowd.add((1, 1), radius=-1), lambda: crowd.remove(2)):
        with pytest.raises(NavgymError):
            call()
    assert crowd.positions.tolist() == [[0, 0], [3, 0]] and crowd.time == 0


@pytest.mark.parametrize("count", [400, 10**9])
def test_more_agents_than_fit_are_refused(count):
    with pytest.raises(NavgymError, match="fit in the level"):
        places(Level(ROOM), count)
