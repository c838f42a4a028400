"""HTML's tables. Mail and old pages also use them to lay out their paragraphs."""

import re
from itertools import takewhile

from lxml.etree import _Element as Element

from deployments.native.grid import HtmlCell
from deployments.native.limits import Allowance
from deployments.native.text.pages import Table

_MAX_SPAN = 1000  # Columns, as in a browser.

Rows = list[list[tuple[Element, HtmlCell]]]


def rows_of(table: Element) -> list[Element]:
    """A footer comes last, wherever it is written."""
    parts = sorted(table, key=lambda part: part.tag == "tfoot")
    return [row for part in parts for row in ([part] if part.tag == "tr" else part.findall("tr"))]


def cells_of(row: Element) -> list[Element]:
    return [cell for cell in row if cell.tag in ("td", "th")]


def holds_data(table: Element) -> bool:
    """Any other is read cell by cell, as paragraphs."""
    rows = rows_of(table)
    if table.get("role") == "presentation" or next(table.iterdescendants("table", "h1", "h2"), None) is not None:
        return False
    cells = [cell for row in rows for cell in cells_of(row)]
    if sum(map(_length, [*cells, *table.findall("caption")])) < _length(table):  # It has text between its cells.
        return False
    has_pairs = any(sum(_length(cell) > 0 for cell in cells_of(row)) > 1 for row in rows)
    return has_pairs or any(cell.tag == "th" for cell in cells)


def _length(element: Element) -> int:
    return sum(len(text.strip()) for text in element.itertext())


def table_of(rows: Rows, allowance: Allowance) -> Table:
    grid: list[dict[int, HtmlCell]] = [{} for _ in rows]
    for y, row in enumerate(rows):
        x = 0
        for element, cell in row:
            while x in grid[y]:
                x += 1
            width = min(number_in(element, "colspan", 1), _MAX_SPAN) or 1
            covered = grid[y : y + (number_in(element, "rowspan", 1) or len(grid))]
            allowance.add_cells(width * len(covered))
            for line in covered:
                for column in range(x, x + width):
                    line.setdefault(column, cell)
    width = max(max(line, default=0) for line in grid) + 1
    allowance.add_cells(width * len(grid) - sum(map(len, grid)))
    cells = [[line.get(x) for x in range(width)] for line in grid]
    headers = sum(1 for _ in takewhile(_is_header, rows[:-1] or rows))
    return Table(cells[:headers], cells[headers:])


def _is_header(row: list[tuple[Element, HtmlCell]]) -> bool:
    named = [element for element, cell in row if cell.html]
    return bool(named) and all(cell.tag == "th" or cell.getparent().getparent().tag == "thead" for cell in named)


def number_in(element: Element, attribute: str, default: int) -> int:
    digits = re.match(r"\s*([0-9]{1,9})", element.get(attribute, ""))
    return int(digits[1]) if digits else default
