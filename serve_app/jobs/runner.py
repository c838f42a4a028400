"""Takes jobs from the queue and reads them. Every ingress runs one.

Object stores have no locks, so two runners may take the same job. A few pages are then read twice, until one runner
sees the other's lease.
"""

import asyncio
import logging
import time
import uuid
from contextlib import aclosing, suppress
from functools import partial

from deployments.errors import Refusal
from deployments.export import FORMATS
from deployments.options import Options
from serve_app.jobs.records import LEASE_S, Job, Lease, Records
from serve_app.pipeline import Pipeline
from serve_app.pipeline.router import Upload

logger = logging.getLogger("ray.serve")

_POLL_S = 2  # For jobs that another ingress has added or dropped.
_RENEW_S = LEASE_S / 5  # So that a few late renewals do not lose the lease.


class Runner:
    def __init__(self, pipeline: Pipeline, records: Records) -> None:
        self._pipeline, self._records = pipeline, records
        self._name = uuid.uuid4().hex
        self._running: dict[str, asyncio.Task[None]] = {}
        self._loading = asyncio.Lock()  # A file is in this process's memory while it is loaded.
        self._queue_changed = asyncio.Event()

    def wake(self) -> None:
        self._queue_changed.set()

    def cancel(self, job: Job) -> None:
        if task := self._running.get(job.entry):
            task.cancel()

    async def run(self) -> None:
        try:
            while True:
                self._queue_changed.clear()
                try:
                    await self._take_jobs()
                except Exception as error:
                    logger.error("The queue of jobs could not be read: %r", error)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._queue_changed.wait(), _POLL_S)
        finally:
            for task in self._running.values():
                task.cancel()

    async def load(self, job: Job, options: Options) -> Upload:
        async with self._loading:
            return await self._pipeline.accept(await self._records.store.data("jobs", job.id), options)

    async def _take_jobs(self) -> None:
        for entry in await self._records.queue():
            if len(self._running) >= self._pipeline.limiter.size:
                return
            if entry not in self._running and (job := await self._free_job(entry)):
                await self._records.set_lease(job, Lease(owner=self._name, at=time.time()))
                self._running[entry] = task = asyncio.create_task(self._work_on(job))
                task.add_done_callback(partial(self._forget, entry))

    def _forget(self, entry: str, _: object) -> None:
        del self._running[entry]
        self.wake()

    async def _free_job(self, entry: str) -> Job | None:
        try:
            if not (lease := await self._records.lease(entry)) or lease.is_held:
                return None
            job, _, end = await self._records.find(entry.partition("-")[2])
            if not end:
                return job
        except Refusal as refusal:
            if refusal.code != "not_found":
                return None
        await self._records.dequeue(entry)
        return None

    async def _work_on(self, job: Job) -> None:
        """A job that is interrupted stays in the queue, and is taken again when its lease has run out."""
        reading = asyncio.create_task(self._read(job))
        try:
            while await _is_still_running(reading, _RENEW_S):
                lease = await self._records.lease(job.entry)
                if not lease or lease.owner != self._name:  # Deleted, or another ingress has it.
                    return
                await self._records.store.record("jobs", job.id, Job)  # Our last renewal may have undone a deletion.
                await self._records.set_lease(job, Lease(owner=self._name, at=time.time()))
            await self._records.end(job, reading.result())
        except Exception as error:
            logger.warning("A job was interrupted (%s).", getattr(error, "code", type(error).__name__))
        finally:
            reading.cancel()

    async def _read(self, job: Job) -> str | None:
        """Returns why the job failed, if it did."""
        options = FORMATS[job.format].options(job.options)
        if self._pipeline.settings.engine == "embedded":  # It finds lines anyway, and a PDF may be asked for later.
            options = options.model_copy(update={"lines": True})
        try:
            upload = await self.load(job, options)
        except Refusal as refusal:
            if refusal.code == "unavailable":
                raise
            return refusal.message

        async def read(number: int) -> None:
            page = await self._pipeline.read_page(upload, number)
            if page.error_code == "unavailable":  # No fault of the page's.
                raise Refusal("unavailable", str(page.error))
            await self._records.save(job, page)

        finished = {n for n in await self._records.finished(job) if await self._records.whole_page(job, n)}
        work = [partial(read, number) for number in upload.numbers if number not in finished]
        async with aclosing(self._pipeline.limiter.in_order(work)) as results:
            async for _ in results:
                pass
        for number in upload.numbers:
            if not (error := (await self._records.page(job, number)).error):
                return None
        return f"No page could be read: {error}"


async def _is_still_running(task: asyncio.Task[str | None], after_s: float) -> bool:
    _, pending = await asyncio.wait([task], timeout=after_s)
    return bool(pending)
