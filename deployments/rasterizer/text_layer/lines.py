"""A PDF page's native lines: those that it holds as text, as far as they can be seen on it.

Whatever is left out here stays on the page as ink, for OCR to read.
"""

import unicodedata
from collections.abc import Iterator
from statistics import median_low, mode
from typing import NamedTuple

import numpy as np
import pymupdf
from numpy.typing import NDArray

from deployments.core.raster import LINE_HEIGHT, Line, is_unmapped
from deployments.markup.direction import is_rtl, is_rtl_letter
from deployments.rasterizer.text_layer import bidi
from deployments.rasterizer.text_layer.drawings import Drawings
from deployments.rasterizer.text_layer.fields import with_fields
from deployments.rasterizer.text_layer.glyphs import Glyph, Run, painted_runs
from deployments.rasterizer.text_layer.joining import join
from deployments.rasterizer.text_layer.ligatures import restore_ligatures
from deployments.rasterizer.text_layer.spacing import Word, split_words

# In ems:
_MIN_CELL_GAP = 1.2  # Wider than the spaces of justified text.
_MIN_RAISE, _MIN_DROP = 0.15, 0.08  # Of smaller type, from its line's baseline.
_MIN_FULL_SIZE_SHIFT = 0.25  # The same for type that is no smaller.
_SMALLER = 0.9
_SHIFTABLE = "+-−–=(),*†‡"  # Besides letters and digits. A bullet or a root sign is only drawn high.


class _Extent(NamedTuple):
    """How far a box reaches, in ems: beyond the ends of its text, and up and down from the baseline."""

    beyond: float
    up: float
    down: float


_CORE = _Extent(-0.08, 0.7, 0.2)  # Holds no ink of the neighbouring words.
_PADDED = _Extent(0.1, 1, LINE_HEIGHT - 1)  # With the room that OCR's boxes have.


def native_lines(page: pymupdf.Page, matrix: pymupdf.Matrix, array: NDArray[np.uint8], file_id: str) -> list[Line]:
    """`array` is the page as it was drawn with `matrix`."""
    if not page.get_fonts() and not page.annot_xrefs():
        return []
    to_pixels, drawings = page.rotation_matrix * matrix, Drawings(page)
    runs = join(painted_runs(page, file_id, drawings.covers))
    restore_ligatures(runs)
    drawings.strike_out(runs)
    page_is_rtl = is_rtl("".join(glyph.text for run in runs for glyph in run.glyphs))
    lines = [line for run in runs for line in _lines(run, to_pixels, array, page_is_rtl)]
    return with_fields([line for line in lines if line.text and not _has_unmapped(line.text)], page, to_pixels)


def _lines(run: Run, to_pixels: pymupdf.Matrix, array: NDArray[np.uint8], page_is_rtl: bool) -> Iterator[Line]:
    (cos, sin), (a, b, c, d, e, f) = run.direction, to_pixels
    placing = cos * a + sin * c, cos * b + sin * d, cos * c - sin * a, cos * d - sin * b, e, f
    text = "".join(glyph.text for glyph in run.glyphs)
    has_rtl = not text.isascii() and any(map(is_rtl_letter, text))
    glyphs = sorted(run.glyphs, key=lambda glyph: glyph.middle) if has_rtl else run.glyphs
    words = [word for word in split_words(glyphs) if _shows(_corners(word, word[0], placing, _CORE), array)]
    for cell in _cells(words):
        yield _line(cell, placing, has_rtl, page_is_rtl)


def _corners(glyphs: Word, model: Glyph, placing: tuple[float, ...], extent: _Extent) -> list[tuple[float, float]]:
    """In pixels, with the size and the baseline of `model`."""
    a, b, c, d, e, f = placing
    start = min(glyph.start for glyph in glyphs) - extent.beyond * model.size
    end = max(glyph.end for glyph in glyphs) + extent.beyond * model.size
    top, bottom = model.baseline - extent.up * model.size, model.baseline + extent.down * model.size
    points = (start, top), (end, top), (end, bottom), (start, bottom)
    return [(x * a + y * c + e, x * b + y * d + f) for x, y in points]


