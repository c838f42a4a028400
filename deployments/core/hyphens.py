"""Words that a line, a column or a page ends in the middle of."""

import re
from itertools import pairwise

from deployments.core.lexicon import Lexicon

_MIN_WORD = 3  # Letters. Word lists have most pairs of letters as abbreviations.
_MAX_WORD = 60  # Characters, in which a broken word's start is looked for.
_MIN_COMPOUNDS = 2  # At the ends of lines, to show that a text's only hyphens are the words' own.

_HYPHEN = "[-‐\xad]"
_BROKEN = re.compile(rf"(?<!\w)(\w+){_HYPHEN}$")


def broken_word(line: str, following: str) -> tuple[str, str] | None:
    """Its two parts, if a hyphen leads from the end of one line to the start of the next."""
    first, second = _BROKEN.search(line[-_MAX_WORD:]), re.match(r"\w+", following)
    return (first[1], second[0]) if first and second else None


class Hyphens:
    """Tells a word's own hyphen from the typesetter's, by the text's other words and its language."""

    def __init__(self, text: str) -> None:
        self._lexicon = Lexicon(re.sub(rf"{_HYPHEN}\n\w+", "-\n", text))
        words = re.findall(r"(?<!\w)\w+(?:-\w+)+", text.lower())
        self._compounds = {pair for word in words for pair in pairwise(word.split("-"))}
        breaks = re.findall(rf"(?<!\w)([^\W\d]+){_HYPHEN}\n([^\W\d]+)", text)
        compounds = sum(self._is_compound(*parts) for parts in breaks)
        fragments = any(not (first in self._lexicon and second in self._lexicon) for first, second in breaks)
        self._is_hyphenated = fragments or compounds < _MIN_COMPOUNDS

    def mended(self, line: str, first: str, second: str) -> str:
        """A line that ends in a `broken_word`, without its hyphen if that is the typesetter's."""
        may_be_syllables = first.isalpha() and second.islower()
        return line[:-1] if may_be_syllables and self._is_hyphenated and not self._is_compound(first, second) else line

    def _is_compound(self, first: str, second: str) -> bool:
        if (first.lower(), second.lower()) in self._compounds:
            return True
        if self._lexicon.is_used(first + second) or first + second in self._lexicon:
            return False
        return all(len(part) >= _MIN_WORD and part in self._lexicon for part in (first, second))
