"""The same `Idempotency-Key` gives the same job.

The job's id is worked out from the request, so ingresses that race with the same request agree on it. The id depends
on the file too, or whoever guessed an `Idempotency-Key` would have the job. It does not depend on the password, or
whoever has the store could try guesses at that.

Of requests that differ, the first to write the key's claim wins. A claim is written after its job's record and before
the job is queued, so a crash leaves no job without its claim. It counts for as long as that record is there. It is
never replaced, since two requests could both do so: the key's next use writes the next claim, `HASH.1` after `HASH`.
"""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from typing import Any

from deployments.errors import Refusal
from serve_app.files.spool import Data, sha256_of
from serve_app.jobs.job import Job
from serve_app.jobs.records import Records
from serve_app.jobs.store import unless_gone

_ID_LENGTH = 32


@dataclass(frozen=True)
class Claim:
    """One that a request is about to write."""

    name: str
    job_id: str


class Idempotency:
    def __init__(self, records: Records) -> None:
        self._records, self._store = records, records.store

    async def was_used(self, owner: str, key: str) -> bool:
        holder, _ = await self._holder_and_next(_hash(owner, key))
        return bool(holder)

    async def look_up(self, owner: str, key: str, data: Data, request: dict[str, Any]) -> Job | Claim:
        """The job that this request has made before, or else the claim that it must win."""
        # Stored jobs got their ids with a `password` in the request.
        id = _hash(owner, key, (await sha256_of(data)).hex(), request | {"password": None})
        holder, name = await self._holder_and_next(_hash(owner, key))
        if holder and holder.id != id:
            raise _reused()
        return await self._whole_job(id) or Claim(name, id)

    async def win(self, claim: Claim, job: Job) -> None:
        """Or erases the job, and raises."""
        await self._store.make_folder("idempotency")
        if await self._store.write_once(f"idempotency/{claim.name}", job.id.encode()) != job.id.encode():
            await self._records.erase(job)
            raise _reused()

    async def check_not_lost(self, claim: Claim) -> None:
        if await self._store.read(f"idempotency/{claim.name}") not in (None, claim.job_id.encode()):
            raise _reused()

    async def sweep(self) -> None:
        claims = defaultdict(list)
        for name in await self._store.names("idempotency"):
            claims[name.partition(".")[0]].append(name)
        for first, names in claims.items():
            holder, _ = await self._holder_and_next(first)
            for name in [] if holder else reversed(names):
                await self._store.erase(f"idempotency/{name}")

    async def _holder_and_next(self, first: str) -> tuple[Job | None, str]:
        """The job of a key's last claim, if it is still kept, and the name of the next claim."""
        id = b""
        for number in count():
            name = f"{first}.{number}" if number else first
            if (claimed := await self._store.read(f"idempotency/{name}")) is None:
                break
            id = claimed
        with unless_gone():
            return (await self._records.look_up(id.decode(errors="replace")))[0], name
        return None, name

    async def _whole_job(self, id: str) -> Job | None:
        """None also for one that was cut off before it reached the queue."""
        with unless_gone():
            job, _, end = await self._records.look_up(id)
            # The last look is for a job that has ended, and so left the queue, since the first.
            if end or await self._records.lease(job.entry) or (await self._records.look_up(id))[2]:
                return job
        return None


def _reused() -> Refusal:
    return Refusal("idempotency_key_reused", "This `Idempotency-Key` was used for another file, or with other options.")


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:_ID_LENGTH]
