"""From the order in which a line's glyphs stand to the order in which they are read: Unicode's algorithm, undone."""

import re
import unicodedata
from typing import TypeVar

T = TypeVar("T")

# A line is matched as a string of classes: Right-to-left, Left-to-right, Digit, digit Separator, Terminator, Neutral.
_CLASSES = {"R": "R", "AL": "R", "L": "L", "EN": "D", "AN": "D", "CS": "S", "ES": "S", "ET": "T"}
_NUMBER = "T?D+(?:SD+)*T?"
_LEFT_TO_RIGHT = re.compile(f"(?:{_NUMBER})?L(?:[^R]*[LD])?T?|{_NUMBER}")
_RIGHT_TO_LEFT = re.compile("R(?:[^L]*R)?")
_MIRRORED = str.maketrans("()[]{}«»", ")(][}{»«")


def reading_order(texts: list[str], is_rtl: bool) -> list[int]:
    """The indexes of `texts`, which stand from left to right in a line whose main direction is given."""
    classes = "".join(_CLASSES.get(unicodedata.bidirectional(text[0]), "N") for text in texts)
    order = list(range(len(texts)))
    for start, end in [(0, len(texts))] if is_rtl else (found.span() for found in _RIGHT_TO_LEFT.finditer(classes)):
        for inner in _LEFT_TO_RIGHT.finditer(classes, start, end):
            _reverse(order, *inner.span())
        _reverse(order, start, end)
    return order


def _reverse(items: list[T], start: int, end: int) -> None:
    items[start:end] = items[start:end][::-1]


def with_brackets_opening_first(text: str) -> str:
    """Some files give a mirrored bracket's shape, and others its meaning."""
    is_mirrored = re.fullmatch(r"[^()]*(?:\)[^()]+\([^()]*)+", text)
    return text.translate(_MIRRORED) if is_mirrored else text
