"""Numbers that differ between a reading and the PDF's own text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np

from deployments.core.alignment import Number, Text, digits_of, pair, surplus
from deployments.inference.checks.comparison import Comparison, quote
from deployments.inference.checks.edits import Edits
from deployments.inference.checks.evidence import MOST_OF_A_KIND, Mismatch, lie_in, widened

_CONTEXT = 16  # Characters on each side of a number that show where it should be.
_SHIFTS = sorted(range(-8, 9), key=abs)  # Characters between that place and where the model wrote another.
_MOST_RIVALS = 8  # That are weighed for one number. Two are enough to leave it as it is.
_RUN = 3  # So many equal digits are easily miscounted, and the last of them is no footnote's mark.
_SLACK = 24  # In pixels: by how far a block's box may miss its print.
# If more of a page's numbers differ than this share and this count, it may be the PDF's font that is wrong.
_MOST_WRONG, _FEW = 0.5, 3
_PLAIN = re.compile(r"(?P<sign>(?<![^\s(])[-−–])?(?P<digits>\d+⁄\d+|(?:(?<![^\s($−–-])\.)?\d+(?:[.,]\d+)*|[¼-¾⅐-⅞])")


def check_numbers(comparison: Comparison, edits: Edits, skipped: set[int], invented: set[int]) -> list[Mismatch]:
    """The numbers in words that are `skipped` or `invented` may be corrected, but get no other notice of their own."""
    numbers = _Numbers(comparison)
    corrections = list(numbers.correct(edits))
    return corrections + list(islice(numbers.others(skipped, invented), MOST_OF_A_KIND + 1))


class _Numbers:
    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self._evidence = comparison, comparison.evidence
        self._written, self._printed = comparison.written, comparison.printed
        written, printed = list(self._written.numbers()), list(self._printed.numbers())
        self._extra = {n.start: n for n in surplus(written, printed) if comparison.checked_written[n.word]}
        self._missing = {n.start: n for n in surplus(printed, written) if comparison.checked_printed[n.word]}
        self._printed_by_value = defaultdict(list)
        for number in printed:
            self._printed_by_value[number.value].append(number)
        self._most_corrections = max(_FEW, _MOST_WRONG * len(printed))

    def correct(self, edits: Edits) -> Iterator[Mismatch]:
        if len(slips := self._slips()) > self._most_corrections:
            return
        for printed, written in slips:
            if not self._evidence.proves(printed.word):
                continue
            if change := self._change(printed, written, edits) or self._change_digits(printed, written, edits):
                del self._extra[written.start]
                del self._missing[printed.start]
                pair(
                    self._written,
                    written.start,
                    self._printed,
                    printed.start,
                    min(len(written.value), len(printed.value)),
                )
                what = f"the model wrote “{change[0]}”, which is corrected to the PDF's “{change[1]}”."
                yield Mismatch("corrected", self._comparison.box_of([printed.word]), what, change[1])

    def _slips(self) -> list[tuple[Number, Number]]:
        """Each printed number with what was surely written for it."""
        by_pattern, claims = defaultdict(list), defaultdict(list)
        for written in self._extra.values():
            for pattern in _with_a_digit_blank(written.value):
                by_pattern[pattern].append(written)
        for printed in self._missing.values():
            near = self._written_for(printed)
            if near and self._is_hemmed_in(printed, near):
                fitting = [near] * _is_misreading(printed.value, near.value)
            elif self._printed.is_matched(printed):
                continue
            else:
                patterns = _with_a_digit_blank(printed.value)
                alike = [written for pattern in patterns for written in by_pattern[pattern][:_MOST_RIVALS]]
                fitting = [written for written in alike if near in (None, written) and self._is_surely_wrong(written)]
            if len(fitting := [written for written in fitting if self._share_a_block(printed, written)]) == 1:
                claims[fitting[0]].append(printed)
        return [(printed[0], written) for written, printed in claims.items() if len(printed) == 1]

    def _is_surely_wrong(self, written: Number) -> bool:
        """If its block really has that number too, the alignment may have taken the right one for the wrong one."""
        twins = self._printed_by_value[written.value]
        return not (self._written.is_matched(written) or any(self._share_a_block(twin, written) for twin in twins))

    def _is_hemmed_in(self, printed: Number, written: Number) -> bool:
        """Whether the same text stands directly before and after both."""
        before = min(printed.start, written.start) and self._printed.partners[printed.start - 1] == written.start - 1
        after = self._printed.partners[printed.start + len(printed.value) :][:1].tolist()
        return bool(before) and after == [written.start + len(written.value)]

    def _share_a_block(self, printed: Number, written: Number) -> bool:
        x0, y0, x1, y1 = widened(self._evidence.boxes[self._comparison.block_of[written.word]], _SLACK, _SLACK)
        left, top, right, bottom = self._evidence.words.boxes[printed.word]
        return bool(left < x1 and x0 < right and top < y1 and y0 < bottom)

    def _change(self, printed: Number, written: Number, edits: Edits) -> tuple[str, str] | None:
        """What the block said, and now says. None if either number is more than plain digits, as with an exponent."""
        first = written.start + len(written.value) - len(written.value.lstrip("-."))
        if not (spot := edits.spot(first)):
            return None
        wrong = (found for found in _PLAIN.finditer(spot.text) if found.start() <= spot.offset < found.end())
        old = next((found for found in wrong if _value_of(found) == written.value), None)
        new = next(
            (n for n in _PLAIN.finditer(self._printed.words[printed.word]) if _value_of(n) == printed.value), None
        )
        if not (old and new):
            return None
        may_be_bullet = new["sign"] and not old["sign"] and spot.parent.name not in ("td", "th") and not spot.offset
        stops = self._printed.words[printed.word - 1] if printed.word else "", spot.text[: old.start()].rstrip()
        may_be_leader = new["digits"][0] == "." != old["digits"][0] and any(text.endswith(".") for text in stops)
        if may_be_bullet or may_be_leader:
            return None
        edits.replace(self._comparison.block_at(first), spot._replace(offset=old.start()), old.end(), new[0])
        return old[0], new[0]

    def _change_digits(self, printed: Number, written: Number, edits: Edits) -> tuple[str, str] | None:
        """For one that is in several parts, such as a date. It says what the whole word was, and is."""
        old, new = self._written.words[written.word], self._printed.words[printed.word]
        if re.sub("[0-9]", "0", old) != re.sub("[0-9]", "0", new):
            return None
        pairs = enumerate(zip(written.value, printed.value, strict=False), written.start)
        changes = [(spot, right) for place, (wrong, right) in pairs if wrong != right and (spot := edits.spot(place))]
        if len(changes) != sum(a != b for a, b in zip(old, new, strict=True)):
            return None
        for spot, digit in changes:
            edits.replace(self._comparison.block_at(written.start), spot, spot.offset + 1, digit)
        return (old, new) if changes else None

    def others(self, skipped: set[int], invented: set[int]) -> Iterator[Mismatch]:
        self._extra = {start: number for start, number in self._extra.items() if number.word not in invented}
        missing, evidence = [number for number in self._missing.values() if number.word not in skipped], self._evidence
        in_blocks = lie_in(evidence.words.boxes[[n.word for n in missing]], evidence.boxes, evidence.raster)
        for number, in_block in zip(missing, in_blocks, strict=True):
            other = self._written_for(number)
            if self._printed.is_matched(number) and (not other or self._written.is_matched(other)):
                continue
            if other:
                del self._extra[other.start]
            if (other or in_block) and evidence.shows(number.word):
                where, text = self._comparison.box_of([number.word]), self._written.words[other.word] if other else None
                yield Mismatch("changed_number", where, self._what_became_of(number, other), text)
        for number in self._extra.values():
            if not self._written.is_matched(number) and not self._comparison.may_be_drawn([number.word]):
                what = f"the model wrote the number {quote(self._written, [number.word])}, which the PDF does not have."
                yield self._comparison.about("changed_number", [number.word], what)

    def _what_became_of(self, printed: Number, written: Number | None) -> str:
        right = quote(self._printed, [printed.word])
        if not written:
            return f"the model left out the PDF's number {right}."
        return f"the model wrote {quote(self._written, [written.word])} where the PDF has {right}."

    def _written_for(self, printed: Number) -> Number | None:
        """The one that stands in its place, going by the matched text on either side."""
        start = max(printed.start - _CONTEXT, 0)
        partners = self._printed.partners[start : printed.start + len(printed.value) + _CONTEXT]
        matched = np.flatnonzero(partners >= 0)
        places = set((partners[matched] + printed.start - start - matched).tolist())
        nearest_first = (place + shift for shift in _SHIFTS for place in sorted(places))
        return next((self._extra[start] for start in nearest_first if start in self._extra), None)


def _value_of(number: re.Match[str]) -> str:
    return Text([number[0]]).flat


def _with_a_digit_blank(value: str) -> list[str]:
    return [f"{value[:at]}_{value[at + 1 :]}" for at, sign in enumerate(value[:_CONTEXT]) if sign.isdecimal()]


def _is_misreading(printed: str, written: str) -> bool:
    """Digits at either end may be a footnote's mark. A PDF may draw a minus or a point, or raise its cents."""
    if len(written) - len(digits_of(written)) > len(printed) - len(digits_of(printed)):
        return False
    if written.startswith("-") and not printed.startswith("-"):
        return False
    shorter, longer = sorted((digits_of(printed), digits_of(written)), key=len)
    if len(shorter) == len(longer):
        return True
    ends = (longer[:_RUN], longer.endswith(shorter)), (longer[-_RUN:], longer.startswith(shorter))
    is_within = any(is_rest and end != end[0] * _RUN for end, is_rest in ends)
    return len(longer) - len(shorter) == 1 and not is_within and (shorter[0], shorter[-1]) == (longer[0], longer[-1])
