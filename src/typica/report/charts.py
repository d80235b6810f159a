"""One chart style, and figures as inline SVG that follows the page into dark mode."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from typica.base.wording import CONTROL
from typica.report.blocks import Picture

INK, USUAL, ALARM, MUTED = "#1f2933", "#3d87d6", "#e0493b", "#8a94a0"

_STYLE: Any = {
    "axes.edgecolor": MUTED,
    "axes.facecolor": "none",
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=[USUAL, "#e8912d", "#2fa37c", "#a56ad6", ALARM, MUTED]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "typica",
    "text.color": INK,
    "text.parse_math": False,  # A dollar sign in a user's label is a dollar sign.
    "xtick.color": INK,
    "ytick.color": INK,
}


@contextmanager
def chart(width: float = 8.0, height: float = 3.0) -> Iterator[Figure]:
    """Yield a figure to draw on in the project's style; its size is in inches."""
    with mpl.rc_context(_STYLE):
        yield Figure((width, height), layout="constrained")


def picture(figure: Figure, caption: str) -> Picture:
    """Turn a figure into a block of a page."""
    buffer = io.StringIO()
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The browser brings its own fonts.
        nothing = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(buffer, format="svg", transparent=True, metadata=nothing)
    svg = re.sub(CONTROL, " ", buffer.getvalue())
    svg = re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :])
    svg = re.sub(r"font-family: [^;\"]*;? ?", "", re.sub(r"\s+", " ", svg))
    return Picture(caption, svg=svg.replace(f": {INK}", ": currentColor"))
