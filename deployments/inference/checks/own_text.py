"""A reading against the PDF's own text."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from deployments.core.ink import Mask
from deployments.inference.checks.alignment import Number, Text, align, surplus
from deployments.inference.checks.evidence import MOST_OF_A_KIND, Evidence, Mismatch, is_copied, lie_in
from deployments.results import NoticeCode

_SHORTEST_PASSAGE = 12  # Letters that the other text lacks. Fewer are a misspelling, a symbol or a page number.
_LONGEST_PAUSE = 2  # Words within a passage that found a match by chance.
_CONTEXT = 16  # Characters on each side of a number that show where it should be.
_SHIFTS = sorted(range(-8, 9), key=abs)  # Characters between that place and where the model wrote another.
_QUOTED, _QUOTED_WORDS = 60, 16  # The most characters in a quotation, and enough words to fill it.


def mismatches(evidence: Evidence) -> Iterator[Mismatch]:
    if evidence.words.texts:
        yield from _Comparison(evidence).mismatches()


class _Comparison:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        words = [block.text.split() for block in evidence.blocks]
        self.block_of = np.repeat(np.arange(len(words)), [len(block) for block in words])
        self.written = Text([word for block in words for word in block])
        self.printed = Text(evidence.words.texts)
        align(self.written, self.printed)
        self.checked_written = np.array([is_copied(block) for block in evidence.blocks])[self.block_of]
        self.checked_printed = ~evidence.in_figures(evidence.words.boxes)

    def mismatches(self) -> Iterator[Mismatch]:
        skipped, invented = _passages(self.printed, self.checked_printed), _passages(self.written, self.checked_written)
        # The numbers within those passages are not reported a second time.
        self.checked_printed[list(chain(*skipped))] = False
        self.checked_written[list(chain(*invented))] = False
        for found in self._skipped(skipped), self._invented(invented), self._numbers():
            yield from islice(found, MOST_OF_A_KIND + 1)

    def _skipped(self, passages: list[list[int]]) -> Iterator[Mismatch]:
        for passage in passages:
            shown = list(islice(filter(self.evidence.shows, passage), _QUOTED_WORDS))
            if _letters(self.printed, shown) >= _SHORTEST_PASSAGE:
                what = f"the model left out text that the PDF has: {_quote(self.printed, shown)}"
                yield Mismatch("missing_text", self.evidence.on_page(self.evidence.words.boxes[passage]), what)

    def _invented(self, passages: list[list[int]]) -> Iterator[Mismatch]:
        for passage in passages:
            if not self._may_be_drawn(passage):
                what = f"the model wrote text that the PDF does not have: {_quote(self.written, passage)}"
                yield self._about("added_text", passage, what)

    def _numbers(self) -> Iterator[Mismatch]:
        written, printed = list(self.written.numbers()), list(self.printed.numbers())
        extra = {number.start: number for number in surplus(written, printed) if self.checked_written[number.word]}
        missing = [number for number in surplus(printed, written) if self.checked_printed[number.word]]
        in_blocks = lie_in(
            self.evidence.words.boxes[[n.word for n in missing]], self.evidence.boxes, self.evidence.raster
        )
        for number, in_block in zip(missing, in_blocks, strict=True):
            other = self._written_for(number, extra)
            if self.printed.is_matched(number) and (not other or self.written.is_matched(other)):
                continue
            if other:
                del extra[other.start]
            if (other or in_block) and self.evidence.shows(number.word):
                where = self.evidence.on_page(self.evidence.words.boxes[[number.word]])
                text = self.written.words[other.word] if other else None
                yield Mismatch("changed_number", where, self._what_became_of(number, other), text)
        for number in extra.values():
            if not self.written.is_matched(number) and not self._may_be_drawn([number.word]):
                what = f"the model wrote the number {_quote(self.written, [number.word])}, which the PDF does not have."
                yield self._about("changed_number", [number.word], what)

    def _about(self, code: NoticeCode, words: list[int], what: str) -> Mismatch:
        """Of words that the model wrote, in the block where they begin."""
        index = self.block_of[words[0]]
        block, first = self.evidence.blocks[index], int(np.searchsorted(self.block_of, index))
        found = list(re.finditer(r"\S+", block.text))[words[0] - first : words[-1] - first + 1]
        return Mismatch(code, block.bbox, what, block.text[found[0].start() : found[-1].end()])

    def _what_became_of(self, printed: Number, written: Number | None) -> str:
        right = _quote(self.printed, [printed.word])
        if not written:
            return f"the model left out the PDF's number {right}."
        return f"the model wrote {_quote(self.written, [written.word])} where the PDF has {right}."

    def _written_for(self, printed: Number, candidates: dict[int, Number]) -> Number | None:
        """The one that stands in its place, going by the matched text on either side."""
        start = max(printed.start - _CONTEXT, 0)
        partners = self.printed.partners[start : printed.start + len(printed.value) + _CONTEXT]
        matched = np.flatnonzero(partners >= 0)
        places = set((partners[matched] + printed.start - start - matched).tolist())
        nearest_first = (place + shift for shift in _SHIFTS for place in sorted(places))
        return next((candidates[start] for start in nearest_first if start in candidates), None)

    def _may_be_drawn(self, words: list[int]) -> bool:
        """Whether their blocks hold enough print that is not the PDF's text, such as a logo or a pasted scan."""
        strokes = self.evidence.drawn_in_blocks[np.unique(self.block_of[words])].sum()
        return bool(2 * strokes >= _letters(self.written, words))


def _passages(text: Text, checked: Mask) -> list[list[int]]:
    """Runs of words that the other text lacks."""
    lacking = np.flatnonzero((2 * text.unmatched() > np.diff(text.starts)) & checked)
    runs = np.split(lacking, np.flatnonzero(np.diff(lacking) > _LONGEST_PAUSE + 1) + 1)
    long_runs = (run for run in runs if _letters(text, run[:_SHORTEST_PASSAGE].tolist()) >= _SHORTEST_PASSAGE)
    return [[word for word in range(run[0], run[-1] + 1) if checked[word]] for run in long_runs]


def _letters(text: Text, words: list[int]) -> int:
    """A Chinese, Japanese or Korean character says as much as two letters."""
    letters = "".join(text.keys[word] for word in words)
    return len(letters) + list(map(unicodedata.east_asian_width, letters)).count("W")


def _quote(text: Text, words: list[int]) -> str:
    whole = " ".join(text.words[word] for word in words)
    return f"“{whole}”" if len(whole) <= _QUOTED and len(words) < _QUOTED_WORDS else f"“{whole[:_QUOTED]}…”"
