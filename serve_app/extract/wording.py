"""Finding a string in a text, whatever its case, spaces and punctuation. Letters and digits must agree exactly."""

import re
import unicodedata
from array import array
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import regex

from deployments.core.lines.aligner import Span

_CHARACTER = regex.compile(r"[\p{L}\p{N}]\p{M}*")
_SPACED = r"[\p{L}--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
_WITHIN = regex.compile(rf"(?V1)(?<={_SPACED}\p{{M}}*)(?={_SPACED})|(?<=\d[.,/-]?)(?=\d)|(?<=\d)(?=[.,/-]\d)")
_SIGNS = regex.compile(r"[\p{S}%]+")  # Such as `€`. Mere punctuation is what a model writes for want of a value.
_MIN_REGROUPED = 7  # Characters. A phone number or an IBAN may be grouped anew, but `12` is not `1 2`.


class Wording:
    def __init__(self, text: str) -> None:
        self._text, self._starts, self._ends, keys = text, array("q"), array("q"), []
        for character in _CHARACTER.finditer(text):
            keys.append(key := _key(character[0]))
            self._starts.extend([character.start()] * len(key))
            self._ends.extend([character.end()] * len(key))
        self._keys = "".join(keys)

    def find(self, value: str) -> Iterator[Span]:
        wanted, value = Wording(value), value.strip()
        if not wanted._keys:
            if _SIGNS.fullmatch(value):
                yield from (match.span() for match in re.finditer(re.escape(value), self._text))
            return
        at = -1
        while (at := self._keys.find(wanted._keys, at + 1)) >= 0:
            start, end = self._starts[at], self._ends[at + len(wanted._keys) - 1]
            if not (_WITHIN.match(self._text, start) or _WITHIN.match(self._text, end)) and self._agrees(at, wanted):
                before, after = wanted._text[: wanted._starts[0]].strip(), wanted._text[wanted._ends[-1] :].strip()
                start -= len(before) if self._text.endswith(before, 0, start) else 0
                yield start, end + (len(after) if self._text.startswith(after, end) else 0)
                at += len(wanted._keys) - 1  # In a text that repeats itself, places that overlap would be countless.

    def _agrees(self, at: int, wanted: "Wording") -> bool:
        """Whether the digits are grouped alike: `9.00` is not `90.0`, and `1/12/18` is not `11/2/18`."""
        for index, pair in enumerate(pairwise(wanted._keys)):
            ours, theirs = self._gap(at + index), wanted._gap(index)
            if "".join(pair).isdecimal() and bool(ours) != bool(theirs):
                mark = ours or theirs
                if len(wanted._keys) < _MIN_REGROUPED or mark in (".", ",") or theirs == "/":
                    return False
        return True

    def _gap(self, index: int) -> str:
        """What stands between a character and the next."""
        return self._text[self._ends[index] : self._starts[index + 1]]


@lru_cache(4096)
def _key(character: str) -> str:
    folded = unicodedata.normalize("NFKC", character).casefold()
    return re.sub(r"\d", lambda digit: str(int(digit[0])), folded)
