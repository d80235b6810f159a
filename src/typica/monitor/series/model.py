"""The normal of one machine, fitted on runs in time order and calibrated on later blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from typica.base.progress import report_progress
from typica.calibration import Calibration
from typica.calibration.tail import Floats, few
from typica.monitor.series import layout as at
from typica.monitor.series.cycles import Cycle, CycleFinder
from typica.monitor.series.relations import find_relations
from typica.monitor.series.tracking import track
from typica.monitor.series.traits import learn_traits

LEAST_ROWS = 30

_BLOCK_EDGES = (0.5, 0.625, 0.75, 0.875, 1.0)
_MOST_HELD_OUT = 20_000
_WARM_ROWS = 8192
_MOST_NEWS = 1.25
_MARGIN, _SCARCITY = 1.2, 4.0


@dataclass
class Model:
    traits: Floats
    """A row for each signal: the channels in order, then the relations."""
    profiles: Floats
    settings: Floats
    memory: Floats
    """As it was after the last good row, so that what continues them needs no warm-up."""


class Tracker:
    """Models side by side, one for each group, and their running state.

    A last group without signals takes the rows that belong to none.
    """

    def __init__(
        self, models: Sequence[Model], thresholds: Sequence[float], adapt: bool = False
    ) -> None:
        self.traits = np.concatenate([model.traits for model in models])
        self.profiles = np.concatenate([model.profiles for model in models])
        self.memory = np.concatenate([model.memory for model in models])
        self.groups = np.array([model.settings for model in [*models, models[0]]])
        ends = np.cumsum([0, *(len(model.traits) for model in models), 0])
        self.groups[:, at.FIRST_SIGNAL], self.groups[:, at.END_SIGNAL] = ends[:-1], ends[1:]
        self.groups[:, at.THRESHOLD] = [*thresholds, np.inf]
        self.groups[:, at.ADAPT_RATE] *= adapt
        bins = self.traits[:, at.BINS]
        self.traits[:, at.FIRST_BIN] = np.cumsum(bins) - bins

    def start_run(self) -> None:
        """Go on with the history only where the next row's time continues it."""
        self.groups[:, at.OPENING] = 1

    def run(self, rows: Floats) -> Floats:
        results = np.zeros((len(rows), at.RESULTS))
        track(rows, self.groups, self.traits, self.profiles, self.memory, results)
        return results


class Runs(NamedTuple):
    """The good rows of one group, laid out as the kernel's input, run after run."""

    rows: Floats
    starts: Sequence[int]
    dated: bool

    def play(self, tracker: Tracker, start: int, end: int) -> Floats:
        edges = [start, *(edge for edge in self.starts if start < edge < end), end]
        results = []
        for first, last in pairwise(edges):
            if first in self.starts:
                tracker.start_run()
            results.append(tracker.run(self.rows[first:last]))
        return np.concatenate(results)[:, at.STRANGENESS]


@dataclass
class Backtest:
    """Later good rows, judged by a model and a threshold that knew only earlier ones."""

    count: int = 0
    days: float = 0.0
    rows: Any = field(default_factory=lambda: np.empty(0, np.int64))
    p_values: Floats = field(default_factory=lambda: np.empty(0))
    """Of the `rows` that any usual rate could flag."""

    def flags(self, rate: float) -> tuple[int, int]:
        """Return how many rows are flagged at `rate`, and how many incidents they make."""
        rows = self.rows[self.p_values <= rate]
        return len(rows), int((np.diff(rows) > at.QUIET_ROWS).sum()) + bool(len(rows))


def fit_calibrated(runs: Runs) -> tuple[Model, Calibration, Backtest]:
    """Score each of the last blocks by a model of all rows before it, then fit all rows."""
    count, backtest = len(runs.rows), Backtest()
    edges = [int(share * count) for share in _BLOCK_EDGES]
    columns = np.asfortranarray(runs.rows)  # Fitting goes down the columns, and tracking across.
    blocks: list[Floats] = []
    model = fit(runs, columns[: edges[0]])
    for done, (start, end) in enumerate(pairwise(edges)):
        report_progress("Learning the series", done + 1, len(edges))
        tracker = Tracker([model], [np.inf])
        tracker.groups[:, at.OPENING] = 0
        block = runs.play(tracker, start, end)
        if blocks:
            p_values = _calibration(blocks).p_values(block / _margin(start))
            odd = np.flatnonzero(p_values <= 0.25)
            backtest.rows = np.append(backtest.rows, start + odd)
            backtest.p_values = np.append(backtest.p_values, p_values[odd])
            backtest.count += len(block)
        model = fit(runs, columns[:end])
        # What earlier rows never showed, such as a constant's first move, is no news to a model
        # that has seen it. Left at full size, it would set the threshold for all channels. And a
        # model with wider bands than the next must not set it too low.
        tracker = Tracker([model], [np.inf])
        tracker.memory[:], tracker.memory[:, at.WAITED] = 0, np.inf
        tracker.groups[:, at.SPAN] = np.inf
        familiar = runs.play(tracker, max(start - 1024, 0), end)[start - end :]
        blocks.append(np.clip(block, familiar, _MOST_NEWS * np.maximum(familiar, at.USUAL)))
    model.settings[at.MARGIN] = _margin(count)
    if runs.dated:
        backtest.days = model.settings[at.SPAN] * model.settings[at.STEP] / 86_400
        backtest.days *= backtest.count / count
    return model, _calibration(blocks), backtest


