"""The files that a source names: a folder, a glob, one document or a manifest, on any filesystem."""

import dataclasses
import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Literal, TypeVar
from unicodedata import normalize

from fsspec.utils import glob_translate

from deployments.core.decoding import decoded
from deployments.errors import Refusal
from serve_app.batch.manifest import Manifest
from serve_app.batch.order import BatchError
from serve_app.files.entries import Entry
from serve_app.files.exclusions import Exclusions
from serve_app.files.kinds import is_document, must_be_read
from serve_app.files.locations import cause_of, is_denied, is_url, is_within, locate, normalized
from serve_app.files.walk import Warn, walk

T = TypeVar("T")
U = TypeVar("U")

_MANIFESTS = ".csv", ".tsv", ".txt"
_SNIFFED = 4096  # Bytes, which tell a manifest from a document where the name does not.
_FORMS: tuple[Literal["NFC", "NFD"], ...] = "NFC", "NFD"
_MAGIC = re.compile(r"[*?\[]")
_THREADS, _IN_HAND = 32, 512  # A bucket takes some 30 ms to answer about a file, so many are asked about at once.


class Listing:
    def __init__(self, source: str, destination: str, warn: Warn, exclude: Iterable[str] = ()) -> None:
        self._source, self._results, self._warn = normalized(source), destination, warn
        self._excluded = Exclusions(exclude)

    def __iter__(self) -> Iterator[Entry]:
        try:
            for entry in self._entries():
                if is_within(entry.location, self._results):  # It may be a result, or be replaced by one.
                    raise BatchError(f"{entry.path} lies within the destination. Give -o another folder.")
                if entry.name not in self._excluded:
                    yield entry
        except (BatchError, Refusal):
            raise
        except Exception as error:  # Each filesystem has errors of its own.
            raise BatchError(f"{self._source} cannot be listed: {cause_of(error)}") from None

    def _entries(self) -> Iterable[Entry]:
        filesystem, path = locate(self._source)
        try:
            is_folder = filesystem.info(path)["type"] == "directory"
        except Exception as error:
            if not (isinstance(error, FileNotFoundError) or is_denied(error)):
                raise
            if magic := _MAGIC.search(self._source):
                top = self._source[: magic.start()].rpartition("/")[0]
                return self._under(top, self._source[len(top) + 1 :])
            if isinstance(error, FileNotFoundError):
                raise BatchError(f"There is no folder or file {self._source}.") from None
            if is_document(self._source):
                raise
            is_folder = True  # Credentials for `scans/*` may not ask about the key `scans`.
        if is_folder:
            return self._under(self._source, "**")
        if self._is_manifest():
            return self._in_manifest()
        return [Entry.of(self._source, self._source.rpartition("/")[2])]

    def _is_manifest(self) -> bool:
        if is_document(self._source):
            return self._source.lower().endswith(_MANIFESTS)
        filesystem, path = locate(self._source)
        with filesystem.open(path, "rb", block_size=_SNIFFED) as file:
            head = file.read(_SNIFFED)
        return not head.startswith((b"%PDF-", b"{\\rtf")) and decoded(head) is not None

    def _under(self, top: str, pattern: str) -> Iterator[Entry]:
        matches = re.compile(glob_translate(pattern)).match
        depth = None if "**" in pattern else pattern.count("/") + 1
        for name, info in walk(top, self._results, self._warn, depth, self._excluded):
            if matches(name):
                is_required = must_be_read(name) or not pattern.endswith("*")  # A pattern may name any suffix.
                yield dataclasses.replace(Entry.of(f"{top}/{name}", name, info), is_required=is_required)

    def _in_manifest(self) -> Iterator[Entry]:
        filesystem, path = locate(self._source)
        folder = self._source.rpartition("/")[0]

        @cache
        def exists(text: str) -> bool:
            """A cell of another column may hold any URL, and is not to be fetched."""
            return not is_url(text) and not _named(text, folder).problem

        manifest = Manifest(filesystem.cat_file(path), self._source, exists)
        return in_threads(lambda line: _named(line, folder), manifest.paths())


def _named(line: str, folder: str) -> Entry:
    """A file outside the manifest's folder is named by its whole path."""
    if is_url(line) and not line.startswith("file://"):
        location = line
    elif is_url(folder) and not line.startswith(("/", "file://")):
        location = f"{folder}/{line.removeprefix('./')}"
    else:
        location = _local(line.removeprefix("file://"), folder)
    if location.startswith(f"{folder}/"):
        return Entry.of(location, location.removeprefix(f"{folder}/"))
    return Entry.of(location, location.replace("://", "/", 1).lstrip("/"))


def _local(line: str, folder: str) -> str:
    """Beside the manifest, or else from the current folder. Windows writes backslashes, and a Mac parts ü in two."""
    spellings = os.path.expanduser(line), line.replace("\\", "/")  # noqa: PTH111 (pathlib's raises for `~$a.docx`)
    forms = dict.fromkeys([*spellings, *(normalize(form, one) for one in spellings for form in _FORMS)])
    places = [Path(start, form) for start in (folder, Path.cwd()) for form in forms]
    place = next(filter(os.path.exists, places), places[0])
    return str(Path(os.path.realpath(place.parent), place.name))


def in_threads(function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """Unlike `Executor.map`, this takes the items a few at a time."""
    rest = iter(items)
    with ThreadPoolExecutor(_THREADS) as threads:
        while some := list(islice(rest, _IN_HAND)):
            yield from threads.map(function, some)
