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

from serve_app.batch.rows import is_not_read
from serve_app.batch.shards import Shards
from serve_app.batch.sources import in_threads
from serve_app.batch.task import Earlier, Task
from serve_app.files.entries import Entry
from serve_app.files.journal import Journal, Record, failed_pages
from serve_app.files.locations import is_url

_POLL_S = 0.02  # Short beside the time that the files ahead take.
_TABLES = """
PRAGMA journal_mode = WAL;  -- So that `waiting` can read from another process.
PRAGMA synchronous = OFF;
CREATE TABLE names (name TEXT PRIMARY KEY, path TEXT);
CREATE TABLE listed (path TEXT PRIMARY KEY);
CREATE TABLE textless (path TEXT PRIMARY KEY);
CREATE TABLE stale (shard, path);
CREATE TABLE todo (number INTEGER PRIMARY KEY, task, finished DEFAULT 0, losses DEFAULT 0);
CREATE INDEX in_turn ON todo (losses, number);
CREATE INDEX unfinished ON todo (losses, number) WHERE NOT finished;
"""


class Plan:
    def __init__(self, file: Path, shards: Shards, needs_names: bool) -> None:
        """`needs_names` says that no two files may have one name, since it names their results."""
        self.file, self._shards, self._needs_names = file, shards, needs_names
        self._db = sqlite3.connect(file)
        self._db.executescript(_TABLES)
        self._journal = Journal(self._db)
        self.listed = self.left = self.done_before = self.failed_before = self.skipped_before = 0
        self.has_local_files = False

    def make(self, entries: Iterable[Entry], retry_failed: bool) -> None:
        with self._db:
            self._load_rows()
            pairs = ((entry, self._journal.get(entry.path)) for entry in entries if self._is_first(entry))
            for entry, record, stands in in_threads(
                lambda pair: (*pair, pair[1] and pair[1].stands_for(pair[0])), pairs
            ):
                self.listed += 1
                if not record or not stands or (retry_failed and record.error):
                    self._add(entry, self._earlier(record, is_same=bool(stands)) if record else None)
                elif is_not_read(record.error):
                    self.skipped_before += 1
                elif record.error:
                    self.failed_before += 1
                else:
                    self.done_before += 1

    def remove_stale_rows(self) -> None:
        """Those with no text, before their files are read again. So at no moment has a file two rows."""
        for shard, rows in groupby(self._db.execute("SELECT * FROM stale ORDER BY shard"), itemgetter(0)):
            self._shards.replace_rows(shard, {path: b"" for _, path in rows})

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

    @property
    def most_losses(self) -> int:
        return int(self._db.execute("SELECT max(losses) FROM todo WHERE NOT finished").fetchone()[0] or 0)

    def count_loss(self, losses: int, ahead: int) -> list[tuple[int, Task]]:
        """For the files that `waiting`, with the same arguments, may have had out when a worker died. Gives them."""
        out = "SELECT number, task FROM todo WHERE losses = ? AND NOT finished ORDER BY number LIMIT ?"
        tasks = [(number, pickle.loads(task)) for number, task in self._db.execute(out, [losses, ahead])]
        with self._db:
            self._db.executemany("UPDATE todo SET losses = losses + 1 WHERE number = ?", [[one] for one, _ in tasks])
        return tasks

    def close(self) -> None:
        self._db.close()

    def _load_rows(self) -> None:
        for shard in self._shards.numbers:
            for row in self._shards.records(shard):
                name, page_count = row.pop("name"), row.pop("page_count")
                self._journal.add(row["path"], Record(**row, shard=shard))
                if row["error"] and not 0 < failed_pages(row["error"]) < (page_count or 0):
                    self._db.execute("INSERT OR IGNORE INTO textless VALUES (?)", [row["path"]])
                if self._needs_names and row["sha256"] and not is_not_read(row["error"]):
                    self._db.execute("INSERT OR IGNORE INTO names VALUES (?, ?)", (name, row["path"]))

    def _earlier(self, record: Record, is_same: bool) -> Earlier | None:
        """A shard may hold 100,000 rows with no text, so their successors go to new shards."""
        assert record.shard is not None
        if self._db.execute("SELECT 1 FROM textless WHERE path = ?", [record.path]).fetchone():
            self._db.execute("INSERT INTO stale VALUES (?, ?)", (record.shard, record.path))
            return None
        return Earlier(record.shard, record.failed_pages if is_same else None)

    def _add(self, entry: Entry, earlier: Earlier | None) -> None:
        self._db.execute(
            "INSERT INTO todo (task) VALUES (?)", [pickle.dumps(Task(self._with_own_name(entry), earlier))]
        )
        self.left += 1
        self.has_local_files |= not is_url(entry.location)

    def _is_first(self, entry: Entry) -> bool:
        return bool(self._db.execute("INSERT OR IGNORE INTO listed VALUES (?)", [entry.path]).rowcount)

    def _with_own_name(self, entry: Entry) -> Entry:
        if entry.problem or not self._needs_names:
            return entry
        self._db.execute("INSERT OR IGNORE INTO names VALUES (?, ?)", (entry.name, entry.path))
        [owner] = self._db.execute("SELECT path FROM names WHERE name = ?", [entry.name]).fetchone()
        problem = f"Its result would replace that of {owner}. Read it into another destination."
        return entry if owner == entry.path else dataclasses.replace(entry, problem=problem)


def waiting(file: Path, most: int, ahead: int, losses: int = 0) -> Iterator[tuple[int, bytes]]:
    """The `most` first tasks that have lost so many workers, numbered and pickled. No more than `ahead` are out."""
    count_out = "SELECT count(*) FROM todo INDEXED BY unfinished WHERE losses = ? AND number <= ? AND NOT finished"
    following = "SELECT number, task FROM todo WHERE losses = ? AND number > ? ORDER BY number LIMIT 1"
    with closing(sqlite3.connect(file)) as db:
        number = 0
        for _ in range(most):
            while db.execute(count_out, [losses, number]).fetchone()[0] >= ahead:
                time.sleep(_POLL_S)
            if not (found := db.execute(following, [losses, number]).fetchall()):
                return
            [(number, task)] = found
            yield number, task
