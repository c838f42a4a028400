"""A table's text in the cells of its grid."""

import re
from bisect import bisect
from collections import defaultdict
from itertools import pairwise, product
from typing import NamedTuple

from deployments.core.geometry import union
from deployments.embedded.layout import Region
from deployments.embedded.prose import Prose
from deployments.embedded.rules import TOLERANCE
from deployments.embedded.spans import AMOUNT, Span, X, Y, group_rows, is_rtl, merge_rows
from deployments.embedded.tables.grid import NUMBER, Grid
from deployments.markup.tables import TextCell, table_html
from deployments.results import Box

Place = tuple[int, int]  # A row and a column.

_ROW_OVERHANG = 0.3  # In heights of a line. Text that reaches no further into the next row does not span it.
_MAX_HEADER_ROWS = 3
_PRICE = re.compile(rf"\D{{0,4}}[\d,.]*{AMOUNT.pattern}")  # Perhaps with a currency, or a tax's letter.
_YEARS = range(1900, 2100)


class _Cell(NamedTuple):
    rows: range
    columns: range
    spans: list[Span]

    @property
    def places(self) -> list[Place]:
        return list(product(self.rows, self.columns))


class Table:
    def __init__(self, region: Region) -> None:
        self._grid = grid = Grid(region)
        self._ys, self._xs = [grid.box[1], *grid.ys, grid.box[3]], [grid.box[0], *grid.xs, grid.box[2]]
        self._is_rtl = is_rtl(grid.spans)
        self._homes: dict[Place, list[Span]] = defaultdict(list)
        for span in grid.spans:
            self._homes[bisect(grid.ys, span.middle[1]), bisect(grid.xs, span.middle[0])].append(span)
        self._homes = dict(self._homes)

    @property
    def rows(self) -> list[Box]:
        return [(self._xs[0], top, self._xs[-1], bottom) for top, bottom in pairwise(self._ys)]

    @property
    def columns(self) -> list[Box]:
        """In the order of reading."""
        columns = [(left, self._ys[0], right, self._ys[-1]) for left, right in pairwise(self._xs)]
        return columns[::-1] if self._is_rtl else columns

    @property
    def text_edges(self) -> list[tuple[int, int]]:
        """For each of the `columns`, the left and right edge of the text that lies wholly in it."""
        own = (
            [s.box for s in self._grid.spans if box[0] <= s.box[0] and s.box[2] <= box[2]] or [box]
            for box in self.columns
        )
        return [union(boxes)[::2] for boxes in own]

    @property
    def filled_share(self) -> float:
        return len(self._homes) / (len(self._ys) - 1) / (len(self._xs) - 1)

    def html(self, prose: Prose) -> str:
        cells = self._cells()
        header_rows = self._header_rows(cells)
        rows: list[list[TextCell]] = [[] for _ in self._ys[1:]]
        for cell in sorted(cells, key=lambda cell: cell.columns[0], reverse=self._is_rtl):
            text, header = prose.unwrap(merge_rows(cell.spans)), cell.rows[0] < header_rows
            rows[cell.rows[0]].append(TextCell(text, header, len(cell.rows), len(cell.columns), is_html=True))
        return table_html(rows, headless=not header_rows)

    def _header_rows(self, cells: list[_Cell]) -> int:
        """A heading over some of the columns has their own headings under it."""
        if self._first_row_is_data():
            return 0
        has_groups = any(cell.rows[0] == 0 and 1 < len(cell.columns) < len(self.columns) for cell in cells)
        second = [span.text for cell in cells if cell.rows[0] == 1 for span in cell.spans]
        numbers = list(filter(NUMBER.fullmatch, second))
        has_second = has_groups and len(self._grid.ys) > 1 and _name_columns(numbers)
        return max(1 + has_second, self._grid.header_rows)

    def _cells(self) -> list[_Cell]:
        """They cover every place of the grid once."""
        cells = self._ruled_cells() if self._grid.is_boxed else []
        covered = {place for cell in cells for place in cell.places}
        taken = covered | set(self._homes)
        for (row, column), spans in self._homes.items():
            if (row, column) not in covered:
                alone = _Cell(range(row, row + 1), range(column, column + 1), spans)
                options = (cell for cell in (self._underlined(alone), self._reached(alone)) if cell)
                free = (c for c in options if taken.intersection(c.places) == {(row, column)})
                cells.append(next(free, alone))
                taken.update(cells[-1].places)
        cells = self._with_headings_joined(cells)
        every_place = product(range(len(self._ys) - 1), range(len(self._xs) - 1))
        return cells + [_Cell(range(r, r + 1), range(c, c + 1), []) for r, c in every_place if (r, c) not in taken]

    def _with_headings_joined(self, cells: list[_Cell]) -> list[_Cell]:
        """A column's heading wraps past the boundary that a neighbouring group's heading makes."""
        joined: list[_Cell] = []
        for cell in sorted(cells, key=lambda cell: (cell.columns[0], cell.rows[0])):
            above, row = joined[-1] if joined else None, cell.rows[0]
            if above and above.columns == cell.columns and above.rows.stop == row < self._grid.header_rows:
                x0, _, x1, _ = union(span.box for span in cell.spans)
                if not self._grid.has_rule(Y, self._ys[row], x0, x1):
                    joined[-1] = _Cell(range(above.rows[0], cell.rows.stop), cell.columns, above.spans + cell.spans)
                    continue
            joined.append(cell)
        return joined

    def _reached(self, cell: _Cell) -> _Cell:
        """Over the places that its text runs well into."""
        x0, y0, x1, y1 = union(span.box for span in cell.spans)
        line, grid = min(span.height for span in cell.spans), self._grid
        rows = range(bisect(grid.ys, y0 + _ROW_OVERHANG * line), bisect(grid.ys, y1 - _ROW_OVERHANG * line) + 1)
        return _Cell(rows, range(bisect(grid.xs, x0 + line), bisect(grid.xs, x1 - line) + 1), cell.spans)

    def _underlined(self, cell: _Cell) -> _Cell | None:
        """A heading spans the columns that the rule under it does."""
        row, middle = cell.rows[0], cell.spans[0].middle[0]
        if self._grid.is_boxed or row >= min(_MAX_HEADER_ROWS, len(self._grid.ys)):
            return None
        y = self._ys[row + 1]
        for x0, y0, x1, y1 in self._grid.rules.level:
            if y0 - TOLERANCE <= y <= y1 + TOLERANCE and x0 < middle < x1 and x0 > self._xs[0] + TOLERANCE:
                below = [c for (r, c), spans in self._homes.items() if r > row and x0 < spans[0].middle[0] < x1]
                return _Cell(cell.rows, range(min(below), max(below) + 1), cell.spans) if below else None
        return None

    def _ruled_cells(self) -> list[_Cell]:
        """Those that take several places, because the rules that part the rest of the table stop short of them."""
        row_count, column_count = len(self._ys) - 1, len(self._xs) - 1
        open_right = [self._gaps(X, self._xs[column], self._ys) for column in range(1, column_count)]
        open_below = [self._gaps(Y, self._ys[row], self._xs) for row in range(1, row_count)]
        cells, seen = [], set[Place]()
        for top, left in product(range(row_count), range(column_count)):
            if (top, left) in seen:
                continue
            right, bottom = left + 1, top + 1
            while right < column_count and open_right[right - 1][top] and (top, right) not in seen:
                right += 1
            while bottom < row_count and all(open_below[bottom - 1][left:right]):
                bottom += 1
            cell = _Cell(range(top, bottom), range(left, right), [])
            cell.spans.extend(span for place in cell.places for span in self._homes.get(place, ()))
            if len(cell.places) > 1 and self._is_one_text(cell):
                cells.append(cell)
                seen.update(cell.places)
        return cells

    def _gaps(self, axis: int, place: int, edges: list[int]) -> list[bool]:
        """Along one boundary, where its rule is missing. A boundary with no rule at all has no gaps."""
        ruled = [self._grid.has_rule(axis, place, start, end) for start, end in pairwise(edges)]
        return [any(ruled) and not is_ruled for is_ruled in ruled]

    def _is_one_text(self, cell: _Cell) -> bool:
        """False for an unruled stretch of a row or a column whose places each have a text of their own."""
        if sum(place in self._homes for place in cell.places) <= 1:
            return bool(cell.spans)
        rows = group_rows(cell.spans)
        gaps = (below[0].box[1] - above[0].box[3] >= above[0].height for above, below in pairwise(rows))
        if any(gaps) or any(b.box[0] - a.box[2] > a.height / 2 for row in rows for a, b in pairwise(row)):
            return False
        is_heading = cell.rows[0] == 0 and len(cell.rows) <= _MAX_HEADER_ROWS
        numbers = sum(bool(NUMBER.fullmatch(span.text)) for span in cell.spans)
        left, right = self._xs[cell.columns[0]], self._xs[cell.columns.stop]
        is_column_ruled = sum(self._grid.has_rule(Y, y, left, right) for y in self._grid.ys) > _MAX_HEADER_ROWS
        return numbers <= 1 and (is_heading or is_column_ruled or len(rows) != len(cell.rows))

    def _first_row_is_data(self) -> bool:
        """As on a table's second page. It then has numbers where the other rows do, and is no bolder."""
        first = {column: spans for (row, column), spans in self._homes.items() if row == 0}
        body = [span for (row, _), spans in self._homes.items() if row > 0 for span in spans]
        if all(span.is_bold for spans in first.values() for span in spans) and not all(span.is_bold for span in body):
            return False
        if any(_PRICE.fullmatch(spans[0].text) for spans in first.values()):
            return True
        if numbers := [spans[0].text for _, spans in sorted(first.items()) if NUMBER.fullmatch(spans[0].text)]:
            return not _name_columns(numbers)
        last_column = len(self._grid.xs)
        is_label_alone = last_column > 0 and list(first) == [last_column if self._is_rtl else 0]
        return is_label_alone and self._grid.is_boxed and not self._ruled_cells()


def _name_columns(numbers: list[str]) -> bool:
    """Whether they are years, or count in even steps."""
    if not all(map(str.isdecimal, numbers)):
        return False
    steps = [int(b) - int(a) for a, b in pairwise(numbers)]
    return all(int(number) in _YEARS for number in numbers) or (len(steps) > 1 and min(steps) == max(steps) != 0)
