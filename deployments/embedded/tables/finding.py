"""Which regions are tables. Drawn rules decide where there are any, and the layout model elsewhere."""

from itertools import groupby, pairwise

from deployments.core.geometry import union, widen
from deployments.embedded.deskew import DeskewedPage
from deployments.embedded.layout import Region
from deployments.embedded.rules import TOLERANCE, Rules, grids
from deployments.embedded.spans import Span, X, Y, group_rows, split_at_gaps
from deployments.embedded.tables.cells import Table
from deployments.embedded.tables.grid import inner_lines
from deployments.results import Box

_MIN_UNRULED_SIZE = 3  # Rows, and columns. Two columns may be labels beside their values.
_MIN_FILLED = 0.75  # The share of an unruled table's cells. The labels of a chart fill fewer.
_MIN_RULED_FILLED = 0.45  # The same for a ruled grid that the model took for something else.
_MAX_PANEL_ROWS = 2  # Ruled ones. A leaflet's panels have a frame, and perhaps a banner.
_PARAGRAPH_GAP = 0.7  # In heights of a line. Leading is less.
_MIN_PANEL_LINES = 6  # Of prose, in a panel.


def with_tables(regions: list[Region], page: DeskewedPage, rules: Rules) -> list[Region]:
    for grid in sorted(grids(rules, page.size), key=lambda grid: len(grid.level) + len(grid.upright)):
        regions = _with_ruled_table(regions, grid)
    result = []
    for region in regions:
        for part in _unruled_tables(region) if region.label in ("Picture", "Text") else [region]:
            if part.label == "Table":
                part.rules = rules.within(widen(part.box, round(page.line_height)))
            result += _as_panels(part) if part.label == "Table" else [part]
    return result


def _holds(box: Box, span: Span) -> bool:
    return box[0] < span.middle[0] < box[2] and box[1] < span.middle[1] < box[3]


def _with_ruled_table(regions: list[Region], grid: Rules) -> list[Region]:
    box = grid.box
    touched = [region for region in regions if region.label != "Code" and any(_holds(box, s) for s in region.spans)]
    spans = [span for region in touched for span in region.spans if _holds(box, span)]
    if not spans:
        return regions
    text_box = union(span.box for span in spans)
    if not (inner_lines(grid.level, Y, text_box) and inner_lines(grid.upright, X, text_box)):
        return regions
    tables = [region for region in touched if region.label == "Table"]
    row_lines, column_lines = [y for t in tables for y in t.row_lines], [x for t in tables for x in t.column_lines]
    table = Region("Table", spans, row_lines, column_lines, grid)
    for known in tables:
        outside = [span for span in known.spans if not _holds(box, span)]
        if any(box[1] < span.middle[1] < box[3] for span in outside):  # Only some of its columns are ruled.
            return regions
    in_tables = sum(_holds(box, span) for known in tables for span in known.spans)
    if 2 * in_tables < len(spans) and not _looks_like_a_table(table):
        return regions
    rest = [part for region in touched for part in _outside(region, box)]
    return [region for region in regions if region not in touched] + rest + [table]


def _looks_like_a_table(region: Region) -> bool:
    """A chart's grid is mostly empty, and a diagram's boxes do not line up."""
    table = Table(region)
    return min(len(table.rows), len(table.columns)) > 1 and table.filled_share >= _MIN_RULED_FILLED


def _outside(region: Region, box: Box) -> list[Region]:
    above = [span for span in region.spans if not _holds(box, span) and span.middle[1] <= box[1]]
    below = [span for span in region.spans if not _holds(box, span) and span.middle[1] > box[1]]
    parts = []
    for spans in filter(None, (above, below)):
        is_table = region.label == "Table" and sum(len(row) > 1 for row in group_rows(spans)) > 1
        label = region.label if is_table or region.label != "Table" else "Text"
        parts.append(Region(label, spans, region.row_lines, region.column_lines))
    return parts


def _unruled_tables(region: Region) -> list[Region]:
    """Shading or handwriting can make a form look like a picture, with its tables in it."""
    runs = [list(rows) for _, rows in groupby(group_rows(region.spans), lambda row: len(row) >= _MIN_UNRULED_SIZE)]
    parts = [_as_table(rows) or Region("Text", [span for row in rows for span in row]) for rows in runs]
    return parts if any(part.label == "Table" for part in parts) else [region]


def _as_table(rows: list[list[Span]]) -> Region | None:
    cells = [span for row in rows for span in row]
    columns = split_at_gaps(cells, X)
    is_filled = len(cells) >= _MIN_FILLED * len(rows) * len(columns)
    is_prose = all(any(span.is_prose for span in column) for column in columns)
    if min(len(rows), len(columns)) < _MIN_UNRULED_SIZE or not is_filled or is_prose:
        return None
    return Region("Table", cells, _boundaries(rows, Y), _boundaries(columns, X))


def _boundaries(groups: list[list[Span]], axis: int) -> list[int]:
    boxes = [union(span.box for span in group) for group in groups]
    return [(before[axis + 2] + after[axis]) // 2 for before, after in pairwise(boxes)]


def _as_panels(table: Region) -> list[Region]:
    """Columns of running text with no rules across them are read one after the other."""
    columns = split_at_gaps(table.spans, X)
    across = [rule for rule in table.rules.level if rule[2] - rule[0] > table.box[2] - table.box[0] - TOLERANCE]
    are_prose = all(sum(span.is_prose for span in column) >= _MIN_PANEL_LINES for column in columns)
    if len(columns) == 1 or not are_prose or len(inner_lines(across, Y, table.box)) >= _MAX_PANEL_ROWS:
        return [table]
    return [Region("Text", paragraph) for column in columns for paragraph in _paragraphs(column)]


def _paragraphs(column: list[Span]) -> list[list[Span]]:
    paragraphs: list[list[Span]] = []
    for row in group_rows(column):
        if not paragraphs or row[0].box[1] - paragraphs[-1][-1].box[3] > _PARAGRAPH_GAP * row[0].height:
            paragraphs.append([])
        paragraphs[-1] += row
    return paragraphs
