"""The caller's jobs, a page at a time."""

import asyncio

from deployments.results import JobList, JobState, JobStatus
from serve_app.jobs.job import Job
from serve_app.jobs.records import Records, id_in
from serve_app.jobs.store import READS_AT_ONCE, unless_gone
from serve_app.pipeline.callers import Caller


async def list_jobs(records: Records, caller: Caller, state: JobState | None, limit: int, after: str | None) -> JobList:
    jobs = [job for job in await records.catalog.of(caller) if not after or job.entry < after]
    unfinished = set(map(id_in, await records.queue()))
    if state in ("queued", "running"):
        jobs = [job for job in jobs if job.id in unfinished]

    async def status(job: Job) -> JobStatus | None:
        with unless_gone():
            found = await records.find(job.id, caller)
            was_accepted = found[1] != "queued" or job.id in unfinished  # Or it was cut off on its way in.
            if was_accepted and state in (None, found[1]):
                return await records.status(*found)
        return None

    listed: list[tuple[Job, JobStatus]] = []
    for start in range(0, len(jobs), READS_AT_ONCE):
        batch = jobs[start : start + READS_AT_ONCE]
        statuses = await asyncio.gather(*map(status, batch))
        listed += [(job, each) for job, each in zip(batch, statuses, strict=True) if each]
        if len(listed) > limit:
            return JobList(jobs=[each for _, each in listed[:limit]], next=listed[limit - 1][0].entry)
    return JobList(jobs=[each for _, each in listed], next=None)
