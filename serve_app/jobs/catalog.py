"""Who stored what, and when. The store has no index, so each ingress reads every record once, and remembers it."""

import asyncio
from collections.abc import Iterable
from typing import Generic, TypeVar

from serve_app.jobs.store import READS_AT_ONCE, Kind, Record, Store, unless_gone
from serve_app.pipeline.callers import Caller

R = TypeVar("R", bound=Record)


class Catalog(Generic[R]):
    def __init__(self, store: Store, kind: Kind, shape: type[R]) -> None:
        self._store, self._kind, self._shape = store, kind, shape
        self._known: dict[str, R] = {}

    async def records(self, ids: Iterable[str]) -> list[R]:
        """Leaves out those that are gone, or that this release cannot read."""
        wanted = list(ids)
        unknown = [id for id in wanted if id not in self._known]
        for start in range(0, len(unknown), READS_AT_ONCE):
            await asyncio.gather(*map(self._learn, unknown[start : start + READS_AT_ONCE]))
        return [self._known[id] for id in wanted if id in self._known]

    async def of(self, caller: Caller) -> list[R]:
        """The newest first. Some may have expired."""
        caller.check_may_list()
        own = (record for record in await self.records(await self.refresh()) if record.owner == caller.key)
        return sorted(own, key=lambda record: record.entry, reverse=True)

    async def refresh(self) -> list[str]:
        """Forgets what has left the store, and returns the ids that are there."""
        ids = await self._store.ids(self._kind)
        self._known = {id: self._known[id] for id in ids if id in self._known}
        return ids

    def update(self, record: R) -> None:
        """A job that was deleted comes back under the same id if it has an `Idempotency-Key`."""
        if record.id in self._known:
            self._known[record.id] = record

    async def _learn(self, id: str) -> None:
        with unless_gone():
            record = await self._store.record(self._kind, id, self._shape)
            self._known[id] = record
