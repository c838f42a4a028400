"""The way of a document, whichever API it came by: Rasterizer, then Inference, a page at a time."""

import asyncio
import dataclasses
import uuid
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

import numpy as np
import ray
from ray.exceptions import RayTaskError
from ray.serve.handle import DeploymentHandle

from deployments.errors import Refusal
from deployments.inference.reader import Reader
from deployments.inference.reading import failed_page
from deployments.options import Options
from deployments.results import Document, Page


@dataclass(frozen=True)
class Upload:
    """A file that has been accepted, and what is wanted from it."""

    key: str
    data: "ray.ObjectRef[Any]"
    password: str | None = dataclasses.field(repr=False)
    options: Options
    page_count: int
    numbers: list[int]


class Pipeline:
    def __init__(
        self, rasterizer: DeploymentHandle[Any], inference: DeploymentHandle[Any], reader: Reader, pages_in_flight: int
    ) -> None:
        self.reader = reader
        self._rasterizer = rasterizer
        self._inference = inference
        # Each document queues for one slot at a time and the queue is first come, first served,
        # so documents take turns, and one alone can have every slot.
        self._slots = asyncio.Semaphore(pages_in_flight)
        # How far reading may run ahead of a slow page or a slow client.
        self._read_ahead = 8 * pages_in_flight

    async def accept(self, data: bytes, options: Options, password: str | None = None) -> Upload:
        """Raises `Refusal` for whatever can be known to be wrong before a page is read."""
        self.reader.check(options)
        key = uuid.uuid4().hex
        # Unlike bytes, an array is not copied out of the object store for every page.
        stored = await asyncio.to_thread(ray.put, np.frombuffer(data, np.uint8))
        page_count = await self._rasterizer.count_pages.remote(key, stored, password)
        if isinstance(page_count, Refusal):
            raise page_count
        return Upload(key, stored, password, options, page_count, options.page_numbers(page_count))

    async def document(self, upload: Upload) -> Document:
        async with aclosing(self.pages(upload)) as pages:
            return Document(model=self.reader.id, page_count=upload.page_count, pages=[p async for p in pages])

    async def pages(self, upload: Upload) -> AsyncGenerator[Page]:
        """The pages in order, read side by side. Closing the generator stops those still being read."""
        started: asyncio.Queue[asyncio.Task[Page]] = asyncio.Queue(self._read_ahead)
        running: set[asyncio.Task[Page]] = set()

        def finish(task: asyncio.Task[Page]) -> None:
            running.remove(task)
            self._slots.release()

        async def feed() -> None:
            for number in upload.numbers:
                await self._slots.acquire()
                task = asyncio.create_task(self._read_page(upload, number))
                running.add(task)
                task.add_done_callback(finish)
                await started.put(task)

        feeder = asyncio.create_task(feed())
        try:
            for _ in upload.numbers:
                yield await (await started.get())
        finally:
            feeder.cancel()
            for task in running:
                task.cancel()

    async def _read_page(self, upload: Upload, number: int) -> Page:
        sizing = dataclasses.replace(self.reader.sizing, dpi=upload.options.dpi or self.reader.sizing.dpi)
        # Not awaited: Serve hands Inference a reference, and the pixels never come here.
        raster = self._rasterizer.render.remote(upload.key, upload.data, upload.password, number, sizing)
        page = self._inference.read.remote(raster, upload.options)
        try:
            return await page
        except asyncio.CancelledError:
            page.cancel()
            raster.cancel()
            raise
        except Exception as error:
            return failed_page(number, (0, 0), self.reader.id, _root(error))


def _root(error: BaseException) -> BaseException:
    """Ray wraps an exception in its traceback once for each process that it leaves."""
    return _root(error.cause) if isinstance(error, RayTaskError) else error
