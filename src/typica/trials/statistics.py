"""Rates with exact intervals, tests of difference and of equivalence, and resampling by cluster.

A cluster is whatever makes outcomes alike: a judge who plays several games, or an image that is
asked several questions.
"""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import scipy  # It loads `special` on first use, which a trial that only serves never comes to.
from numpy.typing import ArrayLike

from typica.base.errors import InputError

ALPHA = 0.05


class Interval(NamedTuple):
    low: float
    high: float


class Count(NamedTuple):
    """Successes in independent trials. Neither need be whole: see `effective_count`."""

    successes: float
    trials: float


def exact_interval(successes: float, trials: float) -> Interval:
    """Return the Clopper-Pearson interval, which covers the rate at least 95 times in 100.

    >>> [round(end, 2) for end in exact_interval(21, 41)]
    [0.35, 0.67]
    """
    if not 0 <= successes <= trials:
        raise InputError(f"No interval fits {successes} of {trials} trials.")
    tail, failures = ALPHA / 2, trials - successes
    return Interval(
        float(scipy.special.betaincinv(successes, failures + 1, tail)) if successes else 0.0,
        float(scipy.special.betaincinv(successes + 1, failures, 1 - tail)) if failures else 1.0,
    )


def difference_p(successes: float, trials: float) -> float:
    """Return the exact two-sided p-value (twice the smaller tail) for a rate of one half."""
    return min(1.0, 2 * _at_least(max(successes, trials - successes), trials, 0.5))


def equivalence_p(successes: float, trials: float, margin: float = 0.1) -> float:
    """Return the p-value of two exact one-sided tests that the rate is within `margin` of one half.

    It is at most 0.05 just when the 90% interval lies inside the margin.
    """
    return _at_least(min(successes, trials - successes), trials, 0.5 - check_margin(margin))


def check_margin(margin: float) -> float:
    if not 0.01 <= margin < 0.5:
        raise InputError(
            f"The margin is a share from 0.01 to below 0.5, such as 0.1 for 10 points; {margin:g} "
            "is not."
        )
    return float(margin)


def _at_least(successes: float, trials: float, rate: float) -> float:
    return (
        float(scipy.special.betainc(successes, trials - successes + 1, rate)) if successes else 1.0
    )


def trials_needed(margin: float = 0.1, power: float = 0.8) -> int:
    """Return how many independent trials show equivalence with `power`, if the rate is one half.

    Exact power rises in a sawtooth; this is the count from which it stays at or above `power`.
    """
    low = 0.5 - check_margin(margin)
    trials = np.arange(1, math.ceil(6 / margin**2))
    # Bisect, for all counts at once, for the most successes that fail to reject the rate `low`.
    fails, rejects = np.zeros_like(trials), trials + 1
    while (rejects - fails > 1).any():
        middle = (fails + rejects) // 2
        rejected = (scipy.special.bdtrc(middle - 1, trials, low) <= ALPHA) & (middle > fails)
        fails, rejects = np.where(rejected, fails, middle), np.where(rejected, middle, rejects)
    return int(trials[1 - 2 * scipy.special.bdtr(fails, trials, 0.5) < power][-1]) + 1


def holm(p_values: Sequence[float]) -> list[float]:
    """Return Holm's corrected p-values, in the given order."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    raised = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    corrected[order] = np.minimum(np.maximum.accumulate(raised), 1)
    return corrected.tolist()


def student(freedom: float) -> float:
    """Return the half-width of a 95% interval in standard errors."""
    return float(scipy.special.stdtrit(freedom, 1 - ALPHA / 2))


def _jackknife(values: ArrayLike, clusters: Sequence[Hashable]) -> tuple[float, float, int]:
    """Return the mean, its standard error with each cluster left out in turn, and their count."""
    numbers = np.asarray(values, float)
    codes: dict[Hashable, int] = {}
    members = [codes.setdefault(cluster, len(codes)) for cluster in clusters]
    if len(numbers) != len(members):
        raise InputError(f"There are {len(numbers)} values for {len(members)} cluster labels.")
    count, mean = len(codes), float(numbers.mean()) if members else math.nan
    if count < 2:
        return mean, math.inf, count
    shifts = np.bincount(members, numbers - mean) / (len(numbers) - np.bincount(members))
    return mean, math.sqrt((count - 1) / count * (shifts @ shifts)), count


def cluster_interval(values: ArrayLike, clusters: Sequence[Hashable]) -> Interval:
    """Return a 95% interval of the mean of `values`, resampling whole clusters by the jackknife.

    With fewer than two clusters it is unbounded. For yes-or-no outcomes use
    ``exact_interval(*effective_count(outcomes, clusters))``, which also holds near 0 and 1.
    """
    mean, error, count = _jackknife(values, clusters)
    if count < 2:
        return Interval(-math.inf, math.inf)
    half = student(count - 1) * error
    return Interval(mean - half, mean + half)


def cluster_p(values: ArrayLike, clusters: Sequence[Hashable]) -> float:
    """Return the two-sided p-value, by the same resampling, for a mean of zero."""
    mean, error, count = _jackknife(values, clusters)
    if count < 2 or not mean:
        return 1.0
    # Where all clusters agree exactly, only their signs can be tested.
    return (
        float(2 * scipy.special.stdtr(count - 1, -abs(mean) / error))
        if error > 1e-12
        else 2.0 ** (1 - count)
    )


def effective_count(outcomes: ArrayLike, clusters: Sequence[Hashable]) -> Count:
    """Return the count of independent trials that says as much as these clustered ones.

    This is Korn and Graubard's effective sample size, from the jackknife over clusters. It lies
    between the number of clusters and the number of trials, so one trial a cluster changes nothing.

    >>> effective_count([1, 0, 1, 1], "abcd")
    Count(successes=3.0, trials=4.0)
    >>> effective_count([1] * 10 + [0] * 10, "a" * 10 + "b" * 10)
    Count(successes=1.0, trials=2.0)
    """
    rate, error, count = _jackknife(outcomes, clusters)
    trials = len(clusters)
    if count == trials:
        return Count(float(np.sum(outcomes)), float(trials))
    size = float(count)  # All that can be said where the outcomes show no spread.
    if count > 1 and 0 < rate < 1:
        # Few clusters give an unsteady estimate of the spread, as they do in Student's test.
        unsteady = (student(count - 1) / student(trials - 1)) ** 2
        independent = rate * (1 - rate) / max(error**2, 1e-300)
        size = max(size, float(min(independent, trials) / unsteady))
    return Count(rate * size, size)
