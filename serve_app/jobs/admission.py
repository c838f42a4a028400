"""Letting jobs into the queue, up to the service's `max_jobs` and their key's."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from deployments.errors import Refusal
from deployments.settings import Settings
from serve_app.jobs.job import Job
from serve_app.jobs.records import Records, id_in


class JobAdmission:
    def __init__(self, settings: Settings, records: Records) -> None:
        self._settings, self._records = settings, records
        self._adding: list[Job] = []  # Those that are on their way to the queue.
        self._lock = asyncio.Lock()

    async def check_room(self, key: str, id: str = "") -> None:
        """For one more of this key's jobs. `id` is that job's, if it has one yet."""
        adding = {job.id: job.owner for job in self._adding}
        owners = {id_in(entry): owner for entry, owner in await self._records.queued()} | adding
        self._check(key, [owner for other, owner in owners.items() if other != id])

    @asynccontextmanager
    async def place(self, job: Job) -> AsyncIterator[None]:
        """Held while the job is being stored and queued."""
        async with self._lock:
            await self.check_room(job.owner, job.id)
            self._adding.append(job)
        try:
            yield
            # Other ingresses may have taken the same last places. Then the newest jobs give way.
            older = {id_in(entry): owner for entry, owner in await self._records.queued() if entry < job.entry}
            try:
                if job.id not in older:  # Or the same request, sent twice, may already have had its 202.
                    self._check(job.owner, list(older.values()))
            except Refusal:
                await self._records.erase(job)
                raise
        finally:
            self._adding.remove(job)

    def _check(self, key: str, owners: list[str]) -> None:
        """`owners` has a key for each job that is ahead."""
        for count, limit, setting in (
            (len(owners), self._settings.max_jobs, "`max_jobs`"),
            (owners.count(key), self._settings.limits_of(key).max_jobs, "this key's `max_jobs`"),
        ):
            if limit and count >= limit:
                raise Refusal("too_many_requests", f"{limit} jobs are unfinished ({setting}). Try again later.")
