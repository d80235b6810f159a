"""A log as a stream."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

from typica.monitor.kind import Finding, Follower, Following, Lines
from typica.monitor.logs.reader import Layout, Reader, Records
from typica.monitor.sessions.source import block_of, lines_of

_TRACE_SECONDS = 0.5  # A stack trace is written at once, so after this long none will follow.


class LogFollower(Follower):
    def __init__(self, layout: Layout, following: Following) -> None:
        self.following, self.reader = following, Reader(layout)
        self.file: str | None = None

    @abstractmethod
    def judge(self, records: Records) -> list[Finding]: ...

    def take_lines(self, lines: Lines) -> list[Finding]:
        found = []
        if (lines.file, lines.first) != (self.file, self._next_line()):
            found = self._flush()
            # A rotated file goes on where the old one stopped, so the times and counts carry over.
            self.file, self.reader.first = lines.file, lines.first
        return found + self._take(block_of(lines.texts), final=False)

    def take_rows(self, rows: Any) -> list[Finding]:
        """Take a record, as it would stand in a JSON log, or a list of them."""
        texts = list(lines_of([rows] if isinstance(rows, Mapping) else rows))
        return self.take_lines(Lines(texts, self.file, self._next_line())) + self._flush()

    def idle(self, seconds: float) -> list[Finding]:
        return self._flush() if seconds >= _TRACE_SECONDS else []

    def finish(self) -> list[Finding]:
        return self._flush()

    def _next_line(self) -> int:
        return self.reader.first + self.reader.held.count(b"\n")

    def _flush(self) -> list[Finding]:
        return self._take(b"", final=True) if self.reader.held else []

    def _take(self, block: bytes, final: bool) -> list[Finding]:
        records = self.reader.take(block, final)
        return self.judge(records) if len(records) else []

    def state(self) -> Any:
        return {"file": self.file, "reader": self.reader.state()}

    def restore(self, state: Any) -> None:
        self.file = state["file"]
        self.reader.restore(state["reader"])
