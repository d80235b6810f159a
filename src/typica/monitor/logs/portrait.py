"""What was learned from a log, and where in a checked log the findings lie."""

from typing import TYPE_CHECKING, Any

import numpy as np

from typica import report
from typica.base.wording import counted, duration, listed, percent, quoted, shortened
from typica.monitor.logs.content import Content
from typica.monitor.logs.lines import LineModel
from typica.monitor.logs.ranges import PLACES
from typica.monitor.logs.reader import Layout
from typica.monitor.sessions.weighing import Weighing
from typica.report.blocks import Bars, Block, Listing, Section, Text

if TYPE_CHECKING:
    from typica.monitor.findings import Findings

_BINS = 120


def messages(content: Content, weighing: Weighing, noun: str, pictures: bool) -> Section:
    texts, counts = content.templates.texts, content.templates.counts.tolist()
    judged = np.bincount(content.ranges.keys[:-1] // PLACES, minlength=len(texts)).tolist()
    new = int(np.count_nonzero(weighing.scales[0].scores)) / weighing.count
    words = (
        f"{counted(len(texts), 'message')}, with {counted(sum(judged), 'number')} that are judged. "
    )
    words += (
        f"Of the good {noun}s, {percent(new)} held a message that the rest of the log lacks, so a new "
        "one is weighed by its level and its words."
        if new
        else "Each occurs throughout the good log, so a new one is strong evidence."
    )
    most, total = 500 if pictures else 12, sum(counts)
    rows: Any = [
        [(f"{count:,}", count), shortened(text, 300 if pictures else 110) or "(no words)"]
        for text, count in zip(texts[:most], counts, strict=False)
    ]
    blocks: list[Block] = [Text(words)]
    if pictures:
        top = zip(texts[:10], counts, strict=False)
        blocks.append(Bars([(shortened(text, 50), n, percent(n / total)) for text, n in top]))
    blocks.append(Listing(["lines", "message"], rows))
    if len(texts) > most:
        blocks.append(Text(f"And {len(texts) - most:,} rarer ones.", quiet=True))
    return Section("Messages", blocks)


def timing(model: LineModel, layout: Layout) -> Section:
    rhythm, texts = model.rhythm, model.content.templates.texts
    if not rhythm.timed:
        cause = "No times were found" if layout.lead < 0 else "The times do not run forwards"
        return Section("Timing", [Text(f"{cause}, so bursts and silence are not judged.")])
    words = (
        f"Lines are at most {duration(rhythm.longest)} apart. "
        f"Bursts are counted in windows of {duration(rhythm.window)}."
    )
    regular = [
        f"{quoted(texts[template])} every {duration(period)}"
        for template, period in zip(rhythm.regular, rhythm.periods, strict=True)
    ]
    return Section("Timing", [Text(words + f" Regular: {listed(regular)}." * bool(regular))])


def keyless(count: int) -> list[Block]:
    words = f"No key was found in {counted(count, 'line')}; such lines are not judged."
    return [Text(words)] * bool(count)


def whereabouts(findings: "Findings") -> Section:
    bins, done = min(_BINS, len(findings)), 0
    flags, labels = np.zeros(bins), dict[int, str]()
    ticks = np.linspace(0, len(findings) - 1, 4).astype(int).tolist()
    for part in findings.parts():
        places = done + np.flatnonzero(part["flagged"].to_numpy())
        flags += np.bincount(places * bins // len(findings), minlength=bins)
        labels |= {t: part["item"][t - done] for t in ticks if 0 <= t - done < len(part)}
        done += len(part)
    with report.chart(8, 2) as figure:
        axes = figure.subplots()
        axes.stairs(flags, np.linspace(0, done, bins + 1), fill=True, color="C4")
        axes.set_xticks(list(labels), [shortened(label, 26) for label in labels.values()])
        axes.set(ylabel="flagged lines", xlim=(0, done))
        axes.locator_params(axis="y", nbins=4, integer=True)
    caption = f"Flagged lines in each stretch of about {counted(round(done / bins), 'line')}"
    return Section("Where they are", [report.picture(figure, caption)])
