"""Finding the tables on a sheet, and the lines of text between them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from deployments.native.excel.sheet import Range, Rows, Sheet
from deployments.native.excel.values import Cell

_MAX_HEADER_ROWS = 3

Row = dict[int, Cell]
Grid = list[list[Cell | None]]


@dataclass
class Table:
    """One with a single cell is a line of text."""

    cells: Rows

    @cached_property
    def rows(self) -> list[int]:
        return list(self.cells)

    @cached_property
    def columns(self) -> list[int]:
        """Those that hold something."""
        return sorted({column for row in self.cells.values() for column in row})

    @property
    def area(self) -> int:
        return len(self.rows) * len(self.columns)


class Layout:
    def __init__(self, sheet: Sheet, declared: list[Range]) -> None:
        """`declared` are the ranges that were formatted as tables."""
        self._sheet = sheet
        self._hidden_rows, self._hidden_columns = sorted(sheet.hidden_rows), sorted(sheet.hidden_columns)
        self._corners = {(left, top) for left, top, _, _ in declared}
        self._merges = {merge[:2]: merge for merge in sheet.merges}

    def tables(self) -> Iterator[Table]:
        for table in self._stacked(dict(sorted(self._sheet.rows.items()))):
            sides = self._sides(table)
            yield from [table] if len(sides) == 1 else (each for side in sides for each in self._stacked(side))

    def _stacked(self, rows: Rows) -> Iterator[Table]:
        """An empty row ends a table, unless what follows it is more of its rows."""
        table: Rows = {}
        columns: set[int] = set()
        for run in _unbroken(list(rows), self._hidden_rows):
            titles = _count_titles([rows[number] for number in run])
            is_new = titles == len(run) or (min(rows[run[titles]]), run[titles]) in self._corners
            fits = table and not is_new and all(rows[number].keys() <= columns for number in run)
            if fits and _goes_on(table, [rows[number] for number in run[titles:]], is_titled=titles > 0):
                table |= {number: rows[number] for number in run}
                continue
            if table:
                yield Table(table)
            yield from (Table({number: rows[number]}) for number in run[:titles])
            table = {number: rows[number] for number in run[titles:]}
            columns = {column for row in table.values() for column in row}
        if table:
            yield Table(table)

    def _sides(self, table: Table) -> list[Rows]:
        """Its parts, if it is several that stand side by side. Many a single table has empty columns as spaces."""
        groups = list(_unbroken(table.columns, self._hidden_columns))
        if len(groups) == 1:
            return [table.cells]
        firsts = [group[0] for group in groups]
        parts: list[Rows] = [{} for _ in groups]
        spanned: set[int] = set()  # The groups that a merged cell joins to the one before.
        for number, row in table.cells.items():
            for column, cell in row.items():
                index = bisect_right(firsts, column) - 1
                parts[index].setdefault(number, {})[column] = cell
                if merge := self._merges.get((column, number)):
                    spanned.update(range(index + 1, bisect_right(firsts, merge[2])))
        sides = parts[:1]
        for index, (left, right) in enumerate(pairwise(map(Table, parts)), 1):
            is_declared = any((right.columns[0], number) in self._corners for number in right.rows[:2])
            if is_declared or (index not in spanned and _are_apart(left, right)):
                sides.append(right.cells)
            else:
                for number, row in right.cells.items():
                    sides[-1].setdefault(number, {}).update(row)
        return [dict(sorted(side.items())) for side in sides]

    def grid(self, table: Table) -> Grid:
        """Its cells, with a merged one at every place that it covers."""
        grid = [[row.get(column) for column in table.columns] for row in table.cells.values()]
        for number, row in table.cells.items() if self._merges else ():
            for column, cell in row.items():
                if merge := self._merges.get((column, number)):
                    _spread(cell, merge, table, grid)
        return grid


def _unbroken(numbers: list[int], hidden: list[int]) -> Iterator[list[int]]:
    """The rows or the columns between one that is empty and the next."""
    run = numbers[:1]
    for before, number in pairwise(numbers):
        if number - before - 1 > bisect_left(hidden, number) - bisect_right(hidden, before):
            yield run
            run = []
        run.append(number)
    if run:
        yield run


def _count_titles(rows: list[Row]) -> int:
    """The rows of one cell that stand above a wider table, or the one row that is alone. A column is a table."""
    wider = next((index for index, row in enumerate(rows) if len(row) > 1), None)
    return int(len(rows) == 1) if wider is None else wider


def _goes_on(table: Rows, rows: list[Row], is_titled: bool) -> bool:
    """Whether these rows, which follow an empty one, have no header of their own."""
    header, last, first = next(iter(table.values())), next(reversed(table.values())), rows[0]
    if not has_header(first):
        return True
    is_narrow = len(first) == 1 or 2 * len(first) < len(header)
    if is_narrow or _stands_out(first) or _values(first) == _values(header):
        return False
    if _stands_out(header) and has_header(header):
        return len(table) == 1 or _is_words(last) or not _is_words(first)
    is_alike = first.keys() == last.keys() == header.keys() and all(map(_is_words, [last, *rows[:2]]))
    return is_alike and not is_titled


def _are_apart(left: Table, right: Table) -> bool:
    """Whether the right one has a header and labels of its own, and something shows that the rows are unrelated."""
    if min(len(left.columns), len(right.columns)) == 1:
        return False
    one, other = (list(side.cells.values()) for side in (left, right))
    one, other = one[_count_titles(one) :], other[_count_titles(other) :]
    if min(len(one), len(other)) <= 1 or not (has_header(other[0]) and other[0][min(other[0])].is_text):
        return False
    labels = [row.get(right.columns[0]) for row in other[1:]]
    if not all(cell and (cell.is_text or cell.is_period) for cell in labels[:-1] or labels):
        return False
    have_figures = has_header(one[0]) and not _is_words(one[1]) and not _is_words(other[1])
    # Columns that few rows fill end early too, but they have gaps on the way.
    has_gaps = any(right.rows[0] < number < right.rows[-1] and number not in right.cells for number in left.rows)
    ends_apart = left.rows[-1] != right.rows[-1] and not has_gaps
    return have_figures or ends_apart or _values(one[0]) == _values(other[0])


def _values(row: Row) -> list[object]:
    return [cell.value for cell in row.values()]


def _is_words(row: Row) -> bool:
    return all(cell.is_text for cell in row.values())


def _stands_out(row: Row) -> bool:
    return all(cell.style.font.is_bold or cell.style.is_filled for cell in row.values())


def has_header(row: Row) -> bool:
    """Whether this first row names the columns: with words, or with a word and then years or dates."""
    first, *others = row.values()
    if _is_words(row):
        return True
    return (first.is_text or first.is_period) and len(others) > 0 and all(cell.is_period for cell in others)


def _spread(cell: Cell, merge: Range, table: Table, grid: Grid) -> None:
    """It stops above a row in which it would cover another value."""
    left, right = bisect_left(table.columns, merge[0]), bisect_right(table.columns, merge[2])
    top, bottom = bisect_left(table.rows, merge[1]), bisect_right(table.rows, merge[3])
    for y in range(top, bottom):
        if any(grid[y][left + (y == top) : right]):
            return
        grid[y][left:right] = [cell] * (right - left)


def count_header_rows(table: Table, grid: Grid) -> int:
    """A merged cell in a header stands above further names, or reaches down beside them."""
    if len(grid) == 1 or not has_header(table.cells[table.rows[0]]):
        return 0
    count = 1
    while count < min(_MAX_HEADER_ROWS, len(grid) - 1) and has_header(table.cells[table.rows[count]]):
        neighbours = [*pairwise(grid[count - 1]), *zip(grid[count - 1], grid[count], strict=True)]
        if not any(one and one is other for one, other in neighbours):
            break
        count += 1
    return count
