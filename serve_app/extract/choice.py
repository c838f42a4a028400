"""Which place to cite, where a value stands several times: the one in the row of its neighbours, or by its label."""

import re
from bisect import bisect_left
from collections.abc import Mapping
from typing import Any

import regex

from deployments.core.lines.aligner import Span
from serve_app.extract.printed import Printed, Scalar
from serve_app.extract.schema import children

_MAX_COMPARED = 40  # Places on each side of a value's neighbours. A quantity of 1 may stand in thousands of rows.
_LABEL_REACH = 60  # Characters before a value.
_HEAD_REACH = 500  # Characters of a table's first row.
_WORD = regex.compile(r"\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{Lu}+(?!\p{Ll})")  # Also parts `dueDate` and `due_date`.
_FILLERS = {"the", "of", "in", "on", "as", "is", "for", "and", "or", "a", "an"}
_MIN_STEM = 3  # Letters, for `net` to be known in `Nettobetrag`.


def choose(data: Any, printed: Printed, descriptions: Mapping[str, str]) -> dict[str, Span]:
    """The place of each value that has one, by its path."""
    chooser = _Chooser(printed, descriptions)
    chooser.visit("", data if isinstance(data, dict | list) else [], near=0)
    if isinstance(data, Scalar) and (spans := printed.find(data)):
        return {"": spans[0]}
    return chooser.chosen


class _Chooser:
    def __init__(self, printed: Printed, descriptions: Mapping[str, str]) -> None:
        self._printed, self._descriptions = printed, descriptions
        self.chosen: dict[str, Span] = {}
        self._cited: set[Span] = set()

    def visit(self, path: str, parent: Any, near: int, is_item: bool = False) -> int:
        """`near` is where its neighbours stand. Gives the same for whatever follows it."""
        members = children(parent, path)
        values = {at: value for at, value in members if isinstance(value, Scalar) and self._printed.find(value)}
        if isinstance(parent, list):
            for at, item in members:
                near = self._place(at, item, near, None)[1] if at in values else self.visit(at, item, near, True)
            return near
        row = self._row(list(values.values()), near) if path and values else None
        near = row[0] if row else near
        for at, value in values.items():
            self._place(at, value, near, row if is_item else None)
        for at, value in members:
            self.visit(at, value, near, is_item)
        return row[1] if row else near

    def _row(self, values: list[Scalar], near: int) -> Span:
        """The line that holds most of the values where none is cited yet; of equals, the next after `near`."""
        places = [self._printed.find(value) for value in values]
        rarest = sorted(places, key=len)[:2]  # One of them may be wrong, and stand somewhere else by chance.

        def merit(line: Span) -> tuple[int, bool, int]:
            held = sum(any(span not in self._cited for span in _within(spans, line)) for spans in places)
            return held, line[0] >= near, -abs(line[0] - near)

        return max({self._printed.line(span[0]) for spans in rarest for span in _around(spans, near)}, key=merit)

    def _place(self, path: str, value: Scalar, near: int, row: Span | None) -> Span:
        text, spans = self._printed.text, self._printed.find(value)
        own_name = next((step for step in reversed(path.split("/")) if not step.isdecimal()), "")
        name, hints = _words(own_name), _words(f"{path} {self._descriptions.get(path, '')}")

        def merit(span: Span) -> tuple[float, ...]:
            start, end = span
            stands_alone = not (text[start - 1].isalnum() or text[end].isalnum())
            labels = self._labels(start)
            fit = max(_fit(name, label) + _fit(hints, label) for label in labels)
            return fit, stands_alone, span not in self._cited, start >= near, -abs(start - near)

        candidates = (row and _within(spans, row)) or _around(spans, near)
        if not path or row or path.rpartition("/")[2].isdecimal():  # Each item has a place of its own.
            candidates = [span for span in candidates if span not in self._cited] or candidates
        self.chosen[path] = best = max(candidates, key=merit) if len(candidates) > 1 else candidates[0]
        self._cited.add(best)
        return best

    def _labels(self, at: int) -> list[set[str]]:
        """The words before a value, and in a table those at the head of its column."""
        text, (start, _), top = self._printed.text, self._printed.line(at), self._printed.block_start(at)
        before = re.split(r"\d\s+(?=[^\W\d]{4})", text[max(start, at - _LABEL_REACH) : at])[-1]  # Past the last value.
        if not _words(before) and start:
            before = text[max(self._printed.line(start - 1)[0], start - _LABEL_REACH) : start]
            before = "" if re.search(r"\d", before) else before
        heads = text[top : top + _HEAD_REACH].partition("\n")[0].split("\t")
        column = text.count("\t", start, at)
        return [_words(before), _words(heads[column] if start > top and 1 < len(heads) > column else "")]


def _around(spans: list[Span], at: int) -> list[Span]:
    index = bisect_left(spans, (at, 0))
    return spans[max(index - _MAX_COMPARED, 0) : index + _MAX_COMPARED]


def _within(spans: list[Span], line: Span) -> list[Span]:
    first = bisect_left(spans, (line[0], 0))
    return [span for span in spans[first : first + _MAX_COMPARED] if span[0] < line[1]]


def _words(text: str) -> set[str]:
    return {word.casefold() for word in _WORD.findall(text)} - _FILLERS


def _fit(wanted: set[str], label: set[str]) -> float:
    """`Total` fits `total` better than `Subtotal` or `Total tax` does."""
    whole = wanted & label
    partly = {word for word in wanted - whole if len(word) >= _MIN_STEM and any(word in other for other in label)}
    return (len(whole) + len(partly) / 2) * (1 + 1 / (1 + len(label)))
