"""Figures, cropped from the pixels that their page was read from."""

import base64
import io
from itertools import count

from deployments.core.geometry import area
from deployments.core.raster import Pixels, Raster
from deployments.core.sizing import Sizing
from deployments.results import FIGURES, Block, Page, Picture

_AS_DRAWN = Sizing(dpi=0, min_pixels=1, max_pixels=9_000_000)  # No reader is given a larger page.
_JPEG_QUALITY = 90  # Keeps a chart's small labels sharp.


def jpeg(pixels: Pixels) -> bytes:
    pixels.image().save(file := io.BytesIO(), "JPEG", quality=_JPEG_QUALITY)
    return file.getvalue()


def crop_figures(page: Page, raster: Raster) -> Page:
    numbers = count(1)

    def cropped(block: Block) -> Block:
        url = f"data:image/jpeg;base64,{base64.b64encode(jpeg(raster.crop(block.bbox, _AS_DRAWN))).decode()}"
        return block.replace(picture=Picture(name=f"page-{page.number}-{next(numbers)}.jpg", url=url))

    return page.replace(blocks=[cropped(b) if b.label in FIGURES and area(b.bbox) else b for b in page.blocks])
