import pytest

from navgym import Level, NavgymError, Region
from navgym.loading import make_controller
from navgym.scenarios.registry import make_scenario
from navgym.sim.case import Case
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play
from navgym.sim.scenario import Scenario
from navgym_agents.steering import Steering


class Screen(Scenario):
    def case(self, draw):
        wall = Region("wall", [(4, 2), (4.5, 2), (4.5, 7), (4, 7)])
        return Case(level=Level([(0, 0), (10, 0), (10, 10), (0, 10)], [wall]), starts=(1, 5), goals=(9, 5))


def success(scenario, controller, cases=1):
    return play(CasePool(scenario.cases("validation", range(cases))), controller, "batched").success


@pytest.mark.parametrize("options", ["avoid=rvo", "avoid=nearest", "combine=weights", "separation_weight=1"])
def test_it_rounds_a_wall_without_a_planned_path(options):
    assert success(Screen(), make_controller(f"steering:{options}")) == 1


def test_that_takes_obstacle_avoidance():
    assert success(Screen(), Steering(avoid="nearest", obstacle_weight=0)) == 0


def test_it_beats_walking_straight_among_others():
    scenario = make_scenario("doorway")
    assert success(scenario, Steering()) > success(scenario, make_controller("straight")) + 0.5


def test_bad_options():
    with pytest.raises(NavgymError, match="nearest"):
        make_controller("steering:avoid=nearst")
