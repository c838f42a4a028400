"""Every file under a folder, without holding even one folder's listing where the filesystem allows that."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import Any

from fsspec import AbstractFileSystem

from serve_app.files.locations import cause_of, is_url, locate

Found = tuple[str, dict[str, Any] | None]  # A path from the top folder, and fsspec's `info` if the listing has it.
Warn = Callable[[str, str], None]  # Takes a path, and what is wrong with it.

_DOCUMENTS = ".pdf .png .jpg .jpeg .jfif .tif .tiff .webp .gif .bmp .avif .heic .heif .docx .pptx .xlsx"
_HIDDEN = re.compile(r"(?:^|/)(?:\.|~\$[^/]*$)")  # `~$` begins the lock file that Office keeps beside an open document.
_PAGE = 1000  # Keys. S3 gives no more at a time.


def is_document(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in _DOCUMENTS.split()


def walk(top: str, results: str, warn: Warn, depth: int | None = None) -> Iterator[Found]:
    """Leaves out hidden files, and the folder of `results` if that lies within. Both places are `normalized`.

    A `depth` of 1 spares the work of looking into subfolders. It is a hint: deeper files may still come.
    """
    filesystem, path = locate(top)
    if not is_url(top):
        found = _local(top, "", depth, warn)
    else:
        found = _s3(filesystem, path) if "s3" in filesystem.protocol else _any(filesystem, path, depth)
    for name, info in found:
        is_result = len(results) > len(top) and f"{top}/{name}".startswith(f"{results}/")
        if not is_result and not _HIDDEN.search(name):
            yield name, info


def _local(top: str, prefix: str, depth: int | None, warn: Warn) -> Iterator[Found]:
    try:
        with os.scandir(f"{top}/{prefix}") as found:
            for item in found:
                if not os.path.isdir(item):  # noqa: PTH112 (it never raises)
                    yield prefix + item.name, None
                elif depth != 1 and not item.name.startswith(".") and not item.is_symlink():
                    yield from _local(top, f"{prefix}{item.name}/", depth and depth - 1, warn)
    except OSError as error:
        warn(f"{top}/{prefix}", f"The folder cannot be listed: {cause_of(error)}")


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
