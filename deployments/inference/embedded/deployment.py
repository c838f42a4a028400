import math

from PIL import Image, ImageDraw

from deployments.inference.embedded import PP_OCR
from deployments.inference.reading import failed_page
from deployments.inference.survey import Survey
from deployments.metrics import metrics
from deployments.options import Options
from deployments.rasterizer.raster import Pixels, Raster
from deployments.results import Page
from deployments.watchdog import native_work


class EmbeddedInference:
    """Takes the place of `Inference`, or works beside it. It does not batch, since on a CPU that gains nothing."""

    def __init__(self, threads: int, page_timeout_s: float) -> None:
        # Imported here because it loads models, which no other deployment should pay for.
        from deployments.inference.embedded.reader import PageReader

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

    def survey(self, raster: Raster, options: Options, tables: bool) -> Survey:
        """Does no more than `options` ask of this reader, as the page is otherwise a prompted model's."""
        page = None
        if raster.text or options.wants_lines or tables:
            page = self.read(raster, options)
            has_maths = any(block.label == "Equation" for block in page.blocks)
            if options.mode == "lines" or (page.source == "text_layer" and not has_maths):
                return Survey(page, final=True)
        if not options.auto_rotate or raster.blank:
            return Survey(page)
        with native_work(self._page_timeout_s):
            return Survey(page, turns=round(self._reader.lines.angle(raster.pixels) / (math.pi / 2)) % 4)
