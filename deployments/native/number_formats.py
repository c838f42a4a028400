"""Excel's number formats, which charts use too."""

import re
from datetime import date, datetime
from typing import Any

from openpyxl.styles.numbers import is_date_format
from xlfmt import format_value

ISO_DATE = "yyyy-mm-dd"

_LITERAL = r'"[^"]*"|[\\_*].|\[[^\]]*\]'
_YEAR_OR_LITERAL = re.compile(rf"{_LITERAL}|general|e[+-]|(?P<code>g+|e+|y+|b{{2,}}|r+)", re.IGNORECASE)
_STOP_OR_LITERAL = re.compile(rf"{_LITERAL}|\.(?![0#?])")
_LOCALE = re.compile(r"\[\$-(?:(?P<hex>[0-9A-F]{1,8})|(?P<tag>[\w-]+)(?:,(?P<options>[0-9A-F]+))?)\]", re.IGNORECASE)
_JAPANESE, _TAIWANESE, _KOREAN, _BUDDHIST = 3, 4, 5, 7  # Excel's numbers for its calendars.
_LUNAR = (6, 8, 14, 17, 18, 19, 23)
_ERA_OF_LANGUAGE = {"411": _JAPANESE, "ja-jp": _JAPANESE, "404": _TAIWANESE, "zh-tw": _TAIWANESE}
_ERA_OF_LANGUAGE |= {"41e": _BUDDHIST, "th-th": _BUDDHIST}
# The first day of each, the year that is its first, and its names from the shortest.
_ERAS = {
    _JAPANESE: [
        (date(2019, 5, 1), 2019, ("R", "令", "令和")),
        (date(1989, 1, 8), 1989, ("H", "平", "平成")),
        (date(1926, 12, 25), 1926, ("S", "昭", "昭和")),
        (date(1912, 7, 30), 1912, ("T", "大", "大正")),
        (date.min, 1868, ("M", "明", "明治")),
    ],
    _TAIWANESE: [(date.min, 1912, ("民國", "民國", "中華民國"))],
    _KOREAN: [(date.min, -2332, ("단기", "단기", "단기"))],
    _BUDDHIST: [(date.min, -542, ("พ.ศ.", "พ.ศ.", "พ.ศ."))],
}


def formatted(value: Any, code: str, is_1904: bool) -> str:
    if type(value) is int and code == "General":
        return str(value)  # Excel would show a long account number as 1.23457E+14.
    try:
        if not isinstance(value, str):
            code = _with_era(value, _with_stops_escaped(code), is_1904)
        shown = format_value(value, _LOCALE.sub("", code), is_1904)  # The library may show a locale as a dollar sign.
    except (ArithmeticError, LookupError, TypeError, ValueError):
        return str(value)
    return str(value) if shown.startswith("###") else shown.strip()


def _with_stops_escaped(code: str) -> str:
    """The library drops the full stops of `dd.mm.yyyy`."""
    if "." not in code or not is_date_format(code):
        return code
    return _STOP_OR_LITERAL.sub(lambda found: r"\." if found[0] == "." else found[0], code)


def _with_era(value: Any, code: str, is_1904: bool) -> str:
    """The code with the era and its year written out, since the library knows only Western years."""
    calendar, language = _calendar_and_language(code)
    if calendar in _LUNAR or code.upper().startswith("B2"):
        return ISO_DATE  # The same day, in a form that nobody takes for that calendar's.
    codes = {found["code"][0].lower() for found in _YEAR_OR_LITERAL.finditer(code) if found["code"]}
    if not codes or (codes == {"y"} and calendar not in _ERAS):
        return code
    day = value.date() if isinstance(value, datetime) else date.fromisoformat(format_value(value, ISO_DATE, is_1904))
    own = calendar if calendar in _ERAS else _ERA_OF_LANGUAGE.get(language, _JAPANESE if "g" in codes else 0)

    def written(found: re.Match[str]) -> str:
        if not found["code"] or ((letter := found[0][0].lower()) == "y" and calendar not in _ERAS):
            return found[0]
        if not (eras := _ERAS.get(_BUDDHIST if letter == "b" else own)):
            return "yyyy" if letter == "e" else found[0]
        first_year, names = next((year, names) for start, year, names in eras if start <= day)
        year, length = day.year - first_year + 1, len(found[0])
        if letter == "g":
            return f'"{names[min(length, 3) - 1]}"'
        if year == 1 and "gannen" in code:
            return '"元"'
        digits = f"{year:0{min(length, 2)}}"
        is_cut = found[0].lower() in ("bb", "yy") and own != _TAIWANESE
        return f'"{digits[-2:] if is_cut else digits}"'

    return _YEAR_OR_LITERAL.sub(written, code)


def _calendar_and_language(code: str) -> tuple[int, str]:
    """From `[$-1070000]` or `[$-th-TH,107]`."""
    if not (locale := _LOCALE.search(code)):
        return 0, ""
    if locale["hex"]:
        options, language = divmod(int(locale["hex"], 16), 0x10000)
        return options & 0x7F, f"{language:x}"
    return int(locale["options"] or "0", 16) & 0x7F, locale["tag"][:5].lower()
