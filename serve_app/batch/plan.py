"""What is left to do: the listing against the shards. Both are kept in a temporary SQLite file, and not in memory."""

import dataclasses
import pickle
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from serve_app.batch.entries import Entry
from serve_app.batch.locations import is_url
from serve_app.batch.shards import Shards
from serve_app.batch.sources import in_threads

_POLL_S = 0.02  # Short beside the time that the files ahead take.
_TABLES = """
PRAGMA journal_mode = WAL;  -- So that `waiting` can read from another process.
PRAGMA synchronous = OFF;
CREATE TABLE done (path TEXT PRIMARY KEY, size, sha256, version, failed, shard);
CREATE TABLE names (name TEXT PRIMARY KEY, path TEXT);
CREATE TABLE listed (path TEXT PRIMARY KEY);
CREATE TABLE stale (shard, path);
CREATE TABLE todo (number INTEGER PRIMARY KEY, entry, finished DEFAULT 0);
CREATE INDEX unfinished ON todo (number) WHERE NOT finished;
"""


class Plan:
    def __init__(self, file: Path, shards: Shards, needs_names: bool) -> None:
        """`needs_names` says that no two files may have one name, since it names their results."""
        self.file, self._shards, self._needs_names = file, shards, needs_names
        self._db = sqlite3.connect(file)
        self._db.row_factory = sqlite3.Row
        self._db.executescript(_TABLES)
        self.left = self.done_before = self.failed_before = 0
        self.has_local_files = False

    def make(self, entries: Iterable[Entry], retry_failed: bool) -> None:
        with self._db:
            self._load_rows()
            pairs = ((entry, self._row_of(entry)) for entry in entries if self._is_first(entry))
            for entry, row, is_same in in_threads(lambda pair: (*pair, _is_same(*pair)), pairs):
                if is_same and not (retry_failed and row["failed"]):
                    self.done_before += not row["failed"]
                    self.failed_before += row["failed"]
                    continue
                if row:
                    self._db.execute("INSERT INTO stale VALUES (?, ?)", (row["shard"], entry.path))
                self._db.execute("INSERT INTO todo (entry) VALUES (?)", [pickle.dumps(self._with_own_name(entry))])
                self.left += 1
                self.has_local_files |= not is_url(entry.location)

    def remove_stale_rows(self) -> None:
        """Before their files are read again, so that at no moment has a file two rows."""
        for shard, rows in groupby(self._db.execute("SELECT * FROM stale ORDER BY shard"), itemgetter("shard")):
            self._shards.remove_rows(shard, {row["path"] for row in rows})

    def finish(self, number: int) -> bool:
        """False if it was finished before: Ray may deliver the work of a lost worker twice."""
        with self._db:
            update = self._db.execute("UPDATE todo SET finished = 1 WHERE number = ? AND NOT finished", [number])
        self.left -= update.rowcount
        return bool(update.rowcount)

    def forget_finished(self) -> None:
        """Until this is called, `waiting` gives the same files each time, as a Ray task that is tried again must."""
        with self._db:
            self._db.execute("DELETE FROM todo WHERE finished")

    def close(self) -> None:
        self._db.close()

    def _load_rows(self) -> None:
        for shard in self._shards.numbers:
            for row in self._shards.records(shard):
                values = row["path"], row["size"], row["sha256"], row["version"], bool(row["error"]), shard
                self._db.execute("INSERT OR REPLACE INTO done VALUES (?, ?, ?, ?, ?, ?)", values)
                if self._needs_names and row["sha256"]:
                    self._db.execute("INSERT OR IGNORE INTO names VALUES (?, ?)", (row["name"], row["path"]))

    def _is_first(self, entry: Entry) -> bool:
        return bool(self._db.execute("INSERT OR IGNORE INTO listed VALUES (?)", [entry.path]).rowcount)

    def _row_of(self, entry: Entry) -> sqlite3.Row:
        row: sqlite3.Row = self._db.execute("SELECT * FROM done WHERE path = ?", [entry.path]).fetchone()
        return row

    def _with_own_name(self, entry: Entry) -> Entry:
        if entry.problem or not self._needs_names:
            return entry
        self._db.execute("INSERT OR IGNORE INTO names VALUES (?, ?)", (entry.name, entry.path))
        [owner] = self._db.execute("SELECT path FROM names WHERE name = ?", [entry.name]).fetchone()
        problem = f"Its result would replace that of {owner}. Read it into another destination."
        return entry if owner == entry.path else dataclasses.replace(entry, problem=problem)


def _is_same(entry: Entry, row: sqlite3.Row | None) -> bool:
    """Whether the row still stands. It does for a file that has gone, or that was only touched or copied."""
    if row is None:
        return False
    if entry.problem:
        return True
    if entry.size != row["size"]:
        return False
    if entry.version and entry.version == row["version"]:
        return True
    with suppress(Exception):  # A file that cannot be fetched now keeps its row.
        return bool(entry.sha256() == row["sha256"])
    return True


def waiting(file: Path, most: int, ahead: int) -> Iterator[tuple[int, bytes]]:
    """The `most` first files that are left, numbered and pickled. No more than `ahead` are out and unfinished."""
    count_out = "SELECT count(*) FROM todo INDEXED BY unfinished WHERE number <= ? AND NOT finished"
    with closing(sqlite3.connect(file)) as db:
        number = 0
        for _ in range(most):
            while db.execute(count_out, [number]).fetchone()[0] >= ahead:
                time.sleep(_POLL_S)
            if not (found := db.execute("SELECT * FROM todo WHERE number > ? LIMIT 1", [number]).fetchall()):
                return
            [(number, entry, _)] = found
            yield number, entry
