import math

import numpy as np
import pytest

from navgym import NavgymError
from navgym_agents import TracePilot
from tests.agents.pilot.yard import BODY, BOXES, Yard

YARD = Yard()
UP_AND_OVER = [(-7.2, 4, 0), (-2, 4, 2.6), (7, 4, 2.6)]


def ahead(start, towards, engine=YARD, **options):
    pilot = engine.pilot(**options)
    pilot.steer(start, goal=(*towards, 0))
    return pilot.fan[0].distance


@pytest.mark.parametrize(
    ("start", "towards", "distance"),
    [
        ((9, -0.5, 0), (0, -0.5), 9 - 7.2 - 0.35),
        ((0, -4, 0), (9, -4), 2.03),
        ((-2, 0, 0), (9, 0), 2.07 - 0.35),
        ((-7, -4, 0), (9, -4), 1.9 - 0.35),
        ((-7, 4, 0), (9, 4), 5 * 0.35 / 0.3),
        ((3, 4, 2.6), (3, 9), 1.03),
        ((3, 2, 0), (3, 9), 5.0),
        ((6.6, -0.5, 1), (9, -0.5), 5.4),
        ((-3, 1, 0), (-3, 9), 2.01 - 0.35),
    ],
    ids=[
        "crate",
        "pit",
        "lava",
        "roof",
        "stairs",
        "off the overpass",
        "under it",
        "off the crate",
        "side of the stairs",
    ],
)
def test_a_trace_ends_where_the_body_would(start, towards, distance):
    assert distance - 0.04 < ahead(start, towards) <= distance + 1e-6


class Hill:
    """The ground rises from x = 1. Its sweeps and probes are a plane's."""

    hazard = None
    pilot = Yard.pilot

    def __init__(self, degrees):
        self.gradient = math.tan(math.radians(degrees))

    def floor(self, point, depth):
        distance = max(point[2] - max(point[0] - 1, 0) * self.gradient, 0.0)
        return distance if distance <= depth else None

    def sweep(self, start, end, radius, height):
        room = 1 + start[2] / self.gradient - radius - start[0]
        return 0.0 if room < 0 else min(room / max(end[0] - start[0], 1e-9), 1.0)


@pytest.mark.parametrize(
    ("degrees", "limit", "climbs"), [(25, 45, True), (40, 45, True), (35, 30, False), (55, 45, False)]
)
@pytest.mark.parametrize("towards", [(9, 0), (9, 9)])
def test_it_climbs_a_slope_unless_that_is_too_steep(degrees, limit, climbs, towards):
    distance = ahead((0, 0, 0), towards, Hill(degrees), max_slope=math.radians(limit))
    assert distance > 5 if climbs else 0.5 < distance < 2


def test_no_trace_reads_over_the_corner_of_a_pit():
    pilot = YARD.pilot()
    for start in np.random.default_rng(0).uniform((-1.5, -6.5), (1.9, -1.6), (15, 2)):
        pilot.steer((*start, 0), goal=(9, -4, 0))
        for ray in pilot.fan:
            x, y, _ = (ray.start + np.linspace(0, ray.distance, 600)[:, None] * ray.direction).T
            assert not ((x > 2.04) & (x < 4.09) & (y > -5.04) & (y < -2.91)).any()


@pytest.mark.parametrize(
    ("start", "path"),
    [((-2, 0, 0), [(9, -0.3, 0)]), ((-7, -4, 0), [(7, -4, 0)]), ((-7, 0, 0), UP_AND_OVER), ((7, 4, 2.6), [(-8, 4, 0)])],
)
@pytest.mark.parametrize("budget", [math.inf, 40])
def test_it_arrives_within_its_budget_and_then_rests_for_nothing(start, path, budget):
    pilot = YARD.pilot(budget=budget)
    calls = YARD.walk(pilot, start, path, 1200)
    scene = calls[-1][0]
    assert pilot.status == "arrived" and math.dist(scene["position"], path[-1]) < 0.2
    assert max(queries for *_, queries in calls) <= budget
    assert pilot.steer(**scene) == (0, 0, 0) and pilot.queries == 0


def test_with_the_least_budget_it_goes_slower_and_never_blind():
    slow, quick = (YARD.walk(YARD.pilot(budget=budget), (-1, -4, 0), [(6, -4, 0)], 3000) for budget in (12, 1000))
    assert 3 * len(quick) < len(slow) < 3000


