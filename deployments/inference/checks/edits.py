"""Changes to a reading's blocks. A place is given as a character of the aligned text, which has no markup."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from deployments.core.alignment import decomposed
from deployments.core.geometry import intersection
from deployments.inference.checks.comparison import Comparison
from deployments.markup.lists import first_number
from deployments.markup.tree import INLINE, Tag, parse
from deployments.results import FIGURES, Block

_NOT_PROSE = {"Table", "Equation", "BlankPage", *FIGURES}
_LATEX_OR_LETTER = re.compile(r"\\[A-Za-z]+|([^\W_])")


class Spot(NamedTuple):
    """A character of a block's HTML."""

    path: tuple[Tag, ...]  # From the root down.
    child: int
    offset: int

    @property
    def parent(self) -> Tag:
        return self.path[-1]

    @property
    def element(self) -> Tag:
        """Its paragraph, item or cell."""
        return next(tag for tag in reversed(self.path) if tag.name not in INLINE)

    @property
    def text(self) -> str:
        """All that lies between the same two tags."""
        return str(self.parent.children[self.child])


@dataclass(frozen=True)
class _Parsed:
    tree: Tag
    spots: dict[int, Spot]


class Edits:
    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self._blocks = comparison, comparison.evidence.blocks
        self._parsed: dict[int, _Parsed] = {}
        self._changes: list[tuple[int, Spot, int, str]] = []
        self._rows: list[tuple[int, Tag, Tag, list[Tag]]] = []
        self._added: list[Block] = []

    def spot(self, place: int) -> Spot | None:
        """None unless that is a letter or a digit which the HTML spells out."""
        if (index := self._comparison.block_at(place)) not in self._parsed:
            start, end = self._comparison.block_starts[index : index + 2]
            flat, tree = self._comparison.written.flat, parse(self._blocks[index].html)
            places, found = [at for at in range(start, end) if flat[at].isalnum()], list(_letters((tree,)))
            is_same = [flat[at] for at in places] == [letter for letter, _ in found]
            pairs = zip(places, found, strict=True) if is_same else ()
            self._parsed[index] = _Parsed(tree, {at: spot for at, (_, spot) in pairs if spot})
        return self._parsed[index].spots.get(place)

    def replace(self, block: int, start: Spot, end: int, text: str) -> None:
        self._changes.append((block, start, end, text))

    def add_rows(self, block: int, body: Tag, after: Tag, rows: list[Tag]) -> None:
        self._rows.append((block, body, after, rows))

    def add(self, block: Block) -> None:
        self._added.append(block)

    def blocks(self) -> list[Block]:
        blocks = list(self._blocks)
        for _, start, end, text in sorted(self._changes, key=lambda change: -change[1].offset):
            start.parent.children[start.child] = start.text[: start.offset] + text + start.text[end:]
        for _, body, after, rows in self._rows:
            at = body.children.index(after) + 1
            body.children[at:at] = rows
        for index in {change[0] for change in (*self._changes, *self._rows)}:
            blocks[index] = blocks[index].replace(html=self._parsed[index].tree.html())
        for block in self._added:
            empty = (at for at, b in enumerate(blocks) if not b.text and b.label not in _NOT_PROSE)
            if (home := next((at for at in empty if intersection(blocks[at].bbox, block.bbox)), None)) is not None:
                blocks[home] = blocks[home].replace(html=block.html)
                continue
            x0, y0, x1, _ = block.bbox
            above = (at for at, b in enumerate(blocks, 1) if b.bbox[1] <= y0 and b.bbox[0] < x1 and x0 < b.bbox[2])
            below = (at for at, b in enumerate(blocks) if b.bbox[1] > y0 and b.bbox[2] > x0)
            blocks.insert(max(above, default=next(below, len(blocks))), block)
        return blocks


def _letters(path: tuple[Tag, ...]) -> Iterator[tuple[str, Spot | None]]:
    """As the alignment has them. A list's numbers are in its text, but nowhere in its HTML."""
    tag = path[-1]
    number = first_number(tag) if tag.name == "ol" else None
    for index, child in enumerate(tag.children):
        if isinstance(child, str):
            for found in filter(lambda found: found[1], _LATEX_OR_LETTER.finditer(child)):
                folded = filter(str.isalnum, decomposed(found[1]).casefold())
                yield from ((letter, Spot(path, index, found.start())) for letter in folded)
            continue
        if number is not None and child.name == "li":
            yield from ((digit, None) for digit in str(number))
            number += 1
        yield from _letters((*path, child))
