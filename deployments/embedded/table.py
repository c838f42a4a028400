"""Lines as the cells of the grid that the layout model drew over them."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, product

from deployments.core.geometry import union
from deployments.core.markup.tables import TextCell, table_html
from deployments.embedded.layout import Region
from deployments.embedded.prose import Prose, is_unspaced, merge_rows
from deployments.embedded.spans import Span, group_rows
from deployments.results import Box

_NUMBER = re.compile(r"[-−+$€£]? ?[0-9][0-9.,]*%?")
_MIN_NUMBERS = 3  # In a line, for it to be a row of its own. Fewer may be the end of wrapped cells.
_ROW_OVERHANG = 0.3  # In heights of a line. Text that reaches no further into the next row does not span it.
_COLUMN_GAP = 1  # In heights of a line, between the middles of two characters. A space between words is less.
_WIDE_COLUMN_GAP = 1.6  # The same for Chinese and Japanese, whose characters are as wide as they are high.


class Table:
    def __init__(self, region: Region) -> None:
        self._box = region.box
        self._spans = [piece for span in region.spans for piece in _split(span, sorted(region.column_lines))]
        self._xs = _dividing(region.column_lines, [span.middle[0] for span in self._spans])
        self._ys = _dividing(
            region.row_lines + _between_rows_of_numbers(self._spans), [span.middle[1] for span in self._spans]
        )

    @property
    def rows(self) -> list[Box]:
        x0, y0, x1, y1 = self._box
        return [(x0, top, x1, bottom) for top, bottom in pairwise([y0, *self._ys, y1])]

    @property
    def columns(self) -> list[Box]:
        x0, y0, x1, y1 = self._box
        return [(left, y0, right, y1) for left, right in pairwise([x0, *self._xs, x1])]

    def html(self, prose: Prose) -> str:
        homes: dict[tuple[int, int], list[Span]] = defaultdict(list)
        for span in self._spans:
            homes[bisect(self._ys, span.middle[1]), bisect(self._xs, span.middle[0])].append(span)
        grid: list[list[TextCell | None]] = [
            [TextCell(header=row == 0) for _ in range(len(self._xs) + 1)] for row in range(len(self._ys) + 1)
        ]
        taken = set(homes)
        for home, spans in homes.items():
            places = self._places_covered(spans)
            if home not in places or len(taken.intersection(places)) > 1:  # A span may cover only empty cells.
                places = [home]
            taken.update(places)
            for row, column in places:
                grid[row][column] = None
            (top, left), (bottom, right) = places[0], places[-1]
            text = prose.unwrap(merge_rows(spans))
            grid[top][left] = TextCell(text, header=top == 0, rowspan=bottom - top + 1, colspan=right - left + 1)
        return table_html(filter(None, row) for row in grid)

    def _places_covered(self, spans: list[Span]) -> list[tuple[int, int]]:
        """The places in the grid that a cell's text runs well into."""
        x0, y0, x1, y1 = union(span.box for span in spans)
        line = min(span.height for span in spans)
        down = range(bisect(self._ys, y0 + _ROW_OVERHANG * line), bisect(self._ys, y1 - _ROW_OVERHANG * line) + 1)
        across = range(bisect(self._xs, x0 + line), bisect(self._xs, x1 - line) + 1)
        return list(product(down, across))


def _between_rows_of_numbers(spans: list[Span]) -> list[int]:
    """A cell may wrap, but a number does not: lines that each have several are rows, whatever the model drew."""
    rows = [row for row in group_rows(spans) if sum(bool(_NUMBER.fullmatch(span.text)) for span in row) >= _MIN_NUMBERS]
    boxes = [union(span.box for span in row) for row in rows]
    adjacent = [(above, below) for above, below in pairwise(boxes) if below[1] - above[3] < above[3] - above[1]]
    return [(above[3] + below[1]) // 2 for above, below in adjacent]


def _dividing(lines: list[int], middles: list[float]) -> list[int]:
    """The lines that leave no row, or no column, empty."""
    lines = sorted(lines)
    occupied = sorted({bisect(lines, middle) for middle in middles})
    return [lines[index] for index in occupied[:-1]]


def _split(span: Span, column_lines: list[int]) -> Iterator[Span]:
    """A line that was read across close columns, cut wherever a wide space lies on a boundary."""
    letters = [index for index, character in enumerate(span.text) if character != " "]

    def is_cut_before(index: int) -> bool:
        left, right = span.places[index - 1], span.places[index]
        has_space = letters[index] - letters[index - 1] > 1
        min_gap = _WIDE_COLUMN_GAP if is_unspaced(span.text[letters[index - 1]]) else _COLUMN_GAP
        on_boundary = bisect(column_lines, left - span.height / 2) != bisect(column_lines, right + span.height / 2)
        return has_space and right - left > min_gap * span.height and on_boundary

    cuts = filter(is_cut_before, range(1, len(span.places)))
    for first, end in pairwise([0, *cuts, len(letters)]):
        left = round(span.places[first]) if first else span.box[0]
        right = round(span.places[end - 1]) if end < len(letters) else span.box[2]
        text = span.text[letters[first] : letters[end - 1] + 1]
        yield Span(text, (left, span.box[1], right, span.box[3]), span.confidence, span.places[first:end])
