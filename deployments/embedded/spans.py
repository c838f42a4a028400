"""Pieces of text on the deskewed page, and how they group into rows and columns."""

import unicodedata
from dataclasses import dataclass
from typing import Protocol, TypeVar

from deployments.results import Box

X, Y = 0, 1  # The axes, as indexes into a box.

_SLACK = 6  # In the deskewed page's units. Boxes that overlap by twice this still count as apart.


@dataclass(frozen=True, eq=False)
class Span:
    """Text on one line."""

    text: str
    box: Box
    confidence: float
    places: list[float]  # The x of each character but spaces.

    @property
    def middle(self) -> tuple[float, float]:
        return (self.box[0] + self.box[2]) / 2, (self.box[1] + self.box[3]) / 2

    @property
    def width(self) -> int:
        return self.box[2] - self.box[0]

    @property
    def height(self) -> int:
        return self.box[3] - self.box[1]


def group_rows(spans: list[Span]) -> list[list[Span]]:
    """The spans that stand side by side, from top to bottom and from left to right."""
    groups: list[list[Span]] = []
    for span in sorted(spans, key=lambda span: span.middle[1]):
        if not groups or _is_below(span, groups[-1][-1]):
            groups.append([])
        groups[-1].append(span)
    return [sorted(group, key=lambda span: span.box[0]) for group in groups]


def _is_below(span: Span, other: Span) -> bool:
    return span.middle[1] - other.middle[1] >= min(span.height, other.height) / 2


def is_rtl(spans: list[Span]) -> bool:
    """Whether the text is mostly Arabic, Hebrew or the like, which only native lines can be."""
    kinds = [unicodedata.bidirectional(character) for span in spans for character in span.text]
    return kinds.count("R") + kinds.count("AL") > kinds.count("L")


class _Placed(Protocol):
    @property
    def box(self) -> Box: ...


_P = TypeVar("_P", bound=_Placed)


def split_at_gaps(things: list[_P], axis: int) -> list[list[_P]]:
    """Divides them wherever white space runs right across the axis."""
    groups: list[list[_P]] = []
    reach = 0
    for thing in sorted(things, key=lambda thing: thing.box[axis]):
        if not groups or thing.box[axis] + _SLACK >= reach:
            groups.append([])
        groups[-1].append(thing)
        reach = max(reach, thing.box[axis + 2] - _SLACK)
    return groups