def _margin(count: int) -> float:
    """The future differs more from the good rows than their blocks do from each other."""
    return _MARGIN + _SCARCITY / count**0.5


def _calibration(blocks: list[Floats]) -> Calibration:
    scores = np.concatenate(blocks)
    return Calibration(scores[:: -(-len(scores) // _MOST_HELD_OUT)], least_scale=0.25)


def fit(runs: Runs, rows: Floats) -> Model:
    """Fit `rows`, which are the first of `runs`."""
    count, times, values = len(rows), rows[:, at.TIME], rows[:, at.VALUES :]
    gaps = np.diff(times, prepend=np.nan)
    step = float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else 1.0
    steps = np.nan_to_num(gaps / step, nan=1.0)
    steps[steps < 0] = 1.0
    for start in runs.starts:
        if start < count and not gaps[start] >= 0:
            steps[start] = np.inf
    steps[0] = np.inf

    grains = [_grain(column) for column in values.T]
    signals = [([channel], [1.0]) for channel in range(values.shape[1])] + find_relations(values)
    all_traits, profiles, cycles = [], [], CycleFinder(times + rows[:, at.CLOCK_SHIFT], step)
    for channels, weights in signals:
        readings: Any = sum(w * values[:, c] for c, w in zip(channels, weights, strict=True))
        cycle = cycles.find(readings) if runs.dated else Cycle(0.0, np.empty(0), readings)
        grain = float(np.linalg.norm(np.take(grains, channels) * weights))
        traits = learn_traits(readings, cycle.rest, steps, grain)
        traits[at.PERIOD], traits[at.BINS] = cycle.period, len(cycle.profile)
        traits[at.CHANNELS : at.CHANNELS + len(channels)] = channels
        traits[at.WEIGHTS : at.WEIGHTS + len(weights)] = weights
        if len(channels) > 1:  # The channels report these themselves.
            traits[at.ABOVE + at.STUCK :][:2] = at.HUGE
        all_traits.append(traits)
        profiles.append(cycle.profile)

    settings = np.zeros(at.GROUP_FIELDS)
    settings[at.STEP], settings[at.DATED], settings[at.MARGIN] = step, runs.dated, 1.0
    settings[at.SPAN] = max(np.where(steps > at.WINDOWS[-1], 1, steps).sum(), 1)
    settings[at.END_TIME] = settings[at.LAST_TIME] = np.fmax.reduce(times)
    settings[at.ADAPT_RATE] = 1 / min(max(count / 4, 100), 400)
    settings[at.OPENING], settings[at.QUIET] = 1, at.QUIET_ROWS
    memory = np.zeros((len(signals), at.MEMORY))
    memory[:, at.WAITED] = np.inf
    model = Model(np.array(all_traits), np.concatenate(profiles), settings, memory)
    tracker = Tracker([model], [np.inf])
    runs.play(tracker, max(count - _WARM_ROWS, 0), count)
    model.memory, settings[at.LAST_TIME] = tracker.memory, tracker.groups[0, at.LAST_TIME]
    return model


def _grain(values: Floats) -> float:
    """Return the least scale of a channel, such that one step of its last digit is no alarm."""
    known = values[np.isfinite(values)]
    distinct = np.unique(known[:: -(-len(known) // 50_000) or 1])
    least = 1e-9 * float(np.abs(distinct).max(initial=0)) or 1e-30
    if len(distinct) < 2:
        distinct = np.unique(known)
    return max(0.3 * float(np.diff(distinct).min()), least) if len(distinct) > 1 else least


def wild_cells(values: Floats) -> Any:
    """Mark infinities, and the few values of each channel that lie far from all its others."""
    wild = np.empty(values.shape, bool, order="F")
    for marks, column in zip(wild.T, map(np.ascontiguousarray, values.T), strict=True):
        sizes = np.abs(column)
        marks[:], known = sizes >= at.HUGE, column[sizes < at.HUGE]
        if spare := max(few(len(known)), len(known) // 500):
            low, high = np.partition(known, [spare, len(known) - 1 - spare])[[spare, -1 - spare]]
            if high > low:
                marks |= np.abs(column - (low + high) / 2) > 3 * (high - low)
    return wild
