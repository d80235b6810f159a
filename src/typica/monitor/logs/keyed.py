"""Logs whose items are sessions: the lines that share the key which a pattern finds."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.base.wording import counted, quoted, shortened
from typica.monitor.kind import (
    DRIVER,
    INTERNAL,
    Examples,
    Finding,
    Follower,
    Following,
    Inspection,
    Request,
)
from typica.monitor.logs import portrait
from typica.monitor.logs.content import Content, Interpreter
from typica.monitor.logs.corpus import Corpus
from typica.monitor.logs.following import LogFollower
from typica.monitor.logs.lines import QUOTED
from typica.monitor.logs.reader import Layout, Reader, Records
from typica.monitor.logs.scanning import Array
from typica.monitor.sessions.model import ORDER_HANDICAP, Sequences, SessionModel
from typica.monitor.sessions.source import text_sources
from typica.monitor.sessions.weighing import (
    WeighedNormal,
    Weighing,
    calibrate,
    duration,
    require_items,
    sparse,
)
from typica.report.blocks import Block, Listing, Section, Text

if TYPE_CHECKING:
    from typica.monitor.findings import Findings

_EVIDENCE = ("new message", "odd value", "odd counts", "odd order", "silence")
_HANDICAPS = (0, 0.5, 0, ORDER_HANDICAP, 0.5)
_STEPS = INTERNAL + "steps"
_MOST_STEPS = 60
_MOST_OPEN_LINES = 200_000
_SCHEMA: Any = {
    **dict.fromkeys(("key", "file", "why_new", "why_value"), pl.String),
    **dict.fromkeys(("line", "id"), pl.Int64),
    **dict.fromkeys(("message", "value", "clock"), pl.Float64),
}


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
        return _Inspection(self, request)

    def follow(self, following: Following) -> Follower:
        return _Follower(self, following)

    def sections(self, pictures: bool) -> Sequence[Section]:
        words = f"A session is the lines in which {quoted(self.pattern)} finds the same key."
        words += f" Its lines are at most {duration(self.longest)} apart." * self.timed
        return [
            Section("Sessions", [Text(words), *_keyless(self.keyless)]),
            portrait.messages(self.content, self.weighing, self.noun, pictures),
        ]


def learn_keyed(examples: Examples) -> KeyedNormal:
    pattern, parts = str(examples.session), []
    finder = _compiled(pattern)
    corpus = Corpus(
        examples.source, examples.reading.encoding, lambda r: parts.append(_keys(finder, r))
    )
    owners, count = _numbered(pl.concat(parts))
    if len(owners) and not count:
        raise InputError(
            f"{corpus.name or 'The data'}: --session {quoted(pattern)} finds a key in no line. "
            r"Give a pattern such as 'request=(\w+)'."
        )
    require_items(corpus.name, count, "session")
    clock = corpus.times() if corpus.timed else np.arange(float(len(owners)))

    def chosen(sessions: Array) -> tuple[Any, Array, Array, Array]:
        mask = sessions[owners] & (owners >= 0)
        order, lengths = _by_session(owners[mask])
        return corpus.events.take(mask), order, lengths, clock[mask][order]

    def fit(sessions: Array) -> tuple[Content, SessionModel, float]:
        events, order, lengths, times = chosen(sessions)
        content, ids = Content.of(corpus.shapes, events)
        good = Sequences(ids[order], lengths)
        return (
            content,
            SessionModel(good, len(content.templates)),
            float(_pauses(good, times).max()),
        )

    def held_out(kept: Array, held: Array) -> Array:
        (content, model, longest), (events, order, lengths, times) = fit(kept), chosen(held)
        ids, message, value = (row[order] for row in content.read_good(corpus.shapes, events)[:3])
        return _evidence(
            model, longest, corpus.timed, Sequences(ids, lengths), message, value, times
        )

    starts = clock[np.unique(owners, return_index=True)[1][-count:]]
    weighing = calibrate(count, held_out, _HANDICAPS, 5, starts if corpus.timed else None)
    fitted, keyless = fit(np.ones(count, bool)), int((owners < 0).sum())
    return KeyedNormal(pattern, corpus.layout, corpus.timed, *fitted, weighing, keyless)


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(
            f"--session {quoted(pattern)} is not a regular expression ({error}). "
            r"Give one such as 'request=(\w+)'."
        ) from None


def _keys(finder: re.Pattern[str], records: Records) -> pl.Series:
    """Return the first group that took part in each line's match, or else the whole match."""
    matches = map(finder.search, records.texts())
    keys = [match and (next(filter(None, match.groups()), match[0]) or None) for match in matches]
    return pl.Series(keys, dtype=pl.String)


