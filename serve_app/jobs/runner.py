"""Takes jobs from the queue and reads them. Every ingress runs one.

Object stores have no locks, so two runners may take the same job. A few pages are then read twice, until one runner
sees the other's lease.
"""

import asyncio
import logging
import time
import uuid
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial

from deployments.errors import Refusal
from deployments.export import FORMATS
from deployments.options import Options
from serve_app.jobs.reading import JobReading
from serve_app.jobs.records import LEASE_S, Job, Lease, Records, id_in
from serve_app.jobs.webhooks import Webhooks
from serve_app.pipeline.callers import Caller
from serve_app.pipeline.fair_semaphore import FairSemaphore
from serve_app.pipeline.pipeline import Pipeline
from serve_app.pipeline.router import Upload

logger = logging.getLogger("ray.serve")

_POLL_S = 2  # For jobs that another ingress has added or dropped.
_RENEW_S = LEASE_S / 5  # So that a few late renewals do not lose the lease.


class _Taken(Exception):
    """Another ingress has the job, or it has been deleted."""


class Runner:
    def __init__(self, pipeline: Pipeline, records: Records, webhooks: Webhooks) -> None:
        self._pipeline, self._records, self._webhooks = pipeline, records, webhooks
        self._name = uuid.uuid4().hex
        self._running: dict[str, asyncio.Task[None]] = {}
        self._running_by_key = Counter[str]()
        self._loading = FairSemaphore(1)  # A file is on this node's disk while it is loaded.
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
        await self._loading.acquire(job.owner)
        try:
            return await self._pipeline.accept(
                await self._records.store.data("jobs", job.id), options, Caller(job.owner)
            )
        finally:
            self._loading.release()

    async def _take_jobs(self) -> None:
        """As many of each key's as can have a page in flight, so that no key's jobs wait behind another's."""
        for entry, owner in await self._records.queued():
            if self._running_by_key[owner] >= self._pipeline.limiter.size:
                continue
            if entry not in self._running and (free := await self._free_job(entry)):
                job, lease = free[0], free[1].model_copy(update={"owner": self._name, "at": time.time()})
                await self._records.set_lease(job, lease)
                self._running[entry] = task = asyncio.create_task(self._work_on(job, lease))
                self._running_by_key[job.owner] += 1
                task.add_done_callback(partial(self._forget, job))

    def _forget(self, job: Job, _: object) -> None:
        del self._running[job.entry]
        self._running_by_key[job.owner] -= 1
        self.wake()

    async def _free_job(self, entry: str) -> tuple[Job, Lease] | None:
        try:
            if not (lease := await self._records.lease(entry)) or lease.is_held:
                return None
            job, _, end = await self._records.look_up(id_in(entry))
            if end:
                await self._webhooks.announce(job, end)  # Its runner died just after the end.
            elif job.entry == entry:
                return job, lease
            elif not await self._records.lease(job.entry):
                # Two requests added the same job at once. The other's record stands, but it may have got no further.
                await self._records.set_lease(job, Lease())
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
                if not task.done():
                    await self._renew(job, reading)
            failure = task.result()
            await self._own_lease(job)  # So that a job which two runners took ends once.
            await self._webhooks.announce(job, await self._records.end(job, failure, len(reading.errors)))
            await self._records.dequeue(job.entry)
        except _Taken:
            pass
        except Exception as error:
            logger.warning("A job was interrupted (%s).", getattr(error, "code", type(error).__name__))
            if isinstance(error, Refusal) and error.code == "unavailable":
                reading.waiting_for = f"Another try. {error}"
                with suppress(Refusal, _Taken):
                    await self._renew(job, reading)
        finally:
            task.cancel()

    async def _own_lease(self, job: Job) -> Lease:
        lease = await self._records.lease(job.entry)
        if not lease or lease.owner != self._name:
            raise _Taken
        # Our last renewal may have undone a deletion.
        if (await self._records.store.record("jobs", job.id, Job)).entry != job.entry:
            raise _Taken
        return lease

    async def _renew(self, job: Job, reading: JobReading) -> None:
        lease = await self._own_lease(job)
        waiting_for = reading.waiting_for or (None if await self._is_ready() else "A reader to start.")
        news = {"at": time.time(), "pages_failed": len(reading.errors), "waiting_for": waiting_for}
        await self._records.set_lease(job, lease.model_copy(update=news))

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
        if self._pipeline.settings.engine == "embedded" and not upload.file.is_native:
            # It finds lines anyway, and a PDF may be asked for later.
            upload = replace(upload, options=upload.options.model_copy(update={"lines": True}))
        await self._own_lease(job)  # If another runner took it at the same time, that shows by now.
        await reading.read(upload)
        if not await self._records.finished(job) >= set(upload.numbers):
            raise Refusal("unavailable", "The store has lost a page that it took.")
        if len(reading.errors) == len(upload.numbers):
            return f"No page could be read: {reading.errors[upload.numbers[-1]]}"
        return None
