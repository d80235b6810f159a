"""Summarizers and their examples from files, and summaries as lines of text."""

import json
from collections.abc import Iterator, Sequence

from typica.base.errors import InputError
from typica.base.wording import listed, printable, quoted
from typica.summary.result import Summary


def read_examples(
    path: str, encoding: str | None = None
) -> tuple[list[str], list[list[str]], list[str | None]]:
    """Return texts, their summaries and titles from a table; a text's rows are its summaries."""
    from typica.io import ReadOptions, read_table

    table = read_table(path, ReadOptions(encoding=encoding))
    names = {name.strip().lower(): name for name in table.names}
    if not {"text", "summary"} <= set(names):
        raise InputError(
            f"{path}: examples need the columns 'text' and 'summary', and may have 'title'. "
            f"This file has {listed([quoted(name) for name in table.names])}."
        )
    texts, summaries, titles = (
        table.text(names[name]).to_list() if name in names else [None] * len(table)
        for name in ("text", "summary", "title")
    )
    found: dict[tuple[str, str | None], list[str]] = {}
    for text, summary, title in zip(texts, summaries, titles, strict=True):
        if text and summary:
            found.setdefault((text, title), []).append(summary)
    return [text for text, _ in found], list(found.values()), [title for _, title in found]


def parse_weights(settings: Sequence[str]) -> dict[str, float]:
    weights = {}
    for setting in settings:
        name, _, value = setting.partition("=")
        try:
            weights[name.strip()] = float(value)
        except ValueError:
            raise InputError(f"{quoted(setting)} is not NAME=NUMBER, as in near_start=2.") from None
    return weights


def text_lines(summary: Summary, explain: bool) -> Iterator[str]:
    for sentence in summary.sentences:
        yield printable(sentence)
        if explain:
            yield (
                f"  sentence {sentence.number + 1} of {len(summary.document)}, "
                f"score {sentence.score:.2f}: {sentence.explanation()}"
            )


def json_line(name: str, summary: Summary) -> str:
    document = summary.document
    sentences = [{"text": sentence, **vars(sentence)} for sentence in summary.sentences]
    return json.dumps(
        {
            "file": name,
            "title": document.title,
            "language": document.language,
            "sentences": sentences,
        }
    )
