"""A chart has rules and text too. It differs from a table in what else is drawn, and in its many empty cells."""

import cv2
import numpy as np

from deployments.core.geometry import area, intersection, widen
from deployments.embedded.deskew import UNITS_PER_PIXEL, DeskewedPage
from deployments.embedded.rules import Rules
from deployments.results import Box

_MIN_CONTRAST = 48  # In grey levels, across the edge of a curve or a slice.
_MAX_TEXT = 0.17  # The share of a chart's area. A table with pictures in its cells has more.
_MAX_DRAWN = 0.01  # The share of a table's area that has such edges. Ticks and dust make less.


def has_drawing(page: DeskewedPage, box: Box, rules: Rules) -> bool:
    """Whether the box holds little text, and much besides rules and even shading."""
    x0, y0, x1, y1 = (max(0, edge) // UNITS_PER_PIXEL for edge in box)
    grey = page.grey[y0:y1, x0:x1]
    if not grey.size or sum(area(intersection(span.box, box)) for span in page.spans) > _MAX_TEXT * area(box):
        return False
    edges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > _MIN_CONTRAST
    text = [widen(span.box, span.height // 3) for span in page.spans]
    for known in text + [widen(rule, UNITS_PER_PIXEL) for rule in rules.level + rules.upright]:
        left, top, right, bottom = (
            max(0, edge // UNITS_PER_PIXEL - start) for edge, start in zip(known, (x0, y0) * 2, strict=True)
        )
        edges[top:bottom, left:right] = False
    return bool(edges.mean() > _MAX_DRAWN)
