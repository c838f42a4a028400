import asyncio
import gc
import math
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np
from numpy.typing import NDArray

from deployments.core.metrics import metrics
from deployments.core.raster import NO_EXTRAS, Extras, Raster
from deployments.core.sizing import Sizing
from deployments.core.source_file import SourceFile
from deployments.core.watchdog import NativeThread
from deployments.errors import Refusal
from deployments.native.conversion import MAX_LIBREOFFICE_S, Converted, Converter
from deployments.native.file import NativeFile, NativePage
from deployments.native.kinds import Kind, kind_of
from deployments.options import Options, TextFormat
from deployments.rasterizer import figures
from deployments.rasterizer.block_lines import with_lines
from deployments.rasterizer.file import File, FileInfo
from deployments.rasterizer.files import convert, needs_conversion, reopen_file
from deployments.rasterizer.mail import MailFile
from deployments.rasterizer.open_files import OpenFiles
from deployments.rasterizer.orientation import rotation_of
from deployments.results import Block, Page
from deployments.settings import Settings

_MAX_RENDER_S = 120  # An ordinary page takes a fraction of a second, so this one has hung.
_MAX_CONVERSION_S = 2 * MAX_LIBREOFFICE_S

_Native = NativeFile | MailFile


@dataclass(frozen=True)
class DocumentKey:
    """Names one upload in the cache of open files."""

    id: str
    password: str | None = field(repr=False)
    text_format: TextFormat | None = None
    kind: Kind | None = None  # Once it is known.


@dataclass(frozen=True)
class RenderRequest:
    number: int
    sizing: Sizing
    extras: Extras = NO_EXTRAS
    picture: int | None = None  # To draw this picture of a native page, and not the page.


class Rasterizer:
    """Renders pages. An upload's `data` is read in place in the object store."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._thread = NativeThread(min(settings.page_timeout_s, _MAX_RENDER_S))
        self._converting = ThreadPoolExecutor(1)  # Apart, so that other files' pages go on meanwhile.
        self._converting_since = math.inf
        self._files = OpenFiles()
        gc.freeze()  # Or each page's many glyphs would have the collector search the libraries again.

    async def open(self, key: DocumentKey, data: NDArray[np.uint8]) -> FileInfo | Converted | Refusal:
        """A file that had to be `Converted` comes back, to be stored and opened in the upload's place."""

        def checked(kind: Kind) -> FileInfo:
            file = self._open(replace(key, kind=kind), data)
            file.check()
            return FileInfo(kind, file.is_locked, file.page_count, file.attached if isinstance(file, MailFile) else ())

        source = self._source(key, data)
        try:
            kind = key.kind or await self._thread.run(lambda: kind_of(source))
            if needs_conversion(kind):
                return await asyncio.wrap_future(self._converting.submit(self._convert, source, kind))
            return await self._thread.run(lambda: checked(kind))
        except Refusal as refusal:
            return refusal  # If it were raised, Serve would log a sender's mistake as our crash.

    async def render(self, key: DocumentKey, data: NDArray[np.uint8], request: RenderRequest) -> Raster:
        def draw() -> Raster:
            with metrics().timed("rasterize"):
                file = self._open(key, data)
                if request.picture is None:
                    raster = file.render(request.number, request.sizing, request.extras)
                else:
                    raster = cast(_Native, file).render_picture(request.number, request.picture, request.sizing)
                self._files.keep(key.id, file)  # Weighs it again, since a TIFF's pages may differ in size.
                # These properties are cached. Computing them here, where CPUs are plenty, spares the GPU's node.
                _ = raster.marks
                if request.extras.strokes:
                    _ = raster.strokes
                return raster.lying(rotation_of(raster)) if request.extras.rotation else raster

        return await self._thread.run(draw)

    async def native_page(self, key: DocumentKey, data: NDArray[np.uint8], number: int, options: Options) -> NativePage:
        return await self._thread.run(lambda: cast(_Native, self._open(key, data)).native_page(number, options))

    async def crop_figures(self, raster: Raster, page: Page) -> Page:
        return await asyncio.to_thread(figures.crop_figures, page, raster)

    async def find_lines(self, raster: Raster, page: Page) -> tuple[Page, list[Block]]:
        return await asyncio.to_thread(metrics().timed("lines")(with_lines), page, raster)

    async def preview(self, raster: Raster) -> bytes:
        return await asyncio.to_thread(figures.jpeg, raster.pixels)

    async def check_health(self) -> None:
        """Serve calls this on a timer, which lets an idle replica release the files that it holds."""
        self._thread.run(self._files.expire)  # Not awaited: a replica that is busy is still healthy.
        if time.monotonic() - self._converting_since > _MAX_CONVERSION_S:
            raise TimeoutError("A file's conversion has hung.")

    def _source(self, key: DocumentKey, data: NDArray[np.uint8]) -> SourceFile:
        return SourceFile(data.data, key.password, self._settings.max_image_pixels, key.text_format)

    def _convert(self, source: SourceFile, kind: Kind) -> Converted:
        self._converting_since = time.monotonic()
        try:
            return convert(source, kind, Converter(self._settings.sandbox_libreoffice))
        finally:
            self._converting_since = math.inf

    def _open(self, key: DocumentKey, data: NDArray[np.uint8]) -> File:
        return self._files.get(key.id, lambda: reopen_file(self._source(key, data), key.kind))
