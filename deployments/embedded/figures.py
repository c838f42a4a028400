"""Finding figures by their ink. The layout model finds only the text in a figure."""

import cv2
import numpy as np

from deployments.core.geometry import area, intersection, place, union, widen
from deployments.core.page_result import make_block
from deployments.core.raster import Raster
from deployments.results import Block, Box

_GRID = 400  # Cells along the page's longer side.
_SMALLEST = 14  # Cells, both ways: a centimetre on a letter page.
_MOST_TEXT = 0.2  # Whatever has more text than this in it is a frame, or shading.
_PAPER_PERCENTILE = 90  # Of the page's tones. A photograph may cover most of the rest.
_MIN_CONTRAST = 50  # With the paper, in any channel. Shading behind text has less.
_TEXT_MARGIN = 2  # Cells around a block of text that count as part of it.


def add_figures(blocks: list[Block], raster: Raster) -> None:
    """Widens the pictures among `blocks` to their ink, and puts in those that have no text."""
    words = [block.bbox for block in blocks if block.label != "Picture"]
    for box in _patches(raster, words):
        if sum(area(intersection(box, other)) for other in words) > _MOST_TEXT * area(box):
            continue
        if known := next((b for b in blocks if b.label == "Picture" and intersection(b.bbox, box)), None):
            blocks[blocks.index(known)] = known.replace(bbox=union([known.bbox, box]))
            continue
        downwards = box[0], box[1], box[2], raster.size[1]
        below = (index for index, block in enumerate(blocks) if intersection(block.bbox, downwards))
        blocks.insert(next(below, len(blocks)), make_block("Picture", box, "", None))


def _patches(raster: Raster, words: list[Box]) -> list[Box]:
    """What differs from the paper and is not text, the largest first."""
    size = width, height = tuple(max(1, round(side * _GRID / max(raster.size))) for side in raster.size)
    grid = 0, 0, width, height
    small = np.asarray(raster.pixels.image().resize((width, height), reducing_gap=1), int)
    marks = cv2.resize(raster.marks.view(np.uint8), size, interpolation=cv2.INTER_NEAREST)
    paper = np.percentile(small, _PAPER_PERCENTILE, axis=(0, 1))
    inked = ((paper - small).max(axis=2) > _MIN_CONTRAST).view(np.uint8) | marks
    for box in words:
        x0, y0, x1, y1 = (max(0, edge) for edge in widen(place(box, raster.size, grid), _TEXT_MARGIN))
        inked[y0:y1, x0:x1] = 0
    _, _, stats, _ = cv2.connectedComponentsWithStats(cv2.morphologyEx(inked, cv2.MORPH_CLOSE, np.ones((3, 3))))
    boxes = []
    for x, y, across, down, _ in stats[1:].tolist():
        is_shadow = (across == width) != (down == height)  # A scanner's, along the whole of one edge.
        if min(across, down) >= _SMALLEST and not is_shadow:
            boxes.append(place((x, y, x + across, y + down), (width, height), raster.frame))
    return sorted(boxes, key=area, reverse=True)