def _numbered(keys: pl.Series) -> tuple[Array, int]:
    """Number the keys in the order of their first lines; -1 for none."""
    distinct = keys.drop_nulls().unique(maintain_order=True)
    numbers = keys.replace_strict(
        distinct, np.arange(len(distinct)), default=-1, return_dtype=pl.Int64
    )
    return numbers.to_numpy(), len(distinct)


def _by_session(owners: Array) -> tuple[Array, Array]:
    lengths = np.bincount(owners)
    return np.argsort(owners, kind="stable"), lengths[lengths > 0]


def _pauses(sessions: Sequences, clock: Array) -> Array:
    pauses = np.diff(clock, prepend=0)
    pauses[sessions.starts()] = 0
    return sessions.peaks(pauses)


def _evidence(
    model: SessionModel, longest: float, timed: bool, sessions: Sequences, *per_line: Array
) -> Array:
    message, value, clock = per_line
    silence = timed * np.maximum(np.log((_pauses(sessions, clock) + 1) / (longest + 1)) - 0.15, 0)
    return np.vstack(
        [sessions.peaks(message), sessions.peaks(value), model.evidence(sessions), silence]
    )


def _keyless(count: int) -> list[Block]:
    words = f"No key was found in {counted(count, 'line')}; such lines are not judged."
    return [Text(words)] * bool(count)


class _Gatherer:
    """Keeps a few numbers for each line of the open sessions, and judges sessions when told to."""

    def __init__(self, normal: KeyedNormal, rate: float) -> None:
        self.normal, self.rate, self.finder = normal, rate, _compiled(normal.pattern)
        self.interpreter, self.open = Interpreter(normal.content), pl.DataFrame(schema=_SCHEMA)
        self.clock, self.keyless = 0.0, 0

    def take(self, records: Records, file: str | None) -> None:
        reading, count, keys = (
            self.interpreter.read(records),
            len(records),
            _keys(self.finder, records),
        )
        ticks = np.fmax(records.events.gaps, 0) if self.normal.timed else np.ones(count)
        clock = self.clock + np.cumsum(ticks)
        self.clock, self.keyless = self.clock + float(ticks.sum()), self.keyless + keys.null_count()

        def reasons(evidence: Array, why: Any) -> pl.Series:
            rows = np.flatnonzero(evidence)
            texts = [f"{why(row)}: {quoted(records.text(row), QUOTED)}" for row in rows.tolist()]
            return sparse(count, rows, texts)

        columns = [
            keys,
            pl.repeat(file, count, dtype=pl.String, eager=True),
            reasons(reading.message, lambda row: self.interpreter.why_new(records, row)),
            reasons(
                reading.value, lambda row: self.normal.content.why_value(records, reading, row)
            ),
            *(records.lines, reading.ids, reading.message, reading.value, clock),
        ]
        lines = pl.DataFrame(dict(zip(_SCHEMA, columns, strict=True)), _SCHEMA).drop_nulls("key")
        self.open = self.open.vstack(lines)

    def close(self, before: float = np.inf) -> pl.DataFrame:
        """Judge and forget the sessions whose last line came before that time."""
        ended = self.open.select(pl.col("clock").max().over("key") < before).to_series()
        lines, self.open = self.open.filter(ended), self.open.filter(~ended).rechunk()
        order, lengths = _by_session(_numbered(lines["key"])[0])
        lines, normal = lines[order], self.normal
        ids, *per_line = (lines[name].to_numpy() for name in ("id", "message", "value", "clock"))
        sessions = Sequences(ids, lengths)
        evidence = _evidence(normal.sessions, normal.longest, normal.timed, sessions, *per_line)
        p_values, strangeness, nats = normal.weighing.judge(evidence)
        odd, starts = np.flatnonzero(p_values <= self.rate), sessions.starts()
        kinds = normal.weighing.blame(nats[:, odd], self.rate)
        owns = [lines.slice(starts[row], lengths[row]) for row in odd]
        reasons = [self._why(kind, own) for kind, own in zip(kinds, owns, strict=True)]
        steps = [
            " ".join(f"{a}:{b}" for a, b in own["line", "id"].head(_MOST_STEPS).rows())
            for own in owns
        ]
        return lines[starts].select(
            item="key",
            file="file",
            line="line",
            p_value=p_values,
            strangeness=strangeness,
            reason=sparse(len(starts), odd, reasons),
            **{
                DRIVER: sparse(len(starts), odd, [_EVIDENCE[kind] for kind in kinds]),
                _STEPS: sparse(len(starts), odd, steps),
            },
        )

    def _why(self, kind: int, own: pl.DataFrame) -> str:
        normal = self.normal
        if kind < 2:
            evidence, reasons = (("message", "why_new"), ("value", "why_value"))[kind]
            worst = own.row(own[evidence].arg_max() or 0, named=True)
            return f"line {worst['line']}: {worst[reasons]}"
        if _EVIDENCE[kind] == "silence":
            pauses = np.diff(own["clock"].to_numpy())
            line = own["line"][int(pauses.argmax()) + 1]
            return (
                f"silence of {duration(pauses.max())} before line {line}, "
                f"where at most {duration(normal.longest)} is usual"
            )
        explain = normal.sessions.why_counts if kind == 2 else normal.sessions.why_order
        return explain(
            own["id"].to_numpy(), lambda i: quoted(normal.content.templates.texts[i], 80)
        )


