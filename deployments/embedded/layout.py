"""Grouping lines into labelled regions with PyMuPDF's layout model, which reads PDF pages only.

The model decides where a line belongs, but text never passes through it, so it cannot lose or garble any.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np
from pymupdf.layout import DocumentLayoutAnalyzer

from deployments.core.geometry import union
from deployments.embedded.deskew import UNITS_PER_POINT, DeskewedPage
from deployments.embedded.rules import NO_RULES, Rules
from deployments.embedded.spans import Span, group_rows, is_rtl
from deployments.embedded.typesetting import flipped, typeset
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
_MAX_SPANS = 400  # At once. The model's time grows with their square, so a denser page goes in bands.


@dataclass(eq=False)
class Region:
    label: Label
    spans: list[Span]
    row_lines: list[int] = field(default_factory=list)  # The model's boundaries inside a table.
    column_lines: list[int] = field(default_factory=list)
    rules: Rules = NO_RULES  # Those that are drawn in a table.
    keeps_lines: bool = False  # It is no running text.

    @property
    def box(self) -> Box:
        return union(span.box for span in self.spans)

    def without(self, taken: set[Span]) -> list["Region"]:
        """What is left above, between and below them."""
        if taken.isdisjoint(self.spans):
            return [self]
        runs = groupby((span for row in group_rows(self.spans) for span in row), taken.__contains__)
        return [replace(self, spans=list(spans)) for is_taken, spans in runs if not is_taken]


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
    groups = _model().predict(typeset(page, spans, rules, mirror), return_raw=True)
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


def _region(group: dict[str, Any], mirror: int | None) -> tuple[Box, Region]:
    x0, y0, x1, y1 = (round(edge * UNITS_PER_POINT) for edge in group["group_bbox"][:4])
    region = Region(_LABELS.get(group["class_name"], "Text"), [])
    if grid := group.get("table_grid"):
        region.row_lines = [y0 + round(y * UNITS_PER_POINT) for y in grid.h_lines]
        xs = [x0 + round(x * UNITS_PER_POINT) for x in grid.v_lines]
        region.column_lines = xs if mirror is None else [mirror - x for x in reversed(xs)]
    return flipped((x0, y0, x1, y1), mirror), region
