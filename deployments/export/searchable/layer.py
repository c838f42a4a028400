"""Writing lines onto a PDF page as invisible text."""

import math
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from statistics import median

import numpy as np
import pymupdf
from pymupdf import mupdf

from deployments.core.geometry import Size
from deployments.export.searchable.font import DESCENT, WIDTH, Font, add_object
from deployments.markup.direction import is_rtl_letter
from deployments.results import TextLine

_GOOD_LAYER = 0.8  # A page that already holds this share of its text gets more only where it has none.
_SAME_LINE = 0.6  # The share of a line that the page's own text must match, to count as holding it.
_SEARCHED_MULTIPLE, _SEARCHED_EXTRA = 4, 200  # Bound the text that a line is compared with, which is slow.
_MAX_RUN, _PART = 12, 4  # Letters. A longer word, or a line of Chinese, is placed in parts of this size.
_MIN_WIDTH = 1e-4  # Of a line. A run of no width would make its matrix singular.


def add_text(page: pymupdf.Page, size: Size, lines: list[TextLine], font: Font) -> None:
    """Leaves out what the page holds as text already. The lines are measured on the page as shown, at `size`."""
    to_pixels = pymupdf.Matrix(size[0] / page.rect.width, size[1] / page.rect.height)
    if not (missing := _missing(lines, page, page.rotation_matrix * to_pixels)):
        return
    # PyMuPDF's own `transformation_matrix` is wrong for a page that is both cropped and turned.
    native, shown = mupdf.pdf_page_from_fz_page(page.this), mupdf.FzMatrix()
    mupdf.pdf_page_transform(native, mupdf.FzRect(), shown)
    from_pixels = ~(pymupdf.Matrix(shown.a, shown.b, shown.c, shown.d, shown.e, shown.f) * to_pixels)
    placing = np.reshape(from_pixels, (3, 2))

    name = f"Sunray{font.xref}"
    runs = "\n".join(run for line in missing for run in _runs(line, placing, font))
    added = add_object(page.parent, "<<>>", f"q BT 3 Tr /{name} 1 Tf\n{runs}\nET Q".encode())
    page.wrap_contents()
    contents = " ".join(f"{xref} 0 R" for xref in [*page.get_contents(), added])
    page.parent.xref_set_key(page.xref, "Contents", f"[{contents}]")
    if not mupdf.pdf_is_dict(resources := mupdf.pdf_page_resources(native)):
        resources = mupdf.pdf_dict_put_dict(native.obj(), mupdf.PDF_ENUM_NAME_Resources, 1)
    mupdf.pdf_dict_putp(resources, f"Font/{name}", mupdf.pdf_new_indirect(native.doc(), font.xref, 0))


def _missing(lines: list[TextLine], page: pymupdf.Page, to_pixels: pymupdf.Matrix) -> list[TextLine]:
    if not (words := page.get_text("words")):
        return lines
    placing = np.reshape(to_pixels, (3, 2))
    corners = np.reshape([word[:4] for word in words], (-1, 2, 2)) @ placing[:2] + placing[2]
    (x0, y0), (x1, y1) = corners.min(axis=1).T, corners.max(axis=1).T
    xs, ys = (x0 + x1) / 2, (y0 + y1) / 2

    def held_at(line: TextLine) -> str:
        left, top, right, bottom = line.bbox
        across, down = (x0 < right) & (left < x1), (y0 < bottom) & (top < y1)
        near = (across & (top < ys) & (ys < bottom)) | (down & (left < xs) & (xs < right))
        return "".join(words[index][4] for index in np.flatnonzero(near))

    missing = [line for line in lines if not _is_held(line, held_at(line))]
    is_good = sum(len(line.text) for line in missing) <= (1 - _GOOD_LAYER) * sum(len(line.text) for line in lines)
    return [line for line in missing if not (is_good and held_at(line))]


def _is_held(line: TextLine, held: str) -> bool:
    said = "".join(line.text.split())
    held = held[: _SEARCHED_MULTIPLE * len(said) + _SEARCHED_EXTRA]
    if said in held:
        return True
    shared = SequenceMatcher(None, said, held, autojunk=False).get_matching_blocks()
    return sum(block.size for block in shared) >= _SAME_LINE * len(said)


def _runs(line: TextLine, placing: np.ndarray, font: Font) -> Iterator[str]:
    """The line's drawing operators. Each run of text is stretched over its letters in the image."""
    top_left, top_right, bottom_right, bottom_left = np.column_stack([line.polygon, np.ones(4)]) @ placing
    along = (top_right - top_left + bottom_right - bottom_left) / 2
    if not (length := math.hypot(*along)):
        return
    normal = np.array([-along[1], along[0]]) / length
    up = normal * (normal @ (top_left - bottom_left))
    origin = bottom_left + DESCENT * up
    for text, start, end in _pieces(line):
        step = along * max(end - start, _MIN_WIDTH) / (WIDTH * len(text))
        matrix = " ".join(f"{number:.3f}" for number in (*step, *up, *(origin + start * along)))
        yield f"{matrix} Tm {font.encode(text)} Tj"


def _pieces(line: TextLine) -> Iterator[tuple[str, float, float]]:
    """Words and the spaces between them, with where each starts and ends along the line.

    They come from the left, as a PDF holds them whichever way they are read.
    """
    words = line.text.split()
    count = sum(map(len, words))
    places = np.array(line.places) if len(line.places) == count else (np.arange(count) + 0.5) / count
    half = median(np.abs(np.diff(places))) / 2 if count > 1 else 0.5  # Half a letter's width.
    spans = zip(words, np.split(places, np.cumsum([len(word) for word in words])[:-1]), strict=True)
    ordered = sorted(((_as_shown(word), np.sort(middles)) for word, middles in spans), key=lambda span: span[1][0])
    end = 0.0
    for index, (word, middles) in enumerate(ordered):
        start = max(middles[0] - half, end + half / 2 if index else 0)
        if index:
            yield " ", end, start
        following = ordered[index + 1][1][0] if index + 1 < len(ordered) else math.inf
        before_space = (middles[-1] + following - half) / 2
        end = max(min(middles[-1] + half, before_space, 1), start + half / 2)
        edges = [start, *np.clip((middles[1:] + middles[:-1]) / 2, start, end), end]
        size = len(word) if len(word) <= _MAX_RUN else _PART
        for first in range(0, len(word), size):
            yield word[first : first + size], edges[first], edges[min(first + size, len(word))]


def _as_shown(word: str) -> str:
    """Numbers and Latin letters keep their order within a right-to-left word."""
    return "".join(re.findall(r"[\dA-Za-z]+(?:[.,]\d+)*|.", word)[::-1]) if any(map(is_rtl_letter, word)) else word
