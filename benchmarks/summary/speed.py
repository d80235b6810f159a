"""Time beside sumy, growth up to a long book, and the command from a cold start."""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import TYPICA, options, print_table, timed, whole_process
from benchmarks.summary import _sumy
from benchmarks.summary._sets import load
from typica.summary import summarize


def main():
    papers = [row for row in load(options(__doc__).data) if row["set"] == "papers"]
    methods = {
        "typica": lambda row, count: summarize(row["text"], count, row["title"]),
        "typica edmundson": lambda row, n: summarize(
            row["text"], n, row["title"], method="edmundson"
        ),
        "sumy edmundson": _sumy.summarizer("edmundson"),
        "sumy luhn": _sumy.summarizer("luhn"),
    }
    times = {
        name: timed(lambda work=work: [work(row, 5) for row in papers], 2)[0] / len(papers)
        for name, work in methods.items()
    }
    print_table(
        ["method", "ms a paper", "times typica's"],
        [[name, 1000 * seconds, seconds / times["typica"]] for name, seconds in times.items()],
    )
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for count in (1, 12, 120):
            parts = [part for row in papers[:count] for part in row["text"].split("\n\n")]
            text = "\n\n".join(part.replace("\n", " ") for part in parts)  # Left to the splitter.
            path = Path(folder, "book.txt")
            path.write_text(text, "utf-8")
            seconds = timed(partial(summarize, text, 10))[0]
            rows.append([len(text.split()), seconds, *whole_process(*TYPICA, "summarize", path)])
    print_table(["words", "seconds in Python", "seconds for the command", "its MB"], rows)


if __name__ == "__main__":
    main()
