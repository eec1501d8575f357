"""Paired statistics on arrays: a row for each comparison, a column for each replication.

NaN marks a missing value. The methods are stated in docs/statistics.md.
"""

import functools
from typing import NamedTuple

import numpy as np
from scipy import special

from agsa.kernel.arrays import Floats, Ints

ALPHA = 0.05
TIE = 1e-12  # values within this relative distance are equal
EXACT_UP_TO = 50  # untied pairs; beyond, the signed-rank statistic is taken as normal


class Estimate(NamedTuple):
    """A value and its 95% interval, whose ends are NaN where there is a single observation."""

    value: Floats
    low: Floats
    high: Floats


class Paired(NamedTuple):
    """How a compares with b."""

    ratio: Floats  # a ÷ b
    low: Floats
    high: Floats
    p: Floats  # two-sided signed-rank test, uncorrected
    lean: Floats  # the side that the test favours: -1 if a is lower, +1 if higher, or 0
    pairs: Ints
    geometric: np.ndarray  # whether `ratio` is a geometric mean, and not a ratio of means


def mean_interval(values: Floats) -> Estimate:
    """The mean of the last axis, with Student's interval."""
    count = np.sum(~np.isnan(values), axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.nansum(values, axis=-1) / count
        squares = np.nansum((values - mean[..., np.newaxis]) ** 2, axis=-1)
        half = t_quantile(count) * np.sqrt(squares / (count - 1) / count)
    return Estimate(mean, mean - half, mean + half)


def geometric_interval(values: Floats) -> Estimate:
    """The geometric mean of the last axis, with its interval. Values must be positive."""
    return Estimate(*np.exp(mean_interval(np.log(values))))


def t_quantile(count: Ints) -> Floats:
    """How many standard errors a 95% interval reaches to each side of a mean of `count`."""
    distinct, index = np.unique(count, return_inverse=True)
    return special.stdtrit(distinct - 1.0, 1 - ALPHA / 2)[index].reshape(np.shape(count))


def paired(a: Floats, b: Floats) -> Paired:
    """Compare non-negative values, replication by replication.

    The ratio is the geometric mean of the paired ratios. A zero has no logarithm, so a row with
    one gets the ratio of its means instead, and its test ranks plain differences.
    """
    a, b = np.atleast_2d(np.asarray(a, float), np.asarray(b, float))
    missing = np.isnan(a) | np.isnan(b)
    a, b = np.where(missing, np.nan, a), np.where(missing, np.nan, b)
    geometric = np.asarray(~((a <= 0) | (b <= 0)).any(axis=1))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        differences = np.where(geometric[:, np.newaxis], np.log(a / b), a - b)
        differences[np.abs(a - b) <= TIE * np.maximum(a, b)] = 0.0
        estimate = np.exp(mean_interval(differences))
        estimate[:, ~geometric] = _ratio_of_means(a[~geometric], b[~geometric])
    ratio, low, high = estimate
    return Paired(ratio, low, high, *signed_rank(differences), np.sum(~missing, axis=1), geometric)


def _ratio_of_means(a: Floats, b: Floats) -> Floats:
    """Fieller's interval: the ratios r for which the mean of a − r·b might be zero."""
    count = np.sum(~np.isnan(a), axis=1)
    mean_a, mean_b = np.nansum(a, axis=1) / count, np.nansum(b, axis=1) / count
    off_a, off_b = a - mean_a[:, np.newaxis], b - mean_b[:, np.newaxis]
    scale = t_quantile(count) ** 2 / (count * (count - 1))
    aa = mean_a**2 - scale * np.nansum(off_a**2, axis=1)
    ab = mean_a * mean_b - scale * np.nansum(off_a * off_b, axis=1)
    bb = mean_b**2 - scale * np.nansum(off_b**2, axis=1)
    far_root = ab + np.sqrt(np.maximum(ab**2 - aa * bb, 0))
    low = np.where(aa > 0, aa / far_root, 0.0)
    high = np.where(bb > 0, far_root / bb, np.inf)
    estimate = np.array([mean_a / mean_b, low, high])
    estimate[:, (mean_a == 0) & (mean_b == 0)] = 1.0
    estimate[1:, count < 2] = np.nan
    return estimate


def signed_rank(differences: Floats) -> tuple[Floats, Floats]:
    """Wilcoxon's two-sided p for each row, and the sign of its shift. Zeros are dropped."""
    differences = np.where(differences == 0, np.nan, differences)
    ordered = np.take_along_axis(differences, np.argsort(np.abs(differences), axis=1), axis=1)
    ranks = np.where(np.isnan(ordered), 0.0, midranks(np.abs(ordered)))
    count = np.sum(~np.isnan(ordered), axis=1)
    positive, total = np.sum(ranks * (ordered > 0), axis=1), ranks.sum(axis=1)
    smaller = np.minimum(positive, total - positive)
    with np.errstate(divide="ignore", invalid="ignore"):
        tail = special.ndtr((smaller + 0.5 - total / 2) / np.sqrt(np.sum(ranks**2, axis=1) / 4))
    few = count <= EXACT_UP_TO
    tail[few] = _exact_tails()[count[few], np.ceil(smaller[few]).astype(int)]
    return np.minimum(2 * tail, 1.0), np.sign(2 * positive - total)


def midranks(ordered: Floats) -> Floats:
    """Ranks from 1 of rows that are already sorted. Tied values share their mean rank."""
    width = ordered.shape[1]
    place = np.arange(width)
    new = np.ones((len(ordered), width + 1), bool)
    new[:, 1:-1] = ~(ordered[:, 1:] <= ordered[:, :-1] * (1 + TIE))
    first = np.maximum.accumulate(np.where(new[:, :-1], place, 0), axis=1)
    last = np.minimum.accumulate(np.where(new[:, 1:], place, width)[:, ::-1], axis=1)[:, ::-1]
    return (first + last) / 2 + 1


@functools.cache
def _exact_tails() -> Floats:
    """[n, w]: the chance that a random subset of the ranks 1..n sums to at most w."""
    chances = np.zeros((EXACT_UP_TO + 1, EXACT_UP_TO * (EXACT_UP_TO + 1) // 2 + 1))
    chances[0, 0] = 1.0
    for rank in range(1, EXACT_UP_TO + 1):
        chances[rank] = (chances[rank - 1] + np.roll(chances[rank - 1], rank)) / 2
    return chances.cumsum(axis=1)


def replications_needed(tests: int) -> int:
    """The fewest pairs with which one of so many tests can pass Holm's correction."""
    return int(np.floor(np.log2(max(tests, 1) / ALPHA))) + 2
