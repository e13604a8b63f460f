import numpy as np
import pytest
import shapely
from scipy.spatial.distance import cdist, pdist

from navgym import Controller, NavgymError
from navgym.loading import make_controller
from navgym.pipeline import Filtered
from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play
from navgym.sim.score import Outcome
from tests.envs.scenes import hall, staged


class Erratic(Controller):
    """Holds a random action for a random while, and leans towards its waypoint so that bots meet."""

    def __init__(self):
        self.rng, self.held = np.random.default_rng(0), None

    def act(self, team):
        fresh = self.rng.uniform((-0.7, -1.3), 1.3, (len(team), 2))
        self.held = fresh if self.held is None else np.where(self.rng.random((len(team), 1)) < 0.25, fresh, self.held)
        return self.held


class Asking(Controller):
    def __init__(self, actions):
        self.actions = actions

    def act(self, team):
        return self.actions


def with_shield(controller):
    return Filtered(controller, {"shield": True})


def shielded(team, actions, dodges=True):
    return Filtered(Asking(actions), {"shield": True, "dodge": dodges}).act(team)


def crashes(episodes):
    return int(np.isin(episodes.outcome, (Outcome.COLLISION, Outcome.HAZARD, Outcome.FALL)).sum())


@pytest.mark.parametrize("drive", ["holonomic", "differential"])
@pytest.mark.parametrize(
    "body",
    [
        {},
        {"latency": 0.15},
        {"acceleration": 0.5},
        {"latency": 0.5, "acceleration": 1.0},
        {"latency": 0.07, "acceleration": 6.0, "speed": 3.0, "dt": 0.25, "radius": 0.15},
    ],
    ids=str,
)
@pytest.mark.parametrize(
    ("name", "options"), [("doorway", {"width": 1.0}), ("obstacles", {"size": 9.0, "obstacles": 4, "agents": 8})]
)
def test_shielded_bots_that_act_at_random_touch_nothing(name, options, body, drive):
    pool = CasePool(make_scenario(name, drive=drive, time_limit=30, **options, **body).cases("train", range(12)))
    bare, safe = (play(pool, controller, "batched") for controller in (Erratic(), with_shield(Erratic())))
    assert crashes(bare) > 50
    assert crashes(safe) == 0
    assert safe.measures["path_length"].mean() > 1.5


@pytest.mark.parametrize(("name", "options"), [("corridor", {"latency": 0.1, "acceleration": 3.0}), ("terrain", {})])
def test_nor_do_they_in_the_pymunk_world(name, options):
    pool = CasePool(make_scenario(name, time_limit=20, **options).cases("train", range(2 if options else 10)))
    assert crashes(play(pool, with_shield(Erratic()))) == 0


def beside_a_stranger(starts):
    """The first of these two decides alone."""
    team = staged(hall(), [starts], [[[30, y] for _, y in starts]]).robot_team(0, 1)
    team.teammates = np.array([[True, False]])
    return team


@pytest.mark.parametrize(
    ("starts", "action", "expected"),
    [
        ([[5, 5], [5.705, 5]], (1, 0), (0.49, 0)),  # 0.49 of a gap of 0.105 m less 5 mm, in a step of 0.1 m
        ([[5, 5], [5.705, 5]], (0.3, 0), (0.3, 0)),
        ([[5, 5], [5.605, 5]], (0.6, 0.8), (0, 0.8)),
        ([[5, 5], [5.605, 5]], (-1, 0), (-1, 0)),
        ([[19.65, 5], [1, 1]], (0.8, 0.6), (0.3, 0.6)),  # 0.75 of 50 mm to the wall less 10 mm
        ([[5, 5], [9, 5]], (1, 0), (1, 0)),
    ],
)
def test_a_step_loses_only_the_part_that_closes_too_much(starts, action, expected):
    assert shielded(beside_a_stranger(starts), [action], dodges=False)[0] == pytest.approx(expected, abs=0.01)


def test_teammates_that_meet_head_on_share_the_change_by_weight_and_keep_right():
    """At 8 cm they may not close at all. Weighing 2 to 1, both go the leader's way at (2 - 1) / 3 of top speed."""
    team = staged(hall(), [[[5, 5], [5.68, 5]]], [[[30, 5], [1, 5]]]).robots
    team.face_waypoints(team.bodies.active)
    leader, other = shielded(team, [(1, 0), (1, 0)])
    assert leader[0] == pytest.approx(-other[0], abs=0.01) and leader[0] == pytest.approx(1 / 3, abs=0.08)
    assert other[1] < leader[1] < 0


