"""Letting files into the store, while its disk and `max_store_mb` have room for them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from deployments.errors import Refusal
from serve_app.jobs.catalog import Catalog
from serve_app.jobs.store import Record, Store


class _Sized(Record):
    size: int = 0  # Jobs of the first two releases lack it.


class Room:
    def __init__(self, store: Store, max_store_mb: float | None) -> None:
        self._store, self._max_mb = store, max_store_mb
        self._catalogs = Catalog(store, "jobs", _Sized), Catalog(store, "files", _Sized)
        self._arriving: list[tuple[str, int]] = []  # The id and size of each that is being written.
        self._lock = asyncio.Lock()

    async def check(self, size: int, id: str = "") -> None:
        """`id` is that of the job or the file, if it has one yet."""
        arriving = dict(self._arriving)
        if not await self._store.has_disk_for(size + sum(arriving.values())):
            raise Refusal("storage_full", "The disk of the service's `store` is nearly full. Try again later.")
        if not self._max_mb:
            return
        if size > (limit := self._max_mb * 2**20):
            raise Refusal("file_too_large", f"The whole store holds {self._max_mb:g} MB (`max_store_mb`).")
        if sum((await self._stored() | arriving | {id: size}).values()) > limit:
            raise Refusal(
                "storage_full",
                f"The store would hold over {self._max_mb:g} MB (`max_store_mb`). "
                "Delete jobs or files, or try again when some have expired.",
            )

    @asynccontextmanager
    async def taken(self, size: int, id: str) -> AsyncIterator[None]:
        """Held while the file is being written."""
        async with self._lock:
            await self.check(size, id)
            self._arriving.append((id, size))
        try:
            yield
        finally:
            self._arriving.remove((id, size))

    async def _stored(self) -> dict[str, int]:
        records = [record for catalog in self._catalogs for record in await catalog.records(await catalog.refresh())]
        return {record.id: record.size for record in records}
