"""Tables that show by nothing but their rows and columns lining up. The layout model cuts many of them to pieces."""

import re
from itertools import chain, pairwise

from deployments.core.geometry import union
from deployments.embedded.layout import Region
from deployments.embedded.spans import Span, X, Y, group_rows, split_at_gaps

Rows = list[list[Span]]

MIN_FILLED = 0.75  # The share of such a table's cells. The labels of a chart fill fewer.
_FIGURE = re.compile(r"\W*\d[\d\W]+")
MIN_COLUMNS = 3  # Two may be labels beside their values.
_RECENT = 8  # Rows, with which the next has to line up.
_BLANK_LINE = 1.3  # In heights of a line, between two rows.


def with_aligned_tables(regions: list[Region]) -> list[Region]:
    """Each run of rows that line up and hold figures becomes a table, unless the model has found its tables."""
    homes = {span: region for region in regions if _may_hold_cells(region) for span in region.spans}
    found = []
    for run in aligned_runs(group_rows(list(homes)), MIN_COLUMNS):
        cells = list(chain(*run))
        tables = list({homes[cell] for cell in cells if homes[cell].label == "Table"})
        in_tables = sum(homes[cell].label == "Table" for cell in cells)
        are_apart = len(split_at_gaps(tables, X)) == len(tables)
        has_figures = all(sum(bool(_FIGURE.fullmatch(cell.text)) for cell in row) > 1 for row in run[1:])
        if has_figures and not (are_apart and in_tables >= MIN_FILLED * len(cells)) and (table := as_table(run)):
            found.append(table)
    taken = {span for table in found for span in table.spans}
    return [part for region in regions for part in region.without(taken)] + found


def _may_hold_cells(region: Region) -> bool:
    return region.label in ("Text", "SectionHeader", "Table") and not region.rules.upright


def aligned_runs(rows: Rows, least: int) -> list[Rows]:
    """The rows in runs, within which each row has at `least` so many cells, in the same columns as the others."""
    runs: list[Rows] = []
    for row in rows:
        if runs and min(len(row), len(runs[-1][-1])) >= least and _fits(runs[-1], row):
            runs[-1].append(row)
        else:
            runs.append([row])
    return runs


def _fits(run: Rows, row: list[Span]) -> bool:
    recent = [*run[-_RECENT:], row]
    columns = split_at_gaps([span for each in recent for span in each], X)
    return len(columns) >= max(map(len, recent)) and not is_after_blank(run[-1], row)


def is_after_blank(above: list[Span], row: list[Span]) -> bool:
    return row[0].box[1] - above[0].box[3] > _BLANK_LINE * max(row[0].height, above[0].height)


def as_table(rows: Rows) -> Region | None:
    cells = [span for row in rows for span in row]
    columns = split_at_gaps(cells, X)
    is_prose = all(any(span.is_prose for span in column) for column in columns)
    if len(rows) == 1 or len(cells) < MIN_FILLED * len(rows) * len(columns) or is_prose:
        return None
    return Region("Table", cells, _boundaries(rows, Y), _boundaries(columns, X))


def _boundaries(groups: Rows, axis: int) -> list[int]:
    boxes = [union(span.box for span in group) for group in groups]
    return [(before[axis + 2] + after[axis]) // 2 for before, after in pairwise(boxes)]
