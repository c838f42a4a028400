"""Tesseract, for single lines. The library comes with Sunray, and each language's data from the system."""

import os
import re
import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps
from tesserocr import OEM, PSM, RIL, PyTessBaseAPI, iterate_level

from deployments.core.raster import Corners, Line
from deployments.embedded.ocr.crops import Array, crop
from deployments.markup.direction import is_rtl

# Tesseract's scores, and PP-OCR's confidence for text that is as often right. Warnings go by the latter.
_SCORES, _CONFIDENCES = (0, 30, 70, 82, 96), (0, 0.5, 0.88, 0.93, 0.99)
_MAX_LOADED = 32  # Languages, counted once for each thread. Each takes some 15 MB.
_SPACE = 0.15  # In heights of a line. A space between words is at least this wide.
_BY_SYLLABLE = ("kor", "tha", "lao", "khm", "mya")  # Tesseract puts a space after each, unless told to measure gaps.
_DIRECTION_MARKS = re.compile("[\u200e\u200f]")
# Tesseract writes this Thai vowel in two parts, which no search would find.
_SARA_AM = re.compile("\u0e4d([\u0e48-\u0e4b]?)\u0e32")


class Word(NamedTuple):
    text: str
    score: float  # From 0 to 100.
    start: float  # How far along the line, from 0 to 1.
    end: float

    @property
    def places(self) -> list[float]:
        places = self.start + (np.arange(len(self.text)) + 0.5) * (self.end - self.start) / len(self.text)
        return list(map(float, places[::-1] if is_rtl(self.text) else places))


class Tesseract:
    def __init__(self) -> None:
        debians = sorted(Path("/usr/share/tesseract-ocr").glob("*/tessdata"))
        self._folder = os.environ.get("TESSDATA_PREFIX") or str(debians[-1] if debians else "/usr/share/tessdata")
        self.installed = {path.stem for path in Path(self._folder).glob("*.traineddata")} - {"osd", "equ"}

    def read(self, image: Array, corners: Corners, languages: Sequence[str]) -> tuple[Line, list[Word]]:
        """A word that the first language reads badly is tried in the others."""
        strip = _dark_on_light(crop(image, corners))
        api = _api(self._folder, "+".join(languages), threading.get_ident())
        api.SetImageBytes(strip.tobytes(), strip.width, strip.height, 1, strip.width)
        if not (api.Recognize() and (text := _cleaned(api.GetUTF8Text()))):
            return Line("", 0, corners, []), []
        words = []
        for word in iterate_level(api.GetIterator(), RIL.WORD):
            if (box := word.BoundingBox(RIL.WORD)) and (letters := _cleaned(word.GetUTF8Text(RIL.WORD))):
                start, end = box[0] / strip.width, box[2] / strip.width
                words.append(Word(letters.replace(" ", ""), word.Confidence(RIL.WORD), start, end))
        words = list(_as_written(text, _apart(words, gap=_SPACE * strip.height / strip.width)))
        return line_of(words, corners), words


def line_of(words: list[Word], corners: Corners) -> Line:
    score = fmean([word.score for word in words], [len(word.text) for word in words]) if words else 0
    places = [place for word in words for place in word.places]
    confidence, *each = np.interp([score] + [word.score for word in words for _ in word.text], _SCORES, _CONFIDENCES)
    return Line(" ".join(word.text for word in words), float(confidence), corners, places, confidences=tuple(each))


@lru_cache(_MAX_LOADED)
def _api(folder: str, languages: str, _thread: int) -> PyTessBaseAPI:
    variables = {
        "debug_file": os.devnull,
        "tessedit_do_invert": "0",  # Or each doubtful line is read again as a negative.
        "preserve_interword_spaces": str(int(languages.startswith(_BY_SYLLABLE))),
    }
    return PyTessBaseAPI(folder, languages, PSM.RAW_LINE, oem=OEM.LSTM_ONLY, variables=variables)


def _apart(words: list[Word], gap: float) -> list[Word]:
    """Tesseract often gives a word a box that runs on to the end of the line."""
    starts = sorted(word.start for word in words)
    limits = {start: max(start, following - gap) for start, following in pairwise(starts)}
    return [word._replace(end=min(word.end, limits.get(word.start, 1))) for word in words]


def _as_written(text: str, pieces: list[Word]) -> Iterator[Word]:
    """The words of `text`. Tesseract's own are syllables in some scripts, and run backwards in others."""
    owners = (piece for piece in pieces for _ in piece.text)
    for word in text.split():
        own = [next(owners, pieces[-1]) for _ in word]
        start, end = min(piece.start for piece in own), max(piece.end for piece in own)
        yield Word(_SARA_AM.sub("\\1\u0e33", word), fmean(piece.score for piece in own), start, end)


def _dark_on_light(strip: Image.Image) -> Image.Image:
    grey = strip.convert("L")
    tones = np.asarray(grey)
    return ImageOps.invert(grey) if np.median(tones) < tones.mean() else grey


def _cleaned(text: str) -> str:
    return " ".join(_DIRECTION_MARKS.sub("", text).replace("\N{MICRO SIGN}", "\N{GREEK SMALL LETTER MU}").split())
