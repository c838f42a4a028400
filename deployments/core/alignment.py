"""What two texts have in common, in whatever order they give it and wherever they put their spaces."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

# Runs of at least so many characters are matched, the long ones first, so that a stock phrase finds its own place.
_LONG_RUN, _SHORT_RUN = 32, 8
_MOST_CANDIDATES = 8  # Places that are tried for one run. A page may say the same thing a thousand times.
_STRIDE = 1024  # Characters that are compared at once.
_PIECE = 128  # Characters that are decomposed at once: so few that even accents alone are sorted quickly.

_DASHES = re.compile("[\u2010-\u2015\u2212]")
_IGNORED = re.compile(
    r"""\\[a-z]+                     # A LaTeX command.
    | _ | [^\w\n.,-]                 # Accents, and all punctuation but what may belong to a number.
    | (?<!\d), | [.,](?!\d)          # A comma or a stop, unless it is between digits,
    | (?<=[^\d\s($-])\.              # or begins a fraction.
    | -(?!\n?\d)                     # A dash that is no minus,
    | -(?=\n?\d+\n?-(?!\n?\d))       # as around a page number.""",
    re.VERBOSE,
)
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_SIGNED = re.compile(r"(?:^-)?\.?\d+(?:[.,]\d+)*", re.MULTILINE)


@dataclass(frozen=True)
class Number:
    value: str
    word: int
    start: int  # In its text's `flat`.


class Text:
    """Words, and the same as one string of only their letters and numbers."""

    def __init__(self, words: list[str]) -> None:
        self.words = words
        folded = decomposed("\n".join(words)).casefold()
        self._lines = _IGNORED.sub("", _DASHES.sub("-", folded))
        self.keys = self._lines.split("\n") if words else []
        self.flat = "".join(self.keys)
        self.codes = np.frombuffer(self.flat.encode("utf-32-le"), np.uint32)
        self.starts = [0, *accumulate(map(len, self.keys))]
        self.partners = np.full(len(self.flat), -1)  # For each character, where the other text has it.

    def numbers(self) -> Iterator[Number]:
        line_starts = [start + word for word, start in enumerate(self.starts)]
        for found in _SIGNED.finditer(self._lines):
            word = bisect_right(line_starts, found.start()) - 1
            yield Number(found[0], word, found.start() - word)

    def unmatched(self) -> NDArray[np.intp]:
        """For each word, how many of its characters the other text lacks."""
        return np.diff(np.concatenate([[0], np.cumsum(self.partners < 0)])[self.starts])

    def is_matched(self, number: Number) -> bool:
        return bool((self.partners[number.start : number.start + len(number.value)] >= 0).all())


def digits_of(number: str) -> str:
    return "".join(filter(str.isdecimal, number))


def decomposed(text: str) -> str:
    """With accents and ligatures taken apart. In pieces, since Python sorts a run of accents in quadratic time."""
    return "".join(unicodedata.normalize("NFKD", text[at : at + _PIECE]) for at in range(0, len(text), _PIECE))


def align(ours: Text, theirs: Text) -> None:
    """Fills in the `partners` of both. Each character is matched at most once."""
    _match_runs(ours, theirs, _LONG_RUN, dict.fromkeys(theirs.starts))  # Trying only where words begin is far quicker.
    unmatched = (place for start, end in _gaps(theirs) for place in range(start, end - _SHORT_RUN + 1))
    _match_runs(ours, theirs, _SHORT_RUN, unmatched)
    _match_words(ours, theirs)


def _match_runs(ours: Text, theirs: Text, length: int, their_places: Iterable[int]) -> None:
    places = defaultdict(list)
    for place in their_places:
        places[theirs.flat[place : place + length]].append(place)
    for start, end in _gaps(ours):
        while start <= end - length:
            if not (free := places.get(ours.flat[start : start + length])):
                start += 1
                continue
            runs = [(_run_length(ours, start, end, theirs, place), -place) for place in free[:_MOST_CANDIDATES]]
            longest, place = max(runs)
            if longest < length:  # These places have been taken since.
                del free[:_MOST_CANDIDATES]
                continue
            pair(ours, start, theirs, -place, longest)
            start += longest


def _run_length(ours: Text, start: int, end: int, theirs: Text, place: int) -> int:
    length = 0
    while True:
        a, b = start + length, place + length
        span = min(_STRIDE, end - a, len(theirs.flat) - b)
        fits = (ours.codes[a : a + span] == theirs.codes[b : b + span]) & (theirs.partners[b : b + span] < 0)
        if not fits.all():
            return length + int(fits.argmin())
        length += span
        if span < _STRIDE:
            return length


def _match_words(ours: Text, theirs: Text) -> None:
    """Short words that stand alone, such as the cells of a table that the two give in different orders."""
    spare = defaultdict(list)
    for word in _spare_words(theirs)[::-1]:
        spare[theirs.keys[word]].append(word)
    for word in _spare_words(ours):
        if same := spare[key := ours.keys[word]]:
            pair(ours, ours.starts[word], theirs, theirs.starts[same.pop()], len(key))


def _spare_words(text: Text) -> list[int]:
    return np.flatnonzero(text.unmatched()).tolist()


def pair(ours: Text, start: int, theirs: Text, place: int, length: int) -> None:
    ours.partners[start : start + length] = np.arange(place, place + length)
    theirs.partners[place : place + length] = np.arange(start, start + length)


def _gaps(text: Text) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(text.partners < 0, prepend=False, append=False))
    return [(start, end) for start, end in edges.reshape(-1, 2).tolist()]


def surplus(numbers: list[Number], others: list[Number]) -> list[Number]:
    """Those whose value comes more often among `numbers` than among `others`."""
    more = Counter(number.value for number in numbers) - Counter(number.value for number in others)
    return [number for number in numbers if number.value in more]
