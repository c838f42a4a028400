"""What the three formats are read into: pages of items, which become blocks when a page is asked for."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from deployments.core.geometry import Size
from deployments.markup.sanitize import element
from deployments.results import Box, Label, NoticeCode


@dataclass(frozen=True, slots=True)
class TabbedLine:
    """A line that may be a row of a table. Its empty cells are not kept."""

    texts: list[str]
    cells: list[str]  # The same, as HTML.
    stops: list[int]  # Its paragraph's tab stops.
    places: list[int]  # The stop at which each cell stands, if that is known.


@dataclass(frozen=True, slots=True)
class Item:
    label: Label
    html: str = ""
    box: Box | None = None  # None for the whole page.
    picture: int | None = None  # Its number among the file's `Pictures`.
    is_comment: bool = False
    is_carried_on: bool = False  # It is the rest of a table that the page before has cut.
    lines: tuple[TabbedLine, ...] = ()  # Of a paragraph that has tabs.


@dataclass(frozen=True, slots=True)
class ListItem:
    level: int
    marker: str  # Its number as it is shown, or nothing for a bullet.
    html: str
    list_id: str = ""


@dataclass(frozen=True, slots=True)
class Omission:
    """Something that is in the file and not in the result."""

    message: str
    code: NoticeCode = "missing_text"


@dataclass(frozen=True)
class PageContent:
    size: Size
    pieces: list[Item | Omission]


LazyPage = Callable[[], PageContent]  # So that a workbook's values are formatted only for the pages asked for.


def comment(author: str | None, lines: Iterable[str], box: Box | None = None, about: str = "") -> Item:
    """Worded as a PDF's comments are."""
    opening = " ".join(filter(None, ["Comment", about and f"on {about}", author and f"by {author}"]))
    text = f"{opening}: " + "\n".join(lines).strip()
    paragraphs = "".join(element("p", line) for line in text.splitlines() if line.strip())
    return Item("Footnote", f"<blockquote>{paragraphs}</blockquote>", box, is_comment=True)


def with_lists(pieces: Iterable[Item | ListItem | Omission]) -> Iterator[Item | Omission]:
    """Each run of list items becomes one item. The notes that fall within it follow it."""
    run: list[ListItem] = []
    notes: list[Item] = []
    for piece in [*pieces, None]:
        if isinstance(piece, ListItem):
            run.append(piece)
        elif isinstance(piece, Omission):
            yield piece
        elif piece and run and piece.label == "Footnote":
            notes.append(piece)
        else:
            yield from (Item("ListGroup", html) for html in _lists(run))
            yield from filter(None, [*notes, piece])
            run, notes = [], []


def _lists(items: list[ListItem]) -> Iterator[str]:
    """Markers are written into the items, as readers do. Sanitising makes an `ol` of a list that counts in digits."""
    families: list[tuple[ListItem, list[ListItem]]] = []
    for item in items:
        if families and item.level > families[-1][0].level:
            families[-1][1].append(item)
        else:
            families.append((item, []))
    for _, siblings in groupby(families, lambda family: family[0].marker and f"numbered {family[0].list_id}"):
        entries = (f"<li>{item.marker or '•'} {item.html}{''.join(_lists(below))}</li>" for item, below in siblings)
        yield f"<ul>{''.join(entries)}</ul>"
