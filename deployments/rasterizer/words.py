"""A PDF's own words, to check a model's reading against. `text_layer.py` finds more, and takes ten times as long.

A warning may quote these words, so any that might be hidden is left out. Its place is then checked by its ink.
"""

from typing import Any

import numpy as np
import pymupdf

from deployments.core.ink import Boxes, Mask, sums_in
from deployments.core.raster import GRID_CELL, Words

Painted = list[tuple[str, Any]]  # MuPDF's name for each thing that a page paints, and its box.

_AS_PRINTED = pymupdf.TEXT_MEDIABOX_CLIP | pymupdf.mupdf.FZ_STEXT_IGNORE_ACTUALTEXT
_UNPAINTED = 3  # The mode in which most scanners write their text. Others make it transparent.
_SCAN = 0.5  # An image that fills this share of its page may be a scan.
_MARGIN = 4  # In cells. MuPDF's box around painted text is tighter than a word's.
_TALLEST_BOX = 16  # In cells, or some two lines. A taller shape may be a frame, and the pixels show if it is not.


def painted_words(page: pymupdf.Page, matrix: pymupdf.Matrix, shape: tuple[int, ...]) -> Words | None:
    """`shape` is that of the page as it was drawn with `matrix`."""
    if not (found := page.get_text("words", flags=_AS_PRINTED)):
        return None
    to_pixels = page.rotation_matrix * matrix
    painted = page.get_bboxlog()
    painted += _ocr_layer(page, painted)
    hidden = _hidden([kind for kind, _ in painted], _placed([box for _, box in painted], to_pixels, shape), shape)
    boxes = _placed([word[:4] for word in found], to_pixels, shape)
    shown = np.flatnonzero(~_touch(boxes, hidden))
    numbers: dict[tuple[int, int], int] = {}
    lines = [numbers.setdefault(found[index][5:7], len(numbers)) for index in shown]
    return Words([found[index][4] for index in shown], boxes[shown], lines) if len(shown) else None


def _ocr_layer(page: pymupdf.Page, painted: Painted) -> Painted:
    """The invisible text that a scanner adds. Looking for it is slow, so only pages that may be scans are searched."""
    images = (pymupdf.Rect(box).get_area() for kind, box in painted if kind == "fill-image")
    if max(images, default=0) < _SCAN * page.rect.get_area():
        return []
    unseen = (span for span in page.get_texttrace() if span["type"] == _UNPAINTED or not span["opacity"])
    return [("scanner-text", span["bbox"]) for span in unseen]


def _placed(boxes: list[Any], to_pixels: pymupdf.Matrix, shape: tuple[int, ...]) -> Boxes:
    placing = np.reshape(to_pixels, (3, 2))
    corners = (np.reshape(boxes, (-1, 2, 2)) @ placing[:2] + placing[2]).clip(0, (shape[1] - 1, shape[0] - 1))
    return np.hstack([corners.min(axis=1), corners.max(axis=1)]).astype(np.float32)


def _hidden(kinds: list[str], boxes: Boxes, shape: tuple[int, ...]) -> Mask:
    """In cells of `GRID_CELL` pixels: where no text shows, or a picture or a small box lies over it."""
    printed, boxed, covered = np.zeros((3, shape[0] // GRID_CELL + 1, shape[1] // GRID_CELL + 1), np.bool_)
    cells = np.hstack([np.ceil(boxes[:, :2] / GRID_CELL), boxes[:, 2:] // GRID_CELL]).astype(int)  # A rule fills none.
    for kind, (x0, y0, x1, y1) in zip(kinds, cells.tolist(), strict=True):
        if kind in ("fill-text", "stroke-text"):
            around = np.s_[max(y0 - _MARGIN, 0) : y1 + _MARGIN, max(x0 - _MARGIN, 0) : x1 + _MARGIN]
            printed[around], boxed[around] = True, False  # A cell's shading is painted before its text.
        elif kind == "fill-path" and y1 - y0 <= _TALLEST_BOX:
            boxed[y0:y1, x0:x1] = True
        elif kind == "fill-image":
            covered[y0:y1, x0:x1] |= printed[y0:y1, x0:x1]
        elif kind == "scanner-text":
            covered[y0:y1, x0:x1] = True
    return boxed | covered | ~printed


def _touch(words: Boxes, region: Mask) -> Mask:
    """Whether each word touches the region. Its rim does not count: that has no ink, and a neighbour may reach it."""
    rims = (words[:, 2:] - words[:, :2]).min(axis=1, keepdims=True) / 4
    cells = ((words + rims * (1, 1, -1, -1)) // GRID_CELL + (0, 0, 1, 1)).astype(np.intp)
    return sums_in(cells, region.view(np.uint8)) > 0
