"""Takes jobs from the queue and reads them. Every ingress runs one.

Object stores have no locks, so two runners may take the same job. A few pages are then read twice, until one runner
sees the other's lease.
"""

import asyncio
import logging
import time
import uuid
from contextlib import suppress
from dataclasses import replace
from functools import partial

from deployments.errors import Refusal
from deployments.export import FORMATS
from deployments.options import Options
from serve_app.jobs.reading import JobReading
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
        self._loading = asyncio.Lock()  # A file is on this node's disk while it is loaded.
        self._alone = asyncio.Lock()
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
            if entry not in self._running and (free := await self._free_job(entry)):
                job, lease = free[0], free[1].model_copy(update={"owner": self._name, "at": time.time()})
                await self._records.set_lease(job, lease)
                self._running[entry] = task = asyncio.create_task(self._work_on(job, lease))
                task.add_done_callback(partial(self._forget, entry))

    def _forget(self, entry: str, _: object) -> None:
        del self._running[entry]
        self.wake()

    async def _free_job(self, entry: str) -> tuple[Job, Lease] | None:
        try:
            if not (lease := await self._records.lease(entry)) or lease.is_held:
                return None
            job, _, end = await self._records.find(entry.partition("-")[2])
            if not end:
                return job, lease
        except Refusal as refusal:
            if refusal.code != "not_found":
                return None
        await self._records.dequeue(entry)
        return None

    async def _work_on(self, job: Job, lease: Lease) -> None:
        """A job that is interrupted stays in the queue, and is taken again when its lease has run out."""
        reading = JobReading(job, self._pipeline, self._records, self._alone)
        task = asyncio.create_task(self._read(job, reading, is_retry=lease.retry_of is not None))
        task.add_done_callback(lambda _: reading.changed.set())
        try:
            while not task.done():
                with suppress(TimeoutError):
                    await asyncio.wait_for(reading.changed.wait(), _RENEW_S)
                reading.changed.clear()
                if not (task.done() or await self._renew(job, reading)):
                    return
            await self._records.end(job, task.result(), len(reading.errors))
        except Exception as error:
            logger.warning("A job was interrupted (%s).", getattr(error, "code", type(error).__name__))
            if isinstance(error, Refusal) and error.code == "unavailable":
                reading.waiting_for = f"Another try. {error}"
                with suppress(Refusal):
                    await self._renew(job, reading)
        finally:
            task.cancel()

    async def _renew(self, job: Job, reading: JobReading) -> bool:
        """False if the job has been deleted, or another ingress has it."""
        lease = await self._records.lease(job.entry)
        if not lease or lease.owner != self._name:
            return False
        await self._records.store.record("jobs", job.id, Job)  # Our last renewal may have undone a deletion.
        waiting_for = reading.waiting_for or (None if await self._is_ready() else "A reader to start.")
        news = {"at": time.time(), "pages_failed": len(reading.errors), "waiting_for": waiting_for}
        await self._records.set_lease(job, lease.model_copy(update=news))
        return True

    async def _is_ready(self) -> bool:
        with suppress(Refusal):
            readiness = await self._pipeline.readiness()
            return readiness.ready and readiness.readers > 0
        return False

    async def _read(self, job: Job, reading: JobReading, is_retry: bool) -> str | None:
        """Returns why the job failed, if it did."""
        options = FORMATS[job.format].options(job.options)
        if is_retry:
            await self._records.forget_failures(job)
        try:
            upload = await self.load(job, options)
        except Refusal as refusal:
            if refusal.code == "unavailable":
                raise
            return refusal.message
        if self._pipeline.settings.engine == "embedded" and not upload.file.is_office:
            # It finds lines anyway, and a PDF may be asked for later.
            upload = replace(upload, options=upload.options.model_copy(update={"lines": True}))
        await reading.read(upload)
        if not await self._records.finished(job) >= set(upload.numbers):
            raise Refusal("unavailable", "The store has lost a page that it took.")
        if len(reading.errors) == len(upload.numbers):
            return f"No page could be read: {reading.errors[upload.numbers[-1]]}"
        return None
