"""What people said, in a SQLite file: a log that only grows, each entry on disk at once."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, Self

from typica.base.errors import InputError
from typica.base.files import PathLike, check_outputs
from typica.base.wording import shortened

RECORDS_VERSION = 1
VERDICT = "verdict"
"""The topic of a desk's records. A body holds `choice`, its fields' values and its facts."""

_APPLICATION = int.from_bytes(b"typi")
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
NONSENSE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
"""What code raises on JSON that is not of the shape it expects."""
_SCHEMA = (
    "CREATE TABLE about (purpose TEXT NOT NULL)",
    """CREATE TABLE records (
        id INTEGER PRIMARY KEY, time TEXT NOT NULL, topic TEXT NOT NULL, item TEXT NOT NULL,
        who TEXT NOT NULL, body TEXT NOT NULL, withdrawn INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX by_item ON records (topic, item)",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {RECORDS_VERSION}",
)


class Record(NamedTuple):
    id: int
    time: str
    """ISO 8601, in UTC."""
    topic: str
    item: str
    who: str
    body: dict[str, Any]


class Records:
    """Open the file at `path`, which threads may share. `purpose` tells its users apart.

    With `create`, a missing file is made, readable by its owner alone. Any other file is refused
    and left as it is.
    """

    def __init__(self, path: PathLike, purpose: str, *, create: bool = True) -> None:
        self.path, self._lock = Path(path), threading.Lock()
        fresh = not os.path.lexists(path)
        if create:
            check_outputs([path])
            os.close(os.open(path, os.O_CREAT | os.O_RDONLY, 0o600))
        elif not self.path.is_file():
            raise InputError(f"{path}: there is no such file of {purpose} records.")
        self._database = sqlite3.connect(self.path.absolute(), check_same_thread=False, timeout=30)
        try:
            self._recognise(purpose, create)
        except BaseException:
            self.close()
            if fresh:
                self.path.unlink()
            raise

    def _recognise(self, purpose: str, create: bool) -> None:
        with self._transaction() as database:
            if create and not self.path.stat().st_size:
                database.execute("BEGIN IMMEDIATE")
                for statement in _SCHEMA:
                    database.execute(statement)
                database.execute("INSERT INTO about VALUES (?)", [purpose])
            ours = database.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION
            if ours and database.execute("PRAGMA user_version").fetchone()[0] > RECORDS_VERSION:
                raise InputError(f"{self.path}: a newer typica wrote this file. Upgrade typica.")
            if not ours or database.execute("SELECT purpose FROM about").fetchone() != (purpose,):
                raise InputError(f"{self.path}: it holds no {purpose} records. Name another file.")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._database:
                yield self._database
        except (sqlite3.Error, UnicodeError) as error:
            no_room = getattr(error, "sqlite_errorcode", 0) & 0xFF in _NO_ROOM
            cure = "Check that the disk has room." if no_room else "Name another file."
            raise InputError(
                f"{self.path}: cannot be used for records ({error}). {cure}"
            ) from error

    @contextmanager
    def opening(self) -> Iterator[Self]:
        """Make sense of the records in this block. If that fails, the file is closed.

        SQLite has no checksums, so a damaged or edited body shows only in the code that uses it.
        """
        try:
            yield self
        except BaseException as error:
            self.close()
            if isinstance(error, NONSENSE) and not isinstance(error, InputError):
                raise InputError(
                    f"{self.path}: a record is damaged ({shortened(repr(error))}). "
                    "Restore the file from a copy."
                ) from error
            raise

    def add(self, topic: str, item: str, body: dict[str, Any], who: str = "") -> Record:
        """Append `body`, which JSON can hold, and return when it is on disk."""
        fields = datetime.now(UTC).isoformat(timespec="milliseconds"), topic, item, who
        with self._transaction() as database:
            (number,) = database.execute(
                "INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?, 0) RETURNING id",
                [*fields, as_json(body)],
            ).fetchone()
        return Record(number, *fields, body)

    def read(
        self,
        topic: str | None = None,
        *,
        item: str | None = None,
        who: str | None = None,
        after: int = 0,
    ) -> list[Record]:
        """Return the standing records that match and whose id is above `after`, oldest first."""
        wanted = {"topic": topic, "item": item, "who": who}
        tests = "".join(f" AND {name} = :{name}" for name in wanted if wanted[name] is not None)
        with self._transaction() as database:
            rows = database.execute(
                "SELECT id, time, topic, item, who, body FROM records "
                f"WHERE id > :after AND NOT withdrawn{tests} ORDER BY id",
                wanted | {"after": after},
            ).fetchall()
        return [Record._make([*row[:-1], json.loads(row[-1])]) for row in rows]

    def count(self, topic: str) -> int:
        with self._transaction() as database:
            query = "SELECT count(*) FROM records WHERE topic = ? AND NOT withdrawn"
            return database.execute(query, [topic]).fetchone()[0]

    def latest(self, topic: str) -> dict[str, Record]:
        """Return the last standing record of each item, oldest first."""
        last = {record.item: record for record in self.read(topic)}
        return {record.item: record for record in sorted(last.values())}

    def withdraw(self, record: Record) -> None:
        """Take a record back. It stays in the file, marked."""
        with self._transaction() as database:
            database.execute("UPDATE records SET withdrawn = 1 WHERE id = ?", [record.id])

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@contextmanager
def stored_records(path: PathLike, purpose: str) -> Iterator[Records]:
    """Open a file that must exist, to read it in one go."""
    with Records(path, purpose, create=False) as records, records.opening():
        yield records


def as_json(body: dict[str, Any]) -> str:
    """NumPy's numbers stay numbers."""
    return json.dumps(body, default=lambda own: own.item() if hasattr(own, "item") else str(own))
