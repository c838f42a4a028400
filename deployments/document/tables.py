"""Whether one table carries on another, and with which of its rows."""

import re
from itertools import takewhile

from deployments.markup.text import to_text
from deployments.markup.tree import Tag

_FIGURE = re.compile(r"\W*\d[\d\W]*")
_YEAR = re.compile(r"(?:19|20)\d\d")
_SAMPLE_ROWS = 12  # They show what each column holds.
_MIN_AGREEMENT = 0.8  # The share of the columns that hold the same kind in both parts.


def rows_of(tree: Tag) -> list[Tag]:
    """Of the first table in it."""
    table = next((tag for tag in tree.descendants() if tag.name == "table"), Tag())
    return [row for part in table.tags() for row in ([part] if part.name == "tr" else part.tags()) if row.name == "tr"]


def header_of(tree: Tag) -> list[Tag]:
    if is_headless(tree):
        return []
    rows = rows_of(tree)
    return list(takewhile(lambda row: all(cell.name == "th" for cell in row.tags()), rows[:-1])) or rows[:1]


def is_headless(tree: Tag) -> bool:
    return any(tag.name == "thead" and not tag.children for tag in tree.descendants())


def repeated_rows(header: list[Tag], tree: Tag) -> int:
    """How many of the table's first rows are this header again."""
    pairs = zip(header, rows_of(tree), strict=False)
    return len(list(takewhile(lambda pair: _words(pair[0]) == _words(pair[1]), pairs)))


def carries_on(header: list[Tag], before: Tag, tree: Tag) -> bool:
    """`header` is that of the table's first part, and `before` its latest."""
    earlier, rows = rows_of(before), rows_of(tree)
    if not (earlier and rows) or max(map(_width, earlier)) != max(map(_width, rows)):
        return False
    if header and repeated_rows(header, tree) == len(header):
        return True
    kinds, later_kinds = _kinds(earlier[repeated_rows(header, before) :][-_SAMPLE_ROWS:]), _kinds(rows[:_SAMPLE_ROWS])
    shared = kinds.keys() & later_kinds.keys()
    if not shared or sum(kinds[column] == later_kinds[column] for column in shared) < _MIN_AGREEMENT * len(shared):
        return False
    figures = [text for column, text in _cells(rows[0]) if kinds.get(column) and text]
    is_data = all(_FIGURE.fullmatch(text) for text in figures) and not all(_YEAR.fullmatch(text) for text in figures)
    return is_data or is_headless(tree)


def _words(row: Tag) -> str:
    return re.sub(r"\W", "", to_text(row)).casefold()


def _width(row: Tag) -> int:
    return sum(int(cell.attributes.get("colspan", 1)) for cell in row.tags())


def _cells(row: Tag) -> list[tuple[int, str]]:
    cells, column = [], 0
    for cell in row.tags():
        cells.append((column, to_text(cell)))
        column += int(cell.attributes.get("colspan", 1))
    return cells


def _kinds(rows: list[Tag]) -> dict[int, bool]:
    """For each column that has text, whether that is mostly figures."""
    votes: dict[int, int] = {}
    for column, text in (cell for row in rows for cell in _cells(row) if cell[1]):
        votes[column] = votes.get(column, 0) + (1 if _FIGURE.fullmatch(text) else -1)
    return {column: vote >= 0 for column, vote in votes.items()}
