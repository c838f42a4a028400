"""Large text that is printed across other text."""

from statistics import median

import cv2
import numpy as np

from deployments.core.raster import Line

_MIN_SIZE = 2.5  # Times the page's usual type.
_MIN_CROSSED = 2  # Lines. A title's box may reach one.
_CORE = 0.7  # The share of a line's box that its letters fill.


def without_watermarks(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    """The other lines, and the watermarks."""
    usual = median([line.height for line in lines] or [0])
    small = [line for line in lines if line.height < _MIN_SIZE * usual]
    large = [line for line in lines if line.height >= _MIN_SIZE * usual and len(line.text) > 1]
    watermarks = [line for line in large if _crossed(line, small) >= _MIN_CROSSED]
    return [line for line in lines if line not in watermarks], watermarks


def _crossed(line: Line, others: list[Line]) -> int:
    middle = line.corners.mean(axis=0)
    core = (middle + _CORE * (line.corners - middle)).astype(np.float32)
    return sum(cv2.intersectConvexConvex(core, other.corners.astype(np.float32))[0] > 0 for other in others)
