"""Keeps the gauges of the queues up to date, for the alerts in cluster/chart/alerts.yaml."""

import asyncio
import time
from contextlib import suppress

from deployments.core.metrics import metrics
from deployments.errors import Refusal
from serve_app.jobs.records import Records
from serve_app.pipeline.limiter import PageLimiter

_REPORT_S = 5  # Ray drops a gauge that has not been set for 20 s, as it would be while a queue is stuck.


async def report(records: Records, limiter: PageLimiter) -> None:
    while True:
        limiter.report()
        with suppress(Refusal):  # The store has logged it.
            entries = await records.queue()
            metrics().queued_jobs.set(len(entries))
            metrics().job_wait.set(await _longest_wait_s(records, entries))
        await asyncio.sleep(_REPORT_S)


async def _longest_wait_s(records: Records, entries: list[str]) -> float:
    """The age of the oldest job that is not being read. An entry's name starts with its time, in milliseconds."""
    for entry in entries:
        accepted_ms = entry.partition("-")[0]
        lease = await records.lease(entry) if accepted_ms.isdecimal() else None
        if lease and (lease.waiting_for or not lease.is_held):
            return max(0, time.time() - (lease.retry_of or int(accepted_ms) / 1000))
    return 0
