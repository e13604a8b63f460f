"""Each scenario's own rules."""

import csv
import math

import numpy as np
import pytest
import shapely

from navgym import NavgymError, save_level
from navgym.loading import make_controller
from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play
from navgym.sim.score import Outcome
from tests.envs.scenes import box, hall, hold, started


def cases_of(name, count=4, split="test", **options):
    return make_scenario(name, **options).cases(split, range(count))


def played(cases, controller, world="pymunk"):
    return play(CasePool(cases), make_controller(controller), world)


@pytest.fixture(scope="module")
def orca_crossings():
    return played(cases_of("circle-crossing", 500), "orca")


def test_orca_has_crowdnavs_figures(orca_crossings):
    assert orca_crossings.success == pytest.approx(0.424, abs=0.01)
    assert (orca_crossings.outcome == Outcome.COLLISION).mean() == pytest.approx(0.570, abs=0.01)
    assert orca_crossings.time == pytest.approx(10.86, abs=0.1)


def test_orca_has_rvo2s_outcome_in_each_case(orca_crossings, shared_data):
    with (shared_data / "circle_crossing_orca.tsv").open() as file:
        expected = [Outcome[row["outcome"].upper()] for row in csv.DictReader(file, delimiter="\t")]
    assert (orca_crossings.outcome[:, 0] == expected).sum() >= 490


def test_the_empty_crossing_takes_the_straight_line_time():
    assert played(cases_of("circle-crossing", 1, walkers=0), "straight").time == 7.75


@pytest.mark.parametrize(("sees", "reacts"), [(False, False), (True, True)])
def test_walkers_react_to_the_robot_only_if_they_see_it(sees, reacts):
    waiting, walking = (started(cases_of("circle-crossing", walkers_see_robot=sees)) for _ in range(2))
    hold(waiting, [0, 0], 8)
    hold(walking, [1, 0], 8)
    both = waiting.running & walking.running
    assert both.any()
    assert (waiting.bodies.position[both, 1:] != walking.bodies.position[both, 1:]).any() == reacts


@pytest.mark.parametrize(("name", "options"), [("dense-crossing", {}), ("obstacles", {"walkers": 5})])
def test_touring_walkers_never_stop(name, options):
    simulation = started(cases_of(name, 1, time_limit=99, **options))
    simulation.bodies.present[0, 0] = False
    simulation.bodies.radius[0, 0] = -9  # so that nobody can touch the robot and end the episode
    hold(simulation, [0, 0], round(45 / simulation.scenario.dt))
    assert simulation.guidance.tours.stop[0, 1:].min() >= 1


def test_goals_are_as_far_as_the_protocols_say():
    assert all(math.dist(case.starts[0], case.goals[0]) >= 10 for case in cases_of("obstacles"))
    for case in cases_of("rooms"):
        assert 10 <= case.shortest[0] <= 40
        assert case.time_limit == pytest.approx(10 + 3 * case.shortest[0])
        assert shapely.LineString([case.starts[0], case.goals[0]]).distance(case.level.walkable.boundary) < 0.3


def test_waypoints_lead_through_rooms_where_the_bare_goal_does_not():
    assert played(cases_of("rooms"), "straight", "batched").success == 1
    assert played(cases_of("rooms", guide="none"), "straight", "batched").success == 0


def test_a_level_file_is_crossed_and_read_again_when_it_changes(tmp_path):
    file = tmp_path / "my map.toml"
    save_level(hall(box("wall", 9, 0, 10, 8)), file)
    assert played(cases_of("level", level=file), "orca").success == 1
    save_level(hall(), file)
    assert not cases_of("level", 1, level=file)[0].level.regions


def test_wander_counts_new_cells_and_lasting_is_success():
    simulation = started(cases_of("wander", 1, obstacles=0, time_limit=5))
    simulation.bodies.position[0, 0], simulation.bodies.heading[0, 0] = (5.05, 10.5), 0.0
    simulation.task.reset(np.array([0]))
    total = 0.0
    while simulation.running.any():
        hold(simulation, [0])
        total += simulation.rewards().item()
    assert (simulation.score.outcome.item(), simulation.task.figures()["cells"].item()) == (Outcome.SUCCESS, 6)
    assert total == pytest.approx(0.5)


def test_robot_circle_has_the_published_radii_and_counts_extra_time():
    for agents, radius in ((4, 2.5), (15, 5.0), (20, 6.0)):
        assert np.hypot(*cases_of("robot-circle", 1, agents=agents)[0].goals.T) == pytest.approx(radius)
    assert 0 <= played(cases_of("robot-circle", 1, agents=1), "straight").measures["extra_time"].item() < 0.1


