from collections.abc import Iterable
from dataclasses import dataclass

from deployments.core.markup.sanitize import element


@dataclass
class TextCell:
    text: str = ""
    header: bool = False
    rowspan: int = 1
    colspan: int = 1

    def html(self) -> str:
        spans = f' rowspan="{self.rowspan}" colspan="{self.colspan}">'
        return element("th" if self.header else "td", self.text).replace(">", spans, 1)


def table_html(rows: Iterable[Iterable[TextCell]]) -> str:
    """A table from its rows, each without the cells that a span covers."""
    return "<table>" + "".join(f"<tr>{''.join(cell.html() for cell in row)}</tr>" for row in rows) + "</table>"
