"""Taking a page from its own text where that agrees with its pixels, and reading the rest by OCR."""

import re
import unicodedata
from difflib import SequenceMatcher

import cv2
import numpy as np
from PIL import Image

from deployments.core.ink import ink, marks
from deployments.core.raster import Line, Pixels, Raster
from deployments.embedded.ocr import LineReader

_RULE = 41  # A straight stroke this long is no part of body text.


def trusted_lines(raster: Raster, reader: LineReader) -> list[Line]:
    """Without the lines of any font whose longest line says something else than it shows."""
    image = raster.pixels.image()
    samples = {line.font: line for line in sorted(raster.text, key=lambda line: len(_fold(line.text)))}
    garbled = {font for font, line in samples.items() if _is_garbled(_opening(line), image, reader)}
    return [line for line in raster.text if line.font not in garbled]


def _opening(line: Line) -> Line:
    """Its first words, since recognition takes time by the letter."""
    text = " ".join(line.text.split()[:5])
    letters = len(text.replace(" ", ""))
    if letters < 20 or letters >= len(line.places) or line.places[letters] < line.places[0]:
        return line
    share = (line.places[letters - 1] + line.places[letters]) / 2
    a, b, c, d = line.corners
    return Line(text, 1, np.array([a, a + share * (b - a), d + share * (c - d), d]), [])


def _is_garbled(line: Line, image: Image.Image, reader: LineReader) -> bool:
    said = _fold(line.text)
    if len(said) < 4:
        return False
    seen = reader.recognize(image, line.corners)
    if SequenceMatcher(None, said, _fold(seen.text), autojunk=False).ratio() >= 0.6:
        return False
    if sum(letter in reader.alphabet for letter in said) >= 0.9 * len(said):
        return True
    # The text is in a script that PP-OCR lacks, so only a sure and full reading can speak against it.
    return len(said) >= 12 and seen.confidence >= 0.97 and len(_fold(seen.text)) >= 0.7 * len(said)


def _fold(text: str) -> str:
    """Without what OCR is unsure of: case, spaces and the length of a dotted line."""
    return re.sub(r"([\W_])\1+", r"\1", "".join(unicodedata.normalize("NFKC", text).lower().split()))


def unexplained(raster: Raster, lines: list[Line]) -> Pixels | None:
    """The page with `lines` painted out, unless nothing but rules is left on it."""
    inked = ink(raster.pixels.array).view(np.uint8)
    rules = (cv2.morphologyEx(inked, cv2.MORPH_OPEN, np.ones(shape)) for shape in ((1, _RULE), (_RULE, 1)))
    explained = cv2.dilate(cv2.max(*rules), np.ones((5, 5)))
    for line in lines:
        corners = line.corners * inked.shape[0] / raster.pixels.size[1]
        cv2.fillConvexPoly(explained, corners.round().astype(np.int32), (1,))
    if not marks(inked > explained).any():
        return None
    array = raster.pixels.array.copy()
    for line in lines:
        (x0, y0), (x1, y1) = line.corners.min(axis=0).clip(0).astype(int), line.corners.max(axis=0).astype(int) + 1
        if (patch := raster.pixels.array[y0:y1:3, x0:x1:5]).size:
            cv2.fillConvexPoly(array, line.corners.round().astype(np.int32), np.median(patch, axis=(0, 1)).tolist())
    return Pixels(array)
