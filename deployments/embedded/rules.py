"""The straight lines that are drawn on a page, found in its pixels so that scans have them too.

The edge of a shaded area counts as one.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from deployments.core.geometry import union
from deployments.embedded.deskew import UNITS_PER_PIXEL, DeskewedPage
from deployments.results import Box

TOLERANCE = 10  # In the deskewed page's units, or 2.5 points. Rules that are nearer than this meet, or are one.

_MIN_CONTRAST = 16  # In grey levels, across an edge. Zebra stripes have this much, and paper grain less.
_MIN_LEVEL, _MIN_UPRIGHT = 1.8, 1.25  # In heights of a line. The strokes of letters are shorter.
_BRIDGE = 7  # Pixels. An edge is broken where another rule crosses it.
_MAX_THICKNESS = 0.8  # In heights of a line. Anything thicker is a picture's texture.
_MAX_STEM, _STEM_IN_TEXT = 3, 0.4  # In heights of a line; and the share of it that lies in the boxes of text.
_IN_TEXT = 0.8  # The share of an edge that lies in the boxes of text, if it is made by letters.


@dataclass(frozen=True)
class Rules:
    level: list[Box]
    upright: list[Box]

    def within(self, box: Box) -> "Rules":
        """Those that reach into the box."""

        def reaches(rule: Box) -> bool:
            return rule[0] < box[2] and box[0] < rule[2] and rule[1] < box[3] and box[1] < rule[3]

        return Rules(list(filter(reaches, self.level)), list(filter(reaches, self.upright)))

    @property
    def box(self) -> Box:
        return union(self.level + self.upright)


NO_RULES = Rules([], [])


def find_rules(page: DeskewedPage) -> Rules:
    grey, line = page.grey, page.line_height / UNITS_PER_PIXEL
    text = np.zeros(grey.shape, np.uint8)
    for span in page.spans:
        x0, y0, x1, y1 = (max(0, edge // UNITS_PER_PIXEL) for edge in span.box)
        text[max(0, y0 - 1) : y1 + 1, x0 : x1 + 1] = 1
    level = _straight(find_edges(grey, (3, 1)), (1, round(_MIN_LEVEL * line)))
    level_rules = [box for box in _boxes(level, text) if box[3] - box[1] < _MAX_THICKNESS * page.line_height]
    upright_edges = find_edges(grey, (1, 3))
    for x0, y0, x1, y1 in (np.array(level_rules, int).reshape(-1, 4) // UNITS_PER_PIXEL).tolist():
        upright_edges[y0:y1, x0:x1] = 1  # Or a rule would be cut into pieces no taller than a row.
    upright = _straight(upright_edges, (round(_MIN_UPRIGHT * line), 1))
    thin = (box for box in _boxes(upright, text) if box[2] - box[0] < _MAX_THICKNESS * page.line_height)
    return Rules(level_rules, [box for box in thin if not _is_stem(box, text, page.line_height)])


def _is_stem(box: Box, text: NDArray[np.uint8], line_height: float) -> bool:
    """In a tight row, a letter's stem joins the rules above and below it."""
    x0, y0, x1, y1 = (edge // UNITS_PER_PIXEL for edge in box)
    return box[3] - box[1] < _MAX_STEM * line_height and bool(text[y0:y1, x0:x1].mean() > _STEM_IN_TEXT)


def find_edges(grey: NDArray[np.uint8], across: tuple[int, int]) -> NDArray[np.uint8]:
    contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones(across, np.uint8))
    return (contrast > _MIN_CONTRAST).view(np.uint8)


def _straight(edges: NDArray[np.uint8], shape: tuple[int, int]) -> NDArray[np.uint8]:
    odd = [side | 1 for side in shape]  # An even one would shift the result.
    runs = cv2.morphologyEx(edges, cv2.MORPH_OPEN, np.ones(odd, np.uint8))
    bridge = np.ones([min(side, _BRIDGE) for side in odd], np.uint8)
    return np.asarray(cv2.morphologyEx(runs, cv2.MORPH_CLOSE, bridge), np.uint8)


def _boxes(mask: NDArray[np.uint8], text: NDArray[np.uint8]) -> Iterator[Box]:
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(contour)
        if cv2.countNonZero(text[y : y + height, x : x + width]) < _IN_TEXT * width * height:
            yield (
                x * UNITS_PER_PIXEL,
                y * UNITS_PER_PIXEL,
                (x + width) * UNITS_PER_PIXEL,
                (y + height) * UNITS_PER_PIXEL,
            )


def grids(rules: Rules, size: tuple[int, int]) -> list[Rules]:
    """The groups of rules that touch each other, and run both ways."""
    if not (rules.level and rules.upright):
        return []
    cell = TOLERANCE // 2
    mask = np.zeros((size[1] // cell + 2, size[0] // cell + 2), np.uint8)
    for x0, y0, x1, y1 in rules.level + rules.upright:
        mask[y0 // cell : y1 // cell + 2, x0 // cell : x1 // cell + 2] = 1
    count, groups = cv2.connectedComponents(mask)
    found = [Rules([], []) for _ in range(count)]
    for rule in rules.level:
        found[groups[rule[1] // cell, rule[0] // cell]].level.append(rule)
    for rule in rules.upright:
        found[groups[rule[1] // cell, rule[0] // cell]].upright.append(rule)
    return [grid for grid in found if grid.level and grid.upright]
