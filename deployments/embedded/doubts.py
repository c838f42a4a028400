"""The numbers and words that OCR was unsure of, and print within a line that it passed over."""

import dataclasses
import re
from collections.abc import Iterator

from deployments.core.lexicon import Lexicon
from deployments.core.lines.printed import WORD, part_of
from deployments.core.raster import Line, Raster
from deployments.results import Box, Notice

# On real receipts and forms, these point at three in four wrong numbers, and at one in twenty right ones.
_SURE_DIGIT, _SURE_LETTER, _SURE_SIGN = 0.9, 0.8, 0.5
_CORE = re.compile(r"\w(?:.*\w)?")  # A word without the signs around it.
# PP-OCR is sure of wrong fractions, and of Greek words with Latin letters in place of those that it lacks.
_SUSPECT = re.compile("[¼-¾⅐-⅞]|[α-ω][a-zà-ž]+[α-ω]|[A-Za-z][α-ω]{2}")


def doubts(lines: list[Line], raster: Raster) -> Iterator[Notice]:
    lexicon = Lexicon(" ".join(line.text for line in lines))
    for line in lines:
        first = 0
        for word in WORD.findall(line.text) if line.confidences else ():
            own = slice(first, first := first + len(word))
            if _is_unsure(word, line.confidences[own], lexicon):
                half = min(line.height / line.length, 1 / len(line.places)) / 2
                bbox = _box(line, min(line.places[own]) - half, max(line.places[own]) + half, raster)
                yield Notice(code="unsure", message=f"At {list(bbox)}, “{word}” may be misread.", bbox=bbox, text=word)
        if line.skipped:
            bbox = _box(line, *line.skipped, raster)
            message = f"At {list(bbox)}, print in the line “{line.text}” could not be read, and is left out."
            yield Notice(code="missing_text", message=message, bbox=bbox)


def _is_unsure(word: str, confidences: tuple[float, ...], lexicon: Lexicon) -> bool:
    if not (core := _CORE.search(word)) or (len(core[0]) > 1 and core[0].isalpha() and core[0] in lexicon):
        return False
    pairs = zip(core[0], confidences[core.start() : core.end()], strict=True)
    return bool(_SUSPECT.search(word)) or any(confidence < _sure(character) for character, confidence in pairs)


def _sure(character: str) -> float:
    return _SURE_DIGIT if character.isdigit() else _SURE_LETTER if character.isalpha() else _SURE_SIGN


def _box(line: Line, start: float, end: float, raster: Raster) -> Box:
    return raster.box_of(dataclasses.replace(line, corners=part_of(line.corners, start, end)))
