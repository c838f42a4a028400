"""Excel. A page is up to `ROWS_PER_PAGE` rows of one sheet, and a box is counted in cells."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import IO
from zipfile import ZipFile

from openpyxl.utils.cell import range_boundaries

from deployments.errors import Refusal
from deployments.markup.sanitize import element
from deployments.native.content import Item, LazyPage, Omission, PageContent
from deployments.native.elements import TRUE, R
from deployments.native.excel.attachments import Part, Placed, comments, drawings
from deployments.native.excel.controls import read_controls
from deployments.native.excel.margins import margin
from deployments.native.excel.sheet import Sheet, shared_strings
from deployments.native.excel.tables import Grid, Layout, Table, count_header_rows
from deployments.native.excel.values import Styles
from deployments.native.grid import grid_html
from deployments.native.limits import MAX_CELLS
from deployments.native.package import with_repairs
from deployments.native.pictures import Pictures
from deployments.native.symbols import with_unknown_marked
from deployments.results import Box

ROWS_PER_PAGE = 100  # Besides headers. About as much text as two printed pages.
MAX_CHARACTERS = 200_000_000  # A long text is stored once, however many cells show it.
_MAX_NAMED_CELLS = 5  # In one warning.


@dataclass
class _Page:
    first_row: int
    tables: list[tuple[int, Callable[[], Item]]] = field(default_factory=list)  # Each with its first row.
    others: list[Placed] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    unvalued: list[str] = field(default_factory=list)  # The cells whose formulas have no stored value.


@with_repairs
def read(stream: IO[bytes], pictures: Pictures) -> list[LazyPage]:
    archive = ZipFile(stream)
    [book] = Part(archive, "", {}).parts("officeDocument")
    root = book.xml()
    is_1904 = any(each.get("date1904") in TRUE for each in root.iterfind("{*}workbookPr"))
    styles = Styles(next((part.xml() for part in book.parts("styles")), root.makeelement("none")), is_1904)
    strings = [text for part in book.parts("sharedStrings") for text in shared_strings(archive.open(part.path))]
    people = {each.get("id"): each.get("displayName") for part in book.parts("person") for each in part.xml()}
    entries = {entry.get(f"{R}id"): entry for entry in root.iterfind("{*}sheets/{*}sheet")}
    hidden = [entry for entry in entries.values() if entry.get("state", "visible") != "visible"]
    left_out = [
        (0, Omission(f"The sheet “{entry.get('name')}” is hidden, and was left out.", "left_out")) for entry in hidden
    ]
    pages: list[LazyPage] = []
    cells = characters = 0
    for id, entry in entries.items():
        if id in book and entry.get("state", "visible") == "visible":
            part = book.part(id)
            with archive.open(part.path) as xml:
                sheet = Sheet(entry.get("name", ""), xml, strings, styles, part)
            controls = list(read_controls(sheet, part))
            layout = Layout(sheet, [range_boundaries(table.xml().get("ref")) for table in part.parts("table")])
            tables = list(layout.tables())
            if (cells := cells + sum(table.area for table in tables)) > MAX_CELLS:
                raise Refusal("file_too_large", f"The workbook's tables have more than {MAX_CELLS:,} cells.")
            if (characters := characters + sheet.characters) > MAX_CHARACTERS:
                raise Refusal("file_too_large", f"The workbook's cells hold more than {MAX_CHARACTERS:,} characters.")
            others = [
                *sheet.omissions,
                *controls,
                *drawings(part, pictures),
                *comments(part, people),
                *([] if pages else left_out),
            ]
            pages += _pages(sheet, layout, tables, others)
    return pages


def _pages(sheet: Sheet, layout: Layout, tables: list[Table], others: list[Placed]) -> Iterator[LazyPage]:
    pages = [_Page(0)]
    lowest = 0  # A table that stands beside another is read after it, wherever it begins.
    for table in tables:
        grid = layout.grid(table)
        start = headers = count_header_rows(table, grid)
        while start < len(grid):
            if len(pages[-1].rows) == ROWS_PER_PAGE:
                pages.append(_Page(max(pages[-1].first_row, table.rows[start])))
            end = min(start + ROWS_PER_PAGE - len(pages[-1].rows), len(grid))
            top = table.rows[0 if start == headers else start]
            box = table.columns[0] - 1, top - 1, table.columns[-1], table.rows[end - 1]
            lowest = max(lowest, top)
            pages[-1].tables.append((lowest, partial(_item, grid[:headers], grid[start:end], box, start > headers)))
            pages[-1].rows += table.rows[start:end]
            start = end
    first_rows = [page.first_row for page in pages]
    for row, piece in others:
        pages[bisect_right(first_rows, row) - 1].others.append((row, piece))
    for row, names in sheet.unvalued.items():
        pages[bisect_right(first_rows, row) - 1].unvalued += names
    boxes = [piece.box for _, piece in others if isinstance(piece, Item) and piece.box]
    width = max([1, *(table.columns[-1] for table in tables), *(box[2] for box in boxes)])
    height = max([1, *sheet.rows, *(box[3] for box in boxes)])
    for number, page in enumerate(pages, 1):
        before = margin(sheet, "Header", "PageHeader", number, len(pages))
        if number == 1:
            before.append(Item("SectionHeader", element("h1", sheet.name)))
        after = margin(sheet, "Footer", "PageFooter", number, len(pages))
        yield partial(_content, (width, height), before, page, after)


def _item(header: Grid, body: Grid, box: Box, is_carried_on: bool) -> Item:
    if not header and len(body) == len(body[0]) == 1 and (cell := body[0][0]):
        return Item("Text", f"<p>{cell.html}</p>", box)
    return Item("Table", grid_html(header, body), box, is_carried_on=is_carried_on)


def _content(size: tuple[int, int], before: list[Item], page: _Page, after: list[Item]) -> PageContent:
    placed = sorted([*((row, item()) for row, item in page.tables), *page.others], key=lambda each: each[0])
    pieces = [*before, *(piece for _, piece in placed), *after]
    if page.unvalued:
        names = ", ".join(page.unvalued[:_MAX_NAMED_CELLS]) + (" and more" if page.unvalued[_MAX_NAMED_CELLS:] else "")
        pieces.append(Omission(f"The file stores no value for a formula, so the formula itself is shown: {names}."))
    return PageContent(size, list(with_unknown_marked(pieces)))
