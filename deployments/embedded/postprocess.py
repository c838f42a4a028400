"""Corrections for the layout model's usual mistakes. It was trained on born-digital pages, not on OCR lines."""

from itertools import groupby, pairwise

from deployments.core.geometry import union
from deployments.embedded.deskew import DeskewedPage
from deployments.embedded.layout import Region
from deployments.embedded.spans import Span, X, Y, group_rows, split_at_gaps
from deployments.results import HEADERS_AND_FOOTERS

# Markdown leaves headers and footers out, so a region counts as one only if it is short and near an edge.
_MAX_HEADER_ROWS, _MARGIN = 2, 0.15
_MIN_TABLE_SIZE = 3  # Rows, and columns. Two columns may be labels beside their values.
_MIN_FILLED = 0.75  # The share of a table's cells. The labels of a chart fill fewer.
_PROSE_WIDTH = 10  # In heights of a line. A column of prose has a longer line than this, and a table's seldom does.


def postprocess(regions: list[Region], deskewed: DeskewedPage) -> list[Region]:
    corrected = []
    has_body = any(region.label not in HEADERS_AND_FOOTERS for region in regions)
    for region in regions:
        if region.label in HEADERS_AND_FOOTERS and not (has_body and _in_margin(region, deskewed)):
            region = Region("Text", region.spans)
        parts = _find_tables(region) if region.label in ("Picture", "Text") else [region]
        for part in parts:
            corrected += [part] if part.label in ("Table", "Picture", "Equation") else _divide(part, deskewed.spans)
    return corrected


def _in_margin(region: Region, deskewed: DeskewedPage) -> bool:
    top, bottom = (y / deskewed.size[1] for y in region.box[1::2])
    return len(group_rows(region.spans)) <= _MAX_HEADER_ROWS and (bottom < _MARGIN or top > 1 - _MARGIN)


def _find_tables(region: Region) -> list[Region]:
    """Shading or handwriting can make a form look like a picture, with its tables in it."""
    runs = [list(rows) for _, rows in groupby(group_rows(region.spans), lambda row: len(row) >= _MIN_TABLE_SIZE)]
    parts = [_as_table(rows) or Region("Text", [span for row in rows for span in row]) for rows in runs]
    return parts if any(part.label == "Table" for part in parts) else [region]


def _as_table(rows: list[list[Span]]) -> Region | None:
    cells = [span for row in rows for span in row]
    columns = split_at_gaps(cells, X)
    is_filled = len(cells) >= _MIN_FILLED * len(rows) * len(columns)
    if min(len(rows), len(columns)) < _MIN_TABLE_SIZE or not is_filled or all(map(_is_prose, columns)):
        return None
    return Region("Table", cells, _boundaries(rows, Y), _boundaries(columns, X))


def _boundaries(groups: list[list[Span]], axis: int) -> list[int]:
    boxes = [union(span.box for span in group) for group in groups]
    return [(before[axis + 2] + after[axis]) // 2 for before, after in pairwise(boxes)]


def _divide(region: Region, all_spans: list[Span]) -> list[Region]:
    """Splits a paragraph that runs across the gutter, or around a line that belongs to another."""
    columns = split_at_gaps(region.spans, X)
    if len(group_rows(region.spans)) == 1 or not all(map(_is_prose, columns)):
        columns = [region.spans]
    others = set(all_spans).difference(region.spans)
    parts: list[list[Span]] = []
    for column in columns:
        for index, row in enumerate(group_rows(column)):
            if not index or _is_interrupted(parts[-1][-1], row[0], others):
                parts.append([])
            parts[-1] += row
    return [Region(region.label, spans) for spans in parts]


def _is_prose(column: list[Span]) -> bool:
    return any(span.width > _PROSE_WIDTH * span.height for span in column)


def _is_interrupted(above: Span, below: Span, others: set[Span]) -> bool:
    left, right = max(above.box[0], below.box[0]), min(above.box[2], below.box[2])
    return any(left < x < right and above.box[3] < y < below.box[1] for x, y in (span.middle for span in others))
