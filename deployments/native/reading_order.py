"""The order in which shapes are read. A file has them in the order in which they were made, or are stacked."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

from deployments.markup.direction import is_rtl
from deployments.native.content import Item
from deployments.results import Box

T = TypeVar("T")

_MAX_SHAPES = 200  # More make a map or a drawing, which has no order. Ordering takes the square of their number.
_OVERLAP, _MAX_OVERLAP = 0.2, 16  # A box is larger than its text: by this share on each side, up to so many pixels.
_MAX_HEADING = 40  # Characters.
_TAG, _BOLD = re.compile("<[^>]*>"), re.compile("<b>.*?</b>")
_ACROSS, _DOWN = 0, 1


@dataclass(eq=False)
class Shape(Generic[T]):
    content: T
    box: Box | None  # In pixels.
    text: str
    is_bold: bool = False

    @classmethod
    def of(cls, content: T, box: Box | None, items: Iterable[Item]) -> Self:
        html = "".join(item.html for item in items)
        is_bold = "<b>" in html and not _TAG.sub("", _BOLD.sub("", html)).strip()
        return cls(content, box, _TAG.sub("", html), is_bold)

    def span(self, axis: int) -> tuple[float, float]:
        assert self.box
        start, end = self.box[axis], self.box[axis + 2]
        margin = min((end - start) * _OVERLAP, _MAX_OVERLAP)
        return start + margin, end - margin


def in_reading_order(shapes: list[Shape[T]]) -> list[T]:
    """By rows, but down columns that have headings. Shapes that overlap keep the file's order."""
    is_known = len(shapes) <= _MAX_SHAPES and all(shape.box for shape in shapes)
    return [shape.content for shape in (_ordered(shapes) if is_known else shapes)]


def _ordered(shapes: list[Shape[T]]) -> list[Shape[T]]:
    if len(shapes) <= 1:
        return shapes
    rows, columns = _split(shapes, _DOWN), _split(shapes, _ACROSS)
    if len(columns) > 1 and (len(rows) == 1 or _reads_down(shapes, rows, columns)):
        parts = columns[::-1] if is_rtl("".join(shape.text for shape in shapes)) else columns
    elif len(rows) > 1:
        parts = rows if len(columns) > 1 else _bands(rows, shapes)
    elif pictures := [shape for shape in shapes if not shape.text]:  # The text may lie on one.
        largest = max(pictures, key=_area)
        parts = [[largest], [shape for shape in shapes if shape is not largest]]
    else:
        return shapes
    return [shape for part in parts for shape in _ordered(part)]


def _area(shape: Shape[T]) -> float:
    (left, right), (top, bottom) = shape.span(_ACROSS), shape.span(_DOWN)
    return (right - left) * (bottom - top)


def _split(shapes: list[Shape[T]], axis: int) -> list[list[Shape[T]]]:
    """At each gap that no shape crosses. Each part keeps the file's order."""
    numbers: dict[Shape[T], int] = {}
    count, reach = 0, float("-inf")
    for shape in sorted(shapes, key=lambda shape: shape.span(axis)):
        start, end = shape.span(axis)
        count += start > reach
        numbers[shape], reach = count - 1, max(reach, end)
    parts: list[list[Shape[T]]] = [[] for _ in range(count)]
    for shape in shapes:
        parts[numbers[shape]].append(shape)
    return parts


def _bands(rows: list[list[Shape[T]]], shapes: list[Shape[T]]) -> list[list[Shape[T]]]:
    """Rows that stand in the same columns are joined, between those that cross them."""
    bands = [set(rows[0])]
    for row in rows[1:]:
        if len(bands[-1]) > 1 and len(_split([*bands[-1], *row], _ACROSS)) > 1:
            bands[-1].update(row)
        else:
            bands.append(set(row))
    return [[shape for shape in shapes if shape in band] for band in bands] if len(bands) > 1 else rows


def _reads_down(shapes: list[Shape[T]], rows: list[list[Shape[T]]], columns: list[list[Shape[T]]]) -> bool:
    """If the author made one column after another, or each begins with a heading."""
    stacks = [sorted(column, key=lambda shape: shape.span(_DOWN)) for column in columns]
    if shapes == [shape for stack in stacks for shape in stack] and not _are_labels(rows, stacks):
        return True
    texts = [[shape for shape in stack if shape.text] for stack in stacks]
    return all(len(stack) > 1 and _heads(stack[0], stack[1]) for stack in texts if stack) and any(texts)


def _heads(shape: Shape[T], below: Shape[T]) -> bool:
    is_short = len(shape.text) <= _MAX_HEADING
    return is_short and not below.is_bold and (shape.is_bold or 2 * len(shape.text) <= len(below.text))


def _are_labels(rows: list[list[Shape[T]]], stacks: list[list[Shape[T]]]) -> bool:
    """Whether the first column names what stands beside it in each row."""
    is_paired = len(rows) == len(stacks[0]) == len(stacks[1])
    return is_paired and all(_heads(label, beside) for label, beside in zip(*stacks[:2], strict=True))
