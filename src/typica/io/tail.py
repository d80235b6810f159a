"""New lines from a pipe, or from a file that grows and is rotated."""

import codecs
import glob
import os
import re
import select
import stat
import sys
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from typica.base.errors import InputError
from typica.io.sources import STDIN
from typica.io.text import decoder_for, detect_encoding, display_name

MOST_LINE_BYTES = 2**19
PATIENCE = 0.25
"""The longest that a read waits for input, in seconds."""

_BLOCK_BYTES, _MARK_BYTES, _POLL = 2**19, 512, 0.02
_MOMENT = 1e-4  # Seconds. A writer that awaits each answer sends its next line within this.
_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_NOT_TEXT = (b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0")


class Read(NamedTuple):
    texts: list[str]
    first: int
    """The number of the first line in its file."""


class Tail(ABC):
    """Turns bytes into whole lines, holding back the one that is still being written."""

    def __init__(self, name: str, encoding: str | None) -> None:
        if encoding:
            decoder_for(encoding)
            encoding = codecs.lookup(encoding).name
        self.name, self.ended = name, False
        self.given = "utf-16-le" if encoding == "utf-16" else encoding
        self.notes: list[str] = []
        self.wakes = True
        """Whether a read must come back when nothing arrives, which costs a pipe a system call."""
        self.answered = False
        """Whether the last lines got an answer, which their writer may have been waiting for."""
        self._start_file()

    def _start_file(self) -> None:
        self.line, self.rest, self.encoding, self.overlong = 1, b"", self.given, False

    @abstractmethod
    def read(self) -> Read:
        """Return the lines that have come, which may be none, after a short wait for some."""

    @abstractmethod
    def close(self) -> None: ...

    def state(self) -> dict[str, Any] | None:
        """Return where to go on from, if this input can be read again."""
        return None

    def _lines(self, data: bytes, last: bool = False) -> Read:
        data = self.rest + data
        if self.line == 1 and not self.overlong:
            if data.startswith(_NOT_TEXT):
                raise InputError(
                    f"{self.name}: only plain text can be watched. Use 'typica check'."
                )
            self.encoding = _WIDE.get(data[:2], self.encoding)
        wide = self.encoding in _WIDE.values()
        cut = len(data) if last else self._cut(data, wide)
        data, self.rest = data[:cut], data[cut:]
        texts = []
        if data:
            text = data.decode(self._encoding_of(data), "replace")
            if "\r" in text:
                text = text.replace("\r\n", "\n").replace("\r", "\n")
            texts = (text.removeprefix("\ufeff") if self.line == 1 else text).split("\n")
            texts = texts[self.overlong : None if texts[-1] else -1]
            self.overlong = False
            if len(data) > MOST_LINE_BYTES:
                texts = [_cut_short(t) if len(t) > MOST_LINE_BYTES else t for t in texts]
        if len(self.rest) > MOST_LINE_BYTES:  # The rest of this line is dropped as it comes.
            start = self.rest[:400].decode(self.encoding or "utf-8", "replace")
            texts += [] if self.overlong else [_cut_short(start)]
            self.rest, self.overlong = self.rest[len(self.rest) // 2 * 2 :], True
        self.line += len(texts)
        return Read(texts, self.line - len(texts))

    def _cut(self, data: bytes, wide: bool) -> int:
        if not wide:  # A final CR may be half of a CRLF.
            return data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1
        newline, end = "\n".encode(self.encoding or ""), len(data)
        while (place := data.rfind(newline, 0, end)) > 0 and place % 2:
            end = place + 1
        return place + 2 if place >= 0 else 0

    def _encoding_of(self, data: bytes) -> str:
        if self.encoding or data.isascii():
            return self.encoding or "ascii"
        # Only a file's opening speaks for the rest of it: a later line may be mere noise.
        encoding = detect_encoding(data.replace(b"\0", b""))
        if self.line == 1:
            self.encoding = encoding
        return encoding


def _cut_short(text: str) -> str:
    return re.sub(r"[,;|\t]", " ", text[:80]) + "… (a line past the limit of 512 KB)"


class PipeTail(Tail):
    def __init__(self, path: str, encoding: str | None) -> None:
        super().__init__(display_name(path), encoding)
        self.own, self.prompt = path != STDIN, False
        self.descriptor = os.open(path, os.O_RDONLY) if self.own else sys.stdin.fileno()

    def read(self) -> Read:
        soon = time.perf_counter() + _MOMENT
        if os.name == "posix":
            if self.answered and self.prompt:  # Waking from a sleep takes longer than judging.
                while not self._ready(0) and time.perf_counter() < soon:
                    os.sched_yield()
            if self.wakes and not self._ready(PATIENCE):
                return Read([], self.line)
        data = os.read(self.descriptor, 2**16)
        self.ended, self.prompt = not data, time.perf_counter() < soon
        return self._lines(data, self.ended)

    def _ready(self, seconds: float) -> bool:
        return bool(select.select([self.descriptor], [], [], seconds)[0])

    def close(self) -> None:
        if self.own:
            os.close(self.descriptor)


class FileTail(Tail):
    """Knows its file by its content, since rotation may rename it, or copy and empty it.

    Parameters
    ----------
    follow : bool
        Wait for more at the end of the file.
    whole : bool
        Where the file's end is the end, whether a last line without a line end counts.
    """

    def __init__(
        self, path: str, encoding: str | None, follow: bool, whole: bool, state: Any = None
    ) -> None:
        super().__init__(display_name(path), encoding)
        self.path, self.follow, self.whole = Path(path), follow, whole
        self.offset, self.head, self.mark = 0, b"", b""
        self.waiting: list[BinaryIO] = []
        if state is not None:
            self.offset, self.line = state["offset"], state["line"]
            self.overlong = state["overlong"]
            self.head, self.mark, self.rest = map(bytes.fromhex, state["bytes"])
            self.encoding = self.given or state["encoding"]
        self.file = _opened(self.path)
        # A misspelled name must not cost the place that is saved.
        if self.file is None and (state is None or (self.offset and not self._find())):
            raise InputError(f"{self.name}: there is no such file. Check the spelling.")

    def state(self) -> dict[str, Any]:
        kept = {name: getattr(self, name) for name in ("offset", "line", "overlong", "encoding")}
        return kept | {"bytes": [part.hex() for part in (self.head, self.mark, self.rest)]}

    def close(self) -> None:
        for file in filter(None, [self.file, *self.waiting]):
            file.close()

    def read(self) -> Read:
        deadline = time.monotonic() + PATIENCE
        while True:
            if self.offset and not (self.file and self._is_mine(self.file)) and not self._find():
                return self._next_file()
            # Ask first: what is written before a rename must be read before moving on.
            replaced = bool(self.waiting) or self._replaced()
            if self.file and (data := self._at(self.file, self.offset, _BLOCK_BYTES)):
                if not self._is_mine(self.file):
                    continue
                self.head += data[: _MARK_BYTES - len(self.head)]
                self.offset += len(data)
                self.mark = (self.mark + data[-_MARK_BYTES:])[-_MARK_BYTES:]
                return self._lines(data)
            if replaced:
                return self._next_file()
            if not self.follow:
                self.ended = True
                return self._lines(b"", self.whole)
            if time.monotonic() > deadline:
                return Read([], self.line)
            time.sleep(_POLL)

    def _next_file(self) -> Read:
        last = self._lines(b"", last=True)
        if self.file:
            self.file.close()
        self.file = self.waiting.pop(0) if self.waiting else _opened(self.path)
        self.offset, self.head, self.mark = 0, b"", b""
        self._start_file()
        return last

    def _replaced(self) -> bool:
        """Say whether another file has the name now, and its writer has moved over to it."""
        try:
            named = self.path.stat()
        except FileNotFoundError:
            return False
        same = self.file is not None and os.path.samestat(named, os.fstat(self.file.fileno()))
        if not same and named.st_size and self.file and not self.waiting:
            # It may have been rotated more than once while this one was read.
            own = os.fstat(self.file.fileno())
            moved = [path for path in self._siblings() if os.path.samestat(path.stat(), own)]
            if moved:
                self._queue_after(moved[0])
        return not same and named.st_size > 0

    def _find(self) -> bool:
        """Look beside the file for what it was rotated to, and go on there."""
        for path in self._siblings():
            if (file := _opened(path)) is None:
                continue
            if self._is_mine(file):
                self.close()
                self.file, self.waiting = file, []
                self._queue_after(path)
                return True
            file.close()
        self.notes.append(
            f"{self.name} was emptied or replaced, and no copy of it is beside it. Any lines "
            f"after its line {self.line - 1:,} are lost; going on with the new file."
        )
        return False

    def _siblings(self) -> list[Path]:
        """Return the files whose names start alike; none where the folder has gone too."""
        named = self.path.parent.glob(glob.escape(self.path.name.partition(".")[0]) + "*")
        return [path for path in named if path != self.path and path.is_file()]

    def _queue_after(self, rotated: Path) -> None:
        """Line up the files that were rotated later, which are named alike but for digits."""
        pattern, since = re.sub(r"\d+", "0", rotated.name), rotated.stat().st_mtime_ns
        alike = [p for p in self._siblings() if re.sub(r"\d+", "0", p.name) == pattern]
        if pattern == re.sub(r"\d+", "0", self.path.name):
            return  # Then they may as well be other machines' files.
        later = sorted((p.stat().st_mtime_ns, p) for p in alike if p.stat().st_mtime_ns > since)
        self.waiting = [file for _, path in later if (file := _opened(path))]

    def _is_mine(self, file: BinaryIO) -> bool:
        mark = self._at(file, self.offset - len(self.mark), len(self.mark))
        return mark == self.mark and self._at(file, 0, len(self.head)) == self.head

    @staticmethod
    def _at(file: BinaryIO, offset: int, size: int) -> bytes:
        file.seek(offset)
        return file.read(size)


def _opened(path: Path) -> BinaryIO | None:
    try:
        return open(path, "rb", buffering=0)
    except FileNotFoundError:
        return None


def open_tail(path: str, encoding: str | None, follow: bool, whole: bool, state: Any) -> Tail:
    """Follow a file, a named pipe, a device, or standard input for `-`."""
    if os.path.isdir(path):
        raise InputError(f"{path}: this is a folder. Name the file to watch.")
    if path == STDIN or (os.path.exists(path) and not stat.S_ISREG(os.stat(path).st_mode)):
        return PipeTail(path, encoding)
    return FileTail(path, encoding, follow, whole, state)
