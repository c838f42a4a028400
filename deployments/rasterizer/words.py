"""A PDF's own words, to check and place a model's. `text_layer/` finds more, and takes ten times as long.

A warning may quote these words, so any that might be hidden is left out. Its place is then checked by its ink.
"""

import math
from typing import Any

import numpy as np
import pymupdf

from deployments.core.ink import Boxes, Mask, sums_in
from deployments.core.raster import GRID_CELL, Words

Painted = list[tuple[str, Any]]  # MuPDF's name for each thing that a page paints, and its box.

_AS_PRINTED = pymupdf.TEXT_MEDIABOX_CLIP | pymupdf.mupdf.FZ_STEXT_IGNORE_ACTUALTEXT
_UNPAINTED = 3  # The mode in which most scanners write their text. Others make it transparent.
_SCAN = 0.5  # An image that fills this share of its page may be a scan.
_TEXTS, _FILLS = ("fill-text", "stroke-text"), ("fill-path", "fill-imgmask")
_OPAQUE = 128  # Of 255.
_SLANT = 0.05  # In quarter turns. A watermark or a stamp slants more.
_MARGIN = 4  # In cells. MuPDF's box around painted text is tighter than a word's.
_TALLEST_BOX = 16  # In cells, or some two lines. A taller shape may be a frame, and the pixels show if it is not.


def painted_words(page: pymupdf.Page, matrix: pymupdf.Matrix, shape: tuple[int, ...]) -> Words | None:
    """`shape` is that of the page as it was drawn with `matrix`."""
    text = page.get_textpage(flags=_AS_PRINTED)
    if not (found := text.extractWORDS()):
        return None
    to_pixels = page.rotation_matrix * matrix
    painted = page.get_bboxlog()
    painted += _ocr_layer(page, painted)
    kinds, places = [kind for kind, _ in painted], _placed([box for _, box in painted], to_pixels, shape)
    hidden = _hidden(kinds, places, shape)
    boxes = _placed([word[:4] for word in found], to_pixels, shape)
    lines = _lines(text, page.rotation)
    numbers, turns, are_plain = zip(*(lines[word[5:7]] for word in found), strict=True)
    plain = np.array(are_plain) & ~_painted_over(kinds, places, boxes)
    words = Words([word[4] for word in found], boxes, list(numbers), list(turns), plain.tolist())
    return words.only(shown) if (shown := np.flatnonzero(~_touch(boxes, hidden)).tolist()) else None


def _lines(text: pymupdf.TextPage, page_rotation: int) -> dict[tuple[int, int], tuple[int, int, bool]]:
    """By its block's number and its own: each line's number in the page, its turn, and if it is opaque and level."""
    lines: dict[tuple[int, int], tuple[int, int, bool]] = {}
    for block_number, block in enumerate(text.this):
        for number, each in enumerate(block if block.m_internal.type == pymupdf.mupdf.FZ_STEXT_BLOCK_TEXT else ()):
            line = each.m_internal
            # An upright column of Chinese or Japanese runs downwards.
            turns = (math.degrees(math.atan2(line.dir.y, line.dir.x)) + page_rotation) / 90 - line.wmode
            is_opaque = all(letter and letter.argb >> 24 >= _OPAQUE for letter in (line.first_char, line.last_char))
            is_plain = is_opaque and abs(turns - round(turns)) < _SLANT
            lines[block_number, number] = len(lines), round(turns) % 4, is_plain
    return lines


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
    for kind, (x0, y0, x1, y1) in zip(kinds, _cells(boxes), strict=True):
        if kind in _TEXTS:
            around = np.s_[max(y0 - _MARGIN, 0) : y1 + _MARGIN, max(x0 - _MARGIN, 0) : x1 + _MARGIN]
            printed[around], boxed[around] = True, False  # A cell's shading is painted before its text.
        elif kind == "fill-path" and y1 - y0 <= _TALLEST_BOX:
            boxed[y0:y1, x0:x1] = True
        elif kind == "fill-image":
            covered[y0:y1, x0:x1] |= printed[y0:y1, x0:x1]
        elif kind == "scanner-text":
            covered[y0:y1, x0:x1] = True
    return boxed | covered | ~printed


def _painted_over(kinds: list[str], boxes: Boxes, words: Boxes) -> Mask:
    """Whether a fill of any size may lie on each word. Its own paint is taken to be the smallest text around it."""
    fills, texts = (np.flatnonzero(np.isin(kinds, wanted)) for wanted in (_FILLS, _TEXTS))
    if not (len(fills) and len(texts) and texts[0] < fills[-1]):
        return np.zeros(len(words), np.bool_)
    cells, size = _cells(boxes), (np.vstack([boxes, words])[:, 2:].max(axis=0) // GRID_CELL + 1).astype(int)
    largest_first = texts[np.argsort(-(boxes[texts, 2:] - boxes[texts, :2]).prod(axis=1))]
    last_fill, own_text = np.full((2, size[1], size[0]), -1, np.int32)
    for order, grid in (fills, last_fill), (largest_first, own_text):
        for index in order.tolist():
            x0, y0, x1, y1 = cells[index]
            grid[y0:y1, x0:x1] = index
    x, y = ((words[:, :2] + words[:, 2:]) / 2 // GRID_CELL).astype(int).T
    return np.asarray(last_fill[y, x] > own_text[y, x])


def _cells(boxes: Boxes) -> list[list[int]]:
    """Those that each box fills. A rule fills none."""
    return list(np.hstack([np.ceil(boxes[:, :2] / GRID_CELL), boxes[:, 2:] // GRID_CELL]).astype(int).tolist())


def _touch(words: Boxes, region: Mask) -> Mask:
    """Whether each word touches the region. Its rim does not count: that has no ink, and a neighbour may reach it."""
    rims = (words[:, 2:] - words[:, :2]).min(axis=1, keepdims=True) / 4
    cells = ((words + rims * (1, 1, -1, -1)) // GRID_CELL + (0, 0, 1, 1)).astype(np.intp)
    return sums_in(cells, region.view(np.uint8)) > 0
