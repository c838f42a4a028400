"""The languages that PP-OCR lacks, by Tesseract's names for them."""

import re

from deployments.core.raster import Line
from deployments.embedded.directions import SURE

# These are tried on a page that PP-OCR cannot read. Any other is used only if `languages` names it.
_CANDIDATES = """
rus ukr bul srp kaz ell hye kat ara fas urd heb hin mar nep ben guj pan ori tam tel kan mal sin
tha lao khm mya bod amh kor vie
"""
CANDIDATES = _CANDIDATES.split()
BETTER_IN_PP_OCR = ("eng", "chi_sim", "chi_tra", "jpn")

# PP-OCR knows some of these languages' letters, and drops the others at full confidence.
_SIGNS = {"vie": re.compile("[ơưƠƯ]"), "ell": re.compile("[α-ωΑ-Ω]{3}")}


def half_read(text: str) -> list[str]:
    """The language of each sign, in PP-OCR's reading, that letters are missing."""
    return [language for language, sign in _SIGNS.items() for _ in sign.finditer(text)]


def is_doubtful(line: Line) -> bool:
    """Whether PP-OCR's reading suggests a language that it lacks."""
    return line.confidence < SURE or bool(half_read(line.text))


def package(language: str) -> str:
    """Debian's and Ubuntu's."""
    return f"tesseract-ocr-{language.replace('_', '-')}"
