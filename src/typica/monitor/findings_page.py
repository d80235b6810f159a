"""Findings in words that need no statistics, for the terminal and the report alike."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from typica.base.wording import counted, listed, percent, shortened
from typica.report.blocks import Bars, Block, Listing, Page, Section, Text, Verdict

if TYPE_CHECKING:
    from typica.monitor.findings import Findings

_IN_TERMINAL = 10


def findings_page(findings: "Findings", pictures: bool) -> Page:
    sections = [Section("", [_verdict(findings)])]
    if (lead := findings.inspection.lead(findings, pictures)) is not None:
        sections += lead
    elif findings.flagged_count:
        sections.append(_strangest(findings, pictures))
    if findings.drivers and findings.flagged_count > 1:
        most = findings.drivers[: 12 if pictures else 5]
        bars = Bars([(shortened(name), count, f"{count:,}") for name, count in most])
        sections.append(Section("What drives the findings", [bars]))
    sections += findings.inspection.sections(findings, pictures)
    names = listed([Path(file).name for file in findings.files[:3]])
    names = names if len(findings.files) < 3 else counted(len(findings.files), "file")
    return Page(f"Findings in {names}" if names not in ("", "-") else "Findings", sections)


def _verdict(findings: "Findings") -> Verdict:
    noun, flagged, standouts = findings.normal.noun, findings.flagged_count, findings.standout_count
    rate, batch = findings.false_alarms, counted(len(findings), noun)
    expected = len(findings) * rate
    by_chance = f"{expected:,.0f}" if expected >= 9.5 else f"{expected:.1f}".removesuffix(".0")
    if findings.too_many:
        meaning = "more than chance explains"
    elif findings.alarming:
        meaning = "at least one is too strange to be chance"
    else:
        meaning = "no more than chance explains"
    figures = [(f"{len(findings):,}", f"{noun}s checked"), (f"{flagged:,}", "flagged")]
    if findings.false_discoveries is not None:
        remarks = [
            f"Only {noun}s that stand out in a batch of this size are flagged: about "
            f"{percent(findings.false_discoveries)} of the flags, at most, are expected to be false."
        ]
        if findings.too_many:
            meaning = "the batch holds more odd ones than chance explains"
    else:
        figures += [(by_chance, "expected by chance"), (f"{standouts:,}", "stand out clearly")]
        remarks = [
            f"If all {batch} were good, chance would flag about {by_chance}, "
            f"and seldom more than {findings.most_by_chance:,}."
        ]
        if flagged:
            stand = {0: "None stands", 1: "1 stands"}.get(standouts, f"{standouts:,} stand")
            remarks.insert(0, f"{stand} out clearly once the size of the batch is allowed for.")
    headline = f"{flagged:,} of {batch} flagged"
    if flagged and findings.incidents is not None:
        headline += f", in {counted(findings.incidents.height, 'incident')}"
    headline += f": {meaning}." if flagged else "."
    level: Any = "alarm" if findings.alarming else "calm"
    return Verdict(headline, level, figures, [*remarks, findings.normal.trust(rate)])


def _strangest(findings: "Findings", pictures: bool) -> Section:
    noun = findings.normal.noun
    rows = (findings.strangest if pictures else findings.strangest.head(_IN_TERMINAL)).to_dicts()
    several = len({row["file"] for row in rows}) > 1 or len(findings.files) > 1
    with_file = several and any(
        row["file"] and not row["file"].endswith(str(row["item"])) for row in rows
    )
    with_line = any(row["line"] is not None for row in rows)
    cells: list[list[Any]] = [
        [
            shortened("" if row["item"] is None else str(row["item"])),
            *[row["file"] or ""] * with_file,
            *[(f"{row['line'] or ''}", row["line"] or 0)] * with_line,
            (rarity(row["p_value"]), -rank),
            row["reason"] or "",
        ]
        for rank, row in enumerate(rows)
    ]
    columns = [noun, *["file"] * with_file, *["line"] * with_line, "how rare", "reason"]
    details = [findings.inspection.details(row) for row in rows] if pictures else ()
    blocks: list[Block] = [Listing(columns, cells, details)]
    if pictures:
        explained = (
            f"“How rare” is how often a good {noun} would look this strange; past the number of "
            f"good {noun}s it is an estimate. Select a {noun} to see its details."
        )
        blocks.insert(0, Text(explained, quiet=True))
    if rest := findings.flagged_count - len(rows):
        blocks.append(Text(f"The findings table has {rest:,} more.", quiet=True))
    return Section(f"Strangest {noun}s", blocks)


def rarity(p_value: float) -> str:
    """
    >>> rarity(0.0031), rarity(1e-9)
    ('1 in 320', '< 1 in a million')
    """
    return "< 1 in a million" if p_value < 1e-6 else f"1 in {float(f'{1 / p_value:.2g}'):,.0f}"
