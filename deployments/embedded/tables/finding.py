"""Which regions are tables. Drawn rules decide where there are any, and the layout model elsewhere."""

from collections.abc import Callable
from functools import partial
from itertools import chain

from deployments.core.geometry import union, widen
from deployments.core.labels import CAPTION
from deployments.embedded.deskew import DeskewedPage
from deployments.embedded.layout import Region
from deployments.embedded.rules import TOLERANCE, Rules, grids
from deployments.embedded.spans import Span, X, Y, group_rows
from deployments.embedded.tables.aligned import MIN_FILLED, is_after_blank, with_aligned_tables
from deployments.embedded.tables.cells import Table
from deployments.embedded.tables.charts import has_drawing
from deployments.embedded.tables.grid import inner_lines
from deployments.results import Box, Label

_MIN_RULED_FILLED = 0.45  # The share of the cells of a ruled grid that the model took for something else.
_MIN_DIVIDING = 0.4  # The share of a table that its longest inner rule crosses. A tab on a page's frame crosses less.


def with_tables(regions: list[Region], page: DeskewedPage, rules: Rules) -> list[Region]:
    for grid in sorted(grids(rules, page.size), key=lambda grid: len(grid.level) + len(grid.upright)):
        regions = _with_ruled_table(regions, grid, partial(has_drawing, page, rules=rules))
    result = []
    for region in _with_group_headings(with_aligned_tables(_with_strays(regions)), rules):
        for part in _without_preamble(region, rules) if region.label == "Table" else [region]:
            if part.label == "Table":
                own = part.rules if part.rules.upright else rules
                part.rules = own.within(widen(part.box, round(page.line_height)))
                part.label = _label_of(part, page, rules)
            result.append(part)
    return result


def _with_strays(regions: list[Region]) -> list[Region]:
    """The model may take a row's name for a heading, though it lies within its table."""
    for table in [region for region in regions if region.label == "Table" and not region.rules.upright]:
        box = widen(table.box, TOLERANCE)
        for other in regions:
            is_inside = all(_holds(box, span) and not span.is_prose for span in other.spans)
            if is_inside and other.label in ("Text", "SectionHeader"):
                table.spans, other.spans = table.spans + other.spans, []
    return [region for region in regions if region.spans]


def _without_preamble(table: Region, rules: Rules) -> list[Region]:
    """Lines of labels and values may stand a blank line above the underlined headings of a table."""
    (x0, _, x1, _), own = table.box, rules.within(table.box)
    across = [rule for rule in own.level if rule[2] - rule[0] > x1 - x0 - TOLERANCE]
    if own.upright or not (lines := inner_lines(across, Y, table.box)):
        return [table]
    rows = group_rows([span for span in table.spans if span.middle[1] < lines[0]])
    if not rows[2:] or len(rows[-1]) == 1 or not is_after_blank(*rows[-2:]):
        return [table]
    return [Region("Text", row) for row in rows[:-1]] + table.without(set(chain(*rows[:-1])))


