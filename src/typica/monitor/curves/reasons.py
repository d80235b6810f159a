"""Where and how a curve departs from the good ones, in the curve's own units."""

from typing import NamedTuple

import numpy as np

from typica.base.wording import number, shortened
from typica.modes.curves import Curves, Floats
from typica.modes.forms import Form
from typica.modes.page import position
from typica.modes.sample import Sample
from typica.monitor.curves.judges import USUAL, DenseJudge, Judge, SparseJudge
from typica.monitor.curves.views import NAMES, quantiles

_ALIKE = 5
_CLEAR = 3.0  # Standard deviations.


class Reason(NamedTuple):
    text: str
    driver: str
    stretch: tuple[float, float] | None = None
    channel: int = 0


class Band(NamedTuple):
    """What is usual, as arrays of (times, channels)."""

    low: Floats
    inner_low: Floats
    middle: Floats
    inner_high: Floats
    high: Floats


def usual_band(judge: Judge) -> Band:
    if isinstance(judge, DenseJudge):
        shares = [USUAL[0], 0.25, 0.5, 0.75, USUAL[1]]
        return Band(*judge.views.restored(quantiles(judge.views.good, shares)))
    modes, channels = judge.decomposition, judge.decomposition.basis.channels
    spread = np.sqrt((modes.variances @ modes.on_grid[1:] ** 2).reshape(-1, channels) + modes.noise)
    return Band(
        *(modes.mean.reshape(-1, channels) + z * spread for z in (-2.33, -0.67, 0, 0.67, 2.33))
    )


def explainer(judge: Judge, form: Form) -> "DenseExplainer | SparseExplainer":
    if isinstance(judge, DenseJudge):
        return DenseExplainer(judge, form)
    return SparseExplainer(judge, form)


class _Explainer:
    def __init__(self, judge: Judge, form: Form) -> None:
        self.form, self.band = form, usual_band(judge)

    def _at(self, times: Floats, place: int) -> str:
        return position(times[place], self.form, float(np.ptp(times)))

    def _reason(self, how: str, times: Floats, run: slice, channel: int, more: str = "") -> Reason:
        first, last = self._at(times, run.start), self._at(times, run.stop - 1)
        where = f"at {first}" if first == last else f"between {first} and {last}"
        name = f"{shortened(self.form.channels[channel])} " * (len(self.form.channels) > 1)
        stretch = (float(times[run.start]), float(times[run.stop - 1]))
        return Reason(f"{name}{how} {where}{more}", name + how, stretch, channel)

    def _outside(
        self, times: Floats, values: Floats, usual: tuple[Floats, Floats], run: slice, channel: int
    ) -> Reason | None:
        """Word a stretch in which the curve leaves the usual range."""
        low, high = (edge[:, channel] for edge in usual)
        values = values[:, channel]
        excess = np.nan_to_num(np.maximum(values - high, low - values)[run], nan=-1)
        if excess.max() <= 0:
            return None
        peak = run.start + int(excess.argmax())
        value, least, most = (
            _rounded(series[peak], high[peak] - low[peak], excess.max())
            for series in (values, low, high)
        )
        at = f" at {self._at(times, peak)}" * bool(run.stop - run.start > 1)
        more = f": {value}{at}, where {least if least == most else f'{least} to {most}'} is usual"
        how = "too high" if values[peak] > high[peak] else "too low"
        return self._reason(how, times, run, channel, more)


