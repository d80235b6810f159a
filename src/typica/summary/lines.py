"""Summaries as lines of text or of JSON."""

import json
from collections.abc import Iterator

from typica.base.wording import printable
from typica.summary.result import Summary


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
