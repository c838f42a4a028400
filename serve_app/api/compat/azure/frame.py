"""A page's geometry in Azure's terms: inches for a PDF, pixels for an image, and none for an Office file."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from deployments.results import Box, Page

_DECIMALS = 4  # As in Azure's own answers.


class Frame:
    def __init__(self, page: Page, dpi: int | None) -> None:
        self._page, self._dpi = page, dpi
        self.is_drawn = page.source != "native"
        tops = [line.polygon[:2] for line in page.lines or [] if line.text]
        across, down = (sum(right[axis] - left[axis] for left, right in tops) for axis in (0, 1))
        self._angle = math.degrees(math.atan2(down, across))

    def measures(self) -> dict[str, Any]:
        if not self.is_drawn:
            return {}
        size = {"width": self._scaled(self._page.width), "height": self._scaled(self._page.height)}
        return {"angle": round(self._angle, _DECIMALS), **size, "unit": "inch" if self._dpi else "pixel"}

    def polygon(self, corners: Iterable[Sequence[float]]) -> list[float]:
        return [self._scaled(pixels) for corner in corners for pixels in corner]

    def regions(self, box: Box) -> dict[str, Any]:
        """The corners go clockwise from the text's own top left."""
        if not self.is_drawn:
            return {}
        x0, y0, x1, y1 = box
        corners, rotation = [(x0, y0), (x1, y0), (x1, y1), (x0, y1)], round(self._angle / 90) % 4
        polygon = self.polygon(corners[rotation:] + corners[:rotation])
        return {"boundingRegions": [{"pageNumber": self._page.number, "polygon": polygon}]}

    def _scaled(self, pixels: float) -> float:
        return round(pixels / self._dpi, _DECIMALS) if self._dpi else round(pixels)