def test_teammates_in_file_keep_top_speed():
    team = staged(hall(), [[[5, 5], [5.68, 5]]], [[[30, 5], [30, 5]]]).robots
    assert shielded(team, [(1, 0), (1, 0)]) == pytest.approx(np.array([(1, 0), (1, 0)]))


def test_any_controller_takes_the_option_and_says_what_it_reads():
    controller = make_controller("orca:margin=0.1,shield=true")
    assert (controller.shield, controller.margin, controller.reads) == (
        True,
        0.1,
        "state; shield: positions + velocities",
    )
    assert not make_controller("straight:shield=false").shield
    with pytest.raises(NavgymError, match="true or false"):
        make_controller("orca:shield=maybe")
    with pytest.raises(NavgymError, match="cannot slow down"):
        play(CasePool(make_scenario("wander").cases("train", [0])), make_controller("straight:shield=true"))


@pytest.mark.parametrize("name", ["model.zip", "runs/model.PT"])
def test_a_pickle_is_never_opened(name):
    with pytest.raises(NavgymError, match="save_policy"):
        make_controller(name)


def test_a_bot_may_follow_a_walker_closely_but_not_a_bot_that_decides_apart_from_it():
    team = beside_a_stranger([[5, 5], [5.705, 5]])
    team.bodies.velocity[0, 1] = 1, 0
    assert shielded(team, [(1, 0)], dodges=False)[0, 0] == pytest.approx(0.98, abs=0.01)
    team.teammates = None
    assert shielded(team, [(1, 0)])[0, 0] == pytest.approx(0.49, abs=0.01)


def gap_after_step(team, action):
    velocity = np.array([action, team.bodies.velocity[0, 1]])
    return np.linalg.norm(np.diff(team.bodies.position[0] + 0.1 * velocity, axis=0)) - 0.6


@pytest.mark.parametrize("bearing", range(0, 360, 45))
def test_a_bot_dodges_a_walker_who_comes_at_it_from_any_side(bearing):
    way = np.array([np.cos(np.radians(bearing)), np.sin(np.radians(bearing))])
    team, wanted = beside_a_stranger([[5, 5], 5 + 0.65 * way]), [(0.1, 0)]
    team.bodies.velocity[0, 1] = -0.8 * way
    assert gap_after_step(team, shielded(team, wanted, dodges=False)[0]) < 0
    assert gap_after_step(team, shielded(team, wanted)[0]) > 0.005
    assert not shielded(team, [(0, 0)]).any()


@pytest.mark.parametrize(("behind", "speed"), [(0.9, 0.5), (3.0, 1.0)])
def test_a_followed_bot_slows_well_before_a_wall(behind, speed):
    """The wall is 0.3 m off, which 0.5 m/s covers in the six steps that the bot looks ahead."""
    team = beside_a_stranger([[19.4, 5], [19.4 - behind, 5]])
    assert shielded(team, [(1, 0)])[0] == pytest.approx((speed, 0), abs=0.04)


@pytest.mark.parametrize(("y", "swerves"), [(5.0, True), (1.0, False)])
def test_by_a_wall_a_bot_holds_its_ground_for_longer(y, swerves):
    """The walker would touch it in the second step."""
    team = beside_a_stranger([[5, y], [5.78, y]])
    team.bodies.velocity[0] = [(0.1, 0), (-1, 0)]
    assert (shielded(team, [(0.1, 0)])[0] != pytest.approx((0.1, 0))) == swerves


def test_bots_that_dodge_walkers_still_touch_no_wall_and_no_teammate():
    options = {"size": 9.0, "obstacles": 4, "agents": 6, "walkers": 8, "walkers_see_robot": False, "time_limit": 20}
    pool, gaps = CasePool(make_scenario("obstacles", **options).cases("train", range(12))), []

    class Watched(Erratic):
        swerves = 0

        def act(self, team):
            wanted = super().act(team)
            actions = shielded(team, wanted)
            self.swerves += (actions != shielded(team, wanted, dodges=False)).any(axis=1).sum()
            return actions

    def watch(simulation):
        for world, case in enumerate(pool.cases):
            places = simulation.bodies.position[world, :6][simulation.bodies.present[world, :6]]
            gaps.extend(pdist(places) - 0.6)
            gaps.extend(shapely.distance(case.level.unwalled.boundary, shapely.points(places)) - 0.3)
            gaps.extend((cdist(places, case.level.pillars[:, :2]) - case.level.pillars[:, 2] - 0.3).ravel())

    play(pool, controller := Watched(), "batched", watch)
    assert controller.swerves > 100
    assert min(gaps) > 0
