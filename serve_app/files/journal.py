"""Which files have been read, and as what they then were. `sunray read` and `sunray batch` both resume by this."""

import re
import sqlite3
from contextlib import suppress
from typing import NamedTuple

from serve_app.files.entries import Entry


class Record(NamedTuple):
    path: str
    size: int | None = None  # None for a reading that was begun and not finished.
    sha256: str | None = None
    version: str | None = None
    error: str | None = None
    shard: int | None = None  # That holds its row.
    options: str | None = None  # In JSON, where the files of one destination may differ in them.

    @property
    def failed_pages(self) -> int:
        return failed_pages(self.error)

    def stands_for(self, entry: Entry) -> bool:
        """It does for a file that was only touched or copied, and for one that has gone."""
        if entry.problem or (entry.version and (entry.size, entry.version) == (self.size, self.version)):
            return True
        with suppress(Exception):
            return entry.size == self.size and entry.sha256() == self.sha256
        return False


def failed_pages(error: str | None) -> int:
    """How many a record's `error` names."""
    return len(re.findall(r"^Page \d+ could not be read:", error or "", re.MULTILINE))


class Journal:
    """The latest record under each key. A database on disk holds an archive's without holding them in memory."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.execute(f"CREATE TABLE journal (key TEXT PRIMARY KEY, {', '.join(Record._fields)})")

    def add(self, key: str, record: Record) -> None:
        self._db.execute(f"INSERT OR REPLACE INTO journal VALUES (?{', ?' * len(record)})", (key, *record))

    def get(self, key: str) -> Record | None:
        row = self._db.execute("SELECT * FROM journal WHERE key = ?", [key]).fetchone()
        return Record(*row[1:]) if row else None
