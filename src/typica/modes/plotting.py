"""Pictures of the modes. Matplotlib is loaded only when one is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from typica import report
from typica.base.wording import percent, shortened
from typica.modes.decomposition import Decomposition

MOST_DRAWN = 6
_MOST_CHANNELS = 4
_MOST_POINTS = 400
_DASHES = {1: "--", 2: "-.", 3: ":"}
_ABOVE, _BELOW = "#d9772b", "#3d87d6"


@dataclass(frozen=True)
class Labels:
    axis: str = ""
    channels: Sequence[str] = ("",)
    ticks: Sequence[str] = ()
    """Names for the places, where these are features."""


def draw_modes(modes: Decomposition, labels: Labels, count: int | None = None) -> Any:
    """Draw each mode at 1, 2 and 3 standard deviations either side of the mean."""
    count = min(count or MOST_DRAWN, modes.kept)
    if len(modes.axes) > 1:
        return _draw_surfaces(modes, labels, count)
    from typica.report.charts import INK

    figure, panels = _panels(modes, labels, count)
    with report.chart():
        for (k, channel), axes in panels.items():
            axes.plot(
                *_line(modes, k, 0, channel), color=INK, linewidth=1.6, label="mean", zorder=3
            )
            for size, dashes in _DASHES.items():
                for alpha, color in (size, _ABOVE), (-size, _BELOW):
                    style = {"linestyle": dashes, "color": color, "linewidth": 1.1}
                    axes.plot(*_line(modes, k, alpha, channel), label=_named(alpha), **style)
        lines = panels[0, 0].lines
        figure.legend(
            handles=[*lines[:0:-2], lines[0], *lines[1::2]], loc="outside lower center", ncols=7
        )
    return figure


def slides(modes: Decomposition, labels: Labels) -> report.Slides:
    """Return the leading modes under one slider over alpha."""
    from typica.report.charts import INK

    figure, panels = _panels(modes, labels, min(modes.kept, 4))
    moving = {}
    for (k, channel), axes in panels.items():
        at, low, high = *_line(modes, k, -3, channel), _line(modes, k, 3, channel)[1]
        axes.fill_between(at, low, high, color=_BELOW, alpha=0.12, linewidth=0)
        axes.plot(*_line(modes, k, 0, channel), color=INK, linewidth=1)
        moving[k, channel] = axes.plot(at, low, linewidth=2)[0]
    pictures = []
    for alpha in np.linspace(-3, 3, 13):
        for (k, channel), line in moving.items():
            line.set(
                ydata=_line(modes, k, alpha, channel)[1], color=_BELOW if alpha < 0 else _ABOVE
            )
        pictures.append(
            report.picture(figure, f"The mean (thin), and each mode at {_named(alpha)}")
        )
        figure.set_layout_engine(None)  # The frame stays still, and is not worked out again.
    return report.Slides("α, from −3 to +3", pictures, start=10)


def thinned(count: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, _MOST_POINTS)).round().astype(np.intp)


def _named(alpha: float) -> str:
    return f"α = {alpha:+g}".replace("-", "−") if alpha else "α = 0"


def _title(modes: Decomposition, k: int) -> str:
    return f"Mode {k + 1}: {percent(modes.shares[k])} of the variance"


def _line(modes: Decomposition, k: int, alpha: float, channel: int) -> tuple[Any, Any]:
    shown = thinned(len(modes.axes[0]))
    return modes.axes[0][shown], modes.mode(k, alpha)[channel :: modes.basis.channels][shown]


def _panels(modes: Decomposition, labels: Labels, count: int) -> tuple[Any, dict[Any, Any]]:
    channels = min(modes.basis.channels, _MOST_CHANNELS)
    across = channels if channels > 1 else min(count, 2)
    down = -(-count * channels // across)
    panels = {}
    with report.chart(8.5, 0.5 + (2.5 if down > 1 or across > 1 else 3.2) * down) as figure:
        for place in range(count * channels):
            k, channel = divmod(place, channels)
            axes = panels[k, channel] = figure.add_subplot(down, across, place + 1)
            axes.set_title(_title(modes, k) if channel == 0 else "", loc="left")
            axes.set(xlabel=shortened(labels.axis), ylabel=_channel(modes, labels, channel))
            axes.locator_params(nbins=5)
            if labels.ticks:
                ticks = [shortened(name, 16) for name in labels.ticks]
                axes.set_xticks(modes.axes[0], ticks, rotation=45, ha="right")
    return figure, panels


def _channel(modes: Decomposition, labels: Labels, channel: int) -> str:
    named = len(labels.channels) == modes.basis.channels
    return shortened(labels.channels[channel], 30) if named else f"channel {channel + 1}"


def _draw_surfaces(modes: Decomposition, labels: Labels, count: int) -> Any:
    """One row for each mode and channel; a volume shows its middle slice."""
    channels = min(modes.basis.channels, _MOST_CHANNELS)
    shape = (*map(len, modes.axes), modes.basis.channels)
    middle = tuple(size // 2 for size in shape[2:-1])
    alphas = np.arange(-3.0, 4)
    with report.chart(10, 1.8 * count * channels) as figure:
        for row, part in enumerate(figure.subfigures(count * channels, squeeze=False)[:, 0]):
            k, channel = divmod(row, channels)
            whole: Any = modes.mode(k, alphas).reshape(-1, *shape)
            images = whole[..., *middle, channel]
            panels = part.subplots(1, len(alphas))
            for axes, alpha, image in zip(panels, alphas, images, strict=True):
                limits = {"vmin": images.min(), "vmax": images.max(), "rasterized": True}
                drawn = axes.pcolormesh(modes.axes[1], modes.axes[0], image, **limits)
                axes.set(xticks=[], yticks=[], xlabel=_named(alpha) if alpha else "mean")
                axes.invert_yaxis()
            part.colorbar(drawn, ax=panels, pad=0.01, label=_channel(modes, labels, channel))
            part.suptitle(_title(modes, k), fontsize=10)
    return figure
