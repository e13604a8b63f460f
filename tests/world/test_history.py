import math

import gymnasium
import numpy as np
import pytest

import navgym
from navgym.world.history import FanMoment, add_changes, no_past


def changes(fan, moments):
    """The last changes of one bot, given (time, heading, readings) in turn."""
    past, row = no_past(1, fan), np.zeros((1, fan.readings * fan.rays), np.float32)
    for time, heading, readings in moments:
        row[0, : fan.rays] = readings
        add_changes(past, FanMoment(np.ones(1, bool), *np.array([[heading], [time], [0.25]])), row)
    return row[0, fan.rays :].reshape(-1, fan.rays)


@pytest.mark.parametrize("fov", [360, 180])
def test_turning_in_a_still_world_changes_nothing(fov):
    fan = navgym.Fan(sensor="still", history=3, fov=fov)
    turns = [(0.25 * step, turn, 0.5 + 0.4 * np.cos(fan.angles + turn)) for step, turn in enumerate([3, 3.5, -2.1])]
    assert np.abs(changes(fan, turns)).max() < 0.003


@pytest.mark.parametrize("interval", [0.25, 0.1, 1 / 60, 0.6])
def test_a_steady_change_reads_the_same_however_often_it_is_asked_for(interval):
    fan, times = navgym.Fan(sensor="still", history=3, rays=4), np.arange(0, 2, interval).repeat(2)
    found = changes(fan, [(time, 0.0, 0.2 * time) for time in times])
    assert found == pytest.approx(np.repeat([[0.05], [0.1]], 4, axis=1), abs=1e-6)


def test_an_env_reports_the_difference_of_its_fans_and_forgets_at_a_reset():
    env = gymnasium.make("navgym/CircleCrossing-v0", sensor="still", history=3)
    seen = [env.reset(seed=0)[0], *(env.step(np.zeros(2))[0] for _ in range(12))]
    assert seen[-1][32:96] == pytest.approx(np.ravel([seen[-1][:32] - seen[-age][:32] for age in (2, 3)]), abs=1e-6)
    assert seen[-1][32:96].any() and not env.reset(seed=1)[0][32:96].any()


@pytest.mark.parametrize("options", [{"history": 0}, {"history": math.inf}, {"history": 2, "sensor": "arcs"}])
def test_a_bad_history_is_refused(options):
    with pytest.raises(navgym.NavgymError, match="history"):
        navgym.Fan(range=3, **options)
