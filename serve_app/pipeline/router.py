"""One try at one page: the rasterizer, then the reader. Pixels pass between them by reference, never through here."""

import dataclasses
import time
from collections.abc import AsyncGenerator
from contextlib import AbstractAsyncContextManager, aclosing, nullcontext
from dataclasses import dataclass
from functools import partial

from deployments.core.chat import Delta, Prompt
from deployments.core.raster import Extras
from deployments.core.reader import PageRequest, ReaderInfo
from deployments.core.sizing import Sizing
from deployments.embedded.pre_pass import PrePassRequest
from deployments.errors import Refusal
from deployments.options import Options
from deployments.rasterizer.deployment import DocumentKey, FileInfo, RenderRequest
from deployments.results import FIGURES, Page
from deployments.settings import Settings
from serve_app.pipeline.callers import Caller
from serve_app.pipeline.office import check_has_pixels, with_pictures_read
from serve_app.pipeline.workers import Ref, Workers

_PREVIEW = Sizing(dpi=144, min_pixels=1, max_pixels=2_000_000)  # Fills a screen.


@dataclass(frozen=True)
class Upload:
    """A file that has been accepted, and what is wanted from it."""

    caller: Caller
    key: DocumentKey
    data: Ref
    file: FileInfo
    options: Options
    numbers: list[int]
    prompt: str | None = None  # As in `PageRequest`.


class PageRouter:
    def __init__(self, settings: Settings, reader: ReaderInfo, workers: Workers) -> None:
        self._reader, self._workers, self._drafts = reader, workers, settings.drafts
        has_model = settings.engine != "embedded"
        self._has_pre_pass = has_model
        self._cross_checks = has_model and settings.cross_check

    async def read(self, upload: Upload, number: int) -> Page:
        if not upload.file.is_office:
            return await self._read_pixels(upload, number)
        native = await self._workers.native_page(upload.key, upload.data, number, upload.options)
        return await with_pictures_read(native, partial(self._read_pixels, upload))

    async def _read_pixels(self, upload: Upload, number: int) -> Page:
        options, pre_pass = upload.options, self._pre_pass_request(upload)
        request = PageRequest(options, priority=time.time_ns(), prompt=upload.prompt)
        reads_blocks = options.wants_blocks_read and upload.prompt is None
        extras = Extras(
            native_lines=options.text_layer == "auto" or pre_pass.drafts != "off",
            words=self._cross_checks and reads_blocks,
            links=options.links and reads_blocks,
            comments=options.comments and reads_blocks,
        )
        async with self._render(upload, RenderRequest(number, self._reader.sizing, extras)) as raster:
            if self._has_pre_pass and pre_pass.is_needed:
                page = await self._read_after_pre_pass(raster, request, pre_pass)
            else:
                page = await self._workers.read(raster, request)
            if options.pictures and any(block.label in FIGURES for block in page.blocks):
                return await self._workers.crop_figures(raster, page)
            return page

    def _pre_pass_request(self, upload: Upload) -> PrePassRequest:
        options = upload.options
        drafts = self._drafts if options.mode == "page" and upload.prompt is None else "off"
        return PrePassRequest(options, drafts, locate_tables=options.table_geometry and not self._reader.locates_tables)

    async def _read_after_pre_pass(self, raster: Ref, request: PageRequest, wanted: PrePassRequest) -> Page:
        found = await self._workers.pre_pass(raster, wanted)
        if found.final and found.page and request.prompt is None:
            return found.page
        request = dataclasses.replace(request, rotation=found.rotation, draft_source=found.draft_source)
        return found.complete(await self._workers.read(raster, request), wanted)

    async def preview(self, upload: Upload, number: int) -> bytes:
        check_has_pixels(upload.file, "a page's image")
        async with self._render(upload, RenderRequest(number, _PREVIEW)) as raster:
            return await self._workers.preview(raster)

    async def chat(self, upload: Upload | None, prompt: Prompt) -> AsyncGenerator[Delta]:
        if upload:
            check_has_pixels(upload.file, "a model's own answer about a page")
        as_sent = dataclasses.replace(self._reader.sizing, min_pixels=1, multiple=1)
        async with (
            self._render(upload, RenderRequest(1, as_sent)) if upload else nullcontext() as raster,
            aclosing(self._workers.chat(raster, prompt)) as deltas,
        ):
            async for delta in deltas:
                if isinstance(delta, Refusal):
                    raise delta
                yield delta

    def _render(self, upload: Upload, request: RenderRequest) -> AbstractAsyncContextManager[Ref]:
        sizing = dataclasses.replace(request.sizing, dpi=upload.options.dpi or request.sizing.dpi)
        return self._workers.render(upload.key, upload.data, dataclasses.replace(request, sizing=sizing))
