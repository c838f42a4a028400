"""A second look at patches that may lie sideways. The detector cuts those across, and each piece is read as upright."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np

from deployments.core.raster import Corners, Line
from deployments.embedded.directions import QUARTER, SURE
from deployments.embedded.ocr.crops import Array, elongation
from deployments.embedded.ocr.pp_ocr import PpOcr
from deployments.embedded.ocr.recognizer import LONG

_MIN_PIECES = 5  # Any page has a few.
_MAX_PITCH = 0.8  # In widths of their boxes. Upright digits, as in a column of quantities, stand further apart.
_MIN_UNSURE_SHARE = 0.5  # Of the lines in their patch.
_MIN_GAIN = 2  # Times as many characters must be read surely.
_MARGIN = 24  # Pixels, around the patch.
_SAMPLE = 4  # Lines, which are read both ways up.

Read = Callable[[Corners, float], Line]


def with_sideways_stamps(lines: list[Line], angle: float, read: Read) -> list[Line]:
    """A number that is stamped down a margin is found digit by digit. Such digits are wider than they are high."""
    digits = (line for line in lines if len(line.text) <= 1 or line.confidence < SURE)
    pieces = [line for line in digits if 1 < line.length / line.height < LONG]
    for stack in _stacks(pieces):
        box = cv2.boxPoints(cv2.minAreaRect(np.concatenate([line.corners for line in stack]).astype(np.float32)))
        readings = [read(box.astype(float), angle + way) for way in (QUARTER, -QUARTER)]
        whole = max(readings, key=lambda line: line.confidence)
        if whole.confidence >= SURE and whole.text.isalnum() and len(whole.text) >= len(stack):
            lines = [line for line in lines if line not in stack] + [whole]
    return lines


def _stacks(pieces: list[Line]) -> Iterator[list[Line]]:
    """Those that stand close, one under another."""
    stacks: list[list[Line]] = []
    for piece in sorted(pieces, key=lambda line: line.corners[:, 1].mean()):
        middle, reach = piece.corners.mean(axis=0), (piece.length / 2, _MAX_PITCH * piece.length)
        above = (stack for stack in stacks if (abs(stack[-1].corners.mean(axis=0) - middle) < reach).all())
        if stack := next(above, None):
            stack.append(piece)
        else:
            stacks.append([piece])
    return (stack for stack in stacks if len(stack) >= _MIN_PIECES)


def with_sideways_patch(lines: list[Line], image: Array, ocr: PpOcr, angle: float, read: Read) -> list[Line]:
    """`angle` is that of the page's other lines, and `read` reads a box at an angle."""
    unsure = [line.corners for line in lines if line.confidence < SURE and elongation(line.corners) < LONG]
    if len(unsure) < _MIN_PIECES:
        return lines
    start, end = np.min(unsure, axis=(0, 1)) - _MARGIN, np.max(unsure, axis=(0, 1)) + _MARGIN
    inside = [line for line in lines if (start < line.corners).all() and (line.corners < end).all()]
    if len(unsure) < _MIN_UNSURE_SHARE * len(inside):
        return lines
    (x0, y0), (x1, y1) = start.clip(0).astype(int), end.astype(int)
    turned = np.ascontiguousarray(np.rot90(patch := image[y0:y1, x0:x1]))
    boxes = [np.column_stack([x0 + patch.shape[1] - box[:, 1], y0 + box[:, 0]]) for box in ocr.detect(turned)]
    sample = sorted(boxes, key=elongation)[-_SAMPLE:]
    readings = {way: [read(box, way) for box in sample] for way in (angle - QUARTER, angle + QUARTER)}
    way = max(readings, key=lambda way: sum(line.confidence for line in readings[way]))
    if not _sure_characters(readings[way]):
        return lines
    again = [read(box, way) for box in boxes]
    is_better = _sure_characters(again) > _MIN_GAIN * _sure_characters(inside)
    return [line for line in lines if line not in inside] + again if is_better else lines


def _sure_characters(lines: list[Line]) -> int:
    return sum(len(line.text) for line in lines if line.confidence >= SURE)
