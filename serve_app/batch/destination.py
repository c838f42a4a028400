"""The destination's files. Each appears whole or not at all, and none lies outside it."""

import json
import shutil
from contextlib import suppress
from typing import IO, Any

from serve_app.batch.order import BatchError
from serve_app.files.locations import cause_of, is_url, locate
from serve_app.files.walk import OURS
from serve_app.files.whole import is_bucket, write_whole

_OPTIONS, _PARTS = f"{OURS}/options.json", f"{OURS}/parts"
_ESCAPES = {"": "%", ".": "%2E", "..": "%2E%2E", OURS: "%5Fsunray"}  # A bucket's keys may have any of these as folders.


class Destination:
    """Every method blocks. Paths are relative to the destination."""

    def __init__(self, location: str) -> None:
        self.location = location
        self._fs, self._root = locate(location)

    def check(self) -> None:
        """Refuses a place that has files of someone else's, since results would replace them."""
        try:
            is_file, names = self._fs.isfile(self._root), self.names("")
        except Exception as error:  # Each filesystem has errors of its own.
            raise BatchError(f"{self.location} cannot be used: {cause_of(error)}") from None
        if not names and is_bucket(self._fs) and self._lacks_bucket():
            raise BatchError(f"{self.location} cannot be used: There is no such bucket.")
        if is_file or (OURS not in names and any(not name.startswith(".") for name in names)):
            raise BatchError(f"{self.location} holds files that `sunray batch` did not write. Give -o a new folder.")

    def options(self) -> dict[str, Any]:
        """What its results were made with."""
        # Asked for a key that is not there, S3 answers 403 to whoever may list only a prefix.
        is_there = _OPTIONS.rpartition("/")[2] in self.names(OURS)
        return dict(json.loads(self._fs.cat_file(self._full(_OPTIONS)))) if is_there else {}

    def begin(self, options: dict[str, Any]) -> None:
        if not is_url(self.location):
            shutil.rmtree(self._full(_PARTS), ignore_errors=True)  # What a killed run was writing.
        try:
            self.write(_OPTIONS, json.dumps(options, indent=2).encode())
        except Exception as error:
            raise BatchError(f"{self.location} takes no results: {cause_of(error)}") from None

    def names(self, folder: str) -> list[str]:
        with suppress(FileNotFoundError):
            paths = (path.rstrip("/") for path in self._fs.ls(self._full(folder), detail=False))
            return sorted(path.rpartition("/")[2] for path in paths if path != self._full(folder))
        return []

    def open(self, path: str, **options: Any) -> IO[bytes]:
        file: IO[bytes] = self._fs.open(self._full(path), "rb", **options)
        return file

    def write(self, path: str, data: bytes, only_new: bool = False) -> None:
        """With `only_new`, raises `FileExistsError` in place of replacing a file."""
        full, parts = self._full(path), self._full(_PARTS)
        for folder in () if is_bucket(self._fs) else (parts, full.rpartition("/")[0]):
            self._fs.makedirs(folder, exist_ok=True)
        write_whole(self._fs, full, data, only_new, parts)

    def erase(self, path: str) -> None:
        if self._fs.isfile(full := self._full(path)):
            self._fs.rm_file(full)

    def _lacks_bucket(self) -> bool:
        """Only if the store says so. Credentials for a prefix may not ask about its bucket."""
        try:
            self._fs.info(self._root.partition("/")[0])
        except Exception as error:
            return isinstance(error, FileNotFoundError)
        return False

    def _full(self, path: str) -> str:
        return f"{self._root}/{path}".rstrip("/")


def contained(name: str) -> str:
    """A source's name for a file, as a path that stays within the destination and out of our own folder."""
    return "/".join(_ESCAPES.get(part, part) for part in name.split("/"))
