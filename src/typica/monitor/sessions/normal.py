"""Learning and checking files that hold one session a line."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.base.wording import counted, listed, percent, quoted, shortened
from typica.calibration.tail import Floats
from typica.monitor.kind import (
    DRIVER,
    INTERNAL,
    Examples,
    Finding,
    Follower,
    Following,
    Inspection,
    Lines,
    Request,
    findings_of,
    sparse,
)
from typica.monitor.sessions.model import ORDER_HANDICAP, Sequences, SessionModel
from typica.monitor.sessions.source import block_of, lines_of, text_sources
from typica.monitor.sessions.weighing import (
    WeighedNormal,
    Weighing,
    calibrate,
    require_items,
)
from typica.report.blocks import Bars, Block, Section, Text

_EVIDENCE = ("new event", "odd counts", "odd order")
_TEXT = INTERNAL + "text"
_MOST_KINDS = 100_000


@dataclass
class SessionNormal(WeighedNormal):
    kind = "sessions"
    noun = "session"

    names: list[str]
    model: SessionModel
    weighing: Weighing
    lengths: tuple[int, int, int]
    """The least, median and most events in a good session."""

    def inspect(self, request: Request) -> Inspection:
        return _Inspection(self, request)

    def follow(self, following: Following) -> Follower:
        return _Follower(self, following)

    def sections(self, pictures: bool) -> Sequence[Section]:
        totals, (least, median, most) = self.model.totals, self.lengths
        words = (
            f"{counted(len(self.names), 'kind')} of event. A session holds {least:,} to {most:,} "
            f"events, typically {median:,}, in "
            f"{counted(len(self.model.patterns), 'pattern')} of counts."
        )
        bars = [
            (shortened(self.names[i]), float(totals[i]), percent(totals[i] / totals.sum()))
            for i in np.argsort(-totals, kind="stable")[: 40 if pictures else 8]
        ]
        return [Section("Events", [Text(words), Bars(bars)])]

    def judge(self, parsed: pl.DataFrame, file: str | None, rate: float) -> pl.DataFrame:
        sessions = _sequences(parsed, self.names)
        p_values, strangeness, nats = self.weighing.judge(_evidence(self.model, sessions))
        odd, starts = np.flatnonzero(p_values <= rate), sessions.starts()
        known: dict[str, tuple[str, str]] = {}
        texts = parsed["text"].gather(odd).to_list()
        kinds = self.weighing.blame(nats[:, odd], rate)
        for row, kind, text in zip(odd.tolist(), kinds, texts, strict=True):
            if text not in known:
                events = sessions.events[starts[row] : starts[row] + sessions.lengths[row]]
                why = self._why(kind, events, parsed["events"][row])
                known[text] = _EVIDENCE[kind], f"{why}: {quoted(text, 100)}"
        return parsed.select(
            item=pl.coalesce("name", pl.col("line").cast(pl.String)),
            file=pl.lit(file, pl.String),
            line="line",
            p_value=p_values,
            strangeness=strangeness,
            reason=sparse(len(parsed), odd, [known[text][1] for text in texts]),
            **{
                DRIVER: sparse(len(parsed), odd, [known[t][0] for t in texts]),
                _TEXT: parsed["text"],
            },
        )

    def _why(self, kind: int, events: Any, written: pl.Series) -> str:
        if kind == 0:
            new = list(map(quoted, written.filter(events < 0).unique(maintain_order=True)))
            return f"no good session has {'event' if len(new) == 1 else 'events'} {listed(new, 3)}"
        explain = self.model.why_counts if kind == 1 else self.model.why_order
        return explain(events, lambda event: f"event {quoted(self.names[event])}")


def learn_sessions(examples: Examples) -> SessionNormal:
    examples.refuse(
        "sessions", "ignore", "id", "types", "by", "time", "session", "detector", "drop_suspects"
    )
    parsed = pl.concat([part for _, part in _read(examples.source, examples.reading.encoding)])
    name = listed(examples.files, 2)
    require_items(name, len(parsed), "session")
    names = parsed["events"].explode(empty_as_null=False).unique(maintain_order=True).to_list()
    if len(names) > _MOST_KINDS:
        raise InputError(
            f"{name or 'The data'}: it has {len(names):,} different event ids, past the limit of "
            f"{_MOST_KINDS:,}. If these are lines of a log, use --kind logs."
        )
    good = _sequences(parsed, names)
    weighing = calibrate(
        len(parsed),
        lambda kept, held: _evidence(SessionModel(good.take(kept), len(names)), good.take(held)),
        handicaps=(0, 0, ORDER_HANDICAP),
        blocks=10 if len(parsed) < 20_000 else 5,
    )
    least, median, most = np.percentile(good.lengths, [0, 50, 100]).astype(int).tolist()
    return SessionNormal(names, SessionModel(good, len(names)), weighing, (least, median, most))


def _evidence(model: SessionModel, sessions: Sequences) -> Floats:
    owners = np.repeat(np.arange(len(sessions.lengths)), sessions.lengths)
    new = np.bincount(owners[model.unknown(sessions.events)], minlength=len(sessions.lengths))
    return np.vstack([3 * np.log1p(new), model.evidence(sessions)])


def _read(source: Any, encoding: str | None) -> Iterator[tuple[str | None, pl.DataFrame]]:
    for file, blocks in text_sources(source, encoding):
        first = 1
        yield file, _parse(b"", first)
        for block in blocks:
            yield file, _parse(block, first)
            first += block.count(b"\n")


def _parse(block: bytes, first: int) -> pl.DataFrame:
    """Split each line into events, after the name that may start it as in `job7: 1 2 3`."""
    lines, text, named = block.decode().split("\n"), pl.col("text"), r"^(\S+):(?:\s|$)"
    frame = pl.DataFrame({"text": lines, "line": np.arange(len(lines)) + first})
    return frame.with_columns(text.str.strip_chars()).with_columns(
        name=text.str.extract(named),
        events=text.str.replace(named, "").str.extract_all(r"""[^\s,;"'\[\]]+"""),
    ).filter(pl.col("events").list.len() > 0)  # fmt: skip


