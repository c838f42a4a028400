"""Files that are written whole or not at all, and never seem to be written or erased when they were not."""

import shutil
import time
import uuid
from contextlib import suppress
from pathlib import Path

import fsspec

from serve_app.pipeline.spool import Data, from_start, new_spool, size_of

_PART = ".part"
_MAX_WRITE_S = 3600  # A part that has not grown for so long was left by a killed process.
_BLOCK = 8 * 2**20  # Bytes of a large file that are in memory at a time. S3 takes no less than 5 MB.


class Filesystem:
    """Every method blocks. Paths are relative to the URL."""

    def __init__(self, url: str) -> None:
        # Another ingress may change any folder at any time, so no listing may be kept.
        self._fs, root = fsspec.url_to_fs(url, use_listings_cache=False)
        self._root = root.rstrip("/")
        self._is_bucket = (
            self._fs.async_impl
        )  # As fsspec's S3, Google and Azure stores are. Their objects appear whole.

    def missing_bucket(self) -> str | None:
        """Its name. Any other error may be an outage that will pass."""
        if self._is_bucket:
            with suppress(Exception):
                try:
                    self._fs.ls(bucket := self._root.partition("/")[0])
                except FileNotFoundError:
                    return str(bucket)
        return None

    def make_folder(self, path: str) -> None:
        if not self._is_bucket:  # A bucket has no folders, and s3fs would make the bucket itself.
            self._fs.makedirs(self._full(path), exist_ok=True)
        if "local" in self._fs.protocol:
            Path(self._full(path)).chmod(0o700)

    def read(self, path: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return bytes(self._fs.cat_file(self._full(path)))
        return None

    def spool(self, path: str) -> Data | None:
        with suppress(FileNotFoundError), self._fs.open(self._full(path), block_size=_BLOCK) as stored:
            shutil.copyfileobj(stored, file := new_spool(), _BLOCK)
            return file
        return None

    def write(self, path: str, data: Data) -> None:
        full = self._full(path)
        if self._is_bucket:
            self._put(full, data)
            return
        try:
            self._put(part := f"{full}.{uuid.uuid4().hex}{_PART}", data)
            self._fs.mv(part, full)
        except OSError:  # As when the disk is full.
            with suppress(OSError):
                self._fs.rm_file(part)
            raise

    def _put(self, full: str, data: Data) -> None:
        if (size := size_of(data)) <= _BLOCK:
            self._fs.pipe_file(full, from_start(data).read())
            return
        with self._fs.open(full, "wb", block_size=_BLOCK) as stored:
            shutil.copyfileobj(from_start(data), stored, _BLOCK)
        if self._fs.size(full) != size:
            raise OSError(f"Only part of {full} was written.")

    def names(self, path: str) -> list[str]:
        with suppress(FileNotFoundError):
            names = (name.rstrip("/").rpartition("/")[2] for name in self._fs.ls(self._full(path), detail=False))
            return sorted(name for name in names if name and not name.endswith(_PART))
        return []

    def erase(self, path: str) -> None:
        """A bucket that refuses to delete some objects still answers 200, so this looks afterwards."""
        full = self._full(path)
        for is_last_try in (False, True):  # A page may arrive while its folder is being emptied.
            try:
                with suppress(FileNotFoundError):
                    self._fs.rm(full, recursive=True)
                if not self._fs.find(full):
                    return
            except OSError:
                if is_last_try:
                    raise
        raise PermissionError(f"{full} is still there after it was deleted.")

    def erase_old_parts(self) -> None:
        if self._is_bucket:
            return
        for folder in ("queue", "jobs", "files", "webhooks", "idempotency"):
            for part in (path for path in self._fs.find(self._full(folder)) if path.endswith(_PART)):
                with suppress(FileNotFoundError):
                    if self._fs.modified(part).timestamp() < time.time() - _MAX_WRITE_S:
                        self._fs.rm_file(part)

    def _full(self, path: str) -> str:
        return f"{self._root}/{path}"
