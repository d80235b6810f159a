"""What was learned from a series, in words and as a picture of normal."""

import numpy as np

from typica.base.wording import duration, listed, number, shortened
from typica.monitor.series import layout as at
from typica.monitor.series import sketch as part
from typica.monitor.series.cycles import PERIODS
from typica.monitor.series.normal import Group, SeriesNormal
from typica.monitor.series.reasons import terms_of
from typica.report.blocks import Block, Listing, Section, Text

MOST_DRAWN, MOST_GROUPS_DRAWN = 12, 4


def portrait(normal: SeriesNormal, pictures: bool) -> list[Section]:
    groups = sorted(normal.groups, key=lambda group: -group.count)
    title = f"Columns (for {groups[0].label})" if normal.schema.by else "Columns"
    rows, most = _columns(normal, groups[0]), 2000 if pictures else 60
    blocks: list[Block] = [Listing(["column", "read as", "in the good rows"], rows[:most])]
    if rows[most:]:
        blocks.append(Text(f"And {len(rows) - most:,} more.", quiet=True))
    sections = [Section(title, blocks)]
    if normal.schema.by:
        counts = [(group.label, (f"{group.count:,}", group.count)) for group in normal.groups]
        sections.append(Section("Groups", [Listing([normal.schema.by.name, "good rows"], counts)]))
    sections.append(Section("Notes", [Text(note) for note in normal.notes]))
    if pictures:
        from typica.monitor.series.drawing import draw

        shown = range(min(len(normal.channels), MOST_DRAWN))
        caption = "The good rows, and in blue the band that is usual for a single row"
        drawn = [
            draw(normal, g.model, g.sketch, shown, caption + f", for {g.label}" * bool(g.label))
            for g in groups[:MOST_GROUPS_DRAWN]
        ]
        sections.append(Section("A picture of normal", drawn))
    return sections


def _columns(normal: SeriesNormal, group: Group) -> list[list[str]]:
    told = {
        name: ("channel", _channel(normal, group, channel))
        for channel, name in enumerate(normal.channels)
    }
    for state in normal.states:
        told[state.name] = ("state", f"{listed(state.features[0].levels, 4)}; a new one is flagged")
    if clock := normal.clock:
        step = group.model.settings[at.STEP]
        told[clock.name] = (
            "time",
            f"a step every {duration(step) if clock.dated else number(step)}",
        )
    others = {"group": "a separate normal for each value", "id": "names the row"}
    return [
        [shortened(name), *told.get(name, (role, others.get(role, "not judged")))]
        for name, role in normal.schema.roles.items()
    ]


def _channel(normal: SeriesNormal, group: Group, channel: int) -> str:
    traits = group.model.traits[channel]
    low = np.fmin.reduce(group.sketch.low[:, part.VALUES + channel])
    high = np.fmax.reduce(group.sketch.high[:, part.VALUES + channel])
    if np.isnan(low):
        return "no values"
    if low == high:
        return f"always {number(low)}"
    words = [f"{number(low, high - low)} to {number(high, high - low)}"]
    if traits[at.PERIOD]:
        words.append(f"{PERIODS[traits[at.PERIOD]]} cycle")
    if traits[at.TREND] + traits[at.WANDER] > 0.1 * (high - low):
        words.append("drifts")
    for relation in group.model.traits[len(normal.channels) :]:
        own, *partners = terms_of(relation)
        if own == channel:
            words.append(f"follows {listed([shortened(normal.channels[p]) for p in partners])}")
    return "; ".join(words)
