"""Learning a table: one calibrated model for each group, and a list of suspect good rows."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import InputError
from typica.base.progress import report_progress
from typica.base.wording import counted, listed, shortened
from typica.calibration.tail import Floats, few
from typica.io.sampling import read_sample
from typica.io.table import Table
from typica.monitor.kind import Examples
from typica.monitor.table.columns import summary
from typica.monitor.table.normal import Group, TableNormal
from typica.monitor.table.reasons import explain
from typica.monitor.table.schema import Schema, learn_schema
from typica.oneclass.guarded.fitting import LEAST_ROWS, fit_calibrated
from typica.oneclass.guarded.joints import joint_for
from typica.oneclass.guarded.model import GuardedModel

Positions = NDArray[np.intp]


def learn_table(examples: Examples) -> TableNormal:
    examples.refuse("table", "session")
    joint_for(examples.detector)  # A misspelt name is refused before any reading.
    table = examples.table
    _require_rows(table, len(table))
    sampled, total = np.ones(len(table), bool), len(table)
    if not table.complete:
        table, sampled, total, examples = _streamed(table, examples)
    schema = learn_schema(table, examples)
    own_names = {name: name for name in table.names}
    parts = [schema.read(part, own_names, own=True) for part in table.parts]
    values = parts[0].values if len(parts) == 1 else np.concatenate([p.values for p in parts])
    fitter = _Fitter(table, schema, values, sampled, examples)

    rows = np.arange(len(values))
    blank = np.isnan(values).all(axis=1)
    if 0 < blank.sum() <= max(few(len(rows)), 1, 0.005 * len(rows)):
        places = listed([table.place(row) for row in rows[blank]], 3)
        table.notes.append(f"Left out {counted(blank.sum(), 'row')} with no values: {places}.")
        rows = rows[~blank]
    _require_rows(table, len(rows))
    if schema.by is None:
        groups, group_of_code = [fitter.fit("", rows)], np.zeros(1, np.intp)
    else:
        codes = np.concatenate([part.groups for part in parts if part.groups is not None])
        groups, group_of_code = fitter.fit_groups(rows, codes[rows])
    if fitter.copies:
        table.notes.append(f"Counted once: {counted(fitter.copies, 'exact copy', 'exact copies')}.")

    firsts = np.cumsum([0, *(len(column.features) for column in schema.columns)])
    suspects = sorted(fitter.suspects.items(), key=lambda pair: -pair[1][0])
    return TableNormal(
        schema,
        groups,
        group_of_code,
        files=[Path(part.file).name for part in table.parts if part.file],
        row_count=total - len(table) + len(rows) - len(suspects) * examples.drop_suspects,
        summaries={
            c.name: summary(c, values[:, i]) for c, i in zip(schema.columns, firsts, strict=False)
        },
        notes=table.notes,
        suspects=[(fitter.whereabouts(row), reason) for row, (_, reason) in suspects],
        dropped_suspects=examples.drop_suspects,
    )


def _streamed(head: Table, examples: Examples) -> tuple[Table, NDArray[np.bool_], int, Examples]:
    # Counters and time stamps are plain to see in consecutive rows, and not in a sample.
    roles = learn_schema(head, examples).roles
    running = {name: role for name, role in roles.items() if role in ("id", "time")}
    table, sampled, total = read_sample(examples.source, examples.reading, head, examples.seed)
    table.notes.append(
        f"Kept an even sample of {counted(sampled.sum(), 'row')}, and {(~sampled).sum():,} more "
        "with extremes, rare categories and first gaps. The counts of gaps are among these."
    )
    return table, sampled, total, replace(examples, types={**running, **examples.types})


def _require_rows(table: Table, count: int) -> None:
    if count < LEAST_ROWS:
        raise InputError(
            f"{table.name}: it has {counted(count, 'row')}, and learning needs at least "
            f"{LEAST_ROWS}. Give more good examples."
        )


class _Fitter:
    def __init__(
        self,
        table: Table,
        schema: Schema,
        values: Floats,
        sampled: NDArray[np.bool_],
        examples: Examples,
    ) -> None:
        self.sampled = sampled
        self.table, self.schema, self.values, self.examples = table, schema, values, examples
        self.joint = joint_for(examples.detector)
        self.suspects: dict[int, tuple[float, str]] = {}
        self.copies = 0
        places = [np.arange(len(p)) if p.lines is None else p.lines for p in table.parts]
        files = np.repeat(np.arange(len(places)), list(map(len, places)))
        self.origins = np.column_stack([files, np.concatenate(places)])

    def fit_groups(self, rows: Positions, codes: Floats) -> tuple[list[Group], Positions]:
        assert self.schema.by is not None
        feature = self.schema.by.features[0]
        group_of_code = np.full(len(self.schema.by.keys) + 2, -1)
        groups: list[Group] = []
        small = []
        present = np.unique(codes)
        for done, code in enumerate(present):
            report_progress("Learning groups", done, len(present))
            members = rows[np.isnan(codes) if np.isnan(code) else codes == code]
            slot = -2 if np.isnan(code) else int(code)
            if len(members) < LEAST_ROWS:
                small.append((slot, feature.show(code)))
            else:
                group_of_code[slot] = len(groups)
                groups.append(self.fit(f"{feature.name} {feature.show(code)}", members))
        if small:
            group_of_code[[slot for slot, _ in small]] = len(groups)
            groups.append(self.fit("", rows))
            self.table.notes.append(
                f"With fewer than {LEAST_ROWS} good rows of its own, {feature.name} "
                f"{listed([shown for _, shown in small])} is judged against all groups together."
            )
        return groups, group_of_code

    def fit(self, label: str, rows: Positions) -> Group:
        categorical = self.schema.categorical
        fit = partial(
            fit_calibrated, categorical=categorical, joint=self.joint, seed=self.examples.seed
        )
        fitted = fit(self.values[rows], sampled=self.sampled[rows])
        odd = fitted.suspects()
        if len(odd) and len(rows) - len(odd) >= LEAST_ROWS:
            suspects, scores, rest = rows[odd], fitted.held_out[odd], np.delete(rows, odd)
            if self.examples.drop_suspects:
                rows, fitted = rest, fit(self.values[rest], sampled=self.sampled[rest])
                model, good = fitted.model, self.values[rest[fitted.used]]
            else:  # A suspect can only be explained by a model that has not seen it.
                good = self.values[rows[fitted.used[~np.isin(fitted.used, odd)]]]
                model = GuardedModel(good, categorical, self.joint(), min(len(good), 500))
            reasons = explain(
                model,
                good,
                self.schema.features,
                self.values[suspects],
                lambda row, column: self._text(column, suspects[row]),
            )
            for row, score, reason in zip(suspects.tolist(), scores, reasons.texts, strict=True):
                self.suspects.setdefault(row, (float(score), reason))
        self.copies += len(rows) - len(fitted.used)
        used = rows[fitted.used]
        good = self.values[used]
        blanks = bool(np.isnan(good).all(axis=1).any())
        return Group(label, fitted.model, fitted.calibration, good, self.origins[used], blanks)

    def whereabouts(self, row: int) -> str:
        file, line = self.origins[row]
        part = self.table.parts[file]
        place = f"{Path(part.file).name}, line {line}" if part.file else f"row {line}"
        if self.schema.item is None:
            return place
        return f"{shortened(self._text(self.schema.item, row))} ({place})"

    def _text(self, column: str, row: int) -> str:
        return self.table.text(column)[int(row)] or ""
