"""Finding the tables on a sheet, and the lines of text between them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from deployments.native.excel.sheet import Range, Sheet
from deployments.native.excel.values import Cell

_MAX_HEADER_ROWS = 3


@dataclass
class Table:
    """The rows and columns that hold something, by their numbers. One with a single place is a line of text."""

    rows: list[int]
    columns: list[int]

    @property
    def area(self) -> int:
        return len(self.rows) * len(self.columns)


Grid = list[list[Cell | None]]


def find_tables(sheet: Sheet) -> Iterator[Table]:
    """An empty row ends a table, unless what follows it is more of its figures."""
    table: list[int] = []
    columns: set[int] = set()
    for run in _runs(sheet):
        used = {column for number in run for column in sheet.rows[number]}
        titles = _count_titles(sheet, run)
        goes_on = titles < len(run) and not all(cell.is_text for cell in sheet.rows[run[titles]].values())
        if table and goes_on and used <= columns and not has_header(sheet.rows[run[titles]]):
            table += run
            continue
        if table:
            yield Table(table, sorted(columns))
        yield from (Table([number], list(sheet.rows[number])) for number in run[:titles])
        table = run[titles:]
        columns = {column for number in table for column in sheet.rows[number]}
    if table:
        yield Table(table, sorted(columns))


def _runs(sheet: Sheet) -> Iterator[list[int]]:
    """The rows between one empty row and the next."""
    numbers, hidden = sorted(sheet.rows), sorted(sheet.hidden_rows)
    run = numbers[:1]
    for above, number in pairwise(numbers):
        if number - above - 1 > bisect_left(hidden, number) - bisect_right(hidden, above):
            yield run
            run = []
        run.append(number)
    if run:
        yield run


def _count_titles(sheet: Sheet, run: list[int]) -> int:
    """The rows of one cell that stand above a wider table, or the one row that is alone. A column is a table."""
    wider = next((index for index, number in enumerate(run) if len(sheet.rows[number]) > 1), None)
    return int(len(run) == 1) if wider is None else wider


def has_header(row: dict[int, Cell]) -> bool:
    """Whether this first row names the columns: with words, or with a word and then years or dates."""
    first, *others = row.values()
    if all(cell.is_text for cell in row.values()):
        return True
    return (first.is_text or first.is_period) and len(others) > 0 and all(cell.is_period for cell in others)


def grids(sheet: Sheet, tables: list[Table]) -> list[Grid]:
    """Each table's cells, with a merged one at every place that it covers."""
    found = [
        [[sheet.rows[number].get(column) for column in table.columns] for number in table.rows] for table in tables
    ]
    first_rows = [table.rows[0] for table in tables]
    for merge in sheet.merges:
        if cell := sheet.rows.get(merge[1], {}).get(merge[0]):
            index = bisect_right(first_rows, merge[1]) - 1
            _spread(cell, merge, tables[index], found[index])
    return found


def _spread(cell: Cell, merge: Range, table: Table, grid: Grid) -> None:
    """It stops above a row in which it would cover another value."""
    left, right = bisect_left(table.columns, merge[0]), bisect_right(table.columns, merge[2])
    top, bottom = bisect_left(table.rows, merge[1]), bisect_right(table.rows, merge[3])
    for y in range(top, bottom):
        if any(grid[y][left + (y == top) : right]):
            return
        grid[y][left:right] = [cell] * (right - left)


def count_header_rows(sheet: Sheet, table: Table, grid: Grid) -> int:
    """A merged cell in a header stands above further names, or reaches down beside them."""
    if len(grid) == 1 or not has_header(sheet.rows[table.rows[0]]):
        return 0
    count = 1
    while count < min(_MAX_HEADER_ROWS, len(grid) - 1) and has_header(sheet.rows[table.rows[count]]):
        neighbours = [*pairwise(grid[count - 1]), *zip(grid[count - 1], grid[count], strict=True)]
        if not any(one and one is other for one, other in neighbours):
            break
        count += 1
    return count
