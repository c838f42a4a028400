from collections.abc import Iterable
from dataclasses import dataclass
from html import escape


@dataclass
class TextCell:
    text: str = ""
    header: bool = False
    rowspan: int = 1
    colspan: int = 1
    is_html: bool = False  # Whether `text` is HTML already.

    def html(self) -> str:
        tag, content = "th" if self.header else "td", self.text if self.is_html else escape(self.text, quote=False)
        return f'<{tag} rowspan="{self.rowspan}" colspan="{self.colspan}">{content}</{tag}>'


def table_html(rows: Iterable[Iterable[TextCell]], headless: bool = False) -> str:
    """A table from its rows, each without the cells that a span covers. An empty `thead` marks one as `headless`."""
    body = "".join(f"<tr>{''.join(cell.html() for cell in row)}</tr>" for row in rows)
    return f"<table>{'<thead></thead>' if headless else ''}{body}</table>"
