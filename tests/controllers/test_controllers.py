import numpy as np
import pytest

from navgym import NavgymError
from navgym.loading import make_controller
from navgym.sim.score import Outcome
from tests.envs.scenes import hall, hold, staged

AVOIDING = ("vo", "rvo", "hrvo", "orca")
DRIVES = ("holonomic", "differential")


def outcomes(simulation, name):
    controller = make_controller(name)
    while simulation.running.any():
        simulation.step(controller.act(simulation.robots))
    return set(simulation.score.outcome.ravel().tolist())


@pytest.mark.parametrize("drive", DRIVES)
@pytest.mark.parametrize("name", ["straight", *AVOIDING])
def test_baselines_pass_a_pillar_that_straight_runs_into(name, drive):
    simulation = staged(hall(pillars=[(10, 5.5, 0.5)]), [5, 5], [15, 5], headings=2.0, drive=drive, time_limit=30)
    described = name if name == "straight" else f"{name}:margin=0.1"
    assert outcomes(simulation, described) == {Outcome.COLLISION if name == "straight" else Outcome.SUCCESS}


@pytest.mark.parametrize("drive", DRIVES)
@pytest.mark.parametrize("name", AVOIDING)
def test_an_exact_head_on_pair_gets_past(name, drive):
    simulation = staged(None, [(-4, 0), (4, 0)], [(4, 0), (-4, 0)], drive=drive, time_limit=40)
    assert outcomes(simulation, f"{name}:margin=0.1") == {Outcome.SUCCESS}


def test_actions_for_a_velocity_give_that_velocity():
    simulation = staged(None, [0, 0], [-3, 4], speed=2.0)
    hold(simulation, simulation.robots.actions_for(np.array([[1.0, -0.5]])))
    assert simulation.robots.velocity[0] == pytest.approx([1, -0.5])


def test_a_differential_drive_turns_on_the_spot_towards_a_velocity_behind_it():
    team = staged(None, [0, 0], [5, 0], drive="differential").robots
    assert team.actions_for(np.array([[-1.0, -0.1]]))[0] == pytest.approx([-1, -1])
    assert team.actions_for(np.array([[0.5, 0.0]]))[0] == pytest.approx([0, 0])


def test_the_preferred_velocity_slows_before_the_goal():
    team = staged(None, [0, 0], [0, 0.5]).robots
    assert team.preferred_velocity()[0] == pytest.approx([0, 1])
    assert team.preferred_velocity(arrival_time=2)[0] == pytest.approx([0, 0.25])


def test_options_follow_a_colon():
    orca = make_controller("orca:margin=0.2, max_neighbors=3")
    assert (orca.margin, orca.max_neighbors, orca.reads) == (0.2, 3, "state")
    assert make_controller(orca) is orca


def test_a_plain_function_gets_the_observations():
    team = staged(None, [0, 0], [5, 0]).robots
    assert make_controller(lambda observations: observations[:, -11:-9]).act(team).tolist() == [[1, 0]]


@pytest.mark.parametrize(
    ("described", "complaint"),
    [
        ("orka", "Did you mean 'orca'"),
        ("orca:margn=1", "Did you mean 'margin'"),
        ("orca:margin=wide", "must be a number"),
        ("orca:margin=-1", "0 or more"),
        ("orca:0.2", "key=value"),
        ("straight:margin=1", "Unknown straight option"),
        (7, "is no controller"),
    ],
)
def test_bad_descriptions_get_a_clear_error(described, complaint):
    with pytest.raises(NavgymError, match=complaint):
        make_controller(described)
