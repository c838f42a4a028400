import dataclasses
import gc
import logging
import os

from PIL import Image, ImageDraw

from deployments.core.annotations import annotate
from deployments.core.metrics import metrics
from deployments.core.page_result import failed_page
from deployments.core.raster import Pixels, Raster
from deployments.core.reader import PageRequest, Reader
from deployments.core.watchdog import NativeThread
from deployments.embedded.info import PP_OCR
from deployments.embedded.post_pass import PostPassRequest
from deployments.embedded.pre_pass import PrePass, PrePassRequest
from deployments.options import Drafts, Options
from deployments.results import Page

logger = logging.getLogger("ray.serve")


class EmbeddedReader(Reader):
    """Is deployed in place of a model, or beside one for its passes. On a CPU, batching would gain nothing."""

    def __init__(self, threads: int, page_timeout_s: float) -> None:
        # Otherwise the layout model takes a thread for each of the machine's cores, in every replica.
        os.environ.setdefault("ORT_INTRA_OP_NUM_THREADS", "1")
        # Imported here because it loads models, which no other deployment should pay for.
        from deployments.embedded.page import PageReader

        self._reader = PageReader(threads)
        self._thread = NativeThread(page_timeout_s)
        image = Image.new("RGB", (320, 96), "white")
        ImageDraw.Draw(image).text((24, 24), "Warming up", "black", font_size=40)
        self._reader.read(Raster(1, image.size, Pixels.of(image)), Options())
        gc.freeze()  # Or each page's many small objects would have the collector search the libraries again.

    async def read(self, raster: Raster, request: PageRequest) -> Page:
        timed_read = metrics().timed("embedded")(self._reader.read)
        try:
            return annotate(await self._thread.run(lambda: timed_read(raster, request.options)), raster)
        except Exception as error:
            return failed_page(raster.number, raster.size, PP_OCR.id, error)

    async def pre_pass(self, raster: Raster, request: PrePassRequest) -> PrePass:
        """Does only what the request needs, since a model is to read the page."""
        options = request.options
        uses_native_lines = options.text_layer == "auto" and raster.native_lines
        if uses_native_lines or options.mode == "lines":
            to_read = raster if uses_native_lines else dataclasses.replace(raster, native_lines=[])
            page = await self.read(to_read, PageRequest(options))
            is_final = options.mode == "lines" or _needs_no_model(page)
            return PrePass(page if is_final or request.drafts != "off" else None, is_final)
        return PrePass(await self._draft_source(raster, request.drafts) if request.drafts != "off" else None)

    async def post_pass(self, raster: Raster, request: PostPassRequest, options: Options) -> Page:
        timed_post_pass = metrics().timed("embedded")(self._reader.post_pass)
        try:
            return await self._thread.run(lambda: timed_post_pass(raster, request, options))
        except Exception as error:
            return request.failed(failed_page(raster.number, raster.size, PP_OCR.id, error).error or "")

    async def _draft_source(self, raster: Raster, drafts: Drafts) -> Page | None:
        timed_draft_source = metrics().timed("draft")(self._reader.draft_source)
        try:
            return await self._thread.run(lambda: timed_draft_source(raster, drafts))
        except Exception as error:
            logger.warning("Page %d gets no draft: %s", raster.number, type(error).__name__)
            return None


def _needs_no_model(page: Page) -> bool:
    return page.source == "text_layer" and not any(block.label == "Equation" for block in page.blocks)
