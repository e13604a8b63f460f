import sys

import numpy as np
import pytest
import shapely

from navgym_agents import ScanPilot
from navgym_training.bench import irsim as bench
from navgym_training.bench.irsim_scenes import DT, ROBOT, SIDE, WALKER_RADIUS, WIDTH, IrsimScene, Walker

WALL = shapely.box(4, 0, 4.2, SIDE)


@pytest.fixture
def irsim():
    return pytest.importorskip("irsim", reason="IR-SIM is absent: pip install ir-sim")


class Blind:
    def __init__(self, speed):
        self.speed = speed

    def reset(self):
        pass

    def steer(self, *_, **__):
        return self.speed, 0.0


def test_irsim_judges_a_crash_by_the_robots_nose(irsim):
    places = []
    episode = bench.drive(
        Blind(0.8), IrsimScene((3, 5, 0), (9, 5), [WALL], []), 0, lambda env: places.append(env.robot.state)
    )
    assert episode.outcome == "collided" and places[-2][0, 0] < 4 - 0.31 <= places[-1][0, 0]


def test_a_walker_keeps_its_speed_round_corners_and_walks_into_the_robot(irsim):
    walker, places = Walker(shapely.LineString([(5, 4), (5, 5), (1, 5)]), 1.0), []
    scene = IrsimScene((3, 5, 0), (9, 5), [], [walker])
    episode = bench.drive(Blind(0.0), scene, 0, lambda env: places.append(env.obstacle_list[0].state[:2, 0]))
    assert episode.outcome == "collided" and episode.time == pytest.approx(3 - 0.31 - WALKER_RADIUS, abs=0.25)
    assert np.median(np.hypot(*np.diff(places, axis=0).T)) == pytest.approx(DT)


def test_the_door_is_a_quarter_metre_wider_than_the_robot():
    *_, below, above = bench.make_scene("door", 1000).obstacles
    assert below.distance(above) == pytest.approx(WIDTH + 0.25) and np.ptp(ROBOT.corners.imag) == WIDTH


@pytest.mark.parametrize("kind", ["pacers", "wanderers"])
def test_five_walkers_keep_out_of_the_furniture(kind):
    scene = bench.make_scene(kind, 1000)
    solid = shapely.union_all(scene.obstacles)
    assert [walker.line.distance(solid) > WALKER_RADIUS for walker in scene.walkers] == [True] * 5


def test_the_shipped_policy_crosses_a_room(irsim):
    assert bench.drive(ScanPilot("general-robot", robot=ROBOT), bench.make_scene("rooms", 1000)).outcome == "arrived"


def test_both_controllers_pass_the_door(irsim, capsys):
    assert bench.main(["--scene", "door", "--episodes", "1", "--first-seed", "1000"]) == 0
    rows = [row.split(" | ")[1:3] for row in capsys.readouterr().out.splitlines()[2:]]
    assert rows == [["general-robot", "1.00"], ["dwa", "1.00"]]


def test_it_says_how_to_get_irsim(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "irsim", None)
    assert bench.main(["--scene", "door", "-c", "dwa"]) == 2 and "pip install" in capsys.readouterr().err
