"""A large initial beside several lines, which the detector passes over."""

import math
from statistics import median

import cv2
import numpy as np

from deployments.core.raster import Corners, Line
from deployments.embedded.directions import SURE, angle_of
from deployments.embedded.ocr.crops import Array, crop
from deployments.embedded.ocr.pp_ocr import PpOcr

# In heights of a line:
_HEIGHT = (1.4, 6)
_MAX_GAP = 1.5  # From the letter to the lines.
_MAX_LEADING = 1.8  # From the top of one line to that of the next.

_PADDING = 0.3  # Of the letter's own height, as the detector would leave.


def find_drop_caps(lines: list[Line], image: Array, ocr: PpOcr) -> list[Line]:
    long = [line for line in lines if line.length > _HEIGHT[1] * line.height]
    if not long:
        return []
    starts, height = np.array([line.corners[0] for line in long]), median(line.height for line in long)
    caps = []
    for line in long:
        along, down = _axes(line)
        x, y = (starts - line.corners[0]) @ along / height, (starts - line.corners[0]) @ down / height
        is_aligned = np.abs(x) < 1
        is_top_of_indent = (is_aligned & (y > 0) & (y < _MAX_LEADING)).any()
        is_top_of_indent &= not (is_aligned & (y < 0) & (y > -_MAX_LEADING)).any()
        if is_top_of_indent and ((x < -1) & (x > -2 * _HEIGHT[1]) & (y > 0) & (y < _HEIGHT[1] + 1)).any():
            box = _letter_before(line, height, image)
            if box is not None and not any(_holds(other, box.mean(axis=0)) for other in lines):
                caps.append(ocr.read(image, box))
    return [cap for cap in caps if len(cap.text) == 1 and cap.text.isupper() and cap.confidence >= SURE]


def _axes(line: Line) -> Corners:
    angle = angle_of(line.corners)
    return np.array([(math.cos(angle), math.sin(angle)), (-math.sin(angle), math.cos(angle))])


def _letter_before(line: Line, height: float, image: Array) -> Corners | None:
    def corners(x0: float, y0: float, x1: float, y1: float) -> Corners:
        return np.asarray(line.corners[0] + np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)]) @ _axes(line))

    side = (_HEIGHT[1] + 1) * height
    grey = np.asarray(crop(image, corners(-side, -height, 0, side - height)).convert("L"))
    inked = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    for x, y, across, down, _ in cv2.connectedComponentsWithStats(inked)[2][1:].tolist():
        if _HEIGHT[0] < down / height < _HEIGHT[1] and side - x - across < _MAX_GAP * height and y < 2 * height:
            left, top, pad = x - side, y - height, _PADDING * down / 2
            return corners(left - pad, top - pad, min(0, left + across + pad), top + down + pad)
    return None


def _holds(line: Line, point: Corners) -> bool:
    return cv2.pointPolygonTest(line.corners.astype(np.float32), point.tolist(), measureDist=False) >= 0
