"""Letting jobs into the queue, up to the service's `max_jobs` and their key's."""

import asyncio

from deployments.errors import Refusal
from deployments.settings import Settings
from serve_app.files.spool import Data
from serve_app.jobs.records import Job, Records, id_in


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

    async def add(self, job: Job, data: Data, may_be_shared: bool) -> None:
        async with self._lock:
            await self.check_room(job.owner, job.id)
            self._adding.append(job)
        try:
            await self._records.add(job, data, may_be_shared)
            # Other ingresses may have taken the same last places. Then the newest jobs give way.
            older = {id_in(entry): owner for entry, owner in await self._records.queued() if entry < job.entry}
            try:
                self._check(job.owner, [owner for id, owner in older.items() if id != job.id])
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
