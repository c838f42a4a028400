"""The boundaries between a table's rows and columns: its rules, and the layout model's where rules are too few."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from deployments.core.geometry import union
from deployments.embedded.layout import Region
from deployments.embedded.rules import TOLERANCE
from deployments.embedded.spans import Span, X, Y, group_rows, split_at_gaps
from deployments.embedded.tables.leaders import without_leaders
from deployments.markup.direction import is_unspaced
from deployments.results import Box

NUMBER = re.compile(r"[-−–+(<>$€£¥ ]*\d[\d.,/ ]*[%)*]*")

_MAX_HEADER_LINES = 6
_MIN_NUMBERS = 3  # In a line, for it to be a row of its own. Fewer may be the end of wrapped cells.
_COLUMN_GAP = 1  # In heights of a line, between the middles of two characters. A space between words is less.
_WIDE_COLUMN_GAP = 1.6  # The same for Chinese, Japanese and a typewriter, whose characters and spaces are wide.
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
        spans, leader_ends = without_leaders(region.spans)
        proposed = sorted(region.column_lines + leader_ends)
        self.spans = [part for span in spans for part in _split(span, proposed, region)]
        xs = _dividing(ruled_xs + self._unruled_columns(proposed, ruled_xs), self.spans, X)
        self.xs = sorted(xs + _beside_numbers(self.spans, xs))
        ruled_ys = _dividing(inner_lines(self.rules.level, Y, self.box), self.spans, Y)
        header_end = self._header_end(ruled_ys)
        unruled_ys = self._unruled_rows(region.row_lines, ruled_ys)
        unruled_ys = [y for y in unruled_ys if y > header_end or self._is_under_group_heading(y)]
        self.ys = _dividing(ruled_ys + unruled_ys, self.spans, Y)
        self.header_rows = bisect(self.ys, header_end + TOLERANCE)  # None, unless a rule ends them.
        self.is_boxed = bool(ruled_xs and ruled_ys)

    def _header_end(self, ruled: list[int]) -> int:
        """The first rule across the whole table, if a few lines of headings stand over it and more lines under it."""
        x0, top, x1, _ = self.box
        first_column_end = self.xs[0] if self.xs else x1
        for y in ruled:
            if self.has_rule(Y, y, x0, first_column_end) and self.has_rule(Y, y, x0, x1):
                above = group_rows([span for span in self.spans if span.middle[1] < y])
                is_header = len(above) <= min(_MAX_HEADER_LINES, len(group_rows(self.spans)) / 2)
                return y if is_header and not self._between_numbers(above, [], _MIN_NUMBERS) else top
        return top

    def _is_under_group_heading(self, y: int) -> bool:
        above = [span for span in self.spans if y - 2 * span.height < span.middle[1] < y]
        return any(
            bisect(self.xs, span.box[0] + span.height) < bisect(self.xs, span.box[2] - span.height) for span in above
        )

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
            return unruled + self._after_gaps(rows) + self._between_numbers(rows, ruled, _MIN_NUMBERS)
        return self._between_numbers(rows, ruled, 1) + self._after_gaps(rows)

    def _after_gaps(self, rows: list[list[Span]]) -> list[int]:
        """A blank line across the table ends a row, if the first column has new text after it."""
        boxes = [union(span.box for span in row) for row in rows]
        return [
            (above[3] + below[1]) // 2
            for (above, below), row in zip(pairwise(boxes), rows[1:], strict=True)
            if below[1] - above[3] > row[0].height
            and not bisect(self.xs, row[0].middle[0])
            and not row[0].text[0].islower()
        ]

    def _between_numbers(self, rows: list[list[Span]], ruled: list[int], least: int) -> list[int]:
        """A cell may wrap, but a number does not. So where `least` columns have one over another, a row ends."""
        columns: dict[int, list[Span]] = defaultdict(list)
        for span in (span for row in rows if len(row) > 1 for span in row if NUMBER.fullmatch(span.text)):
            columns[bisect(self.xs, span.middle[0])].append(span)
        between = sorted(
            (above.box[3] + below.box[1]) // 2
            for numbers in columns.values()
            for above, below in pairwise(sorted(numbers, key=lambda span: span.box[1]))
            if bisect(ruled, above.middle[1]) == bisect(ruled, below.middle[1])
            and above.height / 2 < below.middle[1] - above.middle[1] < 2 * above.height
        )
        starts = [index for index, y in enumerate(between) if not index or y - between[index - 1] > TOLERANCE]
        return [between[start] for start, end in pairwise([*starts, len(between)]) if end - start >= least]

    def has_rule(self, axis: int, place: int, start: int, end: int) -> bool:
        """Whether a rule lies at this place along `axis`, over most of the stretch from `start` to `end`."""
        rules, other = self.rules.upright if axis == X else self.rules.level, 1 - axis
        near = (rule for rule in rules if rule[axis] - TOLERANCE <= place <= rule[axis + 2] + TOLERANCE)
        return 2 * sum(max(0, min(rule[other + 2], end) - max(rule[other], start)) for rule in near) > end - start


def _beside_numbers(spans: list[Span], xs: list[int]) -> list[int]:
    """A column whose numbers stand in two strips, side by side, is two columns."""
    columns: dict[int, list[Span]] = defaultdict(list)
    for span in (span for span in spans if NUMBER.fullmatch(span.text)):
        columns[bisect(xs, span.middle[0])].append(span)
    return [
        (max(span.box[2] for span in left) + right[0].box[0]) // 2
        for numbers in columns.values()
        for left, right in pairwise(split_at_gaps(numbers, X))
        if sum(len(row) > 1 for row in group_rows(left + right)) >= _MIN_NUMBERS
    ]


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
        if bisect(ruled, left) != bisect(ruled, right):  # A scan's shading has streaks, which run through words.
            return bool(span.font) or has_space or not span.text[offsets[index - 1] : offsets[index] + 1].isalpha()
        is_wide = is_unspaced(span.text[offsets[index - 1]]) or (span.font and span.font.is_monospace)
        min_gap = _WIDE_COLUMN_GAP if is_wide else _COLUMN_GAP
        on_boundary = bisect(column_lines, left - span.height / 2) != bisect(column_lines, right + span.height / 2)
        return has_space and right - left > min_gap * span.height and on_boundary

    cuts = list(filter(is_cut_before, range(1, len(span.places)))) or _spaces_on_boundaries(span, column_lines)
    yield from (span.part(first, end) for first, end in pairwise([0, *cuts, len(offsets)])) if cuts else [span]


def _spaces_on_boundaries(span: Span, column_lines: list[int]) -> list[int]:
    """Headings may all but touch. One space on a boundary may be chance, but not several with no word across any."""
    crossed = [x for x in column_lines if span.places[0] < x < span.places[-1]] if span.places else []
    offsets, places = span.offsets, span.places
    spaces = [index for index in range(1, len(places)) if offsets[index] - offsets[index - 1] > 1]
    cuts = [
        next((index for index in spaces if abs((places[index - 1] + places[index]) / 2 - x) < span.height / 2), 0)
        for x in crossed
    ]
    return sorted(set(cuts)) if len(cuts) > 1 and all(cuts) else []


def _runs_through(rule: Box, span: Span) -> bool:
    return rule[1] <= span.box[1] + TOLERANCE / 2 and span.box[3] - TOLERANCE / 2 <= rule[3]
