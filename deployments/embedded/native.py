"""Which of a PDF's native lines agree with its pixels, and what ink they leave for OCR."""

import re
import unicodedata
from collections import deque
from difflib import SequenceMatcher
from functools import reduce

import cv2
import numpy as np

from deployments.core.ink import Mask, marks
from deployments.core.raster import Font, Line, Pixels, Raster
from deployments.embedded.ocr.pp_ocr import PpOcr

_SAMPLE_WORDS, _MIN_SAMPLE_LETTERS = 5, 20  # Enough to judge a font by. OCR takes time by the letter.
_MIN_JUDGED_LETTERS = 4  # OCR of fewer proves nothing.
_MIN_PROOF_LETTERS = 8  # As many prove a font sound for the rest of its file.
_MIN_AGREEMENT = 0.6  # OCR agrees this well even with small print, and a wrong encoding hardly at all.
_KNOWN_SCRIPT = 0.9  # The share of a text's letters that PP-OCR must know, to be able to judge it.
# For OCR to overrule text in another script, it must read a long line surely and nearly whole.
_OVERRULING_LETTERS, _OVERRULING_CONFIDENCE, _OVERRULING_SHARE = 12, 0.97, 0.7

_REMEMBERED_FONTS = 1024

_MIN_RULE = 41  # In pixels of the ink's mask. A straight stroke this long is no part of body text.
_RULE_MARGIN = (5, 5)  # Covers a rule's blurred edges.


class FontCheck:
    def __init__(self, ocr: PpOcr) -> None:
        self._ocr = ocr
        self._sound = deque[Font | None](maxlen=_REMEMBERED_FONTS)

    def trusted_lines(self, raster: Raster) -> list[Line]:
        """Leaves out every font whose longest line does not say what it shows."""
        unproved = {line.font for line in raster.native_lines}.difference(self._sound)
        lines = sorted(
            (line for line in raster.native_lines if line.font in unproved), key=lambda line: len(_fold(line.text))
        )
        garbled = set()
        for font, line in {line.font: line for line in lines}.items():
            is_garbled = _is_garbled(sample := _first_words(line), raster.pixels, self._ocr)
            if is_garbled:
                garbled.add(font)
            elif is_garbled is False and len(_fold(sample.text)) >= _MIN_PROOF_LETTERS:
                self._sound.append(font)
        return [line for line in raster.native_lines if line.font not in garbled]


def _first_words(line: Line) -> Line:
    """A short line, or a right-to-left one, stays whole."""
    text = " ".join(line.text.split()[:_SAMPLE_WORDS])
    letters = len(text.replace(" ", ""))
    if not _MIN_SAMPLE_LETTERS <= letters < len(line.places) or line.places[letters] < line.places[0]:
        return line
    share = (line.places[letters - 1] + line.places[letters]) / 2
    top_left, top_right, bottom_right, bottom_left = line.corners
    top_cut, bottom_cut = top_left + share * (top_right - top_left), bottom_left + share * (bottom_right - bottom_left)
    return Line(text, 1, np.array([top_left, top_cut, bottom_cut, bottom_left]), [])


def _is_garbled(line: Line, pixels: Pixels, ocr: PpOcr) -> bool | None:
    """None if OCR cannot tell."""
    claimed = _fold(line.text)
    if len(claimed) < _MIN_JUDGED_LETTERS:
        return None
    ocr_line = ocr.read(pixels.array, line.corners)
    shown = _fold(ocr_line.text)
    if SequenceMatcher(None, claimed, shown, autojunk=False).ratio() >= _MIN_AGREEMENT:
        return False
    if sum(letter in ocr.alphabet for letter in claimed) >= _KNOWN_SCRIPT * len(claimed):
        return True
    is_sure = len(claimed) >= _OVERRULING_LETTERS and ocr_line.confidence >= _OVERRULING_CONFIDENCE
    return (is_sure and len(shown) >= _OVERRULING_SHARE * len(claimed)) or None


def _fold(text: str) -> str:
    """Removes what OCR is unsure of: case, spaces and the length of a dotted line."""
    return re.sub(r"([\W_])\1+", r"\1", "".join(unicodedata.normalize("NFKC", text).lower().split()))


def remaining_ink(raster: Raster, lines: list[Line]) -> Pixels | None:
    """The page with `lines` painted out. None if nothing but rules is left on it."""
    inked = raster.inked.view(np.uint8)
    rules = (cv2.morphologyEx(inked, cv2.MORPH_OPEN, np.ones(shape)) for shape in ((1, _MIN_RULE), (_MIN_RULE, 1)))
    explained = cv2.dilate(cv2.max(*rules), np.ones(_RULE_MARGIN))
    for line in lines:
        corners = line.corners * inked.shape[0] / raster.pixels.size[1]
        cv2.fillConvexPoly(explained, corners.round().astype(np.int32), (1,))
    left = inked > explained
    is_left = marks(left).any() and marks(left & _has_edges(raster.pixels, left.shape)).any()
    return _painted_out(raster.pixels, lines) if is_left else None


def _has_edges(pixels: Pixels, shape: tuple[int, ...]) -> Mask:
    """Among close rules, `ink` may misjudge the paper's tone, and mark bare paper."""
    small = np.atleast_3d(cv2.resize(pixels.array, shape[::-1], interpolation=cv2.INTER_LINEAR))
    darkest = reduce(cv2.min, cv2.split(small))
    return np.asarray(cv2.morphologyEx(darkest, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0)


def _painted_out(pixels: Pixels, lines: list[Line]) -> Pixels:
    array = pixels.array.copy()
    for line in lines:
        x0, y0 = line.corners.min(axis=0).clip(0).astype(int)
        x1, y1 = line.corners.max(axis=0).astype(int) + 1
        if (sample := pixels.array[y0:y1:3, x0:x1:5]).size:
            paper = np.median(sample, axis=(0, 1))
            cv2.fillConvexPoly(array, line.corners.round().astype(np.int32), paper.tolist())
    return Pixels(array)
