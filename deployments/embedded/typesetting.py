"""A PDF page that stands in for a page's lines, since the layout model reads nothing else."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import cv2
import pymupdf

from deployments.embedded.deskew import UNITS_PER_POINT, DeskewedPage
from deployments.embedded.rules import Rules
from deployments.embedded.spans import Span
from deployments.markup.direction import is_unspaced
from deployments.results import Box

_DESCENT = 0.22  # The share of a span's height that lies below its baseline.
_MAX_RULES = 400  # The model's time grows with their square. A page with more has a drawing on it.


@cache
def _scratch_document() -> pymupdf.Document:
    """Its one page is written over each time, so that MuPDF measures the fonts' glyphs only once."""
    document = pymupdf.open()
    page, contents = document.new_page(), document.get_new_xref()
    for name in ("helv", "hebo"):
        page.insert_font(name)
    document.update_object(contents, "<<>>")
    document.update_stream(contents, b" ", compress=False)
    page.set_contents(contents)
    return document


def typeset(page: DeskewedPage, spans: list[Span], rules: Rules, mirror: int | None) -> pymupdf.Page:
    """A PDF page with the rules, and with text that has the place, shape and weight of each line."""
    width, height = (side / UNITS_PER_POINT for side in page.size)
    document = _scratch_document()
    scratch = document[0]
    scratch.set_mediabox((0, 0, width, height))
    operators = [f"{1 / UNITS_PER_POINT} 0 0 {-1 / UNITS_PER_POINT} 0 {height} cm 2 w"]
    level, upright = ([flipped(box, mirror) for box in boxes[:_MAX_RULES]] for boxes in (rules.level, rules.upright))
    operators += [f"{x0} {(y0 + y1) / 2} m {x1} {(y0 + y1) / 2} l S" for x0, y0, x1, y1 in level]
    operators += [f"{(x0 + x1) / 2} {y0} m {(x0 + x1) / 2} {y1} l S" for x0, y0, x1, y1 in upright]
    for span in spans:
        font, text = "hebo" if span.is_bold else "helv", b"".join(map(_in_font, span.text))
        across = span.width / (sum(map(_widths(font).__getitem__, text)) or 1)
        left, baseline = flipped(span.box, mirror)[0], span.box[3] - _DESCENT * span.height
        operators.append(f"BT /{font} 1 Tf {across:f} 0 0 {-span.height} {left} {baseline} Tm <{text.hex()}> Tj ET")
    document.update_stream(scratch.get_contents()[0], "\n".join(operators).encode(), compress=False)
    # The model asks MuPDF to look for overprinting, of which this page has none. That takes a tenth of its time.
    scratch.get_textpage = partial(_without_styles, scratch.get_textpage)
    scratch.get_pixmap = partial(_real_pixels, page, mirror)
    return scratch


def _real_pixels(page: DeskewedPage, mirror: int | None) -> pymupdf.Pixmap:
    """For the model that finds a table's rows and columns, at a pixel a point."""
    width, height = (math.ceil(side / UNITS_PER_POINT) for side in page.size)
    grey = cv2.resize(page.grey if mirror is None else cv2.flip(page.grey, 1), (width, height))
    return pymupdf.Pixmap(pymupdf.csRGB, width, height, cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB).tobytes(), False)


def _without_styles(get_textpage: Callable[..., pymupdf.TextPage], flags: int = 0, **others: Any) -> pymupdf.TextPage:
    return get_textpage(flags=flags & ~pymupdf.TEXT_COLLECT_STYLES, **others)


@cache
def _in_font(character: str) -> bytes:
    """The built-in fonts have only Western letters. Any other becomes an `x`, or two if it is wide."""
    other = b"\xb7" if not character.isalnum() else b"xx" if is_unspaced(character) else b"x"
    return character.encode("cp1252", "ignore") or other


@cache
def _widths(name: str) -> list[float]:
    font = pymupdf.Font(name)
    return [font.glyph_advance(ord(bytes([code]).decode("cp1252", "replace"))) for code in range(256)]


def flipped(box: Box, width: int | None) -> Box:
    return box if width is None else (width - box[2], box[1], width - box[0], box[3])
