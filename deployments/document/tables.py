"""Whether one table carries on another, and with which of its rows."""

import re
from itertools import pairwise, takewhile

from deployments.markup.cells import rows_in
from deployments.markup.text import to_text
from deployments.markup.tree import Tag, parse
from deployments.results import Block

_FIGURE = re.compile(r"\W*\d[\d\W]*")
_YEAR = re.compile(r"(?:19|20)\d\d")
_SAME_WIDTH = 0.85  # The narrower of two parts, as a share of the wider.
_SLACK = 0.015  # Of a table's width, between two edges that line up. It is about a character.
_SAMPLE_ROWS = 12  # They show what each column holds.
_MIN_AGREEMENT = 0.8  # The share of the columns that hold the same kind in both parts.


def rows_of(tree: Tag) -> list[Tag]:
    """Of the first table in it."""
    return rows_in(next((tag for tag in tree.descendants() if tag.name == "table"), Tag()))


def header_of(tree: Tag) -> list[Tag]:
    if is_headless(tree):
        return []
    rows = rows_of(tree)
    return list(takewhile(lambda row: all(cell.name == "th" for cell in row.tags()), rows[:-1])) or rows[:1]


def is_amount(text: str) -> bool:
    """Unlike a year, it would not head a column or a group of rows."""
    return bool(_FIGURE.fullmatch(text)) and not _YEAR.fullmatch(text)


def is_headless(tree: Tag) -> bool:
    return any(tag.name == "thead" and not tag.children for tag in tree.descendants())


class FirstPart:
    """Of a table that may go on."""

    def __init__(self, block: Block) -> None:
        self.block, self.tree = block, parse(block.html)
        self._header, self._width = header_of(self.tree), max(map(_width, rows_of(self.tree)), default=0)
        in_td = (to_text(cell) for row in self._header for cell in row.tags() if cell.name == "td")
        if any(map(is_amount, in_td)):
            self._header = []  # Its first row is data, which may well come again.

    def goes_on(self, before: Block, block: Block) -> bool:
        """`before` is the table's latest part."""
        if not (_is_one_table(before) and _is_one_table(block)) or "<caption" in block.html:
            return False
        if not (rows := self._lined_up(block)) or (self._header and self._repeated(rows) == len(self._header)):
            return bool(rows)
        kinds, later_kinds = _kinds(self.new_rows(before)[-_SAMPLE_ROWS:]), _kinds(rows[:_SAMPLE_ROWS])
        shared = kinds.keys() & later_kinds.keys()
        if not shared or sum(kinds[column] == later_kinds[column] for column in shared) < _MIN_AGREEMENT * len(shared):
            return False
        figures = [text for column, text in _cells(rows[0]) if kinds.get(column) and text]
        is_data = bool(figures) and all(map(_FIGURE.fullmatch, figures)) and not all(map(_YEAR.fullmatch, figures))
        return is_data or is_headless(parse(block.html)) or _is_rest_of_a_row(rows[0])

    def new_rows(self, block: Block) -> list[Tag]:
        """Those of a part, without the header if that stands there again."""
        rows = self._lined_up(block)
        return [row for row in rows[self._repeated(rows) :] if row.tags()]

    def _repeated(self, rows: list[Tag]) -> int:
        """How many of the first rows are the header, word for word."""
        pairs = zip(self._header, rows, strict=False)
        return len(list(takewhile(lambda pair: to_text(pair[0]).split() == to_text(pair[1]).split(), pairs)))

    def _lined_up(self, block: Block) -> list[Tag]:
        """Its rows, with an empty cell for each column that it has no text in. None, unless its columns line up."""
        rows, places = rows_of(parse(block.html)), self._places(block)
        is_narrower = len(places) < self._width
        if max(map(_width, rows), default=0) != len(places) or (is_narrower and 'span="' in block.html):
            return []
        for row in rows if is_narrower else ():
            cells = dict(zip(places, row.tags(), strict=False))
            row.children = [cells.get(column) or Tag("td") for column in range(self._width)]
        return rows

    def _places(self, block: Block) -> list[int]:
        """For each of its columns, the one that it stands under. Without `columns`, only their count can be held."""
        first, slack = self.block, _SLACK * (self.block.bbox[2] - self.block.bbox[0])
        if not (first.columns and block.columns):
            return list(range(self._width))
        for shift in (0, first.bbox[0] - block.bbox[0]):  # A facing page has other margins.
            shifted = [(left + shift, right + shift) for left, right in block.columns]
            places = [[n for n, above in enumerate(first.columns) if _line_up(above, own, slack)] for own in shifted]
            if all(len(found) == 1 for found in places) and all(a < b for a, b in pairwise(places)):
                return [place for [place] in places]
        return []


def are_as_wide(one: Block, other: Block) -> bool:
    narrower, wider = sorted(block.bbox[2] - block.bbox[0] for block in (one, other))
    return narrower >= _SAME_WIDTH * wider


def _line_up(one: tuple[int, int], other: tuple[int, int], slack: float) -> bool:
    """By their left edges, their right edges or their middles, or by one lying within the other."""
    left, right = one[0] - other[0], one[1] - other[1]
    return min(abs(left), abs(right), abs(left + right) / 2) <= slack or left * right < 0


def _is_one_table(block: Block) -> bool:
    return block.html.startswith("<table") and block.html.endswith("</table>") and block.html.count("<table") == 1


def _is_rest_of_a_row(row: Tag) -> bool:
    """Some of its cells ended on the page before, and the others go on with their sentences."""
    texts = [text for _, text in _cells(row)]
    return not all(texts) and not texts[0][:1].isupper() and any(text[:1].islower() and " " in text for text in texts)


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
