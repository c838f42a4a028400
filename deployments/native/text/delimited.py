"""CSV and TSV, as spreadsheets save them in any country."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from html import escape
from itertools import islice
from typing import NamedTuple

from deployments.errors import Refusal
from deployments.markup.sanitize import element
from deployments.native.content import Item, Omission
from deployments.native.grid import HtmlCell
from deployments.native.limits import Allowance
from deployments.native.text.pages import Piece, Table

_SEPARATORS = "\t;,|"  # Of two that fit as well, the first is taken: beside semicolons, commas are decimal marks.
_SAMPLE = 100  # Rows by which the separator is chosen.
_NAMED_SEPARATOR = re.compile(r'"?sep=(.)"?\n')  # Excel's own first line.
_ONE_NUMBER = re.compile(r"[-+]?[\d.]+,\d+\W*")  # With a decimal comma, in a table of one column.
_FIGURE = re.compile(r"(?!(?:19|20)\d\d$)[-+]?[$€£]?[\d.,' ]*\d(?:\s?€)?")  # A year may name a column.


class _Row(NamedTuple):
    cells: list[str]  # Up to the last that holds something.
    width: int  # With the empty ones after it.


def pieces_of(text: str) -> Iterator[Piece]:
    if named := _NAMED_SEPARATOR.match(text):
        separator, text = named[1], text[named.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda separator: _fit(text, separator))
    try:
        rows = list(_rows(text, separator, strict=True))
    except csv.Error:
        yield Omission("A quotation mark is not closed or not doubled, so all are kept. Check the columns.", "unsure")
        rows = _unquoted_rows(text, separator)
    titles = next((index for index, row in enumerate(rows) if len(row.cells) > 1), 0)
    yield from (Item("Text", element("p", row.cells[0])) for row in rows[:titles])
    rows = rows[titles:]
    if summary := _summary_length(rows):
        yield _table(rows[:summary], headers=0)
    if rows := rows[summary:]:
        yield _table(rows, headers=0 if _has_figure(rows[0]) else 1)


def _summary_length(rows: list[_Row]) -> int:
    """A bank puts the account and its balance, in shorter rows, above the header of a statement."""
    lengths = [len(row.cells) for row in rows[:_SAMPLE]]
    start = lengths.index(max(lengths)) if lengths else 0
    if not 1 < start < len(rows) - 1:
        return 0
    header, below = rows[start : start + 2]
    is_header = all(header.cells) and not re.search(r"\d", "".join(header.cells)) and _has_figure(below)
    return start if is_header else 0


def _has_figure(row: _Row) -> bool:
    return any(map(_FIGURE.fullmatch, row.cells))


def _table(rows: list[_Row], headers: int) -> Table:
    width = max(len(row.cells) for row in rows)
    Allowance().add_cells(width * len(rows))
    grid = [[*map(_cell, row.cells), *[None] * (width - len(row.cells))] for row in rows]
    return Table(grid[:headers], grid[headers:])


def _cell(text: str) -> HtmlCell:
    return HtmlCell(escape(text, quote=False).replace("\n", "<br>"))


def _fit(text: str, separator: str) -> int:
    """How many of the first rows it cuts into one same number of cells."""
    try:
        rows = [row for row in islice(_rows(text, separator), _SAMPLE) if row.width > 1]
    except csv.Error:
        return 0
    if all(_ONE_NUMBER.fullmatch(separator.join(row.cells)) for row in rows):
        return 0
    return max(Counter(row.width for row in rows).values())


def _rows(text: str, separator: str, strict: bool = False, quote: str | None = '"') -> Iterator[_Row]:
    """Those that hold something."""
    lines = io.StringIO(text)
    for row in csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=strict):
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield _Row(cells, len(row))


def _unquoted_rows(text: str, separator: str) -> list[_Row]:
    try:
        return list(_rows(text, separator, quote=None))
    except csv.Error:
        raise Refusal("file_too_large", f"A cell has more than {csv.field_size_limit():,} characters.") from None
