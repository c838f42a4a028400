import logging
import threading

from PIL import Image, ImageDraw

from deployments.inference.embedded import PP_OCR
from deployments.inference.reading import failed_page
from deployments.options import Options
from deployments.rasterizer.raster import Pixels, Raster
from deployments.results import Page

logger = logging.getLogger("ray.serve")


class EmbeddedInference:
    """Takes the place of `Inference`. It does not batch, since on a CPU that gains nothing."""

    def __init__(self, threads: int) -> None:
        # Imported here because they load their models, which no other deployment should pay for.
        from deployments.inference.embedded.lines import LineReader
        from deployments.inference.embedded.page import read_page

        self._lines = LineReader(threads)
        self._read_page = read_page
        self._lock = threading.Lock()  # A cancelled page's thread runs on, and PyMuPDF is not thread-safe.
        self._warm_up()

    def read(self, raster: Raster, options: Options) -> Page:
        try:
            return self._read(raster, options)
        except Exception as error:
            logger.exception("Page %d failed.", raster.number)
            return failed_page(raster.number, raster.size, PP_OCR.id, error)

    def _read(self, raster: Raster, options: Options) -> Page:
        with self._lock:
            return self._read_page(raster, self._lines.read(raster.pixels), options).page(raster, PP_OCR.id)

    def _warm_up(self) -> None:
        image = Image.new("RGB", (320, 96), "white")
        ImageDraw.Draw(image).text((24, 24), "Warming up", "black", font_size=40)
        self._read(Raster(1, image.size, Pixels.of(image)), Options())
