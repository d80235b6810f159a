"""Channels over time, with their usual band and their incidents."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import dates

from typica import report
from typica.base.wording import shortened
from typica.calibration.tail import Floats
from typica.monitor.series import layout as at
from typica.monitor.series import sketch as part
from typica.monitor.series.model import Model
from typica.monitor.series.normal import SeriesNormal
from typica.monitor.series.sketch import Sketch
from typica.monitor.series.tracking import drift_allowed
from typica.report.blocks import Picture
from typica.report.charts import ALARM, INK, MUTED, USUAL


def draw(
    normal: SeriesNormal,
    model: Model,
    sketch: Sketch,
    channels: Sequence[int],
    caption: str,
    blamed: dict[int, list[int]] | None = None,
) -> Picture:
    """Draw `channels`; `blamed` gives the channels of each incident, to tell them from the rest."""
    places, label, dated = _axis(normal, sketch)
    incidents = sketch.high[:, part.FLAGGED]
    edges = np.concatenate([places[:1], (places[1:] + places[:-1]) / 2, places[-1:]])
    with report.chart(9, 0.5 + 1.15 * len(channels)) as figure:
        rows = figure.subplots(len(channels), sharex=True, squeeze=False)[:, 0]
        for axes, channel in zip(rows, channels, strict=True):
            low, high = (ends[:, part.VALUES + channel] for ends in (sketch.low, sketch.high))
            low, high = (np.where(np.abs(ends) < at.HUGE, ends, np.nan) for ends in (low, high))
            band = _band(model, channel, sketch)
            axes.fill_between(places, *band, color=USUAL, alpha=0.18, linewidth=0)
            if sketch.size == 1:
                axes.plot(places, low, color=INK, linewidth=0.6)
            else:
                axes.fill_between(places, low, high, color=INK, alpha=0.7, linewidth=0.4)
            _frame(axes, low, high, band)
            own = np.array([channel in (blamed or {}).get(int(n), ()) for n in incidents])
            for marked, colour in (own, ALARM), ((incidents > 0) & ~own, MUTED):
                spells = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
                spans = [(edges[first], edges[end] - edges[first]) for first, end in spells]
                stripes = {"alpha": 0.3, "linewidth": 1, "transform": axes.get_xaxis_transform()}
                axes.broken_barh(spans, (0, 1), color=colour, zorder=0, **stripes)
            axes.set_title(shortened(normal.channels[channel]), loc="left", fontsize=9, pad=2)
            axes.locator_params(axis="y", nbins=3)
            axes.margins(x=0.005)
        if dated:
            locator = dates.AutoDateLocator()
            rows[-1].xaxis.set_major_locator(locator)
            rows[-1].xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
        else:
            rows[-1].set_xlabel(label)
    return report.picture(figure, caption)


def _axis(normal: SeriesNormal, sketch: Sketch) -> tuple[Floats, str, bool]:
    """Use time, unless it starts over or is mostly gaps, which would squeeze the runs together."""
    times, clock = sketch.low[:, part.TIME], normal.clock
    gaps = np.diff(times)
    if clock and len(gaps) and (gaps >= 0).all() and gaps.max() < 0.5 * gaps.sum():
        if not clock.dated:
            return times, shortened(clock.name), False
        if np.abs(times).max() < 5e10:
            return times / 86_400, "", True
    return sketch.low[:, part.ROW] + 1, "row, in time order" if clock else "row", False


def _band(model: Model, channel: int, sketch: Sketch) -> tuple[Floats, Floats]:
    traits = model.traits[channel]
    cycle = np.zeros((1, len(sketch.low)))
    if bins := int(traits[at.BINS]):
        first = int(model.traits[:channel, at.BINS].sum())
        times = np.linspace(sketch.low[:, part.TIME], sketch.high[:, part.TIME], 24)
        profile = model.profiles[first : first + bins]
        cycle = np.interp(times / traits[at.PERIOD] * bins, np.arange(bins), profile, period=bins)
    room = drift_allowed.py_func(traits[at.TREND], traits[at.WANDER], sketch.high[:, part.AGE])
    return (
        traits[at.CENTRE] + cycle.min(axis=0) - at.USUAL * traits[at.BELOW] - room,
        traits[at.CENTRE] + cycle.max(axis=0) + at.USUAL * traits[at.ABOVE] + room,
    )


def _frame(axes: Any, low: Floats, high: Floats, band: tuple[Floats, Floats]) -> None:
    """Show all values, and as much of the band as leaves them a third of the height."""
    if np.isfinite(low).any() and np.isfinite(high).any():
        bottom, top = np.nanmin(low), np.nanmax(high)
        height = top - bottom or max(abs(top), 1) / 10
        bottom = np.fmin(bottom, np.fmax(np.fmin.reduce(band[0]), bottom - height))
        top = np.fmax(top, np.fmin(np.fmax.reduce(band[1]), top + height))
        axes.set_ylim(bottom - 0.06 * height, top + 0.06 * height)
