"""The same `Idempotency-Key` gives the same job.

The store has no locks, so the job's id is worked out from the request, and ingresses that race agree on it. The id
depends on the file too, or whoever guessed an `Idempotency-Key` would have the job.
"""

import hashlib
import json
from typing import Any

from deployments.errors import Refusal
from serve_app.files.spool import Data, sha256_of
from serve_app.jobs.records import Job, Records
from serve_app.jobs.store import unless_gone

_ID_LENGTH = 32


class Idempotency:
    def __init__(self, records: Records) -> None:
        self._records, self._store = records, records.store

    async def job_id(self, owner: str, key: str, data: Data, request: dict[str, Any]) -> str:
        return _hash(owner, key, (await sha256_of(data)).hex(), request)

    async def was_used(self, owner: str, key: str) -> bool:
        return await self._store.read(_path(owner, key)) is not None

    async def earlier_job(self, owner: str, key: str, id: str) -> Job | None:
        first = await self._job_in(_path(owner, key))
        if first and first.id != id:
            raise Refusal(
                "idempotency_key_reused", "This `Idempotency-Key` was used for another file, or with other options."
            )
        return first or await self._whole_job(id)

    async def remember(self, key: str, job: Job) -> None:
        await self._store.make_folder("idempotency")
        await self._store.write(_path(job.owner, key), job.id.encode())

    async def sweep(self) -> None:
        for name in await self._store.names("idempotency"):
            if not await self._job_in(path := f"idempotency/{name}"):
                await self._store.erase(path)

    async def _job_in(self, path: str) -> Job | None:
        return await self._whole_job((await self._store.read(path) or b"").decode(errors="replace"))

    async def _whole_job(self, id: str) -> Job | None:
        """None also for one that was cut off before it reached the queue."""
        with unless_gone():
            job, _, end = await self._records.look_up(id)
            # The last look is for a job that has ended, and so left the queue, since the first.
            if end or await self._records.lease(job.entry) or (await self._records.look_up(id))[2]:
                return job
        return None


def _path(owner: str, key: str) -> str:
    return f"idempotency/{_hash(owner, key)}"


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:_ID_LENGTH]
