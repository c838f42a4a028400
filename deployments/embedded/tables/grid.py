"""The boundaries between a table's rows and columns: its rules, and the layout model's where rules are too few."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from deployments.core.direction import is_unspaced
from deployments.core.geometry import union
from deployments.embedded.layout import Region
from deployments.embedded.rules import TOLERANCE
from deployments.embedded.spans import Span, X, Y, group_rows
from deployments.results import Box

NUMBER = re.compile(r"[-−–+(<>$€£¥ ]*\d[\d.,/ ]*[%)*]*")

_MIN_NUMBERS = 3  # In a line, for it to be a row of its own. Fewer may be the end of wrapped cells.
_COLUMN_GAP = 1  # In heights of a line, between the middles of two characters. A space between words is less.
_WIDE_COLUMN_GAP = 1.6  # The same for Chinese and Japanese, whose characters are as wide as they are high.
_FULLY_RULED = 0.5  # Rules, for each of the model's rows. With as many, the other rows are wrapped cells.
_MIN_PAIRED = 0.5  # The share of a ruled column's lines that have text on both sides of a gap, for it to be two.


def inner_lines(rules: list[Box], axis: int, box: Box) -> list[int]:
    """Where rules that run across `axis` lie inside the box. Those that nearly coincide give one place."""
    places = sorted((rule[axis] + rule[axis + 2]) // 2 for rule in rules)
    inner = [place for place in places if box[axis] + TOLERANCE < place < box[axis + 2] - TOLERANCE]
    return [place for before, place in pairwise([-2 * TOLERANCE, *inner]) if place - before > TOLERANCE]


class Grid:
    def __init__(self, region: Region) -> None:
        self.box, self.rules = region.box, region.rules
        ruled_xs = inner_lines(self.rules.upright, X, self.box)
        self.spans = [part for span in region.spans for part in _split(span, sorted(region.column_lines), region)]
        self.xs = _dividing(ruled_xs + self._unruled_columns(region.column_lines, ruled_xs), self.spans, X)
        ruled_ys = _dividing(inner_lines(self.rules.level, Y, self.box), self.spans, Y)
        self.ys = _dividing(ruled_ys + self._unruled_rows(region.row_lines, ruled_ys), self.spans, Y)
        self.is_boxed = bool(ruled_xs and ruled_ys)

    def _unruled_columns(self, proposed: list[int], ruled: list[int]) -> list[int]:
        if not ruled:
            return proposed
        columns: dict[int, list[Span]] = defaultdict(list)
        for span in self.spans:
            columns[bisect(ruled, span.middle[0])].append(span)
        return [x for x in proposed if _has_text_on_both_sides(group_rows(columns[bisect(ruled, x)]), x)]

    def _unruled_rows(self, proposed: list[int], ruled: list[int]) -> list[int]:
        proposed = _dividing(proposed, self.spans, Y)
        rows = group_rows(self.spans)
        is_fully_ruled = len(ruled) >= max(2, _FULLY_RULED * len(proposed)) and bool(self.rules.upright)
        if not is_fully_ruled:
            ruled_after = {bisect([row[0].middle[1] for row in rows], y) for y in ruled}
            middles = [row[0].middle[1] for row in rows]
            unruled = [y for y in proposed if bisect(middles, y) not in ruled_after]
            return unruled + self._between_numbers(rows, ruled, _MIN_NUMBERS)
        return self._between_numbers(rows, ruled, 1)

    def _between_numbers(self, rows: list[list[Span]], ruled: list[int], least: int) -> list[int]:
        """A cell may wrap, but a number does not. So lines that have numbers in the same columns are rows."""
        numbered = []
        for row in rows:
            columns = {bisect(self.xs, span.middle[0]) for span in row if NUMBER.fullmatch(span.text)}
            if len(columns) >= least and len(row) > 1:
                numbered.append((union(span.box for span in row), columns))
        lines = []
        for (above, columns), (below, others) in pairwise(numbered):
            is_unruled = bisect(ruled, (above[1] + above[3]) / 2) == bisect(ruled, (below[1] + below[3]) / 2)
            if columns & others and is_unruled and below[1] - above[3] < above[3] - above[1]:
                lines.append((above[3] + below[1]) // 2)
        return lines

    def has_rule(self, axis: int, place: int, start: int, end: int) -> bool:
        """Whether a rule lies at this place along `axis`, over most of the stretch from `start` to `end`."""
        rules, other = self.rules.upright if axis == X else self.rules.level, 1 - axis
        near = (rule for rule in rules if rule[axis] - TOLERANCE <= place <= rule[axis + 2] + TOLERANCE)
        return 2 * sum(max(0, min(rule[other + 2], end) - max(rule[other], start)) for rule in near) > end - start


def _has_text_on_both_sides(rows: list[list[Span]], x: int) -> bool:
    paired = sum(row[0].box[2] < x + TOLERANCE and x - TOLERANCE < row[-1].box[0] and len(row) > 1 for row in rows)
    return paired > 1 and paired >= _MIN_PAIRED * len(rows)


def _dividing(lines: list[int], spans: list[Span], axis: int) -> list[int]:
    """The lines that leave no row, or no column, empty."""
    lines = sorted(lines)
    occupied = sorted({bisect(lines, span.middle[axis]) for span in spans})
    return [lines[index] for index in occupied[:-1]]


def _split(span: Span, column_lines: list[int], region: Region) -> Iterator[Span]:
    """A line that was read across close columns, cut at each rule, and wherever a wide space lies on a boundary."""
    x0, _, x1, _ = span.box
    crossing = [rule for rule in region.rules.upright if x0 < rule[0] and rule[2] < x1 and _runs_through(rule, span)]
    ruled = sorted((rule[0] + rule[2]) // 2 for rule in crossing)
    offsets = span.offsets

    def is_cut_before(index: int) -> bool:
        left, right = sorted(span.places[index - 1 : index + 1])
        has_space = offsets[index] - offsets[index - 1] > 1
        if bisect(ruled, left) != bisect(ruled, right):
            return True
        min_gap = _WIDE_COLUMN_GAP if is_unspaced(span.text[offsets[index - 1]]) else _COLUMN_GAP
        on_boundary = bisect(column_lines, left - span.height / 2) != bisect(column_lines, right + span.height / 2)
        return has_space and right - left > min_gap * span.height and on_boundary

    cuts = list(filter(is_cut_before, range(1, len(span.places))))
    yield from (span.part(first, end) for first, end in pairwise([0, *cuts, len(offsets)])) if cuts else [span]


def _runs_through(rule: Box, span: Span) -> bool:
    return rule[1] <= span.box[1] + TOLERANCE / 2 and span.box[3] - TOLERANCE / 2 <= rule[3]
