"""Uploads that a later request names. They are in the store, where every ingress finds them."""

from serve_app.files.spool import Data, size_of
from serve_app.jobs.room import Room
from serve_app.jobs.store import Record, Store
from serve_app.pipeline.callers import Caller


class File(Record):
    name: str
    size: int
    expiry_s: float | None = None  # If its sender chose one.

    def expires_at(self, store: Store) -> float:
        return self.created_at + min(store.expiry_s, self.expiry_s or store.expiry_s)


async def add(store: Store, room: Room, name: str, data: Data, caller: Caller, expiry_s: float | None) -> File:
    file = File(name=name, size=size_of(data), owner=caller.key, expiry_s=expiry_s)
    async with room.taken(file.size, file.id):
        await store.create("files", file, data)
    return file


async def find(store: Store, id: str, caller: Caller) -> File:
    """One of the caller's own."""
    (file := await look_up(store, id)).check_owner("files", caller)
    return file


async def look_up(store: Store, id: str) -> File:
    """Whoever's it is."""
    file = await store.record("files", id, File)
    await store.check_expiry("files", id, file.expires_at(store))
    return file


async def content(store: Store, file: File) -> Data:
    return await store.data("files", file.id)
