"""What a Word document's text is read into, before it is cut into pages."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto

from deployments.native.content import Item, ListItem, Omission, with_lists
from deployments.native.elements import Element

PAGE_NUMBER = "page-number"  # An element that stands for it until the page is known. It holds the number's format.


class Break(Enum):
    TYPED = auto()  # Always begins a page.
    BEFORE = auto()  # What follows is at the top of a page, which a typed break may have begun already.
    WITHIN = auto()  # The paragraph or row before this ran on to a new page.


@dataclass(frozen=True)
class SectionEnd:
    properties: Element


@dataclass(frozen=True)
class Note:
    """It goes to the foot of its page."""

    item: Item


Piece = Item | ListItem | Omission | Break | SectionEnd | Note


def text_and_rest(pieces: Iterable[Piece]) -> tuple[list[Item], list[Piece]]:
    """What can stand within a cell or a note, and what must follow it."""
    text: list[Item | ListItem] = []
    rest: list[Piece] = []
    for piece in pieces:
        if isinstance(piece, ListItem) or (isinstance(piece, Item) and piece.html and not piece.is_comment):
            text.append(piece)
        else:
            rest.append(piece)
    return [item for item in with_lists(text) if isinstance(item, Item)], rest


def unheaded(item: Item) -> Item:
    """A heading's style in a cell or a margin is for its looks."""
    is_heading = item.label == "SectionHeader"
    return replace(item, html=f"<p>{item.html[len('<h1>') : -len('</h1>')]}</p>") if is_heading else item
