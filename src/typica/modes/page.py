"""The modes of a file of curves, in words, as a page and as tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from typica import report
from typica.base.errors import InputError
from typica.base.wording import counted, listed, number, percent, shortened
from typica.io.chunk import ReadOptions
from typica.modes.curves import Curves, Floats
from typica.modes.decomposition import Decomposition
from typica.modes.fitting import Wishes, fit_curves
from typica.modes.forms import Form
from typica.modes.plotting import MOST_DRAWN, Labels, draw_modes, slides
from typica.modes.reading import Sheaf, notes_on, read_curves
from typica.report.blocks import Block, Listing, Page, Section, Text, Verdict

_MOST_LISTED = 10


@dataclass
class Study:
    """What `typica modes` finds."""

    form: Form
    sheaves: list[Sheaf]
    curves: Curves
    modes: Decomposition
    scores: Floats

    @classmethod
    def of(
        cls,
        source: Any,
        options: ReadOptions,
        id: str | None,
        time: str | None,
        ignore: Sequence[str],
        n_components: float | None,
        smoothing: float | None,
    ) -> "Study":
        whole = n_components is not None and n_components % 1 == 0
        wanted = int(n_components or 0) if whole else n_components
        form, sheaves = read_curves(source, options, id, time, ignore=ignore)
        curves = Curves.joined([sheaf.curves for sheaf in sheaves])
        wishes = Wishes(wanted, "auto" if smoothing is None else smoothing, curves.channels > 1)
        try:
            return cls(form, sheaves, curves, *fit_curves(curves, wishes))
        except InputError as error:
            raise InputError(f"{sheaves[0].file}: {error}") from None

    @property
    def items(self) -> pl.Series:
        return pl.concat([sheaf.items.cast(pl.String) for sheaf in self.sheaves]).rename("item")

    def table(self) -> pl.DataFrame:
        """Return each curve's name and scores."""
        names = [f"mode_{k + 1}" for k in range(self.modes.kept)]
        return pl.DataFrame(self.scores, names, orient="row").insert_column(0, self.items)

    def page(self, pictures: bool) -> Page:
        modes = self.modes
        explain = "explains" if modes.kept == 1 else "explain"
        headline = (
            f"{counted(modes.kept, 'mode')} {explain} {percent(modes.shares.sum())} of the variance "
            f"of {counted(len(self.curves), 'curve')}."
        )
        remarks = [describe(self.curves, self.form)]
        if modes.smoothed:
            noise = listed([number(float(f"{size:.3g}")) for size in np.sqrt(modes.noise)])
            remarks.append(
                f"The mean and the modes are smoothed. The shares leave out the noise, which has "
                f"a standard deviation of {noise}."
            )
        if self.curves.channels > 1:
            remarks.append("Each channel is weighed so that all count equally.")
        items = self.items
        ends = [
            [items[int(pick(s))] or "" for pick in (np.argmin, np.argmax)] for s in self.scores.T
        ]
        names = listed([Path(sheaf.file).name for sheaf in self.sheaves if sheaf.file], 3)
        return Page(
            f"Modes of variation in {names}" if names else "Modes of variation",
            [
                Section("", [Verdict(headline, remarks=remarks)]),
                *mode_sections(modes, self.form, pictures, ends),
                Section("Notes", [Text(note) for note in notes_on(self.form, self.sheaves)]),
            ],
        )


def position(value: float, form: Form, span: float) -> str:
    """Write a place on the curves' axis as the user's file does."""
    if form.scale == "clock" and not form.from_start:
        return "{:02}:{:02}".format(*divmod(round(value * 60), 60))
    if span and abs(value - round(value, 4)) > 1e-9 * span:  # Not a position that anybody typed.
        value = round(value, 2 - int(np.floor(np.log10(span * 3))))
    return number(value, span / 10)


def describe(curves: Curves, form: Form) -> str:
    lengths, span = curves.lengths(), float(np.ptp(curves.times))
    points = counted(int(lengths.max()), "point")
    if lengths.min() < lengths.max():
        points = f"{lengths.min():,} to {points}"
    first, last = (position(end, form, span) for end in (curves.times.min(), curves.times.max()))
    of = f" of {listed([shortened(name) for name in form.channels])}" * bool(form.channels[0])
    along = f" ({shortened(form.axis_name)})" * bool(form.axis_name)
    return f"Each curve has {points}{of}, between {first} and {last}{along}."


def mode_sections(
    modes: Decomposition,
    form: Form,
    pictures: bool,
    ends: Sequence[Sequence[str]] = (),
    title: str = "Modes",
    slider: bool = True,
) -> list[Section]:
    """List and draw the modes; `ends` names the curves with each one's lowest and highest score."""
    totals = np.cumsum(modes.shares)
    rows: list[Any] = [
        [
            (f"{k + 1}", k),
            (percent(modes.shares[k]), modes.shares[k]),
            (percent(totals[k]), totals[k]),
            _meaning(modes, k, form),
            *map(shortened, ends[k] if ends else ()),
        ]
        for k in range(min(modes.kept, _MOST_LISTED if ends else MOST_DRAWN))
    ]
    columns = [
        "mode",
        "variance",
        "in all",
        "a high score means",
        *["lowest", "highest"] * bool(ends),
    ]
    blocks: list[Block] = [Listing(columns, rows)]
    if rest := modes.kept - len(rows):
        blocks.append(Text(f"And {counted(rest, 'smaller mode')}.", quiet=True))
    if not pictures:
        return [Section(title, blocks)]
    labels = Labels(form.axis_name, form.channels)
    caption = "The mean, and the mean plus α standard deviations of each mode."
    blocks.append(report.picture(draw_modes(modes, labels), caption))
    moving = [slides(modes, labels)] if slider else []
    return [Section(title, blocks), Section("Move along the modes", moving)]


def _meaning(modes: Decomposition, k: int, form: Form) -> str:
    """Name the stretches where a mode is large, in the channel that holds most of it."""
    channels, axis = modes.basis.channels, modes.axes[0]
    if modes.shares[k] < 1e-9:
        return "next to nothing"
    masses = (modes.functions[k] ** 2 * modes.weights).reshape(-1, channels)
    channel = int(masses.sum(axis=0).argmax())
    heights, masses = modes.functions[k, channel::channels], masses[:, channel]
    name = f"{shortened(form.channels[channel])} " * (channels > 1)
    edges = [0, *np.flatnonzero(np.diff(heights > 0)) + 1, len(heights)]
    lobes = [np.arange(*pair) for pair in pairwise(edges)]
    largest = sorted(lobes, key=lambda lobe: -masses[lobe].sum())[:3]
    words = []
    for lobe in sorted(largest, key=lambda lobe: lobe[0]):
        if masses[lobe].sum() >= 0.08 * masses.sum():
            strong = lobe[np.abs(heights[lobe]) >= 0.4 * np.abs(heights[lobe]).max()]
            first, last = (position(axis[i], form, float(np.ptp(axis))) for i in strong[[0, -1]])
            where = f"at {first}" if first == last else f"from {first} to {last}"
            if len(lobes) == 1:
                where = "throughout" + f", most {where}" * (len(strong) < 0.9 * len(lobe))
            words.append(f"{'higher' if heights[lobe[0]] > 0 else 'lower'} {where}")
    return name + (", ".join(words) or "quick ups and downs")
