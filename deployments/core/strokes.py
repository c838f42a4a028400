"""Counting the strokes of a page's print. A level line through the small letters crosses two in an `n` and three in an
`m`, whatever their size or font, so the count says how much text there is. Level rules and plain fills have none."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from deployments.core.ink import Boxes, Mask

# Lengths are in pixels of a page as a model sees it, where a small letter is some 8 to 20 high.
PIECE = 32  # Lines are cut into pieces of this width. Over one piece, even a skewed line is level.
_ROW_STEP = 2  # Every other row says as much as all.
_SMOOTHING = (5, 3)  # In pieces along a line, and in rows across it.
_REACH = 11  # In rows: about a line and the gaps beside it.
# A row of pixels runs through the small letters if it has this share of the most strokes in reach.
_BODY = 0.55
_FEWEST_IN_LINE, _FEWEST_IN_PIECE = 0.9, 0.7  # Strokes to a piece. Dust has fewer.
_THINNEST = 2  # In rows. Anything thinner is a dotted rule.
_EDGE_SHARE = 0.25  # An edge is a step of this share of the page's contrast.
_FAINTEST_EDGE = 12  # In grey levels. Paper grain makes smaller steps.


@dataclass(frozen=True, eq=False)
class Strokes:
    """Short pieces of lines of print."""

    boxes: Boxes
    counts: NDArray[np.float32]

    def __getitem__(self, chosen: Mask) -> "Strokes":
        return Strokes(self.boxes[chosen], self.counts[chosen])


def count_strokes(array: NDArray[np.uint8]) -> Strokes:
    if array.shape[1] < 2 * PIECE:
        return Strokes(np.zeros((0, 4), np.float32), np.zeros(0, np.float32))
    crossed = _crossed(np.ascontiguousarray(array[::_ROW_STEP, :, array.shape[2] // 2]))
    smooth = cv2.blur(crossed, _SMOOTHING)
    in_line = (smooth >= _BODY * cv2.dilate(smooth, np.ones((_REACH, 1)))) & (smooth >= _FEWEST_IN_LINE)
    columns, rows = np.nonzero(np.diff(in_line.T, prepend=False, append=False))
    column, top, bottom = columns[::2], rows[::2], rows[1::2]
    running = np.pad(crossed.cumsum(axis=0), ((1, 0), (0, 0)))
    counts = (running[bottom, column] - running[top, column]) / (bottom - top)
    boxes = np.stack([column * PIECE, top * _ROW_STEP, (column + 1) * PIECE, bottom * _ROW_STEP], axis=1)
    pieces = Strokes(boxes.astype(np.float32), counts.astype(np.float32))
    return pieces[(bottom - top >= _THINNEST) & (counts >= _FEWEST_IN_PIECE)]


def _crossed(grey: NDArray[np.uint8]) -> NDArray[np.float32]:
    """For each row of each piece, how often it turns darker. White on black does so as often as black on white."""
    darkest, lightest = np.percentile(grey[::5, ::7], [0.1, 99.9])
    darkening = cv2.subtract(grey[:, :-2], grey[:, 2:]) > round(max(_EDGE_SHARE * (lightest - darkest), _FAINTEST_EDGE))
    edges = darkening[:, 1:] > darkening[:, :-1]
    bits = np.packbits(edges[:, : edges.shape[1] // PIECE * PIECE], axis=1)
    counts: NDArray[np.float32] = np.bitwise_count(bits.view(np.uint32)).astype(np.float32)  # A piece is 32 bits.
    return counts
