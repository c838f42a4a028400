"""Every file under a folder, without holding even one folder's listing where the filesystem allows that."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from fsspec import AbstractFileSystem

from serve_app.files.exclusions import NOTHING, Exclusions
from serve_app.files.locations import as_text, cause_of, is_url, is_within, locate
from serve_app.files.notes import read_notes

Found = tuple[str, dict[str, Any] | None]  # A path from the top folder, and fsspec's `info` if the listing has it.
Warn = Callable[[str, str], None]  # Takes a path, and what is wrong with it.

OURS = "_sunray"  # In a batch's destination. pandas, Spark and Arrow pass over a folder whose name begins so.
PICTURES = ".pictures"  # Ends the name of the folder that holds a result's pictures.

_HIDDEN = re.compile(r"(?:^|/)(?:\.|~\$[^/]*$)")  # `~$` begins the lock file that Office keeps beside an open document.
_PAGE = 1000  # Keys. S3 gives no more at a time.


def walk(
    top: str, results: str, warn: Warn, depth: int | None = None, excluded: Exclusions = NOTHING
) -> Iterator[Found]:
    """Leaves out hidden files, and the file or folder of `results` if that lies within. Both places are `normalized`.

    A `depth` of 1 spares the work of looking into subfolders. It is a hint: deeper files may still come.
    """

    def is_wanted(name: str) -> bool:
        is_result = len(results) > len(top) and is_within(f"{top}/{name}", results)
        return not (is_result or _HIDDEN.search(name) or name in excluded or f"/{OURS}/" in f"/{name}")

    filesystem, path = locate(top)
    if not is_url(top):
        return _local(top, depth, warn, is_wanted)
    found = _s3(filesystem, path) if "s3" in filesystem.protocol else _any(filesystem, path, depth)
    return ((name, info) for name, info in found if is_wanted(name))


def _local(top: str, depth: int | None, warn: Warn, is_wanted: Callable[[str], bool]) -> Iterator[Found]:
    """Also leaves out what earlier runs made of the folder's files, since results can be read too."""
    results: set[str] = set()

    def under(prefix: str, depth: int | None) -> Iterator[Found]:
        results.update(as_text(prefix) + name for name in _results_in(Path(f"{top}/{prefix}"), top))
        try:
            with os.scandir(f"{top}/{prefix}") as found:
                for item in found:
                    if not is_wanted(name := prefix + item.name) or as_text(name) in results:
                        continue
                    if not item.is_dir(follow_symlinks=False):
                        yield name, None
                    elif depth != 1 and not os.access(f"{item.path}/{OURS}/options.json", os.F_OK):
                        yield from under(f"{name}/", depth and depth - 1)
        except OSError as error:
            warn(f"{top}/{prefix}", f"The folder cannot be listed: {cause_of(error)}")

    return under("", depth)


def _results_in(folder: Path, top: str) -> Iterator[str]:
    """Those that `sunray read` wrote there of files under `top`, and their folders of pictures."""
    with suppress(OSError):
        for note in {note.result: note for note in read_notes(folder)}.values():
            if not note.skipped and is_within(note.record.path, as_text(top)):
                yield from (note.result, note.result.rpartition(".")[0] + PICTURES)


def _s3(filesystem: AbstractFileSystem, path: str) -> Iterator[Found]:
    """A page at a time. s3fs's own listings return only when they have every key."""
    bucket, _, folder = path.partition("/")
    prefix = folder and f"{folder}/"
    request = {"Bucket": bucket, "Prefix": prefix, "MaxKeys": _PAGE}
    while True:
        page = filesystem.call_s3("list_objects_v2", **request, **filesystem.req_kw)
        for item in page.get("Contents", []):
            if not item["Key"].endswith("/"):
                yield item["Key"].removeprefix(prefix), item | {"type": "file", "size": item["Size"]}
        if not page.get("IsTruncated"):
            return
        request["ContinuationToken"] = page["NextContinuationToken"]


def _any(filesystem: AbstractFileSystem, path: str, depth: int | None) -> Iterator[Found]:
    for _, _, files in filesystem.walk(path, maxdepth=depth, detail=True, on_error="raise"):
        for info in files.values():
            yield info["name"].removeprefix(path).lstrip("/"), info
