"""Which reader each line of one page goes to."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

import cv2
import numpy as np

from deployments.core.raster import Corners, Line
from deployments.embedded.directions import SURE, angle_of
from deployments.embedded.ocr import english
from deployments.embedded.ocr.crops import Array, elongation, facing, lengthwise, sides, upside_down
from deployments.embedded.ocr.languages import BETTER_IN_PP_OCR, CANDIDATES, half_read, is_doubtful
from deployments.embedded.ocr.latin import MixedLine
from deployments.embedded.ocr.pp_ocr import PpOcr
from deployments.embedded.ocr.tesseract import Tesseract, Word, line_of

LONG = 3  # Length over height, from which a line shows which way up it is.

_MIN_GAIN = 0.05  # In confidence, for a line to be turned over or a language to be chosen.
_MIN_PLAIN_WORDS = 3  # A label has fewer, and may have a check box that Tesseract passes over.
_MIN_PLAIN_SHARE = 0.75  # Of the words of a page's best line. With fewer, trying Tesseract first would cost time.
_MIN_LANGUAGE_CONFIDENCE = 0.8  # Tesseract reads a script that is not the language's own with some 0.6.
_MIN_OTHER_LETTERS = 0.08  # The share of a line that PP-OCR has no letters for. A misreading of Latin has fewer.
_LANGUAGE_SAMPLE = 2  # Lines, which every installed language reads.
_MIN_SAMPLE_LENGTH = 8  # In heights of a line. Less text may pass for any language.
_MAX_LANGUAGES = 3  # That are chosen for one page.
_CERTAIN = 0.97  # A line that Tesseract reads with this confidence is not given to PP-OCR.
_MIN_SHARE_KEPT = 0.8  # Of Tesseract's characters. With fewer, PP-OCR has passed over letters that it lacks.


class Recognizer:
    def __init__(self, image: Array, pp_ocr: PpOcr, tesseract: Tesseract, languages: Sequence[str]) -> None:
        self._image, self._pp_ocr, self._tesseract = image, pp_ocr, tesseract
        self.angle = 0.0  # The way that a line is tried first.
        self.languages = [name for name in languages if name in tesseract.installed and name not in BETTER_IN_PP_OCR]
        self._candidates = [] if languages else [name for name in CANDIDATES if name in tesseract.installed]
        self._tries_english, self._plain_shares = "eng" in tesseract.installed, [0.0]

    def drop_english_if_rare(self) -> None:
        self._tries_english &= max(self._plain_shares) >= _MIN_PLAIN_SHARE

    def read_either_way(self, box: Corners) -> Line:
        line = self._read(lengthwise(box, self.angle))
        if line.confidence >= SURE:
            return line
        # RapidOCR has a classifier for this, but it also turns upright lines over.
        turned = self._read(upside_down(line.corners))
        return turned if turned.confidence > line.confidence + _MIN_GAIN else line

    def read_like_neighbour(self, box: Corners, long_lines: Corners) -> Line:
        """A short line can make sense both ways up (6 and 9), so it runs as the page or the nearest long line does."""
        line = self._read(facing(box, self.angle))
        if not len(long_lines):
            return line
        nearest = long_lines[np.linalg.norm(long_lines - box.mean(axis=0), axis=2).min(axis=1).argmin()]
        if np.array_equal(corners := facing(box, angle_of(nearest)), line.corners):
            return line
        other = self._read(corners)
        # It may also be a chart's upright number beside a sideways label.
        return max(other, line, key=lambda reading: reading.confidence * len(reading.text))

    def is_tone_mark(self, box: Corners, long_lines: list[Line]) -> bool:
        """The detector finds the marks above and below a Thai line apart from it, and they would be read as digits."""
        return "tha" in self.languages and any(
            max(sides(box)) < line.height and _distance(box.mean(axis=0), line.corners) < line.height / 4
            for line in long_lines
        )

    def read_facing(self, box: Corners, angle: float) -> Line:
        return self._read(facing(box, angle))

    def _read(self, corners: Corners) -> Line:
        if self.languages:
            return self._read_in_languages(corners)
        return self._read_plain_english(corners) or self._pp_ocr.read(self._image, corners)

    def _read_plain_english(self, corners: Corners) -> Line | None:
        if not self._tries_english or elongation(corners) < LONG:
            return None
        line, words = self._tesseract.read(self._image, corners, ["eng"])
        self._plain_shares.append(share := english.plain_share(words))
        return line if share == 1 and len(words) >= _MIN_PLAIN_WORDS else None

    def _read_in_languages(self, corners: Corners) -> Line:
        line, words = self._tesseract.read(self._image, corners, self.languages)
        read_latin = partial(self._pp_ocr.read, self._image)
        if line.confidence < _CERTAIN or not self._has_other_letters(line):
            other = read_latin(corners)
            is_whole = len(other.places) >= _MIN_SHARE_KEPT * len(line.places) and not is_doubtful(other)
            if is_whole and other.confidence > line.confidence:
                return other
        return line_of(MixedLine(corners, words, read_latin, self._own_words).mended(), corners)

    def _own_words(self, corners: Corners) -> list[Word]:
        return self._tesseract.read(self._image, corners, self.languages)[1]

    def choose_language(self, lines: list[Line]) -> bool:
        """Takes up the installed language that reads the doubtful lines best, if one reads them well."""
        doubtful = [line for line in lines if line.confidence < SURE or self._is_half_read(line)]
        sample = sorted(doubtful, key=lambda line: line.length)[-_LANGUAGE_SAMPLE:]
        lengths = [line.length / line.height for line in sample]
        if not self._candidates or len(self.languages) == _MAX_LANGUAGES or sum(lengths) < _MIN_SAMPLE_LENGTH:
            return False
        so_far = fmean([0 if self._is_half_read(line) else line.confidence for line in sample], lengths)
        upright = [lengthwise(line.corners, self.angle) for line in sample]
        for boxes in (upright, list(map(upside_down, upright))):
            found = {name: fmean([self._confidence(box, name) for box in boxes], lengths) for name in self._candidates}
            best = max(found, key=found.__getitem__)
            if found[best] >= max(_MIN_LANGUAGE_CONFIDENCE, so_far + _MIN_GAIN):
                self._candidates.remove(best)
                self.languages.append(best)
                return True
        return False

    def _is_half_read(self, line: Line) -> bool:
        return not set(half_read(line.text)) <= set(self.languages)

    def _confidence(self, corners: Corners, language: str) -> float:
        """Zero if PP-OCR has nearly all the letters that were read, since every language reads digits."""
        line, _ = self._tesseract.read(self._image, corners, [language])
        return line.confidence if self._has_other_letters(line) else 0

    def _has_other_letters(self, line: Line) -> bool:
        others = sum(letter.isalpha() and letter not in self._pp_ocr.alphabet for letter in line.text)
        return others > _MIN_OTHER_LETTERS * len(line.places)


def _distance(point: Corners, box: Corners) -> float:
    """Negative within the box."""
    return -cv2.pointPolygonTest(box.astype(np.float32), point.tolist(), True)
