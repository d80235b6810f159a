"""Learning a series: from a table to runs in time order, and one calibrated model a group."""

from dataclasses import replace
from typing import Any

import numpy as np

from typica.base.errors import InputError
from typica.base.wording import counted, listed, number, quoted
from typica.calibration.tail import Floats
from typica.io.table import Table
from typica.monitor.kind import Examples
from typica.monitor.series import layout as at
from typica.monitor.series.clock import TimeColumn
from typica.monitor.series.model import LEAST_ROWS, Runs, Tracker, fit_calibrated, wild_cells
from typica.monitor.series.normal import Group, SeriesNormal
from typica.monitor.series.ordering import Positions, in_time_order, members
from typica.monitor.series.recognition import find_time, timed_table
from typica.monitor.series.sketch import Sketch
from typica.monitor.table.schema import Schema, learn_schema

_SUSPECT_RATE = 1e-3


def learn_series(examples: Examples) -> SeriesNormal:
    examples.refuse("series", "session", "detector")
    table = timed_table(examples)
    _require_rows(table.name, len(table))
    schema = _schema(table, examples)
    codes = len(schema.by.keys) + 2 if schema.by else 1
    # Until the groups are known, each code is its own.
    normal = SeriesNormal(schema, [], np.arange(codes), table.notes)
    own_names = {name: name for name in table.names}
    dated = bool(normal.clock and normal.clock.dated)
    rows = np.concatenate([normal.read(part, own_names).rows for part in table.parts])
    rows[:, at.FAULT] = 0

    runs: dict[int, list[Positions]] = {}
    start = 0
    for part in table.parts:
        for code, own in members(rows[start : start + len(part), at.GROUP]):
            ordered = in_time_order(rows[start + own, at.TIME], dated)
            runs.setdefault(code, []).extend(start + own[run] for run in ordered)
        start += len(part)
    if any((np.diff(run) < 0).any() for group in runs.values() for run in group):
        normal.notes.append("Some rows were out of time order, and were sorted.")
    rows[:, at.GROUP] = 0

    fitted, small = [], []
    labels = [*(schema.by.features[0].levels or []), "(empty)", ""] if schema.by else [""]
    for code, group in sorted(runs.items()):
        label = labels[code]
        if sum(map(len, group)) < LEAST_ROWS:
            small.append(quoted(label))
            continue
        group.sort(key=lambda run: np.nan_to_num(rows[run[0], at.TIME]))
        order, starts = np.concatenate(group), np.cumsum([0, *map(len, group[:-1])]).tolist()
        good = Runs(rows[order], starts, dated)
        _clear_wild(good.rows, normal, table, order)
        normal.groups.append(_fit_group(label, good, normal.notes, examples.drop_suspects))
        fitted.append(code)
    if not fitted:
        largest = max(sum(map(len, group)) for group in runs.values())
        _require_rows(f"{table.name}, largest group", largest)
    if small:
        normal.notes.append(
            f"With fewer than {LEAST_ROWS} good rows, {listed(small)} has no normal, and its "
            "rows will be flagged."
        )
    normal.group_of_code = np.full(codes, len(fitted))
    normal.group_of_code[fitted] = np.arange(len(fitted))
    return normal


def _require_rows(name: str, count: int) -> None:
    if count < LEAST_ROWS:
        raise InputError(
            f"{name}: it has {counted(count, 'row')}, and a series needs at least {LEAST_ROWS}. "
            "Give a longer good run, or use --kind table."
        )


def _schema(table: Table, examples: Examples) -> Schema:
    time = find_time(table, examples)
    clock: list[Any] = [] if time is None else [TimeColumn(table, time)]
    schema = learn_schema(table, replace(examples, time=time))
    channels = [column for column in schema.columns if column.type == "number"]
    if not channels:
        raise InputError(
            f"{table.name}: a series needs a column of numbers, and it has none. Name one with "
            "--type COLUMN=number, or use --kind table."
        )
    # A category that kept taking new values, such as a batch, will go on doing so.
    states = [
        column
        for column in schema.columns
        if column.type in ("category", "boolean")
        and table.text(column.name).head(len(table) // 2).drop_nulls().n_unique()
        == table.text(column.name).drop_nulls().n_unique()
    ]
    if time is None:
        table.notes.append("Found no column of times, so rows count as even steps. See --time.")
    return replace(schema, columns=clock + channels + states)


def _clear_wild(rows: Floats, normal: SeriesNormal, table: Table, order: Positions) -> None:
    values = rows[:, at.VALUES :]
    wild = wild_cells(values)
    if wild.any():
        row, channel = np.argwhere(wild)[0]
        normal.notes.append(
            f"Left out {counted(int(wild.sum()), 'value')} far from all others; the first is "
            f"{number(values[row, channel])} in {quoted(normal.channels[channel])} at "
            f"{table.place(int(order[row]))}."
        )
        values[wild] = np.nan


def _fit_group(label: str, good: Runs, notes: list[str], drop_suspects: bool) -> Group:
    model, calibration, backtest = fit_calibrated(good)
    if drop_suspects:
        scores = good.play(Tracker([model], [np.inf]), 0, len(good.rows))
        suspects = calibration.p_values(scores) <= _SUSPECT_RATE
        suspects[backtest.rows[backtest.p_values <= _SUSPECT_RATE]] = True
        if suspects.any():
            notes.append(f"Left out {counted(int(suspects.sum()), 'suspect row')}.")
            good.rows[suspects, at.VALUES :] = np.nan
            model, calibration, backtest = fit_calibrated(good)
    sketch = Sketch()
    sketch.add(good.rows, np.zeros((len(good.rows), at.RESULTS)))
    return Group(label, len(good.rows), model, calibration, backtest, sketch)
