"""The three sets of documents with summaries."""

import json

from typica.summary import Document

SENTENCES = {"papers": 5, "abstracts": 1, "articles": 2}


def load(data):
    """Return every row, with its `set` and its `document` of one sentence a line."""
    rows = []
    for name in SENTENCES:
        for line in (data / "summaries" / f"{name}.jsonl").read_text("utf-8").splitlines():
            row = json.loads(line)
            document = Document(row["text"], row["title"], headings=row["headings"], format="lines")
            rows.append({**row, "set": name, "document": document})
    return rows


def fitted(summarizer, rows):
    return summarizer.fit([row["document"] for row in rows], [row["summaries"] for row in rows])
