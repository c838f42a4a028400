"""Placing words on lines of which only the ink is known, by how wide each word should be. Lengths are in ems."""

import unicodedata
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from deployments.core.lines.partition import Floats, Indices, partition
from deployments.core.lines.printed import PrintedLine, Stretch
from deployments.markup.direction import is_rtl, is_unspaced

# Halfway between Times and Helvetica.
_WIDTHS = {
    **dict.fromkeys("ijl.,:;'‘’|!", 0.25),
    **dict.fromkeys("ftrI()[]/-", 0.32),
    **dict.fromkeys("cszJ", 0.46),
    **dict.fromkeys("wm", 0.77),
    **dict.fromkeys("MW%@—", 0.9),
}
_SMALL, _CAPITAL, _WIDE = 0.52, 0.68, 1.0
_BLANK = 0.65  # Of a wide comma or stop. At the end of a line, that part is not seen.

# A cost is the log of the odds against a line's having those words.
_SLACK, _SLACK_SHARE = 0.5, 0.04  # The usual error of a line's length: so many ems, and a share of it.
_WORD_SLACK = 0.3  # That of one word's.
_MISCOUNT, _MOST_MISCOUNTED = 0.7, 3  # For each word too many or too few.
_BREAK = 1.5  # For a line that runs from one cell, item or paragraph into the next.
_EMPTY, _EMPTY_EM, _MOST_EMPTY = 1, 1, 7  # For a line with no words. A bullet costs less than a neighbour's line.
_GOOD = 1  # For a line. A fit as good as this is not tried again as a typewriter's.


class Fit(NamedTuple):
    places: list[Stretch]
    misfit: float  # The cost, for each line that has words.
    em: float  # In pixels.


@lru_cache(2**14)
def width_of(word: str) -> float:
    return max(sum(map(_letter_width, word)), _WIDTHS["."])


def _letter_width(letter: str) -> float:
    if unicodedata.category(letter) in ("Mn", "Cf"):
        return 0
    is_wide = unicodedata.east_asian_width(letter) in "WF"
    return _WIDTHS.get(letter, _WIDE if is_wide else _CAPITAL if letter.isupper() else _SMALL)


def misfit(length: Floats | float, expected: Floats | float) -> Floats:
    """It grows slowly past the usual error, so that one bold or misread line does not move all the others."""
    return np.asarray(np.log1p((length - expected) ** 2 / (_SLACK**2 + (_SLACK_SHARE * length) ** 2)))


def ink_of(line: PrintedLine) -> float:
    """In pixels, without its spaces."""
    return max(line.length * sum(word.end - word.start for word in line.words), 1)


def by_widths(text: str, spans: list[tuple[int, int]], lines: list[PrintedLine]) -> Fit:
    """`spans` are the words of `text`, and `lines` are in the same order."""
    words, fits = [text[start:end] for start, end in spans], []
    for widths in np.array([*map(width_of, words)]), _SMALL * np.array([*map(len, words)]):
        fits.append(fit := _fit(text, spans, widths, lines, sum(map(ink_of, lines))))
        if fit.misfit <= _GOOD:
            break
        if len(used := dict.fromkeys(place.line for place in fit.places)) < len(lines):  # The rest skewed the em.
            fits.append(_fit(text, spans, widths, lines, sum(map(ink_of, used))))
    return min(fits, key=lambda each: each.misfit)


def _fit(text: str, spans: list[tuple[int, int]], widths: Floats, lines: list[PrintedLine], ink: float) -> Fit:
    """`ink` is how much of the lines' is taken to be of these words."""
    inks, em, rtl = np.array([*map(ink_of, lines)]), float(ink / widths.sum()), is_rtl(text)
    before, sides = np.cumsum([0, *widths]), np.pad(widths, (0, 1))
    blanks = np.array([0, *(_BLANK * (text[end - 1] in "，。、：；！？）」") for _, end in spans)])
    gaps = [text[end:start] for (_, end), (start, _) in pairwise(spans)]
    breaks = np.cumsum([0, *("\n" in gap or "\t" in gap for gap in gaps), 0])
    is_spaced = 2 * sum(is_unspaced(text[start]) for start, _ in spans) < len(spans)

    def cost(index: int, starts: Indices, ends: Indices) -> Floats:
        line, ink = lines[index], inks[index] / em
        total = misfit(ink, before[ends] - before[starts] - blanks[ends]) + _BREAK * (breaks[ends - 1] - breaks[starts])
        if is_spaced:
            total += _MISCOUNT * np.minimum(abs(ends - starts - len(line.words)), _MOST_MISCOUNTED)
            for word, at in zip((line.words[0], line.words[-1])[:: -1 if rtl else 1], (starts, ends - 1), strict=True):
                total += np.log1p((((word.end - word.start) * line.length / em - sides[at]) / _WORD_SLACK) ** 2) / 2
        return np.where(starts == ends, min(_EMPTY + _EMPTY_EM * ink, _MOST_EMPTY), total)

    cuts, total = partition(widths, inks, cost)
    runs = zip(lines, pairwise([0, *cuts]), strict=True)
    places = [place for line, (start, end) in runs for place in _along(line, widths[start:end], rtl)]
    return Fit(places, total / len({place.line for place in places}), em)


def _along(line: PrintedLine, widths: Floats, rtl: bool) -> list[Stretch]:
    """Each word takes one printed word if they are as many, and otherwise its share of their ink."""
    order, printed = -1 if rtl else 1, sorted((word.start, word.end) for word in line.words)
    if len(widths) in (0, len(printed)):
        return [Stretch(line, *word) for word in printed[: len(widths)]][::order]
    inked = np.cumsum([0, *(end - start for start, end in printed)])
    shares = np.cumsum([0, *widths[::order]]) * inked[-1] / widths.sum()
    edges = np.interp(shares, np.repeat(inked, 2)[1:-1], np.ravel(printed)).tolist()
    return [Stretch(line, start, end) for start, end in pairwise(edges)][::order]
