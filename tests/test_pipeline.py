"""Which filters follow a controller, wherever it is used."""

import collections
import math
import re
from pathlib import Path

import gymnasium
import numpy as np
import pymunk
import pytest

from navgym import Controller, NavgymError
from navgym.filters import DiscArrival, Dodge, Shield
from navgym.pipeline import Filtered
from navgym.scenarios.registry import make_scenario
from navgym.sim.pool import CasePool
from navgym.sim.rollout import play
from navgym_agents import Pilot, ScanPilot, load_controller
from navgym_training.learning.vec_env import ScenarioEnv
from tests.envs.scenes import hall, staged


@pytest.mark.parametrize(
    ("name", "drive", "expected"),
    [
        ("general", "holonomic", "shield dodge"),
        ("general:dodge=false", "holonomic", "shield"),
        ("general:shield=false", "holonomic", ""),
        ("general:arrival=true", "holonomic", "arrival shield dodge"),
        ("general-diffdrive", "differential", ""),
        ("orca:shield=true", "differential", "shield"),
        ("orca-tuned:shield.margin=0.1", "holonomic", "shield dodge"),
        ("general-robot", "wheeled", "lookahead shield"),
        ("dwa", "wheeled", "lookahead shield"),
        ("dwa", "holonomic", ""),
    ],
)
def test_a_controller_has_its_own_filters_unless_they_are_switched(name, drive, expected):
    assert Filtered(load_controller(name)).names(drive) == expected.split()


def pilot_for(controller, **options):
    space, body = pymunk.Space(), pymunk.Body(1, math.inf)
    space.add(body, pymunk.Circle(body, 0.3))
    return Pilot(space, body, controller, **options)


def test_in_a_pilot_every_controller_has_the_shield_unless_it_is_turned_off():
    assert pilot_for("orca").filters == pilot_for(lambda seen: seen[:, :2]).filters == ["arrival", "shield", "dodge"]
    assert pilot_for("general-diffdrive").filters == ["arrival", "shield"]
    assert pilot_for("orca:shield=false").filters == ["arrival"]
    wheeled = ["arrival", "lookahead", "shield", "sight"]
    assert ScanPilot("orca", robot="jackal").filters == ScanPilot("general-diffdrive", radius=0.2).filters == wheeled
    assert ScanPilot("general:sight=false", radius=0.2).filters == ["arrival", "shield", "dodge"]


@pytest.mark.parametrize(
    ("name", "drive", "words"),
    [
        ("orca:dodge=true", "differential", "no filter dodge"),
        ("orca:sight=true", "holonomic", "no filter sight"),
        ("orca:arrival=maybe", "holonomic", "true or false"),
        ("orca:shield.margn=1", "holonomic", "margin"),
        ("orca:shield.margin=-1", "holonomic", "shield.margin"),
        ("orca:arrival.lane=1", "holonomic", "no settings"),
    ],
)
def test_a_filter_that_cannot_be_had_is_explained(name, drive, words):
    with pytest.raises(NavgymError, match=words):
        load_controller(name).names(drive)


def test_a_shields_margin_is_kept_from_walls():
    team = staged(hall(), [[[19.55, 5]]], [[[30, 5]]]).robots
    assert team.decide(load_controller("straight:shield.margin=0.1"))[0] == pytest.approx((0.3, 0), abs=0.01)


@pytest.fixture
def calls(monkeypatch):
    """How often each filter has run."""
    counts = collections.Counter()
    for kind in (DiscArrival, Shield, Dodge):

        def counted(self, *arguments, run=kind.__call__):
            counts[self.name] += 1
            return run(self, *arguments)

        monkeypatch.setattr(kind, "__call__", counted)
    return counts


def test_each_filter_runs_once_in_a_pilot(calls):
    pilot_for("general", max_acceleration=2.0, dt=0.01).steer((0.2, 0))
    assert calls == {"arrival": 1, "shield": 1, "dodge": 1}


def test_and_once_in_a_game_scenario(calls):
    pool = CasePool(make_scenario("gather", agents=3, time_limit=0.1).cases("train", [0]))
    play(pool, load_controller("general"), "batched")
    assert calls == {"arrival": 1, "shield": 1, "dodge": 1}


def test_training_runs_the_same_shield_without_the_dodge(calls):
    env = ScenarioEnv(CasePool(make_scenario("swap").cases("train", [0])), 1, 0.0, False, np.random.default_rng(0))
    env.use_filters(("shield",))
    env.step_and_restart(np.zeros((len(env.reset()), 2)))
    assert calls == {"shield": 1}


def test_an_env_applies_the_action_that_it_is_given():
    env = gymnasium.make("navgym/Gather-v0", agents=1, level=hall()).unwrapped
    env.reset(seed=0)
    env.simulation.bodies.position[0, 0] = env.simulation.guidance.tours.goal[0, 0]  # where the rules would rest
    for _ in range(3):
        env.step(np.array([0.1, 0.0]))
        assert np.hypot(*env.team.velocity[0]) == pytest.approx(0.1)


class Waiting(Controller):
    """Gets no nearer to its goal, as a policy that waits for a gap does."""

    def act(self, team):
        return team.actions_for(np.array([[0.0, -0.01]]))


@pytest.mark.parametrize(
    ("place", "velocity", "goal"),
    [((1, 0), (0, 0), (9, 0)), ((3, -0.5), (0, 0.15), (9, 0)), ((1.05, -0.3), (0, 0.2), (1, 0))],
    ids=["stands in the way", "walks by", "walks over the goal"],
)
def test_no_rule_takes_the_command_because_of_a_stranger(place, velocity, goal):
    pilot, stranger = pilot_for(Waiting(), plan=False), pymunk.Body(body_type=pymunk.Body.KINEMATIC)
    (body,), stranger.position, stranger.velocity = pilot.bodies, place, velocity
    body.space.add(stranger, pymunk.Circle(stranger, 0.3))
    for _ in range(130):
        body.velocity = pilot.steer(goal)
        assert body.velocity == pytest.approx((0, -0.01))
        body.space.step(0.1)


def test_but_with_nobody_near_a_controller_that_stalls_is_helped_on():
    pilot = pilot_for(Waiting())
    assert [pilot.steer((9, 0)) for _ in range(20)][-1] == pytest.approx((1, 0))


def test_no_class_name_is_used_twice():
    root, names = Path(__file__).parents[1], collections.Counter()
    for folder in ("navgym", "agents", "training"):
        for path in (root / folder).rglob("*.py"):
            names.update(re.findall(r"^class (\w+)", path.read_text(), re.M))
    assert len(names) > 300 and [name for name, count in names.items() if count > 1] == []
