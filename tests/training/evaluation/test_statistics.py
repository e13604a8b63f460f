import numpy as np
import pytest
from scipy import stats

from navgym_training.evaluation.statistics import (
    bounded_mean,
    difference_across_seeds,
    mean,
    share,
    share_difference,
    sign_flip_test,
)


def column(*counts):
    """So many True, so many False, and so on in turn."""
    return np.repeat(np.arange(len(counts)) % 2 == 0, counts)[:, None]


@pytest.mark.parametrize("hits", [0, 1, 17, 40])
def test_a_share_of_single_robots_has_wilsons_interval(hits):
    estimate = share(column(hits, 40 - hits), column(40))
    assert estimate.value == hits / 40
    assert estimate.interval == pytest.approx(list(stats.binomtest(hits, 40).proportion_ci(method="wilson")))


def test_robots_that_share_their_fate_count_as_one():
    alone, together = column(17, 23), np.repeat(column(17, 23), 20, axis=1)
    assert share(together, np.ones_like(together)).interval == pytest.approx(share(alone, column(40)).interval)


def test_intervals_cover_the_truth_when_robots_of_an_episode_are_alike():
    rng, counted, covered = np.random.default_rng(0), np.ones((50, 20), bool), []
    for _ in range(500):
        first, second = (rng.random(counted.shape) < rng.beta(*shape, (50, 1)) for shape in [(1.6, 0.4), (1.4, 0.6)])
        times = rng.normal(10, 2, (50, 1)) + rng.normal(0, 1, counted.shape)
        estimates = {0.8: share(first, counted), 0.1: share_difference(first, second, counted), 10: mean(times, first)}
        covered.append([each.interval[0] <= truth <= each.interval[1] for truth, each in estimates.items()])
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.03)


def test_a_mean_has_students_interval_and_leaves_out_what_is_not_counted():
    values = np.array([[3.0], [5.0], [10.0], [np.nan], [99.0]])
    estimate = mean(values, column(4, 1))
    assert estimate.value == 6
    assert estimate.interval == pytest.approx(stats.t.interval(0.95, 2, 6, stats.sem([3, 5, 10])))
    assert mean(values, column(1, 4)) == (3, None)
    assert mean(values, column(0, 5)) == (None, None)


def test_an_interval_keeps_to_the_bounds_that_the_values_keep_to():
    values, counted = np.array([[0.0], [0.1], [0.9]]), column(3)
    low, high = mean(values, counted).interval
    assert low < 0 and high > 1
    assert bounded_mean(values, counted).interval == [0, high]
    assert bounded_mean(values, counted, most=1).interval == [0, 1]
    assert bounded_mean(values - 0.1, counted, most=0.5) == mean(values - 0.1, counted)


def test_a_paired_difference_has_agresti_and_mins_interval():
    gained, lost, pairs = 8 + 0.5, 2 + 0.5, 50 + 2
    half = 1.959964 * np.sqrt(gained + lost - (gained - lost) ** 2 / pairs) / pairs
    estimate = share_difference(column(38, 12), column(30, 8, 2, 10), column(50))
    assert estimate.value == pytest.approx(0.12)
    assert estimate.interval == pytest.approx([6 / pairs - half, 6 / pairs + half])


@pytest.mark.parametrize(("gained", "lost"), [(4, 0), (6, 0), (30, 14), (3, 3), (0, 0)])
def test_the_paired_test_of_single_robots_is_mcnemars(gained, lost):
    differences = np.repeat([1, -1, 0], [gained, lost, 40])
    expected = stats.binomtest(gained, gained + lost).pvalue if gained else 1
    assert sign_flip_test(differences) == pytest.approx(expected)


def test_the_paired_test_counts_every_flip_of_the_signs():
    differences = np.array([8, 3, -1, 5, 2, 2, -4, 7, 6, 1]) * 0.25
    expected = stats.permutation_test([differences], np.mean, permutation_type="samples", n_resamples=np.inf).pvalue
    assert sign_flip_test(differences) == pytest.approx(expected)


def test_a_difference_across_seeds_has_welchs_interval():
    ours, theirs = np.array([9.1, 9.6, 9.3]), np.array([10.0, 11.2, 10.4, 10.1])
    welch = stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval()
    assert difference_across_seeds(ours[:, None] - theirs).interval == pytest.approx(list(welch))
    student = stats.ttest_1samp(ours - 10, 0).confidence_interval()
    assert difference_across_seeds(ours[:, None] - 10).interval == pytest.approx(list(student))
