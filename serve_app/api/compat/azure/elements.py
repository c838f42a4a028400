"""One page's words, lines, paragraphs and tables, in Azure's shapes."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from deployments.core.lines.aligner import place_words
from deployments.core.lines.printed import WORD, PrintedLine, Stretch, box_around
from deployments.results import Block, Box, Label, TextLine
from serve_app.api.compat.azure.content import Written, is_page_number
from serve_app.api.compat.azure.frame import Frame
from serve_app.api.compat.azure.spans import Range, Spans
from serve_app.api.compat.azure.tables import Cell, Table, table_of

Json = dict[str, Any]

_ROLES: dict[Label, str] = {
    "Equation": "formulaBlock",
    "Footnote": "footnote",
    "PageFooter": "pageFooter",
    "PageHeader": "pageHeader",
    "SectionHeader": "sectionHeading",
}


@dataclass(frozen=True)
class _Word:
    in_block: Range  # In the block's plain text.
    in_page: Range  # In the page's content.
    place: Stretch | None


class Elements:
    def __init__(self, frame: Frame, spans: Spans, *, is_layout: bool, has_title: bool, first_paragraph: int) -> None:
        """`first_paragraph` is the index, in the whole document, of this page's first."""
        self._frame, self._spans, self._first_paragraph = frame, spans, first_paragraph
        self._is_layout, self._has_title = is_layout, has_title
        self.words: list[Json] = []
        self.lines: list[Json] = []
        self.paragraphs: list[Json] = []
        self.tables: list[Json] = []

    def add(self, written: Written, lines: list[TextLine]) -> None:
        block, spans = written.block, [word.span() for word in WORD.finditer(written.block.text)]
        places = (
            place_words(block, spans, [*map(PrintedLine.of, lines)]) if self._frame.is_drawn else [None] * len(spans)
        )
        words = [_Word(*known) for known in zip(spans, written.words, places, strict=True)]
        self.words += [self._word(block, word) for word in words]
        table = table_of(block)
        self._add_lines(block, words, [cell.start for cell in table.cells] if table else [])
        whole = self._frame.regions(block.bbox) | {"spans": [self._spans.span(*written.range)]}
        if table and self._is_layout:
            size = {"rowCount": table.row_count, "columnCount": table.column_count}
            self.tables.append(size | {"cells": self._cells(block, table, words)} | whole)
        else:
            self.paragraphs.append(self._role(block) | {"content": block.text} | whole)

    def _word(self, block: Block, word: _Word) -> Json:
        return {
            "content": block.text[slice(*word.in_block)],
            **self._polygon([word]),
            "confidence": 1 if block.confidence is None else block.confidence,  # An Office file's own text has none.
            "span": self._spans.span(*word.in_page),
        }

    def _add_lines(self, block: Block, words: list[_Word], cell_starts: list[int]) -> None:
        """No line runs from one cell into the next. A page that is not drawn has the lines of its text."""
        breaks = [] if self._frame.is_drawn else [at for at, character in enumerate(block.text) if character == "\n"]
        edges = sorted(cell_starts + breaks)

        def line_of(word: _Word) -> tuple[int, int]:
            return bisect_left(edges, word.in_block[1]), id(word.place and word.place.line)

        for _, group in groupby(words, line_of):
            line = list(group)
            content = block.text[line[0].in_block[0] : line[-1].in_block[1]]
            self.lines.append({"content": content, **self._polygon(line), "spans": self._spans_of(line)})

    def _cells(self, block: Block, table: Table, words: list[_Word]) -> list[Json]:
        """As in Azure, a cell that has text is a paragraph too."""
        starts, cells = [word.in_block[0] for word in words], []
        for cell in table.cells:
            own = words[bisect_left(starts, cell.start) : bisect_left(starts, cell.start + len(cell.text))]
            box = cell.box or _box_around(own) or block.bbox
            paragraph = {"content": cell.text, **self._frame.regions(box), "spans": self._spans_of(own)}
            cells.append(_in_grid(cell) | paragraph)
            if own:
                cells[-1]["elements"] = [f"/paragraphs/{self._first_paragraph + len(self.paragraphs)}"]
                self.paragraphs.append(paragraph)
        return cells

    def _role(self, block: Block) -> Json:
        role = "pageNumber" if is_page_number(block) else _ROLES.get(block.label)
        if self._has_title and block.level == 1:
            role = "title"
        return {"role": role} if role and self._is_layout else {}

    def _polygon(self, words: list[_Word]) -> Json:
        """Of words on one line."""
        if not (places := [word.place for word in words if word.place]):
            return {}
        whole = Stretch(places[0].line, min(place.start for place in places), max(place.end for place in places))
        return {"polygon": self._frame.polygon(whole.corners.tolist())}

    def _spans_of(self, words: list[_Word]) -> list[Json]:
        return [self._spans.span(words[0].in_page[0], words[-1].in_page[1])] if words else []


def _in_grid(cell: Cell) -> Json:
    """Azure leaves out a span of 1."""
    spans = {"rowSpan": len(cell.rows), "columnSpan": len(cell.columns)}
    place = {"kind": cell.kind, "rowIndex": cell.rows.start, "columnIndex": cell.columns.start}
    return place | {name: count for name, count in spans.items() if count > 1}


def _box_around(words: list[_Word]) -> Box | None:
    corners = [word.place.corners for word in words if word.place]
    return box_around(np.vstack(corners)) if corners else None
