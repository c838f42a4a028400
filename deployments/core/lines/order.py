"""The order in which a block's lines are read."""

from itertools import pairwise

import numpy as np

from deployments.core.lines.by_widths import ink_of, misfit, width_of
from deployments.core.lines.partition import Floats, Indices, partition
from deployments.core.lines.printed import PrintedLine
from deployments.markup.direction import is_rtl

_SAME_ROW = 0.45  # Of a line's height, between the middles of two.
_SKEWS = np.linspace(-0.04, 0.04, 41)  # Slopes, beside that of the lines themselves.
_CUT_ROW = 4  # The cost of parting two lines that stand level, between two rows of a table.


class Layout:
    def __init__(self, lines: list[PrintedLine], text: str) -> None:
        self._lines, self._text = lines, text
        corners = np.array([line.corners for line in lines])
        along = (corners[:, 1] - corners[:, 0]).sum(axis=0)
        along = along / (np.hypot(*along) or 1)
        xs, ys = corners @ along * (-1 if is_rtl(text) else 1), corners @ (-along[1], along[0])
        self._starts, self._ends, self._middles = xs.min(axis=1), xs.max(axis=1), ys.mean(axis=1)
        self._height = float(np.median(ys[:, 3] - ys[:, 0]))
        if "\t" in text:  # Cells are too short to show a table's skew, but its rows line up at that alone.
            candidates = self._middles + _SKEWS[:, None] * xs.mean(axis=1)
            self._middles = candidates[np.sqrt(np.diff(np.sort(candidates))).sum(axis=1).argmin()]

    def by_rows(self) -> list[PrintedLine]:
        return [self._lines[index] for index in self._in_rows(np.arange(len(self._lines)))]

    def by_cells(self) -> list[PrintedLine]:
        """For a table, in which a cell may have several lines. Its text has a line for each row."""
        order = self._in_rows(np.arange(len(self._lines)))
        rows = np.array([sum(map(width_of, row.split())) for row in self._text.split("\n") if row.strip()])
        inks = np.array([ink_of(self._lines[index]) for index in order])
        before = np.cumsum([0, *inks]) * rows.sum() / inks.sum()
        is_level = np.pad(np.diff(self._middles[order]) < _SAME_ROW * self._height, 1)

        def cost(row: int, starts: Indices, ends: Indices) -> Floats:
            return misfit(rows[row], before[ends] - before[starts]) + _CUT_ROW * is_level[ends]

        cuts, _ = partition(inks, rows, cost)
        cells = (cell for start, end in pairwise([0, *cuts]) if start < end for cell in self._cells(order[start:end]))
        return [self._lines[index] for cell in cells for index in self._in_rows(cell)]

    def _in_rows(self, chosen: Indices) -> Indices:
        chosen = chosen[np.argsort(self._middles[chosen])]
        rows = np.cumsum(np.diff(self._middles[chosen], prepend=-np.inf) > _SAME_ROW * self._height)
        return chosen[np.lexsort((self._starts[chosen], rows))]

    def _cells(self, row: Indices) -> list[Indices]:
        row = row[np.argsort(self._starts[row])]
        reach = np.maximum.accumulate(self._ends[row])
        return np.split(row, np.flatnonzero(self._starts[row][1:] > reach[:-1]) + 1)
