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
from serve_app.jobs.job import LEASE_S, DamagedJob, Job, Lease
from serve_app.jobs.locks import Locks, lost_password
from serve_app.jobs.reading import JobReading
from serve_app.jobs.records import Records, id_in
from serve_app.jobs.webhooks import Webhooks
from serve_app.pipeline.callers import Caller
from serve_app.pipeline.fair_semaphore import FairSemaphore
from serve_app.pipeline.pipeline import Pipeline
from serve_app.pipeline.router import Upload

logger = logging.getLogger("ray.serve")

_POLL_S = 2  # For jobs that another ingress has added or dropped.
_RENEW_S = LEASE_S / 5  # So that a few late renewals do not lose the lease.
_MAX_FAULTS = 3  # Unexpected errors, after which a job fails. An outage is none: a job waits that out.
_FAULT_PAUSE_S = 2  # Before the next try.
_MAX_FAULT = 300  # Characters of its message that are kept.
_OUTAGES = ("unavailable", "storage_full")


class _Taken(Exception):
    """Another ingress has the job, or it has been deleted."""


class Runner:
    def __init__(self, pipeline: Pipeline, records: Records, webhooks: Webhooks, locks: Locks) -> None:
        self._pipeline, self._records, self._webhooks, self._locks = pipeline, records, webhooks, locks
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

    async def load(self, job: Job, options: Options, password: str | None = None, as_sent: bool = False) -> Upload:
        """With `as_sent`, never an unlocked copy."""
        await self._loading.acquire(job.owner)
        try:
            data, password = await self._locks.source(job, password, as_sent)
            return await self._pipeline.accept(data, options, Caller(job.owner), password)
        except Refusal as refusal:
            raise lost_password() if refusal.code == "password_required" else refusal from None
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
            if isinstance(job, DamagedJob):  # It keeps its place, and goes on if its record is restored.
                return None
            if end:
                await self._locks.erase_unlocked(job)
                await self._webhooks.announce(job, end)  # Its runner died just after the end.
            elif job.entry == entry:
                return job, lease
            elif not await self._records.lease(job.entry):
                # Two requests added the same job at once. The other's record stands, but it may have got no further.
                await self._records.set_lease(job, Lease())
        except Refusal as refusal:
            if refusal.code != "not_found":
                return None
        except Exception as error:  # It must not keep the later jobs from starting.
            logger.error("A job could not be taken (%s).", type(error).__name__)
            return None
        await self._records.dequeue(entry)
        return None

    async def _work_on(self, job: Job, lease: Lease) -> None:
        """A job that is interrupted stays in the queue, and is taken again when its lease has run out."""
        reading = JobReading(job, self._pipeline, self._records, self._alone)
        task = asyncio.create_task(self._read(job, reading, lease))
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
            await self._locks.erase_unlocked(job)
            await self._webhooks.announce(job, await self._records.end(job, failure, len(reading.errors)))
            await self._records.dequeue(job.entry)
        except _Taken:
            pass
        except Exception as error:
            logger.warning("A job was interrupted (%s).", getattr(error, "code", type(error).__name__))
            with suppress(Refusal, _Taken):
                await self._note_interruption(job, reading, error)
        finally:
            task.cancel()

    async def _note_interruption(self, job: Job, reading: JobReading, error: Exception) -> None:
        if isinstance(error, Refusal) and error.code in _OUTAGES:
            reading.waiting_for = f"Another try. {error}"
            return await self._renew(job, reading)
        lease = await self._own_lease(job)
        fault = f"{type(error).__name__}: {error}"[:_MAX_FAULT].encode(errors="replace").decode()
        news = {"faults": [*lease.faults, fault], "waiting_for": f"Another try. {fault}"}
        return await self._records.set_lease(job, lease.model_copy(update=news).ending_in(_FAULT_PAUSE_S))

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

    async def _read(self, job: Job, reading: JobReading, lease: Lease) -> str | None:
        """Returns why the job failed, if it did."""
        if len(lease.faults) >= _MAX_FAULTS:
            return f"The job was given up after {_MAX_FAULTS} unexpected errors. The last was {lease.faults[-1]}"
        if lease.retry_of is not None:
            await self._records.forget_failures(job)
        if missing := await reading.missing_pages():
            try:
                upload = await self._load_for_reading(job)
            except Refusal as refusal:
                if refusal.code in _OUTAGES:
                    raise
                return refusal.message
            await self._own_lease(job)  # If another runner took it at the same time, that shows by now.
            await reading.read(upload, missing)
        if not await self._records.finished(job) >= set(job.numbers):
            raise Refusal("unavailable", "The store has lost a page that it took.")
        if len(reading.errors) == len(job.numbers):
            return f"No page could be read: {reading.errors[job.numbers[-1]]}"
        return None

    async def _load_for_reading(self, job: Job) -> Upload:
        upload = await self.load(job, FORMATS[job.format].options(job.options))
        if self._pipeline.settings.engine == "embedded" and not upload.file.is_native:
            # It finds lines anyway, and a PDF may be asked for later.
            return replace(upload, options=upload.options.model_copy(update={"lines": True}))
        return upload
