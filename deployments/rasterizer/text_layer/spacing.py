"""Where words begin. A PDF need not hold its spaces, and may hold some where a reader sees none."""

from itertools import groupby, pairwise
from statistics import median_low
from typing import NamedTuple

from deployments.markup.direction import is_unspaced
from deployments.rasterizer.text_layer.glyphs import Glyph

Word = list[Glyph]

# In ems, beyond the usual gap between the letters there:
_MIN_SPACE = 0.15
_MIN_NARROW_SPACE = 0.11  # Before a Latin letter or a digit, as in tightly set captions. Kerning is less.
_MIN_SPACE_AFTER_CLUSTER = 1.1  # MuPDF leaves the width of an Indic vowel sign out of its syllable's.
_MIN_MONOSPACED_SPACE = 0.3  # Listings spread their letters to keep them in columns.
_MIN_UNSPACED_SPACE = 0.5  # In Chinese and the like, whose letters are spread to justify a line.

_TRACKING = (0.08, 1)  # In ems: the gaps of letter-spaced text.
_MIN_TRACKED = 3  # Such gaps in a row. Fewer are the spaces around one short word.
_MIN_TYPED_TRACKED = 5  # The same where spaces were typed between the letters, which may also be a list of them.


class _Gap(NamedTuple):
    width: float  # In ems.
    has_space: bool
    after: Glyph


def split_words(glyphs: list[Glyph]) -> list[Word]:
    """`glyphs` stand from left to right, with spaces among them."""
    gaps = _gaps(glyphs)
    usual = max(0, median_low([gap.width for gap in gaps if not gap.has_space] or [0]))
    usual = usual if usual < _TRACKING[0] else 0
    words: list[Word] = [[gaps[0].after]]
    has_typed_spaces = any(gap.has_space for gap in gaps)
    for is_wide, group in groupby(gaps[1:], lambda gap: _TRACKING[0] < gap.width and gap.after.text.isalnum()):
        run = list(group)
        tracking = _tracking(run) if is_wide else 0
        keeps_spaces = not tracking or 2 * sum(gap.has_space for gap in run) < len(run)
        for gap in run:
            least = _least(words[-1][-1], gap.after, has_typed_spaces)
            if (gap.has_space and keeps_spaces) or gap.width - (tracking or usual) > least:
                words.append([])
            words[-1].append(gap.after)
    return words


def _gaps(glyphs: list[Glyph]) -> list[_Gap]:
    gaps: list[_Gap] = []
    has_space = False
    for glyph in glyphs:
        if glyph.text == " ":
            has_space = True
            continue
        before = gaps[-1].after if gaps else glyph
        width = (glyph.start - before.end) / (max(glyph.size, before.size) or 1)
        if glyph.end < before.start:  # The file has gone back along the line.
            width = _TRACKING[1]
        gaps.append(_Gap(width if gaps else 0, has_space, glyph))
        has_space = False
    return gaps


def _tracking(gaps: list[_Gap]) -> float:
    """The gap between the letters, if these gaps are those of letter-spaced words, or else 0."""
    letters = [gap.after.text for gap in gaps]
    is_typed = 2 * sum(gap.has_space for gap in gaps) >= len(gaps)
    is_alphabet = all(ord(b[0]) - ord(a[0]) == 1 for a, b in pairwise(letters))
    if len(gaps) < (_MIN_TYPED_TRACKED if is_typed else _MIN_TRACKED) or is_alphabet:
        return 0
    width = median_low(gap.width for gap in gaps)
    return width if width < _TRACKING[1] and 2 * sum(map(str.isalpha, letters)) > len(letters) else 0


def _least(before: Glyph, after: Glyph, has_typed_spaces: bool) -> float:
    if has_typed_spaces and len(before.text) > 1 and not before.text.isascii():
        return _MIN_SPACE_AFTER_CLUSTER
    if before.font.is_monospace and after.font.is_monospace and after.text.isascii():
        return _MIN_MONOSPACED_SPACE
    if after.text.isascii():
        return _MIN_NARROW_SPACE if after.text.isalnum() else _MIN_SPACE
    return _MIN_UNSPACED_SPACE if is_unspaced(before.text[0]) and is_unspaced(after.text[0]) else _MIN_SPACE
