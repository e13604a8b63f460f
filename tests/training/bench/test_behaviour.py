import numpy as np

from navgym_training.bench import behaviour


def test_both_avoidances_are_held_to_five_times_orca(monkeypatch):
    monkeypatch.setattr(behaviour, "AGENTS", 100)
    figures = behaviour.measure(None)
    assert [figure.at_most for figure in figures] == [None, 5, 5]
    assert all(0 < figure.value < np.inf for figure in figures)
