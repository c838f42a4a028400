"""The folder of `sunray read -o`: which of its files are results, of what, and whether a person has changed them."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fsspec

from serve_app.cli.finding import Source
from serve_app.files.journal import Record
from serve_app.files.locations import as_text, from_text
from serve_app.files.notes import Note, add_note, read_notes
from serve_app.files.whole import write_whole

EARLIER = ".sunray-earlier"  # Takes the results of releases that noted no hash, since anyone may have corrected those.
_INCOMPLETE = ".incomplete"


class ResultFolder:
    """One note is added before a result is written, and another after. For each result, the last one counts."""

    def __init__(self, path: Path, options: dict[str, Any]) -> None:
        self.path, self._options = path, json.dumps(options, sort_keys=True)
        self.set_aside = 0
        self._notes: dict[str, Note] = {}
        self._written: dict[str, set[str]] = defaultdict(set)  # A killed run may have left any of them.
        for note in read_notes(path):
            self._remember(note)

    def record_of(self, source: Source) -> Record:
        """Of the file as it is now. A pipe has nothing to know it by."""
        entry = source.entry()
        sha256 = None if entry.problem else entry.sha256()
        return Record(entry.path, entry.size, sha256, entry.version, options=self._options)

    def note_of(self, target: Path) -> Note | None:
        return self._notes.get(self._name(target))

    def results(self) -> Iterator[tuple[Path, Note]]:
        """Those that are there."""
        for note in list(self._notes.values()):
            target = self.path / from_text(note.result)
            is_inside = not os.path.isabs(note.result) and ".." not in note.result.split("/")  # noqa: PTH117
            if is_inside and not note.skipped and os.path.isfile(target):  # noqa: PTH113 (it never raises)
                yield target, note

    def is_current(self, source: Source, target: Path) -> bool:
        """Whether the note on `target` is of the file as it is now, and of these options."""
        note, entry = self.note_of(target), source.entry()
        if not note or note.record.options != self._options or entry.problem or not os.access(source.path, os.R_OK):
            return False
        return bool(note.skipped or os.access(target, os.F_OK)) and note.record.stands_for(entry)

    def is_result_of(self, source: Source, target: Path) -> bool:
        note = self.note_of(target)
        return bool(note and not note.skipped and note.record.path == source.entry().path)

    def is_corrected(self, target: Path) -> bool:
        written = self._written.get(self._name(target), set())
        return bool(written) and target.is_file() and hex_sha256(target.read_bytes()) not in written

    def write(self, target: Path, data: bytes, record: Record, model: str) -> None:
        self._keep_if_unknown(target, data)
        note = Note(self._name(target), record, model, hex_sha256(data))
        self.add(note._replace(record=Record(record.path)))
        replace(target, data)
        self.add(note)

    def remove(self, target: Path) -> None:
        self._keep_if_unknown(target)
        target.unlink(missing_ok=True)
        # So that a later file of that name is not taken for a result.
        self.add(Note(self._name(target), Record(""), skipped="It was removed."))

    def note_skipped(self, target: Path, record: Record, reason: str) -> None:
        """So that the next run need not send it again."""
        if not os.path.lexists(target):
            self.add(Note(self._name(target), record, skipped=reason))

    def add(self, note: Note) -> None:
        add_note(self.path, note)
        self._remember(note)

    def _remember(self, note: Note) -> None:
        self._notes[note.result] = note
        if note.skipped:
            self._written.pop(note.result, None)
        elif note.written:
            self._written[note.result].add(note.written)

    def _keep_if_unknown(self, target: Path, new: bytes | None = None) -> None:
        note = self.note_of(target)
        is_unknown = not note.written if note else target.stem.endswith(_INCOMPLETE)  # Those releases noted no such.
        if is_unknown and target.is_file() and (old := target.read_bytes()) != new:
            replace(self.path / EARLIER / target.relative_to(self.path), old)
            self.set_aside += 1

    def _name(self, target: Path) -> str:
        return as_text(target.relative_to(self.path).as_posix())


def replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(fsspec.filesystem("file"), str(path.absolute()), data)


def incomplete(target: Path) -> Path:
    """The name of a result with failed pages."""
    return target.with_suffix(_INCOMPLETE + target.suffix)


def hex_sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
