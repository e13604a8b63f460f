import numpy as np
import pytest

import navgym
from navgym.loading import make_controller
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play


class Waiting(navgym.Controller):
    def act(self, team):
        return np.zeros((len(team), 2))


class Pair(navgym.Scenario):
    """Each of two robots stands in the way of one walker. Odd cases have the walkers' traits the other way round."""

    agents: int = 2
    traits: dict | None = None
    time_limit = 8.0

    def case(self, draw):
        traits = {name: values[:: -1 if draw.index % 2 else 1] for name, values in self.traits.items()}
        people = navgym.Walkers(starts=[(3, 0.1), (3, 30.1)], tours=[[(-9, 0)], [(-9, 30)]], **traits)
        return navgym.Case(starts=[(0, 0), (0, 30)], goals=[(0, 5), (0, 35)], walkers=people)


@pytest.mark.parametrize("world", ["batched", "pymunk"])
@pytest.mark.parametrize(
    "traits",
    [
        {"sees_robot": [True, False], "controller": ["orca:share=1,margin=0.05"] * 2},
        {"controller": ["orca:share=1,margin=0.05", "straight"]},
        {"speeds": [0.1, 1.0], "sees_robot": np.zeros(2, bool)},
    ],
)
def test_each_walker_has_its_own_speed_controller_and_awareness(traits, world):
    episodes = play(CasePool(Pair(traits=traits).cases("validation", [0, 1])), make_controller(Waiting()), world)
    assert (episodes.measures["time"] < 3).tolist() == [[False, True], [True, False]]


@pytest.mark.parametrize("traits", [{"controller": ["orca"]}, {"controller": 3}, {"sees_robot": "yes"}])
def test_traits_that_do_not_fit_are_refused(traits):
    with pytest.raises(navgym.NavgymError, match="for each of the 2"):
        navgym.Walkers(starts=[(0, 0), (1, 1)], tours=[[(5, 5)]], **traits)
