"""Type sizes and margins by which a program that goes by geometry alone finds a page's columns.

Poppler, for one, takes lines for one block if their type has one size and they are under 1.5 ems apart. It adds
whatever lies in the block's box or within an em of it, and then reads across. Lengths here are in ems.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, takewhile

import numpy as np

MAX_SHIFT = 0.4  # How far a line's end may be moved off its print: under a letter.
TALL = 1.7  # Times the usual size. Paragraphs with an empty line between them are then one block.

_SAME_SIZE = 1.4  # Lines of one type are found with heights within this ratio of their usual one.
_OTHER_SIZE = 0.93  # A ratio that counts as another type, and does not show in a selection.
_GUTTER = 1.15
_MIN_COLUMN, _MIN_SHORTENED = 6, 2  # The length of a column's line, and of any that can spare its ends.
_MIN_PITCH = 0.53  # Lines that are closer would be taken for one.
_OVERLAPPED = 3  # Later lines of its own column, whose ends may lie in the box of a line that is askew.


@dataclass(frozen=True)
class Baseline:
    """In pixels of the page. `start` and `end` are those of a line's text, at half its height."""

    start: np.ndarray
    end: np.ndarray
    size: float
    is_tall: bool = False  # Its size is `TALL` times that of its print.

    @property
    def ems(self) -> float:
        return math.dist(self.start, self.end) / self.size

    @property
    def direction(self) -> np.ndarray:
        """Along the nearest of the page's edges."""
        along = self.end - self.start
        return np.sign(along) * (np.arange(2) == np.abs(along).argmax())


def in_columns(lines: list[Baseline]) -> list[Baseline]:
    """The same lines, which are in reading order."""
    if not lines:
        return []
    lines = _in_few_sizes(lines)
    return _as_one_block(lines) or list(_around_insets(list(_short_of_gutters(lines))))


def _usual_size(lines: list[Baseline]) -> float:
    lengths = [math.dist(line.start, line.end) for line in lines]
    return float(np.quantile([line.size for line in lines], 1 / 2, weights=lengths, method="inverted_cdf"))


def _in_few_sizes(lines: list[Baseline]) -> list[Baseline]:
    """The size that most text has goes to all lines that are near it, and so on for the rest."""
    rest, sized = dict(enumerate(lines)), list(lines)
    while rest:
        size = _usual_size(list(rest.values()))
        for index in [index for index, line in rest.items() if 1 / _SAME_SIZE <= line.size / size <= _SAME_SIZE]:
            sized[index] = replace(rest.pop(index), size=size)
    return sized


def _as_one_block(lines: list[Baseline]) -> list[Baseline] | None:
    """For a single column that reads up the page. Poppler would give its blocks last first."""
    upward = [line for line in lines if line.direction[1] < 0]
    if 2 * len(upward) <= len(lines):
        return None
    usual, long = _usual_size(upward), [line for line in upward if line.ems > _MIN_COLUMN]
    if any(after.start[0] < before.start[0] - usual for before, after in pairwise(long)):  # Another column begins.
        return None
    pitches = (after.start[0] - before.start[0] for before, after in pairwise(upward))
    size = min([TALL * usual, *(pitch / _MIN_PITCH for pitch in pitches if pitch > usual / 2)])
    return [replace(line, size=size, is_tall=True) if line.direction[1] < 0 else line for line in lines]


def _short_of_gutters(lines: list[Baseline]) -> Iterator[Baseline]:
    """Where one is narrow, the lines on both sides of it end a little before their print does."""
    long = np.reshape([(line.start, line.end) for line in lines if line.ems > _MIN_COLUMN], (-1, 2, 2))
    for line in lines:
        gaps = (np.array([line.start - long[:, 1], long[:, 0] - line.end]) @ line.direction) / line.size
        before, after = (min((_GUTTER - side[side > 0].min(initial=_GUTTER)) / 2, MAX_SHIFT) for side in gaps)
        em = (line.end - line.start) / line.ems * (line.ems > _MIN_SHORTENED)
        yield replace(line, start=line.start + before * em, end=line.end - after * em)


def _around_insets(lines: list[Baseline]) -> Iterator[Baseline]:
    """A column changes its size wherever its box would take in other text, such as a caption that it flows around."""
    ends = np.array([(line.start, line.end) for line in lines])
    first, is_column, is_other = 0, False, False
    for index, line in enumerate(lines):
        under = takewhile(partial(_is_in_line_with, line), lines[index + 1 : index + 1 + _OVERLAPPED])
        others = np.vstack([ends[:first], ends[index + 1 + len(list(under)) :]])
        down = line.direction[::-1] * (-1, 1) * line.size  # A block reaches for the line under it.
        own = np.vstack([ends[first : index + 1], [ends[index] + down]])
        is_within = (own.min(axis=(0, 1)) - line.size / 2 < others) & (others < own.max(axis=(0, 1)) + line.size / 2)
        if (is_column := is_column or line.ems > _MIN_COLUMN) and is_within.all(axis=2).any():
            first, is_column, is_other = index, line.ems > _MIN_COLUMN, not is_other
        yield replace(line, size=line.size * _OTHER_SIZE) if is_other else line


def _is_in_line_with(line: Baseline, other: Baseline) -> bool:
    return bool((other.end - line.start) @ line.direction > 0 and (line.end - other.start) @ line.direction > 0)
