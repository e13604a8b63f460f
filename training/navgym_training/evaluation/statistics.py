"""95% intervals. Arrays are (episodes, robots); robots of one episode share their luck, so the episode is the unit."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Z = 1.959963984540054
SIZES = 64  # the differences of a paired test are rounded to this many sizes


class Estimate(NamedTuple):
    """None stands for what the data cannot tell."""

    value: float | None
    interval: list[float] | None


def share(happened: np.ndarray, counted: np.ndarray) -> Estimate:
    """Wilson's interval, at the number of independent robots that would give the spread seen between episodes."""
    hits, sizes = (happened & counted).sum(axis=1), counted.sum(axis=1)
    value = float(hits.sum() / sizes.sum())
    variance = _variance_of_ratio(hits, sizes)
    worth = min(value * (1 - value) / variance, sizes.sum()) if variance > 1e-18 else len(sizes)
    middle = (value + Z**2 / (2 * worth)) / (1 + Z**2 / worth)
    half = Z * math.sqrt(value * (1 - value) / worth + Z**2 / (4 * worth**2)) / (1 + Z**2 / worth)
    return Estimate(value, [min(max(float(middle - half), 0.0), value), max(min(float(middle + half), 1.0), value)])


def mean(values: np.ndarray, counted: np.ndarray) -> Estimate:
    """The mean of the counted, finite values, with Student's interval."""
    from scipy.special import stdtrit

    counted = counted & np.isfinite(values)
    totals, sizes = np.where(counted, values, 0.0).sum(axis=1), counted.sum(axis=1)
    episodes = int(np.count_nonzero(sizes))
    if episodes == 0:
        return Estimate(None, None)
    value = float(totals.sum() / sizes.sum())
    if episodes == 1:
        return Estimate(value, None)
    error = math.sqrt(_variance_of_ratio(totals, sizes) * episodes / (episodes - 1))
    half = float(stdtrit(episodes - 1, 0.975)) * error
    return Estimate(value, [value - half, value + half])


def bounded_mean(values: np.ndarray, counted: np.ndarray, most: float = math.inf) -> Estimate:
    """As `mean`, but the interval stops at 0 if no value is negative, and at `most` if none is larger."""
    estimate, seen = mean(values, counted), values[counted & np.isfinite(values)]
    if estimate.value is None or estimate.interval is None:
        return estimate
    lowest = 0.0 if seen.min() >= 0 else -math.inf
    highest = max(most, estimate.value) if seen.max() <= most + 1e-9 else math.inf
    return Estimate(estimate.value, np.clip(estimate.interval, lowest, highest).tolist())


def share_difference(first: np.ndarray, second: np.ndarray, counted: np.ndarray) -> Estimate:
    """How much more often `first` happened than `second` in the same episodes.

    Half an episode is added to each of the four ways in which a pair can come out (Agresti and Min 2005), so that
    a few episodes without a difference do not prove that there is none.
    """
    gains, sizes = ((first.astype(int) - second) * counted).sum(axis=1), counted.sum(axis=1)
    usual = sizes.mean()
    total = sizes.sum() + 2 * usual
    middle = gains.sum() / total
    added = usual**2 * ((1 - middle) ** 2 / 2 + (1 + middle) ** 2 / 2 + middle**2)
    half = Z * math.sqrt(((gains - middle * sizes) ** 2).sum() + added) / total
    value = float(gains.sum() / sizes.sum())
    return Estimate(value, [min(max(float(middle - half), -1.0), value), max(min(float(middle + half), 1.0), value)])


def sign_flip_test(differences: np.ndarray) -> float:
    """The exact two-sided p-value that each difference was as likely to have the other sign.

    For differences of 1, 0 and -1 this is McNemar's exact test.
    """
    from scipy.signal import fftconvolve
    from scipy.stats import binom

    largest = np.abs(differences).max(initial=0.0)
    if largest < 1e-9:
        return 1.0
    whole = np.round(differences / largest * SIZES).astype(int)
    whole //= np.gcd.reduce(whole)
    chances = np.ones(1)  # of each sum of the positive differences
    for size, count in zip(*np.unique(np.abs(whole[whole != 0]), return_counts=True), strict=True):
        own = np.zeros(size * count + 1)
        own[::size] = binom.pmf(np.arange(count + 1), count, 0.5)
        chances = fftconvolve(chances, own)
    lesser = min(whole[whole > 0].sum(), -whole[whole < 0].sum())
    return float(np.clip(2 * chances[: lesser + 1].sum(), 0.0, 1.0))


def across_seeds(values: Sequence[float | None], most: float = math.inf) -> Estimate:
    """The mean of one figure of several runs. Its interval covers the luck of training, not of the cases."""
    column = np.array(values, float)[:, None]
    return bounded_mean(column, np.isfinite(column), most)


def difference_across_seeds(differences: np.ndarray) -> Estimate:
    """Welch's interval, from the difference between each run of one method (rows) and each of another (columns)."""
    from scipy.special import stdtrit

    if not np.isfinite(differences).all():
        return Estimate(None, None)
    value = float(differences.mean())
    sides = [means for means in (differences.mean(axis=1), differences.mean(axis=0)) if len(means) > 1]
    variances = np.array([means.var(ddof=1) / len(means) for means in sides])
    if variances.sum() < 1e-18:
        return Estimate(value, [value, value])
    freedom = variances.sum() ** 2 / (variances**2 / [len(means) - 1 for means in sides]).sum()
    half = float(stdtrit(freedom, 0.975)) * math.sqrt(variances.sum())
    return Estimate(value, [value - half, value + half])


def _variance_of_ratio(totals: np.ndarray, sizes: np.ndarray) -> float:
    residuals = totals - sizes * (totals.sum() / sizes.sum())
    return float((residuals**2).sum() / sizes.sum() ** 2)
