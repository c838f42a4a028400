"""`.sunray.jsonl`, in which `sunray read` notes what it has written into a folder."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from serve_app.files.journal import Record
from serve_app.files.locations import as_text

NAME = ".sunray.jsonl"


class Note(NamedTuple):
    result: str  # Its path within the folder.
    record: Record
    model: str | None = None
    written: str | None = None  # The result's SHA-256. The first two releases noted neither this nor the model.
    skipped: str | None = None  # Why the file has no result.


def read_notes(folder: Path) -> Iterator[Note]:
    """The oldest first."""
    with suppress(FileNotFoundError, NotADirectoryError), (folder / NAME).open("rb") as file:
        for text in file:
            with suppress(ValueError, KeyError, TypeError):  # A killed run may leave half a line.
                line = json.loads(text)
                record = _from_version_1(line) if line["version"] == 1 else Record(**line["record"])
                yield Note(as_text(line["result"]), record, line.get("model"), line.get("written"), line.get("skipped"))


def add_note(folder: Path, note: Note) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / NAME).open("a") as file:
        file.write("\n" + json.dumps({"version": 2, **note._asdict(), "record": note.record._asdict()}))


def _from_version_1(line: dict[str, Any]) -> Record:
    if not (reading := line["reading"]):
        return Record(as_text(line["source"]))
    seconds, nanoseconds = divmod(reading["mtime_ns"], 10**9)
    version = str(seconds + nanoseconds * 1e-9)  # The same sum as gives `st_mtime`.
    return Record(
        as_text(line["source"]), reading["size"], None, version, options=json.dumps(reading["options"], sort_keys=True)
    )
