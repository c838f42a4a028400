"""The store's files, which never seem to be written or erased when they were not."""

import errno
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

import fsspec

from serve_app.files.spool import Data, new_spool
from serve_app.files.whole import BLOCK, PART, is_bucket, write_whole
from serve_app.pipeline.resources import has_disk_for

_MAX_WRITE_S = 3600  # A part that has not grown for so long was left by a killed process.


class Filesystem:
    """Every method blocks. Paths are relative to the URL."""

    def __init__(self, url: str) -> None:
        # Another ingress may change any folder at any time, so no listing may be kept.
        self._fs, root = fsspec.url_to_fs(url, use_listings_cache=False)
        self._root = root.rstrip("/")
        self._is_bucket, self._is_local = is_bucket(self._fs), "local" in self._fs.protocol

    def missing_bucket(self) -> str | None:
        """Its name. Any other error may be an outage that will pass."""
        if self._is_bucket:
            with suppress(Exception):
                try:
                    self._fs.ls(bucket := self._root.partition("/")[0])
                except FileNotFoundError:
                    return str(bucket)
        return None

    def has_disk_for(self, size: int) -> bool:
        return not self._is_local or has_disk_for(size, Path(self._root))

    def make_folder(self, path: str) -> None:
        if self._is_local:
            folder, root = Path(self._full(path)), Path(self._root)
            # Another request may have made those in the store, and not have synced them yet.
            unsynced = [each for each in (folder, *folder.parents) if each.is_relative_to(root) or not each.exists()]
            folder.mkdir(parents=True, exist_ok=True)
            folder.chmod(0o700)
            for each in unsynced:
                self._sync_name(str(each))
        elif not self._is_bucket:  # A bucket has no folders, and s3fs would make the bucket itself.
            self._fs.makedirs(self._full(path), exist_ok=True)

    def read(self, path: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return bytes(self._fs.cat_file(self._full(path)))
        return None

    def spool(self, path: str) -> Data | None:
        with suppress(FileNotFoundError), self._fs.open(self._full(path), block_size=BLOCK) as stored:
            shutil.copyfileobj(stored, file := new_spool(), BLOCK)
            return file
        return None

    def write(self, path: str, data: Data) -> None:
        write_whole(self._fs, self._full(path), data)
        self._sync_name(self._full(path))

    def write_once(self, path: str, data: bytes) -> bytes | None:
        """Of several writers, only the first writes. Returns what the file then holds."""
        try:
            write_whole(self._fs, self._full(path), data, only_new=True)
        except FileExistsError:
            pass
        except OSError as error:
            if error.errno != errno.ENOSYS:  # How s3fs words it if a server has no conditional writes.
                raise
            self.write(path, data)
        self._sync_name(self._full(path))
        return self.read(path)

    def names(self, path: str) -> list[str]:
        with suppress(FileNotFoundError):
            names = (name.rstrip("/").rpartition("/")[2] for name in self._fs.ls(self._full(path), detail=False))
            return sorted(name for name in names if name and not name.endswith(PART))
        return []

    def erase(self, path: str) -> None:
        """A bucket that refuses to delete some objects still answers 200, so this looks afterwards."""
        full = self._full(path)
        for is_last_try in (False, True):  # A page may arrive while its folder is being emptied.
            try:
                with suppress(FileNotFoundError):
                    self._fs.rm(full, recursive=True)
                if not self._fs.find(full):
                    return self._sync_name(full)
            except OSError:
                if is_last_try:
                    raise
        raise PermissionError(f"{full} is still there after it was deleted.")

    def erase_old_parts(self) -> None:
        if self._is_bucket:
            return
        for folder in ("queue", "jobs", "files", "webhooks", "idempotency"):
            for part in (path for path in self._fs.find(self._full(folder)) if path.endswith(PART)):
                with suppress(FileNotFoundError):
                    if self._fs.modified(part).timestamp() < time.time() - _MAX_WRITE_S:
                        self._fs.rm_file(part)

    def _sync_name(self, full: str) -> None:
        """That a name has come or gone is part of its folder. Until that is synced, a power cut may undo it."""
        if not self._is_local:
            return
        try:
            folder = os.open(Path(full).parent, os.O_RDONLY)
        except (FileNotFoundError, PermissionError):  # It has been erased meanwhile, or is above the store.
            return
        try:
            os.fsync(folder)
        except OSError as error:
            if error.errno != errno.EINVAL:  # Some network filesystems have no way to sync a folder.
                raise
        finally:
            os.close(folder)

    def _full(self, path: str) -> str:
        return f"{self._root}/{path}"
