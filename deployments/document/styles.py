"""How prominent a block's type is: by its font if the file has one, or else by the room that its text takes."""

import math
import re
from collections import Counter
from typing import NamedTuple

from deployments.markup.direction import is_unspaced
from deployments.results import Block, Page

_SAME_FONT, _SAME_ESTIMATE = 1.04, 1.14  # Sizes within these ratios of each other are one.
_LARGE, _SMALL = 1.12, 0.7  # Times the body's size.
_LEADING = 1.2  # In ems.
_MAX_LINE_HEIGHT = 2  # In ems. A taller block has several lines.
_MIN_BODY_LENGTH = 100  # Characters, of a paragraph that shows the body's size.
_NARROW, _CAPITAL, _OTHER = 0.29, 0.68, 0.51  # The usual widths of letters, in ems.


class Style(NamedTuple):
    size: float
    is_bold: bool
    is_capitals: bool
    is_exact: bool

    def compare(self, other: "Style") -> int:
        """Above 0 if this is the more prominent."""
        same = _SAME_FONT if self.is_exact and other.is_exact else _SAME_ESTIMATE
        if not other.size / same <= self.size <= other.size * same:
            return 1 if self.size > other.size else -1
        return (self.is_capitals - other.is_capitals) or (self.is_bold - other.is_bold)


class Styles:
    def __init__(self, pages: list[Page]) -> None:
        lengths = Counter[tuple[float, bool]]()
        for block in (block for page in pages for block in page.blocks if block.label in ("Text", "ListGroup")):
            if block.font or len(block.text) >= _MIN_BODY_LENGTH:
                style = self.of(block)
                lengths[style.size if block.font else round(style.size), style.is_bold] += len(block.text)
        self._body_size, self._body_is_bold = max(lengths, key=lengths.__getitem__, default=(0.0, False))

    @staticmethod
    def of(block: Block) -> Style:
        is_capitals = block.text.isupper() and len(re.findall(r"[^\W\d]", block.text)) > len("FAQ")
        if block.font:
            return Style(block.font.size, block.font.bold, is_capitals, is_exact=True)
        return Style(_estimated_size(block), False, is_capitals, is_exact=False)

    def is_large(self, block: Block) -> bool:
        return self.of(block).size > _LARGE * self._body_size

    def is_small(self, block: Block) -> bool:
        return self.of(block).size < _SMALL * self._body_size

    def stands_out(self, block: Block) -> bool:
        style = self.of(block)
        return self.is_large(block) or style.is_capitals or (style.is_bold and not self._body_is_bold)


def _estimated_size(block: Block) -> float:
    width, height = block.bbox[2] - block.bbox[0], block.bbox[3] - block.bbox[1]
    sample = block.text[:_MIN_BODY_LENGTH]
    ems = sum(map(_width, sample)) * len(block.text) / len(sample) if sample else 1
    on_one_line = width / ems
    if height < _MAX_LINE_HEIGHT * on_one_line:
        return on_one_line
    lines = math.ceil(math.sqrt(ems * height / _LEADING / (width or 1)) - 0.25) or 1
    return height / lines / _LEADING


def _width(character: str) -> float:
    if character in " iljtfrI.,:;'()-":
        return _NARROW
    return _CAPITAL if character.isupper() or character in "mw" else 1 if is_unspaced(character) else _OTHER
