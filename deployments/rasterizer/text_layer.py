"""A PDF page's native lines: those that it holds as text, as far as they can be seen on it.

Whatever is left out here stays on the page as ink, for OCR to read.
"""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median, mode
from typing import Any, NamedTuple

import numpy as np
import pymupdf
from numpy.typing import NDArray

from deployments.core.raster import GRID_CELL, Line, is_unmapped

_PAINTED = 16 | 32  # MuPDF's flags for filled and stroked text. A scanner's hidden layer is neither.
_ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", strict=True)
)

_NO_WIDTH = 0.01  # Points.
# In ems:
_MIN_SPACE = 0.11  # Beyond the line's usual gap between letters. Kerning is less.
_MIN_CELL_GAP = 1.2  # Wider than the spaces of justified text.
_MAX_OVERPRINT_OFFSET = 1 / 5  # Of a line's height, between the copies that make bold type or a shadow.
_RECENT_COPIES = 8  # Of one text, which are searched for an overprint. A table may say the same a thousand times.
_TEXT_MARGIN = 2  # In grid cells. MuPDF's box around painted text is tighter than a word's.


class _Extent(NamedTuple):
    """How far a box reaches, in ems: beyond the ends of its text, and up and down from the baseline."""

    beyond: float
    up: float
    down: float


_CORE = _Extent(-0.08, 0.7, 0.2)  # Holds no ink of the neighbouring words.
_PADDED = _Extent(0.1, 1.0, 0.32)  # With the room that OCR's boxes have.


class _Letter(NamedTuple):
    """`start` and `end` are measured along its line, and `baseline` across it."""

    text: str
    start: float
    end: float
    baseline: float
    size: float
    font: str


def visible_lines(page: pymupdf.Page, matrix: pymupdf.Matrix, array: NDArray[np.uint8]) -> list[Line]:
    """`array` is the page as it was drawn with `matrix`."""
    to_pixels = page.rotation_matrix * matrix
    blocks = page.get_text("rawdict", flags=pymupdf.TEXT_MEDIABOX_CLIP)["blocks"]
    level_lines = [line for block in blocks for line in block["lines"] if not line["wmode"]]
    if not level_lines:
        return []
    covered = _under_images(page, to_pixels, array.shape)
    lines = []
    for line in level_lines:
        cos, sin = line["dir"]
        to_page = np.reshape(pymupdf.Matrix(cos, sin, -sin, cos, 0, 0) * to_pixels, (3, 2))
        words = [word for word in _words(line) if _shows(_corners(word, to_page, _CORE), array, covered)]
        lines += [_line(run, to_page) for run in _runs(words)]
    return _without_overprints([line for line in lines if not any(map(is_unmapped, line.text))])


def _words(line: dict[str, Any]) -> list[list[_Letter]]:
    cos, sin = line["dir"]
    letters: list[_Letter] = []
    for span in line["spans"]:
        painted = span["alpha"] and span["char_flags"] & _PAINTED
        for char in span["chars"]:
            (x0, y0, x1, y1), (x, y) = char["bbox"], char["origin"]
            start, end = sorted((x0 * cos + y0 * sin, x1 * cos + y1 * sin))
            text = char["c"] if painted else " "
            letters.append(_Letter(text, start, end, y * cos - x * sin, span["size"], span["font"]))
    _fix_pairs(letters)
    runs = groupby(_with_narrow_spaces(letters), lambda letter: letter.text.isspace())
    words = [list(run) for is_space, run in runs if not is_space]
    if words and len(words[0]) == 1 and "\uf000" <= words[0][0].text <= "\uf0ff":  # Word's bullets, in symbol fonts.
        words[0] = [words[0][0]._replace(text="•")]
    return words


def _fix_pairs(letters: list[_Letter]) -> None:
    for index, (first, second) in enumerate(pairwise(list(letters))):
        if first.end - first.start < _NO_WIDTH and unicodedata.bidirectional(first.text) in ("R", "AL"):
            # In right-to-left text MuPDF gives a ligature's letters backwards, the later one with no width.
            letters[index : index + 2] = second, letters[index]
        elif first.text in _ACCENTS and second.start < (first.start + first.end) / 2 < second.end:
            # TeX prints an accent, and then its letter under it.
            accented = unicodedata.normalize("NFC", second.text.replace("ı", "i") + _ACCENTS[first.text])
            letters[index : index + 2] = second._replace(text=""), second._replace(text=accented)


