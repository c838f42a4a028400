"""Where a page has ink. In doubt it has: a faint line counts, while paper grain, shading and dust do not."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageFilter

from deployments.boxes import Box

Mask = NDArray[np.bool_]

_CELL = 4
_MARK = 8  # The inked pixels in two cells by two that make a mark. A page number has some 20, a speck 4.


def ink(image: Image.Image) -> Mask:
    """The pixels that differ from the paper around them, at 70 to 140 dpi for a whole page."""
    red, green, blue = image.reduce(max(1, round(math.sqrt(image.width * image.height / 900_000)))).split()
    grey = ImageChops.darker(ImageChops.darker(red, green), blue)  # Yellow is as dark as black in one of them.
    samples = grey.resize((grey.width // 7 + 1, grey.height // 7 + 1), Image.Resampling.NEAREST)
    paper = samples.filter(ImageFilter.MedianFilter(5)).resize(grey.size, Image.Resampling.BILINEAR)
    contrast = np.asarray(ImageChops.difference(grey, paper))
    grain = float(np.median(contrast[::3, ::3]))
    return contrast > min(max(6 * grain, 6), 40)


def marks(inked: Mask) -> Mask:
    """A coarse grid over the page, true where there is enough ink for a letter."""
    cells = np.asarray(Image.fromarray(inked).convert("L").reduce(_CELL)) * (_CELL**2 / 255)
    around = np.pad(cells, 1)
    across = around[:, 1:-1] + np.maximum(around[:, :-2], around[:, 2:])
    return (cells > 0) & (across[1:-1] + np.maximum(across[:-2], across[2:]) >= _MARK - 0.5)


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
