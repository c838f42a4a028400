"""A table's cells, with their places in the block's text."""

from dataclasses import dataclass
from itertools import groupby

from deployments.document.grid import Grid, GridCell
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
    start = 0
    for number, in_row in groupby(grid.cells, lambda cell: cell.rows.start):
        found = block.text.find(to_text(grid.rows[number]), start)
        start = found if found >= 0 else len(block.text)
        for cell in in_row:
            cells.append(Cell(cell.rows, cell.columns, _kind(cell), to_text(cell.tag), start, grid.box(cell)))
            start += len(cells[-1].text) + 1  # A tab or a line break follows each cell.
    return Table(cells, grid.row_count, grid.column_count) if cells else None


def _kind(cell: GridCell) -> str:
    if cell.tag.name != "th":
        return "content"
    return "columnHeader" if cell.is_column_header else "rowHeader"
