"""A cell's value, as the sheet shows it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils.escape import unescape
from xlfmt import format_value

from deployments.native.drawingml import Element
from deployments.native.runs import Run, runs_html

_ISO_DATE = "yyyy-mm-dd"
_BUILT_IN = {
    **BUILTIN_FORMATS,
    # Excel shows these in the way of whichever country it is opened in.
    **dict.fromkeys((14, *range(27, 32), 36, *range(50, 59)), _ISO_DATE),
    **dict.fromkeys(range(32, 36), "h:mm:ss"),
    22: f"{_ISO_DATE} h:mm",
    44: '"$"#,##0.00;"$"(#,##0.00);"$"-',  # openpyxl's lacks its semicolons.
}
_YEARS = range(1900, 2101)


class NumberFormat(NamedTuple):
    code: str
    is_1904: bool  # Whether the workbook counts its days from that year.


def number_formats(stylesheet: Element, is_1904: bool) -> list[NumberFormat]:
    """One for each cell style."""
    own = {int(each.get("numFmtId")): each.get("formatCode") for each in stylesheet.iterfind("{*}numFmts/{*}numFmt")}
    codes = _BUILT_IN | own
    ids = (int(style.get("numFmtId", 0)) for style in stylesheet.iterfind("{*}cellXfs/{*}xf"))
    return [NumberFormat(codes.get(id) or "General", is_1904) for id in ids]


GENERAL = NumberFormat("General", False)


@dataclass(eq=False, slots=True)
class Cell:
    value: Any
    format: NumberFormat
    url: str | None = None

    @property
    def html(self) -> str:
        return runs_html([Run(self._shown(), url=self.url)])

    @property
    def is_text(self) -> bool:
        return isinstance(self.value, str)

    @property
    def is_period(self) -> bool:
        """A year or a date, either of which may head a column."""
        return is_date_format(self.format.code) or (self.format.code == "General" and self.value in _YEARS)

    def _shown(self) -> str:
        value = self.value
        if self.is_text:
            value = unescape(value).encode(errors="replace").decode()
            if "@" not in self.format.code:
                return value
        elif type(value) is int and self.format.code == "General":
            return str(value)  # Excel would show a long account number as 1.23457E+14.
        try:
            shown = format_value(value, self.format.code, self.format.is_1904).strip()
        except (ArithmeticError, LookupError, TypeError, ValueError):
            return str(value)
        return str(value) if shown.startswith("###") else shown
