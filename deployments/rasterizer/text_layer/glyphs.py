"""A page's painted characters, as MuPDF finds them, with the faults of fonts and PDF writers corrected."""

import re
import string
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import pymupdf

from deployments.core.raster import Font, Style
from deployments.markup.direction import is_rtl_letter
from deployments.rasterizer.text_layer.alefs import ALEF, Alefs

Direction = tuple[float, float]  # The cosine and sine of a line's angle.

_FLAGS = pymupdf.TEXT_MEDIABOX_CLIP | pymupdf.TEXT_INHIBIT_SPACES | pymupdf.TEXT_CLIP
_PAINTED = pymupdf.mupdf.FZ_STEXT_FILLED | pymupdf.mupdf.FZ_STEXT_STROKED  # A scanner's hidden layer is neither.
_MIN_PITCH_LETTERS = 10  # Different ones, to tell a font's spacing by.
_PITCH = (0.45, 0.7)  # In ems. In a line that does not run across the page, every box is an em or more wide.
_AROUND = [complex(across, down) for across in (-1, 0, 1) for down in (-1, 0, 1)]
_BOLD_NAME = re.compile(r"bold|black|heavy|demi|[-,]Bd|CMBX", re.IGNORECASE)
_MONOSPACE_NAME = re.compile(r"mono(?!type)|courier|consol|menlo|CMTT|SFTT|typewriter|code", re.IGNORECASE)
_NO_WIDTH = 0.01  # Points.
_LAM, _ALEFS = "\N{ARABIC LETTER LAM}", ALEF + "أإآ"
_MIN_LAM_ALEF = 0.4  # In ems. A lam that is joined to any other letter is narrower.
_OVERPRINT_OFFSET = 0.15  # In ems, between the copies that make bold type or a shadow. An `i` is wider.
_ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", strict=True)
)
_WINGDINGS = dict(zip("o¨pqr¡mþýxüû", "☐☐☐☐☐☐☐☑☒☒✓✗", strict=True))


@dataclass(slots=True)
class Glyph:
    """A letter with its marks. `start` and `end` are measured along its line, and `baseline` across it, in points."""

    text: str
    start: float
    end: float
    baseline: float
    size: float
    font: Font
    style: Style = ""

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


@dataclass(slots=True)
class Run:
    """Glyphs on one baseline, with the spaces that the file has between them."""

    direction: Direction
    glyphs: list[Glyph] = field(default_factory=list)

    @property
    def letters(self) -> list[Glyph]:
        return [glyph for glyph in self.glyphs if glyph.text != " "]


def painted_runs(page: pymupdf.Page, file_id: str, is_covered: Callable[[dict[str, Any]], bool]) -> Iterator[Run]:
    xrefs = defaultdict(list)
    for xref, _, _, name, *_ in page.get_fonts():
        # MuPDF shortens a font's name in its spans. A font with no xref is this page's alone.
        xrefs[name.rpartition("+")[2][:20]].append(xref or -page.number - 1)
    every_xref = sorted({xref for same_name in xrefs.values() for xref in same_name})  # For one that it has renamed.
    printed: dict[tuple[str, int], set[complex]] = defaultdict(set)
    blocks = page.get_text("rawdict", flags=_FLAGS)["blocks"]
    fixed_pitch = _fixed_pitch_fonts(span for block in blocks for line in block["lines"] for span in line["spans"])
    alefs = Alefs(page)
    for block in blocks:
        for line in block["lines"]:
            glyphs = []
            for span in line["spans"]:
                font = _font(span, f"{file_id} {span['font']} {xrefs.get(span['font'][:20], every_xref)}", fixed_pitch)
                is_painted = span["alpha"] and span["char_flags"] & _PAINTED
                for char in span["chars"]:
                    glyph = _glyph(char, line, span["size"], font)
                    if glyph.text.isspace():
                        glyph.text = " "
                    if glyph.text == " " or (is_painted and not is_covered(char)):
                        if glyph.text == ALEF and glyph.end - glyph.start < _NO_WIDTH:
                            glyphs += [_glyph(c, line, glyph.size, font) for c in alefs.hidden_by(char, glyph.size)]
                        glyphs.append(glyph)
            run = Run((0, 1) if line["wmode"] else line["dir"], _clusters(glyphs))
            run.glyphs = [glyph for glyph in run.glyphs if not _is_overprint(glyph, printed)]
            if letters := run.letters:
                _name_symbols(letters)
                yield run


def _fixed_pitch_fonts(spans: Iterable[dict[str, Any]]) -> set[str]:
    """Those whose letters all have one width. Many are not marked as such."""
    widths: dict[str, dict[str, float]] = defaultdict(dict)
    for span in spans:
        if len(known := widths[span["font"]]) < _MIN_PITCH_LETTERS and span["size"]:
            letters = (char for char in span["chars"] if char["c"] in string.ascii_letters)
            known |= {char["c"]: (char["bbox"][2] - char["bbox"][0]) / span["size"] for char in letters}
    judged = {font: known.values() for font, known in widths.items() if len(known) >= _MIN_PITCH_LETTERS}
    return {font for font, ems in judged.items() if _PITCH[0] < min(ems) <= max(ems) < min(_PITCH[1], min(ems) + 0.01)}


