"""Pieces of text on the deskewed page, and how they group into rows and columns."""

import dataclasses
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeVar

from deployments.core.geometry import union
from deployments.core.raster import Font, Line, Style
from deployments.markup import direction
from deployments.results import Box

X, Y = 0, 1  # The axes, as indexes into a box.
AMOUNT = re.compile(r"\d[.,] ?\d\d(?!\d)\D{0,4}$")  # As a line may end.

_SLACK = 6  # In the deskewed page's units. Boxes that overlap by twice this still count as apart.
_PROSE_WIDTH = 10  # In heights of a line. A column of prose has a longer line than this, and a table's seldom does.


@dataclass(frozen=True, eq=False)
class Span:
    """Text on one line."""

    text: str
    box: Box
    confidence: float
    places: list[float]  # The x of each character but spaces.
    styles: tuple[Style, ...] = ()  # For the same characters. Empty if all are plain.
    font: Font | None = None  # Only native text has one.
    is_field: bool = False
    lines: tuple[Line, ...] = ()  # What it was made from.

    @property
    def middle(self) -> tuple[float, float]:
        return (self.box[0] + self.box[2]) / 2, (self.box[1] + self.box[3]) / 2

    @property
    def width(self) -> int:
        return self.box[2] - self.box[0]

    @property
    def height(self) -> int:
        return self.box[3] - self.box[1]

    @property
    def is_bold(self) -> bool:
        return bool(self.font and self.font.is_bold)

    @property
    def is_prose(self) -> bool:
        return self.width > _PROSE_WIDTH * self.height

    @cached_property
    def offsets(self) -> list[int]:
        """Where in `text` each character but spaces is."""
        return [offset for offset, character in enumerate(self.text) if character != " "]

    @property
    def all_styles(self) -> tuple[Style, ...]:
        plain: tuple[Style] = ("",)
        return self.styles or plain * len(self.offsets)

    def part(self, first: int, end: int) -> "Span":
        """From one character to before another, not counting spaces. Only the last part keeps the `lines`."""
        offsets, places, pad = self.offsets, self.places[first:end], self.height / 4
        left = self.box[0] if min(places) == min(self.places) else round(min(places) - pad)
        right = self.box[2] if max(places) == max(self.places) else round(max(places) + pad)
        return dataclasses.replace(
            self,
            text=self.text[offsets[first] : offsets[end - 1] + 1],
            box=(left, self.box[1], right, self.box[3]),
            places=places,
            styles=self.styles[first:end],
            lines=self.lines if end == len(offsets) else (),
        )


def joined(spans: list[Span], separator: str = " ") -> Span:
    """One span of several that are given in reading order."""
    if len(spans) == 1:
        return spans[0]
    longest = max(spans, key=lambda span: len(span.text))
    has_styles = any(span.styles for span in spans)
    return dataclasses.replace(
        longest,
        text=separator.join(span.text for span in spans),
        box=union(span.box for span in spans),
        places=[place for span in spans for place in span.places],
        styles=tuple(style for span in spans for style in span.all_styles) if has_styles else (),
        lines=tuple(line for span in spans for line in span.lines),
    )


def group_rows(spans: list[Span]) -> list[list[Span]]:
    """The spans that stand side by side, from top to bottom and from left to right."""
    groups: list[list[Span]] = []
    for span in sorted(spans, key=lambda span: span.middle[1]):
        if not groups or _is_below(span, groups[-1][-1]):
            groups.append([])
        groups[-1].append(span)
    return [sorted(group, key=lambda span: span.box[0]) for group in groups]


def merge_rows(spans: list[Span]) -> list[Span]:
    """The spans from top to bottom, with those that stand side by side joined."""
    rtl = is_rtl(spans)
    return [joined(row[::-1] if rtl else row) for row in group_rows(spans)]


def _is_below(span: Span, other: Span) -> bool:
    return span.middle[1] - other.middle[1] >= min(span.height, other.height) / 2


def is_rtl(spans: list[Span]) -> bool:
    return direction.is_rtl("".join(span.text for span in spans))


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
