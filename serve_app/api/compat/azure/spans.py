"""Ranges of `content`, counted as the caller's language counts the characters of a string."""

from bisect import bisect_left, bisect_right
from typing import Literal

import regex

IndexType = Literal["textElements", "unicodeCodePoint", "utf16CodeUnit"]
Range = tuple[int, int]  # A start and an end, in code points.

_TEXT_ELEMENT = regex.compile(r"\X")  # A grapheme cluster, such as a letter with its accents.
_SURROGATE_PAIR = regex.compile(r"[\U00010000-\U0010ffff]")


class Spans:
    """For one stretch of `content`, which begins at `offset`."""

    def __init__(self, text: str, index_type: IndexType, offset: int = 0) -> None:
        self._offset = offset
        self._doubled: list[int] = []  # The code points that count as two.
        self._uncounted: list[int] = []  # Those that carry on a text element.
        if index_type == "utf16CodeUnit":
            self._doubled = [found.start() for found in _SURROGATE_PAIR.finditer(text)]
        elif index_type == "textElements":
            elements = _TEXT_ELEMENT.finditer(text)
            self._uncounted = [at for found in elements for at in range(found.start() + 1, found.end())]
        self.end = self._end(len(text))

    def span(self, start: int, end: int) -> dict[str, int]:
        """Widened to whole text elements, if those are counted."""
        offset = self._offset + start + bisect_left(self._doubled, start) - bisect_right(self._uncounted, start)
        return {"offset": offset, "length": self._end(end) - offset if end > start else 0}

    def _end(self, end: int) -> int:
        return self._offset + end + bisect_left(self._doubled, end) - bisect_left(self._uncounted, end)
