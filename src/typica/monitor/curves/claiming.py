"""Whether examples are curves. The names of the columns turn most tables down."""

import numpy as np

from typica.base.errors import InputError
from typica.base.wording import quoted, shortened
from typica.io.sources import STDIN
from typica.io.table import Table
from typica.modes.curves import Curves, is_curve_list
from typica.modes.forms import (
    CURVE_WORDS,
    SUBJECT_WORDS,
    Form,
    header_runs,
    time_column,
    words_of,
)
from typica.monitor.kind import Examples

_FEWEST_POINTS = 8
_FEWEST_LONG_CURVES = 10
_MOST_LONG_COLUMNS = 7
_SAMPLE_CELLS = 200_000
_OTHERWISE = " If they are not, use --kind table."


def why_curves(examples: Examples) -> str | None:
    if isinstance(examples.source, np.ndarray) or examples.types or examples.detector:
        return None
    if is_curve_list(examples.source):
        return "Taken as curves, because each item is a run of values of its own length."
    try:
        table = examples.table
    except InputError:
        if STDIN in examples.files:  # The next kind could not read it again to say what is wrong.
            raise
        return None
    try:
        return _why_wide(table, examples) or _why_long(table, examples)
    except InputError:
        return None


def _why_wide(table: Table, examples: Examples) -> str | None:
    if len(table.names) < _FEWEST_POINTS or examples.time or not len(table):
        return None
    runs = [run for (before, _), run in header_runs(table.names).items() if not before]
    if not runs or len(runs[0]) < max(_FEWEST_POINTS, len(table.names) * 2 / 3):
        return None
    steps, names = np.diff(list(runs[0])), list(runs[0].values())
    if not ((steps > 0).all() or (steps < 0).all()):
        return None
    rows = _SAMPLE_CELLS // len(names) + 5
    values = np.column_stack([table.numbers(name).values[:rows] for name in names])
    if _roughness(Curves(np.arange(float(len(names))), values[:, :, None]), alone=True) > 0.4:
        return None
    return (
        f"Taken as curves, because the header runs from {shortened(names[0])} to "
        f"{shortened(names[-1])} and the rows are smooth.{_OTHERWISE}"
    )


def _why_long(table: Table, examples: Examples) -> str | None:
    names = [name for name in table.names if name not in (examples.by, *examples.ignore)]
    if not 3 <= len(names) <= _MOST_LONG_COLUMNS:
        return None
    likely = [name for name in names if _names_curves(words_of(name))]
    if not (examples.id or likely) or not (examples.time or time_column(names)):
        return None
    from typica.modes.reading import read_curves

    said = examples.id, examples.time, examples.by, examples.ignore
    form, sheaves = read_curves(None, None, *said, chunks=table.parts)
    if form.layout != "long" or form.id is None or form.time is None or form.unused:
        return None
    curves = Curves.joined([sheaf.curves for sheaf in sheaves])
    if not _plausible(form, curves, bool(examples.id)):
        return None
    return (
        f"Taken as curves, because each {quoted(form.id)} has a smooth run of values along "
        f"{quoted(form.time)}.{_OTHERWISE}"
    )


def _names_curves(words: list[str]) -> bool:
    return words == ["id"] or not (CURVE_WORDS | SUBJECT_WORDS).isdisjoint(words)


def _plausible(form: Form, curves: Curves, named_by_user: bool) -> bool:
    words = words_of(form.id or "")
    if len(curves) < _FEWEST_LONG_CURVES or np.median(curves.lengths()) < 3:
        return False
    # With a running clock, the rows are just as likely to be a sensor series.
    clocked = form.from_start or curves.times.min() > 1e8
    telling = not CURVE_WORDS.isdisjoint(words) if clocked else _names_curves(words)
    if not (telling or named_by_user):
        return False
    owners, times, _ = curves.points()
    repeats = ((np.diff(times) == 0) & (np.diff(owners) == 0)).mean()
    return bool(repeats < 0.05 and _roughness(curves, alone=False) < 0.8)


def _roughness(curves: Curves, alone: bool) -> float:
    """Compare steps between neighbours with the spread, of each curve `alone` or of all.

    Unrelated values give 1 and smooth ones nearly 0. The smoothest channel counts.
    """
    owners, _, values = curves.points()
    ratios = [np.inf]
    for cells in values.T:
        own, cells = owners[np.isfinite(cells)], cells[np.isfinite(cells)]
        if len(cells) < _FEWEST_POINTS or not np.ptp(cells):
            continue
        cells = (cells - cells.mean()) / np.ptp(cells)
        own = np.unique(own, return_inverse=True)[1]
        steps = np.append(np.where(np.diff(own) == 0, np.diff(cells), 0) ** 2, 0) / 2
        if alone:
            centred = cells - (np.bincount(own, cells) / np.bincount(own))[own]
            spreads = np.bincount(own, centred**2)
            if (varied := spreads > 1e-20).any():
                ratios.append(float(np.median(np.bincount(own, steps)[varied] / spreads[varied])))
        elif pairs := len(cells) - own[-1] - 1:
            ratios.append(steps.sum() / pairs / cells.var())
    return min(ratios)
