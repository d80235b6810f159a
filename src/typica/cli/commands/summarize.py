import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import typica
from typica.base.errors import InputError
from typica.base.files import check_outputs
from typica.base.wording import printable, quoted
from typica.cli.console import note, note_saved


def command(
    *files: str,
    sentences: Annotated[int | None, Parameter(name=["--sentences", "-n"])] = None,
    words: int | None = None,
    title: str | None = None,
    explain: bool = False,
    report: Path | None = None,
    json: bool = False,
    method: str = "default",
    weight: tuple[str, ...] = (),
    bonus: tuple[str, ...] = (),
    stigma: tuple[str, ...] = (),
    corpus: tuple[str, ...] = (),
    fit: str | None = None,
    save: Path | None = None,
    language: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
) -> int:
    """Pick the sentences that best stand for a text.

    Parameters
    ----------
    files
        Plain text, Markdown or HTML: files, globs or folders. Without any, or for -, standard input.
    sentences
        How many sentences; 3 unless --words is given.
    words
        The most words in all. Sentences are never cut.
    title
        The title, where the text has none.
    explain
        Show what each heuristic added to each sentence's score.
    report
        Write the text with the sentences highlighted, as one HTML file.
    json
        Print a line of JSON for each file, with each sentence's span and shares.
    method
        default, luhn, edmundson, or a file from --save.
    weight
        Set a heuristic's weight, as in near_start=2. May be repeated, as may the next three.
    bonus
        A word, or two, that raises a sentence's score.
    stigma
        A word, or two, that lowers it.
    corpus
        Files or a folder against which key words are measured.
    fit
        Learn from a table with the columns text, summary and, if you have it, title.
    save
        Keep the weights, cue words and corpus in a file, for --method.
    language
        A code such as de; by default told from the text.
    format
        text, lines (one sentence a line), markdown or html; by default told from the file.
    encoding
        The text encoding, such as cp1252, where it is told wrongly.
    """
    from typica.io.prose import PROSE_ENDINGS, read_prose
    from typica.io.text import display_name
    from typica.summary import Corpus, Document, Summarizer
    from typica.summary.lines import json_line, text_lines
    from typica.summary.summarizer import check_limits

    def read(path: str, title: str | None = None) -> Document:
        return Document(read_prose(path, encoding, format), title, language=language)

    check_limits(sentences, words)
    weights = _weights(weight)
    if not files and not save and sys.stdin.isatty():
        raise InputError("Name a file to summarize, or pipe a text in.")
    paths = typica.io.list_files(files or ([] if save else "-"), PROSE_ENDINGS)
    others = typica.io.list_files(corpus, PROSE_ENDINGS)
    check_outputs([report, save], [*paths, *others, method, *filter(None, [fit])])
    summarizer = Summarizer.named(method).adjust(
        corpus=Corpus(map(read, others)) if others else None
    )
    if fit is not None:
        from typica.summary.fitting import read_examples

        summarizer.fit(*read_examples(fit, encoding))
    summarizer.adjust(weights=weights, bonus=bonus, stigma=stigma)
    if save is not None:
        summarizer.save(save)
    kept, done = [], 0
    for path in paths:
        name = display_name(path)
        try:
            summary = summarizer.extract(read(path, title), sentences, words=words)
            summary.require_sentences(name, words)
        except InputError as error:  # One bad file must not cost the others.
            note(f"typica: {error}")
            continue
        if len(paths) > 1 and not json:
            print("\n" * bool(done) + f"==> {printable(name)} <==")
        print(json_line(name, summary) if json else "\n".join(text_lines(summary, explain)))
        kept += [(name, summary)] if report else []
        done += 1
    if report is not None and kept:
        from typica.report import write_page
        from typica.summary.pages import summary_page

        write_page(summary_page(kept), report)
    note_saved(summarizer=save, report=report if kept else None)
    return 0 if done == len(paths) else 2


def _weights(settings: tuple[str, ...]) -> dict[str, float]:
    weights = {}
    for setting in settings:
        name, _, value = setting.partition("=")
        try:
            weights[name.strip()] = float(value)
        except ValueError:
            raise InputError(f"{quoted(setting)} is not NAME=NUMBER, as in near_start=2.") from None
    return weights
