"""A table's cells, with their places in the block's text."""

from dataclasses import dataclass
from itertools import groupby

from deployments.document.grid import Grid, GridCell
from deployments.markup.cells import filled_out
from deployments.markup.text import to_text
from deployments.markup.tree import parse
from deployments.results import Block, Box


@dataclass(frozen=True)
class Cell:
    rows: range
    columns: range
    kind: str
    text: str
    start: int  # Of its text, within the block's.
    box: Box | None


@dataclass(frozen=True)
class Table:
    cells: list[Cell]
    row_count: int
    column_count: int


def table_of(block: Block) -> Table | None:
    if "<table>" not in block.html:
        return None
    grid = Grid(parse(block.html), block.table)
    cells: list[Cell] = []
    start, rows = 0, filled_out(grid.rows)
    for number, in_row in groupby(grid.cells, lambda cell: cell.rows.start):
        found = block.text.find(to_text(rows[number]), start)
        start = found if found >= 0 else len(block.text)
        own = {cell.tag: cell for cell in in_row}
        for tag in rows[number].tags():
            text = to_text(tag)
            if cell := own.get(tag):
                cells.append(Cell(cell.rows, cell.columns, _kind(cell), text, start, grid.box(cell)))
            start += len(text) + 1  # A tab or a line break follows each place in the grid.
    return Table(cells, grid.row_count, grid.column_count) if cells else None


def _kind(cell: GridCell) -> str:
    if cell.tag.name != "th":
        return "content"
    return "columnHeader" if cell.is_column_header else "rowHeader"
