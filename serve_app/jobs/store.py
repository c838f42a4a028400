"""Where jobs and uploaded files are kept: a folder, or any fsspec URL. docs/jobs.md gives the layout."""

import asyncio
import errno
import logging
import re
import time
import uuid
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Literal, Self, TypeVar

from pydantic import BaseModel, Field, ValidationError

from deployments.errors import Refusal
from deployments.settings import DEFAULT_KEY
from serve_app.files.spool import Data
from serve_app.jobs.filesystem import Filesystem
from serve_app.pipeline.callers import Caller

logger = logging.getLogger("ray.serve")

VERSION = 1
RECORD = "record.json"
READS_AT_ONCE = 32  # A bucket answers slowly, but many at a time.

Kind = Literal["jobs", "files"]
T = TypeVar("T")

_ID = re.compile("[0-9a-f]{32}")


class Record(BaseModel):
    """Written before anything else in its folder, and never changed."""

    version: int = VERSION
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    created_at: float = Field(default_factory=time.time)
    owner: str = DEFAULT_KEY  # The name of the key that stored it.

    @property
    def entry(self) -> str:
        """Its name in the queue and its place in a listing, which sorts by age."""
        return f"{int(self.created_at * 1000):015d}-{self.id}"

    def check_owner(self, kind: Kind, caller: Caller) -> None:
        """To another key, it is as if it were not there."""
        if self.owner != caller.key:
            raise missing(kind)

    @classmethod
    def stand_in(cls, id: str, damaged: bytes) -> Self | None:
        """For a record that cannot be read. With none, what it describes counts as deleted."""
        return None


class _Versioned(BaseModel):
    version: int


R = TypeVar("R", bound=Record)


class Store:
    def __init__(self, url: str, expiry_s: float) -> None:
        self._files = Filesystem(url)
        self.expiry_s = expiry_s
        self._strays: dict[Kind, set[str]] = {"jobs": set(), "files": set()}
        self._damaged: set[str] = set()  # So that each is logged once.

    def check_bucket(self) -> None:
        if bucket := self._files.missing_bucket():
            raise RuntimeError(f"The bucket {bucket!r}, which `store` names, does not exist.")

    async def create(
        self, kind: Kind, record: Record, data: Data, beside: Mapping[str, Data] = {}, may_be_shared: bool = False
    ) -> None:
        """`beside` has more files for its folder, by name.

        A folder that `may_be_shared` with another request is left to the sweep if this one fails.
        """
        folder = f"{kind}/{record.id}"
        await self.make_folder(folder)
        try:
            await self.write(f"{folder}/{RECORD}", record.model_dump_json().encode())
            for name, content in {"data": data, **beside}.items():
                await self.write(f"{folder}/{name}", content)
        except BaseException:
            if not may_be_shared:
                with suppress(Refusal):  # The sweep will find it.
                    await self.erase(folder)
            raise

    async def record(self, kind: Kind, id: str, shape: type[R]) -> R:
        if not _ID.fullmatch(id) or (stored := await self.read(f"{kind}/{id}/{RECORD}")) is None:
            raise missing(kind)
        try:
            if _Versioned.model_validate_json(stored).version > VERSION:
                raise Refusal("newer_format", "A later release of Sunray stored this, and only that can read it.")
            return shape.model_validate_json(stored)
        except ValidationError:
            if id not in self._damaged:
                logger.warning("%s/%s/%s in the store is damaged.", kind, id, RECORD)
                self._damaged.add(id)
        if not (stand_in := shape.stand_in(id, stored)):
            raise missing(kind)
        return stand_in

    async def data(self, kind: Kind, id: str, name: str = "data") -> Data:
        if (data := await _call(self._files.spool, f"{kind}/{id}/{name}")) is None:
            raise missing(kind)
        return data

    async def check_expiry(self, kind: Kind, id: str, expires_at: float) -> None:
        if time.time() > expires_at:
            await self.erase(f"{kind}/{id}")
            raise missing(kind)

    async def sweep(self, kind: Kind, look_up: Callable[[str], Awaitable[object]]) -> None:
        """Erases what has expired, and folders that a crash or a late write has left with no record.

        `look_up` erases an expired one itself. A folder with no record goes at the second sweep that finds it so,
        because at the first it may be about to get one.
        """
        earlier, self._strays[kind] = self._strays[kind], set()
        for id in await self.ids(kind):
            try:
                await look_up(id)
            except Refusal as refusal:
                if refusal.code == "not_found" and id in earlier:
                    await self.erase(f"{kind}/{id}")
                elif refusal.code == "not_found":
                    self._strays[kind].add(id)

    async def ids(self, kind: Kind) -> list[str]:
        return list(filter(_ID.fullmatch, await self.names(kind)))

    async def sweep_parts(self) -> None:
        await _call(self._files.erase_old_parts)

    async def make_folder(self, path: str) -> None:
        await _call(self._files.make_folder, path)

    async def read(self, path: str) -> bytes | None:
        return await _call(self._files.read, path)

    async def write(self, path: str, data: Data) -> None:
        await _call(self._files.write, path, data)

    async def write_once(self, path: str, data: bytes) -> bytes | None:
        return await _call(self._files.write_once, path, data)

    async def has_disk_for(self, size: int) -> bool:
        return await _call(self._files.has_disk_for, size)

    async def names(self, path: str) -> list[str]:
        return await _call(self._files.names, path)

    async def erase(self, path: str) -> None:
        await _call(self._files.erase, path)


async def _call(operation: Callable[..., T], *arguments: object) -> T:
    try:
        return await asyncio.to_thread(operation, *arguments)
    except Exception as error:  # Each of fsspec's stores has exceptions of its own.
        logger.error("The store failed: %r", error)
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise Refusal("storage_full", "The service's disk is full. Try again later.") from None
        raise Refusal("unavailable", "The service's `store` cannot be used. Its log says why.") from None


@contextmanager
def unless_gone() -> Iterator[None]:
    """Passes over what has been deleted, has expired or is a later release's. A store that fails is still an error."""
    try:
        yield
    except Refusal as refusal:
        if refusal.code not in ("not_found", "newer_format"):
            raise


def missing(kind: Kind) -> Refusal:
    return Refusal("not_found", f"There is no such {kind[:-1]}. It may have been deleted, or have expired.")
