import numpy as np
import pytest

import navgym
from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play
from navgym_agents import load_controller
from tests.agents.pilot.laser_robot import BOXY, Floor, WheeledRobot, box


def played(controller, scenario, count, **options):
    cases = make_scenario(scenario, **options).cases("validation", range(count))
    return play(CasePool(cases), load_controller(controller), "batched")


@pytest.mark.parametrize("drive", ["holonomic", "differential"])
def test_a_disc_follows_its_path_through_rooms(drive):
    assert played("mppi", "rooms", 4, drive=drive).success == 1


def test_predicting_motion_pays_among_walkers():
    predicting, frozen = (
        played(f"mppi:samples=500,predict={each}", "circle-crossing", 30) for each in ("true", "false")
    )
    assert predicting.success >= 0.8 and predicting.success > frozen.success + 0.15


def test_it_drives_a_robot_by_its_scans():
    driven = WheeledRobot(BOXY, Floor(box(2, 9, 6), [(2 + 0.1j, 0.4)]), "mppi").drive(5, 25, until="arrived")
    assert driven.pilot.status == "arrived" and driven.gap > 0.02


def test_an_episode_does_not_depend_on_the_others_of_its_batch():
    few, more = (played("mppi:samples=200", "circle-crossing", count).measures["path_length"] for count in (1, 3))
    assert np.array_equal(few[0], more[0])


@pytest.mark.parametrize("option", ["samples=1", "steps=2.5", "temperature=0", "margin=-1"])
def test_bad_options_are_refused(option):
    with pytest.raises(navgym.NavgymError, match=option.split("=")[0]):
        load_controller(f"mppi:{option}")
