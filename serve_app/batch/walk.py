"""Every file under a folder, without holding even one folder's listing where the filesystem allows that."""

import os
from collections.abc import Callable, Iterator
from typing import Any

from fsspec import AbstractFileSystem

from serve_app.batch.locations import cause_of, is_url, locate

Found = tuple[str, dict[str, Any] | None]  # A path from the top folder, and fsspec's `info` if the listing has it.
Warn = Callable[[str, str], None]  # Takes a path, and what is wrong with it.

_PAGE = 1000  # Keys. S3 gives no more at a time.


def walk(top: str, depth: int | None, warn: Warn) -> Iterator[Found]:
    """A `depth` of 1 spares the work of looking into subfolders. It is a hint: deeper files may still come."""
    if not is_url(top):
        return _local(top, "", depth, warn)
    filesystem, path = locate(top)
    return _s3(filesystem, path) if "s3" in filesystem.protocol else _any(filesystem, path, depth)


def _local(top: str, prefix: str, depth: int | None, warn: Warn) -> Iterator[Found]:
    try:
        with os.scandir(f"{top}/{prefix}") as found:
            for item in found:
                if not item.is_dir(follow_symlinks=False):
                    yield prefix + item.name, None
                elif depth != 1 and not item.name.startswith("."):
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
