"""Exported bots decide as a lone Pilot does."""

import functools
from dataclasses import replace

import numpy as np
import pytest

from navgym_agents.policy.file import write_policy
from tests.agents.pilot.handmade import body_of, random_policy, random_scorer
from tests.training.standalone.runtimes import LANGUAGES, build_driver, running
from tests.training.standalone.scenes import differences, first_steps, long_trips

TOLERANCE = 1e-3  # of top speed
TIES = 4  # in a thousand decisions, where rounding picks between two equal choices

general_first_steps = functools.cache(lambda: first_steps("general", 1000))
general_trips = functools.cache(lambda: long_trips("general", 20, 90))


def test_a_thousand_random_scenes(general):
    assert np.sort(differences(general, general_first_steps()))[-1 - TIES] < TOLERANCE


def test_whole_trips_with_their_rests_and_stalls(general):
    assert {status for _, trip in general_trips() for *_, status in trip} == {"moving", "arrived", "blocked"}
    found = differences(general, general_trips())
    assert np.count_nonzero(found >= TOLERANCE) <= TIES * len(found) / 1000


def mlp(sensor="walk", **options):
    policy = random_policy(sensor=sensor)
    return replace(policy, network=replace(policy.network, **options))


OTHERS = {
    "braked relu": replace(mlp(), filters=("brake",), about={"vary": {"speed": [1, 2]}}),
    "squashed tanh": mlp("laser", activation="tanh", squash=True),
    "clipped elu": mlp("still", activation="elu", input_limit=0.5),
    "shielded leaky_relu": replace(
        mlp(activation="leaky_relu"),
        filters=("shield",),
        body=body_of("holonomic", radius=0.5, dt=0.25, acceleration=2),
    ),
    "narrow scorer": random_scorer(rays=19, fov=200, range=3, sensor="still"),
    "scorer with a history": random_scorer(history=3),
    "narrow scorer with a history": random_scorer(rays=19, fov=200, sensor="still", history=2),
}


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("policy", OTHERS.values(), ids=OTHERS)
def test_other_networks_sensors_and_bodies(policy, language, tmp_path):
    write_policy(policy, tmp_path / "policy.safetensors")
    with running(build_driver(language, tmp_path, tmp_path)) as runtime:
        assert np.sort(differences(runtime, long_trips(policy, 25, 3 * policy.fan.history)))[-2] < TOLERANCE
