"""Grouping lines into labelled regions with PyMuPDF's layout model, which reads PDF pages only.

The model decides where a line belongs, but text never passes through it, so it cannot lose or garble any.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
import pymupdf
from pymupdf.layout import DocumentLayoutAnalyzer

from deployments.core.direction import is_unspaced
from deployments.core.geometry import union
from deployments.embedded.deskew import UNITS_PER_POINT, DeskewedPage
from deployments.embedded.rules import NO_RULES, Rules
from deployments.embedded.spans import Span, group_rows, is_rtl
from deployments.results import Box, Label

_LABELS: dict[str, Label] = {
    "caption": "Caption",
    "footnote": "Footnote",
    "formula": "Equation",
    "list-item": "ListGroup",
    "page-footer": "PageFooter",
    "page-header": "PageHeader",
    "picture": "Picture",
    "section-header": "SectionHeader",
    "table": "Table",
    "title": "SectionHeader",
}
_DESCENT = 0.22  # The share of a span's height that lies below its baseline.
_MAX_SPANS = 400  # At once. The model's time grows with their square, so a denser page goes in bands.
_MAX_RULES = 400  # For the same reason. A page with more has a drawing on it.


@dataclass(eq=False)
class Region:
    label: Label
    spans: list[Span]
    row_lines: list[int] = field(default_factory=list)  # The model's boundaries inside a table.
    column_lines: list[int] = field(default_factory=list)
    rules: Rules = NO_RULES  # Those that are drawn in a table.

    @property
    def box(self) -> Box:
        return union(span.box for span in self.spans)


@cache
def _model() -> Any:
    """The variant that goes by the text and the rules. The one that also sees the pixels takes four times as long."""
    return DocumentLayoutAnalyzer.get_model(feature_set_name="rf", use_sort=False)


def find_regions(page: DeskewedPage, spans: list[Span], rules: Rules) -> list[Region]:
    regions: list[Region] = []
    for band in _bands(spans):
        found = _regions_in(page, band, rules if len(band) == len(spans) else rules.within(_box(band)))
        regions = _with_tables_joined(regions, found)
    return regions


def _box(spans: list[Span]) -> Box:
    return union(span.box for span in spans)


def _bands(spans: list[Span]) -> list[list[Span]]:
    size = len(spans) / math.ceil(len(spans) / _MAX_SPANS or 1)
    bands: list[list[Span]] = []
    for row in group_rows(spans):
        for start in range(0, len(row), _MAX_SPANS):
            if not bands or len(bands[-1]) >= size:
                bands.append([])
            bands[-1] += row[start : start + _MAX_SPANS]
    return bands


def _with_tables_joined(above: list[Region], below: list[Region]) -> list[Region]:
    """A table that ends one band and one that opens the next are the same."""
    bottom, top = max((r.box[3] for r in above), default=0), min((r.box[1] for r in below), default=0)
    ending = [
        region for region in above if region.label == "Table" and region.box[3] >= bottom - region.spans[0].height
    ]
    rest = []
    for region in below:
        x0, y0, x1, _ = region.box
        opens = region.label == "Table" and y0 <= top + region.spans[0].height
        if opens and (table := next((t for t in ending if t.box[0] < x1 and x0 < t.box[2]), None)):
            table.row_lines += [(table.box[3] + y0) // 2, *region.row_lines]
            table.column_lines = max(table.column_lines, region.column_lines, key=len)
            table.spans += region.spans
        else:
            rest.append(region)
    return above + rest


def _regions_in(page: DeskewedPage, spans: list[Span], rules: Rules) -> list[Region]:
    mirror = page.size[0] if is_rtl(spans) else None  # The model knows only pages that are read from the left.
    groups = _model().predict(_typeset(page, spans, rules, mirror), return_raw=True)
    found = sorted(
        (_region(group, mirror) for group in groups),
        key=lambda pair: (pair[0][2] - pair[0][0]) * (pair[0][3] - pair[0][1]),
    )
    boxes, strays = np.array([box for box, _ in found]).reshape(-1, 4), []
    for span in spans:
        overlaps = (
            (np.minimum(boxes[:, 2:], span.box[2:]) - np.maximum(boxes[:, :2], span.box[:2])).clip(0).prod(axis=1)
        )
        if len(homes := np.flatnonzero(2 * overlaps >= span.width * span.height)):
            found[homes[0]][1].spans.append(span)  # The smallest that holds most of it.
        else:
            strays.append(Region("Text", [span]))
    return [region for _, region in found if region.spans] + strays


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


def _typeset(page: DeskewedPage, spans: list[Span], rules: Rules, mirror: int | None) -> pymupdf.Page:
    """A PDF page with the rules, and with text that has the place, shape and weight of each line."""
    width, height = (side / UNITS_PER_POINT for side in page.size)
    document = _scratch_document()
    typeset = document[0]
    typeset.set_mediabox((0, 0, width, height))
    operators = [f"{1 / UNITS_PER_POINT} 0 0 {-1 / UNITS_PER_POINT} 0 {height} cm 2 w"]
    level, upright = ([_flipped(box, mirror) for box in boxes[:_MAX_RULES]] for boxes in (rules.level, rules.upright))
    operators += [f"{x0} {(y0 + y1) / 2} m {x1} {(y0 + y1) / 2} l S" for x0, y0, x1, y1 in level]
    operators += [f"{(x0 + x1) / 2} {y0} m {(x0 + x1) / 2} {y1} l S" for x0, y0, x1, y1 in upright]
    for span in spans:
        font, text = "hebo" if span.is_bold else "helv", b"".join(map(_in_font, span.text))
        across = span.width / (sum(map(_widths(font).__getitem__, text)) or 1)
        left, baseline = _flipped(span.box, mirror)[0], span.box[3] - _DESCENT * span.height
        operators.append(f"BT /{font} 1 Tf {across:f} 0 0 {-span.height} {left} {baseline} Tm <{text.hex()}> Tj ET")
    document.update_stream(typeset.get_contents()[0], "\n".join(operators).encode(), compress=False)
    # The model asks MuPDF to look for overprinting, of which this page has none. That takes a tenth of its time.
    typeset.get_textpage = partial(_without_styles, typeset.get_textpage)
    return typeset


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


def _flipped(box: Box, width: int | None) -> Box:
    return box if width is None else (width - box[2], box[1], width - box[0], box[3])


def _region(group: dict[str, Any], mirror: int | None) -> tuple[Box, Region]:
    x0, y0, x1, y1 = (round(edge * UNITS_PER_POINT) for edge in group["group_bbox"][:4])
    region = Region(_LABELS.get(group["class_name"], "Text"), [])
    if grid := group.get("table_grid"):
        region.row_lines = [y0 + round(y * UNITS_PER_POINT) for y in grid.h_lines]
        xs = [x0 + round(x * UNITS_PER_POINT) for x in grid.v_lines]
        region.column_lines = xs if mirror is None else [mirror - x for x in reversed(xs)]
    return _flipped((x0, y0, x1, y1), mirror), region
