"""A file appears whole or not at all, even if the process is killed or the power fails."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from fsspec import AbstractFileSystem

from serve_app.files.spool import Data, from_start, size_of

PART = ".part"  # Ends the name of a file that is still being written.
BLOCK = 8 * 2**20  # Bytes of a large file that are in memory at a time. S3 takes no less than 5 MB.


def is_bucket(filesystem: AbstractFileSystem) -> bool:
    """fsspec's S3, Google and Azure stores are. They have no folders, and their objects appear whole."""
    return bool(filesystem.async_impl)


def write_whole(filesystem: AbstractFileSystem, path: str, data: Data, only_new: bool = False, parts: str = "") -> None:
    """With `only_new`, raises `FileExistsError` in place of replacing a file.

    The file is written in the folder `parts`, or else in its own, and then moved. Those folders must exist.
    """
    if is_bucket(filesystem):
        return _put(filesystem, path, data, only_new)
    part = f"{parts or path.rpartition('/')[0]}/.sunray-{uuid.uuid4().hex}{PART}"
    try:
        _put(filesystem, part, data)
        return _move(filesystem, part, path, only_new)
    finally:
        with suppress(OSError):
            filesystem.rm_file(part)


def _put(filesystem: AbstractFileSystem, path: str, data: Data, only_new: bool = False) -> None:
    if (size := size_of(data)) > BLOCK and not only_new:
        with filesystem.open(path, "wb", block_size=BLOCK) as stored:
            shutil.copyfileobj(from_start(data), stored, BLOCK)
        if filesystem.size(path) != size:
            raise OSError(f"Only part of {path} was written.")
        return
    content = from_start(data).read()
    try:
        filesystem.pipe_file(path, content, mode="create" if only_new else "overwrite")
    except Exception:
        if not (only_new and filesystem.exists(path)):  # Not every server words its refusal as AWS does.
            raise
        if filesystem.cat_file(path) != content:  # Otherwise it is this very write, whose answer was lost.
            raise FileExistsError(path) from None


def _move(filesystem: AbstractFileSystem, part: str, path: str, only_new: bool) -> None:
    if is_local := "local" in filesystem.protocol:
        with Path(part).open("rb") as file:
            os.fsync(file.fileno())  # Or a power cut could leave the name without its contents.
    if is_local and only_new:
        with suppress(OSError):  # Some filesystems have no hard links. There, the check below is nearly as good.
            Path(path).hardlink_to(part)
            return
    if only_new and filesystem.exists(path):
        raise FileExistsError(path)
    (os.replace if is_local else filesystem.mv)(part, path)
