import tomllib
from pathlib import Path

import numpy as np
import pytest
import tomli_w

import navgym
from navgym import NavgymError, Robot, load_robot
from navgym.scenarios.registry import make_scenario
from navgym_training import evaluate
from navgym_training.learning.recipe import load_recipe
from tests.robot.scenes import BOX

FILE = Path(__file__).parents[1] / "fixtures" / "format1" / "robot.toml"
KEYS = tomllib.loads(FILE.read_text())


def test_a_file_of_format_1_opens_whole_and_the_class_takes_its_keys():
    robot = load_robot(FILE)
    assert robot == Robot(**KEYS) == load_robot(robot.as_table())
    faults = {"noise_growth": 0, "sweep_time": 0, "age": 0}
    assert robot.as_table() == KEYS | {"name": "robot", "odometry_drift": 0, "lidar": KEYS["lidar"] | faults}
    assert (robot.passing_radius, robot.outer_radius) == pytest.approx((0.22, np.hypot(0.31, 0.22)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "mine.TOML").write_bytes(FILE.read_text().replace("\n", "\r\n").encode(encoding))
    assert load_robot(str(tmp_path / "mine.TOML")) == load_robot(FILE)


def test_a_closed_or_clockwise_ring_is_the_same_outline():
    for ring in ([*BOX, BOX[0]], BOX[::-1], np.array(BOX)):
        assert sorted(Robot(**KEYS | {"footprint": ring}).footprint) == sorted(map(tuple, BOX))


@pytest.mark.parametrize(
    ("name", "length", "width", "speed"),
    [
        ("jackal", 0.508, 0.43, 2),
        ("turtlebot3", 0.138, 0.178, 0.22),
        ("turtlebot4", 0.341, 0.341, 0.31),
        ("f1tenth", 0.58, 0.31, 2),
    ],
)
def test_a_preset_has_its_published_size(name, length, width, speed):
    robot = load_robot(name)
    size = [np.ptp(part) + 2 * robot.rounding for part in (robot.corners.real, robot.corners.imag)]
    assert (*size, robot.max_speed) == pytest.approx((length, width, speed), abs=0.0015)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"footprint": [[0.3, 0.2], [-0.3, -0.2], [-0.3, 0.2], [0.3, -0.2]]}, "crosses itself"),
        ({"footprint": [[1, 1], [2, 1], [2, 2]]}, "turning point"),
        ({"footprint": [[310, 220], [-310, 220], [0, -220]]}, "in metres"),
        ({"footprint": [[0.3, 0.2], [0.1]]}, r"\[x, y\] corners"),
        ({"footprint": [[0.3, 0.2], [0.1, float("nan")], [0, -1]]}, r"\[x, y\] corners"),
        ({"footprint": None}, "either a footprint"),
        ({"radius": 0.3}, "not both"),
        ({"max_speed": None}, "needs max_speed"),
        ({"max_turn_rate": None}, "needs max_turn_rate"),
        ({"drive": "car"}, "needs min_turn_radius"),
        ({"min_turn_radius": 1.0}, "is for drive"),
        ({"drive": "diferential"}, "Did you mean 'differential'"),
        ({"max_speed": "fast"}, "max_speed"),
        ({"max_acceleration": 0}, "max_acceleration"),
        ({"max_sped": 1}, "Did you mean 'max_speed'"),
        ({"format": "1"}, "without quotes"),
        ({"format": 2, "wings": 2}, "upgrade navgym"),
        ({"lidar": {"fov": 4.7}}, "in degrees"),
        ({"lidar": {"mount": [0, 0, 90]}}, "in radians"),
        ({"lidar": {"mount": [0.2]}}, "mount must be"),
        ({"lidar": {"mount": [200, 0]}}, "far outside"),
        ({"lidar": {"beams": 10**9}}, "beams"),
        ({"lidar": {"beam": 360}}, "Did you mean 'beams'"),
        ({"lidar": {"dropouts": 5}}, "share"),
        ({"lidar": 360}, "must be a table"),
    ],
)
def test_a_faulty_file_is_refused_with_its_name_and_the_cause(tmp_path, change, complaint):
    keys = {key: value for key, value in (KEYS | change).items() if value is not None}
    (tmp_path / "mine.toml").write_text(tomli_w.dumps(keys))
    with pytest.raises(NavgymError, match=f"mine.toml.*{complaint}"):
        load_robot(tmp_path / "mine.toml")


def test_a_misspelt_preset_gets_a_hint():
    with pytest.raises(NavgymError, match="Did you mean 'jackal'"):
        navgym.load_robot("jakal")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"robot": "jackal", "speed": 1.0}, "sets speed"),
        ({"robot": "jackal", "vary": {"radius": [0.1, 0.2]}}, "cannot be varied"),
        ({"robot": "jackal", "rays": 7}, "even number"),
        ({"sensor": "arcs"}, "needs a wheeled robot"),
        ({"drive": "wheeled"}, "Unknown drive"),
    ],
)
def test_options_that_contradict_the_robot_are_refused(options, complaint):
    with pytest.raises(NavgymError, match=complaint):
        make_scenario("obstacles", **options)


@pytest.mark.parametrize(
    ("policy", "options", "remedy"),
    [
        ("general", {"robot": "jackal"}, "use general-robot"),
        ("general-diffdrive", {"robot": "f1tenth"}, "use general-robot"),
        ("general-robot", {}, "use general"),
        ("general-robot", {"drive": "differential"}, "robot=jackal"),
    ],
)
def test_a_policy_for_another_drive_is_refused(policy, options, remedy):
    with pytest.raises(NavgymError, match=f"{policy} was trained for .*drive.*{remedy}"):
        evaluate("obstacles", [policy], episodes=1, **options)


def test_a_run_holds_its_robot_whole(tmp_path):
    recipe = load_recipe("rooms", {"robot": str(FILE)})
    (tmp_path / "recipe.toml").write_text(recipe.as_toml())
    assert load_recipe(tmp_path / "recipe.toml") == recipe
    assert (recipe.mix[0].scenario, recipe.mix[0].options["robot"]["footprint"]) == ("rooms", BOX)


def test_a_random_robot_of_one_split_has_a_shape_of_no_other():
    scenario = make_scenario("circle-crossing", robot="random")
    train, test = ({case.scenario.radius for case in scenario.cases(split, range(96))} for split in ("train", "test"))
    assert len(train) == len(test) == 48 and not train & test
