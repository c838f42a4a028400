"""Which of a PDF's native lines agree with its pixels."""

import re
import string
import unicodedata
from collections import defaultdict, deque
from difflib import SequenceMatcher

from deployments.core.alignment import NUMBER
from deployments.core.lexicon import Lexicon
from deployments.core.lines.printed import part_of
from deployments.core.raster import Font, Line, Pixels, Raster
from deployments.embedded.ocr.pp_ocr import PpOcr

_SAMPLE_WORDS, _MIN_SAMPLE_LETTERS = 5, 20  # Enough to judge a font by. OCR takes time by the letter.
_MIN_JUDGED_LETTERS = 4  # OCR of fewer proves nothing.
_MIN_PROOF_LETTERS = 8  # As many prove a font sound for the rest of its file.
_MIN_AGREEMENT = 0.6  # OCR agrees this well even with small print, and a wrong encoding hardly at all.
_KNOWN_SCRIPT = 0.9  # The share of a text's letters that PP-OCR must know, to be able to judge it.
# For OCR to overrule text in another script, it must read a long line surely and nearly whole.
_OVERRULING_LETTERS, _OVERRULING_CONFIDENCE, _OVERRULING_SHARE = 12, 0.97, 0.7

_REMEMBERED_FONTS = 1024


class FontCheck:
    def __init__(self, ocr: PpOcr) -> None:
        self._ocr = ocr
        self._sound = deque[Font | None](maxlen=_REMEMBERED_FONTS)

    def trusted_lines(self, raster: Raster) -> list[Line]:
        """Leaves out every font whose longest line does not say what it shows."""
        unproved = defaultdict[Font | None, list[Line]](list)
        for line in raster.native_lines:
            if line.font not in self._sound:
                unproved[line.font].append(line)
        garbled = set()
        for font, lines in unproved.items():
            if _is_plainly_words(" ".join(line.text for line in lines)):
                self._sound.append(font)
                continue
            sample = _first_words(max(lines, key=lambda line: len(_fold(line.text))))
            is_garbled = _is_garbled(sample, raster.pixels, self._ocr)
            if is_garbled:
                garbled.add(font)
            elif is_garbled is False and len(_fold(sample.text)) >= _MIN_PROOF_LETTERS:
                self._sound.append(font)
        return [line for line in raster.native_lines if line.font not in garbled]


def _is_plainly_words(text: str) -> bool:
    """A wrong encoding gives none but short ones, by chance. So such text needs no OCR."""
    lexicon, words = Lexicon(text), {word.strip(string.punctuation) for word in text.split()}
    words = {word for word in words if len(word) >= _MIN_JUDGED_LETTERS and not NUMBER.fullmatch(word)}
    known = sum(len(word) for word in words if word in lexicon)
    return known >= max(_MIN_PROOF_LETTERS, _MIN_AGREEMENT * sum(map(len, words)))


def _first_words(line: Line) -> Line:
    """A short line, or a right-to-left one, stays whole."""
    text = " ".join(line.text.split()[:_SAMPLE_WORDS])
    letters = len(text.replace(" ", ""))
    if not _MIN_SAMPLE_LETTERS <= letters < len(line.places) or line.places[letters] < line.places[0]:
        return line
    share = (line.places[letters - 1] + line.places[letters]) / 2
    return Line(text, 1, part_of(line.corners, 0, share), [])


def _is_garbled(line: Line, pixels: Pixels, ocr: PpOcr) -> bool | None:
    """None if OCR cannot tell."""
    claimed = _fold(line.text)
    if len(claimed) < _MIN_JUDGED_LETTERS:
        return None
    ocr_line = ocr.read(pixels.array, line.corners)
    shown = _fold(ocr_line.text)
    if SequenceMatcher(None, claimed, shown, autojunk=False).ratio() >= _MIN_AGREEMENT:
        return False
    if sum(letter in ocr.alphabet for letter in claimed) >= _KNOWN_SCRIPT * len(claimed):
        return True
    is_sure = len(claimed) >= _OVERRULING_LETTERS and ocr_line.confidence >= _OVERRULING_CONFIDENCE
    return (is_sure and len(shown) >= _OVERRULING_SHARE * len(claimed)) or None


def _fold(text: str) -> str:
    """Removes what OCR is unsure of: case, spaces and the length of a dotted line."""
    return re.sub(r"([\W_])\1+", r"\1", "".join(unicodedata.normalize("NFKC", text).lower().split()))