@pytest.mark.parametrize(("name", "leaves"), [("corridor", True), ("swap", False)])
def test_finished_robots_leave_only_where_the_scenario_says(name, leaves):
    simulation = started(cases_of(name, 1, agents=2))
    simulation.bodies.position[0, 0] = simulation.guidance.tours.goal[0, 0]
    hold(simulation, [0, 0])
    assert simulation.score.outcome.tolist() == [[Outcome.SUCCESS, Outcome.RUNNING]]
    assert simulation.bodies.present[0, 0] != leaves


def test_varied_options_differ_by_case_and_spare_seats_are_absent():
    simulation = started(cases_of("swap", 12, "train", vary={"radius": [0.1, 0.2], "agents": [2, 5]}))
    radii, counts = simulation.bodies.radius[:, 0], simulation.bodies.present.sum(axis=1)
    assert len(set(radii)) == 12 and 0.1 <= radii.min() < radii.max() <= 0.2
    assert len(set(counts)) > 1
    assert ((simulation.score.outcome == Outcome.ABSENT) == ~simulation.bodies.present).all()


@pytest.mark.parametrize(
    ("seconds", "outcome", "score"),
    [(1, "SUCCESS", 0.5), (4, "SUCCESS", 0.25), (20, "SUCCESS", 0.125), (4, "COLLISION", 0)],
)
def test_barns_score(seconds, outcome, score):
    simulation = started(cases_of("barn", 1))
    simulation.score.time[:] = seconds * simulation.pool.cases[0].extras["optimal_time"]
    simulation.score.outcome[:] = Outcome[outcome]
    assert simulation.task.figures()["score"].item() == pytest.approx(score)


def test_barns_optimal_time_comes_from_its_reference_path(shared_data):
    scenario = make_scenario("barn", data=shared_data / "barn")
    path = np.load(shared_data / "barn/path_files/path_6.npy") * 0.15 + [-4.575, 5.075]
    length = shapely.LineString([(-2.25, 3), *path, (-2.25, 13)]).length
    assert scenario.case_count == 50
    assert scenario.cases("test", [1])[0].extras["optimal_time"] == pytest.approx(length / 2)


def replaying(tmp_path, people=5):
    """People walk up at 1 m/s, side by side, for 20 s."""
    file = tmp_path / "people.txt"
    rows = [f"{10 * frame} {person} {3.0 * person} {0.4 * frame}" for frame in range(50) for person in range(people)]
    file.write_text("\n".join(rows))
    return cases_of("replay", 1, data=file)


def test_replay_moves_people_as_recorded(tmp_path):
    simulation = started(replaying(tmp_path))
    before = simulation.bodies.position[0, 1:].copy()
    hold(simulation, [0, 0], 3)
    assert simulation.bodies.position[0, 1:] - before == pytest.approx(np.tile([0, 0.3], (5, 1)), abs=1e-4)
    assert simulation.bodies.radius[0, 1:] == pytest.approx(0.2)


@pytest.mark.parametrize(("appears_at", "outcome"), [(0.0, Outcome.RUNNING), (-1.0, Outcome.COLLISION)])
def test_someone_who_appears_on_the_robot_is_not_its_collision(tmp_path, appears_at, outcome):
    (case,) = replaying(tmp_path)
    tracks = case.extras["tracks"] = np.full((12, 5, 2), np.nan)
    tracks[2:, 0] = case.starts[0] + [(appears_at + 0.4 * sample, 0) for sample in range(10)]
    simulation = started([case])
    hold(simulation, [0, 0], 25)
    assert simulation.score.outcome.item() == outcome
    assert simulation.bodies.present[0, 1]


def test_replay_needs_five_people_in_view(tmp_path):
    with pytest.raises(NavgymError, match="never has 5 people"):
        replaying(tmp_path, people=4)


@pytest.mark.parametrize(
    ("name", "options", "complaint"),
    [
        ("circle-crossing", {"walkers": 60}, "do not fit"),
        ("robot-circle", {"agents": 50, "circle_radius": 1}, "do not fit"),
        ("doorway", {"agents": 200}, "fit; ask for fewer"),
        ("doorway", {"width": 0.5}, "leaves no room"),
        ("swap", {"agents": 10**6}, "at most 2000"),
        ("swap", {"agents": 0}, "agents must be"),
        ("wander", {"drive": "holonomic"}, "only turns"),
        ("level", {"level": "absent.yaml"}, "absent.yaml"),
        ("barn", {"data": "absent"}, "no world_N.world files"),
        ("obstacle", {}, "Did you mean 'obstacles'"),
    ],
)
def test_impossible_requests_get_a_clear_error(name, options, complaint):
    with pytest.raises(NavgymError, match=complaint):
        cases_of(name, 1, **options)
