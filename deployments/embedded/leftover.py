"""OCR of the ink that a PDF's native lines leave. Rules, frames and shading need none."""

import dataclasses
import hashlib
from collections.abc import Hashable, Iterator
from functools import reduce

import cv2
import numpy as np
from cachetools import LRUCache
from cv2.typing import MatLike

from deployments.core.raster import Line, Pixels, Raster
from deployments.embedded.ocr.crops import Array
from deployments.embedded.ocr.lines import LineReader, Reading
from deployments.embedded.rules import find_edges

Patch = tuple[slice, slice]  # Rows and columns.

_SHRINK = 2  # Letters are looked for at 100 dpi. The lengths below are in those pixels.
_MIN_RULE = 71  # A straight edge this long belongs to no letter but a poster's.
_LETTER = (5, 300)  # The least and the most that one measures with its edges.
_MIN_BENDS = 12  # Pixels of a letter's edge that run neither level nor upright. The corner of a box has fewer.
_BUSY = 0.15  # The share of a word's box that such pixels fill. A grid or a curve has less.
_MARGIN = 8  # Around a letter. It takes in stops, dashes and thin letters, and the room that the detector needs.
_REACH = 71  # Letters this near are read with all that lies between, since scraps of a picture can look like print.
_REMEMBERED_PAGES = 16


class LeftoverReader:
    def __init__(self, ocr: LineReader) -> None:
        self._ocr = ocr
        self._readings = LRUCache[Hashable, Reading](_REMEMBERED_PAGES)

    def read(self, raster: Raster, lines: list[Line], languages: list[str]) -> Reading:
        """A letterhead that is the same on each page of a file is read once."""
        if not (patches := list(_patches(raster.pixels, lines))):
            return Reading()
        kept = np.zeros(raster.pixels.array.shape[:2], np.uint8)
        for patch in patches:
            kept[patch] = 1
        image, rows = _only(kept, raster.pixels.array, lines), np.flatnonzero(kept.max(axis=1))
        key = raster.file_id, *languages, rows.tobytes(), hashlib.sha256(image[rows].data).digest()
        if key not in self._readings:
            self._readings[key] = self._ocr.read(Pixels(image), languages)
        return dataclasses.replace(self._readings[key])


def _patches(pixels: Pixels, lines: list[Line]) -> Iterator[Patch]:
    """Where there may be letters besides those of `lines`."""
    size = [max(1, side // _SHRINK) for side in pixels.size]
    # The darkest channel, in which yellow is as dark as black.
    grey = np.asarray(reduce(cv2.min, cv2.split(cv2.resize(pixels.array, size))), np.uint8)
    native, found = np.zeros_like(grey), np.zeros_like(grey)
    for line in lines:
        cv2.fillConvexPoly(native, (line.corners / _SHRINK).round().astype(np.int32), (1,))
    for box in _letters(grey, native):
        found[box] = 1
    if found.any():
        for rows, columns in _shapes(cv2.dilate(found, np.ones((_REACH, _REACH), np.uint8))):
            x, y, width, height = cv2.boundingRect(found[rows, columns])
            yield _with_margin(rows.start + y, height), _with_margin(columns.start + x, width)


def _letters(grey: Array, native: MatLike) -> Iterator[Patch]:
    """Shapes that stand free, and busy ones that may touch a rule or a line. Edges show them on any background."""
    level, upright = find_edges(grey, (3, 1)), find_edges(grey, (1, 3))
    edges, bends = cv2.subtract(level | upright, native), cv2.subtract(level & upright, native)
    rules = _runs(level, (1, _MIN_RULE)) | _runs(upright, (_MIN_RULE, 1))
    unruled = cv2.subtract(edges, cv2.dilate(rules, np.ones((3, 3), np.uint8)))

    def can_be_letter(box: Patch) -> bool:
        return min(edges[box].shape) >= _LETTER[0] and cv2.countNonZero(bends[box]) >= _MIN_BENDS

    for box in filter(can_be_letter, _shapes(edges)):
        if max(edges[box].shape) <= _LETTER[1] and not native[box].any():
            yield box
    yield from (box for box in filter(can_be_letter, _shapes(unruled)) if bends[box].mean() >= _BUSY)


def _shapes(edges: MatLike) -> Iterator[Patch]:
    for contour in cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(contour)
        yield slice(y, y + height), slice(x, x + width)


def _runs(edges: Array, shape: tuple[int, int]) -> Array:
    return np.asarray(cv2.morphologyEx(edges, cv2.MORPH_OPEN, np.ones(shape, np.uint8)), np.uint8)


def _with_margin(start: int, length: int) -> slice:
    """In the page's own pixels."""
    return slice(_SHRINK * max(0, start - _MARGIN), _SHRINK * (start + length + _MARGIN))


def _only(kept: Array, page: Array, lines: list[Line]) -> Array:
    """The page with bare paper in place of `lines`, and of all that is not `kept`."""
    image = np.tile(_paper(page[::8, ::8]), (*kept.shape, 1))
    cv2.copyTo(page, kept, image)
    for line in lines:
        corners = line.corners.round().astype(np.int32)
        x, y, width, height = cv2.boundingRect(corners.clip(0))
        if kept[box := np.s_[y : y + height, x : x + width]].any():
            cv2.fillConvexPoly(image, corners, _paper(page[box]).tolist())
    return image


def _paper(pixels: Array) -> Array:
    return np.asarray(np.median(pixels[::3, ::5], axis=(0, 1)), np.uint8)
