"""An output folder's journal, as it is stored beside the results."""

import json
import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

from serve_app.files.entries import Entry
from serve_app.files.journal import Journal, Record
from serve_app.files.locations import as_text

NAME = ".sunray.jsonl"


class JournalFile:
    """One line is added before a result is written, and another after. For each result, the last line counts."""

    def __init__(self, out: Path, options: dict[str, Any]) -> None:
        self._out, self._options = out, json.dumps(options, sort_keys=True)
        self._journal = Journal(sqlite3.connect(":memory:"))
        for text in (out / NAME).read_bytes().splitlines() if (out / NAME).exists() else []:
            with suppress(ValueError):  # A killed run may leave half a line.
                line = json.loads(text)
                record = _from_version_1(line) if line["version"] == 1 else Record(**line["record"])
                self._journal.add(as_text(line["result"]), record)

    def record_of(self, source: Path) -> Record:
        """Of the file as it is now. A pipe has nothing to know it by."""
        entry = _entry(source)
        sha256 = None if entry.problem else entry.sha256()
        return Record(entry.path, entry.size, sha256, entry.version, options=self._options)

    def is_done(self, source: Path, target: Path) -> bool:
        record, entry = self._journal.get(self._name(target)), _entry(source)
        if not record or record.options != self._options or entry.problem or not os.access(source, os.R_OK):
            return False
        return os.access(target, os.F_OK) and record.stands_for(entry)

    def is_result_of(self, source: Path, target: Path) -> bool:
        record = self._journal.get(self._name(target))
        return bool(record and record.path == _entry(source).path)

    def note(self, target: Path, record: Record) -> None:
        self._out.mkdir(parents=True, exist_ok=True)
        with (self._out / NAME).open("a") as file:
            file.write(f"\n{json.dumps({'version': 2, 'result': self._name(target), 'record': record._asdict()})}")

    def _name(self, target: Path) -> str:
        return as_text(target.relative_to(self._out).as_posix())


def _entry(source: Path) -> Entry:
    return Entry.of(os.path.realpath(source), source.name)


def _from_version_1(line: dict[str, Any]) -> Record:
    if not (reading := line["reading"]):
        return Record(as_text(line["source"]))
    seconds, nanoseconds = divmod(reading["mtime_ns"], 10**9)
    version = str(seconds + nanoseconds * 1e-9)  # The same sum as gives `st_mtime`.
    return Record(
        as_text(line["source"]), reading["size"], None, version, options=json.dumps(reading["options"], sort_keys=True)
    )
