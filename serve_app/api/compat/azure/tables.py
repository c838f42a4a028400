"""A table's cells, from its HTML: their places in the grid, in the block's text and on the page."""

from dataclasses import dataclass

from deployments.core.geometry import intersection, union
from deployments.core.markup.text import to_text
from deployments.core.markup.tree import Tag, parse
from deployments.document.tables import header_of, rows_of
from deployments.results import Block, Box, TableGeometry


@dataclass(frozen=True)
class Cell:
    rows: range
    columns: range
    kind: str
    text: str
    start: int  # Of its text, within the block's.


@dataclass(frozen=True)
class Table:
    cells: list[Cell]
    row_count: int
    column_count: int
    geometry: TableGeometry | None

    def box(self, cell: Cell) -> Box | None:
        """None unless the reader located as many rows and columns as it read."""
        found = self.geometry
        if not found or (len(found.rows), len(found.columns)) != (self.row_count, self.column_count):
            return None
        rows, columns = (found.rows[row] for row in cell.rows), (found.columns[column] for column in cell.columns)
        return intersection(union(rows), union(columns))


def table_of(block: Block) -> Table | None:
    if "<table>" not in block.html:
        return None
    tree = parse(block.html)
    rows, header_rows = rows_of(tree), len(header_of(tree))
    cells: list[Cell] = []
    taken_until: dict[int, int] = {}  # For a column, the first row that no cell above reaches.
    start = 0
    for number, row in enumerate(rows):
        found = block.text.find(to_text(row), start)
        column, start = 0, found if found >= 0 else len(block.text)
        for tag in row.tags():
            while taken_until.get(column, 0) > number:
                column += 1
            down = range(number, min(number + _span(tag, "rowspan"), len(rows)))
            across = range(column, column + _span(tag, "colspan"))
            cells.append(Cell(down, across, _kind(tag, number < header_rows), to_text(tag), start))
            taken_until |= dict.fromkeys(across, down.stop)
            column, start = across.stop, start + len(cells[-1].text) + 1  # A tab or a line break follows each cell.
    return Table(cells, len(rows), max(cell.columns.stop for cell in cells), block.table) if cells else None


def _span(cell: Tag, name: str) -> int:
    return int(cell.attributes.get(name, 1))


def _kind(cell: Tag, is_in_header: bool) -> str:
    if cell.name != "th":
        return "content"
    return "columnHeader" if is_in_header else "rowHeader"