def _font(span: dict[str, Any], id: str, fixed_pitch: set[str]) -> Font:
    is_bold = span["flags"] & pymupdf.TEXT_FONT_BOLD or _BOLD_NAME.search(span["font"])
    is_monospace = span["flags"] & pymupdf.TEXT_FONT_MONOSPACED or _MONOSPACE_NAME.search(span["font"])
    return Font(id, bool(is_bold), bool(is_monospace) or span["font"] in fixed_pitch)


def _glyph(char: dict[str, Any], line: dict[str, Any], size: float, font: Font) -> Glyph:
    (x0, y0, x1, y1), (x, y), (cos, sin) = char["bbox"], char["origin"], line["dir"]
    if line["wmode"]:
        return upright_in_column(Glyph(char["c"], x0, x1, y1, size, font), y0, y1)
    if cos and sin:  # The box is wider than a slanted glyph, but has the same middle.
        start = x * cos + y * sin
        return Glyph(char["c"], start, (x0 + x1) * cos + (y0 + y1) * sin - start, y * cos - x * sin, size, font)
    start, end = x0 * cos + y0 * sin, x1 * cos + y1 * sin
    return Glyph(char["c"], min(start, end), max(start, end), y * cos - x * sin, size, font)


def upright_in_column(glyph: Glyph, top: float, bottom: float) -> Glyph:
    """A level glyph, measured again along a line that runs down the page."""
    baseline = -(glyph.middle - glyph.size / 3)  # A line's box reaches twice as far above its baseline as below.
    return Glyph(glyph.text, top, bottom, baseline, glyph.size, glyph.font)


def _clusters(glyphs: list[Glyph]) -> list[Glyph]:
    """Joins whatever has no width of its own, such as a mark or the rest of a ligature, to its letter."""
    clusters: list[Glyph] = []
    pending = ""
    for glyph, following in zip_longest(glyphs, glyphs[1:]):
        last = clusters[-1] if clusters and clusters[-1].text != " " else None
        has_width = glyph.end - glyph.start >= _NO_WIDTH
        if not has_width and is_rtl_letter(glyph.text) and not (last and _is_lam_alef(last, glyph)):
            pending = glyph.text + pending  # MuPDF gives a right-to-left ligature's letters backwards.
        elif last and not glyph.text.isascii() and last.text[-1] == glyph.text and _is_mark(glyph.text):
            last.end = max(last.end, glyph.end)  # MuPDF repeats a mark that a cluster's stated text also has.
        elif last and glyph.text != " " and (not has_width or _is_mark(glyph.text)):
            last.text, last.end = last.text + glyph.text, max(last.end, glyph.end)
        elif glyph.text in _ACCENTS and following and following.start < glyph.middle < following.end:
            # TeX prints an accent, and then its letter under it.
            following.text = unicodedata.normalize("NFC", following.text.replace("ı", "i") + _ACCENTS[glyph.text])
        else:
            glyph.text, pending = glyph.text + pending, ""
            clusters.append(glyph)
    return clusters


def _is_lam_alef(lam: Glyph, alef: Glyph) -> bool:
    """Some fonts draw it as two glyphs, of which the lam has all the width."""
    is_wide = lam.end - lam.start > _MIN_LAM_ALEF * lam.size and not lam.font.is_monospace
    return lam.text[0] == _LAM and not any(map(str.isalpha, lam.text[1:])) and alef.text in _ALEFS and is_wide


def _is_mark(text: str) -> bool:
    return not text.isascii() and unicodedata.category(text[0])[0] == "M"


def _is_overprint(glyph: Glyph, printed: dict[tuple[str, int], set[complex]]) -> bool:
    """`printed` has the places of the glyphs so far, by their text and size."""
    if glyph.text == " ":
        return False
    step = _OVERPRINT_OFFSET * glyph.size / 2 or 1
    cell, cells = complex(glyph.start // step, glyph.baseline // step), printed[glyph.text, round(glyph.size)]
    if not cells.isdisjoint(map(cell.__add__, _AROUND)):
        return True
    cells.add(cell)
    return False


def _name_symbols(letters: list[Glyph]) -> None:
    """Symbol fonts give private codes, or plain letters, for their boxes and bullets."""
    for index, glyph in enumerate(letters):
        is_wingding = "Wingdings " in glyph.font.id or "Wingdings-" in glyph.font.id
        is_private = "\uf000" <= glyph.text <= "\uf0ff"
        if is_wingding and (symbol := _WINGDINGS.get(chr(ord(glyph.text[0]) & 0xFF))):
            glyph.text = symbol
        elif index == 0 and (is_wingding or is_private):
            glyph.text = "•"
