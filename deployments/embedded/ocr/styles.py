"""Raised, lowered and struck-out characters in a scanned line. OCR reads them all as plain ones."""

import dataclasses
import re
import unicodedata
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from deployments.core.raster import Line, Style
from deployments.embedded.ocr.crops import Array, crop

# In heights of a capital letter, above the baseline:
_SMALL_DIGIT = (0.48, 0.85)  # Its own height. Quotation marks are shorter.
_MIN_RAISED = 0.28  # Its foot.
_MAX_LOWERED_FOOT, _MAX_LOWERED_HEAD = -0.1, 0.58  # An old-style digit descends too, but is as high as an x.
_STRIKE_BAND = (0.2, 0.65)
_MIN_STRIKE = 1.1  # Its length. No letter is as wide.
_MAX_STRIKE_THICKNESS = 0.2

_MIN_CAPITAL = 10  # Pixels. Smaller print is too coarse to measure.
_NEIGHBOURS = 4  # On each side. They give the baseline, which may be curved.
_MIN_CROSSED = 0.15  # The share of a stroke that has ink just over it, and just under it, unless it is a dash.
_SHIFTED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉"  # PP-OCR sometimes gives these itself.
_ALPHABETS = ("LATIN", "CYRILLIC", "GREEK")  # Other scripts have long level strokes, and marks above the line.


class _Mark(NamedTuple):
    style: Style
    start: float  # How far along the line, from 0 to 1.
    end: float
    digits: int = 0


def find_marks(image: Array, line: Line) -> list[_Mark]:
    if not all(unicodedata.name(letter, "").startswith(_ALPHABETS) for letter in filter(str.isalpha, line.text)):
        return []
    grey = np.asarray(crop(image, line.corners).convert("L"))
    inked = np.asarray(cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1], np.uint8)
    inked = 1 - inked if 2 * inked.sum() > inked.size else inked
    x, y, width, height, _ = cv2.connectedComponentsWithStats(inked)[2][1:].T
    # The lines above and below reach in at the edges.
    shapes = np.column_stack([x, y, x + width, y + height])[(y < 0.6 * len(grey)) & (y + height > 0.3 * len(grey))]
    shapes = shapes[shapes[:, 0].argsort()]
    letters = shapes[shapes[:, 3] - shapes[:, 1] > len(grey) / 4]
    if not len(letters):
        return []
    baseline = float(np.median(letters[:, 3]))
    capital = float(np.percentile(baseline - letters[:, 1], 85))
    if capital < _MIN_CAPITAL:
        return []
    return _shifted(letters, capital, grey.shape[1]) + _strikes(inked, baseline, capital)


def _shifted(letters: NDArray[np.int32], capital: float, length: int) -> list[_Mark]:
    marks: list[_Mark] = []
    heights = (letters[:, 3] - letters[:, 1]) / capital
    for index in np.flatnonzero((_SMALL_DIGIT[0] <= heights) & (heights <= _SMALL_DIGIT[1])):
        left, top, right, bottom = letters[index]
        baseline = np.median(letters[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS + 1, 3])
        foot, head = (baseline - bottom) / capital, (baseline - top) / capital
        if foot >= _MIN_RAISED or (foot <= _MAX_LOWERED_FOOT and head <= _MAX_LOWERED_HEAD):
            mark = _Mark("sup" if foot > 0 else "sub", left / length, right / length, 1)
            if marks and marks[-1].style == mark.style and mark.start - marks[-1].end < capital / 2 / length:
                mark = mark._replace(start=marks[-1].start, digits=marks.pop().digits + 1)
            marks.append(mark)
    return marks


def _strikes(inked: NDArray[np.uint8], baseline: float, capital: float) -> list[_Mark]:
    top, bottom = (max(0, round(baseline - share * capital)) for share in _STRIKE_BAND[::-1])
    level = cv2.morphologyEx(inked, cv2.MORPH_OPEN, np.ones((1, round(_MIN_STRIKE * capital) | 1), np.uint8))
    marks = []
    for x, y, width, height, area in cv2.connectedComponentsWithStats(level)[2][1:].tolist():
        if top <= y + height / 2 <= bottom and area <= _MAX_STRIKE_THICKNESS * capital * width:
            over, under = (
                inked[row, x : x + width].mean() for row in (max(0, y - 2), min(y + height + 1, len(inked) - 1))
            )
            if min(over, under) >= _MIN_CROSSED:
                marks.append(_Mark("del", x / inked.shape[1], (x + width) / inked.shape[1]))
    return marks


def with_styles(line: Line, marks: list[_Mark]) -> Line:
    characters = line.text.replace(" ", "")
    if not marks or len(characters) != len(line.places):
        return line
    styles: list[Style] = [""] * len(characters)
    for mark in marks:
        for index in _struck(line, mark) if mark.style == "del" else _digits_at(line, mark):
            styles[index] = mark.style
    return dataclasses.replace(line, styles=tuple(styles)) if any(styles) else line


def _struck(line: Line, mark: _Mark) -> list[int]:
    """Whole words only, since the bars of blurred letters may run together."""
    struck, first, slack = list[int](), 0, line.height / line.length / 4
    for word in line.text.split():
        letters = [first + match.start() for match in re.finditer(r"\w", word)]
        if letters and mark.start - slack <= line.places[letters[0]] and line.places[letters[-1]] <= mark.end + slack:
            struck += [
                i for i in range(first, first + len(word)) if i in letters or mark.start < line.places[i] < mark.end
            ]
        first += len(word)
    return struck


def _digits_at(line: Line, mark: _Mark) -> range:
    # Only those that end a number. Within a number, a high digit is a printer's or a scanner's slip.
    found = re.finditer(rf"(?=[0-9]{{{mark.digits}}}(?![0-9{_SHIFTED_DIGITS}]))", line.text)
    starts = (len(line.text[: match.start()].replace(" ", "")) for match in found)
    runs = [range(start, start + mark.digits) for start in starts]

    def distance(run: range) -> float:
        return abs(line.places[run[0]] + line.places[run[-1]] - mark.start - mark.end) / 2 * line.length

    return min((run for run in runs if distance(run) < line.height / 3), key=distance, default=range(0))
