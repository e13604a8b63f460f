import numpy as np

from navgym.scenarios.registry import make_scenario
from navgym_training.bench import traces


def test_in_mujoco_the_fan_is_the_levels_own_and_the_trips_end_safely():
    tally = traces.Tally()
    for case in make_scenario("terrain").cases("validation", range(4)):
        traces.play(case, tally)
    assert tally.outcomes == ["arrived"] * 4 and np.mean(np.abs(tally.excesses) < traces.CLOSE) > 0.96
    assert {"pit", "hazard", "rise", "ceiling", "wall", None} <= set(tally.stoppers)


def test_a_bot_that_is_told_of_no_hazard_is_caught_out(monkeypatch):
    monkeypatch.setattr("navgym_training.bench.solids.Solids.hazard", lambda self, point: False)
    figures = {figure.name: figure for figure in traces.measure(None, count=2)}
    assert not figures["headings that read on over a pit or a hazard"].met
