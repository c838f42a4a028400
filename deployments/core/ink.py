"""Where a page has ink. Even a faint line counts, while paper grain, shading and dust do not."""

import math
from functools import reduce
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from deployments.results import Box

Mask = NDArray[np.bool_]
Boxes = NDArray[np.float32]  # A row of x0, y0, x1, y1 for each.

cv2.setNumThreads(1)  # Replicas are how this scales.

_WORKING_PIXELS = 900_000  # A page is shrunk to about this many, which keeps small print and smooths its grain.
# Ink differs from the paper by the least contrast plus a multiple of the grain. The cap keeps text on a noisy scan.
_MIN_CONTRAST, _GRAIN_MULTIPLE, _MAX_CONTRAST = 6, 5, 40
_MARK = 8  # A mark has this many inked pixels within two cells by two. A page number has some 20, and a speck 4.
_MIN_COLUMN = 0.3  # Of the page's width. A narrower column may be a table's, which must not be cut.
_MIN_GAP = 4  # In cells. The gaps between the lines of a paragraph are no wider.
_MAX_CUTS = 3  # In depth, which gives up to eight parts.


def ink(array: NDArray[np.uint8]) -> Mask:
    """The pixels of an image that differ from the paper around them, at 70 to 140 dpi for a whole page."""
    factor = round(math.sqrt(math.prod(array.shape[:2]) / _WORKING_PIXELS))
    small = _reduce(array, max(1, factor))
    # The darkest channel, in which yellow is as dark as black.
    grey = reduce(cv2.min, cv2.split(small))
    paper = cv2.resize(cv2.medianBlur(np.ascontiguousarray(grey[::7, ::7]), 5), grey.shape[::-1])
    contrast = cv2.absdiff(grey, paper)
    grain = float(np.median(contrast[::9, ::9]))
    return contrast > min(_MIN_CONTRAST + round(_GRAIN_MULTIPLE * grain), _MAX_CONTRAST)


def marks(inked: Mask) -> Mask:
    """A coarse grid over the page, true where there is enough ink for a letter."""
    # The inked pixels in each cell of four by four. OpenCV is far quicker at halving than at quartering.
    cells = _reduce(_reduce(inked.view(np.uint8) * np.uint8(16), 2), 2)
    around = np.pad(cells, 1)
    across = around[:, 1:-1] + np.maximum(around[:, :-2], around[:, 2:])
    return (cells > 0) & (across[1:-1] + np.maximum(across[:-2], across[2:]) >= _MARK)


def _reduce(array: NDArray[Any], factor: int) -> NDArray[Any]:
    """The mean of each square. OpenCV is quick at this only if they fit exactly, so odd edges are left out."""
    height, width = (max(1, side // factor) for side in array.shape[:2])
    return cv2.resize(array[: height * factor, : width * factor], (width, height), interpolation=cv2.INTER_AREA)


def parts(grid: Mask, box: Box, cuts: int = _MAX_CUTS) -> list[Box]:
    """The marked cells in `box`, as boxes in reading order, divided at their widest white gaps."""
    x0, y0, x1, y1 = box
    marked = grid[y0:y1, x0:x1]
    xs, ys = np.flatnonzero(marked.any(axis=0)) + x0, np.flatnonzero(marked.any(axis=1)) + y0
    if not len(xs):
        return []
    x0, y0, x1, y1 = box = int(xs[0]), int(ys[0]), int(xs[-1]) + 1, int(ys[-1]) + 1
    column = _MIN_COLUMN * grid.shape[1]
    # A gutter counts double, so that columns are parted before paragraphs are.
    gutters = [(2 * width, x) for width, x in _gaps(xs) if x0 + column <= x - width and x <= x1 - column]
    (width, x), (height, y) = max(gutters, default=(0, 0)), max(_gaps(ys), default=(0, 0))
    if not cuts or not (width or height):
        return [box]
    halves = [(x0, y0, x, y1), (x, y0, x1, y1)] if width > height else [(x0, y0, x1, y), (x0, y, x1, y1)]
    return [part for half in halves for part in parts(grid, half, cuts - 1)]


def _gaps(places: NDArray[np.intp]) -> list[tuple[int, int]]:
    """The width and the end of each wide gap."""
    return [(int(width), int(end)) for width, end in zip(np.diff(places), places[1:], strict=True) if width > _MIN_GAP]


def sums_in(cells: NDArray[np.intp], grid: NDArray[np.uint8] | NDArray[np.float32]) -> NDArray[np.float64]:
    """The sum of the grid within each row of x0, y0, x1, y1."""
    sums = cv2.integral(grid)
    x0, y0, x1, y1 = cells.T
    return np.asarray(sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0], np.float64)
