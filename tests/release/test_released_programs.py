"""A program written against a release must keep working. Never regenerate a release's file."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import navgym
from navgym_agents import load_controller
from navgym_training import evaluate
from tests.release import seeded

RELEASE = json.loads((Path(__file__).parent / "ab0be2a.json").read_text())
TEAM_MEMBERS = ("observation", "position", "velocity", "heading", "radius", "max_speed", "waypoint", "active")
BODIES = """position velocity heading turn_rate commands radius max_speed pace max_acceleration max_turn_rate latency
present active level dt"""
SCORE = """outcome time path_length closest velocity_change touches acted out_of_time touching body_gap wall_gap gained
jolt discovered time_limit tolerance"""
CONTROLLERS = """straight vo rvo hrvo orca rvo-tuned hrvo-tuned orca-tuned dwa steering behaviour scan general
general-diffdrive"""


@pytest.mark.parametrize("env_id", RELEASE)
def test_seeded_steps_are_kept(env_id):
    assert seeded.seeded_steps(env_id) == pytest.approx(RELEASE[env_id], abs=2e-4)


@pytest.mark.parametrize("name", CONTROLLERS.split())
def test_every_controller_keeps_its_name(name):
    assert callable(load_controller(name).act)


def test_user_code_reads_what_the_docs_promise():
    seen = {}

    class Reader(navgym.Controller):
        def act(self, team):
            seen["team"] = {name: np.shape(getattr(team, name)) for name in TEAM_MEMBERS}
            seen["layout"] = (len(team), team.action_size, team.drive, team.fan.angles.shape, team.bodies.radius.shape)
            return team.actions_for(team.preferred_velocity() + 0.01 * team.random_normal(2))

    class Counting(navgym.Task):
        def drive_walkers(self):
            super().drive_walkers()
            seen["walker speed"] = np.abs(self.simulation.bodies.velocity[:, 1:]).max()

        def figures(self):
            return {"twice": 2 * self.simulation.score.time}

    class Own(navgym.Scenario):
        walkers = 2
        time_limit = 0.5

        def case(self, draw):
            return navgym.Case(starts=(0, 0), goals=(9, draw.rng.random()))

        def task(self, simulation):
            return Counting(simulation)

    def term(simulation):
        seen["bodies"], seen["score"] = simulation.bodies, simulation.score
        return simulation.bodies.position[:, simulation.robots.members, 0]

    assert evaluate(Own(), [Reader()], episodes=3).summary["results"][0]["twice"] == pytest.approx(1.0)
    pairs = dict.fromkeys(("position", "velocity", "waypoint"), (3, 2))
    assert seen["team"] == dict.fromkeys(TEAM_MEMBERS, (3,)) | pairs | {"observation": (3, 75)}
    assert seen["layout"] == (3, 2, "holonomic", (32,), (3, 3))
    assert seen["walker speed"] > 0.1

    navgym.register_reward("released_x", term)
    rewards = []
    for weight in (0.0, 1.0):
        env = gymnasium.make("navgym/CircleCrossing-v0", rewards={"released_x": weight})
        env.reset(seed=0)
        rewards.append(env.step(np.array([0.0, -1.0]))[1])
    assert rewards[1] - rewards[0] == pytest.approx(0.25)
    assert all(len(getattr(seen["bodies"], name)) == 1 for name in BODIES.split())
    assert all(len(getattr(seen["score"], name)) == 1 for name in SCORE.split())
