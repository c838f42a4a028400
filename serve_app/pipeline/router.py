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
from deployments.embedded.post_pass import PostPassRequest
from deployments.embedded.pre_pass import PrePassRequest
from deployments.errors import Refusal
from deployments.options import Drafts, Options
from deployments.rasterizer.deployment import DocumentKey, RenderRequest
from deployments.rasterizer.file import FileInfo
from deployments.results import FIGURES, Block, Page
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
    sha256: str
    prompt: str | None = None  # As in `PageRequest`.


class PageRouter:
    def __init__(self, settings: Settings, reader: ReaderInfo, workers: Workers) -> None:
        self._reader, self._workers, self._drafts = reader, workers, settings.drafts
        self._has_model, self._cross_checks = settings.engine != "embedded", settings.cross_check

    async def read(self, upload: Upload, number: int) -> Page:
        if not upload.file.part_with(number).is_native:
            return await self._read_pixels(upload, number)
        native = await self._workers.native_page(upload.key, upload.data, number, upload.options)
        return await with_pictures_read(native, partial(self._read_pixels, upload, number))

    async def _read_pixels(self, upload: Upload, number: int, picture: int | None = None) -> Page:
        options = upload.options
        request = PageRequest(options, priority=time.time_ns(), prompt=upload.prompt)
        reads_blocks = options.wants_blocks_read and upload.prompt is None
        extras = Extras(
            native_lines=options.text_layer == "auto" or self._drafts_for(upload) != "off",
            words=self._has_model,
            strokes=self._has_model and self._cross_checks and reads_blocks,
            rotation=self._has_model and bool(options.auto_rotate),
            links=options.links and reads_blocks,
            comments=options.comments and reads_blocks,
        )
        async with self._render(upload, RenderRequest(number, self._reader.sizing, extras, picture)) as raster:
            if self._has_model:
                page = await self._read_with_model(upload, raster, request)
            else:
                page = await self._workers.read(raster, request)
            if options.pictures and any(block.label in FIGURES for block in page.blocks):
                return await self._workers.crop_figures(raster, page)
            return page

    def _drafts_for(self, upload: Upload) -> Drafts:
        return self._drafts if upload.options.mode == "page" and upload.prompt is None else "off"

    async def _read_with_model(self, upload: Upload, raster: Ref, request: PageRequest) -> Page:
        options = upload.options
        if upload.prompt is None and (wanted := PrePassRequest(options, self._drafts_for(upload))).is_needed:
            found = await self._workers.pre_pass(raster, wanted)
            if found.final and found.page:
                return found.page
            request = dataclasses.replace(request, draft_source=found.page)
        page = await self._workers.read(raster, request)
        return page if page.error else await self._completed(page, raster, options)

    async def _completed(self, page: Page, raster: Ref, options: Options) -> Page:
        """With what the model does not give. It is all found afterwards, so that the model never waits for it."""
        unplaced: list[Block] = []
        if (options.lines or options.second_reading) and options.wants_blocks_read:
            page, unplaced = await self._workers.find_lines(raster, page)
        lacks_geometry = options.table_geometry and not self._reader.locates_tables
        wanted = PostPassRequest(
            page,
            unplaced,
            locate_tables=lacks_geometry and any(block.label == "Table" for block in page.blocks),
            second_reading=options.second_reading and bool(page.lines),
            read_lines=options.lines and not options.wants_blocks_read,
        )
        return await self._workers.post_pass(raster, wanted, options) if wanted.is_needed else page

    async def with_lines(self, upload: Upload, page: Page) -> Page:
        """For a page that was read without them."""
        request = RenderRequest(page.number, self._reader.sizing, Extras(words=True, rotation=True))
        async with self._render(upload, request) as raster:
            options = Options(lines=True, mode=upload.options.mode, languages=upload.options.languages)
            return await self._completed(page, raster, options)

    async def preview(self, upload: Upload, number: int) -> bytes:
        check_has_pixels(upload.file.part_with(number), "a page's image")
        async with self._render(upload, RenderRequest(number, _PREVIEW)) as raster:
            return await self._workers.preview(raster)

    async def chat(self, upload: Upload | None, prompt: Prompt) -> AsyncGenerator[Delta]:
        if upload:
            check_has_pixels(upload.file, "a model's own answer about a page")
        as_sent = dataclasses.replace(self._reader.sizing, min_pixels=1, multiple=1, long_edge=None)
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
