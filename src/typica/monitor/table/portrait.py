"""What was learned from a table, in words and as a picture of normal."""

from collections import Counter

import numpy as np

from typica import report
from typica.base.wording import listed, shortened
from typica.monitor.kind import suspects_section
from typica.monitor.table.features import FAR_DATES, Feature
from typica.monitor.table.normal import Group, TableNormal
from typica.monitor.table.reasons import usual_ranges
from typica.report.blocks import Block, Gallery, Listing, Picture, Section, Text

_NOT_JUDGED = {
    "id": "names the row",
    "time": "running time stamp; names the row",
    "group": "a separate normal for each value",
    "empty": "holds no values; not judged",
    "ignored": "not judged",
}
_MOST_PICTURES = 24
_MOST_LEVELS = 8


def portrait(normal: TableNormal, pictures: bool) -> list[Section]:
    sections = [_columns(normal, 2000 if pictures else 60)]
    if normal.schema.by:
        rows = [
            [group.label or "all together", (f"{len(group.good):,}", len(group.good))]
            for group in normal.groups
        ]
        sections.append(Section("Groups", [Listing(["group", "good rows"], rows)]))  # type: ignore[arg-type]
    sections.append(Section("Notes", [Text(note) for note in normal.notes]))
    if normal.suspects:
        sections.append(
            suspects_section(normal.noun, normal.suspects, normal.dropped_suspects, pictures)
        )
    if pictures:
        sections.append(Section("A picture of normal", _histograms(normal)))
    return sections


def _columns(normal: TableNormal, most: int) -> Section:
    rows = [
        [shortened(name), role, normal.summaries.get(name) or _NOT_JUDGED[role]]
        for name, role in normal.schema.roles.items()
    ]
    # Of a very wide table, the columns that are not plain numbers are the ones to check.
    shown = rows if len(rows) <= most else sorted(rows, key=lambda row: row[1] == "number")
    blocks: list[Block] = [Listing(["column", "read as", "in the good rows"], shown[:most])]
    if rest := Counter(row[1] for row in shown[most:]):
        kinds = listed([f"{count:,} more read as {role}" for role, count in rest.items()])
        blocks.append(Text(f"And {kinds}.", quiet=True))
    return Section("Columns", blocks)


def _histograms(normal: TableNormal) -> list[Block]:
    features = normal.schema.features
    shown = [i for i, feature in enumerate(features) if feature.aspect != FAR_DATES]
    groups = sorted(normal.groups, key=lambda group: -len(group.good))[:6]
    gallery = Gallery([_histogram(features[i], i, groups) for i in shown[:_MOST_PICTURES]])
    words = "How the good rows are spread in each column"
    words += f" (the first {_MOST_PICTURES})." if len(shown) > _MOST_PICTURES else "."
    return [Text(words, quiet=True), gallery]


def _histogram(feature: Feature, column: int, groups: list[Group]) -> Picture:
    samples = [group.good[:, column] for group in groups]
    labels = [shortened(group.label or "all", 24) for group in groups]
    with report.chart(2.8, 1.6) as figure:
        axes = figure.subplots()
        if feature.levels is None:
            ends = [usual_ranges(group.model, group.good.shape[1]) for group in groups]
            low, high = min(e[0][column] for e in ends), max(e[1][column] for e in ends)
            margin = 0 if high - low > 1e-12 * abs(low) else max(abs(low), 1) / 10
            edges = np.linspace(low - margin, high + margin, 12 if len(samples[0]) < 200 else 26)
            for sample, label in zip(samples, labels, strict=True):
                counts = np.histogram(sample[np.isfinite(sample)], edges)[0]
                axes.stairs(counts, edges, fill=True, alpha=0.8 / len(groups) ** 0.5, label=label)
            axes.locator_params(axis="x", nbins=4)
            axes.set_yticks([])
            axes.spines["left"].set_visible(False)
            if len(groups) > 1:
                axes.legend(fontsize=6)
        else:
            codes, counts = np.unique(np.concatenate(samples), return_counts=True)
            top = np.argsort(-counts, kind="stable")[:_MOST_LEVELS][::-1]
            names = [shortened(feature.show(code).strip("'"), 16) for code in codes[top]]
            axes.barh(range(len(top)), counts[top], tick_label=names, alpha=0.8)
            axes.locator_params(axis="x", nbins=3, integer=True)
    return report.picture(figure, feature.name)
