"""The numbers that headings begin with."""

import re
from typing import NamedTuple

# From the outermost in. Each is in a few languages.
_DIVISIONS = (
    "part|teil|partie|parte|book|часть|部|編|编",
    "chapter|kapitel|chapitre|cap[ií]tulo|capitolo|appendix|annex|anhang|annexe|глава|章",
    "section|abschnitt|item|节|節",
    "article|artikel|art[ií]culo|art\\.|§|статья|条|條",
)
_ROMAN = "(?=[IVXL])L?X{0,3}(?:IX|IV|V?I{0,3})"
_CHINESE = "[一二三四五六七八九十百]{1,5}"
_NAMED = [
    re.compile(rf"(?i:{names}) ?(?:\d{{1,3}}[A-Z]?|{_ROMAN}|[A-Z])\b(?!\.\d)|第 ?(?:\d+|{_CHINESE}) ?(?:{names})")
    for names in _DIVISIONS
]
_DECIMAL = re.compile(r"(\d{1,2}|[A-Z](?=\.\d))((?:[.-]\d{1,2}){0,5})(?:\. ?| |、)(?=\D)")
_DEEP_DECIMAL = re.compile(r"(\d{1,2})((?:\.\d{1,2}){2,5})\.? ")  # This is no amount, so a year may follow it.
_SCHEMES = {
    "roman": re.compile(rf"({_ROMAN})[.)] "),
    "capital": re.compile(r"([A-Z])[.)] "),
    "letter": re.compile(r"\(?([a-z])[.)] "),
    "bracketed": re.compile(r"[(（]?(\d{1,2})[)）]"),
    "chinese": re.compile(rf"({_CHINESE})、"),
    "bracketed chinese": re.compile(rf"[(（]({_CHINESE})[)）]"),
}


class Number(NamedTuple):
    scheme: str
    depth: int  # Within the scheme, from 1: that of 4.2 is 2, and a chapter is deeper than a part.
    parts: tuple[str, ...]
    length: int  # Of its text.

    def follows(self, other: "Number") -> bool:
        """Whether it can be the next heading's number: 4.3, 4.2.1 or 5 after 4.2, or C after B."""
        if self.scheme != other.scheme or not self.parts:
            return False
        *stem, last = self.parts
        if self.depth == other.depth + 1:
            return tuple(stem) == other.parts and last == "1"
        return (
            tuple(stem) == other.parts[: len(stem)]
            and self.depth <= other.depth
            and last == _next(other.parts[len(stem)])
        )


def number_of(text: str) -> Number | None:
    for depth, named in enumerate(_NAMED, 1):
        if match := named.match(text):
            return Number("named", depth, (), match.end())
    if match := _DECIMAL.match(text) or _DEEP_DECIMAL.match(text):
        parts = (match[1], *re.findall(r"\d+", match[2]))
        parts = parts[:-1] if len(parts) > 1 and parts[-1] == "0" else parts  # Some reports write 4.0 for 4.
        return Number("decimal", len(parts), parts, match.end())
    for scheme, pattern in _SCHEMES.items():
        if match := pattern.match(text):
            return Number(scheme, 1, (match[1],), match.end())
    return None


def _next(part: str) -> str:
    return str(int(part) + 1) if part.isdecimal() else chr(ord(part[-1]) + 1)
