import dataclasses
import logging
import math
import os

from PIL import Image, ImageDraw

from deployments.core.metrics import metrics
from deployments.core.page_result import failed_page
from deployments.core.raster import Pixels, Raster
from deployments.core.watchdog import native_work
from deployments.embedded import PP_OCR
from deployments.embedded.pre_pass import Survey
from deployments.options import Drafts, Options
from deployments.results import Page

logger = logging.getLogger("ray.serve")


class EmbeddedInference:
    """Takes the place of `Inference`, or works beside it. It does not batch, since on a CPU that gains nothing."""

    def __init__(self, threads: int, page_timeout_s: float) -> None:
        # The layout model would else take a thread for each of the machine's cores, in every replica.
        os.environ.setdefault("ORT_INTRA_OP_NUM_THREADS", "1")
        # Imported here because it loads models, which no other deployment should pay for.
        from deployments.embedded.page import PageReader

        self._reader = PageReader(threads)
        self._page_timeout_s = page_timeout_s
        image = Image.new("RGB", (320, 96), "white")
        ImageDraw.Draw(image).text((24, 24), "Warming up", "black", font_size=40)
        self._reader.read(Raster(1, image.size, Pixels.of(image)), Options())

    def read(self, raster: Raster, options: Options) -> Page:
        try:
            with native_work(self._page_timeout_s), metrics().timed("embedded"):
                return self._reader.read(raster, options)
        except Exception as error:
            return failed_page(raster.number, raster.size, PP_OCR.id, error)

    def survey(self, raster: Raster, options: Options, tables: bool, drafts: Drafts) -> Survey:
        """Does no more than is asked of this reader, as the page is otherwise a prompted model's."""
        page, typed = None, options.text_layer == "auto" and raster.text
        if typed or options.wants_lines or tables:
            page = self.read(raster if typed else dataclasses.replace(raster, text=[]), options)
            has_maths = any(block.label == "Equation" for block in page.blocks)
            if options.mode == "lines" or (page.source == "text_layer" and not has_maths):
                return Survey(page, final=True)
        guess = None if drafts == "off" else page or self._guess(raster, drafts)
        if not options.auto_rotate or raster.blank:
            return Survey(page, guess=guess)
        with native_work(self._page_timeout_s):
            return Survey(page, turns=round(self._reader.lines.angle(raster.pixels) / (math.pi / 2)) % 4, guess=guess)

    def _guess(self, raster: Raster, drafts: Drafts) -> Page | None:
        try:
            with native_work(self._page_timeout_s), metrics().timed("draft"):
                return self._reader.guess(raster, drafts)
        except Exception as error:
            logger.warning("Page %d gets no draft: %s", raster.number, type(error).__name__)
            return None
