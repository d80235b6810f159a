"""Summaries as pages: the shares of the heuristics, and the sentences highlighted in the text."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from typica.base.wording import counted
from typica.report import Block, Listing, Page, Passage, Section, Text
from typica.summary.result import Sentence, Summary

_HOVERED_SHARES = 4


def summary_page(summaries: Sequence[tuple[str, Summary]]) -> Page:
    """Lay out the summaries of one or more documents, each with its name."""
    sections = []
    for name, summary in summaries:
        label = f": {name}" if len(summaries) > 1 else ""
        size = f"{len(summary.sentences):,} of {counted(len(summary.document), 'sentence')}."
        sections += [
            Section(f"Summary{label}", [Text(size, quiet=True), _chosen(summary)]),
            Section(f"In the text{label}", list(_passages(summary))),
        ]
    if len(summaries) > 1:
        return Page(f"Summaries of {len(summaries):,} documents", sections)
    name, summary = summaries[0]
    title = summary.document.title
    return Page(title or name or "Summary", sections, name if title else "")


def _chosen(summary: Summary) -> Listing:
    return Listing(
        ["number", "sentence", "score"],
        [
            [(str(own.number + 1), own.number), str(own), (f"{own.score:.2f}", own.score)]
            for own in summary.sentences
        ],
        [[Text(own.explanation(), quiet=True)] for own in summary.sentences],
    )


def _passages(summary: Summary) -> Iterator[Block]:
    document, chosen = summary.document, {sentence.number for sentence in summary.sentences}
    by_block = groupby(range(len(document)), lambda number: id(document.places[number][0]))
    numbers_of = {block: list(numbers) for block, numbers in by_block}
    for block in document.prose.blocks:
        if numbers := numbers_of.get(id(block)):
            sentences = map(summary.sentence, numbers)
            yield Passage([(str(own), own.number in chosen, _remark(own)) for own in sentences])
        elif block.kind == "heading":
            yield Passage([(block.clean(), False, "")], heading=True)


def _remark(sentence: Sentence) -> str:
    return f"Score {sentence.score:.2f}: {sentence.explanation(_HOVERED_SHARES)}"
