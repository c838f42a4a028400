"""Latin words in a line of another script.

Tesseract's data for that script makes digits or nonsense of them. PP-OCR reads them well once they are cut out.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import regex

from deployments.core.lines.printed import part_of
from deployments.core.raster import Corners, Line
from deployments.embedded.directions import SURE
from deployments.embedded.ocr.crops import elongation
from deployments.embedded.ocr.tesseract import Word
from deployments.markup.direction import is_rtl

_ODD_SCORE = 70  # A word with less may be in Latin letters.
_MIN_WORD = 0.7  # In heights of a line. A narrower gap holds only a space.
_SLIVER = 0.15  # In heights of a line. What is read this near a cut is the edge of a neighbour's letter.
_HALF_LETTER = 0.7  # Of the usual step from letter to letter. It clears a wide one.

_OWN_WORD = regex.compile(r"\p{P}?[[\p{L}\p{M}\d]--[\p{Latin}0-9]]+\p{P}*", regex.V1)
# A lone small letter or digit may be an Arabic "and", and a lone I the last stroke of a Cyrillic word.
_LATIN_WORD = r"(?:[!-~]*[A-Z0-9a-z]{2}[!-~]*|[A-HJ-Z]\b)"
_PHRASE = re.compile(rf"{_LATIN_WORD}(?: {_LATIN_WORD})*")
_LIKE_GREEK_OR_CYRILLIC = re.compile(r"[ABCEHIKMNOPTUXYZacekopuvxy\W\d]*")
_LIKE_ARABIC = re.compile(r"[AOVYglo\W\d]*")
_LEADING_STOP = re.compile("^([.,:;!?]+)(.*)")


@dataclass
class MixedLine:
    corners: Corners
    words: list[Word]  # As Tesseract read them.
    read_latin: Callable[[Corners], Line]
    read_own: Callable[[Corners], list[Word]]

    def mended(self) -> list[Word]:
        if not any(map(_is_own, self.words)):  # Vietnamese, say, is Latin throughout.
            return self.words
        words = []
        for between, start, end in self._stretches():
            is_odd = not (between and all(map(_is_own, between)))
            words += (is_odd and self._has_room(start, end) and self._read_again(start, end)) or between
        return words

    @property
    def _is_rtl(self) -> bool:
        return is_rtl("".join(word.text for word in self.words))

    def _has_room(self, start: float, end: float) -> bool:
        return (end - start) * elongation(self.corners) > _MIN_WORD

    def _stretches(self) -> Iterator[tuple[list[Word], float, float]]:
        """In the order of reading: each word that is surely of the script, and what lies between two, with its ends."""
        rtl = self._is_rtl
        edge, between = float(rtl), list[Word]()
        for word in self.words:
            if not _is_own(word):
                between.append(word)
                continue
            yield (between, word.end, edge) if rtl else (between, edge, word.start)
            yield [word], word.start, word.end
            edge, between = word.start if rtl else word.end, []
        yield (between, 0, edge) if rtl else (between, edge, 1)

    def _read_again(self, start: float, end: float) -> list[Word]:
        """Nothing, unless PP-OCR is sure of Latin words there. Tesseract reads what lies around those."""
        line = _without_slivers(self.read_latin(part_of(self.corners, start, end)))
        phrases = list(_phrases(line, start, end, self._is_rtl)) if line.confidence >= SURE else []
        text = "".join(word.text for phrase in phrases for word in phrase)
        if (_LIKE_ARABIC if self._is_rtl else _LIKE_GREEK_OR_CYRILLIC).fullmatch(text):
            return []
        parts = []
        for phrase in phrases:
            parts += [self._own_words(start, phrase[0].start), phrase]
            start = phrase[-1].end
        parts.append(self._own_words(start, end))
        return [word for part in (parts[::-1] if self._is_rtl else parts) for word in part]

    def _own_words(self, start: float, end: float) -> list[Word]:
        words = self.read_own(part_of(self.corners, start, end)) if self._has_room(start, end) else []
        width = end - start
        return [word._replace(start=start + word.start * width, end=start + word.end * width) for word in words]


def _is_own(word: Word) -> bool:
    """Whether it is surely of the line's script."""
    return word.score >= _ODD_SCORE and bool(_OWN_WORD.fullmatch(word.text))


def _without_slivers(line: Line) -> Line:
    margin, text, places = _SLIVER * line.height / line.length, line.text, line.places
    if places and places[0] < margin:
        text, places = text[1:], places[1:]
    if places and places[-1] > 1 - margin:
        text, places = text[:-1], places[:-1]
    return replace(line, text=text.strip(), places=places)


def _phrases(line: Line, start: float, end: float, is_rtl: bool) -> Iterator[list[Word]]:
    """From the left, in PP-OCR's reading of the stretch from `start` to `end`."""
    places = start + np.array(line.places) * (end - start)
    half = np.median(np.diff(places)) * _HALF_LETTER if len(places) > 1 else (end - start) / 2
    for phrase in _PHRASE.finditer(line.text):
        at, words = len(line.text[: phrase.start()].replace(" ", "")), []
        # What ends a phrase in a right-to-left line stands at its left.
        for text in (_LEADING_STOP.sub(r"\2\1", phrase[0]) if is_rtl else phrase[0]).split():
            words.append(Word(text, 100 * line.confidence, places[at] - half, places[at + len(text) - 1] + half))
            at += len(text)
        yield words
