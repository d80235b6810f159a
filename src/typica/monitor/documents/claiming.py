"""Telling prose from tables and logs by a glance at it."""

import json
import os
import re
from itertools import islice
from typing import Any

from typica.base.errors import InputError
from typica.io.prose import PROSE_ENDINGS
from typica.io.sources import ending
from typica.io.text import byte_blocks, utf8_blocks
from typica.monitor.kind import Examples

RECORD_ENDINGS = (".jsonl", ".ndjson", ".json")
_PLAIN = frozenset([".txt", ".text"])
_MARKED_UP = PROSE_ENDINGS - _PLAIN
_TABLES = (".csv", ".tsv", ".parquet", ".xlsx")
_GLANCE = 2**16
_OTHERWISE = " If they are a table, use --kind table."


def why_documents(examples: Examples) -> str | None:
    if examples.by or examples.time:
        return None
    if not (files := examples.files):
        texts = _first_texts(examples.source)
        return (
            f"Read as documents, one for each text.{_OTHERWISE}" if _are_prose(texts, 4) else None
        )
    endings = [ending(file) for file in files[:2000]]
    marked, plain = (sum(map(endings.count, kind)) for kind in (_MARKED_UP, _PLAIN))
    if marked + plain > sum(map(endings.count, (*_TABLES, *RECORD_ENDINGS))):
        texts = [file for file, end in zip(files, endings, strict=False) if end in _PLAIN]
        if marked >= plain or _are_prose([_opening(file, examples) for file in texts[:7]], 3):
            return f"Read as documents, one for each file.{_OTHERWISE}"
    records = next(
        (f for f, end in zip(files, endings, strict=False) if end in RECORD_ENDINGS), None
    )
    if records and not set(_TABLES) & set(endings) and _holds_texts(_opening(records, examples)):
        return f"Read as documents, one for each record.{_OTHERWISE}"
    return None


def _first_texts(source: Any) -> list[Any]:
    one_column = isinstance(source, list | tuple) or len(getattr(source, "shape", ())) == 1
    return list(islice(source, 20)) if one_column else []


def _opening(path: str, examples: Examples) -> str:
    if not os.path.isfile(path):  # Looking into a pipe would use it up.
        return ""
    try:
        start = next(byte_blocks(path), b"")[:_GLANCE]
        return next(utf8_blocks([start], path, examples.reading.encoding)).decode(errors="ignore")
    except InputError:
        return ""


def _are_prose(texts: list[Any], least_words: int) -> bool:
    prose = {text for text in texts if isinstance(text, str) and _is_prose(text, least_words)}
    return 2 * len(prose) > len(texts)


def _is_prose(text: str, least_words: int) -> bool:
    text = re.sub("([\u3040-\u30ff\u3400-\u9fff])", r" \1 ", text[:4000])
    words, lines = text.split(), [line for line in text.splitlines() if line.strip()][:-1]
    for mark in "\t;|,":
        counts = {line.count(mark) for line in lines[:20]}
        if len(lines) > (4 if mark == "," else 2) and len(counts) == 1 and counts != {0}:
            return False
    lettered = sum(not re.search(r"\d|[,;|].*[,;|]", word) for word in words)
    return len(words) >= least_words and lettered >= 0.7 * len(words)


def _holds_texts(opening: str) -> bool:
    """Say whether JSON records are mainly text, rather than measurements with a remark."""
    records: list[dict[str, Any]] = []
    place, decoder = 0, json.JSONDecoder(strict=False)
    while len(records) < 20 and (place := opening.find("{", place)) >= 0:
        try:
            record, place = decoder.raw_decode(opening, place)
        except (ValueError, RecursionError):
            if records or place > 1:
                break
            # One record that fills the glance: long text, or else a wrapper around a table.
            return max(map(len, re.split(r'(?<!\\)"', opening)[1::2]), default=0) > _GLANCE / 2
        records.append(record)
    texts = [
        max((v for v in r.values() if isinstance(v, str)), key=len, default="") for r in records
    ]
    values = list(records[0].values()) if records else []
    measured = sum(isinstance(value, float | dict) for value in values)
    counted = sum(type(value) is int for value in values)
    plain = not measured and counted <= 1 and len(values) <= 4
    return _are_prose(texts, 4 if plain else 20 if measured + counted <= 2 else 60)