class _Inspection(Inspection):
    def __init__(self, normal: KeyedNormal, request: Request) -> None:
        self.normal, self.request, self.keyless = normal, request, 0

    def batches(self) -> Iterator[pl.DataFrame]:
        gatherer = _Gatherer(self.normal, self.request.rate)
        for file, blocks in text_sources(self.request.source, self.request.reading.encoding):
            for records in Reader(self.normal.layout).read(blocks):
                gatherer.take(records, file)
        self.keyless = gatherer.keyless
        if self.keyless and gatherer.open.is_empty():
            raise InputError(
                f"{file or 'The data'}: the model's --session {quoted(self.normal.pattern)} finds a "
                "key in no line. Check that this is the same kind of log."
            )
        yield gatherer.close()

    def details(self, row: dict[str, Any]) -> Sequence[Block]:
        texts = [*self.normal.content.templates.texts, "(a new message)"]
        steps = [map(int, step.split(":")) for step in row[_STEPS].split()]
        rows: Any = [[(str(line), line), shortened(texts[which], 200)] for line, which in steps]
        return [Listing(["line", "message"], rows)]

    def sections(self, findings: "Findings", pictures: bool) -> Sequence[Section]:
        return [Section("Notes", _keyless(self.keyless))]


class _Follower(LogFollower):
    """A session is judged once it has been quiet for three times the longest good pause."""

    def __init__(self, normal: KeyedNormal, following: Following) -> None:
        super().__init__(normal.layout, following)
        self.gatherer, self.timed = _Gatherer(normal, following.rate), normal.timed
        self.patience = max(3 * normal.longest, 10 if normal.timed else 100)

    def judge(self, records: Records) -> pl.DataFrame | None:
        self.gatherer.take(records, self.file)
        return self._close(self.gatherer.clock - self.patience)

    def _close(self, before: float) -> pl.DataFrame | None:
        clock = self.gatherer.open["clock"]
        if len(clock) > _MOST_OPEN_LINES:  # Even a key that never rests must not fill the memory.
            before = np.inf
        return self.gatherer.close(before) if len(clock) and clock[0] < before else None

    def idle(self, seconds: float) -> list[Finding]:
        found = super().idle(seconds)
        return found + self.found(
            self._close(self.gatherer.clock + self.timed * seconds - self.patience)
        )

    def finish(self) -> list[Finding]:
        return super().finish() + self.found(self._close(np.inf))

    def state(self) -> Any:
        lines = {
            c.name: c.to_list() if c.dtype == pl.String else c.to_numpy()
            for c in self.gatherer.open
        }
        return super().state() | {"open": lines, "clock": self.gatherer.clock}

    def restore(self, state: Any) -> None:
        super().restore(state)
        self.gatherer.open, self.gatherer.clock = (
            pl.DataFrame(state["open"], _SCHEMA),
            state["clock"],
        )