class DenseExplainer(_Explainer):
    def __init__(self, judge: DenseJudge, form: Form) -> None:
        super().__init__(judge, form)
        self.judge, views = judge, judge.views
        self.shape = views.centre.shape
        sample = views.good[:200]
        restored = views.restored(sample)
        self.lengths = (views.good**2).sum(axis=1) / 2
        left = (sample - self._alike(sample, skip=1)).reshape(-1, *self.shape)
        spread = np.sqrt((left**2).mean(axis=0))
        self.spread = np.maximum(spread, 0.5 * spread.mean(axis=0) + 1e-3)
        self.window = max(self.shape[0] // 12, 3)
        jitters = self._jitter(restored)
        self.most_jitter = jitters.max(axis=0) + 0.05 * jitters.mean(axis=(0, 1)) + 1e-300
        steps = np.diff(restored, axis=1)
        self.ranges = np.quantile(np.ptp(restored, axis=1), USUAL, axis=0)
        self.moving = (np.abs(steps) > 1e-5 * views.scale).mean(axis=0) > 0.9

    def explain(self, curves: Curves, measures: Floats) -> list[Reason]:
        views, placed = self.judge.views, self.judge.alignment.place(curves)
        flat = views.flat(placed.values)
        apart = (flat - self._alike(flat)).reshape(-1, *self.shape) / self.spread
        beyond = views.beyond_band(flat).reshape(-1, *self.shape)
        reasons = []
        for i, scores in enumerate(self.judge.combiner.standardised(measures)):
            own, values = curves.curve(i), placed.values[i]
            times = self.judge.alignment.own_times(own[0])
            by_view = dict(zip(NAMES, scores, strict=True))
            incomplete = max(by_view["duration"], by_view["missing"]) > min(scores.max() - 0.5, 4)
            reasons.append(
                (self._incomplete(times, *own, by_view) if incomplete else None)
                or self._stuck(times, values)
                or self._flat(values)
                or self._rough(times, values, apart[i] * self.spread * views.scale)
                or self._shifted(times, values)
                or self._departure(times, values, apart[i], beyond[i], by_view["band"] > 2)
            )
        return reasons

    def _alike(self, flat: np.ndarray, skip: int = 0) -> np.ndarray:
        """Return the mean of the good curves that are most like each of these."""
        good = self.judge.views.good
        count = max(1, min(_ALIKE, len(good) // 5))
        nearest = np.argpartition(self.lengths - flat @ good.T, range(count + skip), axis=1)
        return good[nearest[:, skip : count + skip]].mean(axis=1)

    def _incomplete(
        self, times: Floats, own: Floats, values: Floats, scores: dict[str, float]
    ) -> Reason | None:
        lasts, (least, most) = own[-1] - own[0], self.judge.durations
        channel, first, last = self.judge.alignment.longest_gap(own, values)
        by_length = least < most or lasts > most or self.judge.alignment.how != "as given"
        if by_length and not least <= lasts <= most and scores["duration"] > scores["missing"] - 1:
            how = "too long" if lasts > most else "too short"
            usual = number(least) if least == most else f"{number(least)} to {number(most)}"
            return Reason(f"{how}: it spans {number(lasts)}, where {usual} is usual", how)
        if last < first:
            return None
        return self._reason("no values", times, slice(first, last + 1), channel)

    def _stuck(self, times: Floats, values: Floats) -> Reason | None:
        still = (np.diff(values, axis=0) == 0) & self.moving
        if still.sum() >= self.window:
            channel = int(still.sum(axis=0).argmax())
            run = best_run(np.where(still[:, channel], 1.0, -float(len(still))))
            if run.stop - run.start >= self.window:
                how = "stuck at " + number(values[run.start, channel])
                reason = self._reason(how, times, slice(run.start, run.stop + 1), channel)
                return reason._replace(driver=reason.driver.rpartition(" at ")[0])
        return None

    def _flat(self, values: Floats) -> Reason | None:
        for name, own, least, most in zip(
            self.form.channels, np.ptp(values, axis=0), *self.ranges, strict=True
        ):
            if own < 0.5 * least:
                how = f"{shortened(name)} " * (len(self.form.channels) > 1) + "too flat"
                own, least, most = (number(float(f"{size:.2g}")) for size in (own, least, most))
                return Reason(f"{how}: it varies by {own}, where {least} to {most} is usual", how)
        return None

    def _jitter(self, values: Floats) -> Floats:
        """The median size of the second differences in each window, which a spike leaves alone."""
        bends = np.abs(np.diff(values, 2, axis=-2))
        size = max(self.window, 12)
        starts = np.arange(0, bends.shape[-2] - size + 1, size // 2)
        if not len(starts):
            return np.zeros((*values.shape[:-2], 1, values.shape[-1]))
        windows = bends[..., starts[:, None] + np.arange(size), :]
        return np.sort(windows, axis=-2)[..., size // 2 - 1, :]

    def _rough(self, times: Floats, values: Floats, errors: Floats) -> Reason | None:
        jitters = self._jitter(values)
        ratios = jitters / self.most_jitter
        channel = int(ratios.max(axis=0).argmax())
        # A smooth departure bends more than usual too, but is far larger than its bends.
        if ratios.max() < 2.5 or np.abs(errors[:, channel]).max() > 4 * jitters[:, channel].max():
            return None
        run, size = best_run(np.minimum(ratios[:, channel], 3) - 1.5), max(self.window, 12)
        points = slice(run.start * (size // 2) + 1, (run.stop - 1) * (size // 2) + size + 1)
        return self._reason("too noisy", times, points, channel)

    def _shifted(self, times: Floats, values: Floats) -> Reason | None:
        """Say that the curve is early or late, if moving it makes it an ordinary one."""
        views, points = self.judge.views, len(values)
        reach = np.unique(np.geomspace(1, max(points // 4, 1), 12).round().astype(int))
        lags = np.concatenate([[0], reach, -reach])
        moved = values.take(np.arange(points) + lags[:, None], axis=0, mode="clip")
        errors = (views.flat(moved) ** 2).mean(axis=1)
        best = int(errors.argmin())
        if errors[0] < 2.5 or errors[best] > 0.25 * errors[0]:
            return None
        near = lags[best] + np.arange(-3, 4) * max(abs(lags[best]) // 12, 1)
        moved = values.take(np.arange(points) + near[:, None], axis=0, mode="clip")
        unmoved, errors = errors[0], (views.flat(moved) ** 2).mean(axis=1)
        if errors.min() > np.clip(0.15 * unmoved, 4, 12):
            return None
        lag = near[errors.argmin()] * np.ptp(times) / (points - 1)
        how = "late" if lag > 0 else "early"
        return Reason(f"{how} by about {number(float(f'{abs(lag):.2g}'))}", how)

    def _departure(
        self, times: Floats, values: Floats, apart: Floats, beyond: Floats, by_band: bool
    ) -> Reason:
        usual = (self.band.low, self.band.high)
        if by_band:
            run, channel, _ = _strongest(beyond, 1.5)
            if reason := self._outside(times, values, usual, run, channel):
                return reason
        run, channel, sign = _strongest(apart, 1.5)
        if reason := self._outside(times, values, usual, run, channel):
            return reason
        if np.abs(apart[run, channel]).max() < _CLEAR:
            return self._reason("unusual in shape, most of all", times, run, channel)._replace(
                driver="unusual in shape"
            )
        how = "too high" if sign > 0 else "too low"
        return self._reason(how, times, run, channel, ", given the rest of the curve")


class SparseExplainer(_Explainer):
    def __init__(self, judge: SparseJudge, form: Form) -> None:
        super().__init__(judge, form)
        self.judge, self.modes = judge, judge.decomposition

    def explain(self, curves: Curves, measures: Floats) -> list[Reason]:
        scores = self.judge.combiner.standardised(measures)
        return [self._one(curves.take(np.array([i])), s[1] > s[0]) for i, s in enumerate(scores)]

    def _one(self, curve: Curves, out_of_range: bool) -> Reason:
        (times, values), grid = curve.curve(0), self.modes.axes[0]
        if out_of_range and (times[0] < grid[0] or times[-1] > grid[-1]):
            worst = self._at(times, -1 if times[-1] - grid[-1] > grid[0] - times[0] else 0)
            covered = f"{self._at(grid, 0)} to {self._at(grid, -1)}"
            return Reason(f"a value at {worst}, outside the usual {covered}", "out of range")
        low, middle, high = (
            np.column_stack([np.interp(times, grid, cells) for cells in edge.T])
            for edge in (self.band.low, self.band.middle, self.band.high)
        )
        run, channel, _ = _strongest(np.nan_to_num((values - middle) / (high - middle)), 0.8)
        if reason := self._outside(times, values, (low, high), run, channel):
            return reason
        known = self.modes.posterior(Sample.of(curve)).means[0] * np.sqrt(self.modes.variances)
        fitted = (np.append(1, known) @ self.modes.at([times])).reshape(values.shape)
        run, channel, sign = _strongest(
            np.nan_to_num(values - fitted) / np.sqrt(self.modes.noise), 1
        )
        how = "too high" if sign > 0 else "too low"
        return self._reason(how, times, run, channel, ", given the rest of the curve")


def best_run(gains: Floats) -> slice:
    """Return the run of consecutive gains with the largest sum.

    >>> best_run(np.array([1.0, -2, 3, -1, 2, -5]))
    slice(2, 5, None)
    """
    sums = np.concatenate([[0], np.cumsum(gains)])
    stop = int((sums[1:] - np.minimum.accumulate(sums[:-1])).argmax()) + 1
    return slice(stop - 1 - int(sums[:stop][::-1].argmin()), stop)


def _strongest(scores: Floats, least: float) -> tuple[slice, int, int]:
    """Return the run, channel and sign with the most evidence; higher peaks set a higher bar."""
    scores = np.clip(scores, -1e30, 1e30)
    sizes = np.abs(scores)
    bar = min(max(least, 0.25 * sizes.max()), 0.8 * sizes.max())
    found = []
    for channel in np.flatnonzero(sizes.max(axis=0) >= bar).tolist():
        for sign in (1, -1):
            signed = sign * scores[:, channel].astype(np.float64)
            run = best_run(signed - bar)
            found.append(((signed[run] * np.abs(signed[run]) - bar**2).sum(), run, channel, sign))
    return max(found, key=lambda candidate: candidate[0])[1:]


def _rounded(value: float, width: float, excess: float) -> str:
    """Keep the digits that show the width of the usual range, and that the value is past it."""
    unit = min(width / 10, excess) if width > 1e-5 * excess else excess / 10
    return number(round(float(value), -int(np.floor(np.log10(unit)))), unit * 100)
