"""Items judged as they arrive, whatever their kind."""

import hashlib
import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from typica import storage
from typica.base.errors import InputError
from typica.base.files import PathLike
from typica.io.live_rows import STREAM
from typica.monitor.kind import Finding, Following, Lines, Normal

_STATE_FORMAT = 1


class Stream:
    """What `Monitor.stream` returns."""

    def __init__(self, normal: Normal, following: Following, protected: Sequence[str] = ()) -> None:
        if following.adapt and not normal.adapts:
            raise InputError(f"--adapt does not apply to the kind {normal.kind!r}. Leave it out.")
        self.normal, self.protected = normal, protected
        self.follower, self._line = normal.follow(following), 1

    def push(self, new: Any) -> list[Finding]:
        """Take what has arrived, and return the findings that it settles, as dicts.

        `new` is a dict for one row, a table or array for several, or text: one or more whole
        lines of a CSV, JSON Lines or log file, as a str or a list of them.
        """
        if type(new) is dict:
            return self.follower.take_rows(new)
        if isinstance(new, os.PathLike | bytes):
            raise InputError("A stream takes rows or text. For a file, use Monitor.watch.")
        if isinstance(new, list | tuple) and all(isinstance(text, str) for text in new):
            if not new:
                return []
            new = "".join(text if text.endswith("\n") else text + "\n" for text in new)
        if not isinstance(new, str):
            return self.follower.take_rows(new)
        texts = new.replace("\r\n", "\n").removesuffix("\n").split("\n")
        if self._line == 1:
            texts[0] = texts[0].removeprefix("\ufeff")
        self._line += len(texts)
        return self.follower.take_lines(Lines(texts, STREAM, self._line - len(texts)))

    def finish(self) -> list[Finding]:
        """Say that nothing more will come, and return the findings that were held back."""
        return self.follower.finish()

    def save(self, path: PathLike, **beside: Any) -> None:
        """Write the stream's state atomically, for `Monitor.stream(state=path)` to go on from."""
        state = {"stream": _STATE_FORMAT, "model": self._fingerprint, "line": self._line}
        storage.save(state | {"follower": self.follower.state(), **beside}, path, self.protected)

    def restore(self, path: PathLike) -> dict[str, Any]:
        """Go on from a saved state, and return all that was saved with it."""
        afresh = "Name another file, or delete this one to start afresh."
        try:
            state: Any = storage.load(path)
        except InputError as error:
            raise InputError(f"{path}: this is not a stream's whole state. {afresh}") from error
        if not isinstance(state, dict) or "stream" not in state:
            raise InputError(f"{path}: this is not a stream's state. Name another file.")
        if state["stream"] > _STATE_FORMAT:
            raise InputError(f"{path}: a newer typica wrote this state. Upgrade typica.")
        if state["model"] != self._fingerprint:
            raise InputError(f"{path}: this state belongs to another model. {afresh}")
        self.follower.restore(state["follower"])
        self._line = state["line"]
        return state

    @cached_property
    def _fingerprint(self) -> str:
        """Tell models apart by their held-out scores, which no use of them changes."""
        digest = hashlib.sha256(self.normal.kind.encode())
        for calibration in self.normal.calibrations():
            digest.update(np.ascontiguousarray(calibration.scores).data)
        return digest.hexdigest()
