"""What the service reports through Ray's Prometheus export, where each name gains the prefix `ray_sunray_`."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from ray.serve.metrics import Counter, Gauge, Histogram

from deployments.results import Page

# The histograms' boundaries.
_SECONDS = [0.01, 0.03, 0.1, 0.3, 1, 2, 4, 8, 15, 30, 60, 120, 300, 900]
_SHARES = [step / 20 for step in range(1, 21)]
_SIZES = [size + 0.5 for size in range(33)]  # Ray counts a sample as the middle of its bucket.


class Metrics:
    def __init__(self) -> None:
        self._pages = Counter("sunray_pages", "Pages returned.", ("outcome", "source", "key"))  # type: ignore[arg-type]
        self._tokens = Counter("sunray_tokens", "Tokens read and written by the model.", ("kind",))
        self.retries = Counter("sunray_retries", "Tries that were lost with their replica.")
        self.loops = Counter("sunray_loops", "Answers that were stopped in a loop.")
        self.stages = Histogram("sunray_stage_seconds", "A page's time in one stage.", _SECONDS, ("stage",))
        self.batch_size = Histogram("sunray_batch_size", "Prompts prepared together.", _SIZES)
        self._acceptance = Histogram("sunray_draft_acceptance", "The accepted share of a page's draft.", _SHARES)
        self.queue = Gauge("sunray_queue_pages", "Accepted pages that are not yet read.", ("state",))
        self.queued_jobs = Gauge("sunray_queue_jobs", "Accepted jobs that have not ended.")
        self.job_wait = Gauge("sunray_job_wait_seconds", "The age of the oldest job that is not being read.")

    def count_page(self, page: Page, key: str) -> None:
        outcome = "failed" if page.error else "warned" if page.notices else "read"
        self._pages.inc(1, {"outcome": outcome, "source": page.source, "key": key})

    def count_tokens(self, kind: str, count: int) -> None:
        if count:  # Ray refuses to add 0.
            self._tokens.inc(count, {"kind": kind})

    def count_draft(self, drafted: int, accepted: int) -> None:
        self.count_tokens("drafted", drafted)
        self.count_tokens("accepted", accepted)
        if drafted:
            self._acceptance.observe(accepted / drafted)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        started = time.monotonic()
        yield
        self.stages.observe(time.monotonic() - started, {"stage": stage})


@cache
def metrics() -> Metrics:
    """Made at first use, so that they are labelled with the replica that uses them."""
    return Metrics()
