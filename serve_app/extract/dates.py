"""The dates in a text, however they are written. The names of the months are Babel's."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import cache

import regex
from babel.dates import get_month_names

from deployments.core.lines.aligner import Span

_LANGUAGES = (
    *("ar", "bg", "ca", "cs", "da", "de", "de_AT", "el", "en", "en_GB", "es", "et", "fi", "fr", "he", "hi", "hu", "id"),
    *("it", "lt", "lv", "ms", "nb", "nl", "pl", "pt", "ro", "ru", "sk", "sl", "sv", "tr", "uk"),
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º|°)?"
_MONTH = r"(?P<month>\d\d?)"
_NAME = r"(?<!\p{L})(?P<month>\p{L}[\p{L}\p{M}]{2,14})(?!\p{L})"
_YEAR, _FULL_YEAR = r"(?P<year>\d{4}|\d\d(?![:.]\d))", r"(?P<year>\d{4})"
_GAP = r"[^\w\t]{0,3}(?:(?:day of|of|del?) )?"
_FORMS = [
    regex.compile(rf"(?<!\d[./]?){form}(?![./]?\d)", regex.IGNORECASE)
    for form in (
        rf"{_DAY} ?(?P<mark>[./-]) ?{_MONTH} ?(?P=mark) ?{_YEAR}",
        rf"{_MONTH} ?(?P<mark>[/-]) ?{_DAY} ?(?P=mark) ?{_YEAR}",  # Nobody puts the month first with full stops.
        rf"{_FULL_YEAR} ?[./年년-] ?{_MONTH} ?[./月월-] ?{_DAY}[日일]?",
        rf"{_FULL_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_DAY}{_GAP}{_NAME}{_GAP}{_YEAR}",
        rf"{_NAME}{_GAP}{_DAY}(?:, ?|\s){_YEAR}",
        rf"{_FULL_YEAR}{_GAP}{_NAME}{_GAP}{_DAY}",
    )
]
_ISO = re.compile(r"(\d{4}-\d\d-\d\d)(?:T00:00(?::00(?:\.0+)?)?(?:Z|\+00:00)?)?")


def as_date(value: str) -> date | None:
    """If it is one in JSON's way. Midnight is what a model adds where it must give a time."""
    with suppress(ValueError):
        return date.fromisoformat(match[1]) if (match := _ISO.fullmatch(value)) else None
    return None


def dates_in(text: str) -> Iterator[tuple[date, Span]]:
    """Each that a place may mean: `06/10/13` is in June or October, of 1913 or 2013."""
    for form in _FORMS:
        for match in form.finditer(text, overlapped=True):
            month, year = match["month"], int(match["year"])
            months = {int(month)} if month.isdecimal() else _months().get(month.casefold(), set())
            years = [year] if len(match["year"]) > len("YY") else [1900 + year, 2000 + year]
            for meant in [(each, number, int(match["day"])) for each in years for number in months]:
                with suppress(ValueError):
                    yield date(*meant), match.span()


@cache
def _months() -> dict[str, set[int]]:
    months = defaultdict(set)
    for language in _LANGUAGES:
        for width in ("wide", "abbreviated"):
            for context in ("format", "stand-alone"):
                for number, name in get_month_names(width, context, language).items():
                    months[name.casefold().split()[-1].rstrip(".")].add(number)
    return dict(months)
