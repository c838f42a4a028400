"""Which jobs count as waiting. tests/cluster/chart finds the same gauges in a real scrape."""

import asyncio
import time

import pytest

from deployments.core.metrics import metrics
from serve_app.jobs import backlog
from serve_app.jobs.job import Lease
from serve_app.jobs.records import Records
from serve_app.jobs.store import Store
from serve_app.pipeline.limiter import PageLimiter

HOUR = 3600


@pytest.mark.parametrize(
    ("is_held", "waiting_for", "retried_hours_ago", "hours"),
    [(True, None, None, 1), (True, "A working reader.", None, 5), (False, None, None, 5), (False, None, 3, 3)],
    ids=["being read", "held, with no reader", "queued", "retried"],
)
def test_the_wait_is_that_of_the_oldest_job_that_is_not_being_read(
    tmp_path, monkeypatch, is_held, waiting_for, retried_hours_ago, hours
):
    now = time.time()
    retry_of = retried_hours_ago and now - retried_hours_ago * HOUR
    older = Lease(at=now + HOUR if is_held else 0, waiting_for=waiting_for, retry_of=retry_of)
    (queue := tmp_path / "queue").mkdir()
    (queue / ".DS_Store").touch()
    for age, lease in {5: older, 1: Lease()}.items():
        (queue / f"{int((now - age * HOUR) * 1000):015d}-{age:032d}").write_text(lease.model_dump_json())

    async def first_report():
        waits = asyncio.Queue()
        monkeypatch.setattr(metrics().job_wait, "set", waits.put_nowait)
        reporting = asyncio.create_task(backlog.report(Records(Store(str(tmp_path), HOUR)), PageLimiter(1)))
        try:
            return await asyncio.wait_for(waits.get(), 60)
        finally:
            reporting.cancel()

    assert round(asyncio.run(first_report()) / HOUR) == hours
