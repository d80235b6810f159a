"""Logs whose items are sessions: the lines that share the key which a pattern finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.base.wording import duration, quoted
from typica.monitor.kind import Examples, Follower, Following, Inspection, Request
from typica.monitor.logs import portrait
from typica.monitor.logs.content import Content
from typica.monitor.logs.corpus import Corpus
from typica.monitor.logs.keys import EXAMPLE, KeyFinder, by_session, numbered
from typica.monitor.logs.reader import Layout
from typica.monitor.logs.scanning import Array
from typica.monitor.sessions.model import ORDER_HANDICAP, Sequences, SessionModel
from typica.monitor.sessions.weighing import WeighedNormal, Weighing, calibrate, require_items
from typica.report.blocks import Section, Text

EVIDENCE = ("new message", "odd value", "odd counts", "odd order", "silence")
_HANDICAPS = (0, 0.5, 0, ORDER_HANDICAP, 0.5)


@dataclass
class KeyedNormal(WeighedNormal):
    kind = "logs"
    noun = "session"

    pattern: str
    layout: Layout
    timed: bool
    """Whether the clock counts seconds; otherwise it counts lines."""
    content: Content
    sessions: SessionModel
    longest: float
    """The longest pause within a good session, by the clock."""
    weighing: Weighing
    keyless: int

    def inspect(self, request: Request) -> Inspection:
        from typica.monitor.logs.gathering import KeyedInspection

        return KeyedInspection(self, request)

    def follow(self, following: Following) -> Follower:
        from typica.monitor.logs.gathering import KeyedFollower

        return KeyedFollower(self, following)

    def sections(self, pictures: bool) -> Sequence[Section]:
        words = f"A session is the lines in which {quoted(self.pattern)} finds the same key."
        words += f" Its lines are at most {duration(self.longest)} apart." * self.timed
        return [
            Section("Sessions", [Text(words), *portrait.keyless(self.keyless)]),
            portrait.messages(self.content, self.weighing, self.noun, pictures),
        ]


def learn_keyed(examples: Examples) -> KeyedNormal:
    pattern, parts = str(examples.session), []
    keys = KeyFinder(pattern).keys
    corpus = Corpus(
        examples.source, examples.reading.encoding, lambda *block: parts.append(keys(*block))
    )
    owners, count = numbered(pl.concat(parts))
    if len(owners) and not count:
        raise InputError(
            f"{corpus.name or 'The data'}: --session {quoted(pattern)} finds a key in no line. "
            f"Give a pattern such as {EXAMPLE}."
        )
    require_items(corpus.name, count, "session")
    clock = corpus.times() if corpus.timed else np.arange(float(len(owners)))

    def chosen(sessions: Array) -> tuple[Any, Array, Array, Array]:
        mask = sessions[owners] & (owners >= 0)
        order, lengths = by_session(owners[mask])
        return corpus.events.take(mask), order, lengths, clock[mask][order]

    def fit(sessions: Array) -> tuple[Content, SessionModel, float]:
        events, order, lengths, times = chosen(sessions)
        content, ids = Content.of(corpus.shapes, events)
        good = Sequences(ids[order], lengths)
        longest = float(_pauses(good, times).max())
        return content, SessionModel(good, len(content.templates)), longest

    def held_out(kept: Array, held: Array) -> Array:
        (content, model, longest), (events, order, lengths, times) = fit(kept), chosen(held)
        ids, message, value = (row[order] for row in content.read_good(corpus.shapes, events)[:3])
        return evidence_against(
            model, longest, corpus.timed, Sequences(ids, lengths), message, value, times
        )

    starts = clock[np.unique(owners, return_index=True)[1][-count:]]
    weighing = calibrate(count, held_out, _HANDICAPS, 5, starts if corpus.timed else None)
    weighing.value_kind = EVIDENCE.index("odd value")
    fitted, keyless = fit(np.ones(count, bool)), int((owners < 0).sum())
    return KeyedNormal(pattern, corpus.layout, corpus.timed, *fitted, weighing, keyless)


def _pauses(sessions: Sequences, clock: Array) -> Array:
    pauses = np.diff(clock, prepend=0)
    pauses[sessions.starts()] = 0
    return sessions.peaks(pauses)


def evidence_against(
    model: SessionModel, longest: float, timed: bool, sessions: Sequences, *per_line: Array
) -> Array:
    """Return a row for each of `EVIDENCE`, given each line's message, value and clock."""
    message, value, clock = per_line
    silence = timed * np.maximum(np.log((_pauses(sessions, clock) + 1) / (longest + 1)) - 0.15, 0)
    return np.vstack(
        [sessions.peaks(message), sessions.peaks(value), model.evidence(sessions), silence]
    )
