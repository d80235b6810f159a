"""Rows into time order, without shuffling together what only seems to be out of order."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from typica.calibration.tail import Floats
from typica.monitor.series.tracking import clocks_go_back

Positions = NDArray[np.intp]

_LEAST_RUN = 20


def members(groups: NDArray[np.floating] | Positions) -> Iterator[tuple[int, Positions]]:
    """Yield each group that occurs, with its rows in order."""
    if len(groups) and (groups == groups[0]).all():
        yield int(groups[0]), np.arange(len(groups))
    elif len(groups):
        order = np.argsort(groups, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
            yield int(groups[rows[0]]), rows


def in_time_order(times: Floats, dated: bool) -> list[Positions]:
    """Return the rows of each run, sorted. A row without a time stays behind the one before it.

    The hour that summer time repeats keeps its place, and so do runs that each start from zero.
    """
    known = np.flatnonzero(~np.isnan(times))
    if not (np.diff(times[known]) < 0).any():
        return [np.arange(len(times))]
    times = times[known[np.maximum(np.searchsorted(known, np.arange(len(times)), "right") - 1, 0)]]
    gaps = np.diff(times)
    if (gaps < 0).sum() > 10 * (gaps > 0).sum():  # Newest first.
        return [len(times) - 1 - run for run in in_time_order(times[::-1], dated)]
    backs = np.flatnonzero(gaps < 0) + 1
    if len(backs) * _LEAST_RUN > len(times):
        return [np.argsort(times, kind="stable")]
    step, keys = float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else 1.0, times.copy()
    starts = [0]
    for back, end in zip(backs.tolist(), [*backs[1:].tolist(), len(times)], strict=True):
        if dated and clocks_go_back(times[back - 1], times[back], step):
            keys[back:] += 3600
        elif _starts_over(times[starts[-1] : back], times[back:end]):
            starts.append(back)
    runs = np.split(np.arange(len(times)), starts[1:])
    return [run[np.argsort(keys[run], kind="stable")] for run in runs]


def _starts_over(earlier: Floats, later: Floats) -> bool:
    """Say whether `later` covers a stretch of time that `earlier` has filled already."""
    if len(later) < _LEAST_RUN or later[_LEAST_RUN - 1] > earlier[-1]:
        return False
    twice = np.count_nonzero((earlier >= later[0]) & (earlier <= later[_LEAST_RUN - 1]))
    return 2 * int(twice) >= _LEAST_RUN
