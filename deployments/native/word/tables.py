"""Word's tables, cut between rows where a page ends."""

from collections.abc import Callable, Iterator
from itertools import takewhile

from deployments.native.content import Item
from deployments.native.elements import Element, local_name
from deployments.native.grid import HtmlCell, cell_html, grid_html
from deployments.native.word.pieces import Break, Piece, text_and_rest, unheaded
from deployments.native.word.styles import W, is_on, value

ReadBlocks = Callable[[Element], Iterator[Piece]]

_MAX_COLUMNS = 63  # Word's own limit.
_WRAPPERS = ("sdt", "sdtContent", "customXml", "ins", "moveTo")


def table(element: Element, blocks: ReadBlocks) -> Iterator[Piece]:
    rows = [row for row in _children(element, "tr") if row.find(f"{W}trPr/{W}del") is None]
    if len(rows) == 1 and len(cells := list(_children(rows[0], "tc"))) == 1:
        yield from blocks(cells[0])  # It is only a frame around some paragraphs.
        return
    repeated = sum(1 for _ in takewhile(lambda row: is_on(row.find(f"{W}trPr/{W}tblHeader")), rows))
    is_nested = next(element.iterancestors(f"{W}tc"), None) is not None
    grid: list[list[HtmlCell | None]] = []
    start = 0
    following: list[Piece] = []

    def cut(end: int) -> Iterator[Piece]:
        """The rows of one page, then their pictures and notes."""
        nonlocal start
        if end > start:
            header = grid[:repeated] if start else grid[: min(repeated or 1, end)]
            yield Item("Table", grid_html(header, grid[max(start, len(header)) : end]), is_carried_on=start > 0)
        yield from following
        following.clear()
        start = end

    overruns = 0
    for index, row in enumerate(rows):
        follows_overrun = overruns > 0
        places, rest, starts_page, overruns = _row(row, grid[-1] if grid else [], blocks)
        starts_page = starts_page and not follows_overrun  # Word stores a row's break again in the next row.
        if starts_page and not is_nested:
            yield from cut(index)
            yield Break.BEFORE
        grid.append(places)
        following += rest
        if overruns and not is_nested:
            yield from cut(index + 1)
            yield from [Break.WITHIN] * overruns
        if is_nested:
            following += [Break.WITHIN] * (starts_page + overruns)
    yield from cut(len(rows))


def _row(
    row: Element, above: list[HtmlCell | None], blocks: ReadBlocks
) -> tuple[list[HtmlCell | None], list[Piece], bool, int]:
    """Its places in the grid, what must follow the table, whether it starts a page, and how many it runs on to."""
    places: list[HtmlCell | None] = [None] * _columns(value(row.find(f"{W}trPr"), "gridBefore"), 0)
    following: list[Piece] = []
    starts_page, overruns = False, 0
    for element in _children(row, "tc"):
        properties = element.find(f"{W}tcPr")
        if element.find(f"{W}tcPr/{W}cellDel") is not None:
            continue
        pieces = list(blocks(element))
        if pieces and isinstance(pieces[0], Break) and (starts_page or not any(places)):
            starts_page, pieces = True, pieces[1:]
        text, rest = text_and_rest(pieces)
        following += [piece for piece in rest if not isinstance(piece, Break)]
        overruns = max(overruns, sum(isinstance(piece, Break) for piece in rest))  # Each cell stores the same break.
        html = cell_html(map(unheaded, text))
        cell = None
        if _continues(properties, "vMerge") and len(places) < len(above):
            cell = above[len(places)]
        elif _continues(properties, "hMerge") and places:
            cell = places[-1]
        if cell and html:
            cell.html += f"<br>{html}"
        places += [cell or HtmlCell(html)] * _columns(value(properties, "gridSpan"), 1)
    return places, following, starts_page, overruns


def _continues(properties: Element, merge: str) -> bool:
    return properties is not None and properties.find(W + merge) is not None and value(properties, merge) != "restart"


def _columns(stated: str | None, least: int) -> int:
    return min(max(int(stated or least), least), _MAX_COLUMNS)


def _children(parent: Element, name: str) -> Iterator[Element]:
    for child in parent:
        if local_name(child) == name:
            yield child
        elif local_name(child) in _WRAPPERS:
            yield from _children(child, name)
