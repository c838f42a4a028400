import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from cachetools import TTLCache
from numpy.typing import NDArray

from deployments.core.metrics import metrics
from deployments.core.raster import Raster
from deployments.core.sizing import Sizing
from deployments.core.watchdog import native_work
from deployments.errors import Refusal
from deployments.rasterizer import figures
from deployments.rasterizer.files import File, reopen_file
from deployments.rasterizer.pdf import Pdf
from deployments.results import Page
from deployments.settings import Settings

T = TypeVar("T")

_LONGEST_DRAWING_S = 120


@dataclass(frozen=True)
class Ticket:
    """Names one upload."""

    key: str
    password: str | None = field(repr=False)


@dataclass(frozen=True)
class Contents:
    is_pdf: bool
    is_locked: bool
    page_count: int


class Rasterizer:
    """Draws pages. An upload's `data` is read in place in the object store."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._seconds = min(settings.page_timeout_s, _LONGEST_DRAWING_S)
        # One thread keeps its buffers warm, and a page that is cancelled in its queue is never drawn.
        self._thread = ThreadPoolExecutor(1)
        # Opening takes time in proportion to a file's length, so it must not be done for every page.
        self._files: TTLCache[Ticket, File] = TTLCache(maxsize=64, ttl=30, getsizeof=_weight)

    async def open(self, ticket: Ticket, data: NDArray[np.uint8]) -> Contents | Refusal:
        def check() -> Contents | Refusal:
            try:
                file = self._open(ticket, data)
                file.check()
                return Contents(isinstance(file, Pdf), isinstance(file, Pdf) and file.is_locked, file.page_count)
            except Refusal as refusal:
                return refusal  # Raised, Serve would log a sender's mistake as our crash.

        return await self._in_turn(check)

    async def render(
        self, ticket: Ticket, data: NDArray[np.uint8], number: int, sizing: Sizing, text: bool, evidence: bool
    ) -> Raster:
        """With `evidence`, the page comes with what a model's reading is checked against."""

        def draw() -> Raster:
            with metrics().timed("rasterize"):
                raster = self._open(ticket, data).render(number, sizing, text, words=evidence)
                # A raster keeps what it has worked out. That is done here, where CPUs are plenty, and sent along.
                _ = raster.marks
                if evidence:
                    _ = raster.strokes
                return raster

        return await self._in_turn(draw)

    def illustrate(self, raster: Raster, page: Page) -> Page:
        return figures.crop_figures(page, raster)

    def photograph(self, raster: Raster) -> bytes:
        return figures.jpeg(raster.pixels)

    def check_health(self) -> None:
        """Serve calls this on a timer, which lets an idle replica release the files that it holds."""
        self._thread.submit(self._files.expire)

    async def _in_turn(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(native_work(self._seconds)(work)))

    def _open(self, ticket: Ticket, data: NDArray[np.uint8]) -> File:
        file = self._files.get(ticket) or reopen_file(data.data, ticket.password, self._settings.max_image_pixels)
        self._files[ticket] = file
        return file


def _weight(file: File) -> int:
    """An open image holds its pixels, while a PDF holds next to nothing."""
    return 1 if isinstance(file, Pdf) else 8