def _with_group_headings(regions: list[Region], rules: Rules) -> list[Region]:
    """The model may leave out of a table the line that is underlined over some of its columns."""
    for table in [region for region in regions if region.label == "Table"]:
        (x0, top, x1, _), line = table.box, table.spans[0].height
        partial_rules = [rule for rule in rules.within((x0, top - line, x1, top)).level if rule[0] > x0 + line]
        for other in regions if partial_rules else ():
            underlined = (
                any(r[0] < s.middle[0] < r[2] and 0 < r[3] - s.middle[1] < 2 * line for r in partial_rules)
                for s in other.spans
            )
            if other is not table and other.spans and all(underlined) and not CAPTION.match(other.spans[0].text):
                table.row_lines.append((other.box[3] + top) // 2)
                table.spans, other.spans = table.spans + other.spans, []
    return [region for region in regions if region.spans]


def _label_of(region: Region, page: DeskewedPage, rules: Rules) -> Label:
    """Of what has been taken for a table."""
    table = Table(region)
    if len(table.columns) == 1 and (len(table.rows) == 1 or not region.rules.upright):
        return "Text"
    return "Picture" if table.filled_share < MIN_FILLED and has_drawing(page, region.box, rules) else "Table"


def _holds(box: Box, span: Span) -> bool:
    return box[0] < span.middle[0] < box[2] and box[1] < span.middle[1] < box[3]


def _with_ruled_table(regions: list[Region], grid: Rules, is_drawn_in: Callable[[Box], bool]) -> list[Region]:
    box = grid.box
    touched = [region for region in regions if region.label != "Code" and any(_holds(box, s) for s in region.spans)]
    spans = [span for region in touched for span in region.spans if _holds(box, span)]
    if not spans:
        return regions
    text_box = union(span.box for span in spans)
    if not (_is_divided(grid.level, Y, text_box) and _is_divided(grid.upright, X, text_box)):
        return regions
    tables = [region for region in touched if region.label == "Table"]
    row_lines, column_lines = [y for t in tables for y in t.row_lines], [x for t in tables for x in t.column_lines]
    table = Region("Table", spans, row_lines, column_lines, grid)
    for known in tables:
        outside = [span for span in known.spans if not _holds(box, span)]
        if any(box[1] < span.middle[1] < box[3] for span in outside):  # Only some of its columns are ruled.
            return regions
    in_tables = sum(_holds(box, span) for known in tables for span in known.spans)
    is_in_doubt = 2 * in_tables < len(spans) or len(tables) > 1
    if is_in_doubt and (not _looks_like_a_table(table) or is_drawn_in(text_box)):
        return regions
    rest = [part for region in touched for part in _outside(region, box)]
    return [region for region in regions if region not in touched] + rest + _without_captions(table)


def _is_divided(rules: list[Box], axis: int, box: Box) -> bool:
    """Whether the rules at some place along `axis` run across much of the box."""
    along = 1 - axis
    for place in inner_lines(rules, axis, box):
        here = (rule for rule in rules if rule[axis] - TOLERANCE <= place <= rule[axis + 2] + TOLERANCE)
        if sum(rule[along + 2] - rule[along] for rule in here) > _MIN_DIVIDING * (box[along + 2] - box[along]):
            return True
    return False


def _without_captions(table: Region) -> list[Region]:
    """A title or a note may be inside the frame, where the rules between the columns do not reach."""
    x0, _, x1, _ = table.box
    inner = [rule for rule in table.rules.upright if x0 + TOLERANCE < rule[0] and rule[2] < x1 - TOLERANCE]
    _, top, _, bottom = union(inner or [table.box])
    above, below = [s for s in table.spans if s.middle[1] < top], [s for s in table.spans if s.middle[1] > bottom]
    if not _is_paragraph(above):  # Letters that touch the frame make its rules seem to reach their line.
        (line, *beside), (left, _, right, _) = group_rows(table.spans)[0], table.rules.box
        is_caption = CAPTION.match(line.text) or line.box[0] + line.height < left or line.box[2] - line.height > right
        above = (above or [line]) if is_caption and not beside else []
    title = [Region("Caption", above)]
    note = [Region("Text", below)] if _is_paragraph(below) else []
    apart = {span for region in title + note for span in region.spans}
    table.spans = [span for span in table.spans if span not in apart]
    return [region for region in (*title, table, *note) if region.spans]


def _is_paragraph(spans: list[Span]) -> bool:
    """One line is more likely a heading over the columns."""
    return len(group_rows(spans)) > 1 and sum(span.is_prose for span in spans) > len(spans) / 2


def _looks_like_a_table(region: Region) -> bool:
    """A chart's grid is mostly empty, and a diagram's boxes do not line up."""
    table = Table(region)
    ruled = (len(inner_lines(region.rules.level, Y, region.box)) + 1) * len(table.columns)
    filled = table.filled_share * min(1, len(table.rows) * len(table.columns) / ruled)
    return min(len(table.rows), len(table.columns)) > 1 and filled >= _MIN_RULED_FILLED


def _outside(region: Region, box: Box) -> list[Region]:
    above = [span for span in region.spans if not _holds(box, span) and span.middle[1] <= box[1]]
    below = [span for span in region.spans if not _holds(box, span) and span.middle[1] > box[1]]
    parts = []
    for spans in filter(None, (above, below)):
        is_table = region.label == "Table" and sum(len(row) > 1 for row in group_rows(spans)) > 1
        label = region.label if is_table or region.label != "Table" else "Text"
        parts.append(Region(label, spans, region.row_lines, region.column_lines))
    return parts