def _with_narrow_spaces(letters: list[_Letter]) -> Iterator[_Letter]:
    """Adds the spaces that are too narrow for MuPDF to see, as in tightly set captions."""
    gaps = [second.start - first.end for first, second in pairwise(letters)]
    usual = max(0, median(gaps or [0]))
    for letter, gap in zip(letters, [0, *gaps], strict=False):
        if gap - usual > _MIN_SPACE * letter.size and letter.text.isascii() and letter.text.isalnum():
            yield letter._replace(text=" ")
        yield letter


def _corners(letters: list[_Letter], to_page: NDArray[Any], extent: _Extent) -> NDArray[Any]:
    """In pixels."""
    size, baseline = median(letter.size for letter in letters), median(letter.baseline for letter in letters)
    start = min(letter.start for letter in letters) - extent.beyond * size
    end = max(letter.end for letter in letters) + extent.beyond * size
    top, bottom = baseline - extent.up * size, baseline + extent.down * size
    return np.array([(start, top, 1), (end, top, 1), (end, bottom, 1), (start, bottom, 1)]) @ to_page


def _shows(corners: NDArray[Any], array: NDArray[np.uint8], covered: NDArray[np.bool_]) -> bool:
    """False for white on white, for a blacked-out word, and for text under a scan."""
    x0, y0 = corners.min(axis=0).clip(0).astype(int)
    x1, y1 = corners.max(axis=0).clip(0).astype(int) + 1
    patch = array[y0:y1, x0:x1]
    return bool(patch.size and (patch != patch[0, 0]).any() and not covered[y0 // GRID_CELL, x0 // GRID_CELL])


def _under_images(page: pymupdf.Page, to_pixels: pymupdf.Matrix, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """Where an image was painted after the last text."""
    covered = np.zeros((shape[0] // GRID_CELL + 1, shape[1] // GRID_CELL + 1), bool)
    for kind, box in page.get_bboxlog():
        if kind in ("fill-image", "fill-text", "stroke-text"):
            x0, y0, x1, y1 = (max(0, int(edge / GRID_CELL)) for edge in pymupdf.Rect(box) * to_pixels)
            margin = 0 if kind == "fill-image" else _TEXT_MARGIN
            covered[max(y0 - margin, 0) : y1 + margin, max(x0 - margin, 0) : x1 + margin] = kind == "fill-image"
    return covered


def _runs(words: list[list[_Letter]]) -> Iterator[list[list[_Letter]]]:
    """The words, parted at gaps as wide as those between cells."""
    run: list[list[_Letter]] = []
    left = right = 0.0
    for word in words:
        start, end = min(letter.start for letter in word), max(letter.end for letter in word)
        if run and max(start - right, left - end) > _MIN_CELL_GAP * word[0].size:
            yield run
            run = []
        left, right = (min(left, start), max(right, end)) if run else (start, end)
        run.append(word)
    if run:
        yield run


def _line(words: list[list[_Letter]], to_page: NDArray[Any]) -> Line:
    letters = [letter for word in words for letter in word]
    corners = _corners(letters, to_page, _PADDED)
    left, right = min(letter.start for letter in letters), max(letter.end for letter in letters)
    middles = [(letter.start + letter.end) / 2 for letter in letters for _ in _plain(letter.text)]
    places = [(middle - left) / (right - left or 1) for middle in middles]
    text = " ".join("".join(_plain(letter.text) for letter in word) for word in words)
    return Line(text, 1.0, corners, places, mode(letter.font for letter in letters))


def _plain(character: str) -> str:
    """Fonts map some glyphs to look-alikes of the letters that someone would search for."""
    if "\ufb00" <= character <= "\ufefc" or "\u2f00" <= character <= "\u2fdf":
        return unicodedata.normalize("NFKC", character).replace(" ", "")
    return "-" if character == "\xad" else character


def _without_overprints(lines: list[Line]) -> list[Line]:
    """Bold and shadows are sometimes made by printing a line twice."""
    kept: dict[str, list[Line]] = defaultdict(list)
    for line in lines:
        near = math.dist(line.corners[0], line.corners[3]) * _MAX_OVERPRINT_OFFSET
        if not any(math.dist(line.corners[0], other.corners[0]) < near for other in kept[line.text][-_RECENT_COPIES:]):
            kept[line.text].append(line)
    return [line for same in kept.values() for line in same]
