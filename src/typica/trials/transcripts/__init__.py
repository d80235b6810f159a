"""Colby's test with transcripts. `typica.web.transcripts` puts it in the browser."""

from typica.trials.transcripts.results import TranscriptResults
from typica.trials.transcripts.trial import TranscriptTest

__all__ = ["TranscriptResults", "TranscriptTest"]
