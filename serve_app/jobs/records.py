"""A job as the store holds it. Any ingress can answer for any job."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from deployments.errors import Refusal
from deployments.export import FormatName
from deployments.options import Options
from deployments.results import JobState, JobStatus, Page
from serve_app.files.spool import Data
from serve_app.jobs.catalog import Catalog
from serve_app.jobs.store import READS_AT_ONCE, Record, Store
from serve_app.pipeline.callers import Caller

LEASE_S = 15  # A job whose lease has not been renewed for so long is taken by another ingress.

_LEAVING_S = 0.05  # About how long a runner takes from a job's end to its entry's.
_MAX_ADDING_S = 3600  # To store a job's file. A job that is still not in the queue by then was cut off.


class Job(Record):
    options: Options  # With the service's defaults filled in, so that a changed config does not change a job halfway.
    format: FormatName
    model: str
    page_count: int
    sha256: str | None = None  # Of the file as it was sent. Jobs of the first two releases lack it.
    name: str | None = None
    webhook: str | None = None

    @property
    def numbers(self) -> list[int]:
        return self.options.page_numbers(self.page_count, self.page_count)


class End(BaseModel):
    at: float
    error: str | None = None
    pages_failed: int | None = None  # Jobs of the first release lack it.

    @property
    def state(self) -> JobState:
        return "failed" if self.error else "done"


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


def id_in(entry: str) -> str:
    return entry.partition("-")[2]


class Records:
    def __init__(self, store: Store) -> None:
        self.store, self.catalog = store, Catalog(store, "jobs", Job)

    async def add(self, job: Job, data: Data, may_be_shared: bool = False) -> None:
        await self.store.create("jobs", job, data, may_be_shared)
        self.catalog.update(job)
        await self.store.make_folder("queue")
        await self.set_lease(job, Lease())

    async def find(self, id: str, caller: Caller) -> tuple[Job, JobState, End | None]:
        """One of the caller's own."""
        found = await self.look_up(id)
        found[0].check_owner("jobs", caller)
        return found

    async def look_up(self, id: str) -> tuple[Job, JobState, End | None]:
        """Whoever's it is."""
        self.catalog.update(job := await self.store.record("jobs", id, Job))
        lease = await self.lease(job.entry)  # Read first, since a job's end is written before its lease is erased.
        end = await self._read(f"jobs/{id}/end.json", End)
        if end and not (lease and lease.retry_of == end.at):
            await self.store.check_expiry("jobs", id, end.at)
            return job, end.state, end
        if not lease:  # It is being added, or the service died while it was.
            await self.store.check_expiry("jobs", id, job.created_at + _MAX_ADDING_S)
        return job, "running" if lease and lease.is_held else "queued", None

    async def status(self, job: Job, state: JobState, end: End | None) -> JobStatus:
        lease = (None if end else await self.lease(job.entry)) or Lease()
        return JobStatus(
            id=job.id,
            name=job.name,
            status=state,
            pages_done=len(await self.finished(job)),
            pages_failed=await self.pages_failed(job, end) if end else lease.pages_failed,
            pages_total=len(job.numbers),
            page_count=job.page_count,
            waiting_for=lease.waiting_for,
            error=end.error if end else None,
            webhook=job.webhook,
            created_at=int(job.created_at),
            expires_at=int(end.at + self.store.expiry_s) if end else None,
        )

    async def end(self, job: Job, error: str | None, pages_failed: int = 0) -> End:
        """The job stays in the queue until its end has been announced."""
        end = End(at=time.time(), error=error, pages_failed=pages_failed)
        await self.store.write(f"jobs/{job.id}/end.json", end.model_dump_json().encode())
        return end

    async def pages_failed(self, job: Job, end: End) -> int:
        if end.pages_failed is not None:
            return end.pages_failed
        return sum([bool(page.error) async for page in self.saved_pages(job)])

    async def attach(self, job: Job, api: str, request: BaseModel) -> None:
        await self.store.write(f"jobs/{job.id}/{api}.json", request.model_dump_json().encode())

    async def attached(self, job: Job, api: str, shape: type[M]) -> M | None:
        """None if the job came by another API."""
        return await self._read(f"jobs/{job.id}/{api}.json", shape)

    async def reopen(self, job: Job, end: End) -> None:
        """Waits for the runner that ended it to leave the queue, or that would erase the new entry."""
        while (lease := await self.lease(job.entry)) and lease.is_held and lease.retry_of != end.at:  # noqa: ASYNC110
            await asyncio.sleep(_LEAVING_S)
        if lease and lease.retry_of == end.at:  # Another request has reopened it.
            return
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

    async def queued(self) -> list[tuple[str, str]]:
        """Each entry of the queue, with its owner. That is empty if the job is gone."""
        entries = await self.queue()
        owners = {job.id: job.owner for job in await self.catalog.records(map(id_in, entries))}
        return [(entry, owners.get(id_in(entry), "")) for entry in entries]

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
        for start in range(0, len(numbers), READS_AT_ONCE):
            batch = numbers[start : start + READS_AT_ONCE]
            for page in filter(None, await asyncio.gather(*(self.whole_page(job, number) for number in batch))):
                yield page

    async def _read(self, path: str, shape: type[M]) -> M | None:
        """None also for what a power cut has left half-written."""
        with suppress(ValidationError):
            return shape.model_validate_json(await self.store.read(path) or b"")
        return None
