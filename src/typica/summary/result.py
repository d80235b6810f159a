"""The chosen sentences, and why they were chosen."""

from collections.abc import Iterable, Sequence
from typing import Any

from typica.base.errors import InputError
from typica.base.files import PathLike
from typica.summary.document import Document, Floats


class Sentence(str):
    """A sentence without markup or line breaks. It is a `str` that knows where it came from."""

    number: int
    """Its place among the document's sentences, from 0."""
    start: int
    end: int
    """`source[start:end]` is the sentence as it was written."""
    score: float
    shares: dict[str, float]
    """What each heuristic added to the score, largest in size first."""

    def explanation(self, most: int | None = None) -> str:
        """Put the `most` largest shares into words."""
        shares = [
            f"{name} {share:+.2f}" for name, share in self.shares.items() if abs(share) >= 0.005
        ]
        return ", ".join(shares[:most]) or "no heuristic applies"


class Summary:
    """The chosen `sentences` of a `document`, with the `scores` and `shares` of all sentences."""

    def __init__(
        self, document: Document, names: Sequence[str], shares: Floats, chosen: Iterable[int]
    ) -> None:
        self.document, self.names, self.shares = document, list(names), shares
        self.scores = shares.sum(axis=1)
        self.sentences = [self.sentence(number) for number in chosen]

    def sentence(self, number: int) -> Sentence:
        """Return any sentence of the document, chosen or not."""
        sentence = Sentence(self.document.sentences[number])
        sentence.number, sentence.score = number, float(self.scores[number])
        sentence.start, sentence.end = self.document.span(number)
        shares = zip(self.names, self.shares[number].tolist(), strict=True)
        sentence.shares = {n: s for n, s in sorted(shares, key=lambda pair: -abs(pair[1])) if s}
        return sentence

    def require_sentences(self, name: str, words: int | None) -> None:
        """Say why the summary of the document `name` is empty, if it is."""
        if not len(self.document.stem):
            raise InputError(
                f"{name}: there is no text to summarize. Check that it is the right file."
            )
        if not self.sentences:
            raise InputError(
                f"{name}: every sentence has more words than {words}. Allow more words."
            )

    def page(self) -> Any:
        """Return the `typica.report.Page` with the sentences highlighted in the text."""
        from typica.summary.pages import summary_page

        return summary_page([("", self)])

    def report(self, path: PathLike) -> None:
        """Write the page as one HTML file."""
        from typica.report import write_page

        write_page(self.page(), path)

    def __str__(self) -> str:
        return " ".join(self.sentences)

    def __repr__(self) -> str:
        return f"Summary({self.sentences})"

    def _repr_html_(self) -> str:
        from typica.report import notebook_html

        return notebook_html(self.page())
