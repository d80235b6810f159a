"""Learning curves: one calibrated judge for each group, and a list of suspect good curves."""

import math
from collections import Counter

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.base.wording import counted, listed, quoted, shortened
from typica.io.cells import level_keys
from typica.modes.curves import Curves, Positions
from typica.modes.forms import Form
from typica.modes.page import describe
from typica.modes.reading import Sheaf, notes_on, read_curves
from typica.monitor.curves.judges import Judge, fit_judge
from typica.monitor.curves.normal import CurvesNormal
from typica.monitor.curves.reasons import explainer
from typica.monitor.kind import Examples

_LEAST_CURVES = 5


def learn_curves(examples: Examples) -> CurvesNormal:
    examples.refuse("curves", "session", "detector", "types")
    # A table that was read to tell its kind is used again, unless its short rows were left out.
    table = vars(examples).get("table")
    whole = table is not None and not any("left out" in note for note in table.notes)
    form, sheaves = read_curves(
        examples.source,
        examples.reading,
        examples.id,
        examples.time,
        examples.by,
        examples.ignore,
        table.parts if table is not None and (whole or "-" in examples.files) else None,
    )
    fitter = _Fitter(form, sheaves, examples)
    curves, notes = fitter.curves, notes_on(form, sheaves)
    empty = curves.lengths() == 0
    if empty.any():
        places = listed([fitter.place(row) for row in np.flatnonzero(empty)[:4]], 3)
        notes.append(f"Left out {counted(empty.sum(), 'curve')} with no values: {places}.")
    rows = np.flatnonzero(~empty)
    where = fitter.where
    if len(rows) < _LEAST_CURVES or curves.lengths().max() < 3:
        raise InputError(
            f"{where}: found {counted(len(rows), 'curve')} of up to "
            f"{counted(curves.lengths().max(initial=0), 'point')}, and learning needs at least "
            f"{_LEAST_CURVES} curves of 3. Give more, or name the curves' column with --id."
        )
    if np.nanmax(np.abs(curves.values)) > 1e100:
        raise InputError(f"{where}: some values are beyond 1e100. Mark gaps with empty cells.")

    judges: list[Judge] = []
    labels, judge_of_key, small = [], {}, {}
    if form.by is not None:
        names = pl.concat([sheaf.groups for sheaf in sheaves if sheaf.groups is not None])
        keys = group_keys(names).to_numpy()
        for key in dict.fromkeys(keys[rows]):
            members = rows[keys[rows] == key]
            shown = quoted(names[int(members[0])] or "")
            if len(members) < _LEAST_CURVES:
                small[key] = shown
            else:
                judge_of_key[key] = len(judges)
                judges.append(fitter.fit(members))
                labels.append(f"{shortened(form.by)} {shown}")
    if form.by is None or small:
        judge_of_key |= dict.fromkeys(small, len(judges))
        judges.append(fitter.fit(rows))
        labels.append("")
    if small:
        notes.append(
            f"With fewer than {_LEAST_CURVES} good curves of its own, {shortened(form.by or '')} "
            f"{listed(list(small.values()))} is judged against all groups together."
        )
    if fitter.copies:
        notes.append(f"Counted once: {counted(len(fitter.copies), 'exact copy', 'exact copies')}.")
    worst_first = sorted(fitter.suspects.items(), key=lambda pair: -pair[1][0])
    return CurvesNormal(
        form,
        judges,
        labels,
        judge_of_key,
        count=len(rows) - len(worst_first) * examples.drop_suspects,
        description=describe(curves.take(rows) if empty.any() else curves, form),
        notes=notes,
        suspects=[(fitter.place(row), reason) for row, (_, reason) in worst_first],
        dropped_suspects=examples.drop_suspects,
    )


def group_keys(names: pl.Series) -> pl.Series:
    return level_keys(names).fill_null("")


class _Fitter:
    def __init__(self, form: Form, sheaves: list[Sheaf], examples: Examples) -> None:
        self.form, self.sheaves, self.examples = form, sheaves, examples
        self.curves = Curves.joined([sheaf.curves for sheaf in sheaves])
        self.where = listed([sheaf.file for sheaf in sheaves if sheaf.file], 2) or "The examples"
        self.suspects: dict[int, tuple[float, str]] = {}
        self.copies: set[int] = set()

    def place(self, row: int) -> str:
        for sheaf in self.sheaves:
            if row < len(sheaf):
                break
            row -= len(sheaf)
        return sheaf.place(row)

    def fit(self, rows: Positions) -> Judge:
        seed = self.examples.seed
        rows = np.random.default_rng(seed).permutation(self._without_copies(rows))
        try:
            judge, held_out = fit_judge(self.curves.take(rows), seed)
        except InputError as error:
            raise InputError(f"{self.where}: {error}") from None
        fence = 2 * (np.quantile(held_out, 0.9) + math.log(len(rows))) + 4
        odd = held_out > fence
        if not odd.any() or (~odd).sum() < _LEAST_CURVES:
            return judge
        # A suspect can only be explained by a judge that has not seen it.
        rest = rows[~odd] if self.examples.drop_suspects else rows[~odd][:300]
        without, suspects = fit_judge(self.curves.take(rest), seed)[0], self.curves.take(rows[odd])
        reasons = explainer(without, self.form).explain(suspects, without.measures(suspects))
        for row, score, reason in zip(rows[odd].tolist(), held_out[odd], reasons, strict=True):
            self.suspects.setdefault(row, (float(score), reason.text))
        return without if self.examples.drop_suspects else judge

    def _without_copies(self, rows: Positions) -> Positions:
        """Drop stray copies, which would vouch for each other; a common exact state stays."""
        curves = self.curves
        if curves.shared:
            keys = [hash(curves.values[row].tobytes()) for row in rows]
        else:
            keys = [hash(tuple(part.tobytes() for part in curves.curve(row))) for row in rows]
        counts = Counter(keys)
        stray, firsts = 4 * np.median(list(counts.values())), np.unique(keys, return_index=True)[1]
        kept = np.array([counts[key] > stray for key in keys])
        kept[firsts] = True
        if len(counts) < _LEAST_CURVES:
            return rows
        self.copies.update(rows[~kept].tolist())
        return rows[kept]
