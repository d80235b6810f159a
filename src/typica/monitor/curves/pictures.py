"""Curves drawn over the band of the good ones."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from typica import report
from typica.base.wording import counted, shortened
from typica.modes.curves import Floats
from typica.modes.forms import Form
from typica.modes.plotting import thinned
from typica.monitor.curves.judges import DenseJudge, Judge
from typica.monitor.curves.reasons import Band, Reason
from typica.report.blocks import Picture

_BAND = "the middle half and the usual range of the good curves"
_MOST_CHANNELS = 4
_MOST_POINTS = 800


class Odd(NamedTuple):
    """A flagged curve, kept to be drawn."""

    rank: tuple[float, float]
    judge: int
    times: Floats
    values: Floats
    reason: Reason


def aligned_form(judge: Judge, form: Form) -> Form:
    """Return the form whose axis is that of the judge's grid."""
    how = judge.alignment.how if isinstance(judge, DenseJudge) else "as given"
    if how == "stretched":
        return replace(form, time="share of the curve's length", scale="", from_start=False)
    return replace(form, from_start=True, time=form.time or "time") if how != "as given" else form


def draw_odd(judge: Judge, band: Band, form: Form, odd: Odd) -> Picture:
    from typica.report.charts import ALARM

    dense = isinstance(judge, DenseJudge)
    at = judge.alignment.own_times(odd.times) if isinstance(judge, DenseJudge) else _grid(judge)
    channel = odd.reason.channel
    with report.chart(8, 2.3) as figure:
        figure.set_layout_engine(None)  # Working out a layout takes longer than all the drawing.
        axes = figure.add_axes((0.09, 0.19, 0.9, 0.78))
        _draw_band(axes, at, band, form, channel)
        _draw_curve(axes, odd.times, odd.values[:, channel], dense, color=ALARM, linewidth=1.4)
        if odd.reason.stretch is not None:
            (first, last), margin = odd.reason.stretch, 0.004 * np.ptp(at)
            axes.axvspan(first - margin, last + margin, color=ALARM, alpha=0.1, linewidth=0)
    return report.picture(figure, f"This curve (red) over {_BAND} (blue).")


def draw_together(judge: Judge, band: Band, form: Form, odd: Sequence[Odd], label: str) -> Picture:
    """Draw the band, with the `odd` curves over it."""
    from typica.report.charts import ALARM

    channels = min(len(form.channels), _MOST_CHANNELS)
    dense = isinstance(judge, DenseJudge)
    with report.chart(8, 0.8 + 2 * channels) as figure:
        for channel, axes in enumerate(figure.subplots(channels, squeeze=False)[:, 0]):
            _draw_band(axes, _grid(judge), band, aligned_form(judge, form), channel)
            for one in odd:
                at = (
                    judge.alignment.on_axis(one.times)
                    if isinstance(judge, DenseJudge)
                    else one.times
                )
                style = {"color": ALARM, "linewidth": 0.8, "alpha": 0.7}
                _draw_curve(axes, at, one.values[:, channel], dense, **style)
    shown = f"{counted(len(odd), 'flagged curve')} (red) over" if odd else "The median,"
    return report.picture(figure, f"{shown} {_BAND}{f', for {label}' * bool(label)}.")


def _grid(judge: Judge) -> Floats:
    return judge.alignment.grid if isinstance(judge, DenseJudge) else judge.decomposition.axes[0]


def _draw_band(axes: Any, at: Floats, band: Band, form: Form, channel: int) -> None:
    from typica.report.charts import USUAL

    shown = thinned(len(at))
    low, inner_low, middle, inner_high, high = (edge[shown, channel] for edge in band)
    axes.fill_between(at[shown], low, high, color=USUAL, alpha=0.2, linewidth=0)
    axes.fill_between(at[shown], inner_low, inner_high, color=USUAL, alpha=0.3, linewidth=0)
    axes.plot(at[shown], middle, color=USUAL, linewidth=1)
    axes.set(xlabel=shortened(form.axis_name), ylabel=shortened(form.channels[channel], 30))
    axes.locator_params(axis="y", nbins=4)
    axes.margins(x=0.01)


def _draw_curve(axes: Any, times: Floats, values: Floats, dense: bool, **style: Any) -> None:
    if len(times) > _MOST_POINTS:  # Thinned to each stretch's extremes, so that a spike survives.
        edges = thinned(len(times))[:-1]
        extremes = [pick.reduceat(values, edges) for pick in (np.fmin, np.fmax)]
        times, values = times[edges].repeat(2), np.column_stack(extremes).ravel()
    axes.plot(
        times, np.clip(values, -1e100, 1e100), marker="" if dense else "o", markersize=3, **style
    )
