"""The numbers in a text, however they are written. Babel says which groupings of digits are numbers at all."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache

import regex
from babel.numbers import parse_decimal

from deployments.core.lines.aligner import Span

_LOCALES = ("en", "de", "en_IN")  # 1,234.5 and 1.234,5 and 1,23,456.7
_SPACERS = " \u00a0\u2009\u202f'’"
# All the digits that belong together, so that no number is found within another.
_NUMBER = regex.compile(
    rf"\d{{1,3}}(?:[{_SPACERS}]\d{{3}}(?!\d))+(?:[.,]\d+)*|\d+(?:[.,]\d+)*|(?<![\w.,])\.\d+(?:[.,]\d+)*"
)
_MAX_LENGTH = 28  # `Decimal` rounds past this many digits.
_CURRENCY = r"(?:\p{Sc}|[A-Z]{2,3})"
_MINUS_BEFORE = regex.compile(rf"(?<![\w-])[-−–](?:{_CURRENCY} ?)?$|− $")
_MINUS_AFTER = regex.compile(r"[-−](?![\w-])")
# A dash may be a minus, and accountants' brackets may be ordinary ones.
_PERHAPS_BEFORE = regex.compile(rf"(?:(?<!\d)[-−–(]|[△▲]) ?(?:{_CURRENCY} ?)?$")
_PERHAPS_AFTER = regex.compile(r" ?(?:CR\b|DR\b|[-−–](?! ?\w))")
_PERCENT = re.compile(r"\s?%")
_REACH = 6  # Characters from a sign to its digits, with a currency between.


def amounts_in(text: str) -> Iterator[tuple[Decimal, Span]]:
    """Each that a place may mean: `1.256` is over a thousand in German, and `19%` is also 0.19."""
    for match in _NUMBER.finditer(text):
        start, end = match.span()
        before, percent = text[max(start - _REACH, 0) : start], _PERCENT.match(text, end)
        if minus := _MINUS_BEFORE.search(before):
            signs, start = [-1], start - len(minus[0])
        elif _MINUS_AFTER.match(text, end) and not match[0].isdecimal():
            signs, end = [-1], end + 1
        else:
            signs = [1, -1] if _PERHAPS_BEFORE.search(before) or _PERHAPS_AFTER.match(text, end) else [1]
        for amount in {sign * size for sign in signs for size in _sizes(match[0])}:
            yield amount, (start, end)
            if percent:
                yield amount / 100, (start, percent.end())


@lru_cache(4096)
def _sizes(printed: str) -> set[Decimal]:
    if len(printed) > _MAX_LENGTH:
        return set()
    digits = re.sub(r"\d", lambda digit: str(int(digit[0])), re.sub(f"[{_SPACERS}]", "", printed))
    if re.fullmatch(r"\d*\.\d\d?|\d+", digits):  # Babel would refuse the zeros of `007` and `09.50`.
        return {Decimal(digits)}
    sizes = set()
    for locale in _LOCALES:
        with suppress(ValueError, ArithmeticError):
            sizes.add(parse_decimal(digits, locale, strict=True))
    return sizes
