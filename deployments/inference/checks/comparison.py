"""The words that a model wrote, aligned with those that the PDF has."""

import re
import unicodedata
from functools import cached_property

import numpy as np

from deployments.core.alignment import Text, align
from deployments.core.hyphens import Hyphens
from deployments.inference.checks.evidence import Evidence, Mismatch, is_copied
from deployments.results import Box, NoticeCode

SHORTEST_PASSAGE = 12  # Letters that the other text lacks. Fewer are a misspelling, a symbol or a page number.
QUOTED_WORDS = 16  # Enough to fill a quotation.

_QUOTED = 60  # The most characters in one.


class Comparison:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        words = [[] if block.generated else block.text.split() for block in evidence.blocks]
        self.block_of = np.repeat(np.arange(len(words)), np.array([len(block) for block in words], int))
        self.written = Text([word for block in words for word in block])
        self.printed = Text(evidence.words.texts)
        align(self.written, self.printed)
        self.checked_written = np.array([is_copied(block) for block in evidence.blocks], bool)[self.block_of]
        self.checked_printed = ~evidence.in_figures(evidence.words.boxes)
        # For each block, where it begins in `written.flat`. The last is where they all end.
        self.block_starts = np.take(self.written.starts, np.searchsorted(self.block_of, range(len(words) + 1)))

    @cached_property
    def hyphens(self) -> Hyphens:
        return Hyphens(" ".join(self.printed.words))

    def block_at(self, place: int) -> int:
        """The one that has this character of `written.flat`."""
        return int(np.searchsorted(self.block_starts, place, "right")) - 1

    def box_of(self, printed_words: list[int]) -> Box:
        return self.evidence.on_page(self.evidence.words.boxes[printed_words])

    def about(self, code: NoticeCode, words: list[int], what: str) -> Mismatch:
        """Of words that the model wrote, in the block where they begin."""
        index = self.block_of[words[0]]
        block, first = self.evidence.blocks[index], int(np.searchsorted(self.block_of, index))
        found = list(re.finditer(r"\S+", block.text))[words[0] - first : words[-1] - first + 1]
        return Mismatch(code, block.bbox, what, block.text[found[0].start() : found[-1].end()])

    def may_be_drawn(self, words: list[int]) -> bool:
        """Whether their blocks hold enough print that is not the PDF's text, such as a logo or a pasted scan."""
        strokes = self.evidence.drawn_in_blocks[np.unique(self.block_of[words])].sum()
        return bool(2 * strokes >= letters(self.written, words))


def letters(text: Text, words: list[int]) -> int:
    """A Chinese, Japanese or Korean character says as much as two letters."""
    keys = "".join(text.keys[word] for word in words)
    return len(keys) + list(map(unicodedata.east_asian_width, keys)).count("W")


def quote(text: Text, words: list[int]) -> str:
    whole = " ".join(text.words[word] for word in words)
    return f"“{whole}”" if len(whole) <= _QUOTED and len(words) < QUOTED_WORDS else f"“{whole[:_QUOTED]}…”"
