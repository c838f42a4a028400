"""Where a table's cells lie: in its grid, and on its page."""

from dataclasses import dataclass

from deployments.core.geometry import intersection, union
from deployments.document.tables import header_of, rows_of
from deployments.markup.cells import placed_cells
from deployments.markup.tree import Tag
from deployments.results import Box, TableGeometry


@dataclass(frozen=True)
class GridCell:
    tag: Tag
    rows: range
    columns: range
    is_column_header: bool

    @property
    def is_row_header(self) -> bool:
        return self.tag.name == "th" and not self.is_column_header


class Grid:
    def __init__(self, tree: Tag, geometry: TableGeometry | None) -> None:
        """`tree` is a block's, with the table in it."""
        self.rows = rows_of(tree)
        header_rows = len(header_of(tree))
        self.cells = [GridCell(*cell, cell.rows.start < header_rows) for cell in placed_cells(self.rows)]
        self.row_count = len(self.rows)
        self.column_count = max((cell.columns.stop for cell in self.cells), default=0)
        self._geometry = geometry

    def box(self, cell: GridCell) -> Box | None:
        """None unless the reader located as many rows and columns as it read."""
        found = self._geometry
        if not found or (len(found.rows), len(found.columns)) != (self.row_count, self.column_count):
            return None
        rows = union(found.rows[cell.rows[end]] for end in (0, -1))
        return intersection(rows, union(found.columns[cell.columns[end]] for end in (0, -1)))
