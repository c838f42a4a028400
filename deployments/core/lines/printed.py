"""Lines as they are printed, whether or not it is known what they say."""

import math
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import NamedTuple, Self

import numpy as np
import regex

from deployments.core.raster import Corners
from deployments.results import Box, TextLine

_UNSPACED = r"\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"  # Chinese and Japanese.
WORD = regex.compile(rf"(?=\S)(?:(?=[{_UNSPACED}])\X|[^\s{_UNSPACED}]+)")  # In those, each character is a word.

_LETTER_ASPECT = 0.4  # A letter's width over the distance between lines.


class PrintedWord(NamedTuple):
    text: str  # Empty if only its ink is known.
    start: float  # In shares of its line's length, from the left.
    end: float


@dataclass(frozen=True, eq=False)
class PrintedLine:
    corners: Corners  # On the page, clockwise from the line's own top left.
    words: list[PrintedWord]

    @classmethod
    def of(cls, line: TextLine) -> Self:
        texts = WORD.findall(line.text)
        count = sum(map(len, texts))
        middles = line.places if len(line.places) == count else [(at + 0.5) / count for at in range(count)]
        half_a_letter = median(abs(right - left) for left, right in pairwise(middles)) / 2 if count > 1 else 1
        words, first = [], 0
        for text in texts:
            own = middles[first : first + len(text)]
            words.append(PrintedWord(text, max(min(own) - half_a_letter, 0), min(max(own) + half_a_letter, 1)))
            first += len(text)
        return cls(np.array(line.polygon, float), words or [PrintedWord("", 0, 1)])

    @property
    def length(self) -> float:
        return math.dist(self.corners[0], self.corners[1])


class Stretch(NamedTuple):
    """A part of a line."""

    line: PrintedLine
    start: float
    end: float

    @property
    def corners(self) -> Corners:
        return part_of(self.line.corners, self.start, self.end)


def part_of(corners: Corners, start: float, end: float) -> Corners:
    """Between two places along the line, from 0 to 1."""
    left, right = corners[[0, 0, 3, 3]], corners[[1, 1, 2, 2]]
    return left + (right - left) * np.array([[start], [end], [end], [start]])


def corners_of(box: Box | list[float], turn: int = 0) -> Corners:
    """For print that lies so many quarter turns clockwise from upright."""
    x0, y0, x1, y1 = box
    return np.roll(np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float), -turn, axis=0)


def box_around(corners: Corners) -> Box:
    (x0, y0), (x1, y1) = corners.min(axis=0), corners.max(axis=0)
    return round(x0), round(y0), round(x1), round(y1)


def guessed_lines(box: Box, text: str, turn: int = 0) -> list[PrintedLine]:
    """For a block in which none was found: as many as its text would fill."""
    top_left, top_right, _, bottom_left = corners_of(box, turn)
    width, height = math.dist(top_left, top_right), math.dist(top_left, bottom_left)
    count = max(1, round(math.sqrt(_LETTER_ASPECT * len(text) * height / max(1, width))))
    edges = np.linspace((top_left, top_right), (bottom_left, bottom_left + top_right - top_left), count + 1)
    return [PrintedLine(np.vstack([top, low[::-1]]), [PrintedWord("", 0, 1)]) for top, low in pairwise(edges)]
