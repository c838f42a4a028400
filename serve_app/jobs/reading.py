"""Reading a job's missing pages. One is saved as failed only if the reader can read others."""

import asyncio
from contextlib import aclosing
from functools import partial

from deployments.results import Page
from serve_app.jobs.job import Job
from serve_app.jobs.records import Records
from serve_app.pipeline.callers import Caller
from serve_app.pipeline.pipeline import Pipeline
from serve_app.pipeline.router import Upload

FIRST_WAIT_S, _MAX_WAIT_S = 1, 30  # Between looks at a reader that is down. Each wait is twice the last.
_TRIES_ALONE = 2  # For a page that may be what brings the reader down.


class JobReading:
    def __init__(self, job: Job, pipeline: Pipeline, records: Records, alone: asyncio.Lock) -> None:
        """`alone` is held by whichever job is trying such a page."""
        self._job, self._pipeline, self._records, self._alone = job, pipeline, records, alone
        self.waiting_for: str | None = None
        self.errors: dict[int, str] = {}  # Of the pages that are saved as failed.
        self.changed = asyncio.Event()  # One of those two has.

    async def missing_pages(self) -> set[int]:
        missing = set(self._job.numbers)
        async for page in self._records.saved_pages(self._job):
            missing.discard(page.number)
            self._note(page)
        return missing

    async def read(self, upload: Upload, missing: set[int]) -> None:
        while missing:
            lost = await self._until_a_loss(upload, missing)
            if lost and (await self._wait_for_reader() or all(map(_was_cut_off, lost))):
                # Most such losses are the reader's own, and then the pages need not go one at a time.
                again = {page.number for page in lost}
                lost = await self._until_a_loss(upload, again)
                missing |= again
            for page in lost:
                await self._save(await self._tried_alone(upload, page))

    async def _until_a_loss(self, upload: Upload, missing: set[int]) -> list[Page]:
        """Takes pages from `missing` and saves them. Returns those that may have been lost to an outage."""
        lost: list[Page] = []

        async def read(number: int) -> bool:
            if lost:
                return False
            missing.remove(number)
            page = await self._pipeline.read_page(upload, number)
            if _may_be_outage(page):
                lost.append(page)
            else:
                await self._save(page)
            return True

        work = [partial(read, number) for number in sorted(missing)]
        async with aclosing(self._pipeline.limiter.in_order(work, upload.caller)) as results:
            async for was_tried in results:
                if not was_tried:
                    break
        return lost

    async def _tried_alone(self, upload: Upload, page: Page) -> Page:
        for _ in range(_TRIES_ALONE):
            if not _may_be_outage(page) or not (await self._wait_for_reader() or _was_cut_off(page)):
                break
            async with self._alone:
                await self._wait_for_reader()  # Another job's page may have brought it down meanwhile.
                async with self._pipeline.limiter.one(upload.caller):
                    page = await self._pipeline.read_page(upload, page.number)
        return page

    async def _wait_for_reader(self) -> bool:
        """Whether it was down."""
        wait_s, was_down = FIRST_WAIT_S, False
        while fault := await self._pipeline.reader_fault(Caller(self._job.owner)):
            self.waiting_for, was_down = f"A working reader. {fault}", True
            self.changed.set()
            await asyncio.sleep(wait_s)
            wait_s = min(2 * wait_s, _MAX_WAIT_S)
        if was_down:
            self.waiting_for = None
            self.changed.set()
        return was_down

    async def _save(self, page: Page) -> None:
        await self._records.save(self._job, page)
        self._note(page)

    def _note(self, page: Page) -> None:
        if page.error:
            self.errors[page.number] = page.error
            self.changed.set()


def _was_cut_off(page: Page) -> bool:
    """From its reader. Any other failure has had all its tries in the pipeline."""
    return page.error_code == "unavailable"


def _may_be_outage(page: Page) -> bool:
    return page.error_code in ("unavailable", "engine_failed")
