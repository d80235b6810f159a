"""What was learned from documents."""

from collections.abc import Sequence
from dataclasses import dataclass

from typica.base.wording import counted, listed, percent, quoted
from typica.calibration import Calibration
from typica.monitor.documents.reading import Fields
from typica.monitor.documents.topics import Topics
from typica.monitor.documents.words import Vocabulary
from typica.monitor.kind import Follower, Following, Inspection, Normal, Request, suspects_section
from typica.report.blocks import Bars, Section, Text
from typica.summary.languages import LANGUAGES


@dataclass
class DocumentsNormal(Normal):
    kind = "documents"
    noun = "document"

    fields: Fields
    vocabulary: Vocabulary
    topics: Topics
    calibration: Calibration
    names: list[str]
    """Of the good documents, in the model's order."""
    common_words: list[tuple[str, float]]
    """The commonest words, each with the share of the good documents that use it."""
    notes: list[str]
    suspects: list[tuple[str, str]]
    """The name of each good document that looks unlike the rest, and why it does."""
    dropped_suspects: bool

    def inspect(self, request: Request) -> Inspection:
        from typica.monitor.documents.inspection import DocumentsInspection

        return DocumentsInspection(self, request)

    def follow(self, following: Following) -> Follower:
        from typica.monitor.documents.following import DocumentsFollower

        return DocumentsFollower(self, following)

    def calibrations(self) -> Sequence[Calibration]:
        return [self.calibration]

    def sections(self, pictures: bool) -> Sequence[Section]:
        language = LANGUAGES.get(self.vocabulary.language)
        words = f"The good documents use {counted(len(self.vocabulary), 'distinct word')}"
        words += f", read as {language.title()}." if language else "."
        if len(self.fields.texts) > 1 or self.fields.texts not in ([], ["column 1"]):
            words += f" Their text comes from {listed(list(map(quoted, self.fields.texts)))}."
        common = self.common_words[: None if pictures else 8]
        bars = Bars([(word, share, percent(share)) for word, share in common])
        legend = Text("The commonest, with the share of documents that use them:", quiet=True)
        sections = [Section("Words", [Text(words), legend, bars])]
        sections.append(Section("Notes", [Text(note) for note in self.notes]))
        if self.suspects:
            sections.append(
                suspects_section(self.noun, self.suspects, self.dropped_suspects, pictures)
            )
        return sections
