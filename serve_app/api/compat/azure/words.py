"""Where on its page each word of a block lies."""

import unicodedata
from collections import defaultdict, deque
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import regex

from deployments.core.hyphens import broken_word
from deployments.results import TextLine

Point = tuple[float, float]

_UNSPACED = r"\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"  # Chinese and Japanese.
WORD = regex.compile(rf"(?=\S)(?:(?=[{_UNSPACED}])\X|[^\s{_UNSPACED}]+)")  # In those, each character is a word.


@dataclass(frozen=True)
class Stretch:
    """A part of a line. `start` and `end` are shares of its length."""

    line: TextLine
    start: float
    end: float

    @property
    def corners(self) -> list[Point]:
        top_left, top_right, bottom_right, bottom_left = self.line.polygon
        top = [_between(top_left, top_right, share) for share in (self.start, self.end)]
        return top + [_between(bottom_left, bottom_right, share) for share in (self.end, self.start)]


def place_words(words: list[str], lines: list[TextLine]) -> list[Stretch]:
    """The lines say much the same as the words, but keep bullets and hyphens, and may be in another order."""
    printed = _unbroken([_printed_words(line) for line in lines], set(map(_key, words)))
    if not printed:
        return [Stretch(lines[0], 0, 1)] * len(words)
    unused: defaultdict[str, deque[int]] = defaultdict(deque)
    for index, (text, _) in enumerate(printed):
        unused[_key(text)].append(index)
    places, index = [], -1
    for word in words:
        same = unused[_key(word)]
        index = same.popleft() if same else min(index + 1, len(printed) - 1)  # Otherwise, whatever is printed next.
        places.append(printed[index][1])
    return places


def _printed_words(line: TextLine) -> list[tuple[str, Stretch]]:
    words = WORD.findall(line.text)
    count = sum(map(len, words))
    middles = line.places if len(line.places) == count else [(at + 0.5) / count for at in range(count)]
    half_a_letter = median(abs(right - left) for left, right in pairwise(middles)) / 2 if count > 1 else 1
    printed, first = [], 0
    for word in words:
        own = middles[first : first + len(word)]
        printed.append((word, Stretch(line, max(min(own) - half_a_letter, 0), min(max(own) + half_a_letter, 1))))
        first += len(word)
    return printed


def _unbroken(lines: list[list[tuple[str, Stretch]]], known: set[str]) -> list[tuple[str, Stretch]]:
    """A word that a line's end has broken is made whole, and lies where it begins."""
    words: list[tuple[str, Stretch]] = []
    for line in filter(None, lines):
        if words and broken_word(words[-1][0], line[0][0]):
            whole = words[-1][0] + line[0][0]
            if _key(whole) in known:
                words[-1], line = (whole, words[-1][1]), line[1:]
        words += line
    return words


def _key(word: str) -> str:
    """Its letters and digits, whether or not they are raised or joined."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", word))) or word


def _between(a: Point, b: Point, share: float) -> Point:
    return a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])
