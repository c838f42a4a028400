"""Print that shows through from the back of the sheet: faint, and mirrored."""

from statistics import fmean

import numpy as np

from deployments.core.raster import Line, Pixels
from deployments.embedded.directions import SURE
from deployments.embedded.ocr.crops import Array, mirrored, upside_down
from deployments.embedded.ocr.pp_ocr import PpOcr

_MAX_CONTRAST = 100  # In grey levels, within a line's box.
_SAMPLE = 4  # Lines.
_MIN_GAIN = 0.1  # In confidence, from reading them in a mirror.
_MIN_OWN_LENGTH = 6  # Characters. Fewer may make sense in a mirror too.


def show_through(lines: list[Line], pixels: Pixels, image: Array, ocr: PpOcr) -> list[Line]:
    """`image` is `pixels` as they were read, perhaps with more contrast."""
    unread = (line for line in lines if line.confidence < SURE or len(line.text) < _MIN_OWN_LENGTH)
    faint = [line for line in unread if _contrast(line, pixels) < _MAX_CONTRAST]
    sample = sorted(faint, key=lambda line: line.length)[-_SAMPLE:]
    gains = [
        max(ocr.read(image, mirrored(way)).confidence for way in (line.corners, upside_down(line.corners)))
        - line.confidence
        for line in sample
    ]
    return faint if gains and fmean(gains, [line.length for line in sample]) >= _MIN_GAIN else []


def _contrast(line: Line, pixels: Pixels) -> int:
    (x0, y0), (x1, y1) = line.corners.min(axis=0).clip(0).astype(int), line.corners.max(axis=0).astype(int)
    area = pixels.array[y0 : y1 + 1, x0 : x1 + 1]
    return int(np.ptp(area, axis=(0, 1)).max()) if area.size else 0
