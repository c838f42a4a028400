"""Readers copy a list's printed markers into its items, where a renderer would add its own beside them."""

import re

from bs4 import NavigableString, Tag

BULLETS = "•◦▪▫●○■‣⁃·"

_BULLET = re.compile(rf"\s*(?:[{BULLETS}]\s*|[-–*]\s+)")
_NUMBER = re.compile(r"\s*([0-9]{1,4})[.)]\s+")
_ANY_MARKER = re.compile(r"\s*[(\[]?(?:[0-9][0-9.]*|[a-zA-Z]|[ivxIVX]+)[.)\]]\s")
_ROMAN = {"c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def starts_item(text: str) -> bool:
    return bool(_BULLET.match(text) or _ANY_MARKER.match(text))


def tidy_list(listing: Tag) -> None:
    """Leave `listing` as a `ul`, or as an `ol` that counts in digits, with no marker shown twice."""
    items = listing.find_all("li", recursive=False)
    openings = [text for item in items if (text := item.find(string=re.compile(r"\S")))]
    numbers = [int(match[1]) for text in openings if (match := _NUMBER.match(text))]
    if numbers and numbers == list(range(numbers[0], numbers[0] + len(items))):
        listing.name, listing.attrs = "ol", {} if numbers[0] == 1 else {"start": str(numbers[0])}
        _strip(_NUMBER, openings)
    elif all(starts_item(text) for text in openings) or listing.name == "ul":
        listing.name, listing.attrs = "ul", {}
        _strip(_BULLET, openings)
    elif style := str(listing.get("type", "")):
        for number, item in enumerate(items, first_number(listing)):
            item.insert(0, f"{_spell(number, style)}. ")
        listing.name, listing.attrs = "ul", {}


def first_number(listing: Tag) -> int:
    return int(str(listing.get("start", "1")))


def _strip(marker: re.Pattern[str], openings: list[NavigableString]) -> None:
    for text in openings:
        if match := marker.match(text):
            text.replace_with(text[match.end() :])


def _spell(number: int, style: str) -> str:
    letters = ""
    if style.lower() == "a":
        while number > 0:
            number, letter = divmod(number - 1, 26)
            letters = chr(ord("a") + letter) + letters
    else:
        for numeral, value in _ROMAN.items():
            count, number = divmod(number, value)
            letters += numeral * count
    return letters.upper() if style.isupper() else letters
