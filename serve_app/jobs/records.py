"""A job as the store holds it. Any ingress can answer for any job."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Literal, TypeVar

from pydantic import BaseModel, ValidationError

from deployments.errors import Refusal
from deployments.export import FormatName
from deployments.options import Options
from deployments.results import Page
from serve_app.jobs.store import Record, Store
from serve_app.pipeline.spool import Data

LEASE_S = 15  # A job whose lease has not been renewed for so long is taken by another ingress.

_MAX_ADDING_S = 3600  # To store a job's file. A job that is still not in the queue by then was cut off.
_PAGES_AT_ONCE = 32  # When loading a result. A bucket answers slowly, but many at a time.


class Job(Record):
    options: Options  # With the service's defaults filled in, so that a changed config does not change a job halfway.
    format: FormatName
    model: str
    page_count: int

    @property
    def numbers(self) -> list[int]:
        return self.options.page_numbers(self.page_count, self.page_count)

    @property
    def entry(self) -> str:
        """Its name in the queue, which sorts by age."""
        return f"{int(self.created_at * 1000):015d}-{self.id}"


class End(BaseModel):
    at: float
    error: str | None = None
    pages_failed: int | None = None  # Jobs of the first release lack it.


class Lease(BaseModel):
    """What an entry of the queue holds: who is reading that job, and when they last said so."""

    owner: str = ""
    at: float = 0
    pages_failed: int = 0
    waiting_for: str | None = None
    retry_of: float | None = None  # The time of an `End` that no longer counts, since its failed pages are to be read.

    @property
    def is_held(self) -> bool:
        return time.time() < self.at + LEASE_S


M = TypeVar("M", bound=BaseModel)
State = Literal["queued", "running", "done", "failed"]


class Records:
    def __init__(self, store: Store) -> None:
        self.store = store

    async def add(self, job: Job, data: Data) -> None:
        await self.store.create("jobs", job, data)
        await self.store.make_folder("queue")
        await self.set_lease(job, Lease())

    async def find(self, id: str) -> tuple[Job, State, End | None]:
        job = await self.store.record("jobs", id, Job)
        lease = await self.lease(job.entry)  # Read first, since a job's end is written before its lease is erased.
        end = await self._read(f"jobs/{id}/end.json", End)
        if end and not (lease and lease.retry_of == end.at):
            await self.store.check_expiry("jobs", id, end.at)
            return job, "failed" if end.error else "done", end
        if not lease:  # It is being added, or the service died while it was.
            await self.store.check_expiry("jobs", id, job.created_at + _MAX_ADDING_S)
        return job, "running" if lease and lease.is_held else "queued", None

    async def end(self, job: Job, error: str | None, pages_failed: int = 0) -> None:
        end = End(at=time.time(), error=error, pages_failed=pages_failed)
        await self.store.write(f"jobs/{job.id}/end.json", end.model_dump_json().encode())
        await self.dequeue(job.entry)

    async def pages_failed(self, job: Job, end: End) -> int:
        if end.pages_failed is not None:
            return end.pages_failed
        return sum([bool(page.error) async for page in self.saved_pages(job)])

    async def reopen(self, job: Job, end: End) -> None:
        await self.set_lease(job, Lease(retry_of=end.at))

    async def forget_failures(self, job: Job) -> None:
        async for page in self.saved_pages(job):
            if page.error:
                await self.store.erase(f"jobs/{job.id}/page-{page.number}.json")
        await self.store.erase(f"jobs/{job.id}/end.json")

    async def erase(self, job: Job) -> None:
        """The document goes first. If the store refuses that, the job is still whole, and can be deleted again."""
        await self.store.erase(f"jobs/{job.id}")
        await self.dequeue(job.entry)

    async def queue(self) -> list[str]:
        return await self.store.names("queue")

    async def dequeue(self, entry: str) -> None:
        await self.store.erase(f"queue/{entry}")

    async def lease(self, entry: str) -> Lease | None:
        stored = await self.store.read(f"queue/{entry}")
        with suppress(ValidationError):
            return None if stored is None else Lease.model_validate_json(stored)
        return Lease()  # It is damaged, as after a power cut, so nobody holds it.

    async def set_lease(self, job: Job, lease: Lease) -> None:
        await self.store.write(f"queue/{job.entry}", lease.model_dump_json().encode())

    async def finished(self, job: Job) -> set[int]:
        names = await self.store.names(f"jobs/{job.id}")
        return {int(name.removeprefix("page-").removesuffix(".json")) for name in names if name.startswith("page-")}

    async def save(self, job: Job, page: Page) -> None:
        await self.store.write(f"jobs/{job.id}/page-{page.number}.json", page.model_dump_json().encode())

    async def page(self, job: Job, number: int) -> Page:
        if not (page := await self.whole_page(job, number)):
            raise Refusal("not_ready", f"Page {number} has not been read.")
        return page

    async def whole_page(self, job: Job, number: int) -> Page | None:
        return await self._read(f"jobs/{job.id}/page-{number}.json", Page)

    async def pages(self, job: Job) -> list[Page]:
        pages = [page async for page in self.saved_pages(job)]
        if missing := set(job.numbers).difference(page.number for page in pages):
            raise Refusal("not_ready", f"Page {min(missing)} is missing from the store. `retry` reads it again.")
        return pages

    async def saved_pages(self, job: Job) -> AsyncIterator[Page]:
        """Those that are whole, in order."""
        numbers = sorted(await self.finished(job))
        for start in range(0, len(numbers), _PAGES_AT_ONCE):
            batch = numbers[start : start + _PAGES_AT_ONCE]
            for page in filter(None, await asyncio.gather(*(self.whole_page(job, number) for number in batch))):
                yield page

    async def _read(self, path: str, shape: type[M]) -> M | None:
        """None also for what a power cut has left half-written."""
        with suppress(ValidationError):
            return shape.model_validate_json(await self.store.read(path) or b"")
        return None
