"""Where a page has ink. In doubt it has: a faint line counts, while paper grain, shading and dust do not."""

import math
from functools import reduce
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from deployments.core.geometry import Box

Mask = NDArray[np.bool_]
Boxes = NDArray[np.float32]  # A row of x0, y0, x1, y1 for each.

cv2.setNumThreads(1)  # Replicas are how this scales.

_MARK = 8  # The inked pixels in two cells by two that make a mark. A page number has some 20, a speck 4.


def ink(array: NDArray[np.uint8]) -> Mask:
    """The pixels of an image that differ from the paper around them, at 70 to 140 dpi for a whole page."""
    small = _reduce(array, max(1, round(math.sqrt(math.prod(array.shape[:2]) / 900_000))))
    # Yellow is as dark as black in one of the channels.
    grey = small if small.ndim == 2 else reduce(cv2.min, cv2.split(small))
    paper = cv2.resize(cv2.medianBlur(np.ascontiguousarray(grey[::7, ::7]), 5), grey.shape[::-1])
    contrast = cv2.absdiff(grey, paper)
    grain = float(np.median(contrast[::9, ::9]))
    return contrast > min(6 + round(5 * grain), 40)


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


def parts(grid: Mask, box: Box, cuts: int = 3) -> list[Box]:
    """The marked cells in `box`, as boxes in reading order, divided at their widest white gaps."""
    x0, y0, x1, y1 = box
    xs, ys = (np.flatnonzero(grid[y0:y1, x0:x1].any(axis)) + origin for axis, origin in ((0, x0), (1, y0)))
    if not len(xs):
        return []
    x0, y0, x1, y1 = box = int(xs[0]), int(ys[0]), int(xs[-1]) + 1, int(ys[-1]) + 1
    column = 0.3 * grid.shape[1]  # Anything narrower may be a table's.
    gutters = [(2 * width, x) for width, x in _gaps(xs) if x0 + column <= x - width and x <= x1 - column]
    (width, x), (height, y) = max(gutters, default=(0, 0)), max(_gaps(ys), default=(0, 0))
    if not cuts or not (width or height):
        return [box]
    halves = [(x0, y0, x, y1), (x, y0, x1, y1)] if width > height else [(x0, y0, x1, y), (x0, y, x1, y1)]
    return [part for half in halves for part in parts(grid, half, cuts - 1)]


def _gaps(places: NDArray[np.intp]) -> list[tuple[int, int]]:
    """The width and the end of each gap that is wider than those between the lines of a paragraph."""
    return [(int(width), int(end)) for width, end in zip(np.diff(places), places[1:], strict=True) if width > 4]


def sums_in(cells: NDArray[np.intp], grid: NDArray[np.uint8] | NDArray[np.float32]) -> NDArray[np.float64]:
    """The sum of the grid within each row of x0, y0, x1, y1."""
    sums = cv2.integral(grid)
    x0, y0, x1, y1 = cells.T
    return np.asarray(sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0], np.float64)
