"""A document's blocks as one text, in which a value can be looked up under each way of printing it."""

import json
import re
from bisect import bisect_right
from collections import defaultdict
from datetime import date
from decimal import Decimal
from itertools import accumulate
from typing import NamedTuple

from deployments.core.lines.aligner import Span
from deployments.results import Block, Document, Page
from serve_app.extract.amounts import amounts_in
from serve_app.extract.dates import as_date, dates_in
from serve_app.extract.wording import Wording

Scalar = str | int | float | bool

_DECIMAL = re.compile(r"-?\d+\.\d+|-\d+")  # Pydantic's `Decimal` is a string, as is money in many schemas.
_TIME = re.compile(r"\d\d?:\d\d(?::\d\d)?")


class Piece(NamedTuple):
    """A part of a block's text."""

    page: Page
    block: Block
    span: Span


class Printed:
    """A line of `text` is a paragraph, or a table's row with tabs between its cells."""

    def __init__(self, document: Document) -> None:
        self._blocks = [(page, b) for page in document.pages for b in page.blocks if b.text and not b.generated]
        self.text = "".join(f"{block.text}\n" for _, block in self._blocks)
        self._block_starts = list(accumulate((len(block.text) + 1 for _, block in self._blocks), initial=0))
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", self.text))]
        self._wording, self._found = Wording(self.text), dict[str, list[Span]]()
        self._meanings: dict[date | Decimal, set[Span]] = defaultdict(set)
        taken = {at for time in _TIME.finditer(self.text) for at in range(*time.span())}
        for day, span in dates_in(self.text):
            self._meanings[day].add(span)
            taken.update(range(*span))
        for amount, (start, end) in amounts_in(self.text):
            if end - start > len("DD") or start not in taken:  # A day or an hour is no amount.
                self._meanings[amount].add((start, end))

    def find(self, value: Scalar) -> list[Span]:
        """In reading order."""
        if (key := json.dumps(value)) not in self._found:
            spans = sorted(self._find(value))
            self._found[key] = [span for span in spans if len(self.pieces(span)) == 1] or spans
        return self._found[key]

    def _find(self, value: Scalar) -> set[Span]:
        if isinstance(value, bool):
            return set(self._wording.find(str(value)))
        if not isinstance(value, str) or _DECIMAL.fullmatch(value):
            return self._meanings.get(Decimal(str(value)), set())
        if day := as_date(value):
            return self._meanings.get(day, set())
        return set(self._wording.find(value))

    def pieces(self, span: Span) -> list[Piece]:
        """An address may run over several blocks."""
        first, last = (bisect_right(self._block_starts, at) - 1 for at in (span[0], span[1] - 1))
        blocks = zip(self._blocks[first : last + 1], self._block_starts[first : last + 1], strict=True)
        return [Piece(page, b, (max(span[0] - at, 0), min(span[1] - at, len(b.text)))) for (page, b), at in blocks]

    def line(self, at: int) -> Span:
        """The one that holds this character."""
        index = bisect_right(self._line_starts, at)
        return self._line_starts[index - 1], self._line_starts[min(index, len(self._line_starts) - 1)] - 1

    def block_start(self, at: int) -> int:
        return self._block_starts[bisect_right(self._block_starts, at) - 1]
