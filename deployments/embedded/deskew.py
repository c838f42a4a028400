"""The page rotated so that its lines run level, at a size that the layout model knows."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deployments.core.geometry import place
from deployments.core.raster import Corners, Line, Raster
from deployments.embedded.curl import Curl
from deployments.embedded.spans import Span
from deployments.results import Box

UNITS_PER_POINT = 4  # Boxes are whole numbers, so they need a finer unit than the point.

_AREA = 612 * 792 * UNITS_PER_POINT**2  # US Letter.
# A clipping, which has no margins, is enlarged no further than this, or its cells would pass for headings.
_CLIPPED_LINE = 14 * UNITS_PER_POINT
UNITS_PER_PIXEL = 2  # Of `grey`, in which rules and marks are looked for.
_MAX_IN_PICTURES = 0.4  # The share of such a page's lines. With more, it may be a scan with a stamp on it.
_TEXT_HEIGHT = 0.72  # The share of a line's box that its letters fill. The rest overlaps the lines around it.


class DeskewedPage:
    def __init__(self, raster: Raster, lines: list[Line], angle: float) -> None:
        self._raster = raster
        scale = math.sqrt(_AREA / math.prod(raster.pixels.size))
        line_height = float(np.median([line.height for line in lines]))
        all_corners = np.array([line.corners for line in lines])
        if (np.ptp(all_corners, axis=(0, 1)) > np.subtract(raster.pixels.size, 2 * line_height)).all():
            scale = min(scale, _CLIPPED_LINE / line_height)
        width, height = (math.ceil(side * scale / UNITS_PER_PIXEL) for side in raster.pixels.size)
        grey = raster.pixels.array if raster.pixels.is_grey else cv2.cvtColor(raster.pixels.array, cv2.COLOR_RGB2GRAY)
        # Bilinear scaling is far quicker, and skips no pixel while it shrinks by half or less.
        way = cv2.INTER_LINEAR if 2 * width >= raster.pixels.size[0] else cv2.INTER_AREA
        small = Image.fromarray(cv2.resize(grey, (width, height), interpolation=way))
        image = small.rotate(math.degrees(angle), Image.Resampling.BILINEAR, expand=True, fillcolor="white")
        self.size = UNITS_PER_PIXEL * image.width, UNITS_PER_PIXEL * image.height
        self._matrix = scale * np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
        self._shift = np.divide(self.size, 2) - np.divide(raster.pixels.size, 2) @ self._matrix
        corners = all_corners @ self._matrix + self._shift
        self._curl = Curl(corners[:0] if any(line.font for line in lines) else corners, self.size)  # A PDF is flat.
        self.grey = self._curl.level_image(np.asarray(image))
        self.spans = list(map(_span, lines, self._curl.level(corners)))
        self.line_height = float(np.median([span.height for span in self.spans]))

    @property
    def spans_in_pictures(self) -> list[Span]:
        """What OCR has read on a born-digital page."""
        by_ocr = [span for span in self.spans if not span.font]
        return by_ocr if len(by_ocr) <= _MAX_IN_PICTURES * len(self.spans) else []

    def on_page(self, box: Box) -> Box:
        """Where a box lies on the page as it was sent."""
        corners = self._curl.curled(np.array([(x, y) for x in box[::2] for y in box[1::2]]))
        in_pixels = _bounds((corners - self._shift) @ np.linalg.inv(self._matrix))
        return place(in_pixels, self._raster.pixels.size, self._raster.frame)


def _span(line: Line, corners: Corners) -> Span:
    start, end = (corners[0] + corners[3]) / 2, (corners[1] + corners[2]) / 2
    across = (corners[3] - corners[0]) * (_TEXT_HEIGHT / 2)
    box = _bounds(np.array([start - across, start + across, end - across, end + across]))
    places = (start[0] + np.multiply(line.places, end[0] - start[0])).tolist()
    return Span(line.text, box, line.confidence, places, line.styles, line.font, line.is_field, (line,))


def _bounds(points: NDArray[np.floating]) -> Box:
    (x0, y0), (x1, y1) = points.min(axis=0), points.max(axis=0)
    return math.floor(x0), math.floor(y0), math.ceil(x1), math.ceil(y1)
