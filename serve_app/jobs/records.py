"""A job as the store holds it. Any ingress can answer for any job."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from deployments.errors import Refusal
from deployments.results import JobState, JobStatus, Page
from serve_app.files.spool import Data
from serve_app.jobs.catalog import Catalog
from serve_app.jobs.job import Damage, DamagedJob, End, Job, Lease
from serve_app.jobs.store import READS_AT_ONCE, Store
from serve_app.pipeline.callers import Caller

_LEAVING_S = 0.05  # About how long a runner takes from a job's end to its entry's.
_MAX_ADDING_S = 3600  # To store a job's file. A job that is still not in the queue by then was cut off.
_DAMAGED_RECORD = (
    "The job's record is damaged, so the job cannot go on. Its file and its pages are kept in the store, in jobs/{id}. "
    "Submit the file again, and delete this job."
)
_DAMAGED_END = "The record of the job's end is damaged. Its pages are kept, and `retry` ends it again."

M = TypeVar("M", bound=BaseModel)


def id_in(entry: str) -> str:
    return entry.partition("-")[2]


class Records:
    def __init__(self, store: Store) -> None:
        self.store, self.catalog = store, Catalog(store, "jobs", Job)

    async def add(
        self,
        job: Job,
        data: Data,
        beside: Mapping[str, Data] = {},
        claim: Callable[[Job], Awaitable[None]] | None = None,
    ) -> None:
        """`claim` is called before the job is queued, for one that another request may be adding too."""
        await self.store.create("jobs", job, data, beside, may_be_shared=bool(claim))
        if claim:
            await claim(job)
        self.catalog.update(job)
        await self.store.make_folder("queue")
        await self.set_lease(job, Lease())

    async def find(self, id: str, caller: Caller) -> tuple[Job, JobState, End | None]:
        """One of the caller's own."""
        found = await self.look_up(id)
        found[0].check_owner("jobs", caller)
        return found

    async def find_done(self, id: str, caller: Caller) -> Job:
        """One of the caller's own, that has a result."""
        job, state, end = await self.find(id, caller)
        if not end:
            raise Refusal("not_ready", f"The job is {state}. Ask again when its status is `done`.")
        if end.error:
            raise Refusal("job_failed", end.error)
        return job

    async def look_up(self, id: str) -> tuple[Job, JobState, End | None]:
        """Whoever's it is."""
        if not isinstance(job := await self.store.record("jobs", id, Job), DamagedJob):
            self.catalog.update(job)
        lease = await self.lease(job.entry)  # Read first, since a job's end is written before its lease is erased.
        end = _parsed(stored_end := await self.store.read(f"jobs/{id}/end.json"), End)
        if end and not (lease and lease.retry_of == end.at):
            await self.store.check_expiry("jobs", id, end.at + self.store.expiry_s)
            if not isinstance(job, DamagedJob):
                return job, end.state, end
        if isinstance(job, DamagedJob):
            shape, at = (End, end.at) if end else (Damage, job.created_at)
            return job, "failed", shape(at=at, error=_DAMAGED_RECORD.format(id=id), pages_failed=0)
        if stored_end is not None and not lease:
            return job, "failed", Damage(at=job.created_at, error=_DAMAGED_END)
        if not lease:  # It is being added, or the service died while it was.
            await self.store.check_expiry("jobs", id, job.created_at + _MAX_ADDING_S + self.store.expiry_s)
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
            expires_at=int(end.at + self.store.expiry_s) if end and not isinstance(end, Damage) else None,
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

    async def attached(self, job: Job, api: str, shape: type[M]) -> M | None:
        """None if the job came by another API."""
        return await self._read(f"jobs/{job.id}/{api}.json", shape)

    async def reopen(self, job: Job, end: End, beside: Mapping[str, Data]) -> None:
        """Waits for the runner that ended it to leave the queue, or that would erase the new entry."""
        while (lease := await self.lease(job.entry)) and lease.is_held and lease.retry_of != end.at:  # noqa: ASYNC110
            await asyncio.sleep(_LEAVING_S)
        if lease and lease.retry_of == end.at:  # Another request has reopened it.
            return
        for name, content in beside.items():
            await self.store.write(f"jobs/{job.id}/{name}", content)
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
        if (stored := await self.store.read(f"queue/{entry}")) is None:
            return None
        return _parsed(stored, Lease) or Lease()  # Nobody holds one that is damaged.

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
        return _parsed(await self.store.read(path), shape)


def _parsed(stored: bytes | None, shape: type[M]) -> M | None:
    """None also for what is damaged."""
    with suppress(ValidationError):
        return shape.model_validate_json(stored or b"")
    return None
