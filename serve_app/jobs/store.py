"""Where jobs and uploaded files are kept: a folder, or any fsspec URL. docs/jobs.md gives the layout."""

import asyncio
import logging
import os
import re
import time
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeVar

import fsspec
from pydantic import BaseModel, Field, ValidationError

from deployments.errors import Refusal

logger = logging.getLogger("ray.serve")

VERSION = 1
RECORD = "record.json"

Kind = Literal["jobs", "files"]
T = TypeVar("T")

_ID = re.compile("[0-9a-f]{32}")


class Record(BaseModel):
    """Written before anything else in its folder, and never changed."""

    version: int = VERSION
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    created_at: float = Field(default_factory=time.time)


class _Versioned(BaseModel):
    version: int


R = TypeVar("R", bound=Record)


def default_url(application: str) -> str:
    return str(Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "sunray", application))


class Store:
    def __init__(self, url: str, expiry_s: float) -> None:
        self._fs, self._root = fsspec.url_to_fs(url)
        self.expiry_s = expiry_s
        self._strays: dict[Kind, set[str]] = {"jobs": set(), "files": set()}

    async def create(self, kind: Kind, record: Record, data: bytes) -> None:
        folder = f"{kind}/{record.id}"
        await self.make_folder(folder)
        try:
            await self.write(f"{folder}/{RECORD}", record.model_dump_json().encode())
            await self.write(f"{folder}/data", data)
        except BaseException:
            await self.erase(folder)
            raise

    async def record(self, kind: Kind, id: str, shape: type[R]) -> R:
        if not (_ID.fullmatch(id) and (stored := await self.read(f"{kind}/{id}/{RECORD}"))):
            raise missing(kind)
        try:
            if _Versioned.model_validate_json(stored).version > VERSION:
                raise Refusal("newer_format", "A later release of Sunray stored this, and only that can read it.")
            return shape.model_validate_json(stored)
        except ValidationError:
            logger.warning("The record of %s/%s is damaged, so it counts as deleted.", kind, id)
            raise missing(kind) from None

    async def data(self, kind: Kind, id: str) -> bytes:
        if (data := await self.read(f"{kind}/{id}/data")) is None:
            raise missing(kind)
        return data

    async def check_expiry(self, kind: Kind, id: str, since: float) -> None:
        if time.time() > since + self.expiry_s:
            await self.erase(f"{kind}/{id}")
            raise missing(kind)

    async def sweep(self, kind: Kind, look_up: Callable[[str], Awaitable[object]]) -> None:
        """Erases what has expired, and folders that a crash or a late write has left with no record.

        `look_up` erases an expired one itself. A folder with no record goes at the second sweep that finds it so,
        because at the first it may be about to get one.
        """
        earlier, self._strays[kind] = self._strays[kind], set()
        for id in filter(_ID.fullmatch, await self.names(kind)):
            try:
                await look_up(id)
            except Refusal as refusal:
                if refusal.code == "not_found" and id in earlier:
                    await self.erase(f"{kind}/{id}")
                elif refusal.code == "not_found":
                    self._strays[kind].add(id)

    async def make_folder(self, path: str) -> None:
        def make(full: str) -> None:
            self._fs.makedirs(full, exist_ok=True)
            if "local" in self._fs.protocol:
                Path(full).chmod(0o700)

        await self._call(make, path)

    async def read(self, path: str) -> bytes | None:
        return await self._call(self._fs.cat_file, path)

    async def write(self, path: str, data: bytes) -> None:
        """Writes the file whole or not at all. On a disk, a write into a folder that has been erased is dropped."""

        def replace(full: str) -> None:
            self._fs.pipe_file(partial := f"{full}.{uuid.uuid4().hex}.part", data)
            self._fs.mv(partial, full)

        await self._call(replace, path)

    async def names(self, path: str) -> list[str]:
        def listing(full: str) -> list[str]:
            self._fs.invalidate_cache()
            return [name.rstrip("/").rpartition("/")[2] for name in self._fs.ls(full, detail=False)]

        return sorted(name for name in await self._call(listing, path) or [] if not name.endswith(".part"))

    async def erase(self, path: str) -> None:
        await self._call(lambda full: self._fs.rm(full, recursive=True), path)

    async def _call(self, operation: Callable[[str], T], path: str) -> T | None:
        """None if there is no such path."""
        try:
            with suppress(FileNotFoundError):
                return await asyncio.to_thread(operation, f"{self._root.rstrip('/')}/{path}")
        except Exception as error:  # Each of fsspec's stores has exceptions of its own.
            logger.error("The store failed: %r", error)
            raise Refusal("unavailable", "The service's `store` cannot be used. Its log says why.") from None
        return None


def missing(kind: Kind) -> Refusal:
    return Refusal("not_found", f"There is no such {kind[:-1]}. It may have been deleted, or have expired.")
