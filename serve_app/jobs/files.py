"""Uploads that a later request names. They are in the store, where every ingress finds them."""

from serve_app.jobs.store import Record, Store
from serve_app.pipeline.spool import Data


class File(Record):
    name: str
    size: int


async def find(store: Store, id: str) -> File:
    file = await store.record("files", id, File)
    await store.check_expiry("files", id, file.created_at)
    return file


async def content(store: Store, id: str) -> Data:
    return await store.data("files", (await find(store, id)).id)
