import asyncio
import gc
from dataclasses import dataclass, field
from typing import cast

import numpy as np
from cachetools import TTLCache
from numpy.typing import NDArray

from deployments.core.metrics import metrics
from deployments.core.raster import NO_EXTRAS, Extras, Raster
from deployments.core.sizing import Sizing
from deployments.core.source_file import SourceFile
from deployments.core.watchdog import NativeThread
from deployments.errors import Refusal
from deployments.native.file import NativePage, OfficeFile
from deployments.options import Options
from deployments.rasterizer import figures
from deployments.rasterizer.block_lines import with_lines
from deployments.rasterizer.files import File, reopen_file
from deployments.rasterizer.orientation import rotation_of
from deployments.results import Block, Page
from deployments.settings import Settings

_MAX_RENDER_S = 120  # An ordinary page takes a fraction of a second, so this one has hung.
_CACHE_BYTES, _CACHE_TTL_S = 512 * 2**20, 30
_MIN_WEIGHT = _CACHE_BYTES // 64  # An open file holds little itself, but keeps its upload in the object store.


@dataclass(frozen=True)
class DocumentKey:
    """Names one upload in the cache of open files."""

    id: str
    password: str | None = field(repr=False)


@dataclass(frozen=True)
class FileInfo:
    is_pdf: bool
    is_locked: bool
    page_count: int
    is_native: bool = False

    @property
    def kind(self) -> str:
        return "pdf" if self.is_pdf else "docx" if self.is_native else "image"


@dataclass(frozen=True)
class RenderRequest:
    number: int
    sizing: Sizing
    extras: Extras = NO_EXTRAS


class Rasterizer:
    """Renders pages. An upload's `data` is read in place in the object store."""

    def __init__(self, settings: Settings) -> None:
        self._max_image_pixels = settings.max_image_pixels
        self._thread = NativeThread(min(settings.page_timeout_s, _MAX_RENDER_S))
        # Opening takes time in proportion to a file's length, so it must not be done for every page.
        self._files: TTLCache[DocumentKey, File] = TTLCache(_CACHE_BYTES, _CACHE_TTL_S, getsizeof=_weight)
        gc.freeze()  # Or each page's many glyphs would have the collector search the libraries again.

    async def open(self, key: DocumentKey, data: NDArray[np.uint8]) -> FileInfo | Refusal:
        def check() -> FileInfo | Refusal:
            try:
                file = self._open(key, data)
                file.check()
                return FileInfo(file.is_pdf, file.is_locked, file.page_count, isinstance(file, OfficeFile))
            except Refusal as refusal:
                return refusal  # If it were raised, Serve would log a sender's mistake as our crash.

        return await self._thread.run(check)

    async def render(self, key: DocumentKey, data: NDArray[np.uint8], request: RenderRequest) -> Raster:
        def draw() -> Raster:
            with metrics().timed("rasterize"):
                file = self._open(key, data)
                raster = file.render(request.number, request.sizing, request.extras)
                self._files[key] = file  # Weighs it again, since a TIFF's pages may differ in size.
                # These properties are cached. Computing them here, where CPUs are plenty, spares the GPU's node.
                _ = raster.marks
                if request.extras.strokes:
                    _ = raster.strokes
                return raster.lying(rotation_of(raster)) if request.extras.rotation else raster

        return await self._thread.run(draw)

    async def native_page(self, key: DocumentKey, data: NDArray[np.uint8], number: int, options: Options) -> NativePage:
        return await self._thread.run(lambda: cast(OfficeFile, self._open(key, data)).native_page(number, options))

    async def crop_figures(self, raster: Raster, page: Page) -> Page:
        return await asyncio.to_thread(figures.crop_figures, page, raster)

    async def find_lines(self, raster: Raster, page: Page) -> tuple[Page, list[Block]]:
        return await asyncio.to_thread(metrics().timed("lines")(with_lines), page, raster)

    async def preview(self, raster: Raster) -> bytes:
        return await asyncio.to_thread(figures.jpeg, raster.pixels)

    async def check_health(self) -> None:
        """Serve calls this on a timer, which lets an idle replica release the files that it holds."""
        self._thread.run(self._files.expire)  # Not awaited: a replica that is busy is still healthy.

    def _open(self, key: DocumentKey, data: NDArray[np.uint8]) -> File:
        file = self._files.get(key) or reopen_file(SourceFile(data.data, key.password, self._max_image_pixels))
        self._files[key] = file
        return file


def _weight(file: File) -> int:
    """One that is larger than the whole cache is kept alone."""
    return min(max(file.held_bytes, _MIN_WEIGHT), _CACHE_BYTES)
