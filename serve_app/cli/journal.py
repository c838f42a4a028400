"""What an output folder remembers of its results: which file each is of, and how that was read."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

NAME = ".sunray.jsonl"


class Journal:
    """One line is added before a result is written, and another after. For each result, the last line counts."""

    def __init__(self, out: Path, options: dict[str, Any]) -> None:
        self._out, self._options = out, options
        self._entries: dict[str, dict[str, Any]] = {}
        for line in (out / NAME).read_bytes().splitlines() if (out / NAME).exists() else []:
            with suppress(ValueError):  # A killed run may leave half a line.
                entry = json.loads(line)
                self._entries[entry["result"]] = entry

    def fingerprint(self, source: Path) -> dict[str, Any]:
        """What a result must have been made from, to be up to date."""
        status = source.stat()
        return {"size": status.st_size, "mtime_ns": status.st_mtime_ns, "options": self._options}

    def is_done(self, source: Path, target: Path) -> bool:
        with suppress(OSError):
            return target.exists() and self._entry(target).get("reading") == self.fingerprint(source)
        return False

    def is_result_of(self, source: Path, target: Path) -> bool:
        return self._entry(target).get("source") == os.path.realpath(source)

    def note(self, source: Path, target: Path, fingerprint: dict[str, Any] | None) -> None:
        entry = {"version": 1, "result": self._name(target), "source": os.path.realpath(source), "reading": fingerprint}
        self._out.mkdir(parents=True, exist_ok=True)
        with (self._out / NAME).open("a") as file:
            file.write(f"\n{json.dumps(entry)}")

    def _entry(self, target: Path) -> dict[str, Any]:
        return self._entries.get(self._name(target), {})

    def _name(self, target: Path) -> str:
        return target.relative_to(self._out).as_posix()
