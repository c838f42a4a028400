"""What is left to do: the listing against the shards. Both are kept in a temporary SQLite file, and not in memory."""

import dataclasses
import pickle
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from serve_app.batch.shards import Shards
from serve_app.batch.sources import in_threads
from serve_app.files.entries import Entry
from serve_app.files.journal import Journal, Record
from serve_app.files.locations import is_url

_POLL_S = 0.02  # Short beside the time that the files ahead take.
_TABLES = """
PRAGMA journal_mode = WAL;  -- So that `waiting` can read from another process.
PRAGMA synchronous = OFF;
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
        self._db.executescript(_TABLES)
        self._journal = Journal(self._db)
        self.left = self.done_before = self.failed_before = 0
        self.has_local_files = False

    def make(self, entries: Iterable[Entry], retry_failed: bool) -> None:
        with self._db:
            self._load_rows()
            pairs = ((entry, self._journal.get(entry.path)) for entry in entries if self._is_first(entry))
            for entry, record, stands in in_threads(
                lambda pair: (*pair, pair[1] and pair[1].stands_for(pair[0])), pairs
            ):
                if record and stands and not (retry_failed and record.error):
                    self.done_before += not record.error
                    self.failed_before += bool(record.error)
                    continue
                if record:
                    self._db.execute("INSERT INTO stale VALUES (?, ?)", (record.shard, entry.path))
                self._db.execute("INSERT INTO todo (entry) VALUES (?)", [pickle.dumps(self._with_own_name(entry))])
                self.left += 1
                self.has_local_files |= not is_url(entry.location)

    def remove_stale_rows(self) -> None:
        """Before their files are read again, so that at no moment has a file two rows."""
        for shard, rows in groupby(self._db.execute("SELECT * FROM stale ORDER BY shard"), itemgetter(0)):
            self._shards.remove_rows(shard, {path for _, path in rows})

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
                name = row.pop("name")
                self._journal.add(row["path"], Record(**row, shard=shard))
                if self._needs_names and row["sha256"]:
                    self._db.execute("INSERT OR IGNORE INTO names VALUES (?, ?)", (name, row["path"]))

    def _is_first(self, entry: Entry) -> bool:
        return bool(self._db.execute("INSERT OR IGNORE INTO listed VALUES (?)", [entry.path]).rowcount)

    def _with_own_name(self, entry: Entry) -> Entry:
        if entry.problem or not self._needs_names:
            return entry
        self._db.execute("INSERT OR IGNORE INTO names VALUES (?, ?)", (entry.name, entry.path))
        [owner] = self._db.execute("SELECT path FROM names WHERE name = ?", [entry.name]).fetchone()
        problem = f"Its result would replace that of {owner}. Read it into another destination."
        return entry if owner == entry.path else dataclasses.replace(entry, problem=problem)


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
