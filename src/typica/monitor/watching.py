"""Following a file or a pipe. State is saved only after its findings are out, so none is lost."""

import json
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import Any

from typica.base.errors import InputError
from typica.base.files import PathLike, check_outputs
from typica.io.sources import STDIN
from typica.io.tail import open_tail
from typica.monitor.kind import Finding, Follower, Lines
from typica.monitor.stream import Stream

_SAVE_EVERY = 1.0  # Seconds.

_encode = json.JSONEncoder(default=str, check_circular=False).encode


def json_lines(findings: list[Finding]) -> str:
    """Return one line of ASCII for each finding, so that no text can steer a terminal."""
    return "".join([_encode(finding) + "\n" for finding in findings])


def watch(
    stream: Stream,
    source: PathLike,
    state: PathLike | None,
    output: PathLike | None,
    follow: bool,
    encoding: str | None,
    on_note: Callable[[str], object],
) -> Iterator[list[Finding]]:
    """Yield findings as they come. Asking for more confirms that the last were dealt with."""
    path = os.path.expanduser(source)
    printing = str(output) == STDIN
    output = None if printing else output
    check_outputs([state, output], [path, *stream.protected])
    saved = stream.restore(state) if state is not None and os.path.exists(state) else {}
    tail = open_tail(path, encoding, follow, state is None, saved.get("tail"))
    follower = stream.follower
    tail.wakes = state is not None or type(follower).idle is not Follower.idle
    with closing(tail), closing(_Journal(output, saved.get("output"))) as journal:

        def save() -> None:
            if state is not None:
                stream.save(state, tail=tail.state(), output=journal.state())

        save()  # So that even a kill in the first second repeats nothing in the output.
        heard = saved_at = time.monotonic()
        unsaved = False
        while not tail.ended:
            try:
                texts, first = tail.read()
            except FileNotFoundError:  # Rotation moved a file between two looks at it.
                continue
            while tail.notes:
                on_note(tail.notes.pop(0))
            now = time.monotonic()
            if texts:
                findings, heard = follower.take_lines(Lines(texts, tail.name, first)), now
            else:
                findings = follower.idle(now - heard)
            # With saved state a file's end is only a pause.
            if tail.ended and (state is None or tail.state() is None):
                findings = findings + follower.finish()
            tail.answered = bool(findings)
            if findings:
                journal.write(findings)
                if printing:
                    sys.stdout.write(json_lines(findings))
                    sys.stdout.flush()
                yield findings
            unsaved = unsaved or bool(texts or findings)
            if unsaved and state is not None and (not texts or now - saved_at > _SAVE_EVERY):
                save()
                saved_at, unsaved = now, False
        save()


class _Journal:
    """Appends findings to a file, leaving out those that it got after the last saved state."""

    def __init__(self, path: PathLike | None, saved: Any) -> None:
        self.file = None if path is None else open(os.fspath(path), "a+b", buffering=0)  # noqa: SIM115
        self.repeats: deque[bytes] = deque()
        if self.file is None or not (size := os.fstat(self.file.fileno()).st_size):
            return
        self.file.seek(0)
        if self.file.read(1) != b"{":
            self.file.close()
            raise InputError(f"{path}: this file does not hold findings. Name another output.")
        if saved and saved["file"] == self._identity() and saved["size"] <= size:
            self.file.seek(saved["size"])
            self.repeats.extend(self.file.read().splitlines(keepends=True))
            if self.repeats and not self.repeats[-1].endswith(b"\n"):  # Torn by the kill.
                self.file.truncate(size - len(self.repeats.pop()))
        else:
            self.file.seek(size - 1)
            self.file.write(b"" if self.file.read(1) == b"\n" else b"\n")

    def _identity(self) -> int:
        assert self.file is not None
        return os.fstat(self.file.fileno()).st_ino

    def write(self, findings: list[Finding]) -> None:
        if self.file is None:
            return
        lines = deque(json_lines(findings).encode().splitlines(keepends=True))
        while lines and self.repeats and lines[0] == self.repeats[0]:
            lines.popleft()
            self.repeats.popleft()
        if lines:
            self.repeats.clear()
            self._append(b"".join(lines))

    def _append(self, lines: bytes) -> None:
        """Write all of `lines`, or else take back the one that was cut off."""
        assert self.file is not None
        size, done = os.fstat(self.file.fileno()).st_size, 0
        try:
            while done < len(lines):
                done += self.file.write(lines[done:])
        except BaseException as error:
            with suppress(OSError):  # A pipe takes nothing back.
                written = os.fstat(self.file.fileno()).st_size - size
                self.file.truncate(size + lines.rfind(b"\n", 0, written) + 1)
            if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
                raise InputError(
                    f"{self.file.name}: cannot be written ({error.strerror}). Make room, and "
                    "run the command again."
                ) from error
            raise

    def state(self) -> dict[str, int] | None:
        if self.file is None:
            return None
        if size := os.fstat(self.file.fileno()).st_size:
            os.fsync(self.file.fileno())
        return {"file": self._identity(), "size": size - sum(map(len, self.repeats))}

    def close(self) -> None:
        if self.file is not None:
            self.file.close()
