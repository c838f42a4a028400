"""Plain English, which Tesseract reads in a quarter of PP-OCR's time.

It misreads accents, signs and digits with high scores, so a line is taken from it only if every word is beyond doubt.
"""

import re

from deployments.core.lexicon import word_list
from deployments.embedded.ocr.tesseract import Word

_WORD = re.compile(r"""[("“]?([A-Za-z]+(?:[-—][A-Za-z]+)*)(?:['’](?:s|t|d|m|re|ve|ll))?[-.,;:!?]?["”)]?[.,;:]?""")
_MIN_SCORE = 80  # For a word of the word list, which is seldom another word misread.
_MIN_NAME_SCORE = 92  # For a capitalised word that is not in it.
_MIN_UNLISTED_SCORE = 95  # For any other, such as a British spelling. A word with a wrong letter scores less.


def plain_share(words: list[Word]) -> float:
    return sum(map(_is_plain, words)) / (len(words) or 1)


def _is_plain(word: Word) -> bool:
    if not (match := _WORD.fullmatch(word.text)):
        return False
    parts = re.split("[-—]", match[1])
    if all(map(_is_listed, parts)):
        return word.score >= _MIN_SCORE
    if len(match[1]) == 1 or not match[1][1:].islower() or "ii" in match[1]:  # That is how it reads an ü.
        return False
    return word.score >= (_MIN_NAME_SCORE if match[1].istitle() else _MIN_UNLISTED_SCORE)


def _is_listed(part: str) -> bool:
    """A lone letter may be a bullet or a box."""
    if len(part) == 1:
        return part in "aAI"
    return (part[1:].islower() or part.isupper()) and part.lower() in word_list("en")
