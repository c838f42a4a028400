"""The place of each cell in a table's grid, where some span several rows or columns."""

from collections.abc import Iterator
from typing import NamedTuple

from deployments.markup.tree import Tag

MAX_PADDING = 16  # Places in a table's grid for each cell that it has. A more ragged table is not filled out.
_SMALL_GRID = 1000  # Places, which cost nothing to fill however few the cells are.


class PlacedCell(NamedTuple):
    tag: Tag
    rows: range
    columns: range


def rows_in(table: Tag) -> list[Tag]:
    return [row for part in table.tags() for row in ([part] if part.name == "tr" else part.tags()) if row.name == "tr"]


def placed_cells(rows: list[Tag]) -> Iterator[PlacedCell]:
    latest: dict[int, PlacedCell] = {}  # By the column in which it begins.
    for number, row in enumerate(rows):
        column = 0
        for tag in row.tags():
            while (above := latest.get(column)) and number in above.rows:
                column = above.columns.stop
            down = range(number, min(number + int(tag.attributes.get("rowspan", 1)), len(rows)))
            across = range(column, column + int(tag.attributes.get("colspan", 1)))
            latest[column] = PlacedCell(tag, down, across)
            yield latest[column]
            column = across.stop


def filled_out(rows: list[Tag]) -> list[Tag]:
    """With empty cells where merged ones cover a place, so that every cell stands in its own column."""
    if not any(cell.attributes for row in rows for cell in row.tags()):
        return rows
    cells = list(placed_cells(rows))
    if max(cell.columns.start for cell in cells) * len(rows) > max(MAX_PADDING * len(cells), _SMALL_GRID):
        return rows
    filled = [Tag("tr") for _ in rows]
    for cell in cells:
        before = filled[cell.rows.start].children
        before += [Tag("td")] * (cell.columns.start - len(before)) + [cell.tag]
    return filled
