"""Finding and reading a page's lines. Tesseract takes plain English and other scripts, and PP-OCR the rest."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
from PIL import ImageOps

from deployments.core.raster import Corners, Line, Pixels
from deployments.embedded.directions import SURE, reading_angle
from deployments.embedded.ocr.crops import Array, elongation
from deployments.embedded.ocr.drop_caps import find_drop_caps
from deployments.embedded.ocr.pp_ocr import PpOcr
from deployments.embedded.ocr.recognizer import LONG, Recognizer
from deployments.embedded.ocr.show_through import show_through
from deployments.embedded.ocr.sideways import with_sideways_patch, with_sideways_stamps
from deployments.embedded.ocr.tesseract import Tesseract

_FAINT = 160  # The range of tones under which a page's contrast is stretched.
_SAMPLE = 4  # The longest lines of a page, which show how to read the others.


@dataclass
class Reading:
    lines: list[Line] = field(default_factory=list)  # All that were found, whether or not they could be read.
    languages: list[str] = field(default_factory=list)  # Those that Tesseract read, besides English.
    show_through: list[Line] = field(default_factory=list)


class LineReader:
    def __init__(self, threads: int) -> None:
        self.pp_ocr, self.tesseract = PpOcr(), Tesseract()
        # Lines are read side by side, a thread each, which is quicker than sharing the threads on each line.
        self._pool = ThreadPoolExecutor(threads)

    def read(self, pixels: Pixels, languages: Sequence[str] = ()) -> Reading:
        image = _readable(pixels)
        recognizer = Recognizer(image, self.pp_ocr, self.tesseract, languages)
        boxes = sorted(self.pp_ocr.detect(image), key=elongation, reverse=True)
        long_boxes = [box for box in boxes if elongation(box) >= LONG]
        long = self._read_long(recognizer, long_boxes[:_SAMPLE])
        recognizer.drop_english_if_rare()
        long += self._read_long(recognizer, long_boxes[_SAMPLE:])
        recognizer.angle = reading_angle(long)
        sure = np.array([line.corners for line in long if line.confidence >= SURE])
        short = [box for box in boxes[len(long) :] if not recognizer.is_tone_mark(box, long)]
        found = long + list(self._pool.map(lambda box: recognizer.read_like_neighbour(box, sure), short))
        found = with_sideways_stamps(found, recognizer.angle, recognizer.read_facing)
        found = with_sideways_patch(found, image, self.pp_ocr, recognizer.angle, recognizer.read_facing)
        from_behind = show_through(found, pixels, image, self.pp_ocr)
        lines = [line for line in found if line not in from_behind]
        return Reading(lines + find_drop_caps(lines, image, self.pp_ocr), recognizer.languages, from_behind)

    def _read_long(self, recognizer: Recognizer, boxes: list[Corners]) -> list[Line]:
        lines = list(self._pool.map(recognizer.read_either_way, boxes))
        while recognizer.choose_language(lines):  # PP-OCR is sure of letters that look Latin, so all are read again.
            lines = list(self._pool.map(recognizer.read_either_way, boxes))
        recognizer.angle = reading_angle(lines)
        return lines


def _readable(pixels: Pixels) -> Array:
    """Stretches a faint page's contrast, or the detector would miss lines."""
    is_faint = np.ptp(pixels.array) < _FAINT
    return (Pixels.of(ImageOps.autocontrast(pixels.view(), preserve_tone=True)) if is_faint else pixels).array
