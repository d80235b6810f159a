"""sumy on given sentences. Its own splitter needs a download, and is left out of its time."""

import re

from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
from sumy.nlp.stemmers import Stemmer
from sumy.summarizers.edmundson import EdmundsonSummarizer
from sumy.summarizers.luhn import LuhnSummarizer
from sumy.utils import get_stop_words

from typica.summary import presets


class _Words:
    language = "english"
    to_words = staticmethod(re.compile(r"[^\W\d_](?:[^\W\d_]|['-])*").findall)


def summarizer(method):
    """Return a function of a row and a number of sentences. Edmundson gets our preset's cue words."""
    if method == "luhn":
        model = LuhnSummarizer(Stemmer("english"))
        model.stop_words = get_stop_words("english")
    else:
        model = EdmundsonSummarizer(Stemmer("english"))
        model.null_words = get_stop_words("english")
        model.bonus_words, model.stigma_words = presets.BONUS.split(), presets.STIGMA.split()

    def summarize(row, count):
        paragraphs = [
            [Sentence(line, _Words) for line in part.splitlines()]
            for part in row["text"].split("\n\n")
        ]
        paragraphs[0][:0] = [
            Sentence(line, _Words, True) for line in [row["title"], *row["headings"]]
        ]
        return list(map(str, model(ObjectDocumentModel(map(Paragraph, paragraphs)), count)))

    return summarize
