"""Figures, cropped from the pixels that their page was read from."""

import base64
import io

from deployments.core.blocks import block_markdown
from deployments.core.geometry import area
from deployments.core.raster import Pixels, Raster
from deployments.core.sizing import Sizing
from deployments.results import FIGURES, Page, Picture

_AS_DRAWN = Sizing(dpi=0, min_pixels=1, max_pixels=9_000_000)  # No reader is given a larger page.
_JPEG_QUALITY = 90  # Keeps a chart's small labels sharp.


def jpeg(pixels: Pixels) -> bytes:
    pixels.image().save(file := io.BytesIO(), "JPEG", quality=_JPEG_QUALITY)
    return file.getvalue()


def crop_figures(page: Page, raster: Raster) -> Page:
    figures = [block for block in page.blocks if block.label in FIGURES and area(block.bbox)]
    for count, block in enumerate(figures, 1):
        encoded = base64.b64encode(jpeg(raster.crop(block.bbox, _AS_DRAWN))).decode()
        block.picture = Picture(name=f"page-{page.number}-{count}.jpg", url=f"data:image/jpeg;base64,{encoded}")
        block.markdown = block_markdown(block)
    page.write_markdown()
    return page
