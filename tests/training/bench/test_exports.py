import math

import numpy as np

from navgym_training.bench import exports
from tests.training.standalone.runtimes import tool


def test_both_sides_make_the_same_decisions_and_neither_rests(monkeypatch):
    library, trip = exports._compiled(tool("gcc")), exports.RecordedTrip(0)
    assert np.median(np.abs(trip.replay(library)[1] - trip.commands)) < 1e-5
    assert 1 < math.dist(trip.motion[-1, :2], exports.GOAL) < math.dist(exports.START, exports.GOAL) - 2
    for name, value in {"_compiled": lambda compiler: library, "FIELDS": 1, "ROUNDS": 1}.items():
        monkeypatch.setattr(exports, name, value)
    pilot, exported, ratio = exports.measure(None)
    assert (ratio.value, ratio.at_least) == (pilot.value / exported.value, 10)


def test_a_missing_compiler_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    (figure,) = exports.measure(None)
    assert math.isnan(figure.value) and "compiler" in figure.note
