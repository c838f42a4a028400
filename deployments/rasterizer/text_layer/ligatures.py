"""Ligatures for which the file states only one letter, as in "deinition". Ghostscript writes such files."""

import string
from collections import defaultdict
from collections.abc import Iterator
from statistics import median_low

from deployments.core.lexicon import Lexicon
from deployments.rasterizer.text_layer.glyphs import Glyph, Run
from deployments.rasterizer.text_layer.spacing import Word, split_words

# By the letter that is left of them, the commonest first.
_LIGATURES = {"i": ("fi", "ffi"), "l": ("fl", "ffl"), "f": ("fi", "ff", "fl", "ffi", "ffl"), "h": ("Th",)}
_MIN_WIDTH = 1.6  # Times its letter's usual width. Two letters take about twice as much.
_SAME_WIDTH = 0.02  # In ems.

_Letter = tuple[str, str]  # A font's id, and a glyph's text.


def restore_ligatures(runs: list[Run]) -> None:
    """A glyph that is far too wide for its letter becomes the ligature that makes most words of the page's language."""
    if not (wide := _too_wide([glyph for run in runs for glyph in run.glyphs if glyph.text in _LIGATURES])):
        return
    words = [word for run in runs for word in split_words(run.glyphs)]
    lexicon = Lexicon(" ".join("".join(glyph.text for glyph in word) for word in words))
    usual = _usual_widths([glyph for word in words for glyph in word])
    every_context = [list(_contexts(copies, words, usual)) for copies in wide]  # Before any glyph is changed.
    for copies, contexts in zip(wide, every_context, strict=True):
        made = {
            ligature: sum(before + ligature + after in lexicon for before, after in contexts)
            for ligature in (*_LIGATURES[copies[0].text], copies[0].text)
        }
        best = max(made, key=made.__getitem__)
        for glyph in copies if made[best] else ():
            glyph.text = best


def _too_wide(glyphs: list[Glyph]) -> list[list[Glyph]]:
    """The copies of each such glyph."""
    usual = _usual_widths(glyphs)
    copies: dict[tuple[_Letter, float], list[Glyph]] = defaultdict(list)
    for glyph in glyphs:
        if _width(glyph) > _MIN_WIDTH * usual[_letter(glyph)]:
            copies[_letter(glyph), round(_width(glyph), 3)].append(glyph)
    return list(copies.values())


def _contexts(copies: list[Glyph], words: list[Word], usual: dict[_Letter, float]) -> Iterator[tuple[str, str]]:
    """The letters before and after each copy. Small capitals are wide too, but then so are their neighbours."""
    ids = set(map(id, copies))
    for word in words:
        letters = [glyph for glyph in word if glyph.text not in string.punctuation]
        unusual = [at for at, glyph in enumerate(letters) if abs(_width(glyph) - usual[_letter(glyph)]) > _SAME_WIDTH]
        if len(letters) > len(unusual) == 1 and id(letters[unusual[0]]) in ids:
            texts = [glyph.text for glyph in letters]
            yield "".join(texts[: unusual[0]]), "".join(texts[unusual[0] + 1 :])


def _usual_widths(glyphs: list[Glyph]) -> dict[_Letter, float]:
    widths = defaultdict(list)
    for glyph in glyphs:
        widths[_letter(glyph)].append(_width(glyph))
    return {letter: median_low(found) for letter, found in widths.items()}


def _letter(glyph: Glyph) -> _Letter:
    return glyph.font.id, glyph.text


def _width(glyph: Glyph) -> float:
    return (glyph.end - glyph.start) / (glyph.size or 1)
