"""The alef before a lam-alef. MuPDF drops it as a second printing of the ligature's own, which it puts there."""

import math
import unicodedata
from functools import cached_property
from typing import Any

import pymupdf

ALEF = "\N{ARABIC LETTER ALEF}"

_SAME_PLACE = 0.1  # In ems, as MuPDF has it.


class Alefs:
    def __init__(self, page: pymupdf.Page) -> None:
        self._page = page

    def hidden_by(self, char: dict[str, Any], size: float) -> list[dict[str, Any]]:
        """The alef that is painted where `char`, an alef of no width, stands, if there is one."""
        return [alef for alef in self._painted if math.dist(alef["origin"], char["origin"]) < _SAME_PLACE * size][:1]

    @cached_property
    def _painted(self) -> list[dict[str, Any]]:
        """A trace leaves nothing out, but is slow."""
        chars = (char for span in self._page.get_texttrace() for char in span["chars"])
        return [
            {"c": ALEF, "origin": origin, "bbox": box}
            for code, glyph, origin, box in chars
            if glyph >= 0 and unicodedata.normalize("NFKC", chr(code)) == ALEF and not pymupdf.Rect(box).is_empty
        ]
