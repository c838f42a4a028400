"""The way of a document, whichever API it came by: accepted once, then read a page at a time."""

import asyncio
import uuid
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing, contextmanager
from functools import partial
from typing import Any

import numpy as np
import ray
from ray.exceptions import RayError

from deployments.core.metrics import metrics
from deployments.core.page_result import failed_page
from deployments.core.watchdog import native_work
from deployments.errors import Refusal
from deployments.inference.engines import Piece, Prompt
from deployments.options import Options
from deployments.rasterizer.deployment import Ticket
from deployments.results import Document, Page
from deployments.settings import Settings
from serve_app.pipeline.limiter import Slots
from serve_app.pipeline.retries import Fatal, Retries
from serve_app.pipeline.router import Stages, Upload


@ray.remote(num_cpus=0, max_retries=1)
def _rewrite(seconds: float, how: Callable[..., bytes], data: Any, *arguments: Any) -> bytes | Refusal:
    with native_work(seconds):
        try:
            return how(data.data, *arguments)
        except Refusal as refusal:
            return refusal


class Pipeline:
    def __init__(self, settings: Settings, stages: Stages, pages_in_flight: int) -> None:
        self.settings = settings
        self.reader = stages.reader
        self.slots = Slots(pages_in_flight)
        self._stages = stages
        self._retries = Retries(settings.page_timeout_s)
        self._requests = 0

    @contextmanager
    def admitted(self) -> Iterator[None]:
        """Held for the whole of a request, from before its body is read."""
        if self._requests >= self.settings.max_requests:
            raise Refusal("too_many_requests", f"{self._requests} requests are open (`max_requests`). Try again soon.")
        self._requests += 1
        try:
            yield
        finally:
            self._requests -= 1

    def check_size(self, size: int) -> None:
        if size > self.settings.max_upload_bytes:
            raise Refusal("file_too_large", f"The upload is over {self.settings.max_upload_mb:g} MB (`max_upload_mb`).")

    async def accept(
        self, data: bytes, options: Options, password: str | None = None, prompt: str | None = None
    ) -> Upload:
        """Raises `Refusal` for whatever can be known to be wrong before a page is read."""
        self.check_size(len(data))
        self.reader.check(options)
        options = self.settings.filled(options)
        ticket = Ticket(uuid.uuid4().hex, password)
        # Unlike bytes, an array is not copied out of the object store for every page.
        try:
            stored = await asyncio.to_thread(ray.put, np.frombuffer(data, np.uint8))
            contents = await self._retries.run(lambda: self._stages.open(ticket, stored))
        except Fatal as error:
            raise Refusal("damaged_file", f"The file cannot be opened. {error}") from None
        except RayError:
            raise Refusal("unavailable", "There is no room to store the file just now.") from None
        numbers = options.page_numbers(contents.page_count, self.settings.max_pages)
        return Upload(
            ticket, stored, options, contents.is_pdf, contents.is_locked, contents.page_count, numbers, prompt
        )

    async def document(self, upload: Upload) -> Document:
        async with aclosing(self.pages(upload)) as pages:
            return Document(model=self.reader.id, page_count=upload.page_count, pages=[p async for p in pages])

    def pages(self, *uploads: Upload) -> AsyncGenerator[Page]:
        """The pages in order, read side by side. Closing the generator stops those still being read."""
        return self.slots.in_order([partial(self.read_page, u, number) for u in uploads for number in u.numbers])

    async def read_page(self, upload: Upload, number: int) -> Page:
        """The caller holds a slot."""
        try:
            with metrics().timed("page"):
                page = await self._retries.run(lambda: self._stages.read(upload, number))
        except Exception as error:
            page = failed_page(number, (0, 0), self.reader.id, error)
        outcome = "failed" if page.error else "warned" if page.warnings else "read"
        metrics().pages.inc(1, {"outcome": outcome, "source": page.source})
        return page

    async def photograph(self, upload: Upload, number: int) -> bytes:
        """A JPEG of a page, to be looked at."""
        async with self.slots.one():
            try:
                return await self._retries.run(lambda: self._stages.photograph(upload, number))
            except Fatal as error:
                raise Refusal("damaged_file", f"The page cannot be drawn. {error}") from None

    async def rewrite(self, upload: Upload, how: Callable[..., bytes], *arguments: Any) -> bytes:
        """`how(file, password, *arguments)`, in a process of its own: it takes too long to hold up a rasterizer."""
        task = _rewrite.remote(self.settings.page_timeout_s, how, upload.data, upload.ticket.password, *arguments)
        try:
            result = await task
        except RayError:
            raise Refusal("engine_failed", "The PDF could not be written: that crashed, or took too long.") from None
        except asyncio.CancelledError:
            ray.cancel(task, force=True)
            raise
        if isinstance(result, Refusal):
            raise result
        return result

    async def chat(self, upload: Upload | None, prompt: Prompt) -> AsyncGenerator[Piece]:
        """The model's bare answer about the upload's first page. It is tried again only until some of it is sent."""

        async def begin() -> tuple[Piece, AsyncGenerator[Piece]]:
            pieces = self._stages.chat(upload, prompt)
            return await anext(pieces), pieces

        async with self.slots.one():
            try:
                first, rest = await self._retries.run(begin)
                async with aclosing(rest):
                    yield first
                    async for piece in rest:
                        yield piece
            except Fatal as error:
                raise Refusal("engine_failed", str(error)) from None
            except RayError:
                raise Refusal("unavailable", "The replica was lost in the middle of its answer.") from None
