from pathlib import Path

from benchmarks.sweep._case import Work, case, script, typica
from benchmarks.sweep._texts import grouped, sentences

# sumy's Luhn is its fastest method. It is handed the sentences, which we find ourselves.
LUHN = """
import re
from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
from sumy.nlp.stemmers import Stemmer
from sumy.summarizers.luhn import LuhnSummarizer
from sumy.utils import get_stop_words

class Words:
    to_words = staticmethod(re.compile(r"\\w+").findall)

luhn = LuhnSummarizer(Stemmer("english"))
luhn.stop_words = get_stop_words("english")

def summarize(text):
    parts = [Paragraph([Sentence(s, Words) for s in p.split(". ")]) for p in text.split("\\n\\n")]
    return luhn(ObjectDocumentModel(parts), 3)
"""


def book(count, seed):
    return "\n\n".join(grouped(sentences(count, seed), 7))


def sumy(text):
    names = {}
    exec(LUHN, names)
    return names["summarize"](text)


@case(
    *("summary.summarize", "summary.Document", "summary.Sentence"),
    size="10,000 words",
    peer="sumy Luhn",
)
def plain(scale):
    text = book(625 * scale, scale)

    def ours():
        from typica.summary import summarize

        return summarize(text)

    return Work(ours, lambda: sumy(text))


@case("summary.summarize", doing="on Markdown", size="10,000 words")
def markdown(scale):
    text = "# Title\n\n" + book(625 * scale, scale).replace(" with ", " *with* [it](a.html) ")

    def ours():
        from typica.summary import summarize

        return summarize(text)

    return Work(ours)


@case("summary.Summary", doing="from HTML to a report", size="10,000 words")
def report(scale):
    text = "<html><p>" + book(625 * scale, scale).replace("\n\n", "<p>")
    text = text.replace(" with ", ' <a href="a.html">with</a> ')

    def ours():
        from typica.summary import Summarizer

        Summarizer().extract(text).report("summary.html")

    return Work(ours)


@case("summary.Summarizer", "summary.Corpus", doing="fitted", size="30 texts of 500 words")
def fitted(scale):
    texts = grouped(sentences(900 * scale, scale), 30)
    summaries = [text.split(". ")[2] for text in texts]

    def ours():
        from typica.summary import Corpus, Summarizer

        return Summarizer(corpus=Corpus(texts)).fit(texts, summaries)

    return Work(ours)


@case("typica summarize", size="10,000 words", peer="sumy Luhn")
def command(scale):
    Path("book.txt").write_text(book(625 * scale, scale))
    peer = script(LUHN + "print(*summarize(open('book.txt').read()))")
    return Work(typica("summarize book.txt"), peer)
