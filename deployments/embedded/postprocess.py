"""Corrections for the layout model's usual mistakes. It was trained on born-digital pages, not on OCR lines."""

from itertools import groupby, pairwise

from deployments.core.geometry import union
from deployments.embedded.deskew import Sheet, Span, X, Y, apart, levels
from deployments.embedded.layout import Region


def mend(regions: list[Region], sheet: Sheet) -> list[Region]:
    mended = []
    has_body = any(region.label not in ("PageHeader", "PageFooter") for region in regions)
    for region in regions:
        if region.label in ("PageHeader", "PageFooter") and not (has_body and _in_margin(region, sheet)):
            region = Region("Text", region.spans)  # Or Markdown would leave it out.
        for part in _find_tables(region) if region.label in ("Picture", "Text") else [region]:
            mended += [part] if part.label in ("Table", "Picture", "Equation") else _divide(part, sheet.spans)
    return mended


def _in_margin(region: Region, sheet: Sheet) -> bool:
    top, bottom = (y / sheet.size[1] for y in region.box[1::2])
    return len(levels(region.spans)) <= 2 and (bottom < 0.15 or top > 0.85)


def _find_tables(region: Region) -> list[Region]:
    """Shading or handwriting can make a form look like a picture, with its tables in it."""
    runs = [list(rows) for _, rows in groupby(levels(region.spans), lambda row: len(row) >= 3)]
    parts = [_as_table(rows) or Region("Text", [span for row in rows for span in row]) for rows in runs]
    return parts if any(part.label == "Table" for part in parts) else [region]


def _as_table(rows: list[list[Span]]) -> Region | None:
    cells = [span for row in rows for span in row]
    columns = apart(cells, X)
    filled = len(cells) >= 0.75 * len(rows) * len(columns)
    if min(len(rows), len(columns)) < 3 or not filled or all(map(_is_wide, columns)):
        return None
    return Region("Table", cells, _between(rows, Y), _between(columns, X))


def _between(groups: list[list[Span]], axis: int) -> list[int]:
    boxes = [union(span.box for span in group) for group in groups]
    return [(before[axis + 2] + after[axis]) // 2 for before, after in pairwise(boxes)]


def _divide(region: Region, everything: list[Span]) -> list[Region]:
    """Parts a paragraph that runs across the gutter, or around a line that belongs to another."""
    columns = apart(region.spans, X)
    if len(levels(region.spans)) < 2 or not all(map(_is_wide, columns)):
        columns = [region.spans]
    others = set(everything).difference(region.spans)
    parts: list[list[Span]] = []
    for column in columns:
        for index, level in enumerate(levels(column)):
            if not index or _interrupted(parts[-1][-1], level[0], others):
                parts.append([])
            parts[-1] += level
    return [Region(region.label, spans) for spans in parts]


def _is_wide(column: list[Span]) -> bool:
    return any(span.box[2] - span.box[0] > 10 * span.height for span in column)


def _interrupted(above: Span, below: Span, others: set[Span]) -> bool:
    left, right = max(above.box[0], below.box[0]), min(above.box[2], below.box[2])
    return any(left < x < right and above.box[3] < y < below.box[1] for x, y in (span.middle for span in others))
