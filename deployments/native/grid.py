"""A table as a grid, in which a merged cell stands at every place that it covers. So it can be cut between any rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from deployments.markup.tables import TextCell, table_html
from deployments.native.content import Item


class Cell(Protocol):
    @property
    def html(self) -> str: ...


@dataclass(eq=False, slots=True)
class HtmlCell:
    html: str


Row = Sequence[Cell | None]


def cell_html(items: Iterable[Item]) -> str:
    """Paragraphs become lines, which a Markdown table can hold."""
    html = "".join(item.html for item in items).replace("</p><p>", "<br>")
    is_one_paragraph = html.startswith("<p>") and html.find("</p>") == len(html) - len("</p>")
    return html.removeprefix("<p>").removesuffix("</p>") if is_one_paragraph else html


def grid_html(header: Sequence[Row], body: Sequence[Row]) -> str:
    rows = [*header, *body]
    width = max(map(len, rows), default=0)
    grid = [[*row, *[None] * (width - len(row))] for row in rows]
    cells: list[list[TextCell]] = [[] for _ in grid]
    above: dict[int, TextCell] = {}
    for y, row in enumerate(grid):
        for x, cell in enumerate(row):
            joins_left = cell is not None and x > 0 and row[x - 1] is cell
            joins_above = cell is not None and y > 0 and grid[y - 1][x] is cell
            if joins_above and not joins_left and x in above:
                above[x].rowspan += 1
            elif joins_left and not joins_above and cells[y]:
                cells[y][-1].colspan += 1
            elif not joins_left:
                above[x] = TextCell(cell.html if cell else "", header=y < len(header), is_html=True)
                cells[y].append(above[x])
    return table_html(cells, headless=not header)
