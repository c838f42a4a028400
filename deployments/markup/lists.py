"""Readers copy a list's printed markers into its items, where a renderer would add its own beside them."""

import re
from typing import NamedTuple

from deployments.markup.tree import Tag

BULLETS = "•◦▪▫●○■‣⁃·►▶▸➢➤◆❖"

_BULLET = re.compile(rf"\s*(?:[{BULLETS}]\s*|[-–*]\s+)")
_NUMBER = re.compile(r"\s*([0-9]{1,4})[.)]\s+")
_ANY_MARKER = re.compile(r"\s*[(\[]?(?:[0-9][0-9.]*|[a-zA-Z]|[ivxIVX]+)[.)\]]\s")
_ROMAN = {"c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_MAX_ROMAN = 399  # The last that those numerals can spell.


def starts_item(text: str) -> bool:
    return bool(_BULLET.match(text) or _ANY_MARKER.match(text))


class _Opening(NamedTuple):
    """An item's first words, and where they are."""

    text: str
    parent: Tag
    place: int


def tidy_list(listing: Tag) -> None:
    """Leave `listing` as a `ul`, or as an `ol` that counts in digits, with no marker shown twice."""
    items = [tag for tag in listing.tags() if tag.name == "li"]
    openings = [opening for item in items if (opening := _opening(item))]
    numbers = [int(match[1]) for opening in openings if (match := _NUMBER.match(opening.text))]
    if numbers and numbers == list(range(numbers[0], numbers[0] + len(items))):
        listing.name, listing.attributes = "ol", {} if numbers[0] == 1 else {"start": str(numbers[0])}
        _strip(_NUMBER, openings)
    elif all(starts_item(opening.text) for opening in openings) or listing.name == "ul":
        listing.name, listing.attributes = "ul", {}
        _strip(_BULLET, openings)
    elif style := listing.attributes.get("type"):
        for number, item in enumerate(items, first_number(listing)):
            item.children.insert(0, f"{spell(number, style)}. ")
        listing.name, listing.attributes = "ul", {}


def first_number(listing: Tag) -> int:
    return int(listing.attributes.get("start", "1"))


def _opening(tag: Tag) -> _Opening | None:
    for place, child in enumerate(tag.children):
        if isinstance(child, str) and child.strip():
            return _Opening(child, tag, place)
        if isinstance(child, Tag) and (opening := _opening(child)):
            return opening
    return None


def _strip(marker: re.Pattern[str], openings: list[_Opening]) -> None:
    for text, parent, place in openings:
        if match := marker.match(text):
            parent.children[place] = text[match.end() :]


def spell(number: int, style: str) -> str:
    letters = ""
    if style.lower() == "a":
        while number > 0:
            number, letter = divmod(number - 1, 26)
            letters = chr(ord("a") + letter) + letters
    elif number > _MAX_ROMAN:
        return str(number)
    else:
        for numeral, value in _ROMAN.items():
            count, number = divmod(number, value)
            letters += numeral * count
    return letters.upper() if style.isupper() else letters
