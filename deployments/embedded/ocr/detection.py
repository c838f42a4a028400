"""What the detector is shown, so that it finds a page's lines at little cost."""

from collections.abc import Callable
from statistics import median

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deployments.core.ink import ink, marks
from deployments.core.raster import Corners, Pixels
from deployments.core.sizing import Sizing
from deployments.embedded.ocr.crops import Array, sides

Network = Callable[[Image.Image], Corners | None]

STRIDE = 32  # The network wants sides that are multiples of this.
# Detection takes time by the pixel, and needs fewer than recognition does.
_SIZING = Sizing(dpi=0, min_pixels=STRIDE**2, max_pixels=1_700_000, multiple=STRIDE)
_CLEAR_PRINT, _HUGE_PRINT = 26, 90  # Pixels, for the height of a line's box as the network sees it.
_LONG_LINE, _MIN_LINES = 8, 10  # Times its height; and how many such lines a page in columns has at least.
_OVERLAP = 4 * STRIDE  # Between the parts of a long page. No line is twice as high.


def detect(image: Array, network: Network) -> list[Corners]:
    """A long screenshot goes in parts, or it would be shrunk until no line is left."""
    height, width = image.shape[:2]
    step = max(_SIZING.max_pixels // width, 3 * width)
    if height <= step + _OVERLAP:
        return _turned_if_sideways(image, network)
    boxes = []
    for top in range(0, height, step):
        start = max(0, top - _OVERLAP)
        found = (np.add(box, (0, start)) for box in _boxes(image[start : top + step + _OVERLAP], network))
        boxes += [box for box in found if top <= box[:, 1].mean() < top + step]
    return boxes


def _turned_if_sideways(image: Array, network: Network) -> list[Corners]:
    """The network runs the lines of a sideways page together across the gutter, but not once the page is turned."""
    boxes = _at_fitting_size(image, network)
    if sum(down > _LONG_LINE * across for across, down in map(sides, boxes)) <= max(len(boxes) / 2, _MIN_LINES):
        return boxes
    turned = _at_fitting_size(np.ascontiguousarray(np.rot90(image)), network)
    return [np.roll(np.column_stack([image.shape[1] - box[:, 1], box[:, 0]]), 1, axis=0) for box in turned] or boxes


def _at_fitting_size(image: Array, network: Network) -> list[Corners]:
    """Huge print is found in scraps. In small print, a tight column of prices may be found as one upright line."""
    if not (boxes := _boxes(image, network)):
        return []
    size, heights = Pixels(image).size, [min(sides(box)) for box in boxes]
    if (smallest := np.percentile(heights, 25)) * _SIZING.fit(size)[0] / size[0] > _HUGE_PRINT:
        return _boxes(image, network, zoom=_HUGE_PRINT / 2 / smallest) or boxes
    height = median(heights)
    (x0, y0), (x1, y1) = (np.min(boxes, axis=(0, 1)) - height).clip(0), np.max(boxes, axis=(0, 1)) + height
    part, shown = image[int(y0) : int(y1), int(x0) : int(x1)], height * _SIZING.fit(size)[0] / size[0]
    columns = sum(down > 2 * across for across, down in map(sides, boxes))
    if shown >= _CLEAR_PRINT or 2 * part.size > image.size or not 1 < columns < len(boxes) / 4:
        return boxes
    return [np.add(box, (int(x0), int(y0))) for box in _boxes(part, network, zoom=1.5 * shown / height)]


def _boxes(image: Array, network: Network, zoom: float = 1) -> list[Corners]:
    """Wide white bands are cut out first. They cost time, and on a nearly empty page the network finds nothing."""
    size = width, height = Pixels(image).size
    small = (
        Pixels(image).view().resize(_SIZING.fit((round(zoom * width), round(zoom * height))), Image.Resampling.BILINEAR)
    )
    inked = marks(ink(np.asarray(small)))
    xs, ys = _near_ink(inked.max(axis=0), small.width), _near_ink(inked.max(axis=1), small.height)
    if not len(xs) or (found := network(Image.fromarray(np.asarray(small)[ys][:, xs]))) is None:
        return []
    # Each box is shifted back by the width and height that were cut out before its middle.
    middles = found.mean(axis=1).astype(int)
    shifts = np.stack([xs[middles[:, 0]], ys[middles[:, 1]]], axis=1) - middles
    return list((found + shifts[:, None]) * np.divide(size, small.size))


def _near_ink(inked: NDArray[np.bool_], length: int) -> NDArray[np.intp]:
    """Along one axis, the pixels of every stretch of `STRIDE` that has ink in it or beside it."""
    stretches = np.flatnonzero(inked) * length // len(inked) // STRIDE
    return np.flatnonzero(np.isin(np.arange(length) // STRIDE, stretches[:, None] + [-1, 0, 1]))
