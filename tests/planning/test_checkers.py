import numpy as np

from navgym.planning.goal import is_at_goal
from navgym.planning.progress import NEW_TRIP, ProgressChecker, restart_at, watch_place, watch_way

CHECKER = ProgressChecker(distance=1.0, patience=2.5)


def test_only_a_way_that_is_shorter_than_ever_is_progress():
    progress = np.array([NEW_TRIP])[0]
    stalls = [watch_way(CHECKER, progress, remaining, 1.0) for remaining in (10.0, 12.0, 9.5, 12.0, 9.5, 8.9, 8.0)]
    assert stalls == [False, False, False, True, True, False, False]


def test_leaving_a_place_is_progress_and_shaking_is_not():
    progress = np.array([NEW_TRIP])[0]
    restart_at(progress, 0j)
    stalls = [watch_place(CHECKER, progress, place, 1.0) for place in (0.9j, -0.9j, 0.9j, 1.1j, 2j, 0.2j, 2j)]
    assert stalls == [False, False, True, False, False, False, True]


def test_a_bot_that_was_at_its_goal_stays_there_a_little_further_off():
    assert [is_at_goal(0.1, remaining, False) for remaining in (0.1, 0.11)] == [True, False]
    assert [is_at_goal(0.1, remaining, True) for remaining in (0.14, 0.16)] == [True, False]