def _sequences(parsed: pl.DataFrame, names: list[str]) -> Sequences:
    events = parsed["events"].explode(empty_as_null=False).cast(pl.Enum(names), strict=False)
    codes = events.to_physical().cast(pl.Int32).fill_null(-1)
    return Sequences(codes.to_numpy(), parsed["events"].list.len().cast(pl.Int64).to_numpy())


class _Inspection(Inspection):
    def __init__(self, normal: SessionNormal, request: Request) -> None:
        self.normal, self.request = normal, request

    def batches(self) -> Iterator[pl.DataFrame]:
        for file, parsed in _read(self.request.source, self.request.reading.encoding):
            batch = self.normal.judge(parsed, file, self.request.rate)
            yield batch.with_columns(events=batch[_TEXT]) if self.request.with_columns else batch

    def details(self, row: dict[str, Any]) -> Sequence[Block]:
        return [Text(shortened(row[_TEXT], 4000))]


class _Follower(Follower):
    def __init__(self, normal: SessionNormal, following: Following) -> None:
        self.normal, self.following, self.rows = normal, following, 0

    def take_lines(self, lines: Lines) -> list[Finding]:
        parsed = _parse(block_of(lines.texts), lines.first)
        return findings_of(
            self.normal.judge(parsed, lines.file, self.following.rate), self.following
        )

    def take_rows(self, rows: Any) -> list[Finding]:
        """Take a list of sessions, each a list of event ids."""
        lines = Lines(list(lines_of(rows)), None, self.rows + 1)
        self.rows += len(lines.texts)
        return self.take_lines(lines)

    def state(self) -> Any:
        return self.rows

    def restore(self, state: Any) -> None:
        self.rows = state
