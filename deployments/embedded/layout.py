"""Grouping lines into labelled regions with PyMuPDF's layout model, which reads PDF pages only.

The model decides where a line belongs, but text never passes through it, so it cannot lose or garble any.
"""

import io
from dataclasses import dataclass, field
from typing import Any

import pymupdf
import pymupdf.layout

from deployments.core.geometry import area, lies_mostly_in, union
from deployments.embedded.deskew import UNITS_PER_POINT, DeskewedPage
from deployments.embedded.spans import Span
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


@dataclass(eq=False)
class Region:
    label: Label
    spans: list[Span]
    row_lines: list[int] = field(default_factory=list)  # The boundaries inside a table.
    column_lines: list[int] = field(default_factory=list)

    @property
    def box(self) -> Box:
        return union(span.box for span in self.spans)


def find_regions(deskewed: DeskewedPage) -> list[Region]:
    with pymupdf.open() as document:
        page = _typeset(document, deskewed)
        page.get_layout(return_raw=True)
        regions = dict(map(_region, page.layout_information))
    pymupdf.TOOLS.store_shrink(100)  # Otherwise MuPDF keeps hundreds of megabytes of images that never come again.
    strays = []
    for span in deskewed.spans:
        if homes := [box for box in regions if lies_mostly_in(span.box, box)]:
            regions[min(homes, key=area)].spans.append(span)
        else:
            strays.append(Region("Text", [span]))
    return [region for region in [*regions.values(), *strays] if region.spans]


def _typeset(document: pymupdf.Document, deskewed: DeskewedPage) -> pymupdf.Page:
    """A PDF page of the image, with invisible text that has the place and shape of each line."""
    width, height = (side / UNITS_PER_POINT for side in deskewed.size)
    page = document.new_page(width=width, height=height)
    # The model lists the page's images, and MuPDF would first make a PNG of any that is not a JPEG.
    deskewed.image.save(jpeg := io.BytesIO(), "JPEG", quality=100)
    page.insert_image(page.rect, stream=jpeg, keep_proportion=False)
    shape = page.new_shape()
    for span in deskewed.spans:
        box = pymupdf.Rect(span.box) / UNITS_PER_POINT
        text = "".join(map(_in_latin_1, span.text))
        origin = pymupdf.Point(box.x0, box.y1 - _DESCENT * box.height)
        stretch = box.width / (pymupdf.get_text_length(text, fontsize=box.height) or 1)
        shape.insert_text(origin, text, fontsize=box.height, render_mode=3, morph=(origin, pymupdf.Matrix(stretch, 1)))
    shape.commit()
    return page


def _in_latin_1(character: str) -> str:
    """The built-in font has nothing else. Most other letters are as wide as two."""
    if character <= "\xff":
        return character
    return "xx" if character.isalpha() else "·"


def _region(group: dict[str, Any]) -> tuple[Box, Region]:
    x0, y0, x1, y1 = (round(edge * UNITS_PER_POINT) for edge in group["group_bbox"][:4])
    region = Region(_LABELS.get(group["class_name"], "Text"), [])
    if grid := group.get("table_grid"):
        region.row_lines = [y0 + round(y * UNITS_PER_POINT) for y in grid.h_lines]
        region.column_lines = [x0 + round(x * UNITS_PER_POINT) for x in grid.v_lines]
    return (x0, y0, x1, y1), region
