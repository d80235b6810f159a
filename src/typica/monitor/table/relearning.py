"""Fitting a table again with verdicts, and calibrating it on the original good rows alone."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np

from typica.base.wording import counted, shortened
from typica.calibration import folds
from typica.calibration.tail import Floats
from typica.monitor.table.cases import admit_levels, read_cells
from typica.monitor.table.lessons import Lessons, Reviewed
from typica.monitor.table.likeness import VIEWS, Likeness
from typica.monitor.table.normal import Group, TableNormal
from typica.monitor.verdicts import Case
from typica.oneclass.guarded.fitting import SCALE_SAMPLE, calibration_of, row_hashes
from typica.oneclass.guarded.model import GuardedModel, bounded

_SLACK = 0.1  # Of a column's interquartile range.
_NOTE = "Learned from verdicts: "


def relearn_table(normal: TableNormal, cases: Sequence[Case]) -> TableNormal:
    """Return a new normal. `cases` are faults or fine, and all have cells."""
    schema = deepcopy(normal.schema)
    guilty = np.array([case.verdict == "fault" for case in cases])
    cells = [case.cells or {} for case in cases]
    admit_levels(schema, [row for row, fault in zip(cells, guilty, strict=True) if not fault])
    values, codes = read_cells(schema, cells)
    positions = normal.groups_of(codes, len(cases))

    names = [Path(case.file).name if case.file else "the reviewed table" for case in cases]
    files = list(normal.files or ["the good table"])
    files += [name for name in dict.fromkeys(names) if name not in files]
    lines = [case.position if case.line is None else case.line for case in cases]
    origins = np.column_stack([[files.index(name) for name in names], lines])
    places = np.array([shortened(case.place, 80) for case in cases], object)

    groups = list(normal.groups)
    for position in np.unique(positions[positions >= 0]):
        own = positions == position
        reviewed = Reviewed(values[own], guilty[own], origins[own], places[own].tolist())
        groups[position] = _relearn(groups[position], reviewed, schema.categorical)

    taught = [group.lessons.reviewed.guilty for group in groups if group.lessons]
    faults, total = sum(int(part.sum()) for part in taught), sum(map(len, taught))
    note = (
        f"{_NOTE}{counted(faults, 'confirmed fault')} and {counted(total - faults, 'dismissed row')}. "
        "They were picked by their score, so only the original good rows set the false-alarm rate."
    )
    gained = sum(
        len(new.good) - len(old.good) for new, old in zip(groups, normal.groups, strict=True)
    )
    return replace(
        normal,
        schema=schema,
        groups=groups,
        files=files,
        row_count=normal.row_count + gained,
        notes=[*(text for text in normal.notes if not text.startswith(_NOTE)), note],
    )


def _relearn(group: Group, reviewed: Reviewed, categorical: np.ndarray) -> Group:
    original = ~group.lessons.joined if group.lessons else np.ones(len(group.good), bool)
    good, origins = group.good[original], group.origins[original]
    reviewed = _latest([group.lessons.reviewed, reviewed] if group.lessons else [reviewed])
    faults = reviewed.values[reviewed.guilty]
    # A copy of a good row would vouch for it while it is held out.
    joining = ~reviewed.guilty & ~np.isin(row_hashes(reviewed.values), row_hashes(good))
    # Of a sampled table, the evenly drawn rows come first, and only they calibrate.
    fair = len(group.calibration)
    dismissed, sample = reviewed.values[joining], min(fair, SCALE_SAMPLE)

    def fit(kept: Floats, sample: int) -> tuple[GuardedModel, Likeness | None]:
        # After the sample that sets the scale, and before a very large table's unused end.
        rows = np.insert(kept, sample, dismissed, axis=0)
        model = GuardedModel(rows, categorical, deepcopy(group.model.joint), sample)
        if not len(faults):
            return model, None
        encoded = (model.encoding.transform(bounded(part)) for part in (kept, dismissed, faults))
        return model, Likeness(*encoded)

    plain, views = np.empty(len(good)), np.zeros((len(good), VIEWS))
    for held in folds(len(good), "Calibrating"):
        model, likeness = fit(good[~held], int((~held[:sample]).sum()))
        plain[held] = model.strangeness(good[held])
        if likeness is not None:
            views[held] = likeness.scores(model.encoding.transform(bounded(good[held])))
    model, likeness = fit(good, sample)
    plain, views = plain[:fair], views[:fair]

    joined = np.insert(np.zeros(len(good), bool), sample, np.ones(len(dismissed), bool))
    slack = np.where(categorical, 0, _SLACK * _quartile_ranges(good[:sample]))
    stand_ins = _stand_ins(model, good, dismissed, categorical)
    lessons = Lessons(reviewed, joined, slack, likeness, np.sort(views.T, axis=1), stand_ins)
    held_out = plain if likeness is None else lessons.combined(plain, views)
    lessons.ordinary = float(np.median(held_out))
    return replace(
        group,
        model=model,
        calibration=calibration_of(held_out),
        good=np.insert(good, sample, dismissed, axis=0),
        origins=np.insert(origins, sample, reviewed.origins[joining], axis=0),
        lessons=lessons,
    )


def _stand_ins(
    model: GuardedModel, good: Floats, dismissed: Floats, categorical: np.ndarray
) -> list[tuple[int, float, float]]:
    """A category seen once would stay rare, so it borrows that of the nearest original good row."""
    pool, rows = (
        model.encoding.transform(bounded(part)) for part in (good[:SCALE_SAMPLE], dismissed)
    )
    found = {}
    for column in np.flatnonzero(categorical).tolist():
        codes = dismissed[:, column]
        for row in np.flatnonzero(~np.isin(codes, good[:, column]) & ~np.isnan(codes)):
            twin = good[np.sum((pool - rows[row]) ** 2, axis=1).argmin()]
            found[column, float(codes[row])] = float(twin[column])
    return [(*key, stand_in) for key, stand_in in found.items()]


def _latest(rounds: list[Reviewed]) -> Reviewed:
    """Join rounds of review; of verdicts on equal rows the last one stands."""
    values, guilty, origins, places = (
        np.concatenate([getattr(part, name) for part in rounds])
        for name in ("values", "guilty", "origins", "places")
    )
    last = np.sort(len(values) - 1 - np.unique(row_hashes(values)[::-1], return_index=True)[1])
    return Reviewed(values[last], guilty[last], origins[last], places[last].tolist())


def _quartile_ranges(values: Floats) -> Floats:
    ordered = np.sort(bounded(values), axis=0)
    counts, columns = np.isfinite(ordered).sum(axis=0), np.arange(values.shape[1])
    return np.nan_to_num(ordered[3 * counts // 4, columns] - ordered[counts // 4, columns])