def test_it_sees_at_once_a_floor_that_it_remembers_give_way():
    yard = Yard()
    pilot = yard.pilot()
    start = yard.walk(pilot, (-8, -1.5, 0), [(-1, -1.5, 0)], 3)[-1][0]["position"]
    yard.boxes = np.array([(-9, -7, -4, -5, 7, 0), (-3.5, -7, -4, 12, 7, 0)], float)
    calls = yard.walk(pilot, start, [(-1, -1.5, 0)], 40)
    assert max(scene["position"][0] for scene, *_ in calls) < -5


@pytest.mark.parametrize(("height", "is_in_the_way"), [(0.0, True), (2.6, False)])
def test_a_body_on_the_floor_above_is_ignored(height, is_in_the_way):
    calls = YARD.walk(YARD.pilot(), (0, 4, 0), [(7, 4, 0)], discs=lambda step: [(3.5, 4.05, height, 0.4, 1.8)])
    nearest = min(math.dist(scene["position"][:2], (3.5, 4.05)) for scene, *_ in calls)
    assert (nearest > 0.75) == is_in_the_way


def test_under_its_goal_it_has_not_arrived():
    pilot = YARD.pilot()
    YARD.walk(pilot, (3, 2, 0), [(3, 4, 2.6)], 30)
    assert pilot.status == "blocked"


def test_y_up_and_centimetres_give_the_same_walk():
    def to_yard(point):
        return np.array(point)[[0, 2, 1]] / 100

    def floor(point, depth):
        distance = YARD.floor(to_yard(point), depth / 100)
        return distance and distance * 100

    turned = TracePilot(
        sweep=lambda start, end, radius, height: YARD.sweep(to_yard(start), to_yard(end), radius / 100, height / 100),
        floor=floor,
        hazard=lambda point: YARD.hazard(to_yard(point)),
        up="y",
        **{name: 100 * value for name, value in BODY.items()},
    )
    for scene, velocity, _ in YARD.walk(YARD.pilot(), (-2, 0, 0), [(9, -0.3, 0)]):
        given = {name: 100 * np.array(scene[name])[[0, 2, 1]] for name in ("position", "velocity", "goal")}
        assert to_yard(turned.steer(**given)) == pytest.approx(velocity, abs=0.01)


def test_a_bot_that_touches_a_wall_gets_away():
    assert len(Yard(BOXES).walk(YARD.pilot(), (7.545, -0.5, 0), [(10, -0.5, 0)])) < 30


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"sweep": lambda *_: math.nan}, "sweep must return"),
        ({"sweep": lambda *_: 1.5}, "from 0 to 1"),
        ({"sweep": lambda *_: None}, "sweep must return"),
        ({"floor": lambda *_: math.nan}, "floor must return"),
        ({"floor": lambda *_: -1}, "or None"),
        ({"hazard": lambda *_: math.nan}, "True or False"),
        ({"floor": 3}, "functions"),
        ({"up": "x"}, "up"),
        ({"max_slope": 45}, "radians"),
        ({"step_height": 2}, "less than height"),
        ({"height": 0}, "height"),
        ({"budget": 3}, "at least 12"),
        ({"controller": "general-diffdrive"}, "drive"),
    ],
)
def test_bad_options_and_answers_are_explained(options, words):
    with pytest.raises(NavgymError, match=words):
        YARD.pilot(**options).steer((0, 3, 0), goal=(5, 3, 0))


@pytest.mark.parametrize("scene", [{"position": (0, 3)}, {"goal": (1, math.nan, 0)}, {"discs": [(1, 2, 0.3)]}])
def test_a_bad_scene_is_explained(scene):
    with pytest.raises(NavgymError, match=r"x, y, z"):
        YARD.pilot().steer(**{"position": (0, 3, 0), "goal": (5, 3, 0)} | scene)


def test_it_goes_on_after_a_query_has_thrown():
    errors = [KeyError("the level is loading")]

    def floor(point, depth):
        if point[0] > 2 and errors:
            raise errors.pop()
        return YARD.floor(point, depth)

    pilot = YARD.pilot(floor=floor)
    with pytest.raises(KeyError):
        pilot.steer((0, 3, 0), goal=(5, 3, 0))
    velocity = pilot.steer((0, 3, 0), goal=(5, 3, 0))
    assert velocity == pytest.approx(YARD.pilot().steer((0, 3, 0), goal=(5, 3, 0))) and velocity[0] > 1