def _shows(corners: list[tuple[float, float]], array: NDArray[np.uint8]) -> bool:
    """False for white on white, and for a word that is blacked out."""
    xs, ys = zip(*corners, strict=True)
    patch = array[max(int(min(ys)), 0) : max(int(max(ys)), 0) + 1, max(int(min(xs)), 0) : max(int(max(xs)), 0) + 1]
    pixels = patch.tobytes()  # Comparing bytes is far quicker, for so few.
    return pixels != pixels[: array.shape[2]] * (len(pixels) // array.shape[2])


def _cells(words: list[Word]) -> Iterator[list[Word]]:
    """The words, parted at gaps as wide as those between a table's cells."""
    cell: list[Word] = []
    left = right = 0.0
    for word in words:
        start, end = min(glyph.start for glyph in word), max(glyph.end for glyph in word)
        spread = (word[1].start - word[0].end) * 2 if len(word) > 1 else 0  # Letter-spaced words lie further apart.
        if cell and max(start - right, left - end) > _MIN_CELL_GAP * word[0].size + max(spread, 0):
            yield cell
            cell = []
        left, right = (min(left, start), max(right, end)) if cell else (start, end)
        cell.append(word)
    if cell:
        yield cell


def _line(words: list[Word], placing: tuple[float, ...], has_rtl: bool, page_is_rtl: bool) -> Line:
    letters = [glyph for word in words for glyph in word]
    model = _set_shifts(letters)
    spaced: list[Glyph | None] = [glyph for word in words for glyph in (None, *word)][1:]
    if has_rtl:
        texts = [glyph.text if glyph else " " for glyph in spaced]
        spaced = [spaced[index] for index in bidi.reading_order(texts, page_is_rtl or is_rtl("".join(texts)))]
    text = "".join(_plain(glyph.text) if glyph else " " for glyph in spaced)
    each_character = [glyph for glyph in spaced if glyph for _ in _plain(glyph.text)]
    left, right = min(glyph.start for glyph in letters), max(glyph.end for glyph in letters)
    left, right = left - _PADDED.beyond * model.size, right + _PADDED.beyond * model.size
    styles = tuple(glyph.style for glyph in each_character)
    return Line(
        text=bidi.with_brackets_opening_first(text) if has_rtl else text,
        confidence=1.0,
        corners=np.array(_corners(letters, model, placing, _PADDED)),
        places=[(glyph.middle - left) / (right - left or 1) for glyph in each_character],
        styles=styles if any(styles) else (),
        font=mode(glyph.font for glyph in letters),
    )


def _set_shifts(letters: list[Glyph]) -> Glyph:
    """Marks the raised and the lowered ones. Returns one that has the line's own size and baseline."""
    size = sorted(glyph.size for glyph in letters)[3 * len(letters) // 4] or 1
    full_size = [glyph for glyph in letters if glyph.size >= _SMALLER * size] or letters
    baseline = median_low(glyph.baseline for glyph in full_size)
    for glyph in letters:
        shift = (baseline - glyph.baseline) / size
        if abs(shift) > _MIN_DROP and not glyph.style and (glyph.text.isalnum() or glyph.text in _SHIFTABLE):
            if glyph.size < _SMALLER * size:
                glyph.style = "sub" if shift < 0 else "sup" if shift > _MIN_RAISE else ""
            elif abs(shift) > _MIN_FULL_SIZE_SHIFT and glyph.text.isdigit():
                glyph.style = "sub" if shift < 0 else "sup"
    return Glyph("", 0, 0, baseline, size, letters[0].font)


def _plain(text: str) -> str:
    """Fonts map some glyphs to look-alikes of the letters that someone would search for."""
    if text.isascii():
        return text
    plain = (unicodedata.normalize("NFKC", letter) if _is_look_alike(letter) else letter for letter in text)
    return "".join("".join(plain).split()).replace("\xad", "-").replace("\u2011", "-").replace("\u200b", "")


def _is_look_alike(letter: str) -> bool:
    """A ligature or other presentation form, or a Kangxi radical."""
    return "\ufb00" <= letter <= "\ufefc" or "\u2f00" <= letter <= "\u2fdf"


def _has_unmapped(text: str) -> bool:
    return "\ufffd" in text or (not text.isprintable() and any(map(is_unmapped, text)))
